"""Exercises for 02_writing."""

import os
import struct
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tensorflow as tf

from tfrecord_course.lessons.checker import (
    Answer,
    Case,
    Exercise,
    Facts,
    Failure,
    Unexpected,
    of_items,
)
from tfrecord_course.lessons.exercises._fixtures import payloads_in, write

_PAYLOADS = [b"krill", "펭귄".encode(), b"", b"ice"]


def recompress(source: str, target: str) -> None:
    with tf.io.TFRecordWriter(target, "GZIP") as writer:
        for payload in tf.data.TFRecordDataset(source, "ZLIB"):
            writer.write(payload.numpy())


def recompress_starter(source: str, target: str) -> None:
    with tf.io.TFRecordWriter(target) as writer:
        for payload in tf.data.TFRecordDataset(source):
            writer.write(payload.numpy())


def _target_file(answer: Answer, source: str) -> Facts:
    target = Path(f"{source}.out")
    answer(source, str(target))
    if not target.exists():
        raise Unexpected("no file at target", "Nothing opens a writer on target.")
    compression = {b"\x1f\x8b": "GZIP", b"\x78\x9c": "ZLIB"}.get(target.read_bytes()[:2], "")
    try:
        records = payloads_in(target, compression)
    except tf.errors.DataLossError:
        raise Unexpected("a target that cannot be read as records") from None
    return Facts(compression=compression or "none", records=records)


def _recompress_faults(seen: Failure) -> Iterator[str]:
    if seen.got["compression"] == "none":
        yield 'The target is not compressed. The writer has to be told "GZIP", in capitals.'
    if seen.got["compression"] == "ZLIB":
        yield "The target is ZLIB, like the source. It should be GZIP."
    yield from of_items(seen.expected["records"], seen.got["records"], "records")
    if seen.got["records"] and not set(seen.got["records"]) & set(seen.expected["records"]):
        yield "The records' bytes are changed on the way. Write payload.numpy() as it is."


CHANGE = Exercise(
    "02.1",
    recompress,
    lambda folder: [
        Case(
            (write(folder / str(index), payloads, "ZLIB"),),
            Facts(compression="GZIP", records=payloads),
            f"a ZLIB file of {len(payloads)} records",
        )
        for index, payloads in enumerate([_PAYLOADS, [b"y", b"\xff" * 300, b"y"], []])
    ],
    hints=[
        "Neither the reader nor the writer guesses the compression. Each has to be told.",
        'Both take it as their second argument, in capitals: "ZLIB" or "GZIP".',
    ],
    starter=recompress_starter,
    observe=_target_file,
    diagnose=_recompress_faults,
    errors={
        r"DataLossError": 'The source is ZLIB, so the reader has to be told "ZLIB", in capitals.',
        r"compression_type.*(zlib|gzip)|(zlib|gzip).*compression_type": (
            'The names are written in capitals: "ZLIB" and "GZIP".'
        ),
        r"TFRecordWriter.*unexpected keyword": 'The writer calls that argument options="GZIP".',
        r"TypeError: write\(\).*Tensor": "The writer takes bytes. Give it payload.numpy().",
        r"cannot be read as records": (
            "The target's bytes are not framed records under one layer of compression. "
            'Write each payload with a TFRecordWriter that is told "GZIP".'
        ),
    },
)


def record_offsets(data: bytes) -> list[int]:
    offsets = []
    position = 0
    while position < len(data):
        offsets.append(position)
        length = struct.unpack("<Q", data[position : position + 8])[0]
        position += 8 + 4 + length + 4
    return offsets


def _framed(path: Path, lengths: list[int], offsets: list[int], special: str = "") -> Case:
    data = Path(write(path, [b"x" * length for length in lengths])).read_bytes()
    given = f"the bytes of a file whose payloads have the lengths {lengths}"
    return Case((data,), offsets, given, special)


def _offset_faults(seen: Failure) -> Iterator[str]:
    [data], right, got = seen.arguments, seen.expected, list(seen.got)
    ends = [*right[1:], len(data)]
    if not data:
        yield "An empty file has no frames, not even one at 0."
    elif got == [*right, len(data)]:
        yield "The end of the file is listed too, and no frame starts there."
    elif got == right[1:]:
        yield "The first frame, at 0, is left out. Note the position before you move."
    elif got == ends:
        yield "These are the positions at which the frames end. Note the position before you move."
    elif got == [offset + 12 for offset in right]:
        yield "These are the payloads' positions. A frame starts 12 bytes before its payload."
    elif got == [end - start - 16 for start, end in zip(right, ends, strict=True)]:
        yield "These are the payloads' lengths, not the frames' positions."
    elif len(got) > 1 and got[0] == 0 and (short := right[1] - got[1]):
        if short % 256 == 0:
            size = "one byte" if short % 65_536 else "two bytes"
            yield f'The jump fits only the first {size} of the length. It takes 8: "<Q".'
        else:
            yield _jump(got[1], right[1])
    elif len(got) > 2 and got == [index * right[1] for index in range(len(got))]:
        yield "Every jump is the same as the first. Read each frame's length at its own position."
    elif got == [0] and len(right) > 2:
        yield "It stops after the first frame. Is the length read as little-endian, in a loop?"


def _jump(got: int, right: int) -> str:
    return (
        f"The first jump is {got} bytes, not {right}. A frame is 8 bytes of length, a CRC of 4, "
        "the payload, and another CRC of 4."
    )


WRITE = Exercise(
    "02.2",
    record_offsets,
    lambda folder: [
        _framed(folder / "a", [5, 6, 0, 3], [0, 21, 43, 59]),
        _framed(folder / "b", [300, 1], [0, 316], "a length that needs more than one byte"),
        _framed(folder / "c", [70_000, 0], [0, 70_016], "a long record, and an empty last one"),
        _framed(folder / "d", [], [], "the file is empty"),
    ],
    hints=[
        "The first record starts at 0. Its first 8 bytes tell you how far to jump to the next.",
        'Read the length with struct.unpack("<Q", ...), then move on by 8 + 4 + length + 4.',
    ],
    diagnose=_offset_faults,
    errors={
        r"TypeError.*tuple": "struct.unpack returns a tuple. The length is its item [0].",
        r"error: unpack.*requires a buffer": (
            'The slice is not as long as the format needs. Either it is cut wrongly ("<Q" takes '
            "8 bytes), or a jump other than 8 + 4 + length + 4 led to the end of the data."
        ),
    },
)


def save(payloads: Iterable[bytes], path: str) -> None:
    partial = Path(path + ".partial")
    try:
        with tf.io.TFRecordWriter(str(partial)) as writer:
            for payload in payloads:
                writer.write(payload)
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def save_starter(payloads: Iterable[bytes], path: str) -> None:
    partial = Path(path + ".partial")
    try:
        with tf.io.TFRecordWriter(str(partial)) as writer:
            for payload in payloads:
                writer.write(payload)
    finally:
        os.replace(partial, path)


@contextmanager
def _watching(path: Path) -> Iterator[set[tuple[int, int]]]:
    """Collect the inode and size of the file at `path`, at every call that this thread makes."""
    states = set()

    def look(*_: Any) -> None:
        with suppress(OSError):
            status = os.stat(path)
            states.add((status.st_ino, status.st_size))

    sys.setprofile(look)
    try:
        yield states
    finally:
        sys.setprofile(None)


def _saved(answer: Answer, folder: Path, old: bool, payloads: list[bytes], error: Any) -> Facts:
    path = folder / "data"
    drafts: set[int] = set()

    def source() -> Iterator[bytes]:
        yield from payloads
        drafts.update(other.stat().st_ino for other in folder.iterdir() if other != path)
        if error:
            raise error

    folder.mkdir()
    if old:
        write(path, [b"old"])
    raised = False
    with _watching(path) as states:
        try:
            answer(source(), str(path))
        except Exception as caught:
            if caught is not error:
                raise
            raised = True
    size = path.stat().st_size if path.exists() else 0
    return Facts(
        {
            "the file holds": payloads_in(path) if path.exists() else "there is no file",
            "other files": sorted(other.name for other in folder.iterdir() if other != path),
            "the caller gets the error": raised,
            "renamed before it is whole": any(i in drafts and n < size for i, n in states),
        }
    )


def _streamed(answer: Answer, folder: Path, count: int) -> Facts:
    freed = 0
    all_held = False

    class Payload(bytes):
        def __del__(self) -> None:
            nonlocal freed
            freed += 1

    def source() -> Iterator[bytes]:
        nonlocal all_held
        for _ in range(count):
            yield Payload(b"x" * 100)
        all_held = freed == 0

    folder.mkdir()
    answer(source(), str(folder / "data"))
    written = len(payloads_in(folder / "data"))
    return Facts({"records written": written, "all in memory at once": all_held})


def _aftermath(answer: Answer, scenario: Answer, *arguments: Any) -> Facts:
    return scenario(answer, *arguments)


def _saving(folder: Path, old: bool, payloads: list[bytes], error: Exception | None = None) -> Case:
    before = [b"old"] if old else "there is no file"
    expected = {
        "the file holds": before if error else payloads,
        "other files": [],
        "the caller gets the error": bool(error),
        "renamed before it is whole": False,
    }
    given = "a file that holds [b'old']" if old else "no file at path yet"
    given += f", and a source that yields {payloads}"
    given += f" and then raises {type(error).__name__}" if error else ""
    return Case((_saved, folder, old, payloads, error), Facts(expected), given)


def _save_faults(seen: Failure) -> Iterator[str]:
    if "records written" in seen.got:
        if seen.got["all in memory at once"]:
            yield "All the payloads are in memory at once. Write each one as it comes."
        return
    failed, held = seen.expected["the caller gets the error"], seen.got["the file holds"]
    if held != seen.expected["the file holds"]:
        if failed and held == "there is no file":
            yield "After the error, the old file at path is gone."
        elif failed:
            yield (
                "After the error, path holds the unfinished work. Write to another name, and "
                "rename only when nothing went wrong."
            )
        elif held in ([b"old"], "there is no file"):
            yield "Nothing went wrong, yet the new records never reach path by a rename."
        else:
            yield from of_items(seen.expected["the file holds"], held, "records")
    if seen.got["other files"]:
        yield f"The partial file is left behind: {seen.got['other files'][0]}."
    if failed and not seen.got["the caller gets the error"]:
        yield "The error is swallowed. The caller needs it, so raise it again."
    if seen.got["renamed before it is whole"]:
        yield "The file is renamed before the writer has closed it. Rename after the with block."


REPAIR = Exercise(
    "02.3",
    save,
    lambda folder: [
        _saving(folder / "a", True, _PAYLOADS),
        _saving(folder / "b", True, [b"new"], ConnectionError("the source stopped")),
        _saving(folder / "c", True, [], Exception("the source stopped")),
        _saving(folder / "d", False, [b"new"], ValueError("the source stopped")),
        _saving(folder / "e", False, [b"new"]),
        _saving(folder / "f", True, []),
        Case(
            (_streamed, folder / "g", 20_000),
            Facts({"records written": 20_000, "all in memory at once": False}),
            "a source of 20,000 payloads",
        ),
    ],
    hints=[
        "A finally block runs whether or not there was an error. Should the rename?",
        "Rename as the last step inside try, after the with block. In finally, delete the partial "
        "file if it is still there: partial.unlink(missing_ok=True).",
    ],
    starter=save_starter,
    observe=_aftermath,
    diagnose=_save_faults,
    errors={
        r"FileNotFoundError.*' -> '": "The rename runs when the partial file is no longer there.",
        r"FileNotFoundError.*\.partial'.*(unlink|remove)": (
            "The partial file is deleted when it is already gone, as it is after a rename. "
            "Use unlink(missing_ok=True)."
        ),
        r"FileNotFoundError.*(unlink|remove)": "It deletes a file that is not there.",
        r"'str' object has no attribute 'unlink'": "A str has no unlink. Make a Path of it first.",
        r"\nline \d+, in \w+: raise \w": "The caller gets a new error. A bare raise passes it on.",
    },
)
