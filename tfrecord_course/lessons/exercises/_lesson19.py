"""Exercises for 19_text."""

from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

from tfrecord_course.lessons.checker import (
    Answer,
    Case,
    Exercise,
    Facts,
    Failure,
    Unexpected,
    close,
    expect,
)
from tfrecord_course.lessons.exercises._fixtures import (
    ENDLESS,
    IN_MAP_ERRORS,
    elements,
    mapped,
    strings,
)


def preview(texts: tf.Tensor, size: int) -> tf.Tensor:
    lower = tf.strings.lower(texts, encoding="utf-8")
    return tf.strings.substr(lower, 0, size, unit="UTF8_CHAR")


def preview_starter(texts: tf.Tensor, size: int) -> tf.Tensor:
    return tf.strings.substr(tf.strings.lower(texts), 0, size)


def _previewed(answer: Answer, texts: list[str], size: int) -> list[str]:
    found = mapped(lambda batch: answer(batch, size), strings(texts))
    if expect(found, tf.Tensor, "a tensor of texts").dtype != tf.string or found.shape.rank != 1:
        raise Unexpected(f"a {found.dtype.name} tensor of shape {found.shape}", "Return the texts.")
    return [text.decode(errors="replace") for text in found.numpy()]


def _preview_faults(seen: Failure) -> Iterator[str]:
    if any(text != text.lower() for text in seen.got):
        yield 'A capital is left. Without encoding="utf-8", lower knows only A to Z.'
    if [text.lower() for text in seen.got] != seen.expected:
        yield 'The texts are cut at the wrong place. substr counts bytes, unless unit="UTF8_CHAR".'


CHANGE = Exercise(
    "19.1",
    preview,
    lambda _: [
        Case((["Päivä puuttuu", "Save it"], 5), ["päivä", "save "]),
        Case(
            (["ÜBER", "Пароль", "週が未指定"], 3), ["übe", "пар", "週が未"], special="other scripts"
        ),
        Case((["Ö", ""], 4), ["ö", ""], special="the texts are shorter than the size"),
    ],
    hints=[
        "Both operations work on bytes, and each has an argument that changes that.",
        'lower takes encoding="utf-8". substr takes the same unit as the lesson gave to length.',
    ],
    starter=preview_starter,
    observe=_previewed,
    diagnose=_preview_faults,
    errors={
        r"unexpected keyword argument": "lower takes an encoding, and substr takes a unit.",
        r"only utf-8|Attr 'unit'|attr 'unit'": 'The spellings are "utf-8" and "UTF8_CHAR".',
        **IN_MAP_ERRORS,
    },
)


def unknown_share(batches: tf.data.Dataset) -> float:
    unknown = real = 0
    for ids in batches.as_numpy_iterator():
        unknown += np.sum(ids == 1)
        real += np.sum(ids != 0)
    return float(unknown / real) if real else 0.0


def _share(answer: Answer, batches: list[list[list[int]]]) -> float:
    spec = tf.TensorSpec([None, None], tf.int64)
    return answer(tf.data.Dataset.from_generator(lambda: batches, output_signature=spec))


def _share_faults(seen: Failure) -> Iterator[str]:
    batches = [np.array(batch) for batch in seen.arguments[0]]
    if not np.isfinite(seen.got):
        yield "With no tokens, that is 0 / 0. Return 0.0 then."
    if not seen.expected:
        return
    shares = [np.sum(ids == 1) / np.sum(ids != 0) for ids in batches]
    if seen.got == 0:
        yield "Nothing was counted. batches is a dataset, so loop over it, and compare each batch."
    elif close(np.mean(np.hstack([ids.ravel() for ids in batches]) == 1), seen.got):
        yield "The padding counts as tokens. Divide by the number of ids that are not 0."
    elif close(np.mean(shares), seen.got):
        yield "That is the mean of the batches' shares, which differ in size. Add up the counts."
    elif close(shares[0], seen.got) or close(shares[-1], seen.got):
        yield "Only one batch counts. Add up over all of them, and divide after the loop."
    elif close(100 * seen.expected, seen.got):
        yield "That is a percentage. A share runs from 0 to 1."


WRITE = Exercise(
    "19.2",
    unknown_share,
    lambda _: [
        Case(([[[5, 1, 7], [1, 0, 0]]],), 0.5, "one batch, [[5, 1, 7], [1, 0, 0]]"),
        Case(
            ([[[4, 4, 9, 1], [8, 2, 6, 0]], [[1]]],),
            0.25,
            "the batches [[4, 4, 9, 1], [8, 2, 6, 0]] and [[1]]",
            "two batches of different sizes",
        ),
        Case(([[[0, 0]]],), 0.0, "one batch, [[0, 0]]", "there is only padding"),
        Case(([],), 0.0, "an empty dataset", "there are no batches"),
    ],
    hints=[
        "Keep two running counts as you loop over the batches, and divide only at the end.",
        "np.sum(ids == 1) counts a batch's unknown tokens, and np.sum(ids != 0) its real ones.",
    ],
    observe=_share,
    diagnose=_share_faults,
    errors={
        r"division by zero|at least one array": "There may be no tokens at all. Return 0.0 then.",
        r"must match exactly|inhomogeneous": "The batches differ in width. Count each by itself.",
        r"bool": "TensorFlow does not add up bools. np.sum does.",
    },
)


def to_word_ids(
    training: tf.data.Dataset, validation: tf.data.Dataset
) -> tuple[tf.data.Dataset, tf.data.Dataset]:
    words = keras.layers.TextVectorization()
    words.adapt(training)
    return training.map(words), validation.map(words)


def to_word_ids_starter(
    training: tf.data.Dataset, validation: tf.data.Dataset
) -> tuple[tf.data.Dataset, tf.data.Dataset]:
    def convert(texts: tf.data.Dataset) -> tf.data.Dataset:
        words = keras.layers.TextVectorization()
        words.adapt(texts)
        return texts.map(words)

    return convert(training), convert(validation)


def _ids_of(texts: list[str], dataset: tf.data.Dataset) -> dict[str, int]:
    rows = [row for batch in elements(dataset) for row in expect(batch, np.ndarray, "a batch")]
    ids = [int(number) for row in rows for number in np.ravel(row) if number]
    words = " ".join(texts).split()
    if len(ids) != len(words):
        raise Unexpected(f"{len(ids)} ids for {len(words)} words", "Training comes first.")
    return dict(zip(words, ids, strict=True))


def _vocabularies(answer: Answer, training: list[str], validation: list[str]) -> Facts:
    sides = training, validation
    pair = answer(*(tf.data.Dataset.from_tensor_slices(side).batch(2) for side in sides))
    if len(expect(pair, tuple | list, "a pair of datasets")) != 2:
        raise Unexpected(f"{len(pair)} things", "The task asks for a pair of datasets.")
    known, met = map(_ids_of, sides, pair)
    same = tf.data.Dataset.from_tensors(["Don't send an e-mail!"])
    first, second = map(elements, answer(same, same))
    return Facts(
        {
            "training words without an id": sorted(word for word in known if known[word] == 1),
            "words whose id changes": sorted(w for w in met if met[w] != known.get(w, met[w])),
            "new words with an id": sorted(w for w in met if w not in known and met[w] != 1),
            "both sides cut a text alike": np.array_equal(first, second),
        }
    )


def _sides(training: list[str], validation: list[str], special: str = "") -> Case:
    lists = ["training words without an id", "words whose id changes", "new words with an id"]
    expected = Facts({name: [] for name in lists} | {"both sides cut a text alike": True})
    return Case((training, validation), expected, special=special)


def _vocabulary_faults(seen: Failure) -> Iterator[str]:
    if seen.got["training words without an id"]:
        yield "The vocabulary lacks training words. Call adapt once, on all of training."
    elif seen.got["words whose id changes"]:
        yield "Each side has a vocabulary of its own. Adapt one layer, and map both sides with it."
    elif seen.got["new words with an id"]:
        yield "The vocabulary has learnt from validation, which is a leak. Adapt on training alone."
    else:
        yield "The sides treat punctuation differently. Map both with the very same layer."


REPAIR = Exercise(
    "19.3",
    to_word_ids,
    lambda _: [
        _sides(["the cat sat", "the dog sat", "the end"], ["cat cat", "the fox"]),
        _sides(["rain", "more rain"], ["snow", "more snow", "more"], "other sentences"),
    ],
    hints=[
        "How many layers does it make, and from which texts does each learn?",
        "Make one layer, adapt it on training, and give it to the map of both datasets.",
    ],
    starter=to_word_ids_starter,
    observe=_vocabularies,
    diagnose=_vocabulary_faults,
    errors={r"Table not initialized": "The layer has no vocabulary yet. Call adapt.", **ENDLESS},
)
