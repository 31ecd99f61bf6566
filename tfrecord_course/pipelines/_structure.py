"""What a pipeline's steps prove before any data is read."""

from typing import Any

import tensorflow as tf

from tfrecord_course.pipelines._internals import Node

BATCHES = ("batch", "padded_batch", "rebatch", "dense_to_sparse_batch", "map_and_batch")
CACHES = ("cache", "snapshot")
# Steps that neither add a row nor remove one.
KEEP_ROWS = ("map", "shuffle", "prefetch", "assert_cardinality", "unbatch", *BATCHES, *CACHES)
RANDOM = "Random|TruncatedNormal|Multinomial|SampleDistorted|StatelessShuffle"
PYTHON = "PyFunc"


def find(node: Node, *ops: str) -> list[Node]:
    """The steps of these kinds, up to and including this one."""
    return [step for step in node.steps if step.op in ops]


def after(node: Node, root: Node) -> list[Node]:
    """The steps that this one feeds."""
    return [step for step in root.steps if step is not node and node in step.steps]


def is_side_stream(node: Node) -> bool:
    """Whether the step gives seeds or a running count, and no data."""
    if node.op in ("random", "range", "scan", "variant"):  # the last is what `enumerate` counts by
        return endless(node)
    return bool(node.inputs) and all(map(is_side_stream, node.inputs))


def feeds(node: Node) -> list[Node]:
    """The inputs that bring the rows."""
    inputs = node.inputs[1:] if node.op == "directed_interleave" else node.inputs
    return [step for step in inputs if not is_side_stream(step)] if inputs[1:] else inputs


def trunk(node: Node) -> list[Node]:
    """This step and those before it, back to a source or to where two streams of rows join."""
    return [node, *trunk(feeds(node)[0])] if len(feeds(node)) == 1 else [node]


def origin(root: Node) -> Node:
    """The last step that decides which rows there are."""
    steps = trunk(root)
    return next((s for s in steps if s.op not in (*KEEP_ROWS, "repeat", "zip")), steps[-1])


def makes_batches(node: Node) -> bool:
    """Whether the step gathers rows."""
    return node.op in BATCHES or (node.op == "group_by_window" and node.uses("BatchDataset"))


def batched(node: Node) -> bool:
    """Whether the steps show that each element is a batch of rows."""
    if node.op in ("unbatch", "flat_map", "interleave", "window") or not feeds(node):
        return False
    return makes_batches(node) or all(map(batched, feeds(node)))


def endless(node: Node) -> bool:
    """Whether the step never ends. TensorFlow's own answer stops at a filter."""
    if node.dataset.cardinality() == tf.data.INFINITE_CARDINALITY:
        return True
    keeps_going = (*KEEP_ROWS, "filter", "flat_map", "interleave", "skip", "shard", "ignore_errors")
    return node.op in (*keeps_going, "zip", "group_by_window") and all(map(endless, node.inputs))


def reshuffles(node: Node) -> bool:
    """Whether the step is a shuffle that gives each epoch another order."""
    if node.op != "shuffle" or node.get("buffer_size") == 1:
        return False
    return node.renews or bool(find(node, "repeat"))


def live(node: Node) -> list[Node]:
    """The steps that run in every epoch: those that no cache stands in for."""
    above = [] if node.op in CACHES else [step for source in node.inputs for step in live(source)]
    return [*above, node]


def may_vary(node: Node) -> bool:
    """Whether the step itself may do something else on each pass."""
    nested = f"{RANDOM}|{PYTHON}|ShuffleDataset|GeneratorDataset"
    return node.op in ("shuffle", "random") or node.uses(nested)


def tensors(element: Any) -> dict[str, Any]:
    """The parts of an element or of its spec, each under the subscript that gives it."""
    if not isinstance(element, dict | tuple):
        return {} if type(element).__name__ in ("NoneType", "NoneTensorSpec") else {"": element}
    items = element.items() if isinstance(element, dict) else enumerate(element)
    return {f"[{k!r}]{path}": v for k, part in items for path, v in tensors(part).items()}


def roles(spec: Any) -> tuple[list[str], str | None]:
    """The parts that are a model's inputs, and the one that is its label or mask."""
    parts = list(tensors(spec))
    if isinstance(spec, tuple) and len(spec) in (2, 3):
        return [p for p in parts if p.startswith("[0]")], "[1]" if "[1]" in parts else None
    label = next((p for p in ("['label']", "['labels']", "['mask']") if p in parts), None)
    return [part for part in parts if part != label], label
