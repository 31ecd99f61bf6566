"""Exercises for 11_debugging."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tfrecord_course.lessons.checker import (
    Answer,
    Case,
    Exercise,
    Failure,
    Unexpected,
    close,
    expect,
)
from tfrecord_course.lessons.exercises._fixtures import elements, record, write


def read_any(path: str) -> list[bytes]:
    with open(path, "rb") as file:
        start = file.read(3)
    compression = "GZIP" if start == b"\x1f\x8b\x08" else ""
    return list(tf.data.TFRecordDataset(path, compression).as_numpy_iterator())


def read_any_starter(path: str) -> list[bytes]:
    compression = "GZIP" if path.endswith(".gz") else ""
    return list(tf.data.TFRecordDataset(path, compression).as_numpy_iterator())


def _read(answer: Answer, path: str, compression: str) -> Any:
    try:
        return answer(path)
    except tf.errors.DataLossError as error:
        # The file is whole, so this says which way it was misread.
        error.add_note(f"The file is {compression or 'plain'}.")
        raise


def _named(path: Path, compression: str, payloads: list[bytes], special: str = "") -> Case:
    given = f"a {compression or 'plain'} file called {path.name}"
    given += f", which starts {Path(write(path, payloads, compression)).read_bytes()[:3]!r}"
    return Case((str(path), compression), payloads, given, special)


CHANGE = Exercise(
    "11.1",
    read_any,
    lambda folder: [
        _named(folder / "a.tfrecord.gz", "GZIP", [b"one", "둘".encode()]),
        _named(folder / "b.tfrecord", "GZIP", [b"", b"three"], "a GZIP file with a plain name"),
        _named(folder / "c.tfrecord.gz", "", [b"x" * 31], "a plain file with a GZIP name"),
        _named(folder / "d.tfrecord", "", [], "the file is empty"),
        _named(folder / "e.tfrecord", "", [b"x" * 0x8B1F], "a plain file that starts 1f 8b"),
    ],
    hints=[
        "A name can lie. What does the file itself start with?",
        "Open it in binary mode. GZIP starts with the three bytes b'\\x1f\\x8b\\x08'.",
    ],
    starter=read_any_starter,
    observe=_read,
    errors={
        r"The file is GZIP": (
            'This GZIP file is not read as "GZIP". Its name is no guide: compare its first three '
            "bytes, as bytes, with b'\\x1f\\x8b\\x08'."
        ),
        r"The file is plain": (
            "This plain file is read as compressed. Its name is no guide, and its first length "
            "can begin 1f or 1f 8b: compare three bytes with b'\\x1f\\x8b\\x08'."
        ),
        r"UnicodeDecodeError": 'A record file is not text. Open it with "rb".',
        r"IndexError": "An empty file has no first byte. Compare a slice, or use startswith.",
        r"startswith first arg must be bytes": "The file gives bytes, so compare them with b'...'.",
    },
)


def find_losses(counts: dict[str, int]) -> dict[str, int]:
    losses = {}
    for path, written in counts.items():
        readable = 0
        try:
            for _ in tf.data.TFRecordDataset(path):
                readable += 1
        except tf.errors.DataLossError:
            pass  # the reader gets no further, so the count is final
        if readable < written:
            losses[path] = written - readable
    return losses


_FRAME = 20  # the bytes that a payload of four takes in a file


def _damaged(data: bytes, harm: str, readable: int) -> bytes:
    start = readable * _FRAME
    if harm == "a flipped byte":
        return data[: start + 13] + bytes([data[start + 13] ^ 1]) + data[start + 14 :]
    if harm == "a cut inside a record":
        return data[: start + 14]
    return data[:start]


def _losses(answer: Answer, folder: Path, files: dict[str, tuple[int, str, int]]) -> Any:
    folder.mkdir()
    for name, (written, harm, readable) in files.items():
        data = Path(write(folder / name, [b"1234"] * written)).read_bytes()
        (folder / name).write_bytes(_damaged(data, harm, readable))
    losses = answer({str(folder / name): written for name, (written, _, _) in files.items()})
    return {os.path.basename(path): n for path, n in expect(losses, dict, "a dict").items()}


def _files(folder: Path, **files: tuple[int, str, int]) -> Case:
    """Each file is (records written, harm, records before the harm)."""
    losses = {name: written - left for name, (written, harm, left) in files.items() if harm}
    given = "; ".join(
        f"{name}: {written} records, " + (f"{harm} after {left} good ones" if harm else "whole")
        for name, (written, harm, left) in files.items()
    )
    return Case((folder, files), losses, given or "no files")


def _loss_faults(seen: Failure) -> Iterator[str]:
    _, files = seen.arguments
    for name, (written, harm, left) in files.items():
        got = seen.got.get(name)
        if got == seen.expected.get(name):
            continue
        if not harm:
            yield f"The whole file {name} is listed. Only damaged files belong in the result."
        elif got is None and harm == "a clean cut":
            yield f"File {name} is missed. A cut between records raises no error: compare counts."
        elif got is None:
            yield f"File {name}, which has {harm}, is missed."
        elif got == left:
            yield f"For {name}, {got} is how many records are left, not how many are lost."
        elif got == left - written:
            yield "The losses are negative. Subtract what can be read from what was written."
        elif got == written:
            yield f"All of {name} counts as lost, though {left} records come before the damage."
        elif got == 1:
            yield f"For {name}, only one record counts as lost. The reader gets none after it."
        else:
            yield f"For {name}, it counts as if {written - got} could be read, and {left} can."
        return


WRITE = Exercise(
    "11.2",
    find_losses,
    lambda folder: [
        _files(folder / "1", a=(10, "", 10), b=(10, "a flipped byte", 3)),
        _files(folder / "2", c=(12, "a clean cut", 8), d=(5, "", 5)),
        _files(folder / "3", e=(9, "a cut inside a record", 2), f=(4, "a flipped byte", 0)),
        _files(folder / "4", g=(6, "a clean cut", 0), h=(0, "", 0)),
        _files(folder / "5"),
    ],
    hints=[
        "Some damage raises an error and some does not. Counting what can be read finds both.",
        "Count each file's records in a loop, inside try, and catch tf.errors.DataLossError. "
        "Then keep the files whose count falls short.",
    ],
    observe=_losses,
    diagnose=_loss_faults,
    errors={
        r"DataLossError": (
            "The reader's error is not caught, so a damaged file stops the search. Put the loop "
            "that reads in a try, and catch tf.errors.DataLossError."
        ),
        r"values to unpack": "A loop over a dict gives only its keys. Use counts.items().",
        r"dataset length is unknown": "A record file has no length. Count it in a loop.",
    },
)


def load_signals(pattern: str) -> tf.data.Dataset:
    def parse(serialized: tf.Tensor) -> tf.Tensor:
        spec = {"signal": tf.io.FixedLenFeature([], tf.string)}
        row = tf.io.parse_single_example(serialized, spec)
        return tf.io.decode_raw(row["signal"], tf.float64)

    files = tf.data.Dataset.list_files(pattern, shuffle=False)
    signals = tf.data.TFRecordDataset(files).map(parse)
    signals = signals.map(lambda signal: signal * 1000)
    return signals


def load_signals_starter(pattern: str) -> tf.data.Dataset:
    def parse(serialized: tf.Tensor) -> tf.Tensor:
        spec = {"signal": tf.io.FixedLenFeature([], tf.string)}
        row = tf.io.parse_single_example(serialized, spec)
        return tf.io.decode_raw(row["signal"], tf.float32)

    files = tf.io.gfile.glob(pattern)
    signals = tf.data.TFRecordDataset(files).map(parse)
    signals.map(lambda signal: signal * 1000)
    return signals


def _signals(answer: Answer, folder: Path, files: list[list[list[float]]]) -> Any:
    folder.mkdir()
    write(folder / "other.txt", [record(signal=[np.array([9.0]).tobytes()])])
    for number, signals in enumerate(files):
        records = [record(signal=[np.array(signal).tobytes()]) for signal in signals]
        write(folder / f"{number}.tfrecord", records)
    try:
        got = elements(answer(str(folder / "*.tfrecord")))
    except (Unexpected, NameError):  # no error that the learner meant to raise
        raise
    except Exception:
        if files:
            raise
        return "an error"
    # The task gives the files no order.
    return sorted(got, key=np.size) if len(files) > 1 else got


def _volts(folder: Path, files: list[list[list[float]]], special: str = "") -> Case:
    expected = [np.array(signal) * 1000 for signals in files for signal in signals]
    return Case((folder, files), expected, f"files that hold the signals {files}", special)


def _signal_faults(seen: Failure) -> Iterator[str]:
    _, files = seen.arguments
    if not files:
        yield "A pattern that matches nothing raises no error. Dataset.list_files would."
        return
    if len(seen.got) < len(seen.expected) and len(files) > 1:
        yield f"There are {len(seen.got)} of {len(seen.expected)} signals. Read all the files."
    if len(seen.got) != len(seen.expected):
        return
    right, got = seen.expected[0], seen.got[0]
    if got.size > right.size:
        yield "Each value falls apart into several. NumPy's usual float is float64."
    elif got.dtype != right.dtype:
        yield f"The signals are {got.dtype}. They should be float64 throughout."
    elif close(right / 1000, got):
        yield "The signals are still in volts. map returns a new dataset, which has to be kept."


REPAIR = Exercise(
    "11.3",
    load_signals,
    lambda folder: [
        _volts(folder / "a", [[[0.5, 2.0], [], [-1.0]]]),
        _volts(folder / "b", [[[1.0]], [[2.0, 3.0], [4.0, 5.0, 6.0]]], "two files match"),
        Case((folder / "c", []), "an error", "a pattern that matches no file"),
    ],
    hints=[
        "Each fault is one of this lesson's silent cases. Read the function a line at a time.",
        "Make an empty glob raise (Dataset.list_files does), decode as tf.float64, and keep "
        "the result of the last map.",
    ],
    starter=load_signals_starter,
    observe=_signals,
    diagnose=_signal_faults,
    errors={
        r"NotFoundError.*\*": "TFRecordDataset takes names, not a pattern. Expand it first.",
    },
)
