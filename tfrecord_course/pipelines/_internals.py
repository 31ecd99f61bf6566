"""A dataset's steps, and how to make each again. All of TensorFlow's private names are here."""

import contextlib
import inspect
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import tensorflow as tf
from tensorflow.core.framework.model_pb2 import ModelProto
from tensorflow.python.data.util import nest, structure
from tensorflow.python.framework import config

MOST_STEPS = 200  # in a row: the checks follow a pipeline by recursion
# The operation behind each step that can be made again. A map is made one at a time.
_OPERATIONS = {
    "batch": "BatchDatasetV2",
    "concatenate": "ConcatenateDataset",
    "directed_interleave": "DirectedInterleaveDataset",
    "filter": "FilterDataset",
    "flat_map": "FlatMapDataset",
    "group_by_window": "GroupByWindowDataset",
    "ignore_errors": "IgnoreErrorsDataset",
    "interleave": "InterleaveDataset",
    "map": "MapDataset",
    "padded_batch": "PaddedBatchDatasetV2",
    "random": "RandomDatasetV2",
    "rebatch": "RebatchDatasetV2",
    "repeat": "RepeatDataset",
    "scan": "ScanDataset",
    "shard": "ShardDataset",
    "shuffle": "ShuffleDatasetV3",
    "skip": "SkipDataset",
    "take": "TakeDataset",
    "take_while": "TakeWhileDataset",
    "unbatch": "UnbatchDataset",
    "unique": "UniqueDataset",
    "window": "WindowDataset",
    "zip": "ZipDataset",
}
_NAMES = {"tensor_slice": "from_tensor_slices", "tensor": "from_tensors"}
_SHOWN = ("buffer_size", "batch_size", "batch_sizes", "count", "num_shards", "index", "size")


class Node:
    """One step. `known` is shared, so that a step of two pipelines is one node."""

    def __init__(self, dataset: Any, known: dict[int, "Node"], depth: int = 0) -> None:
        if depth > MOST_STEPS:
            raise ValueError(f"examine follows up to {MOST_STEPS} steps in a row, and no more.")
        self.dataset, self.spec = dataset, dataset.element_spec
        self._reader = ""
        while (inner := _wrapped(dataset)) is not None:
            if hasattr(dataset, "_impl"):
                self._reader = type(dataset).__name__.removesuffix("V2")
            dataset = inner
        self._own = dataset
        kind = re.sub(r"^_?(Parallel)?|Dataset(V\d)?$", "", type(dataset).__name__)
        kind = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", kind).lower()
        self.op = _NAMES.get(kind, kind)
        self._functions = dataset._functions()
        inputs = dataset._inputs()
        if self.op == "flat_map" and self._made_by("from_generator"):
            self.op, inputs = "from_generator", []
        for source in inputs:
            if id(source) not in known:
                known[id(source)] = Node(source, known, depth + 1)
        self.inputs: list[Node] = [known[id(source)] for source in inputs]
        # Every step that feeds this one, the sources first, and then this one itself.
        above = [step for node in self.inputs for step in node.steps]
        self.steps: list[Node] = list(dict.fromkeys([*above, self]))
        self.copyable = self.op in _OPERATIONS

    def _made_by(self, name: str) -> bool:
        return name in getattr(self._functions[0]._func, "__qualname__", "")

    def get(self, name: str) -> Any:
        """An argument that the step was given, or None."""
        value = getattr(self._own, f"_{name}", None)
        return value.numpy() if isinstance(value, tf.Tensor) else value

    @cached_property
    def name(self) -> str:
        """The step much as it was typed, such as "shuffle(100)"."""
        if self._reader or not self.inputs:
            return self._reader or self.op
        given = [getattr(f._func, "__name__", type(f._func).__name__) for f in self._functions]
        given = [name.strip("<>").removesuffix("V2") for name in given if len(given) == 1]
        given += [str(value) for value in map(self.get, _SHOWN) if value is not None]
        return f"{self.op}({', '.join(text for text in given if text != '-1')})"

    @cached_property
    def operations(self) -> list[Any]:
        """The operations in the step's functions."""
        return [node for f in self._functions for node in _operations(f.function)]

    def uses(self, pattern: str) -> bool:
        """Whether one of those operations has such a name."""
        return any(re.search(pattern, node.op) for node in self.operations)

    @property
    def seeded(self) -> bool:
        """Whether a shuffle or a stream of random numbers has a seed, its own or the global one."""
        return bool(self.get("seed") or self.get("seed2"))

    @property
    def renews(self) -> bool:
        """Whether a shuffle or a stream of random numbers starts each pass differently."""
        return bool(self.get("reshuffle_each_iteration") or self.get("rerandomize"))

    @property
    def variables(self) -> list[Any]:
        """The variables that the step's functions can reach."""
        return [variable for f in self._functions for variable in f.function.variables]

    @cached_property
    def tables(self) -> list[dict[bytes, int]]:
        """The contents of each table from text to ids that the step's functions look in."""
        captured = [x for f in self._functions for x in f.function.captured_inputs]
        found = []
        for handle in captured if self.uses("LookupTableFind") else []:
            if handle.dtype == tf.resource:
                with contextlib.suppress(tf.errors.OpError):  # a variable, or another kind of table
                    keys, ids = tf.raw_ops.LookupTableExportV2(
                        table_handle=handle, Tkeys=tf.string, Tvalues=tf.int64
                    )
                    found.append(dict(zip(keys.numpy(), ids.numpy().tolist(), strict=True)))
        return found

    @property
    def function(self) -> Callable[..., Any]:
        """The Python function of a map."""
        return self._functions[0]._func

    def constants(self) -> list[bytes]:
        """Trace a map's function once more, and return the numbers that are fixed in its graph."""
        traced = self.inputs[0].dataset.map(self.function)._functions()[0].function
        values = [node.attr["value"].tensor for node in _operations(traced) if node.op == "Const"]
        return sorted(v.SerializeToString() for v in values if v.dtype != tf.string)

    def copy(self, inputs: list[Any], **changes: Any) -> Any:
        """The step over other inputs, with a state of its own. Nothing is traced again."""
        variants = list(map(tf.data.experimental.to_variant, inputs)) or [None]
        operation = getattr(tf.raw_ops, _OPERATIONS[self.op])
        given = {
            "input_dataset": variants[0],
            "input_datasets": variants,
            "another_dataset": variants[-1],
            "selector_input_dataset": variants[0],
            "data_input_datasets": variants[1:],
            "seed_generator": tf.raw_ops.DummySeedGenerator(),
            "rerandomize_each_iteration": self.renews,
            "preserve_cardinality": True,
            "metadata": "",
            **self._own._flat_structure,
            **changes,
        }
        for name in ("f", "predicate") if len(self._functions) == 1 else ():
            given[name] = self._functions[0].function
            given["other_arguments"] = given[name].captured_inputs
        if self.op == "group_by_window":
            for name in ("key_func", "reduce_func", "window_size_func"):
                given[name] = self.get(name).function
                given[f"{name}_other_arguments"] = given[name].captured_inputs
        elif self.op == "padded_batch":
            given |= {n: nest.flatten(self.get(n)) for n in ("padded_shapes", "padding_values")}
        elif self.op == "scan":
            state = self._own._state_structure, self._own._initial_state
            given["initial_state"] = structure.to_tensor_list(*state)
        elif self.op == "interleave" and self.get("num_parallel_calls") is not None:
            operation = tf.raw_ops.ParallelInterleaveDatasetV4  # it chooses another cycle_length
        names = inspect.signature(operation).parameters
        arguments = {name: given.get(name, self.get(name)) for name in names}
        variant = operation(**{k: v for k, v in arguments.items() if v is not None})
        return tf.data.experimental.from_variant(variant, self.spec)


def _wrapped(dataset: Any) -> Any:
    """The dataset that does the work, if this one only stands in front of it."""
    inner = {
        "_RestructuredDataset": "_input_dataset",
        "_OptionsDataset": "_input_dataset",
        "_DenseToRaggedDataset": "_mapped_dataset",
        "DatasetV1Adapter": "_dataset",
    }
    names = [inner[kind.__name__] for kind in type(dataset).__mro__ if kind.__name__ in inner]
    return getattr(dataset, names[0] if names else "_impl", None)


def _operations(function: Any) -> list[Any]:
    graph = function.graph.as_graph_def()
    return [*graph.node, *(node for inner in graph.library.function for node in inner.node_def)]


@contextlib.contextmanager
def clock_allowed() -> Iterator[None]:
    """After `enable_op_determinism`, a graph may not read the time, by which a pass is ended."""
    was_on = config.is_op_determinism_enabled()
    config.disable_op_determinism()
    try:
        yield
    finally:
        if was_on:
            config.enable_op_determinism()


def marked(dataset: Any) -> Any:
    """The same elements, through a step that does nothing and that `times` can recognise."""
    variant = tf.raw_ops.SleepDataset(
        input_dataset=dataset._variant_tensor, sleep_microseconds=0, **dataset._flat_structure
    )
    return tf.data.experimental.from_variant(variant, dataset.element_spec)


def times(iterator: Any, root: Node, guarded: set[Node]) -> dict[int, tuple[Node, int]]:
    """The step and the nanoseconds so far of each live part of a copy whose steps are marked."""
    text = tf.raw_ops.IteratorGetModelProto(iterator=iterator._iterator_resource)
    model = ModelProto.FromString(text.numpy())

    def marks(part: int) -> list[int]:
        if model.nodes[part].name == "Sleep":
            return [part]
        return [mark for child in sorted(model.nodes[part].inputs) for mark in marks(child)]

    def parts(part: int) -> list[int]:
        return [part, *(inner for child in model.nodes[part].inputs for inner in parts(child))]

    def walk(node: Node, mark: int) -> Iterator[tuple[int, tuple[Node, int]]]:
        yield from ((part, (node, 0)) for part in parts(mark))
        tops = list(model.nodes[mark].inputs)
        if tops and node in guarded:  # the guard's first input is its clock
            tops = sorted(model.nodes[tops[0]].inputs)[1:]
        for top in tops:  # all is this step's, until an input is found to claim its own
            yield from ((part, (node, model.nodes[part].processing_time)) for part in parts(top))
            if len(below := marks(top)) == len(node.inputs):
                for pair in zip(node.inputs, below, strict=True):
                    yield from walk(*pair)

    return {part: spent for mark in marks(model.output) for part, spent in walk(root, mark)}
