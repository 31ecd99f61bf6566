"""Exercises for 06_padding."""

from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from tfrecord_course.lessons.checker import Answer, Case, Exercise, Failure
from tfrecord_course.lessons.exercises import _checkpoint06
from tfrecord_course.lessons.exercises._fixtures import IN_MAP_ERRORS, elements, mapped, mixes


def batch_tagged(sentences: tf.data.Dataset) -> tf.data.Dataset:
    return sentences.padded_batch(2, padding_values={"ids": 0, "tags": -1})


def batch_tagged_starter(sentences: tf.data.Dataset) -> tf.data.Dataset:
    return sentences.padded_batch(2, padded_shapes={"ids": [6], "tags": [6]})


def _tagged(answer: Answer, rows: list[dict[str, list[int]]]) -> list:
    spec = dict.fromkeys(["ids", "tags"], tf.TensorSpec([None], tf.int32))
    return elements(answer(tf.data.Dataset.from_generator(lambda: rows, output_signature=spec)))


def _sentences(ids: list[list[int]], tags: list[list[int]]) -> tuple[list[dict[str, list[int]]]]:
    return ([{"ids": one, "tags": other} for one, other in zip(ids, tags, strict=True)],)


def _batch(ids: list[list[int]], tags: list[list[int]]) -> dict[str, np.ndarray]:
    return {"ids": np.array(ids, np.int32), "tags": np.array(tags, np.int32)}


def _padding_faults(seen: Failure) -> Iterator[str]:
    right, got = seen.expected[0], seen.got[0]
    rows, width = got["ids"].shape
    if rows != 2:
        yield f"A batch holds {rows} sentences, not 2."
        return
    if len(seen.got) < len(seen.expected):
        yield "The last batch, of one sentence, is dropped."
    if width != right["ids"].shape[1]:
        yield f"The batch is {width} wide, not as wide as its own longest row. Fix no length."
    if got["tags"].shape[1] != width:
        yield "The tags are padded to another length than the ids. Fix no length."
    short = int(right["tags"][:, -1].argmin())
    if (padding := got["tags"][short, -1]) != -1:
        yield f"The tags are padded with {padding}, not -1."
    if (padding := got["ids"][short, -1]) != 0:
        yield f"The ids are padded with {padding}, not 0. Each key needs a value of its own."
    if got["tags"][1 - short, 0] == -1:
        yield "A real tag of 0 has become -1. Only the padding should be -1."


CHANGE = Exercise(
    "06.1",
    batch_tagged,
    lambda _: [
        Case(
            _sentences([[5, 6], [7], [8, 9, 4]], [[0, 1], [0], [2, 0, 0]]),
            [_batch([[5, 6], [7, 0]], [[0, 1], [0, -1]]), _batch([[8, 9, 4]], [[2, 0, 0]])],
        ),
        Case(
            _sentences([[], [4] * 9], [[], [0] * 9]),
            [_batch([[0] * 9, [4] * 9], [[-1] * 9, [0] * 9])],
            special="an empty sentence, and one of nine ids",
        ),
        Case(([],), [], special="there are no sentences"),
    ],
    hints=[
        "padding_values has the same structure as an element. Here an element is a dict.",
        'Drop padded_shapes, and pass padding_values={"ids": 0, "tags": -1}.',
    ],
    starter=batch_tagged_starter,
    observe=_tagged,
    diagnose=_padding_faults,
    errors={
        r"same (sequence|nested|structure)|shallow structure|shallow_tree|don't have the same": (
            "padding_values and padded_shapes mirror an element: each is a dict with both keys, "
            '"ids" and "tags".'
        ),
        r"unexpected keyword argument 'pad": "The argument is called padding_values.",
        r"Cannot batch tensors with different shapes": "batch does not pad. Use padded_batch.",
        r"[Pp]adding value should be|Expected int32|to EagerTensor of dtype int32"
        r"|requested dtype int32|does not match type": (
            "A padding value has its tensor's dtype. These rows are int32, so a plain -1 will do."
        ),
        r"(padded shape.*not compatible|Padded shape -1).*padd(ed_shapes|ing_values)=": (
            "A part's padded shape is a list, such as [None]. Here you can drop padded_shapes."
        ),
        r"padded shape.*not compatible|Padded shape -1": (
            "The argument after the batch size is padded_shapes. Name padding_values=."
        ),
    },
)


def masked_max(scores: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    mask = tf.sequence_mask(lengths, maxlen=tf.shape(scores)[1])
    real_scores = tf.where(mask, scores, tf.float32.min)
    best = tf.reduce_max(real_scores, axis=1)
    return tf.where(lengths > 0, best, 0.0)


def _mask(scores: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    return tf.sequence_mask(lengths, tf.shape(scores)[1])


def _unmasked(scores: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    """Taking the maximum of the whole row, so that padding can win."""
    return tf.reduce_max(scores, axis=1)


def _mask_reversed(scores: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    """Keeping the padding and hiding the real scores. The mask is True at the real places."""
    return tf.reduce_max(tf.where(_mask(scores, lengths), tf.float32.min, scores), axis=1)


def _one_place_more(scores: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    """Counting one place too many as real. A row's real places are 0 to length - 1."""
    return masked_max(scores, lengths + 1)


def _scores(scores: list, lengths: list[int], best: list[float], special: str = "") -> Case:
    arguments = tf.constant(scores, tf.float32), tf.constant(lengths)
    return Case(arguments, np.array(best, np.float32), special=special)


def _max_faults(seen: Failure) -> Iterator[str]:
    scores, lengths = (argument.numpy() for argument in seen.arguments)
    if seen.got.shape == scores.shape[1:] != seen.expected.shape:
        yield "There is one value for each column. A row lies along axis 1."
    if seen.got.shape != seen.expected.shape:
        return
    for row, length, right, got in zip(scores, lengths, seen.expected, seen.got, strict=True):
        if got == right:
            continue
        if np.isnan(got):
            yield "A row gives NaN, as 0 times infinity does. Choose with tf.where."
        elif length == 0:
            yield f"A row of length 0 gives {got:.3g}, and should give 0."
        elif right < got <= 0 and got not in row:
            yield (
                f"A row whose real scores are all below {got:g} gives {got:g}. Whatever stands in "
                "for the padding has to lose to any score, as tf.float32.min does."
            )
        return


WRITE = Exercise(
    "06.2",
    masked_max,
    lambda _: [
        _scores([[1, 5, 2, 4], [3, 7, 9, 8], [2, 6, 10, 11]], [4, 1, 2], [5, 3, 6]),
        _scores([[-4, -2], [-7, 1], [-1, 3]], [2, 1, 1], [-2, -7, -1], "negative scores"),
        _scores([[-50_000, 2], [0, -3]], [1, 2], [-50_000, 0], "a very low score"),
        _scores([[2, 8], [6, 6]], [2, 0], [8, 0], "a row of length 0"),
        _scores([[2, 3, 8], [6, 7, 9]], [2, 1], [3, 6], "no row fills the batch's width"),
    ],
    hints=[
        "tf.sequence_mask turns lengths into a mask. What should stand in the padded places, "
        "so that it never wins a maximum?",
        "Build the mask with maxlen=tf.shape(scores)[1]. Use tf.where to put tf.float32.min in "
        "the padding, take the maximum along axis 1, then use tf.where again for empty rows.",
    ],
    observe=mapped,
    mistakes=[_unmasked, _mask_reversed, _one_place_more],
    diagnose=_max_faults,
    errors={
        r"\[2,2\].*\[2,3\]|\[2,3\].*\[2,2\]|must be broadcastable": (
            "The mask's shape is not that of the scores. Give it maxlen=tf.shape(scores)[1]."
        ),
        mixes("bool"): ("The mask is bool, which arithmetic refuses. Choose with tf.where."),
        mixes("int32"): ("An integer meets another dtype. Write 0.0, not 0, or use tf.cast."),
        r"(Shapes? must be|Only integers, slices).*:\s*lengths\]": (
            "A slice takes one end for all rows. Use a mask."
        ),
        **IN_MAP_ERRORS,
    },
)


def fit_length(ids: tf.Tensor, length: int) -> tf.Tensor:
    pad, start, end = 0, 2, 3
    kept = ids[: length - 2]
    wrapped = tf.concat([[start], kept, [end]], axis=0)
    missing = length - tf.size(wrapped)
    return tf.pad(wrapped, [[0, missing]], constant_values=pad)


def fit_length_starter(ids: tf.Tensor, length: int) -> tf.Tensor:
    pad, start, end = 0, 2, 3
    wrapped = tf.concat([[start], ids, [end]], axis=0)
    kept = wrapped[:length]
    missing = length - tf.size(kept)
    return tf.pad(kept, [[missing, 0]], constant_values=pad)


def _length_faults(seen: Failure) -> Iterator[str]:
    if seen.got.ndim != 1:
        return
    got, right = seen.got.tolist(), seen.expected.tolist()
    if len(got) != len(right):
        yield f"There are {len(got)} ids, not {len(right)}. The two tokens count towards length."
    if 2 not in got:
        yield "The start token is missing."
    elif got[0] == 0:
        yield "There is padding in front. It belongs after the end token."
    if 3 not in got:
        yield "The end token is missing. Cut the ids to length - 2 before you add the tokens."
    elif 0 in got[got.index(2) : got.index(3)]:
        yield "The padding comes before the end token. It belongs after it."
    elif got.count(3) > 1:
        yield "There is more than one end token. The padding is 0."
    elif len(got) == len(right):
        kept, fitting = ([n for n in ids if n > 3] for ids in (got, right))
        if len(kept) < len(fitting):
            yield f"Only {len(kept)} of the ids are kept, and {len(fitting)} fit."
        elif kept != fitting:
            yield f"It keeps the ids {kept}. A long row should keep its first ones."


REPAIR = Exercise(
    "06.3",
    fit_length,
    lambda _: [
        Case((tf.constant(ids, tf.int32), length), np.array(result, np.int32), special=special)
        for ids, length, result, special in [
            ([7, 8], 6, [2, 7, 8, 3, 0, 0], ""),
            ([8, 5, 6, 7, 4, 9], 5, [2, 8, 5, 6, 3], "the ids do not fit"),
            ([4, 5, 6], 5, [2, 4, 5, 6, 3], "the ids fit exactly"),
            ([4, 5, 6, 7], 5, [2, 4, 5, 6, 3], "there is one id too many"),
            ([], 3, [2, 3, 0], "there are no ids"),
            ([9], 2, [2, 3], "there is room only for the two tokens"),
        ]
    ],
    hints=[
        "Try a short row and a long one. Where does the padding go, and what does the cut remove?",
        "Cut the ids to length - 2 before adding the two tokens. tf.pad takes [[before, after]].",
    ],
    starter=fit_length_starter,
    diagnose=_length_faults,
    errors={
        r"Paddings must be non-negative": (
            "The row is already longer than length. The two tokens need room: keep length - 2 ids."
        ),
        r"paddings must be a matrix": "tf.pad takes a pair for each axis: [[before, after]].",
        r"does not support item assignment": "A tensor cannot be changed. Build it with tf.concat.",
    },
)

CHECKPOINT = _checkpoint06.CHECKPOINT
