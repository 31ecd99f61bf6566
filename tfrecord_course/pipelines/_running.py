"""Checks of whether a pipeline runs: to its end, within memory, and at what pace."""

import os
from collections.abc import Iterator

import numpy as np
import psutil
import tensorflow as tf

from tfrecord_course.errors import explain
from tfrecord_course.errors.logs import describe_error
from tfrecord_course.pipelines._faults import Fault
from tfrecord_course.pipelines._internals import Node
from tfrecord_course.pipelines._reading import Reader, Sample
from tfrecord_course.pipelines._structure import (
    CACHES,
    PYTHON,
    after,
    batched,
    endless,
    feeds,
    find,
    makes_batches,
    tensors,
    trunk,
)

BUFFERS = 500_000_000  # bytes, for all the shuffles of a copy
_SLOW = 0.001  # seconds a row


def memory(reader: Reader, root: Node) -> Iterator[Fault | str]:
    """Whether each buffer fits. It also keeps the reader's own buffers small, so it comes first."""
    total, shuffles = psutil.virtual_memory().total, find(root, "shuffle")
    for step in shuffles + [cache for cache in find(root, "cache") if not cache.get("filename")]:
        source, limit = step.inputs[0], step.get("buffer_size")
        limit = int(limit) if limit is not None and limit > 0 else float("inf")
        each, count = _element_bytes(reader, source), _count(reader, source)
        if step.op == "cache" and any(s.op in ("take", "take_while") for s in after(step, root)):
            continue
        held = min(limit, float("inf") if count is None else count)
        room = BUFFERS / max(len(shuffles), 1) / (each or 1e6)
        if step.op == "shuffle" and held > room:
            reader.buffer = min(reader.buffer, max(2, int(room)))
        if count is None and each * limit > total:
            full = f"About {total // each:,.0f} elements fill this machine's memory."
            yield f"Not checked: whether {step.name} fits. The data's length is unknown. {full}"
        elif each and each * held > total:
            need = (
                f"About {held:,.0f} elements of {each:,.0f} bytes need {each * held / 1e9:,.1f} GB."
            )
            need = need if np.isfinite(held) else "It would have to hold a dataset that never ends."
            yield Fault(step.op, step, f"{need} This machine has {total / 1e9:,.1f} GB.")


def _element_bytes(reader: Reader, node: Node) -> float:
    specs = tensors(node.spec).values()
    if all(
        isinstance(s, tf.TensorSpec) and s.dtype.is_numeric and s.shape.is_fully_defined()
        for s in specs
    ):
        return sum(spec.shape.num_elements() * spec.dtype.size for spec in specs)
    sample = reader.read(node, 0.05, 32, shuffle=False)
    return sample.bytes / max(len(sample.pauses), 1)


def _count(reader: Reader, node: Node) -> float | None:
    """How many elements there are, by the steps or by the sizes of the files."""
    if endless(node):
        return float("inf")
    if (known := int(node.dataset.cardinality())) >= 0:
        return known
    if (
        node.op in ("map", "shuffle", "prefetch", "batch", "padded_batch", "zip", *CACHES)
        and len(feeds(node)) == 1
    ):
        count = _count(reader, feeds(node)[0])
        return count and count / (node.get("batch_size") or 1)
    if (
        node.inputs
        and node.uses("TFRecordDataset")
        and not node.uses("^(Take|Skip|Filter|Shard|Parse)")
    ):
        names = reader.read(node.inputs[0], 0.05, shuffle=False)
        sizes = [
            os.path.getsize(name)
            for name in names.labels
            if isinstance(name, bytes) and os.path.isfile(name)
        ]
        each = _element_bytes(reader, node)
        return sum(sizes) / (each + 16) if sizes and each else None
    return None


def failure(reader: Reader, root: Node, sample: Sample) -> Iterator[Fault]:
    """The first step that raises, or that gives nothing."""
    if sample.error:
        step = root
        while failing := [s for s in feeds(step) if reader.read(s, 0.3).error]:
            step = failing[0]
        known = explain(sample.error)
        causes = " ".join(f"{cause.cause} {cause.fix}" for cause in known.causes[:3])
        place = next((entry.section for entry in known.entries if entry.section), None)
        section = (place.notebook, place.heading) if place else None
        yield Fault("error", step, describe_error(sample.error)[:600], causes, section)
    # A generator that is spent may live on in the original's cache.
    kept = find(root, "from_generator") and find(root, *CACHES)
    if sample.whole and not sample.rows and not kept:
        passes = ((step, reader.read(step, 0.05, 1, shuffle=False)) for step in trunk(root)[::-1])
        step = next((step for step, seen in passes if seen.whole and not seen.rows), root)
        yield Fault("empty", step, "It gives no elements.")


def ignored(reader: Reader, root: Node) -> Iterator[Fault]:
    """Whether `ignore_errors` hides a reader's error."""
    for step in find(root, "ignore_errors"):
        for source in [
            s for s in step.steps if s.uses("TFRecordDataset") and not s.uses("IgnoreErrors")
        ]:
            error = reader.read(source, 0.1, shuffle=False).error
            if isinstance(error, tf.errors.DataLossError | tf.errors.NotFoundError):
                evidence = (
                    f"It hides this: {describe_error(error)[:300]}. The rest of a damaged file is "
                    "dropped, and a missing one is tried for ever."
                )
                yield Fault("ignored", step, evidence)


def evaluation(reader: Reader, held: Node, sample: Sample) -> Iterator[Fault | str]:
    """Whether the validation set ends, and keeps all its rows."""
    if sample.rows and endless(held):
        evidence = (
            "The validation set never ends, so `fit` waits for ever without `validation_steps`."
        )
        yield Fault("endless", (find(held, "repeat") or [held])[-1], evidence)
        return
    if not sample.whole:
        yield "Not checked: whether the validation set ends."
    last = next(filter(makes_batches, trunk(held)), None)
    if (
        sample.whole
        and last
        and last.get("drop_remainder")
        and not find(held, "repeat")
        and not batched(last.inputs[0])
    ):
        before, kept = (reader.read(step, 0.1) for step in (last.inputs[0], last))
        if before.whole and kept.whole and before.rows - kept.rows > 0:
            evidence = (
                f"{before.rows - kept.rows:,} of {before.rows:,} validation rows are dropped."
            )
            yield Fault("dropped", last, evidence)
    if any(step.renews for step in find(held, "shuffle")):
        yield "The validation set is shuffled, so `predict` will not match labels read apart."


def pace(reader: Reader, root: Node, step: Node, share: float) -> Iterator[Fault | str]:
    """What would help the bottleneck. It is a finding only if it is slow beyond doubt."""
    alone = step.get("num_parallel_calls") in (None, 1)
    # TensorFlow runs a map in parallel by itself, unless the function has a state.
    stateful = step.uses(PYTHON) or any("seed2" in node.attr for node in step.operations)
    if step.op == "from_generator":
        remedy = "Write the rows to records once, and read those."
    elif step.op == "map" and stateful and alone:
        remedy = "Give `map` the option `num_parallel_calls=tf.data.AUTOTUNE`."
        remedy += (
            " Python code gains most if it is replaced by TensorFlow's operations."
            * step.uses(PYTHON)
        )
    else:
        if (
            step.op == "map"
            and step.uses("^Parse")
            and not batched(step)
            and not step.uses("Decode")
        ):
            yield f"If training waits for data, batch before {step.name}, and use `parse_example`."
        return
    if share > 0.5 and not any(later.op in CACHES for later in after(step, root)):
        sample = reader.read(step, 0.05, 20 * 32 if batched(step) else 20, shuffle=False)
        # A busy machine delays some calls, and so only the quickest is taken as evidence.
        quickest = min(sample.pauses, default=0) * len(sample.pauses) / max(sample.rows, 1)
        if len(sample.pauses) >= 5 and quickest > _SLOW:
            evidence = f"It does {share:.0%} of the work, one call at a time."
            evidence += f" No row took under {1000 * quickest:.1f} ms."
            yield Fault("slow", step, evidence, remedy)
