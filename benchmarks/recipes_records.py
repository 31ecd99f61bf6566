"""Writing, loading and describing small records, beside plain TensorFlow."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tensorflow as tf
from recipes_data import made_up_table
from recipes_tables import plain_writer, reused_example
from recipes_timing import Race, best_seconds, timed

from tfrecord_course import records, tables

DTYPES = {"flag": "int64", "count": "int64", "word": "string", "value": "float32"}


def spec() -> dict[str, Any]:
    return {name: tf.io.FixedLenFeature([], dtype) for name, dtype in DTYPES.items()}


def assert_holds(batches: Any, frame: pd.DataFrame) -> None:
    parts = list(batches.as_numpy_iterator())
    for name in frame:
        expected = frame[name].str.encode("utf-8") if name == "word" else frame[name]
        np.testing.assert_array_equal(np.concatenate([part[name] for part in parts]), expected)


def write(folder: Path, options: argparse.Namespace) -> list[Race]:
    frame, plain = made_up_table(options.rows), "one `Example` reused"
    ways = {
        "`write_table`": timed(lambda: tables.write_table(frame, folder / "ours")),
        plain: timed(lambda: plain_writer(reused_example(frame), folder / "plain")),
    }
    seconds = best_seconds(ways, options.rounds)
    for pattern in ("ours/*.tfrecord", "plain"):
        batches = tf.data.TFRecordDataset(sorted(map(str, folder.glob(pattern)))).batch(10_000)
        assert_holds(batches.map(lambda batch: tf.io.parse_example(batch, spec())), frame)
    return [Race(f"Write {len(frame):,} rows", len(frame), seconds, [plain], {plain: 1.0})]


def load(folder: Path, options: argparse.Namespace) -> list[Race]:
    frame = made_up_table(options.rows // 2)
    tables.write_table(frame, folder / "table")
    raw = tf.data.TFRecordDataset(sorted(map(str, folder.glob("table/*.tfrecord"))))
    parse = partial(tf.io.parse_example, features=spec())
    tuned = raw.batch(256).map(parse, tf.data.AUTOTUNE).prefetch(tf.data.AUTOTUNE)
    plain = {
        "batch, then `parse_example`": raw.batch(256).map(parse),
        "batch, parallel `parse_example`, prefetch": tuned,
    }
    datasets = {"`load`": records.load(folder / "table", 256), **plain}
    for dataset in datasets.values():
        assert_holds(dataset, frame)

    def epoch(dataset: Any) -> Callable[[], float]:
        return timed(lambda: sum(1 for _ in dataset))

    ways = {name: epoch(dataset) for name, dataset in datasets.items()}
    job, seconds = f"Load {len(frame):,} rows, 256 a batch", best_seconds(ways, options.rounds)
    return [Race(job, len(frame), seconds, list(plain), dict.fromkeys(plain, 1.0))]


def describe(folder: Path, options: argparse.Namespace) -> list[Race]:
    rows = options.rows // 10
    tables.write_table(made_up_table(rows), folder / "table")
    files = sorted(map(str, folder.glob("table/*.tfrecord")))
    results: dict[str, Any] = {}

    def ours() -> None:
        features = records.describe(files).features
        results["ours"] = {(name, f.dtype, f.min_len, f.max_len) for name, f in features.items()}

    def by_hand() -> None:
        seen = set()
        for batch in tf.data.TFRecordDataset(files).batch(1000).as_numpy_iterator():
            for payload in batch:
                for name, feature in tf.train.Example.FromString(payload).features.feature.items():
                    kind = feature.WhichOneof("kind")
                    seen.add((name, kind, len(getattr(feature, kind).value)))
        dtypes = {"int64_list": "int64", "float_list": "float32", "bytes_list": "bytes"}
        results["plain"] = {(name, dtypes[kind], length, length) for name, kind, length in seen}

    rival = "`Example.FromString` over batches"
    ways = {"`describe`": timed(ours), rival: timed(by_hand)}
    seconds = best_seconds(ways, max(options.rounds, 5))
    assert results["ours"] == results["plain"], results
    return [Race(f"Describe {rows:,} records", rows, seconds, [rival], {rival: 1.0})]
