"""Find where each record of uncompressed shards starts, so that any one can be read by number."""

import bisect
import operator
from array import array
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from tfrecord_course.records import _frames
from tfrecord_course.records._frames import MAX_RECORD_BYTES, RecordError
from tfrecord_course.records.paths import Source
from tfrecord_course.records.progress import Progress
from tfrecord_course.records.scanning import scan
from tfrecord_course.records.sources import Shard, find_shards


@dataclass(frozen=True)
class _File:
    """One shard's records. No file is held open, so copies and threads have nothing to share."""

    path: Path
    offsets: array  # where each record starts, and then where the last one ends
    footers: bytearray  # each payload's CRC, by which a file that was replaced is noticed

    def payload(self, record: int) -> bytes:
        start, end = self.offsets[record : record + 2]
        with open(self.path, "rb") as file:
            file.seek(start + 12)
            payload = file.read(end - start - _frames.OVERHEAD)
        if _frames.footer(payload) != self.footers[4 * record : 4 * record + 4]:
            cause = (
                "the payload fails its CRC. It is damaged, or the file has changed since it was "
                "indexed. records.verify tells which."
            )
            raise RecordError(cause, self.path, record, start)
        return payload


class Index:
    """The payloads of some shards, by number."""

    def __init__(self, files: list[_File]) -> None:
        self._files = files
        self._firsts = [0, *accumulate(len(file.offsets) - 1 for file in files)]

    def __len__(self) -> int:
        return self._firsts[-1]

    def __getitem__(self, number: int) -> bytes:
        number, count = operator.index(number), len(self)
        if not -count <= number < count:
            raise IndexError(f"There is no record {number:,} among {count:,}, counting from 0.")
        number %= count
        shard = bisect.bisect_right(self._firsts, number) - 1
        return self._files[shard].payload(number - self._firsts[shard])

    def __repr__(self) -> str:
        # Grain compares this text when it restores a checkpoint, so it holds no address.
        return f"<index of {len(self):,} record(s) in {len(self._files):,} file(s)>"


def index(
    source: Source, *, partial: bool = False, max_record_bytes: int = MAX_RECORD_BYTES
) -> Index:
    """Index uncompressed shards: `len()` counts their records, and `[i]` reads and checks one."""
    shards = find_shards(source, partial=partial)
    for shard in shards:
        if compression := _frames.compression_of(shard.path):
            raise RecordError(
                f"this shard is compressed with {compression}, so a record can be reached only by "
                "unpacking all before it. Read it in order with records.read, or index a copy "
                "made by records.write_shards(records.read(source), out_dir).",
                shard.path,
            )
    with Progress("bytes", sum(shard.path.stat().st_size for shard in shards)) as progress:
        return Index([_walk(shard, max_record_bytes, progress) for shard in shards])


def _walk(shard: Shard, limit: int, progress: Progress) -> _File:
    """Step from header to header, without reading the payloads between them."""
    offsets, footers = array("q", [0]), bytearray()
    lengths: dict[bytes, int] = {}  # headers repeat, so each is checked once
    size, position, shown = shard.path.stat().st_size, 0, 0
    with shard.path.open("rb") as file:
        shard.check_unchanged()
        header = file.read(12)
        while header in lengths or _frames.is_header(header):
            length = lengths.get(header)
            if length is None:
                length = lengths[header] = int.from_bytes(header[:8], "little")
            if length > limit or position + length + _frames.OVERHEAD > size:
                break
            file.seek(length, 1)
            footers += file.read(4)
            header = file.read(12)
            position += length + _frames.OVERHEAD
            offsets.append(position)
            if position - shown > _frames.BLOCK:
                progress.update(position - shown)
                shown = position
    progress.update(position - shown)
    listed = shard.listed or {"records": len(offsets) - 1, "bytes": size}
    if position != size or (listed["records"], listed["bytes"]) != (len(offsets) - 1, size):
        for _ in scan([shard], limit, quiet=True):  # raises, with the place and the cause
            pass
        raise RecordError("the file's size changed, or differs from the manifest's.", shard.path)
    return _File(shard.path.absolute(), offsets, footers)
