"""Read copies of a pipeline's steps, within a time and without touching the original's state."""

import functools
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import tensorflow as tf

from tfrecord_course.pipelines import _internals
from tfrecord_course.pipelines import _structure as structure
from tfrecord_course.pipelines._internals import Node

MOST_ROWS = 50_000
_MOST_VALUES = 500_000  # rows times parts: each leaves about 200 bytes in a sample
_LEFT_OUT = ("prefetch", "assert_cardinality", *structure.CACHES)
_MAY_RUN_ON = ("flat_map", "interleave", "repeat", "shuffle", "random")


@dataclass
class Sample:
    """What is kept of the rows that were read: a few numbers for each part of each row."""

    hashes: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    ranges: dict[str, list[tuple]] = field(default_factory=lambda: defaultdict(list))
    labels: list[Any] = field(default_factory=list)  # None where a label is not a class
    pauses: list[float] = field(default_factory=list)  # the seconds that each element took
    rows: int = 0
    bytes: int = 0
    whole: bool = False  # the data ended before the time and the room did
    error: Exception | None = None

    def keys(self, parts: list[str] | None = None) -> list[tuple[int, ...]]:
        """A fingerprint of these parts of each row."""
        return list(zip(*(self.hashes[part] for part in parts or self.hashes), strict=False))

    def add(self, element: Any, batched: bool, label: str | None) -> None:
        """Take in one element."""
        parts = structure.tensors(element)
        sizes = {_length(value) for value in parts.values()}
        batched = batched and len(sizes) == 1 and None not in sizes
        for part, value in parts.items():
            rows, places = _rows(value, batched)
            data = [b"\0".join(row.flat) if row.dtype == object else row.tobytes() for row in rows]
            self.bytes += sum(map(len, data))
            # Without its zeros at the end, a row is the same however far it was padded.
            self.hashes[part] += map(
                hash, zip(places, (d.rstrip(b"\0") for d in data), strict=True)
            )
            if (value.dtype.is_floating or value.dtype.is_integer) and (found := _ranges(rows)):
                self.ranges[part] += found
            if part == (label or ""):  # an element of one part may be a label too
                self.labels += map(_class, rows)
        self.rows += (sizes.pop() or 0) if batched else 1


def _length(value: Any) -> int | None:
    if isinstance(value, tf.RaggedTensor):
        return int(value.nrows())
    return value.shape[0] if value.shape.rank else None


def _rows(value: Any, batched: bool) -> tuple[Any, list[bytes]]:
    """Each row's values and, if it is sparse, their places."""
    cuts: Any
    rows: Any
    if isinstance(value, tf.SparseTensor):
        places = value.indices.numpy()
        cuts = np.searchsorted(places[:, 0], range(1, value.shape[0])) if batched else []
        split = np.split(places[:, int(batched) :], cuts)
        return np.split(value.values.numpy(), cuts), [part.tobytes() for part in split]
    if isinstance(value, tf.RaggedTensor):
        cuts = np.arange(1, int(value.nrows())) if batched else np.arange(0)
        for splits in value.nested_row_splits:
            cuts = splits.numpy()[cuts]
        rows = np.split(value.flat_values.numpy(), cuts)
    else:
        array = np.asarray(value.numpy(), object if value.dtype == tf.string else None)
        count = len(array) if batched else 1
        rows = array.reshape(count, array.size // max(count, 1))
    return rows, [b""] * len(rows)


def _ranges(rows: Any) -> list[Any]:
    """The least value, the greatest and the size of each row that has any."""
    if isinstance(rows, list):
        return [found for row in rows for found in _ranges(row.reshape(1, row.size))]
    if not rows.size:
        return []
    ends = np.array([rows.min(axis=1), rows.max(axis=1)], float).T.tolist()
    return [(low, high, rows.shape[1]) for low, high in ends]


def _class(label: np.ndarray) -> Any:
    if label.size == 1:
        value = label.item()
        if isinstance(value, bytes) and len(value) > 1000:  # a record, and no name
            return None
        return None if isinstance(value, float) and not value.is_integer() else value
    one_hot = label.dtype != object and np.count_nonzero(label) == 1 and label.max() == 1
    return int(label.argmax()) if one_hot else None


@functools.cache
def _clockwork() -> tuple[Any, Any]:
    zeros = tf.data.Dataset.from_tensors(np.zeros(8, "int64")).repeat()  # a look for 8 elements
    specs = zeros.element_spec, tf.TensorSpec([], tf.float64)
    before = tf.function(lambda tick, deadline: tf.timestamp() < deadline, autograph=False)
    return tf.data.experimental.to_variant(zeros), before.get_concrete_function(*specs)


def _until(dataset: Any, deadline: float) -> Any:
    """The same elements, but they end at the deadline, even deep inside one call to `next`."""
    zeros, predicate = _clockwork()
    types = {"output_types": [tf.int64], "output_shapes": [tf.TensorShape(None)]}
    limit = [tf.constant(deadline, tf.float64)]
    clock = tf.raw_ops.TakeWhileDataset(
        input_dataset=zeros, other_arguments=limit, predicate=predicate, **types
    )
    clock = tf.raw_ops.UnbatchDataset(input_dataset=clock, **types)
    ticks = tf.data.experimental.from_variant(clock, tf.TensorSpec([], tf.int64))
    return tf.data.Dataset.choose_from_datasets([dataset], ticks)


class Reader:
    """All the reading of one examination, which shares one allowance of time."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self.deadline = seconds, time.time() + seconds
        self.buffer = 2**30  # the most for any shuffle: one limit keeps twin shuffles in step
        self.stuck = False  # a call never came back
        self.hurried = False  # a pass ran out of time
        self._passes = 0

    def read(self, node: Node, share: float, rows: int = MOST_ROWS, **how: Any) -> Sample:
        """One pass over a step, in this share of the time. `how` is passed to `_copy`."""
        sample, end = Sample(), self._end(share)
        batched, (_, label) = structure.batched(node), structure.roles(node.spec)
        parts = structure.tensors(node.spec).values()
        if not parts or any(isinstance(part, tf.data.DatasetSpec) for part in parts):
            return sample

        def work() -> None:
            start = time.perf_counter()
            for element in _as_written(self._copy(node, end, **how)):
                if time.time() > end:  # what a forced end gives or raises is not the pipeline's
                    return
                sample.pauses.append(time.perf_counter() - start)
                sample.add(element, batched, label)
                if sample.rows >= min(rows, _MOST_VALUES // len(parts)):
                    return
                start = time.perf_counter()
            sample.whole = time.time() < end

        sample.error = self._run(work, end)
        return Sample() if self.stuck else sample

    def epochs(self, node: Node, repeated: bool) -> tuple[list[Any], list[Any]]:
        """The fingerprints of the parts of a step's first elements, in two epochs."""
        end, seen = self._end(0.1), Sample()
        count = 8 if structure.batched(node) else 64

        def work() -> None:
            first = self._copy(node, end).take(count)
            # Under `repeat` the epochs share one iterator, and some state lives on in it.
            for dataset in [first.repeat(2)] if repeated else [first, first]:
                for element in _as_written(dataset):
                    seen.add(element, False, None)

        failed = self._run(work, end) or time.time() > end
        keys = [] if failed else seen.keys()
        return keys[: len(keys) // 2], keys[len(keys) // 2 :]

    def times(self, root: Node, elements: int) -> Counter[Node]:
        """The nanoseconds of work in each step, by TensorFlow's own count."""
        end, guarded = self._end(0.1), set(filter(_needs_guard, root.steps))
        parts: dict[int, tuple[Node, int]] = {}

        def work() -> None:
            # A step's count is gone once its input ends, as it would while a buffer fills.
            copy = self._copy(root, end, shuffle=False, mark=True)
            iterator = iter(_as_written(copy, timed=True))
            for _ in islice(iterator, elements):
                parts.update(_internals.times(iterator, root, guarded))

        self._run(work, end)
        spent: Counter[Node] = Counter()
        for node, nanoseconds in list(parts.values()):
            spent[node] += nanoseconds
        return spent

    def shrunk(self, node: Node) -> list[Node]:
        """The shuffles up to this step whose copies have a smaller buffer."""
        shuffles = structure.find(node, "shuffle")
        return [step for step in shuffles if not 0 < step.get("buffer_size") <= self.buffer]

    def _copy(
        self,
        root: Node,
        end: float,
        shuffle: bool = True,
        mark: bool = False,
        without: Sequence[Node] = (),
        thin: Node | None = None,  # a step of which only one element in many is kept
        stored: Node | None = None,  # a finished cache on disk, whose files are to be read
    ) -> Any:
        """The pipeline up to a step, with no cache. It dries up at the time `end`."""
        made: dict[Node, Any] = {}
        shrunk = self.shrunk(root)
        for node in root.steps:
            inputs = [made[step] for step in node.inputs]
            if node is stored:
                dataset = inputs[0].cache(node.get("filename"))
            elif node.op in _LEFT_OUT or node in without or (node.op == "shuffle" and not shuffle):
                dataset = inputs[0]
            elif node.op in ("shuffle", "random"):
                # A copy starts afresh, and yet must change between passes just when the step does.
                changes = {"seed2": node.get("seed2") + (self._passes if node.renews else 0)}
                if not node.seeded:
                    changes = {} if node.renews else {"seed": id(node)}
                changes |= {"buffer_size": self.buffer} if node in shrunk else {}
                dataset = node.copy(inputs, **changes)
            elif node.op == "ignore_errors":  # it would try a missing file for ever
                dataset = node.copy([_until(inputs[0], end)])
            else:
                dataset = node.copy(inputs) if node.copyable else node.dataset
            dataset = _until(dataset, end) if _needs_guard(node) else dataset
            dataset = dataset.shard(101, 0) if node is thin else dataset
            made[node] = _internals.marked(dataset) if mark else dataset
        return made[root]

    def _end(self, share: float) -> float:
        self._passes += 1
        return min(time.time() + share * self.seconds, self.deadline)

    def _run(self, work: Callable[[], None], end: float) -> Exception | None:
        """Do the work in a thread, since nothing can interrupt a generator that blocks."""
        errors: list[Exception] = []

        def attempt() -> None:
            try:
                work()
            except Exception as error:
                errors.append(error.with_traceback(None))  # its frames would keep the buffers

        if not self.stuck and time.time() < self.deadline:
            thread = threading.Thread(target=attempt, daemon=True)
            thread.start()
            thread.join(self.deadline - time.time() + 1)
            self.stuck = thread.is_alive()
        if errors and not isinstance(errors[0], tf.errors.OpError):
            raise errors[0]  # ours: whatever a pipeline raises comes as one of TensorFlow's
        self.hurried |= time.time() > end
        return errors[0] if errors and time.time() < end else None


def as_it_is(node: Node) -> bool:
    """Whether the step cannot be copied, so that it and all before it are read as they are."""
    return not node.copyable and node.op not in _LEFT_OUT


def _needs_guard(node: Node) -> bool:
    return as_it_is(node) or node.op in _MAY_RUN_ON


def _as_written(dataset: Any, timed: bool = False) -> Any:
    """One thing at a time, and nothing ahead of time. Only the autotuner keeps the times."""
    options = tf.data.Options()
    options.experimental_optimization.apply_default_optimizations = False
    options.experimental_optimization.inject_prefetch = False
    options.experimental_warm_start = False
    options.autotune.enabled = timed
    return dataset.with_options(options)
