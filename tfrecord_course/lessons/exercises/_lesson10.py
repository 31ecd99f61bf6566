"""Exercises for 10_performance. They count work instead of timing it, so any machine agrees."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import tensorflow as tf

from tfrecord_course.lessons.checker import (
    Answer,
    Between,
    Case,
    Exercise,
    Facts,
    Failure,
    close,
    expect,
    of_items,
)
from tfrecord_course.lessons.exercises._fixtures import ENDLESS, elements, record, strings


def heavy_rows(records: tf.data.Dataset, parse: Callable) -> tf.data.Dataset:
    rows = records.batch(4).map(parse).unbatch()
    return rows.filter(lambda row: row["mass"] > 4000).batch(2)


def heavy_rows_starter(records: tf.data.Dataset, parse: Callable) -> tf.data.Dataset:
    rows = records.map(parse)
    return rows.filter(lambda row: row["mass"] > 4000).batch(2)


def _counting_calls(answer: Answer, masses: list[int]) -> Facts:
    calls = tf.Variable(0, dtype=tf.int64)

    def parse(serialized: tf.Tensor) -> dict[str, tf.Tensor]:
        calls.assign_add(1)
        return tf.io.parse_example(serialized, {"mass": tf.io.FixedLenFeature([], tf.int64)})

    records = tf.data.Dataset.from_tensor_slices(strings(record(mass=[m]) for m in masses))
    rows = [expect(row, dict, "a parsed batch") for row in elements(answer(records, parse))]
    return Facts({"batches": [row["mass"].tolist() for row in rows], "calls of parse": int(calls)})


def _masses(masses: list[int], batches: list[list[int]], special: str = "") -> Case:
    calls = Between(min(1, len(masses)), math.ceil(len(masses) / 4))
    expected = Facts({"batches": batches, "calls of parse": calls})
    return Case((masses,), expected, f"records with the masses {masses}", special)


def _heavy_faults(seen: Failure) -> Iterator[str]:
    [masses], calls, batches = seen.arguments, seen.got["calls of parse"], seen.got["batches"]
    if calls == 0:
        yield "The given parse is never called."
    elif calls not in seen.expected["calls of parse"]:
        yield f"parse is called {calls} times for {len(masses)} records. Batch by 4 or more first."
    right = [mass for mass in masses if mass > 4000]
    got = [mass for batch in batches for mass in np.ravel(batch).tolist()]
    if any(mass <= 4000 for mass in got):
        yield "Rows of 4,000 or less get through. The filter has to test single rows, with >."
    elif got != right:
        yield from of_items(right, got, "heavy rows")
        if got == right[: len(got)]:
            yield "A batch that drops its remainder would do that."
    elif batches != seen.expected["batches"]:
        yield "The rows are right, but not in batches of two. End with batch(2), after the filter."


CHANGE = Exercise(
    "10.1",
    heavy_rows,
    lambda _: [
        _masses(
            [5000, 3000, 4100, 4200, 3500, 6000, 4000, 4300],
            [[5000, 4100], [4200, 6000], [4300]],
        ),
        _masses([1, 2, 3, 4, 4001], [[4001]], "the number of records is no multiple of four"),
        _masses([], [], "there are no records"),
    ],
    hints=[
        "parse needs batches and filter needs single rows. Which method undoes batch?",
        "batch(4), map(parse), unbatch(), and then the filter and batch(2) as before.",
    ],
    starter=heavy_rows_starter,
    observe=_counting_calls,
    diagnose=_heavy_faults,
    errors={
        r"`predicate` must return": "filter needs one answer for each element, so unbatch first.",
        r"Unbatching a (tensor|dataset) is only supported": (
            "unbatch is given single rows. It comes once, after batch and map(parse)."
        ),
        r"Only integers, slices.*'mass'": "The rows are filtered before they are parsed.",
        r"Cannot batch tensors with different shapes": (
            "Whole batches are batched again. Unbatch after parsing."
        ),
    },
)


def waiting_share(
    batches: Iterable,
    step: Callable,
    clock: Callable[[], float],
) -> float:
    start = clock()
    working = 0.0
    for batch in batches:
        before = clock()
        step(batch)
        working += clock() - before
    total = clock() - start
    if total == 0:
        return 0.0
    return (total - working) / total


@dataclass
class _PretendLoop:
    """Batches, a step and a clock. Time passes only while a batch is fetched or a step is run."""

    waits: list[float]
    steps: list[float]
    now: float = 100.0
    fetched: int = 0
    stepped: list[int] = field(default_factory=list)
    all_fetched_first: bool = False
    clock_read: bool = False

    def __iter__(self) -> Iterator[int]:
        for index, wait in enumerate(self.waits):
            self.now += wait
            self.fetched += 1
            yield index

    def step(self, batch: int) -> None:
        if not self.stepped:
            self.all_fetched_first = self.fetched >= len(self.waits)
        self.stepped.append(expect(batch, int, "a batch, as the argument of step"))
        self.now += self.steps[batch]

    def clock(self) -> float:
        self.clock_read = True
        return self.now


def _metered(answer: Answer, waits: list[float], steps: list[float], once: bool) -> Facts:
    loop = _PretendLoop(waits, steps)
    share = answer(iter(loop) if once else loop, loop.step, loop.clock)
    return Facts(
        {
            "share": float(expect(share, int | float | np.floating, "a number")),
            "batches given to step": loop.stepped,
            "all fetched before the first step": loop.all_fetched_first,
            "clock read": loop.clock_read,
        }
    )


def _loop(waits: list, steps: list, share: float, once: bool = True, special: str = "") -> Case:
    expected = {
        "share": share,
        "batches given to step": list(range(len(waits))),
        "all fetched before the first step": False,
    }
    given = f"batches that take {waits} s to come, and steps of {steps} s"
    return Case((waits, steps, once), Facts(expected), given, special)


def _meter_faults(seen: Failure) -> Iterator[str]:
    waits, steps, _ = seen.arguments
    share, waited, total = seen.got["share"], sum(waits), sum(waits) + sum(steps)
    yield from of_items(range(len(waits)), seen.got["batches given to step"], "calls of step")
    if seen.got["all fetched before the first step"]:
        yield "All the batches are fetched before the first step. Take them one at a time."
    if close(seen.expected["share"], share):
        return
    if seen.got["batches given to step"] != seen.expected["batches given to step"]:
        return  # the share means nothing then
    if not seen.got["clock read"]:
        yield "The given clock is never read. Use clock(), and not the time module."
    elif not total:
        yield "No time passed, and then the share should be 0.0."
    elif share == 0:
        yield "No waiting is seen. It happens in the for statement, where a batch is fetched."
    elif waited:
        quantities = {
            "the share spent working, not waiting": 1 - waited / total,
            "the seconds spent waiting, not their share of the total": waited,
            "the seconds that the whole loop took, not the share spent waiting": total,
            "a percentage, not a share from 0 to 1": 100 * waited / total,
            "the waiting divided by the working, not by the total": waited / sum(steps),
            "the share without the first batch's wait": (waited - waits[0]) / total,
            "the share from the first batch on": (waited - waits[0]) / (total - waits[0]),
            "the share of the last wait alone": waits[-1] / total,
            "the share with every step but the last counted as waiting": 1 - steps[-1] / total,
            "the waiting divided by the clock's reading, not by the time passed": (
                waited / (100 + total)
            ),
        }
        yield from (f"That equals {name}." for name, n in quantities.items() if close(n, share))
        if share >= 1 and not any(close(n, share) for n in quantities.values()):
            yield "More than the waiting is counted. A wait begins when the step before it ends."


WRITE = Exercise(
    "10.2",
    waiting_share,
    lambda _: [
        _loop([7, 1, 5], [1, 4, 2], 0.65),
        _loop([0, 0], [2, 5], 0.0, False, "batches is a collection, as a dataset is"),
        _loop([], [], 0.0, special="there are no batches"),
        _loop([0, 0], [0, 0], 0.0, special="there are batches, but no time passes"),
    ],
    hints=[
        "The waiting happens in the for statement. It is all the time not spent in step.",
        "Add up clock() - before around each step. The share is (total - working) / total, "
        "and 0.0 if total is 0.",
    ],
    observe=_metered,
    diagnose=_meter_faults,
    errors={
        r"ZeroDivisionError": "The divisor is 0. When no time has passed, return 0.0.",
        r"is not an iterator": "next needs an iterator. Make one with iter(batches).",
        r"has no len|not subscriptable": "The batches can only be looped over, like a dataset.",
        r"StopIteration": "next raises StopIteration when the batches end. A for loop stops then.",
        r"TypeError.*'method'": "clock is a function. Call it: clock().",
    },
)


def cached(
    records: tf.data.Dataset,
    decode: Callable,
    augment: Callable,
) -> tf.data.Dataset:
    return records.map(decode).cache().shuffle(100).map(augment).batch(10)


def cached_starter(
    records: tf.data.Dataset,
    decode: Callable,
    augment: Callable,
) -> tf.data.Dataset:
    return records.shuffle(100).cache().map(decode).map(augment).batch(10)


def _three_epochs(answer: Answer, count: int) -> Facts:
    decoded, augmented = tf.Variable(0, dtype=tf.int64), tf.Variable(0, dtype=tf.int64)

    def decode(value: tf.Tensor) -> tf.Tensor:
        decoded.assign_add(tf.size(value, tf.int64))
        return value * 2

    def augment(value: tf.Tensor) -> tf.Tensor:
        augmented.assign_add(tf.size(value, tf.int64))
        return value + 1

    dataset = answer(tf.data.Dataset.range(count), decode, augment)
    epochs = [[np.ravel(batch).tolist() for batch in elements(dataset)] for _ in range(3)]
    members = [sorted(map(sorted, epoch)) for epoch in epochs]
    widest = max((max(batch) - min(batch) for batch in epochs[1]), default=0)
    right = list(range(1, 2 * count, 2))
    return Facts(
        {
            "decodes": int(decoded),
            "augmentations": int(augmented),
            "batch sizes": [len(batch) for batch in epochs[0]],
            "decoded, then augmented": all(sorted(sum(epoch, [])) == right for epoch in epochs),
            "batches are remixed": members[0] != members[1] != members[2] and widest > count,
            "same order": epochs[1] == epochs[2],
            "same members": members[1] == members[2],
        }
    )


def _caching(count: int) -> Case:
    expected = {
        "decodes": count,
        "augmentations": 3 * count,
        "batch sizes": [min(10, count - start) for start in range(0, count, 10)],
        "decoded, then augmented": True,
        "batches are remixed": count > 0,
    }
    return Case((count,), Facts(expected), f"{count} records, read for three epochs")


def _cache_faults(seen: Failure) -> Iterator[str]:
    [count], decodes, augments = seen.arguments, seen.got["decodes"], seen.got["augmentations"]
    if decodes > count:
        yield "Records are decoded more than once. The cache has to come after decode."
    if augments == count:
        yield "Each record is augmented only once, and that is replayed. Augment after the cache."
    if not decodes or not augments:
        yield f"{'augment' if decodes else 'decode'} is never applied."
    elif seen.got["batch sizes"] != seen.expected["batch sizes"]:
        yield "An epoch is not all the records, once, in batches of ten."
    elif not seen.got["decoded, then augmented"]:
        yield "The values are not those of decode followed by augment."
    if seen.got["same order"]:
        yield "Every epoch comes in the same order. Shuffle anew, after the cache."
    elif seen.got["same members"]:
        yield "Each batch keeps its records. Shuffle single records, before batch."
    elif not seen.got["batches are remixed"]:
        yield "Records stay near their places. The shuffle's buffer should hold them all."


REPAIR = Exercise(
    "10.3",
    cached,
    lambda _: [_caching(50), _caching(95), _caching(0)],
    hints=[
        "Everything before cache happens once. Everything after it happens in every epoch.",
        "The order is decode, cache, shuffle, augment, batch.",
    ],
    starter=cached_starter,
    observe=_three_epochs,
    diagnose=_cache_faults,
    errors=ENDLESS,
)
