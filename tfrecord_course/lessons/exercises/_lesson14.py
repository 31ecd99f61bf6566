"""Exercises for 14_packing_and_windows."""

from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from tfrecord_course.lessons.checker import Answer, Case, Exercise, Failure
from tfrecord_course.lessons.exercises._fixtures import IN_MAP_ERRORS, elements, mapped, mixes


def plan_rows(lengths: list[int], width: int) -> list[list[int]]:
    rows: list[list[int]] = []
    for length in lengths:
        for row in rows:
            if sum(row) + length <= width:
                row.append(length)
                break
        else:  # no row had room
            rows.append([length])
    return rows


def plan_rows_starter(lengths: list[int], width: int) -> list[list[int]]:
    rows: list[list[int]] = []
    for length in lengths:
        if rows and sum(rows[-1]) + length <= width:
            rows[-1].append(length)
        else:
            rows.append([length])
    return rows


def _longest_first(lengths: list[int], width: int) -> list[list[int]]:
    """Sorting the lengths first. That can pack well, but the task keeps their order."""
    return plan_rows(sorted(lengths, reverse=True), width)


def _in_order(some: list[int], lengths: list[int]) -> bool:
    later = iter(lengths)
    return all(length in later for length in some)


def _plan_faults(seen: Failure) -> Iterator[str]:
    lengths, width = seen.arguments
    placed = [length for row in seen.got for length in row]
    if len(placed) > len(lengths):
        yield "A sequence is placed more than once. Stop at the first row that has room."
    elif len(placed) < len(lengths):
        yield "A sequence is lost. One that fits in no row needs a new row."
    elif [] in seen.got:
        yield "There is an empty row. Begin a row only when a sequence needs it."
    elif any(sum(row) > width for row in seen.got):
        yield f"A row holds more than {width} tokens."
    elif seen.got == plan_rows_starter(lengths, width):
        yield "No sequence goes back to an earlier row. Try all the rows, from the first."
    elif seen.got == plan_rows(lengths, width - 1):
        yield "A sequence that would fill a row exactly is turned away. Compare with <=."
    elif all(_in_order(some, lengths) for some in [*seen.got, [row[0] for row in seen.got]]):
        yield "A sequence passes over a row that has room for it. First fit takes the first."


CHANGE = Exercise(
    "14.1",
    plan_rows,
    lambda _: [
        # Choosing the fullest row, or the last with room, gives another plan than the starter's.
        Case(([5, 7, 8, 3, 2, 6], 11), [[5, 3, 2], [7], [8], [6]]),
        Case(([4, 5, 1, 1, 6], 6), [[4, 1, 1], [5], [6]], special="rows can be filled exactly"),
        Case(([2, 8, 3], 9), [[2, 3], [8]], special="the lengths are not in falling order"),
        Case(([], 4), [], special="there are no sequences"),
    ],
    hints=[
        "For each length, loop over all the rows, and leave the loop at the first that has room.",
        "Only if that loop found no row, append a new one. A variable such as placed = False can "
        "keep track of it.",
    ],
    starter=plan_rows_starter,
    mistakes=[_longest_first],
    diagnose=_plan_faults,
)


def loss_weights(segments: tf.Tensor) -> tf.Tensor:
    following = tf.pad(segments[:, 1:], [[0, 0], [0, 1]])
    return tf.cast((segments == following) & (segments != 0), tf.float32)


def _weights(segments: list[list[int]], weights: list[list[int]], special: str = "") -> Case:
    given = np.array(segments, np.int64)
    return Case((given,), np.array(weights, np.float32), special=special)


def _weight_faults(seen: Failure) -> Iterator[str]:
    [segments], right, got = seen.arguments, seen.expected, seen.got
    if got.shape == right[:, 1:].shape:
        yield "The result is one place too short. The last place needs a weight too, of 0."
    if got.shape != right.shape:
        return
    real = segments != 0
    if np.array_equal(got[:, :-1], right[:, :-1]):
        yield "The last place of a row has a weight. No token follows it, so it gets 0."
        return
    if np.array_equal(got[:, 1:][real[:, 1:]], right[:, :-1][real[:, 1:]]):
        yield "Each place is compared with the one before it. It is the next one that matters."
    elif got[real & (right == 0)].any():
        yield "The last token of a sequence counts, though what follows it is not its own."
    if got[~real].any():
        yield "Some padding has a weight of 1. Two places of segment 0 are equal, but do not count."


WRITE = Exercise(
    "14.2",
    loss_weights,
    lambda _: [
        _weights([[1, 1, 1, 2, 2, 0, 0]], [[1, 1, 0, 1, 0, 0, 0]]),
        _weights(
            [[1, 2, 2, 3], [1, 1, 0, 0]],
            [[0, 1, 0, 0], [1, 0, 0, 0]],
            "two rows, and sequences of one token",
        ),
        _weights([[1, 1, 1]], [[1, 1, 0]], "one sequence fills the row"),
    ],
    hints=[
        "Make a tensor that holds, at each place, the segment of the next place. Compare the two.",
        "That tensor is tf.pad(segments[:, 1:], [[0, 0], [0, 1]]). Join two tests with &, each in "
        "brackets, and cast the result.",
    ],
    observe=mapped,
    diagnose=_weight_faults,
    errors={
        r"Dimensions must be equal|Incompatible shapes": (
            "A slice such as [:, 1:] is one place shorter. Pad it before you compare."
        ),
        r"(BitwiseAnd|LogicalAnd|for &|tf\.bool)": (
            "& is applied before == and !=, so put each comparison in brackets."
        ),
        mixes("int32"): "The segments are int64, and what you join them with has to be too.",
        **IN_MAP_ERRORS,
    },
)


def forecast_pairs(recordings: tf.data.Dataset, size: int) -> tf.data.Dataset:
    def cut(values: tf.Tensor) -> tf.data.Dataset:
        frames = tf.signal.frame(values, size + 1, 1)
        return tf.data.Dataset.from_tensor_slices(frames)

    windows = recordings.flat_map(cut)
    return windows.map(lambda window: (window[:-1], window[-1]))


def forecast_pairs_starter(recordings: tf.data.Dataset, size: int) -> tf.data.Dataset:
    windows = recordings.unbatch().window(size, shift=1, drop_remainder=True)
    windows = windows.flat_map(lambda window: window.batch(size))
    return windows.map(lambda window: (window, window[-1]))


def _pairs(answer: Answer, recordings: list[list[int]], size: int) -> list:
    ragged = tf.ragged.constant(recordings, tf.float32)
    dataset = tf.data.Dataset.range(len(recordings)).map(lambda number: ragged[number])
    return elements(answer(dataset, size))


def _forecasts(recordings: list[list[int]], size: int, pairs: list, special: str = "") -> Case:
    expected = [(np.array(past, np.float32), np.float32(target)) for past, target in pairs]
    return Case((recordings, size), expected, f"the recordings {recordings}, {size}", special)


def _forecast_faults(seen: Failure) -> Iterator[str]:
    _, size = seen.arguments
    if any(isinstance(element, np.ndarray) for element in seen.got):
        yield "The elements are whole windows. Map each to a pair, (inputs, target)."
        return
    pairs = [(past.tolist(), target.tolist()) for past, target in seen.got]
    if any(isinstance(target, list) for _, target in pairs):
        yield "A target should be one value, as window[-1] is, and not a slice."
        return
    if any(target in past for past, target in pairs):
        yield "The target is among the inputs, so the model could copy it. It comes after them."
    if any(len(past) != size for past, _ in pairs):
        yield f"The inputs should be {size} values, so a whole window has {size + 1}."
    # In every case, a recording's values share their tens digit.
    if any(len({value // 10 for value in [*past, target]}) > 1 for past, target in pairs):
        yield "A pair holds values of two recordings. Cut each recording by itself, in flat_map."


REPAIR = Exercise(
    "14.3",
    forecast_pairs,
    lambda _: [
        _forecasts([[1, 2, 3, 4], [11, 12, 13]], 2, [([1, 2], 3), ([2, 3], 4), ([11, 12], 13)]),
        _forecasts(
            [[5, 6], [11, 12, 13], [21, 22, 23, 24, 25]],
            3,
            [([21, 22, 23], 24), ([22, 23, 24], 25)],
            "two recordings are too short for any pair",
        ),
    ],
    hints=[
        "What does unbatch do to the ends of the recordings? And is the target new to the model?",
        "Inside flat_map, cut one recording into windows of size + 1, with a step of 1. Then the "
        "inputs are window[:-1].",
    ],
    starter=forecast_pairs_starter,
    observe=_pairs,
    diagnose=_forecast_faults,
    errors={
        r"must return a `?Dataset": (
            "flat_map's function has to return a dataset. from_tensor_slices makes one of a table."
        ),
        r"_VariantDataset": "A window is a small dataset. Batch it before you index it.",
        **IN_MAP_ERRORS,
    },
)
