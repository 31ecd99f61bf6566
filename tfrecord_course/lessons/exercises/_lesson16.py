"""Exercises for 16_writing_at_scale."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tfrecord_course.lessons.checker import Answer, Between, Case, Exercise, Facts, Failure, expect


def in_shards(payloads: Iterable[bytes], limit: int) -> Iterator[list[bytes]]:
    shard: list[bytes] = []
    size = 0
    for payload in payloads:
        if shard and size + len(payload) > limit:
            yield shard
            shard, size = [], 0
        shard.append(payload)
        size += len(payload)
    if shard:
        yield shard


def in_shards_starter(payloads: Iterable[bytes], limit: int) -> Iterator[list[bytes]]:
    shard: list[bytes] = []
    for payload in payloads:
        if len(shard) == limit:
            yield shard
            shard = []
        shard.append(payload)
    if shard:
        yield shard


def _sharded(answer: Answer, sizes: list[int], limit: int) -> Facts:
    read = []

    def payloads() -> Iterator[bytes]:
        for size in sizes:
            read.append(size)
            yield bytes(size)

    shards, read_for_first = [], 0
    found = expect(answer(payloads(), limit), Iterable, "a generator of lists")
    for shard in itertools.islice(found, 100):
        shards.append([len(payload) for payload in expect(shard, list, "a list of payloads")])
        read_for_first = read_for_first or len(read)
    return Facts(sizes_in_each_shard=shards, read_before_the_first_shard=read_for_first)


def _shards(limit: int, shards: list[list[int]], special: str = "") -> Case:
    sizes = [size for shard in shards for size in shard]
    most_read = len(shards[0]) + 1 if shards else 0
    expected = Facts(sizes_in_each_shard=shards, read_before_the_first_shard=Between(0, most_read))
    return Case((sizes, limit), expected, f"payloads of {sizes} bytes, {limit}", special)


def _shard_faults(seen: Failure) -> Iterator[str]:
    (sizes, limit), shards = seen.arguments, seen.got["sizes_in_each_shard"]
    placed = [size for shard in shards for size in shard]
    too_full = [shard for shard in shards if sum(shard) > limit and len(shard) > 1]
    if shards == seen.expected["sizes_in_each_shard"]:
        yield "The payloads are all read before the first shard is handed out. Yield as you go."
    elif [] in shards:
        yield "There is an empty shard. Hand one out only if it holds something."
    elif len(placed) < len(sizes):
        yield "Some payloads are lost. Each one has to be appended, and the last shard handed out."
    elif too_full and all(sum(shard[:-1]) <= limit for shard in too_full):
        yield "A shard is closed only after it has grown too large. Test before you append."
    elif too_full:
        yield f"A shard holds {sum(too_full[0])} bytes. Add up len(payload), and test that."
    elif any(sum(shard) + later[0] == limit for shard, later in itertools.pairwise(shards)):
        yield "A payload that would fill a shard exactly is turned away. Compare with >."
    elif all(len(shard) == 1 for shard in shards):
        yield "Every payload is alone, though some fit together. Only len(payload) counts."
    elif all(len(shard) == 1 for shard in shards[1:]):
        yield "After the first shard, every payload is alone. Start the size again from 0."


CHANGE = Exercise(
    "16.1",
    in_shards,
    lambda _: [
        _shards(10, [[4, 5], [3, 2, 4], [7, 1]]),
        _shards(6, [[2, 4], [5, 1], [6]], "the shards can be filled exactly"),
        _shards(5, [[9], [1, 2], [8], [3]], "two payloads are over the limit by themselves"),
        _shards(5, [], "there are no payloads"),
    ],
    hints=[
        "Keep the number of bytes in the current shard. Before you append a payload, ask whether "
        "it would fit.",
        "Hand out the shard if it is not empty and size + len(payload) > limit. Then start both "
        "the shard and its size afresh.",
    ],
    starter=in_shards_starter,
    observe=_sharded,
    diagnose=_shard_faults,
    errors={
        r"'generator'.* (no len|not subscriptable)": (
            "The payloads are a stream, which has no length and no index. Loop over it."
        )
    },
)


def share_out(count: int, tasks: int) -> list[tuple[int, int]]:
    edges = [count * number // tasks for number in range(tasks + 1)]
    return [(edges[number], edges[number + 1]) for number in range(tasks)]


def _shared(answer: Answer, count: int, tasks: int) -> Facts:
    pairs = expect(answer(count, tasks), list, "a list of (start, stop) pairs")
    rows = [range(*expect(pair, tuple | list, "a (start, stop) pair")) for pair in pairs]
    sizes = [len(part) for part in rows]
    return Facts(
        tasks=len(pairs),
        rows_covered=[row for part in rows for row in part],
        longest_minus_shortest=max(sizes, default=0) - min(sizes, default=0),
    )


def _sharing(count: int, tasks: int, special: str = "") -> Case:
    covered: list[Any] = list(range(count))
    expected = Facts(tasks=tasks, rows_covered=covered, longest_minus_shortest=Between(0, 1))
    return Case((count, tasks), expected, special=special)


def _share_faults(seen: Failure) -> Iterator[str]:
    (count, tasks), rows = seen.arguments, seen.got["rows_covered"]
    if seen.got["tasks"] != tasks:
        yield f"There are {seen.got['tasks']} pairs, and there should be one for each task."
    elif rows and max(rows) >= count:
        yield f"A range runs past the last row, which is {count - 1}."
    elif len(rows) > len(set(rows)):
        yield "Some ranges overlap. Each should start where the one before it stops."
    elif rows == list(range(count - count % tasks)) != list(range(count)):
        yield "The rows that are left over after the division go to nobody."
    elif len(rows) == count - tasks:
        yield "Each task misses one row. As in range, stop is the first row that is left out."
    elif len(rows) == count and seen.got["longest_minus_shortest"] > 1:
        yield "The shares differ by more than one row. Spread the remainder over several tasks."


WRITE = Exercise(
    "16.2",
    share_out,
    lambda _: [
        _sharing(12, 3),
        _sharing(11, 4, "three rows are left over"),
        _sharing(13, 6, "one row is left over"),
        _sharing(2, 5, "there are fewer rows than tasks"),
        _sharing(0, 2, "there are no rows"),
    ],
    hints=[
        "Work out the edges between the tasks first. There is one more edge than there are tasks, "
        "and they run from 0 to count.",
        "Edge number n is count * n // tasks. Multiply first, and divide afterwards.",
    ],
    observe=_shared,
    diagnose=_share_faults,
    errors={
        r"float(64)?' object cannot be interpreted": "The ends are floats. Divide with //.",
        r"range\(\) arg 3 must not be zero": (
            "With fewer rows than tasks, count // tasks is 0, which range refuses as a step."
        ),
    },
)


def unfinished(folder: Path, total: int) -> list[int]:
    return [
        number
        for number in range(total)
        if not (folder / f"part-{number:05d}-of-{total:05d}").exists()
    ]


def unfinished_starter(folder: Path, total: int) -> list[int]:
    done = len(list(folder.iterdir()))
    return list(range(done, total))


def _folders(root: Path) -> list[Case]:
    def case(total: int, done: list[int], others: list[str], special: str = "") -> Case:
        folder = root / str(len(list(root.iterdir())))
        folder.mkdir()
        names = [f"part-{number:05d}-of-{total:05d}" for number in done] + others
        for name in names:
            (folder / name).write_bytes(b"records")
        left = sorted(set(range(total)) - set(done))
        return Case((folder, total), left, f"a folder that holds {names}, {total}", special)

    return [
        case(4, [0, 2], []),
        case(3, [2], ["partial-7f3a-part-00001-of-00003"], "a killed task left a partial file"),
        case(2, [1], ["part-00000-of-00008"], "one shard is from a run with another total"),
        case(12, [0, 1, 3, 4, 5, 6, 7, 8, 9, 11], [], "there are more than ten shards"),
        case(2, [0, 1], [], "all are finished"),
        case(2, [], [], "the folder is empty"),
    ]


def _unfinished_faults(seen: Failure) -> Iterator[str]:
    folder, total = seen.arguments
    names = sorted(file.name for file in folder.iterdir())
    skipped = set(seen.expected) - set(seen.got)
    others = [name for name in names for number in skipped if f"{number:05d}-of" in name]
    if others and others[0].startswith("partial"):
        yield f"{others[0]} is taken for a finished shard. Match the whole name."
    elif others:
        yield f"{others[0]} is taken for a finished shard, but it is not one of {total}."
    elif sorted(seen.got) == sorted(set(range(total)) - set(seen.expected)):
        yield "These are the finished shards. The task asks for the others."
    elif seen.got == list(range(len(names), total)):
        yield "The files are only counted. Tasks finish in any order, so look for each by its name."
    elif seen.got == list(range(total)):
        yield (
            f"No shard is recognised. They lie directly in the folder, with names like {names[0]}: "
            "the number and then total, in five digits each."
        )


REPAIR = Exercise(
    "16.3",
    unfinished,
    _folders,
    hints=[
        "Do the shards finish in the order of their numbers? Is every file a finished shard?",
        "For each number in range(total), make the exact name that its shard would have, and ask "
        "whether (folder / name).exists().",
    ],
    starter=unfinished_starter,
    diagnose=_unfinished_faults,
    errors={
        r"invalid literal for int": (
            "A partial file's name has another form. It is simpler to make each shard's name, and "
            "look for that."
        )
    },
)
