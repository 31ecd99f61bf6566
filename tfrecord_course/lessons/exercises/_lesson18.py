"""Exercises for 18_mixing_and_balancing."""

from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from tfrecord_course.lessons.checker import (
    Answer,
    Between,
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
    batches_of,
    mapped,
    mixes,
    record,
    strings,
)


def with_weights(batches: tf.data.Dataset, classes: int) -> tf.data.Dataset:
    counts = np.zeros(classes, np.float32)
    for _, labels in batches:
        counts += np.bincount(labels, minlength=classes)
    each = counts.sum() / np.count_nonzero(counts)
    weights = (each / np.maximum(counts, 1)).astype(np.float32)
    return batches.map(lambda x, y: (x, y, tf.gather(weights, y)))


def _weighted(answer: Answer, labels: list[int], classes: int) -> Facts:
    rows = tf.data.Dataset.from_tensor_slices((tf.range(len(labels)), np.array(labels, np.int64)))
    found = batches_of(answer(rows.batch(3), classes), "inputs", "labels", "weights")
    if not found:
        raise Unexpected("an empty dataset", "Every batch should come back.")
    inputs, kept, weights = (np.hstack(part) for part in zip(*found, strict=True))
    same = inputs.tolist() == list(range(len(labels))) and kept.tolist() == labels
    return Facts({"inputs and labels are unchanged": same, "weights": weights})


def _weights(labels: list[int], classes: int, weights: list[float], special: str = "") -> Case:
    expected = {"inputs and labels are unchanged": True, "weights": np.array(weights, np.float32)}
    return Case((labels, classes), Facts(expected), f"the labels {labels}, in threes", special)


def _weight_faults(seen: Failure) -> Iterator[str]:
    (labels, classes), right, got = seen.arguments, seen.expected["weights"], seen.got["weights"]
    if not seen.got["inputs and labels are unchanged"]:
        yield "The first two parts should be the inputs and the labels, as they came."
    elif got.shape != right.shape:
        yield "There should be a weight for each row. Look each label's up, with tf.gather."
    elif not np.isfinite(got).all():
        yield "A count of 0 has been divided by. Count all the batches, and mind empty classes."
    elif close(right, got):
        yield "The values are right. Cast them to float32."
    elif close(right * len(set(labels)) / classes, got):
        yield "A class with no rows takes a share of the weight. Divide among those that occur."
    elif close(right * got.mean(), got):
        yield f"The classes weigh the same, but the average weight is {got.mean():.3g}, and not 1."
    else:
        yield "A weight should be in proportion to 1 / its class's count, in the whole dataset."


WRITE = Exercise(
    "18.1",
    with_weights,
    lambda _: [
        _weights([0, 0, 0, 0, 1], 2, [0.625] * 4 + [2.5]),
        _weights([2, 0, 1, 2, 1, 2], 3, [2 / 3, 2, 1, 2 / 3, 1, 2 / 3], "there are three classes"),
        _weights([3, 0, 0, 0], 5, [2, 2 / 3, 2 / 3, 2 / 3], "three of five classes have no rows"),
    ],
    hints=[
        "First loop over the batches in Python, and add up their counts. Then map, as the lesson "
        "does.",
        "A class's weight is all the rows / (the classes that occur × its own count). "
        "np.count_nonzero counts those classes, and np.maximum(counts, 1) avoids dividing by 0.",
    ],
    observe=_weighted,
    diagnose=_weight_faults,
    errors={
        r"could not be broadcast": "Without minlength, each batch gives counts of another length.",
        r"is not in \[0": "There is no weight for the highest label. Count with minlength=classes.",
        **ENDLESS,
        **IN_MAP_ERRORS,
    },
)


def blend(
    large: tf.data.Dataset,
    small: tf.data.Dataset,
    share: float,
) -> tf.data.Dataset:
    return tf.data.Dataset.sample_from_datasets(
        [large, small.repeat()], [1 - share, share], stop_on_empty_dataset=True
    )


def blend_starter(
    large: tf.data.Dataset,
    small: tf.data.Dataset,
    share: float,
) -> tf.data.Dataset:
    sources = [large, small]
    return tf.data.Dataset.sample_from_datasets(sources, [1 - share, share])


_LARGE, _MOST = 3_000, 20_000


def _blended(answer: Answer, share: float) -> Facts:
    """The large source counts up from 0, and the small one has -5 to -1."""
    mixed = answer(tf.data.Dataset.range(_LARGE), tf.data.Dataset.range(-5, 0), share)
    expect(mixed, tf.data.Dataset, "a tf.data.Dataset")
    rows = np.hstack([[], *mixed.take(_MOST).batch(_MOST).as_numpy_iterator()])
    halves = np.array_split(rows < 0, 2)
    early, late = (round(100 * half.sum() / max(len(half), 1)) for half in halves)
    return Facts(
        {
            "ends": len(rows) < _MOST,
            "each row of large comes once": sorted(rows[rows >= 0]) == list(range(_LARGE)),
            "% from small, in the first half": early,
            "% from small, in the second half": late,
        }
    )


def _blend(percent: int, special: str = "") -> Case:
    near = Between(percent - 7, percent + 7)  # over six standard deviations
    expected = Facts({"ends": True, "each row of large comes once": True})
    expected |= {f"% from small, in the {half} half": near for half in ("first", "second")}
    return Case((percent / 100,), expected, f"3,000 rows, 5 rows, {percent / 100}", special)


def _blend_faults(seen: Failure) -> Iterator[str]:
    [share], late = seen.arguments, seen.got["% from small, in the second half"]
    if not seen.got["ends"]:
        yield "The mix never ends. Repeat only small, and stop when a source is empty."
    elif not seen.got["each row of large comes once"]:
        yield "Some rows of large are missing. The mix should stop only when large is empty."
    elif late == 0:
        yield "The small source runs out, and large goes on alone. Repeat the small one."
    elif abs(late / 100 - (1 - share)) < 0.07:
        yield "The two chances are the wrong way round."
    else:
        yield f"The small source should have the chance {share}, and the large one the rest."


REPAIR = Exercise(
    "18.2",
    blend,
    lambda _: [_blend(25), _blend(60, "the small source is to make up most of the mix")],
    hints=[
        "Which row of the lesson's table has the large source once as its epoch?",
        "Give it small.repeat(), and stop_on_empty_dataset=True.",
    ],
    starter=blend_starter,
    observe=_blended,
    diagnose=_blend_faults,
)


def kilograms(records: tf.Tensor) -> tf.Tensor:
    spec = {
        "grams": tf.io.FixedLenFeature([], tf.int64, default_value=-1),
        "kilograms": tf.io.FixedLenFeature([], tf.float32, np.nan),
    }
    rows = tf.io.parse_example(records, spec)
    converted = tf.cast(rows["grams"], tf.float32) / 1000
    return tf.where(rows["grams"] == -1, rows["kilograms"], converted)


def kilograms_starter(records: tf.Tensor) -> tf.Tensor:
    spec = {"grams": tf.io.FixedLenFeature([], tf.int64)}
    rows = tf.io.parse_example(records, spec)
    return tf.cast(rows["grams"], tf.float32) / 1000


def _masses(rows: list[dict], masses: list[float], special: str = "") -> Case:
    records = strings(record(**{key: [value] for key, value in row.items()}) for row in rows)
    return Case((records,), np.array(masses, np.float32), f"records that hold {rows}", special)


def _mass_faults(seen: Failure) -> Iterator[str]:
    right, got = seen.expected, seen.got
    if got.shape != right.shape:
        return
    if not np.isnan(got[np.isnan(right)]).all():
        yield "A record with no mass gets a number, as if it had been weighed. It should get NaN."
    elif np.isnan(got[right == 0]).any():
        yield "A real 0 is taken for a gap. The default has to be a value that no mass can have."
    elif np.isnan(got[~np.isnan(right)]).any():
        yield "A mass has become NaN, which spoils any sum that it enters. Choose with tf.where."
    elif not close(right, got):
        yield "Take the grams, over 1000, where a record has them, and its kilograms where not."


CHANGE = Exercise(
    "18.3",
    kilograms,
    lambda _: [
        _masses([{"grams": 3750}, {"kilograms": 4.5}], [3.75, 4.5]),
        _masses([{}, {"kilograms": 2.0}, {"grams": 20}], [np.nan, 2, 0.02], "one has no mass"),
        _masses([{"grams": 0}, {"kilograms": 0.0}], [0, 0], "the masses are 0"),
    ],
    hints=[
        "Ask for both features, each with a default. Which defaults can no real mass have?",
        "Let the grams default to -1, and the kilograms to np.nan. Then tf.where(test, a, b) takes "
        "a where the test is true, and b elsewhere.",
    ],
    starter=kilograms_starter,
    observe=mapped,
    diagnose=_mass_faults,
    errors={
        r"is required but could not be found": "Each feature needs a default.",
        r"Cannot convert nan|NaN to integer": "An int64 cannot be NaN. Let grams default to -1.",
        r"Data types don't match": "The grams are int64, and the kilograms float32.",
        mixes("(int64|float64)"): "Cast the grams to float32 before you divide or choose.",
        **IN_MAP_ERRORS,
    },
)
