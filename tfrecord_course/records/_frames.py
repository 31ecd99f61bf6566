"""The record format: a length, its CRC, a payload and its CRC, inside optional compression."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from google_crc32c import value as crc32c

BLOCK = 1 << 18
OVERHEAD = 16  # bytes around a payload: 8 of length, and two CRCs of 4
MAX_RECORD_BYTES = 1 << 30
WINDOW_BITS = {"GZIP": 31, "ZLIB": 15}

_SIGNATURES = {
    b"version https://git-lfs": "a Git LFS pointer. Fetch the real file with `git lfs pull`",
    b"PK\x03\x04": "a zip archive or an xlsx workbook. Unpack it, or use tables.read_table",
    b"PAR1\x15": "a Parquet file. Read it with pandas.read_parquet",
    b"\xff\xd8\xff": "a JPEG image. photos.write_photos turns photos into records",
    b"\x89PNG": "a PNG image. photos.write_photos turns photos into records",
    b"<!doctype html": "a web page, as a failed download leaves. Download the file again",
    b"\x1f\x8b": "compressed twice. Unpack it once",
}
_OTHER_FORMATS = (b"PK\x03\x04", b"PAR1", b"\xff\xd8\xff", b"\x89PNG", b"%PDF", b"\x93NUMPY")


class RecordError(ValueError):
    """A problem with record files. `record` counts from 0; `offset` is in uncompressed bytes."""

    def __init__(
        self,
        cause: str,
        path: Path | None = None,
        record: int | None = None,
        offset: int | None = None,
    ) -> None:
        place = "" if record is None else f", record {record}, offset {offset}"
        super().__init__(cause if path is None else f"{path}{place}: {cause}")
        self.path, self.record, self.offset = path, record, offset


class NothingFound(RecordError):
    """A source that names no record files: a slip of the caller's, and not damage."""


class _Damage(Exception):
    """A cause, raised where the record number is not known."""


def _mask(crc: Any) -> Any:
    return (((crc >> 15) | (crc << 17)) + 0xA282EAD8) & 0xFFFFFFFF


def _header(length: int) -> bytes:
    packed = struct.pack("<Q", length)
    return packed + footer(packed)


def footer(payload: bytes) -> bytes:
    """The four bytes that follow this payload in a record file."""
    return struct.pack("<I", _mask(crc32c(payload)))


def _footers(payloads: list[bytes]) -> np.ndarray:
    return _mask(np.fromiter(map(crc32c, payloads), np.uint32, len(payloads))).astype("<u4")


def is_header(data: bytes) -> bool:
    """Whether these bytes open with a length and its CRC."""
    return data[:12] == _header(int.from_bytes(data[:8], "little"))


def _is_text(data: bytes) -> bool:
    return data[:2] in (b"\xff\xfe", b"\xfe\xff") or all(b >= 32 or b in b"\t\r\n" for b in data)


def frame(payloads: list[bytes]) -> bytes:
    """The bytes that hold these payloads in a record file."""
    lengths = list(map(len, payloads))
    headers = {length: _header(length) for length in set(lengths)}
    parts = [b""] * (3 * len(payloads))
    parts[0::3] = map(headers.__getitem__, lengths)
    parts[1::3] = payloads
    parts[2::3] = _footers(payloads).view("V4").tolist()
    return b"".join(parts)


def compression_of(path: Path) -> str:
    """Tell "", "GZIP" and "ZLIB" apart by the first bytes."""
    with path.open("rb") as file:
        head = file.read(64)
    # A plain file can start with either signature, if its first record has just that length.
    if is_header(head) or (_is_text(head) and not head.startswith((b"x\x9c", b"x\xda"))):
        return ""
    if head.startswith(b"\x1f\x8b"):
        return "GZIP"
    return "ZLIB" if head[0] & 0x8F == 8 and int.from_bytes(head[:2]) % 31 == 0 else ""


def opening(path: Path) -> bytes | None:
    """A file's first few thousand bytes, once decompressed. None if they cannot be read."""
    try:
        return next(_inflate(_blocks(path, None), compression_of(path)), b"")[:4096]
    except (_Damage, OSError):
        return None


def is_another_format(data: bytes) -> bool:
    """Whether a file that opens with these bytes is text, an image, or a zip or Parquet file."""
    return data.startswith(_OTHER_FORMATS) or (bool(data) and _is_text(data))


def is_placeholder(data: bytes) -> bool:
    """Whether these bytes are what a failed download leaves in a file's place."""
    return data.lower().startswith((b"version https://git-lfs", b"<!doctype html", b"<html"))


def _blocks(path: Path, digest: Any) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(BLOCK):
            if digest:
                digest.update(block)
            yield block


def _inflate(blocks: Iterable[bytes], compression: str) -> Iterator[bytes]:
    if not compression:
        yield from blocks
        return
    stream = zlib.decompressobj(WINDOW_BITS[compression])
    for block in blocks:
        while block:
            if stream.eof and compression == "ZLIB":
                raise _Damage(
                    "more bytes follow the end of the ZLIB stream, and TensorFlow would ignore "
                    "them. Two files were probably joined: keep them as separate shards."
                )
            if stream.eof:  # gzip allows one member after another
                stream = zlib.decompressobj(WINDOW_BITS[compression])
            try:
                data = stream.decompress(block, BLOCK)
            except zlib.error as error:
                raise _Damage(
                    f"the {compression} stream is damaged here or further on ({error}). "
                    "Copy the file again."
                ) from None
            if data:
                yield data
            block = stream.unused_data if stream.eof else stream.unconsumed_tail
    yield stream.flush()
    if not stream.eof:
        raise _Damage(
            f"the {compression} stream stops before its end. "
            "The file was cut short, or its writer was never closed."
        )


def _bad_header(data: bytes, first: bool) -> str:
    if not first:
        return "the length fails its CRC. The header is damaged, or other data was appended."
    for signature, what in _SIGNATURES.items():
        if data.lower().startswith(signature.lower()):
            return f"this is not a record file. It is {what}."
    if data[257:262] == b"ustar":
        return "this is not a record file. It is a tar archive. Unpack it."
    if _is_text(data):
        return "this is text, such as a CSV, and not a record file. tables.read_table reads tables."
    return "the length fails its CRC. This is not a record file, or its first bytes are damaged."


def _split(data: bytes, limit: int) -> tuple[list[bytes], int, int]:
    """The whole records in `data`, the bytes they fill, and the size of the one that follows.

    That size is 0 if its header is wrong.
    """
    payloads: list[bytes] = []
    lengths: dict[bytes, int] = {}  # headers repeat, so each is checked once
    position, size = 0, len(data)
    while True:
        start = position + 12
        header = data[position:start]
        length = lengths.get(header)
        if length is None:
            if start > size:
                return payloads, position, 12
            if not is_header(header):
                return payloads, position, 0
            length = lengths[header] = int.from_bytes(header[:8], "little")
        end = start + length
        if end + 4 > size or length > limit:
            return payloads, position, length + OVERHEAD
        payloads.append(data[start:end])
        position = end + 4


def _first_bad_payload(data: bytes, payloads: list[bytes]) -> tuple[int, int] | None:
    """The number and offset of the first record in `data` whose payload fails its CRC, if any."""
    sizes = np.fromiter(map(len, payloads), np.int64, len(payloads)) + OVERHEAD
    ends = np.cumsum(sizes)
    # Each record ends in its payload's CRC. Row i holds the positions of record i's last 4 bytes.
    positions = ends[:, np.newaxis] + np.arange(-4, 0)
    stored = np.frombuffer(data, np.uint8)[positions].view("<u4").ravel()
    wrong = np.flatnonzero(stored != _footers(payloads))
    if wrong.size == 0:
        return None
    first = int(wrong[0])
    return first, int(ends[first] - sizes[first])


def read(path: Path, limit: int, digest: Any = None) -> Iterator[list[bytes]]:
    """Yield a file's payloads in runs, checking both CRCs. `digest` is fed the file's bytes."""
    record = offset = held = 0
    pending: list[bytes] = []
    needed = 12
    try:
        for block in _inflate(_blocks(path, digest), compression_of(path)):
            pending.append(block)
            held += len(block)
            if held < needed:
                continue
            data = b"".join(pending)
            payloads, used, needed = _split(data, limit)
            if fault := _first_bad_payload(data, payloads):
                index, start = fault
                if index:
                    yield payloads[:index]
                cause = "the payload fails its CRC. Its bytes changed after it was written."
                raise RecordError(cause, path, record + index, offset + start)
            if payloads:
                yield payloads
            record, offset = record + len(payloads), offset + used
            pending, held = [data[used:]], len(data) - used
            if not needed:
                raise _Damage(_bad_header(pending[0][:512], first=not offset))
            if needed - OVERHEAD > limit:
                raise _Damage(
                    f"the header claims {needed - OVERHEAD:,} bytes, over the limit of {limit:,}. "
                    "If records really are this large, raise max_record_bytes."
                )
        if 1 < held < 12 and not offset and _is_text(b"".join(pending)):
            raise _Damage(_bad_header(b"".join(pending), first=True))
        if held:
            part = "header" if needed == 12 else "record"
            raise _Damage(
                f"the file ends {held:,} bytes into a {part} of {needed:,}. "
                "It was cut short, or its writer was never closed."
            )
    except _Damage as damage:
        raise RecordError(str(damage), path, record, offset) from None
