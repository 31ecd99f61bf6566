"""Exercises for 15_random_access."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import grain
import numpy as np

from tfrecord_course.lessons.checker import Answer, Case, Exercise, Facts, Failure, expect


def locate(counts: list[int], number: int) -> tuple[int, int]:
    place = number
    for shard, count in enumerate(counts):
        if 0 <= place < count:
            return shard, place
        place -= count
    raise IndexError(f"There is no record {number}.")


def _located(answer: Answer, counts: list[int], numbers: list[int]) -> list[Any]:
    found: list[Any] = []
    for number in numbers:
        try:
            pair = answer(list(counts), number)
        except IndexError:
            found.append("IndexError")
        else:
            found.append(expect(pair, tuple | list, "a pair, (shard, place)"))
    return found


def _places(counts: list[int], right: dict[int, Any], special: str = "") -> Case:
    given = f"the counts {counts}, with each of the numbers {list(right)}"
    return Case((counts, list(right)), list(right.values()), given, special)


def _locate_faults(seen: Failure) -> Iterator[str]:
    counts, numbers = seen.arguments
    for number, right, got in zip(numbers, seen.expected, seen.got, strict=True):
        if got == right or list(got) == list(right):
            continue
        if right == "IndexError":
            yield f"There is no record {number}, so that should raise an IndexError."
        elif got == "IndexError":
            yield f"Record {number} exists, and yet an IndexError is raised."
        elif tuple(got) == right[::-1]:
            yield "The shard comes first, and the place in it second."
        elif got[0] == right[0] and got[1] == number:
            yield "The place is counted from the first shard. Subtract the earlier shards' records."
        elif 0 <= got[0] < len(counts) and got[1] == counts[got[0]]:
            yield f"Shard {got[0]} has {got[1]} records, so no place {got[1]}. Compare with <."
        elif tuple(got) == divmod(number, counts[0] or 1):
            yield "Every shard is taken to be as long as the first, and they differ."
        return


WRITE = Exercise(
    "15.1",
    locate,
    lambda _: [
        _places([3, 5, 2], {1: (0, 1), 5: (1, 2), 7: (1, 4), 9: (2, 1)}),
        _places([3, 5, 2], {0: (0, 0), 3: (1, 0), 8: (2, 0)}, "each is the first of its shard"),
        _places([0, 2, 0, 1], {0: (1, 0), 2: (3, 0)}, "some shards are empty"),
        _places([2, 1], {3: "IndexError", -1: "IndexError"}, "no such records exist"),
    ],
    hints=[
        "Walk through the shards. If the number is beyond this one, subtract its count, and go on.",
        "The record is in a shard when 0 <= number < count. If the loop ends without that, raise.",
    ],
    observe=_located,
    diagnose=_locate_faults,
    errors={
        r"None instead": "When no shard holds the record, the function ends without raising.",
        r"\AValueError: (?!.*(unpack|broadcast|truth value))": (
            "The task asks for an IndexError, as a list would raise."
        ),
    },
)


def worker_batches(
    source: Sequence,
    worker: int,
    workers: int,
) -> grain.MapDataset:
    everything = grain.MapDataset.source(source).shuffle(seed=1)
    return everything[worker::workers].batch(4)


def worker_batches_starter(
    source: Sequence,
    worker: int,
    workers: int,
) -> grain.MapDataset:
    everything = grain.MapDataset.source(source).shuffle(seed=worker)
    return everything.batch(4)


def _shares(answer: Answer, count: int, workers: int) -> Facts:
    batches = []
    for worker in range(workers):
        share = answer(list(range(count)), worker, workers)
        expect(share, grain.MapDataset, "a grain.MapDataset")
        batches.append([np.atleast_1d(share[i]).tolist() for i in range(min(len(share), 200))])
    shares = [[number for batch in share for number in batch] for share in batches]
    arrived = Counter(number for share in shares for number in share)
    unshuffled = [np.arange(worker, count, workers) for worker in range(workers)]
    unshuffled += np.array_split(range(count), workers)
    return Facts(
        missing=count - len(arrived),
        repeated=sum(arrived.values()) - len(arrived),
        shares_are_even=max(map(len, shares)) - min(map(len, shares)) <= 1,
        batches_of_4=all(len(share[0]) == 4 >= len(share[-1]) for share in batches),
        drawn_from_everywhere=not any(set(s) == set(u) for s in shares for u in unshuffled),
        repeats_within_a_share=any(len(set(share)) < len(share) for share in shares),
    )


def _sharing(count: int, workers: int, special: str = "") -> Case:
    expected = Facts(
        missing=0, repeated=0, shares_are_even=True, batches_of_4=True, drawn_from_everywhere=True
    )
    given = f"the numbers 0 to {count - 1}, for each of {workers} workers"
    return Case((count, workers), expected, given, special)


def _share_faults(seen: Failure) -> Iterator[str]:
    (count, workers), got = seen.arguments, seen.got
    if got["repeats_within_a_share"]:
        yield "A worker gets the same record more than once. The task is one epoch, with no repeat."
    elif got["repeated"] == count * (workers - 1):
        yield "Every worker reads everything. Give each a slice."
    elif got["missing"] and got["repeated"]:
        yield "The shares overlap and leave gaps, as when each worker shuffles with its own seed."
    elif got["missing"]:
        yield "Some records reach no worker, as when a division or a batch drops its remainder."
    elif not got["shares_are_even"]:
        yield "The shares differ by more than one record. Slice the records, and then batch."
    if not got["batches_of_4"]:
        yield "The elements are not batches of 4."
    if not got["drawn_from_everywhere"]:
        yield "The shares are cut from the records in their stored order. Shuffle before you slice."


CHANGE = Exercise(
    "15.2",
    worker_batches,
    lambda _: [
        _sharing(48, 2),
        _sharing(62, 3, "the records do not divide evenly among three workers"),
    ],
    hints=[
        "A MapDataset can be sliced like a list. Which slice takes every third item, from item 1?",
        "Take everything[worker::workers] before you batch. The slices fit together only if all "
        "the workers slice the same order, so they need the same seed.",
    ],
    starter=worker_batches_starter,
    observe=_shares,
    diagnose=_share_faults,
    errors={
        r"no attribute 'shard'": "Grain has no shard method. Slice the dataset like a list.",
        r"IterDataset": "The task needs random access, so leave out to_iter_dataset.",
    },
)


def batch_numbers(step: int, count: int, size: int) -> list[int]:
    epoch, place = divmod(step, (count + size - 1) // size)
    order = grain.MapDataset.range(count).shuffle(seed=epoch)
    turns = range(count)[place * size : (place + 1) * size]
    return [order[turn] for turn in turns]


def batch_numbers_starter(step: int, count: int, size: int) -> list[int]:
    epoch, place = divmod(step, count // size)
    order = grain.MapDataset.range(count).shuffle(seed=step)
    turns = range(count)[place * size : (place + 1) * size]
    return [order[turn] for turn in turns]


def _three_epochs(answer: Answer, count: int, size: int, steps: int) -> Facts:
    def batch(step: int) -> list[int]:
        found = expect(answer(step, count, size), list | np.ndarray, "a list of numbers")
        return np.array(found).tolist()

    batches = [batch(step) for step in range(3 * steps)]
    epochs = [sum(batches[start : start + steps], []) for start in range(0, 3 * steps, steps)]
    return Facts(
        batch_sizes=[len(numbers) for numbers in batches[: steps + 1]],
        same_after_a_restart=[batch(step) for step in range(2, 3 * steps)] == batches[2:],
        each_record_once_an_epoch=all(sorted(epoch) == list(range(count)) for epoch in epochs),
        each_epoch_in_a_new_order=len({*map(tuple, epochs), tuple(range(count))}) == 4,
        first_epoch_is_whole=sorted(epochs[0]) == list(range(count)),
    )


def _epochs(count: int, size: int, sizes: list[int], special: str = "") -> Case:
    expected = Facts(
        batch_sizes=[*sizes, size],
        same_after_a_restart=True,
        each_record_once_an_epoch=True,
        each_epoch_in_a_new_order=True,
    )
    given = f"every step of three epochs, with count={count} and size={size}"
    return Case((count, size, len(sizes)), expected, given, special)


def _epoch_faults(seen: Failure) -> Iterator[str]:
    (count, size, steps), got = seen.arguments, seen.got
    if not got["same_after_a_restart"]:
        yield "The same step gives other numbers when asked again. The shuffle needs a seed."
    elif count % size and set(got["batch_sizes"]) == {size}:
        yield (
            "The short last batch never comes. An epoch has count / size steps, rounded up, and "
            "none of its batches runs on into the next."
        )
    elif 0 in got["batch_sizes"]:
        yield "There is an empty batch. Add a step only when some records are left over."
    elif got["batch_sizes"] != seen.expected["batch_sizes"]:
        return
    elif got["first_epoch_is_whole"] and not got["each_record_once_an_epoch"]:
        yield f"The first epoch is right, and a later one is not. Each has {steps} steps here."
    elif not got["each_record_once_an_epoch"]:
        yield "Within one epoch, records repeat and others never come. Its steps need one order."
    elif not got["each_epoch_in_a_new_order"]:
        yield "The epochs do not each have a shuffle of their own. Use the epoch as the seed."


REPAIR = Exercise(
    "15.3",
    batch_numbers,
    lambda _: [
        _epochs(12, 4, [4, 4, 4]),
        _epochs(17, 5, [5, 5, 5, 2], "the batch size does not divide the count"),
    ],
    hints=[
        "Which steps must share one order? And how many steps does it take to see 17 records, "
        "5 at a time?",
        "Seed the shuffle with the epoch. An epoch has (count + size - 1) // size steps, which "
        "is count / size rounded up.",
    ],
    starter=batch_numbers_starter,
    observe=_three_epochs,
    diagnose=_epoch_faults,
    errors={
        r"SeedSequence expects int|slice indices must be": (
            "The number of steps in an epoch is a float. Make an int of it."
        ),
        r"requires a seed": "Grain's shuffle needs a seed, and the same one for a whole epoch.",
    },
)
