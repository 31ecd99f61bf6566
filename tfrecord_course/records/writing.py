"""Cut a stream of payloads into shards, and list them in a manifest."""

import hashlib
import json
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from tfrecord_course.records import _frames, manifest, staging
from tfrecord_course.records.paths import PathLike
from tfrecord_course.records.progress import Progress

SHARD_BYTES = 100_000_000


def write_shards(
    serialized: Iterable[bytes],
    out_dir: PathLike,
    *,
    compression: str = "",
    shard_bytes: int = SHARD_BYTES,
) -> list[Path]:
    """Stream payloads into shards and a manifest, replacing our own earlier output, if any."""
    with staged(out_dir, compression, shard_bytes) as output:
        output.add(runs(serialized))
    return output.files


def runs(serialized: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Gather payloads into lists of a modest size."""
    run: list[bytes] = []
    size = 0
    for index, payload in enumerate(serialized):
        if not isinstance(payload, bytes):
            raise TypeError(
                f"Record {index} is of type {type(payload).__name__}, not bytes. Give an iterable "
                "of bytes, such as the results of example.SerializeToString()."
            )
        run.append(payload)
        size += len(payload) + _frames.OVERHEAD
        if size >= _frames.BLOCK:
            yield run
            run, size = [], 0
    if run:
        yield run


@dataclass
class Output:
    """The shards written so far, and the schema that will go into their manifest."""

    target: Path
    as_named: Path  # unresolved: on Windows, TensorFlow cannot open a mapped drive's true path
    folder: Path
    compression: str
    shard_bytes: int
    total: int | None = None
    schema: dict[str, Any] | None = None
    shards: list[dict[str, Any]] = field(default_factory=list)

    @property
    def files(self) -> list[Path]:
        """Where the shards will be once they are published."""
        return [self.as_named / shard["name"] for shard in self.shards]

    def add(self, payloads: Iterable[list[bytes]], stem: str = "part", **details: Any) -> None:
        """Write runs of payloads as one series of shards. `details` go into their entries."""
        first = len(self.shards)
        with Progress("records", self.total) as progress:
            self.write(_counted(payloads, progress))
        self.name_series(first, stem, **details)

    def write(self, payloads: Iterable[list[bytes]]) -> None:
        """Write runs of payloads as one or more shards, which have no names yet."""
        pieces = self._pieces(payloads)
        first = len(self.shards)
        piece = next(pieces, None)
        while piece or len(self.shards) == first:
            self._write_shard(chain([piece] if piece else [], pieces))
            piece = next(pieces, None)

    def name_series(self, first: int, stem: str, **details: Any) -> None:
        """Name the shards from number `first` on as one series."""
        series = self.shards[first:]
        for index, shard in enumerate(series):
            shard.update(details, name=f"{stem}-{index:05}-of-{len(series):05}.tfrecord")

    def _pieces(self, payloads: Iterable[list[bytes]]) -> Iterator[list[bytes]]:
        """Cut runs to fit the shards. An empty list marks the end of a shard."""
        room = self.shard_bytes
        for run in payloads:
            size = sum(map(len, run)) + _frames.OVERHEAD * len(run)
            if size <= room:
                room -= size
                yield run
                continue
            start = 0
            for index, payload in enumerate(run):
                if len(payload) + _frames.OVERHEAD > room and room < self.shard_bytes:
                    if index > start:
                        yield run[start:index]
                    yield []
                    start, room = index, self.shard_bytes
                room -= len(payload) + _frames.OVERHEAD
            yield run[start:]

    def _write_shard(self, pieces: Iterator[list[bytes]]) -> None:
        bits = _frames.WINDOW_BITS.get(self.compression)
        packer = zlib.compressobj(wbits=bits) if bits else None
        digest, count = hashlib.sha256(), 0
        with (self.folder / f"{len(self.shards)}.partial").open("wb") as file:

            def put(data: bytes) -> None:
                digest.update(data)
                file.write(data)

            for piece in iter(lambda: next(pieces, []), []):
                data = _frames.frame(piece)
                put(packer.compress(data) if packer else data)
                count += len(piece)
            put(packer.flush() if packer else b"")
            _sync(file)
            entry = {"records": count, "bytes": file.tell(), "sha256": digest.hexdigest()}
        self.shards.append({"name": "", **entry})

    def seal(self) -> None:
        """Write the manifest, and give the shards their names."""
        contents = {
            "format": manifest.FORMAT,
            "version": manifest.VERSION,
            "records": sum(shard["records"] for shard in self.shards),
            "compression": self.compression,
            "shards": self.shards,
            "schema": self.schema,
        }
        if not contents["records"] and manifest.find(self.target):
            raise ValueError(
                f"There are no records to write, so {self.target} was left as it is. "
                "If they come from a generator, it may have been used up."
            )
        with (self.folder / manifest.NAME).open("wb") as file:
            file.write(json.dumps(contents, indent=2).encode() + b"\n")
            _sync(file)
        # Shards get their names last, so that no glob finds one without its manifest.
        for index, shard in enumerate(self.shards):
            staging.rename(self.folder / f"{index}.partial", self.folder / shard["name"])


@contextmanager
def staged(
    out_dir: PathLike, compression: str = "", shard_bytes: int = SHARD_BYTES
) -> Iterator[Output]:
    """Build output beside `out_dir`, and put it in place if the block finishes."""
    if compression not in ("", *_frames.WINDOW_BITS):
        raise ValueError(f'compression must be "", "GZIP" or "ZLIB", not {compression!r}.')
    if shard_bytes < 1:
        raise ValueError(f"shard_bytes must be at least 1, not {shard_bytes!r}.")
    as_named = Path(out_dir).expanduser().absolute()
    with staging.replacing(out_dir) as (target, folder):
        output = Output(target, as_named, folder, compression, shard_bytes)
        yield output
        output.seal()


def _counted(payloads: Iterable[list[bytes]], progress: Progress) -> Iterator[list[bytes]]:
    for run in payloads:
        yield run
        progress.update(len(run))


def _sync(file: Any) -> None:
    file.flush()
    os.fsync(file.fileno())
