"""One peer's side of benchmarks/recipes.py: python recipes_peers.py PEER TABLE.parquet OUT

For each line on standard input it writes the table and prints the seconds that took, so that the
parent can interleave the rounds. Each peer has a process of its own, since tfrecord and
TensorFlow both register the Example message and cannot be imported together.
"""

import sys
import time
from collections.abc import Callable
from importlib.metadata import version

import pandas as pd


def with_tfx_bsl(frame: pd.DataFrame, path: str) -> Callable[[], None]:
    import pyarrow as pa
    import tensorflow as tf
    from tfx_bsl.coders.example_coder import RecordBatchToExamplesEncoder

    def write() -> None:
        encoder = RecordBatchToExamplesEncoder()
        types = {"flag": "int64", "count": "int64", "word": "large_binary", "value": "float32"}
        table = pa.Table.from_pandas(frame).cast(pa.schema(types))
        with tf.io.TFRecordWriter(path) as writer:
            for batch in table.to_batches(16_384):
                offsets = pd.RangeIndex(len(batch) + 1).to_numpy()
                lists = [pa.LargeListArray.from_arrays(offsets, column) for column in batch.columns]
                for payload in encoder.encode(pa.record_batch(lists, batch.schema.names)):
                    writer.write(payload)

    return write


def with_tfrecord(frame: pd.DataFrame, path: str) -> Callable[[], None]:
    import tfrecord

    def write() -> None:
        writer = tfrecord.TFRecordWriter(path)
        for flag, count, word, value in zip(*(frame[name].tolist() for name in frame), strict=True):
            writer.write(
                {
                    "flag": (int(flag), "int"),
                    "count": (count, "int"),
                    "word": (word.encode(), "byte"),
                    "value": (value, "float"),
                }
            )
        writer.close()

    return write


if __name__ == "__main__":
    peer, table, out = sys.argv[1:]
    run = {"tfx-bsl": with_tfx_bsl, "tfrecord": with_tfrecord}[peer](pd.read_parquet(table), out)
    print(peer, version(peer), flush=True)
    for _ in sys.stdin:
        start = time.perf_counter()
        run()
        print(time.perf_counter() - start, flush=True)
