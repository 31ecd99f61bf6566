"""Check, describe, write and load record files. Only `load` imports TensorFlow."""

from utils.records._describe import describe
from utils.records._frames import RecordError
from utils.records._load import load
from utils.records._scan import verify
from utils.records._write import write_shards

__all__ = ["RecordError", "describe", "load", "verify", "write_shards"]
