"""One examination: the order of the checks, and the report that they add up to."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import tensorflow as tf

from tfrecord_course.errors import Section
from tfrecord_course.errors.logs import native_log
from tfrecord_course.pipelines import _contents, _mixes, _randomness, _running, _twins
from tfrecord_course.pipelines._faults import FAULTS, Fault
from tfrecord_course.pipelines._internals import Node, clock_allowed
from tfrecord_course.pipelines._reading import Reader, Sample, as_it_is
from tfrecord_course.pipelines._report import Finding, Report, Step
from tfrecord_course.pipelines._structure import (
    CACHES,
    PYTHON,
    feeds,
    find,
    may_vary,
    trunk,
)

_PARTS_SHOWN = 6


def run(train: Any, validation: Any, seconds: float) -> Report:
    """See `examine`."""
    for name, dataset in {"train": train, "validation": validation}.items():
        if not isinstance(dataset, tf.data.Dataset) and (name == "train" or dataset is not None):
            raise TypeError(
                f"{name} must be a tf.data.Dataset, not {type(dataset).__name__}. Give examine the "
                "dataset itself, and each set as an argument of its own."
            )
    if not tf.executing_eagerly():
        raise RuntimeError("Call examine outside tf.function, with eager execution on.")
    reader, known = Reader(seconds), dict[int, Node]()
    roots = [known.setdefault(id(train), Node(train, known))]
    if validation is not None:
        roots.append(known.get(id(validation)) or Node(validation, known))
    shares: dict[Node, float] = {}
    with native_log(), clock_allowed():
        results = list(_check(reader, roots, shares))
    if reader.stuck:
        results.append("A step did not answer in time. Its call still runs in the background.")
    if reader.hurried:
        results.append(f"{seconds:g} seconds did not allow every check in full. Raise `seconds`.")

    sets: list[dict[Node, Step]] = []
    for root in roots:
        start = sum(map(len, sets)) + 1
        numbers = {node: number for number, node in enumerate(root.steps, start)}
        sets.append(
            {
                node: Step(
                    node.name,
                    number,
                    tuple(numbers[s] for s in node.inputs),
                    _describe(node.spec),
                    None if sets else shares.get(node),
                )
                for node, number in numbers.items()
            }
        )
    steps = sets[-1] | sets[0]
    findings = []
    for fault in dict.fromkeys(result for result in results if isinstance(result, Fault)):
        kind, remedy, section = FAULTS[fault.name]
        place = Section(*(fault.section or section))
        findings.append(
            Finding(kind, steps[fault.node], fault.evidence, fault.remedy or remedy, place)
        )
    notes = dict.fromkeys(result for result in results if isinstance(result, str))
    held = tuple(sets[1].values()) if sets[1:] else ()
    return Report(tuple(sets[0].values()), held, tuple(findings), tuple(notes))


def _check(reader: Reader, roots: list[Node], shares: dict[Node, float]) -> Iterator[Fault | str]:
    train, held = roots[0], roots[1] if roots[1:] else None
    yield from _randomness.shares(train, held)
    for root in roots:
        if blocked := _unreadable(root):
            yield f"Not checked: all else. Reading {blocked.name} could change files or a server."
            return
    for root in roots:
        yield from _running.memory(reader, root)
    if any(as_it_is(step) and reader.shrunk(step) for root in roots for step in root.steps):
        yield "Not checked: all else. A step that cannot be copied follows a large buffer."
        return
    first = _one_epoch(reader, train, 0.2)
    if not (first.rows or first.whole or first.error) and find(train, "shuffle"):
        reader.buffer = min(reader.buffer, 16)  # the time went on filling a buffer
        first = _one_epoch(reader, train, 0.15)
    samples = {held: _one_epoch(reader, held, 0.15), train: first} if held else {train: first}
    for name, root in zip(("training", "validation"), roots, strict=False):
        sample = samples[root]
        extent = "all" if sample.whole else "the first"
        if sample.rows or sample.whole or sample.error:
            yield f"Read {extent} {sample.rows:,} {name} rows.{_spans(sample)}"
        else:
            yield f"Not checked: the {name} rows. No tensors came in the time."
        yield from _running.failure(reader, root, sample)
        yield from _running.ignored(reader, root)
        yield from _contents.values(root, sample)
        yield from _twins.stale(reader, root)
        yield from _side_effects(root)
    # Where no row came in time, the steps may still prove something.
    works = {root: not s.error and (s.rows or not s.whole) for root, s in samples.items()}
    if works[train] and (spent := reader.times(train, min(len(first.pauses), 50))).total():
        shares |= {node: spent[node] / spent.total() for node in train.steps if spent[node]}
    if not held:
        yield "Not checked: leaks and scaling between sets, since no validation set was given."
    elif not samples[held].error:
        yield from _running.evaluation(reader, held, samples[held])
        yield from _twins.vocabularies(train, held)
        if works[train] and works[held]:
            yield from _contents.leak(reader, samples, train, held)
            yield from _contents.agreement(samples, train, held)
    if not works[train]:
        return
    yield from _randomness.frozen(reader, train)
    yield from _randomness.order(reader, train, first)
    yield from _contents.mixing(reader, train, first)
    yield from _mixes.check(reader, train)
    if first.rows and any(feeds(s)[1:] or (may_vary(s) and s.op != "shuffle") for s in train.steps):
        second = _one_epoch(reader, train, 0.15)
        if second.whole and not second.rows and not find(train, *CACHES):
            for step in find(train, "from_generator"):
                yield Fault("spent", step, f"One pass gave {first.rows:,} rows, and the next none.")
        yield from _randomness.pairing(reader, train, first, second)
    if shares:
        yield from _running.pace(reader, train, *max(shares.items(), key=lambda pair: pair[1]))


def _unreadable(root: Node) -> Node | None:
    """A step that cannot be copied, and whose reading would write files or take a server's rows."""
    for step in filter(as_it_is, root.steps):
        if any(map(_on_disk, step.steps)) or step.op == "data_service":
            return step
    return None


def _on_disk(step: Node) -> bool:
    return step.op == "snapshot" or (step.op == "cache" and bool(step.get("filename")))


def _one_epoch(reader: Reader, root: Node, share: float) -> Sample:
    """A pass without the last `repeat`, whose rows would look like rows that repeat by nature."""
    last = takewhile(lambda step: step.op not in ("take", "skip", "take_while"), trunk(root))
    repeats = [step for step in last if step.op == "repeat" and step.get("count")]
    sample = reader.read(root, share, without=repeats)
    if repeats and (sample.error or (sample.whole and not sample.rows)):
        return reader.read(root, share, sample.rows + 1000)  # a short last batch may be to blame
    return sample


def _spans(sample: Sample) -> str:
    spans = [
        f"element{part} spans {min(r[0] for r in ranges):.4g} to {max(r[1] for r in ranges):.4g}"
        for part, ranges in list(sample.ranges.items())[:2]
    ]
    return f" In them, {', and '.join(spans)}." if spans else ""


def _side_effects(root: Node) -> Iterator[str]:
    for step in root.steps:
        if step.op == "snapshot":
            yield f"Not checked: the files of {step.name}. The steps before it were read instead."
        if as_it_is(step) and any(s.seeded and s.renews for s in step.steps):
            yield f"Reading through {step.name} moved a seeded shuffle on to a later order."
        if step.uses(PYTHON) or step.op == "from_generator" or (step.variables and may_vary(step)):
            yield f"{step.name} was run, so any state of its own has moved on."


def _describe(spec: Any) -> str:
    if isinstance(spec, dict | tuple):
        named = (
            [f"{k}: {_describe(v)}" for k, v in spec.items()]
            if isinstance(spec, dict)
            else list(map(_describe, spec))
        )
        more = [f"and {len(named) - _PARTS_SHOWN} more"] * (len(named) > _PARTS_SHOWN)
        return ("{%s}" if isinstance(spec, dict) else "(%s)") % ", ".join(
            named[:_PARTS_SHOWN] + more
        )
    kind = type(spec).__name__.removesuffix("Spec").removesuffix("Tensor").lower()
    if not hasattr(spec, "dtype"):
        return kind
    sizes = "..." if spec.shape.rank is None else ", ".join(map(str, spec.shape))
    return f"{kind} {spec.dtype.name}[{sizes}]".strip()
