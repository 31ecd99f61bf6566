"""Exercises for 04_pipelines."""

import math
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
    expect,
)
from tfrecord_course.lessons.exercises._fixtures import (
    ENDLESS,
    IN_MAP_ERRORS,
    elements,
    mixes,
    strings,
)


def two_epochs(dataset: tf.data.Dataset, batch_size: int) -> tf.data.Dataset:
    epochs = dataset.shuffle(1000).repeat(2)
    return epochs.batch(batch_size, drop_remainder=True)


def two_epochs_starter(dataset: tf.data.Dataset, batch_size: int) -> tf.data.Dataset:
    return dataset.batch(batch_size).repeat(2)


def _well_shuffled(order: list[int], count: int) -> bool:
    """Whether some element came far sooner than its place, which a small buffer cannot do."""
    reach = max((value - place for place, value in enumerate(order)), default=0)
    return reach >= count - 6 * math.sqrt(count)  # a full shuffle falls short once in 10**7


def _epochs(answer: Answer, count: int, batch_size: int) -> Facts:
    batches = elements(answer(tf.data.Dataset.range(count), batch_size))
    if any(np.ndim(batch) != 1 for batch in batches):
        shape = np.shape(batches[0])
        raise Unexpected(f"elements of shape {shape}", "They are not batches. Batch exactly once.")
    order = [int(value) for batch in batches for value in batch]
    first, second = order[:count], order[count : 2 * count]
    return Facts(
        {
            "batch sizes": [len(batch) for batch in batches],
            "epochs are not mixed": all(len(set(e)) == len(e) for e in (first, second)),
            "fully shuffled": _well_shuffled(first, count) and _well_shuffled(second, count),
            "epochs differ": not count or first[: len(second)] != second,
            "order": order,
            "batches are runs": all((np.diff(batch) == 1).mean() > 0.9 for batch in batches[:3]),
        }
    )


def _epoch_faults(seen: Failure) -> Iterator[str]:
    count, size = seen.arguments
    sizes, order = seen.got["batch sizes"], seen.got["order"]
    kept = count // size * size
    one_epoch = len(order) <= count
    cut_epochs = len(order) == 2 * kept and len(sizes) < len(seen.expected["batch sizes"])
    if one_epoch or len(order) > 2 * count:
        yield f"There are {len(order)} elements, and two epochs hold {2 * count}: repeat(2)."
    elif max(sizes) != size:
        yield f"The batches hold {max(sizes)} elements, and batch_size is {size}."
    elif cut_epochs:
        yield "As much is dropped as if each epoch lost its end. Repeat before you batch."
    elif min(sizes[:-1]) < size:
        yield "Each epoch ends in a short batch. Repeat before you batch, and drop the remainder."
    elif sizes[-1] < size:
        yield "The very last batch is short. drop_remainder=True drops it."
    period = kept if cut_epochs else count
    first, second = order[:period], order[period : 2 * period]
    if first == sorted(first):
        yield "The first epoch is not shuffled at all."
    elif seen.got["batches are runs"]:
        yield "Whole batches are shuffled, and not their elements. Shuffle before you batch."
    elif len(set(first)) < len(first):
        yield "An element comes again before the first epoch is over. Shuffle before you repeat."
    elif second and second == sorted(second):
        yield "The second epoch is not shuffled at all."
    elif not _well_shuffled(first, count):
        yield "Elements stay near their places. A full shuffle needs a buffer that holds them all."
    elif second and first[: len(second)] == second:
        yield "Both epochs come in the same order. Each needs a shuffle of its own."


def _two_epochs(count: int, size: int, special: str = "") -> Case:
    expected = Facts({"batch sizes": [size] * (2 * count // size)})
    expected |= dict.fromkeys(["epochs are not mixed", "fully shuffled", "epochs differ"], True)
    return Case((count, size), expected, f"Dataset.range({count}), {size}", special)


CHANGE = Exercise(
    "04.1",
    two_epochs,
    lambda _: [
        _two_epochs(1000, 150),
        _two_epochs(250, 100, "another length and batch size"),
        _two_epochs(0, 3, "the dataset is empty"),
    ],
    hints=[
        "Which order of shuffle, repeat and batch lets a batch run on into the next epoch, "
        "without mixing the epochs?",
        "Shuffle with a buffer of 1,000, repeat, then batch with drop_remainder=True.",
    ],
    starter=two_epochs_starter,
    observe=_epochs,
    diagnose=_epoch_faults,
    errors={
        r"buffer_size.*greater than zero": (
            "The buffer's size is 0 when the dataset is empty. A buffer of 1,000 always does."
        ),
        r"shuffle\(\) missing": "shuffle needs the size of its buffer.",
        **ENDLESS,
    },
)


def split_by_patient(
    scans: tf.data.Dataset,
) -> tuple[tf.data.Dataset, tf.data.Dataset]:
    def bucket(scan: dict[str, tf.Tensor]) -> tf.Tensor:
        return tf.strings.to_hash_bucket_fast(scan["patient"], 3)

    training = scans.filter(lambda scan: bucket(scan) != 0)
    validation = scans.filter(lambda scan: bucket(scan) == 0)
    return training, validation


_MOST_SCANS = 4_000


def _scan_ids(side: tf.data.Dataset) -> list[int]:
    """Read in one batch, since a scan at a time takes seconds."""
    spec = expect(side, tf.data.Dataset, "a tf.data.Dataset").element_spec
    if expect(spec, dict, "a scan, as a dict")["id"].shape.rank:
        raise Unexpected("batches of scans", "The task asks for single scans.")
    ids = side.map(lambda scan: scan["id"]).take(_MOST_SCANS).batch(_MOST_SCANS)
    found = sorted(int(number) for batch in ids.as_numpy_iterator() for number in batch)
    if len(found) == _MOST_SCANS:
        raise Unexpected(f"a dataset that had not ended after {_MOST_SCANS:,} elements")
    return found


def _sides(answer: Answer, patients: list[str]) -> Facts:
    rows = {"patient": strings(patients), "id": np.arange(len(patients))}
    pair = answer(tf.data.Dataset.from_tensor_slices(rows).shuffle(2000))
    if len(expect(pair, tuple | list, "a pair of datasets")) != 2:
        raise Unexpected(f"{len(pair)} things", "The task asks for a pair of datasets.")
    train, valid = map(_scan_ids, pair)
    trained, held_out = ({patients[i] for i in side} for side in (train, valid))
    return Facts(
        {
            "scans on neither side": len(patients) - len({*train, *valid}),
            "scans that come twice": len(train + valid) - len({*train, *valid}),
            "patients on both sides": len(trained & held_out),
            "same split in the next epoch": [train, valid] == list(map(_scan_ids, pair)),
            "% of patients in validation": round(100 * len(held_out) / max(len(set(patients)), 1)),
        }
    )


def _split(patients: list[str], given: str, special: str = "") -> Case:
    expected = {
        "scans on neither side": 0,
        "scans that come twice": 0,
        "patients on both sides": 0,
        "same split in the next epoch": True,
        "% of patients in validation": Between(27, 40) if patients else 0,
    }
    return Case((patients,), Facts(expected), given, special)


def _split_faults(seen: Failure) -> Iterator[str]:
    share = seen.got["% of patients in validation"]
    if not seen.got["same split in the next epoch"]:
        yield (
            "The sides change from one pass to the next. The input is reshuffled, so neither "
            "position nor chance can decide a side. The patient's name can."
        )
    elif seen.got["scans that come twice"]:
        yield "Some scans are on both sides. The two filters should be exact opposites."
    elif seen.got["scans on neither side"]:
        yield "Some scans are on neither side. The two filters should be exact opposites."
    elif seen.got["patients on both sides"]:
        yield "Scans of one patient get different sides. Decide from the patient's name alone."
    elif 60 <= share <= 73:
        yield f"Validation, which comes second, has {share}% of the patients, and training a third."
    else:
        yield f"The split is clean, but validation has {share}% of the patients, not about a third."


WRITE = Exercise(
    "04.2",
    split_by_patient,
    lambda _: [
        _split([f"p{i // 2}" for i in range(1600)], "800 patients, 2 scans each"),
        _split(
            [f"환자{i % 700}" for i in range(1500)],
            "700 patients, 2 or 3 scans each",
            "the names are Korean, and a patient's ids are far apart",
        ),
        _split([], "no scans", "there are no scans at all"),
    ],
    hints=[
        "The order changes in every epoch, so position is no use. Decide from something that "
        "all of a patient's scans share.",
        'tf.strings.to_hash_bucket_fast(scan["patient"], 3) is 0 for about a third of the '
        "patients. Filter once for == 0 and once for != 0.",
    ],
    observe=_sides,
    diagnose=_split_faults,
    errors={
        r"unhashable.*hash\(": (
            "Python's hash cannot see a tensor's value. Use tf.strings.to_hash_bucket_fast."
        ),
        r"unhashable.* in \w+": (
            "Inside filter the name is a traced tensor, which Python cannot look up in a set. "
            "Use tf.strings.to_hash_bucket_fast."
        ),
        r"`predicate` must return": "A filter's function returns one bool, such as bucket == 0.",
        r"TypeError.*to_hash_bucket_fast\((?!\w+\[.patient)": (
            'The hash takes a string, so give it scan["patient"].'
        ),
        **IN_MAP_ERRORS,
    },
)


def add_noise(readings: tf.data.Dataset) -> tf.data.Dataset:
    def noisy(xyz: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        return xyz + tf.random.stateless_uniform([3], seed)

    numbers = tf.data.Dataset.random(seed=1, rerandomize_each_iteration=True)
    seeds = numbers.batch(2)
    return tf.data.Dataset.zip(readings, seeds).map(noisy)


def add_noise_starter(readings: tf.data.Dataset) -> tf.data.Dataset:
    def noisy(xyz: tf.Tensor) -> tf.Tensor:
        return xyz + np.random.uniform(size=3)

    return readings.map(noisy).cache()


def _varies(noise: np.ndarray, other: np.ndarray) -> bool:
    return not noise.size or bool(np.mean(np.abs(noise - other) > 1e-3) > 0.9)


def _noise(answer: Answer, count: int) -> Facts:
    clean = np.array([[2 * n, 0, -1] for n in range(count)], np.float32).reshape(-1, 3)
    noisy = answer(tf.data.Dataset.from_tensor_slices(clean))
    epochs = [elements(noisy) for _ in range(2)]
    for epoch in epochs:
        for xyz in epoch:
            if expect(xyz, np.ndarray, "one noisy reading").shape != (3,):
                raise Unexpected(f"elements of shape {xyz.shape}", "A reading has the shape (3,).")
        if len(epoch) != count:
            raise Unexpected(f"{len(epoch)} readings", f"An epoch should hold {count} readings.")
    noise = np.reshape(epochs, (2, count, 3)) - clean
    first, second = noise
    return Facts(
        {
            "least noise": round(float(noise.min(initial=np.inf)), 3),
            "most noise": round(float(noise.max(initial=-np.inf)), 3),
            "differs within a reading": _varies(first[:, :2], first[:, 1:]),
            "differs between readings": _varies(first[:-1], first[1:]),
            "differs between epochs": _varies(first, second),
            "whole numbers": bool(np.all(noise == np.round(noise))),
            "in order": bool(np.all(np.diff((first + clean)[:, 0]) > 0)),
            "readings are kept": bool(np.ptp((first + clean)[:, 0]) > count) if count else True,
        }
    )


def _noise_faults(seen: Failure) -> Iterator[str]:
    least, most = seen.got["least noise"], seen.got["most noise"]
    if least == most == 0:
        yield (
            "No noise is added. Whole numbers from 0 up to 1 are all 0, so draw floats. And "
            "return the dataset that map returns."
        )
        return
    if not seen.got["readings are kept"]:
        yield "The readings themselves are lost. The noise should be added to them."
    elif not seen.got["in order"] and most > 20:
        yield "The readings come in another order."
    elif seen.got["whole numbers"]:
        yield "The noise is whole numbers, like a die's. Left without a dtype, it is floats."
    elif least < 0 or most > 1:
        yield f"The noise runs from {least} to {most}. It should be uniform, from 0 to 1."
    elif not seen.got["differs between readings"]:
        yield (
            "Every reading gets the same noise. NumPy does that, since it runs only once, while "
            "map traces the function. So does a stateless operation whose seed never changes."
        )
    elif not seen.got["differs within a reading"]:
        yield "One number is added to all three values. Draw noise of shape [3]."
    elif least > 0.1 or most < 0.9:
        yield f"The noise only runs from {least} to {most}, not from 0 to 1."
    elif not seen.got["differs between epochs"]:
        yield (
            "Every epoch replays the first. A cache after the noise does that, and so do "
            "tf.random.uniform under a global seed and seeds that are not rerandomised each epoch."
        )


_FRESH = Facts(
    {
        "least noise": Between(0, 0.1),
        "most noise": Between(0.9, 1),
        "differs within a reading": True,
        "differs between readings": True,
        "differs between epochs": True,
    }
)

REPAIR = Exercise(
    "04.3",
    add_noise,
    lambda _: [
        Case((100,), _FRESH, "100 readings, [0, 0, -1], [2, 0, -1] and so on, for two epochs"),
        Case((0,), Facts({"in order": True}), "no readings", "the dataset is empty"),
    ],
    hints=[
        "How often does NumPy run inside map? And what does cache replay in the second epoch?",
        "Drop the cache, or put it first. Zip the readings with Dataset.random(seed=1, "
        "rerandomize_each_iteration=True).batch(2), and add stateless_uniform([3], seed).",
    ],
    starter=add_noise_starter,
    observe=_noise,
    diagnose=_noise_faults,
    errors={
        r"(Shape must be rank 1|seed must have shape|Dimension must be 2|index 0 of dimension 0|"
        r"Index out of range).*stateless": (
            "A stateless seed is two integers. Make pairs with .batch(2) on the stream of seeds."
        ),
        r"missing 1 required positional argument: 'seed'.*stateless_": (
            "A stateless operation needs its seed as an argument."
        ),
        r"(Shape must be rank 1|must be a vector).*random\.uniform\(\d": "A shape is a list: [3].",
        r"takes 1 positional argument but 2 were given": (
            "After zip, map passes two arguments: the reading and the seed."
        ),
        mixes(
            "int32"
        ): "The noise is whole numbers, like a die's. Left without a dtype, it is floats.",
        r"a value of type tuple": "Each element is still a pair. Return only the noisy reading.",
        **ENDLESS,
        **IN_MAP_ERRORS,
    },
)
