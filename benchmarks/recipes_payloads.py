"""Reading payloads, writing them in parts, and inspecting a file from the shell."""

import argparse
import hashlib
import io
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np
import tensorflow as tf
from PIL import Image
from recipes_data import made_up_photos, made_up_table
from recipes_timing import Race, best_seconds, timed

from tfrecord_course import records, tables

FIRST_EXAMPLE = """
import sys
import tensorflow as tf
for payload in tf.data.TFRecordDataset(sys.argv[1]).take(1):
    print(tf.train.Example.FromString(payload.numpy()))
"""


def digest(payloads: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(p).digest() for p in payloads)).hexdigest()


def iterate(folder: Path, options: argparse.Namespace) -> list[Race]:
    small, large = options.rows // 2, options.rows // 1000
    tables.write_table(made_up_table(small), folder / "small", shard_bytes=2**40)
    rng = np.random.default_rng(0)
    blobs = (rng.bytes(size) for size in rng.integers(50_000, 150_000, large))
    records.write_shards(blobs, folder / "large", shard_bytes=2**40)
    return [
        _iterate(f"Iterate over {small:,} small payloads", folder / "small", 1000, options),
        _iterate(f"Iterate over {large:,} payloads of 100 kB", folder / "large", 8, options),
    ]


def _iterate(job: str, out: Path, batch: int, options: argparse.Namespace) -> Race:
    (path,) = out.glob("*.tfrecord")
    batches = tf.data.TFRecordDataset(str(path)).batch(batch)
    plain = "`TFRecordDataset`, in batches"
    readers: dict[str, Callable[[], Iterable[bytes]]] = {
        "`read`": lambda: records.read(out),
        plain: lambda: chain.from_iterable(batches.as_numpy_iterator()),
    }

    def drain(reader: Callable[[], Iterable[bytes]]) -> Callable[[], float]:
        return timed(lambda: deque(reader(), maxlen=0))

    ways = {name: drain(reader) for name, reader in readers.items()}
    assert len({digest(reader()) for reader in readers.values()}) == 1
    return Race(job, records.verify(out), best_seconds(ways, max(options.rounds, 5)), [plain], {})


def parts(folder: Path, options: argparse.Namespace) -> list[Race]:
    paths = sorted(made_up_photos(folder / "photos", 256, (1600, 1200)).iterdir())
    groups = [paths[start : start + 16] for start in range(0, len(paths), 16)]

    # Nested, so that it travels by value. A worker that imported this file would load TensorFlow.
    def make(group: list[Path]) -> Iterator[bytes]:
        for path in group:
            with Image.open(path) as photo:
                photo.resize((512, 384), Image.Resampling.LANCZOS).save(
                    jpeg := io.BytesIO(), "JPEG"
                )
            yield jpeg.getvalue()

    def by_hand() -> None:
        with tf.io.TFRecordWriter(str(folder / "plain")) as writer, ThreadPoolExecutor(2) as pool:
            for payload in chain.from_iterable(pool.map(lambda group: list(make(group)), groups)):
                writer.write(payload)

    plain = "two threads and a `TFRecordWriter`"
    ways = {
        "`write_parts`, two workers": timed(
            lambda: records.write_parts(make, groups, folder / "ours", workers=2)
        ),
        plain: timed(by_hand),
    }
    seconds = best_seconds(ways, options.rounds)
    assert digest(records.read(folder / "ours")) == digest(records.read(folder / "plain"))
    job = f"Shrink and write {len(paths)} JPEGs in {len(groups)} parts"
    return [Race(job, len(paths), seconds, [plain], {})]


def inspect(folder: Path, options: argparse.Namespace) -> list[Race]:
    tables.write_table(made_up_table(1000), folder / "table")
    (path,) = folder.glob("table/*.tfrecord")

    def process(*arguments: str) -> Callable[[], float]:
        command = [sys.executable, *arguments, str(path)]

        def run() -> None:
            assert b"word" in subprocess.run(command, capture_output=True, check=True).stdout

        return timed(run)

    plain = "a script that prints the first `Example`"
    ways = {
        "`tfrecord-course inspect`": process("-m", "tfrecord_course.cli", "inspect"),
        plain: process("-c", FIRST_EXAMPLE),
    }
    job, seconds = "Look into 1,000 records, from the shell", best_seconds(ways, options.rounds)
    return [Race(job, 1000, seconds, [plain], {plain: 1.0})]
