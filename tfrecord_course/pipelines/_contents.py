"""Checks of the rows themselves: leaks, mixing and values."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np
from scipy import special

from tfrecord_course.pipelines._faults import Fault
from tfrecord_course.pipelines._internals import Node
from tfrecord_course.pipelines._reading import Reader, Sample
from tfrecord_course.pipelines._structure import (
    CACHES,
    after,
    batched,
    find,
    live,
    may_vary,
    origin,
    reshuffles,
    roles,
    tensors,
    trunk,
)

_CHANCE = 1e-7  # what luck gives more often than this is not reported
_TELLING = 32  # bytes: a shorter row before a map may be just an index into other data


def leak(
    reader: Reader, samples: dict[Node, Sample], train: Node, held: Node
) -> Iterator[Fault | str]:
    """Whether validation rows are trained on."""
    shared = [step for step in find(train, *CACHES) if step in held.steps]
    if any(may_vary(step) for cache in shared for step in cache.steps if step.op != "map"):
        yield "Not checked: leaks. The split depends on the order that a cache happens to hold."
        return
    if seen := _overlap(samples[train], samples[held], roles(train.spec)[0], roles(held.spec)[0]):
        if seen[0]:
            yield Fault("leak", origin(held), seen[1])
            return
        yield f"{seen[1]} Rows that repeat by nature could explain that."
    # Augmentation hides equal rows, so look at them before it too.
    if any(may_vary(step) for step in find(train, "map")) or not samples[train].whole:
        one, two = (reader.read(origin(root), 0.1, 20_000) for root in (train, held))
        if one.bytes >= _TELLING * one.rows and (seen := _overlap(one, two, [], [])) and seen[0]:
            yield Fault("leak", origin(held), seen[1])
            return
    for step in set(live(train)) & set(live(held)):
        ops = [{s.op for s in after(step, root) if step in trunk(s)} for root in (train, held)]
        split = ("take" in ops[0] and "skip" in ops[1]) or ("skip" in ops[0] and "take" in ops[1])
        if split and reshuffles(step) and not any("filter" in side for side in ops):
            evidence = f"`take` and `skip` each read {step.name} in an order of their own."
            yield Fault("leak", origin(held), evidence)
            return
    if any(may_vary(step) for step in find(origin(train), "map")):
        yield "Not checked: leaks among rows that a random step changed before the split."


def _overlap(
    train: Sample, held: Sample, parts: list[str], others: list[str]
) -> tuple[bool, str] | None:
    """Whether more rows are on both sides than their repeating within one side would lead to."""
    trained, judged = Counter(train.keys(parts)), Counter(held.keys(others))
    common = trained.keys() & judged.keys()
    if not common:
        return None
    # Good and Turing: a new row equals a row that came once about as often as rows came twice.
    twice = sum(count == 2 for count in trained.values())
    expected = 2 * held.rows * (2 * twice + 1) / train.rows
    single = sum(trained[key] == 1 for key in common)
    all_of_them = single == held.rows >= 3 and len(trained) == train.rows
    luck = special.pdtrc(single - 1, expected) if single else 1  # Poisson's tail
    proven = all_of_them or luck < _CHANCE
    count = sum(judged[key] for key in common)
    return proven, f"{count:,} of {held.rows:,} validation rows also came in training."


def mixing(reader: Reader, train: Node, sample: Sample) -> Iterator[Fault | str]:
    """Whether neighbouring rows have one class far more often than any two rows do."""
    labels = sample.labels
    if not labels or None in labels or len(set(labels)) > len(labels) / 4:
        yield "Not checked: how well the classes are mixed, since no class labels were seen."
        return
    if (shrunk := reader.shrunk(train)) and not (sample.whole and sample.rows <= reader.buffer):
        yield f"Not checked: mixing by {shrunk[-1].name}. Its copy held {reader.buffer:,} elements."
        return
    if find(train, "group_by_window"):
        yield "Not checked: how well the classes are mixed, since the rows are grouped on purpose."
        return
    step = (find(train, "shuffle") or [train])[-1]
    if len(set(labels)) == 1 and len(labels) >= 64:
        seen = f"All {len(labels):,} training rows that were read have one label."
        far = (
            []
            if sample.whole
            else reader.read(train, 0.15, shuffle=False, thin=origin(train)).labels
        )
        if (others := len(far) - far.count(labels[0])) >= max(5, len(far) / 4):
            yield Fault(
                "unmixed", step, f"{seen} Of {len(far):,} from further on, {others:,} have another."
            )
        else:
            yield seen
    size = max(16, -(-sample.rows // len(sample.pauses)))
    runs = [labels[at : at + size] for at in range(0, len(labels) - size + 1, size)]
    totals = Counter(label for run in runs for label in run)
    if len(totals) < 2 or len(runs) < 2:
        return
    count = size * len(runs)
    anywhere = sum(n * (n - 1) for n in totals.values()) / (count * (count - 1))
    counts = [Counter(run) for run in runs]
    nearby = sum(n * (n - 1) for run in counts for n in run.values()) / (count * (size - 1))
    spread = count * (sum(n * n / totals[k] for run in counts for k, n in run.items()) / size - 1)
    luck = special.chdtrc((len(runs) - 1) * (len(totals) - 1), spread)  # a chi-squared test
    if (
        nearby - anywhere > 0.3 * (1 - anywhere)
        and luck < _CHANCE
        and count - max(totals.values()) >= size
    ):
        commonest = sum(max(run.values()) for run in counts) / count
        evidence = (
            f"In a run of {size} rows, one class has {commonest:.0%} of the places on average. "
            f"No class has over {max(totals.values()) / count:.0%} of all the rows."
        )
        yield Fault("unmixed", step, evidence)


def values(root: Node, sample: Sample) -> Iterator[Fault]:
    """Whether one set's numbers are fit for a model."""
    for part, ranges in sample.ranges.items():
        if bad := _not_finite(ranges):
            evidence = f"{bad:,} of {sample.rows:,} rows have NaN or infinity in element{part}."
            yield Fault("nan", root, evidence)
        shape = tensors(root.spec)[part].shape
        top = max(high for _, high, _ in ranges)
        if (
            (shape.rank or 0) == 3 + batched(root)
            and part in roles(root.spec)[0]
            and 100 < top < 300
        ):
            for step in filter(_converts_floats, find(root, "map")):
                evidence = (
                    f"Pixels reach {top:.0f} after `convert_image_dtype`. It was given floats, "
                    "which it takes to be scaled already."
                )
                yield Fault("unscaled", step, evidence)


def _not_finite(ranges: list[tuple]) -> int:
    return sum(not math.isfinite(low + high) for low, high, _ in ranges)


def _converts_floats(step: Node) -> bool:
    """Whether the function names that conversion, and yet its graph has no trace of one."""
    names = set(getattr(getattr(step.function, "__code__", None), "co_names", ()))
    traced = any("convert_image" in node.name for node in step.operations)
    return {"convert_image_dtype", "float32"} <= names and not traced


def agreement(samples: dict[Node, Sample], train: Node, held: Node) -> Iterator[Fault]:
    """Whether the two sets have the same scale and the same classes."""
    one, two = samples[train], samples[held]
    maps = [[step.function for step in find(root, "map")] for root in (train, held)]
    for part in sorted(one.ranges.keys() & two.ranges.keys()):
        a, b = np.array(one.ranges[part]), np.array(two.ranges[part])
        # One number a row may be a count or a time, which differs by nature if the steps do not.
        single = a[:, 2].max() == 1
        floats = any(tensors(root.spec)[part].dtype.is_floating for root in (train, held))
        if min(len(a), len(b)) < 8 or not floats or (single and maps[0] == maps[1]):
            continue
        if np.isfinite([a.sum(), b.sum()]).all() and (_apart(a, b) or _apart(b, a)):
            spans = [f"{ranges[:, 0].min():.3g} to {ranges[:, 1].max():.3g}" for ranges in (a, b)]
            evidence = f"element{part} spans {spans[0]} in training, and {spans[1]} in validation."
            yield Fault("scaled", (find(held, "map") or [held])[-1], evidence)
    if None in one.labels + two.labels or len({*one.labels, *two.labels}) >= one.rows / 10:
        return
    for name, here, there in ("validation", two, one), ("training", one, two):
        share, known = here.rows / (one.rows + two.rows), set(there.labels)
        alone = [
            k for k, n in Counter(here.labels).items() if k not in known and share**n < _CHANCE
        ]
        if alone and known and there.whole:
            listed = ", ".join(repr(label)[:40] for label in sorted(alone)[:5]) + " and more" * (
                len(alone) > 5
            )
            yield Fault("labels", origin(held), f"These labels came only in {name}: {listed}.")
            return


def _apart(small: np.ndarray, large: np.ndarray) -> bool:
    """Whether nearly all rows of one set are far larger, or they alone are centred on zero."""
    sizes = [np.abs(ranges[:, :2]).max(axis=1) for ranges in (small, large)]
    typical = np.median(sizes[0])
    scaled = 0 < 20 * typical < np.median(sizes[1]) and 3 * np.quantile(
        sizes[0], 0.9
    ) < np.quantile(sizes[1], 0.1)
    centred = (
        large[:, 2].min() >= 48 and np.median(large[:, 0] + 0.5 * sizes[1]) < 0 <= small[:, 0].min()
    )
    return bool(scaled or centred)
