"""Check, describe, read, write and load record files. Only `load` imports TensorFlow.

The names in `__all__` are the documented ones. The modules without an underscore are what `tables`
and `photos` are built on, and may change in any release.
"""

from tfrecord_course.records._decoding import decode
from tfrecord_course.records._frames import NothingFound, RecordError
from tfrecord_course.records._indexing import index
from tfrecord_course.records._load import load
from tfrecord_course.records._parts import write_parts
from tfrecord_course.records._survey import describe
from tfrecord_course.records.scanning import read, verify
from tfrecord_course.records.writing import write_shards

__all__ = [
    "NothingFound",
    "RecordError",
    "decode",
    "describe",
    "index",
    "load",
    "read",
    "verify",
    "write_parts",
    "write_shards",
]
