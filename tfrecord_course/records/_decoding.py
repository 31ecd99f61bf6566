"""One payload as NumPy values, without TensorFlow."""

from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from tfrecord_course.records import protos
from tfrecord_course.records._frames import RecordError

# NumPy's own type for bytes would drop the zeros at a value's end.
_DTYPES = {"int64": np.int64, "float32": np.float32, "bytes": object, None: np.float32}


def decode(payload: bytes) -> dict[str, Any]:
    """An Example or a SequenceExample as a dict, in the order of its keys.

    A feature is an array of one dimension, even if it has one value: int64, float32, or `bytes`
    objects. A feature list is a list of such arrays, one for each step.
    """
    if not isinstance(payload, bytes | bytearray | memoryview):
        raise TypeError(
            f"decode takes one payload as bytes, not {type(payload).__name__}. "
            "records.read gives such payloads, and so does a tensor's .numpy()."
        )
    record = _parsed(bytes(payload))
    if record is None:
        raise RecordError(
            "This payload is neither an Example nor a SequenceExample. "
            "records.describe(source) says what a file holds."
        )
    features, lists = record.features.feature, record.feature_lists.feature
    values: dict[str, Any] = {name: _array(features[name]) for name in sorted(features)}
    for name in sorted(lists):
        key = f"{name} (steps)" if name in values else name
        values[key] = [_array(step) for step in lists[name].feature]
    return values


def _parsed(payload: bytes) -> Any:
    """The record, or None for another message, which protobuf may parse without complaint."""
    try:
        record = protos.Record.FromString(payload)
    except (DecodeError, UnicodeDecodeError):
        return None
    size = record.ByteSize()
    extra = [field.field_number for field in UnknownFieldSet(record)]
    if extra:  # a writer may add fields of its own beside the two that hold features
        record = protos.Record(**{field.name: part for field, part in record.ListFields()})
        size = record.ByteSize()
        if min(extra) <= 2 or not size:
            return None
    record.DiscardUnknownFields()
    return record if record.ByteSize() == size else None


def _array(feature: Any) -> np.ndarray:
    return np.array(protos.values_of(feature), _DTYPES[feature.WhichOneof("kind")])
