"""Exercises for 04_pipelines."""

from typing import Any

import numpy as np
import tensorflow as tf

from utils.exercises._catalogue import Answer, Case, Exercise, Mistake
from utils.exercises._compare import Unexpected, expect
from utils.exercises._fixtures import elements, strings


def two_epochs(dataset: tf.data.Dataset, batch_size: int) -> tf.data.Dataset:
    return dataset.shuffle(1000).batch(batch_size).repeat(2)


def _epochs(answer: Answer, count: int, batch_size: int) -> dict[str, Any]:
    batches = [np.ravel(b) for b in elements(answer(tf.data.Dataset.range(count), batch_size))]
    order = [int(value) for batch in batches for value in batch]
    first, second = order[:count], order[count:]
    facts = {
        "batch sizes": [len(batch) for batch in batches],
        "each epoch has every element once": sorted(first) == sorted(second) == list(range(count)),
    }
    if count:
        facts["the first batch draws on all the data"] = np.ptp(batches[0]).item() > 0.6 * count
        facts["the epochs differ"] = first != second
    return facts


_MIXED = dict.fromkeys(["the first batch draws on all the data", "the epochs differ"], True)
_WHOLE = {"each epoch has every element once": True}
_ORDER = "shuffle(1000).batch(batch_size).repeat(2)"

CHANGE = Exercise(
    "04.1",
    two_epochs,
    lambda _: [
        Case((250, 100), {"batch sizes": [100, 100, 50] * 2} | _WHOLE | _MIXED, "range(250), 100"),
        Case(
            (900, 200),
            {"batch sizes": ([200] * 4 + [100]) * 2} | _WHOLE | _MIXED,
            "range(900), 200",
        ),
        Case((0, 3), {"batch sizes": []} | _WHOLE, "an empty dataset, 3"),
    ],
    hints=[
        "Each step sees only what comes out of the one before. Which steps must see one epoch at a time?",
        "Shuffle first, with a buffer for all 1,000 elements. Then batch, and repeat last.",
    ],
    starter=Mistake({_ORDER: "repeat(2).batch(batch_size)"}, "nothing is shuffled yet."),
    mistakes=[
        Mistake(
            {_ORDER: "shuffle(1000).repeat(2).batch(batch_size)"},
            "with repeat before batch, a batch can straddle two epochs.",
        ),
        Mistake({"1000": "10"}, "a small buffer only swaps near neighbours."),
        Mistake(
            {"1000": "1000, reshuffle_each_iteration=False"},
            "the shuffle gives the same order in every epoch.",
        ),
    ],
    observe=_epochs,
)


def split_by_patient(scans: tf.data.Dataset) -> tuple[tf.data.Dataset, tf.data.Dataset]:
    def held_out(scan: dict[str, tf.Tensor]) -> tf.Tensor:
        return tf.strings.to_hash_bucket_fast(scan["patient"], 4) == 0

    return scans.filter(lambda scan: ~held_out(scan)), scans.filter(held_out)


def _sides(answer: Answer, patients: list[str]) -> dict[str, bool]:
    rows = {"patient": strings(patients), "id": np.arange(len(patients))}
    pair = answer(tf.data.Dataset.from_tensor_slices(rows).shuffle(1000))
    if len(expect(pair, tuple | list, "a pair of datasets")) != 2:
        raise Unexpected(f"{len(pair)} things instead of a pair of datasets")
    train, valid, again = (
        sorted(int(scan["id"]) for scan in elements(side)) for side in (*pair, pair[1])
    )
    return {
        "every scan is on exactly one side": sorted(train + valid) == list(range(len(patients))),
        "no patient is on both sides": not {patients[i] for i in train}
        & {patients[i] for i in valid},
        "same split in the next epoch": valid == again,
        "validation has 15-35%": 0.15 * len(patients) <= len(valid) <= 0.35 * len(patients),
    }


_CLEAN_SPLIT = {
    "every scan is on exactly one side": True,
    "no patient is on both sides": True,
    "same split in the next epoch": True,
    "validation has 15-35%": True,
}
_RETURN = "scans.filter(lambda scan: ~held_out(scan)), scans.filter(held_out)"

WRITE = Exercise(
    "04.2",
    split_by_patient,
    lambda _: [
        Case(([f"p{i // 2}" for i in range(600)],), _CLEAN_SPLIT, "300 patients, 2 scans each"),
        Case(([f"환자{i % 250}" for i in range(500)],), _CLEAN_SPLIT, "250 patients, Korean names"),
        Case(([],), _CLEAN_SPLIT, "no scans"),
    ],
    hints=[
        "The order changes in every epoch, so position is no use. Decide from something that "
        "all of a patient's scans share.",
        'tf.strings.to_hash_bucket_fast(scan["patient"], 4) is 0 for about a quarter of the '
        "patients. Filter once for == 0 and once for != 0.",
    ],
    mistakes=[
        Mistake(
            {_RETURN: "scans.skip(150), scans.take(150)"},
            "the input is reshuffled on every pass, so position or chance cannot decide the side.",
        ),
        Mistake(
            {'tf.strings.to_hash_bucket_fast(scan["patient"], 4)': 'scan["id"] % 4'},
            "the side depends on the scan. It has to depend on the patient.",
        ),
        Mistake({"4) == 0": "4) != 0"}, "validation comes second, and gets about a quarter."),
    ],
    observe=_sides,
)


def add_noise(values: tf.data.Dataset) -> tf.data.Dataset:
    seeds = tf.data.Dataset.random(seed=1, rerandomize_each_iteration=True).batch(2)
    pairs = tf.data.Dataset.zip(values.cache(), seeds)
    return pairs.map(lambda value, seed: value + tf.random.stateless_uniform([], seed))


def _noise(answer: Answer, values: list[float]) -> dict[str, bool]:
    noisy = answer(tf.data.Dataset.from_tensor_slices(tf.constant(values, tf.float32)))
    epochs = [np.array(elements(noisy)) for _ in range(2)]
    if any(epoch.shape != (len(values),) for epoch in epochs):
        raise Unexpected(f"an epoch of shape {epochs[0].shape} instead of {len(values)} scalars")
    first, second = epochs - np.array(values)
    return {
        "noise lies between 0 and 1": bool(np.all((first >= 0) & (first <= 1))),
        "it differs between elements": not values or bool(np.ptp(first) > 0.01),
        "it differs between epochs": not values or bool(np.any(first != second)),
    }


_FRESH = {
    "noise lies between 0 and 1": True,
    "it differs between elements": True,
    "it differs between epochs": True,
}
_SEEDED = """\
    seeds = tf.data.Dataset.random(seed=1, rerandomize_each_iteration=True).batch(2)
    pairs = tf.data.Dataset.zip(values.cache(), seeds)
    return pairs.map(lambda value, seed: value + tf.random.stateless_uniform([], seed))"""

REPAIR = Exercise(
    "04.3",
    add_noise,
    lambda _: [
        Case(([0.0, 10.0, 20.0, 30.0, 40.0],), _FRESH),
        Case(([-5.0] * 8,), _FRESH),
        Case(([],), _FRESH),
    ],
    hints=[
        "How often does NumPy run inside map? And what does cache replay in the second epoch?",
        "Cache the values first. Then zip them with Dataset.random(seed=1, "
        "rerandomize_each_iteration=True).batch(2), and add tf.random.stateless_uniform([], seed).",
    ],
    starter=Mistake(
        {_SEEDED: "    return values.map(lambda value: value + np.random.uniform()).cache()"},
        "NumPy runs once, while map traces the function, so its number becomes a constant.",
    ),
    mistakes=[
        Mistake(
            {"[], seed))": "[], seed)).cache()"},
            "every epoch replays the first. A cache after the noise does that, and so do "
            "tf.random.uniform under a global seed and seeds that are not rerandomised.",
        ),
        Mistake(
            {"_uniform([], seed)": "_normal([], seed) * 9"}, "the noise should be uniform, 0 to 1."
        ),
    ],
    observe=_noise,
)
