"""The project's first two stages: choosing the rows, and splitting them."""

import csv
import random
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from unittest import mock

import numpy as np
import tensorflow as tf
from PIL import Image

from tfrecord_course.lessons.checker import Answer, Between, Case, Exercise, Facts, Failure, expect

_ID = 4_006_381_000_000


def usable_rows(folder: Path) -> list[dict]:
    with open(folder / "labels.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    said: dict[str, set] = {}
    for row in rows:
        said.setdefault(row["id"], set()).add(row["digit"])
    kept = {}
    for row in rows:
        if row["digit"].isdigit() and len(said[row["id"]]) == 1:
            try:
                with Image.open(folder / "scans" / row["file"]) as image:
                    image.load()
            except OSError:
                continue
            numbers = {"id": int(row["id"]), "digit": int(row["digit"])}
            kept[row["id"]] = row | numbers
    return list(kept.values())


def _cleaned(answer: Answer, folder: Path) -> list[dict]:
    rows = expect(answer(folder), list, "a list of dicts")
    return [expect(row, dict, "a dict for each row") for row in rows]


def _tables(root: Path) -> list[Case]:
    noise = np.random.default_rng(0).integers(0, 256, (40, 40), np.uint8)

    def case(lines: list[tuple[int, str, str]], kept: list[int], special: str = "") -> Case:
        """A line is a scan's number, its digit, and the kind of file that it has."""
        folder = root / str(len(list(root.iterdir())))
        (folder / "scans").mkdir(parents=True)
        Image.fromarray(noise).save(folder / "scans" / "0-in-no-row.png")
        rows = []
        for number, digit, kind in lines:
            path = folder / "scans" / f"{_ID + number}.{kind[-3:]}"
            if not kind.startswith("missing"):
                Image.fromarray(noise).save(path)
            if kind.startswith("cut"):
                path.write_bytes(path.read_bytes()[:-200])
            rows.append({"id": _ID + number, "file": path.name, "form": "F0007", "digit": digit})
        text = "\n".join(["id,file,form,digit", *(",".join(map(str, r.values())) for r in rows)])
        (folder / "labels.csv").write_text(text + "\n")
        expected = [rows[place] | {"digit": int(lines[place][1])} for place in kept]
        return Case((folder,), expected, f"a folder with this table:\n{text}", special)

    good = (9, "3", "png")
    return [
        case([good, (2, "7", "jpg")], [0, 1]),
        case([(1, "", "png"), good, (2, "0", "png"), (3, "?", "png")], [1, 2], "two lack a digit"),
        case([(1, "5", "missing png"), good], [1], "the first row's file is not there"),
        case([(1, "5", "cut jpg"), good, (2, "5", "cut png")], [1], "two files are cut short"),
        case([good, (1, "5", "png"), good], [0, 1], "a row comes twice"),
        case([(1, "5", "png"), good, (1, "6", "png")], [1], "one scan is given two digits"),
    ]


def _clean_faults(seen: Failure) -> Iterator[str]:
    [folder] = seen.arguments
    with open(folder / "labels.csv", newline="") as file:
        table = list(csv.DictReader(file))
    right, got = ([row["file"] for row in rows] for rows in (seen.expected, seen.got))
    for name in dict.fromkeys(row["file"] for row in table):
        digits = {row["digit"] for row in table if row["file"] == name}
        if name in right and name not in got:
            if digits == {"0"}:
                yield "The row whose digit is 0 is lost. In an if, 0 counts as false."
            elif len(table) > len({row["file"] for row in table}):
                yield "A scan whose rows agree is dropped. It should be kept, once."
        elif name in right and got.count(name) > 1:
            yield "A row that comes twice is kept twice."
        elif name in got and name not in right:
            if len(digits) > 1:
                yield "A scan with two different digits is kept. Nothing says which is right."
            elif not digits.pop().isdigit():
                yield "A row without a digit is kept."
            elif not (folder / "scans" / name).exists():
                yield "A row whose file is missing is kept."
            else:
                yield "A file that is cut short is kept. Only decoding all its pixels finds that."
            return
    if right != got and sorted(right) == sorted(got):
        yield "The rows are not in the table's order."
    elif right == got and any(isinstance(r[key], str) for r in seen.got for key in ("id", "digit")):
        yield "The csv module gives only text. Make ints of id and digit."


CLEAN = Exercise(
    "17.1",
    usable_rows,
    _tables,
    hints=[
        "csv.DictReader gives a dict of texts for each row. Go through the rows twice: first note "
        "which digits each id is given, and then choose.",
        "To test a file, decode it inside try. Pillow's Image.open(path).load() raises OSError for "
        "a missing file and for a damaged one.",
    ],
    observe=_cleaned,
    diagnose=_clean_faults,
    errors={
        r"invalid literal for int|cannot convert float NaN": (
            "Some rows have no digit. Test the text before you make an int of it."
        ),
        r"(FileNotFoundError|NotFoundError).*scans": (
            "A row's file is missing. Leave that row out, and carry on."
        ),
        r"truncated|jpeg::Uncompress|Invalid PNG": (
            "A file is cut short. Catch the error, leave that row out, and carry on."
        ),
    },
    points=2,
)


def split_rows(rows: list[dict]) -> tuple[list[dict], list[dict]]:
    training: list[dict] = []
    validation: list[dict] = []
    for row in rows:
        bucket = tf.strings.to_hash_bucket_fast(row["form"], 5)
        (validation if bucket == 0 else training).append(row)
    return training, validation


def _sides(answer: Answer, rows: list[dict]) -> list[list[dict]]:
    pair = expect(answer([row.copy() for row in rows]), tuple | list, "(training, validation)")
    return [expect(side, list, "a list of rows for each side") for side in pair]


def _another_start(names: set[str]) -> AbstractContextManager:
    """Python's own hash of a text is new at each start. Make it so now, for these names only."""
    usual = hash

    def salted(value: object) -> int:
        return usual(f"{value}!" if isinstance(value, str) and value in names else value)

    return mock.patch("builtins.hash", salted)


def _split(answer: Answer, rows: list[dict]) -> Facts:
    training, validation = _sides(answer, rows)
    forms = [{row["form"] for row in side} for side in (training, validation)]
    fewer = random.Random(0).sample(rows, len(rows) * 2 // 3)
    changed = {row["form"] for row in _sides(answer, fewer)[1]} ^ forms[1]
    with _another_start({row["form"] for row in rows}):
        restarted = _sides(answer, rows)[1]
    return Facts(
        each_row_once=sorted(r["id"] for r in training + validation) == sorted(range(len(rows))),
        forms_on_both_sides=len(forms[0] & forms[1]),
        share_in_validation=len(validation) / len(rows),
        digits_in_validation=len({row["digit"] for row in validation}),
        forms_that_change_sides=len(changed & {row["form"] for row in fewer}),
        same_after_a_restart={row["form"] for row in restarted} == forms[1],
    )


def _forms(count: int, first: int, special: str = "") -> Case:
    # Not a seed that a learner would choose: their shuffle would then undo ours.
    numbers = random.Random(f"forms from {first}").sample(range(first, first + count), count)
    scans = [(n, place * 10 // count) for place, n in enumerate(numbers) for _ in range(1 + n % 3)]
    rows = [
        {"id": place, "file": f"{place}.png", "form": f"F{number:04d}", "digit": digit}
        for place, (number, digit) in enumerate(scans)
    ]
    expected = Facts(
        each_row_once=True,
        forms_on_both_sides=0,
        share_in_validation=Between(0.12, 0.28),
        digits_in_validation=10,
        forms_that_change_sides=0,
        same_after_a_restart=True,
    )
    given = f"{len(rows)} rows of {count} forms, sorted by digit; then two thirds of them, shuffled"
    return Case((rows,), expected, given, special)


def _split_faults(seen: Failure) -> Iterator[str]:
    got = seen.got
    if not got["each_row_once"]:
        yield "Some rows are lost, or are on both sides."
    if got["forms_on_both_sides"]:
        yield "Scans of one form are on both sides, which is a leak. Let the form decide."
    if got["share_in_validation"] > 0.7:
        yield "Most rows are in validation. Training comes first, and has four fifths."
    elif got["share_in_validation"] not in seen.expected["share_in_validation"]:
        yield f"Validation has {got['share_in_validation']:.0%} of the rows, not about a fifth."
    elif got["digits_in_validation"] < 10:
        yield "Validation lacks some digits. The table is sorted, so do not split it by position."
    elif got["forms_that_change_sides"] and not got["forms_on_both_sides"]:
        yield "A form's side depends on the other rows, or on chance. Lesson 04's hash would not."
    elif not got["same_after_a_restart"] and not got["forms_on_both_sides"]:
        yield "Python's own hash() is different at each start. Use a stable one, as in lesson 04."


SPLIT = Exercise(
    "17.2",
    split_rows,
    lambda _: [_forms(600, 0), _forms(700, 3_000, "other forms")],
    hints=[
        "Which column says that two scans show the same handwriting? Lesson 04 has a way to turn a "
        "name into a side.",
        'Send a row to validation if tf.strings.to_hash_bucket_fast(row["form"], 5) == 0.',
    ],
    observe=_split,
    diagnose=_split_faults,
    points=2,
)
