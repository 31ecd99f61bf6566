"""Checks of what should change from epoch to epoch, and of what should not."""

import contextlib
import inspect
import io
import pickle
import random
import time
import warnings
from collections import Counter
from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from tfrecord_course.pipelines._faults import Fault
from tfrecord_course.pipelines._internals import Node
from tfrecord_course.pipelines._reading import Reader, Sample
from tfrecord_course.pipelines._structure import (
    CACHES,
    PYTHON,
    RANDOM,
    after,
    batched,
    feeds,
    find,
    is_side_stream,
    live,
    makes_batches,
    may_vary,
    reshuffles,
    roles,
    tensors,
    trunk,
)


def order(reader: Reader, train: Node, first: Sample) -> Iterator[Fault | str]:
    """Whether each epoch has batches of its own."""
    last = next(filter(makes_batches, trunk(train)), train) if batched(train) else train
    running = live(last)
    if any(reshuffles(step) and step.inputs[0].op == "repeat" for step in running):
        yield "`repeat` comes before `shuffle`, so some rows come twice before others come once."
    stored = [step for step in after(last, train) if step.op in CACHES]
    if len(first.pauses) < 2 or (any(map(reshuffles, running)) and not stored):
        return
    mixed = any(map(reshuffles, set(after(last, train)) & set(live(train))))
    caches = stored or [step for step in running if step.op in CACHES]
    # Whether nothing but a map could move a row, and a map is taken to leave rows in their place.
    still = not any(may_vary(s) for s in running if s.op not in ("map", "random", "shuffle"))
    if stored or (caches and still and not find(last, "directed_interleave")):
        step, seen = caches[-1], "The cache replays one order, and no row is shuffled after it."
    else:
        epoch = [s.inputs[0] for s in trunk(last) if s.op == "repeat" and still] or [last]
        one, two = reader.epochs(epoch[-1], bool(find(train, "repeat")))
        # Augmentation changes the inputs, and then the labels show the order.
        parts = zip(zip(*one, strict=True), zip(*two, strict=True), strict=False)
        steady = still and any(a == b and len(set(a)) > 1 for a, b in parts)
        if len(one) < 2 or not (one == two or steady):
            if still:
                yield "Not checked: the order. No step shuffles, but no two passes were alike."
            return
        step, seen = last, f"Two passes began with the same {len(one)} elements, in one order."
    end = "Only whole batches move, so the same rows" if mixed else "The same rows"
    yield Fault("order", step, f"{seen} {end} meet in every epoch.")


def frozen(reader: Reader, train: Node) -> Iterator[Fault]:
    """Whether a map's random numbers are the same in every epoch."""
    for step in find(train, "map"):
        later = after(step, train)
        if is_side_stream(step):
            continue
        if not step.uses(PYTHON) and time.time() < reader.deadline and _draws_when_traced(step):
            evidence = (
                "Each tracing of the function gives other constants. Python drew them once, and "
                "every row gets the same ones."
            )
            yield Fault("frozen", step, evidence)
        caches = [s for s in later if s.op in CACHES and not find(s, "repeat")]
        drawing = [node for node in step.operations if "seed2" in node.attr]
        sides = [side for z in find(step, "zip") for side in z.inputs if is_side_stream(side)]
        streams = [s for side in sides for s in find(side, "random") if step.uses(RANDOM)]
        is_random = drawing or streams or (step.variables and step.uses(RANDOM))
        if caches and (is_random or _varies(reader, step)):
            evidence = f"{step.name} is random, and the cache replays what it gave in one epoch."
            yield Fault("cached", caches[0], evidence)
            continue
        restarts = any(node.attr["seed"].i or node.attr["seed2"].i for node in drawing)
        stale = any(not stream.renews for stream in streams)
        # After a shuffle, the same numbers fall on other rows.
        if (restarts or stale) and not any(reshuffles(s) or s.op == "repeat" for s in step.steps):
            one, two = reader.epochs(step, any(s.op == "repeat" for s in later))
            if len(one) > 1 and one == two:
                cause = "A seed, perhaps the global one," if restarts else "`Dataset.random`"
                evidence = (
                    f"{cause} starts the random numbers again in every epoch. Two passes began "
                    f"with the same {len(one)} elements."
                )
                yield Fault("frozen", step, evidence)


def _varies(reader: Reader, step: Node) -> bool:
    """Whether Python code gives other results for the same inputs."""

    def differs(node: Node) -> bool:
        one, two = (reader.read(node, 0.03, 32, shuffle=False).keys() for _ in range(2))
        return any(a != b for a, b in zip(one, two, strict=False))

    return step.uses(PYTHON) and differs(step) and not differs(step.inputs[0])


def _draws_when_traced(step: Node) -> bool:
    """Whether tracing a function again changes its graph. The generators in sight are put back."""
    if str(getattr(step.function, "__module__", "")).startswith(("tensorflow", "keras.")):
        return False
    near = []
    with contextlib.suppress(TypeError, ValueError):  # not a plain function, or an empty cell
        scopes = inspect.getclosurevars(step.function)
        near = [*scopes.nonlocals.values(), *scopes.globals.values()]
    bits = [rng.bit_generator for rng in near if isinstance(rng, np.random.Generator)]

    def states() -> list:
        return [random.getstate(), np.random.get_state(), *(source.state for source in bits)]

    before = states()
    try:
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            first = step.constants()
            # A coin can fall the same way many times, so try harder if one was seen to be tossed.
            tries = 1 if pickle.dumps(states()) == pickle.dumps(before) else 20
            return any(step.constants() != first for _ in range(tries))
    except Exception:  # the names that it uses may have changed since
        return False
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])
        for source, state in zip(bits, before[2:], strict=True):
            source.state = state


def pairing(reader: Reader, train: Node, first: Sample, second: Sample) -> Iterator[Fault | str]:
    """Whether each input keeps its label."""
    inputs, label = roles(train.spec)
    if not label or any(map(is_side_stream, find(train, "variant", "range", "scan"))):  # a count
        return
    zips = [s for s in find(train, "zip") if feeds(s)[1:] and any(map(reshuffles, s.steps))]
    specs = tensors(train.spec)
    alike = any(specs[part] == specs[label] for part in inputs)
    if zips and alike and (specs[label].shape.rank or 0) > batched(train):
        yield "Not checked: whether the two sides of `zip`, which look alike, are meant as pairs."
        return
    if seen := _relabelled(first, second, inputs, label):
        yield Fault("zipped", zips[-1], seen) if zips else Fault("changed", train, seen)
        return
    for step in zips:  # augmentation may hide the inputs further on
        sides = tensors(step.spec)
        if list(sides) == ["[0]", "[1]"] and (
            sides["[0]"] != sides["[1]"] or sides["[0]"].dtype == tf.string
        ):
            one, two = (reader.read(step, 0.05, 5000) for _ in range(2))
            if seen := _relabelled(one, two, ["[0]"], "[1]"):
                yield Fault("zipped", step, seen)


def _relabelled(first: Sample, second: Sample, inputs: list[str], label: str) -> str:
    passes, twins = [], 0
    for sample in (first, second):
        keys = sample.keys(inputs)
        counts = Counter(keys)
        pairs = list(zip(keys, sample.hashes[label], strict=False))
        twins += len(set(pairs)) - len(counts)  # inputs that have several labels by nature
        passes.append({key: value for key, value in pairs if counts[key] == 1})
    both = passes[0].keys() & passes[1].keys()
    changed = [key for key in both if passes[0][key] != passes[1][key]]
    # A target that is new every time is noise by design, and no other row's label.
    known = set(first.hashes[label])
    noise = len(changed) > 0.9 * len(both) and sum(passes[1][k] in known for k in changed) < 3
    if noise or len(changed) < 3 + 4 * twins:
        return ""
    return f"{len(changed):,} of {len(both):,} inputs came with another label in a second pass."


def shares(root: Node, other: Node | None) -> Iterator[Fault | str]:
    """Whether all workers would deal from the same order."""
    for shard in find(root, "shard"):
        if shard.get("num_shards") == 1:
            continue
        # A shuffle that both sets share makes a split in one process, and the leak check's matter.
        shuffles = [s for s in find(shard, "shuffle") if s.get("buffer_size") != 1]
        shuffles = [s for s in shuffles if s.renews or not other or s not in other.steps]
        shuffles = [s for s in shuffles if not find(s, "shard")]
        if unseeded := [step for step in shuffles if not step.seeded]:
            evidence = (
                f"{unseeded[0].name} comes first and has no seed, as in `list_files`. Each worker "
                "takes its share of another order, so some rows come twice and others never."
            )
            yield Fault("shares", shard, evidence)
        elif shuffles:
            yield "Not checked: that all workers give one seed to the shuffle before `shard`."
