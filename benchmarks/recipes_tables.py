"""Reading a table, and both reading and writing it, beside pandas and a plain loop."""

import argparse
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tensorflow as tf
from recipes_data import long_table, wide_table
from recipes_timing import Race, best_seconds, timed

from tfrecord_course import records, tables

DEFAULT, ARROW = "`pandas.read_csv`", '`pandas.read_csv(engine="pyarrow")`'


def _lists(frame: pd.DataFrame) -> Iterator[tuple[str, str, list[Any]]]:
    """Each column's name, the field of a Feature that holds it, and its values."""
    for name, column in frame.items():
        if column.dtype.kind == "f":
            yield str(name), "float_list", column.tolist()
        elif column.dtype.kind in "biM":
            yield str(name), "int64_list", column.astype("int64").tolist()
        else:
            yield str(name), "bytes_list", [text.encode() for text in column.tolist()]


def reused_example(frame: pd.DataFrame) -> Iterator[bytes]:
    """The quickest plain way to serialise rows: one Example, whose values are overwritten."""
    example = tf.train.Example()
    slots, columns = [], []
    for name, field, values in _lists(frame):
        slot = getattr(example.features.feature[name], field).value
        slot.append(values[0])
        slots.append(slot)
        columns.append(values)
    for row in zip(*columns, strict=True):
        for slot, value in zip(slots, row):  # noqa: B905, since strict= would slow the rival
            slot[0] = value
        yield example.SerializeToString()


def plain_writer(serialized: Iterable[bytes], path: Path) -> None:
    with tf.io.TFRecordWriter(str(path)) as writer:
        for payload in serialized:
            writer.write(payload)


def read(folder: Path, options: argparse.Namespace) -> list[Race]:
    long, path = long_table(options.rows // 5), folder / "table.csv"
    german: dict[str, Any] = {"sep": ";", "decimal": ","}
    files: list[tuple[str, pd.DataFrame, dict[str, Any], dict[str, float]]] = [
        (f"Read {len(long):,} rows of 8 columns", long, {}, {DEFAULT: 1 / 8}),
        ("Read 1,000 rows of 785 columns", wide_table(), {}, {DEFAULT: 1 / 15}),
        ("Read the 8 columns, saved in German", long, german, {}),
    ]
    races = []
    for job, frame, dialect, targets in files:
        frame.to_csv(path, index=False, date_format="%d.%m.%Y %X" if dialect else None, **dialect)
        found = tables.read_table(path).astype(frame.dtypes)
        pd.testing.assert_frame_equal(found, frame, check_exact=True)
        ways = {
            "`read_table`": timed(partial(tables.read_table, path)),
            DEFAULT: timed(partial(pd.read_csv, path, **dialect)),
            ARROW: timed(partial(pd.read_csv, path, engine="pyarrow", **dialect)),
        }
        seconds = best_seconds(ways, max(options.rounds, 5))
        races.append(Race(job, len(frame), seconds, [DEFAULT, ARROW], targets))
    return races


def convert(folder: Path, options: argparse.Namespace) -> list[Race]:
    frame, path = long_table(options.rows // 5), folder / "table.csv"
    frame.to_csv(path, index=False)

    def loop(engine: Any) -> None:
        plain_writer(reused_example(pd.read_csv(path, engine=engine)), folder / engine)

    plain = {
        f"{DEFAULT}, one `Example` reused": timed(lambda: loop("c")),
        f"{ARROW}, one `Example` reused": timed(lambda: loop("pyarrow")),
    }
    ours = timed(lambda: tables.write_table(tables.read_table(path), folder / "ours"))
    seconds = best_seconds({"`read_table`, `write_table`": ours, **plain}, max(options.rounds, 5))
    _check(frame, folder / "ours", [folder / "c", folder / "pyarrow"])
    return [Race(f"CSV to records, {len(frame):,} rows", len(frame), seconds, list(plain), {})]


def stream(folder: Path, options: argparse.Namespace) -> list[Race]:
    """The same job, by ways that never hold the whole table."""
    frame, path = long_table(options.rows // 2), folder / "table.csv"
    frame.to_csv(path, index=False)

    def loop() -> None:
        with pd.read_csv(path, chunksize=50_000) as chunks:
            plain_writer(chain.from_iterable(map(reused_example, chunks)), folder / "plain")

    plain = f"{DEFAULT} in chunks, one `Example` reused"
    ours = timed(lambda: tables.convert(path, folder / "ours"))
    seconds = best_seconds({"`convert`": ours, plain: timed(loop)}, options.rounds)
    _check(frame, folder / "ours", [folder / "plain"])
    job = f"CSV to records in pieces, {len(frame):,} rows"
    return [Race(job, len(frame), seconds, [plain], {plain: 1.5})]


def _check(frame: pd.DataFrame, ours: Path, plain: list[Path]) -> None:
    """Ours must give the table back exactly. The plain ways round their floats to 32 bits."""
    back = tables.read_back(ours).astype(frame.dtypes)
    pd.testing.assert_frame_equal(back, frame, check_exact=True)
    for path in plain:
        spec = {"price": tf.io.FixedLenFeature([], tf.float32)}
        prices = tf.io.parse_example(list(records.read(path)), spec)["price"]
        np.testing.assert_allclose(prices, frame["price"], rtol=1e-6)
