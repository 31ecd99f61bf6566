"""Small records and files for exercises' cases, and common ways to observe an answer."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tfrecord_course.lessons.checker import Answer, Unexpected, expect, plain

# Entries for Exercise.errors that several exercises share.
ENDLESS = {r"had not ended": "The dataset seems endless, as it is after repeat() without a count."}
IN_MAP_ERRORS = {
    r"'SymbolicTensor' object has no attribute 'numpy'|Cannot convert a symbolic tf.Tensor"
    r"|not 'SymbolicTensor'|SymbolicTensor found|'SymbolicTensor' object cannot be interpreted": (
        "The function is traced, so its tensors have no .numpy(), and neither Python nor NumPy "
        "can read their values. Use TensorFlow's own operations."
    ),
    r"Using a symbolic `tf.Tensor` as a Python `bool`": (
        "The function is traced, so Python cannot test a tensor, as min, max, in and not do. "
        "Use TensorFlow's own operations, such as tf.minimum or tf.where."
    ),
    r"condition of if statement expected to be": (
        "An if takes one bool, and this test gives one for each row. Choose with tf.where."
    ),
    r"Iterating over a symbolic": (
        "The function is traced, so Python cannot unpack a tensor or loop over it. "
        "Index it, as in shape[0], or work on the whole tensor at once."
    ),
}


def mixes(dtype: str) -> str:
    """A pattern for TensorFlow's complaints that a value of this dtype met one of another."""
    complaints = (
        "Op has type|must have the same dtype|was expected to be a|has DataType|Value for attr 'T'"
        "|requested dtype|Incompatible type conversion|Invalid dtype"
    )
    # What follows "allowed values" lists the dtypes that would have done, not those that met.
    return rf"({complaints})((?!allowed values)[^\n])*\b{dtype}\b"


def example(**features: list[Any]) -> tf.train.Example:
    """An Example whose list types follow the values. An empty list makes a feature of no kind."""
    result = tf.train.Example()
    for key, values in features.items():
        feature = result.features.feature[key]
        for value in values:
            if isinstance(value, int):
                feature.int64_list.value.append(value)
            elif isinstance(value, float):
                feature.float_list.value.append(value)
            else:
                feature.bytes_list.value.append(value.encode() if isinstance(value, str) else value)
    return result


def record(**features: list[Any]) -> bytes:
    return example(**features).SerializeToString()


def write(path: Path | str, records: Iterable[bytes], compression: str = "") -> str:
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for payload in records:
            writer.write(payload)
    return str(path)


def payloads_in(path: Path, compression: str = "") -> list[bytes]:
    batches = tf.data.TFRecordDataset(str(path), compression).batch(1000)
    return [payload for batch in batches.as_numpy_iterator() for payload in batch]


def strings(values: Iterable[str | bytes]) -> tf.Tensor:
    return tf.constant(list(values), tf.string)


def elements(dataset: Any) -> list[Any]:
    """One pass over what should be a finite dataset."""
    return plain(expect(dataset, tf.data.Dataset, "a tf.data.Dataset"))


def batches_of(dataset: Any, *parts: str) -> list[tuple[Any, ...]]:
    """One pass over a dataset whose elements should be tuples of dense tensors with these names."""
    wanted = f"a tuple ({', '.join(parts)})"
    found = elements(dataset)
    for element in found:
        if len(expect(element, tuple, f"elements that are each {wanted}")) != len(parts):
            raise Unexpected(f"elements of {len(element)} parts", f"Each should be {wanted}.")
        for name, part in zip(parts, element, strict=True):
            expect(part, np.ndarray, f"the {name} as a dense tensor")
    return found


def mapped(answer: Answer, *arguments: Any) -> Any:
    """Run the answer as a pipeline would: traced inside `map`."""
    source = tf.data.Dataset.from_tensors(arguments)
    # map's own complaint about a function that returns nothing is beyond a learner.
    traced = tf.function(answer).get_concrete_function(*source.element_spec)
    expect(traced.structured_outputs, object, "a result")
    return next(iter(source.map(answer)))
