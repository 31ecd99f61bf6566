"""Read record files in order, checking them against their CRCs and their manifest."""

import hashlib
from collections.abc import Iterator
from itertools import chain

from tfrecord_course.records import _frames
from tfrecord_course.records._frames import MAX_RECORD_BYTES, RecordError
from tfrecord_course.records.paths import Source
from tfrecord_course.records.progress import Progress
from tfrecord_course.records.sources import Shard, find_shards


def verify(
    source: Source, *, partial: bool = False, max_record_bytes: int = MAX_RECORD_BYTES
) -> int:
    """Count the records in a file, folder, glob or list of those. Raise RecordError at a fault.

    A lost shard is a fault, unless `partial` says that only some were meant to be there.
    """
    return sum(map(len, scan(find_shards(source, partial=partial), max_record_bytes)))


def read(
    source: Source, *, partial: bool = False, max_record_bytes: int = MAX_RECORD_BYTES
) -> Iterator[bytes]:
    """An iterator of the payloads, in order. It raises RecordError when it reaches a fault."""
    shards = find_shards(source, partial=partial)
    # The caller sets the pace, and may have a bar of its own.
    return chain.from_iterable(scan(shards, max_record_bytes, quiet=True))


def scan(
    shards: list[Shard], limit: int = MAX_RECORD_BYTES, *, quiet: bool = False
) -> Iterator[list[bytes]]:
    """Yield every payload in runs, with every check that `verify` promises."""
    total = sum(shard.listed["records"] for shard in shards if shard.listed)
    with Progress("records", total or None, quiet=quiet) as progress:
        for shard in shards:
            shard.check_unchanged()
            digest, count, size = hashlib.sha256(), 0, 0
            for payloads in _frames.read(shard.path, limit, digest if shard.listed else None):
                if not count:  # the file is open now, so it cannot be swapped after this
                    shard.check_unchanged()
                count += len(payloads)
                size += sum(map(len, payloads)) + _frames.OVERHEAD * len(payloads)
                progress.update(len(payloads))
                yield payloads
            if shard.listed and count != shard.listed["records"]:
                cause = (
                    f"the file holds {count:,} records, but the manifest lists "
                    f"{shard.listed['records']:,}. It was cut at a record boundary, or replaced."
                )
                raise RecordError(cause, shard.path, count, size)
            if shard.listed and digest.hexdigest() != shard.listed["sha256"]:
                cause = "the checksum differs from the manifest's. The file was replaced or edited."
                raise RecordError(cause, shard.path)
