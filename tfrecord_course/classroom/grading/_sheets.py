"""The grade sheet, the gradebook and the summary on the screen."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tfrecord_course.classroom.grading._lessons import Lesson
from tfrecord_course.classroom.grading._marks import Marked

# How each kind of file begins, by which one from an earlier run is known.
SHEET, GRADEBOOK = '"learner","exercise"', '"learner","id"'


def write_sheet(path: Path, everyone: Sequence[Marked]) -> None:
    rows = [["learner", "exercise", "status", "detail"]]
    for marked in everyone:
        name = as_text(marked.work.learner.name)
        for key, mark in marked.marks.items():
            exercise = as_text(key) if key in marked.work.unknown else key
            detail = as_text(" ".join(mark.result.detail.splitlines()))
            rows.append([name, exercise, mark.result.status, detail])
    _write(path, rows)


def write_gradebook(path: Path, everyone: Sequence[Marked], lessons: Sequence[Lesson]) -> None:
    columns = [f"lesson {lesson.number} (of {len(lesson.functions)})" for lesson in lessons]
    most = sum(len(lesson.functions) for lesson in lessons)
    rows = [["learner", "id", *columns, f"total (of {most})", "late"]]
    for marked in everyone:
        learner = marked.work.learner
        points = [marked.points(lesson) for lesson in lessons]
        late = "late" if learner.late else ""
        rows.append([as_text(learner.name), learner.id, *map(str, [*points, sum(points)]), late])
    _write(path, rows)


def _write(path: Path, rows: Sequence[Sequence[str]]) -> None:
    partial = path.with_name(path.name + ".partial")
    # The byte-order mark makes spreadsheets read non-ASCII names as UTF-8.
    with partial.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
    partial.replace(path)


def as_text(text: str) -> str:
    """Guard what a spreadsheet would take for a formula, a number, a date or a truth value."""
    risky = re.match(r"\s*([=+\-@.\d]|(true|false)\s*$|[a-z]{3,9}[ -]\d+$)|[\t\r]", text, re.I)
    return f"'{text}" if risky else text


def summarise(everyone: Sequence[Marked], lessons: Sequence[Lesson]) -> None:
    statuses = ("passed", "wrong", "crashed", "not attempted")
    tally: dict[str, Counter[str]] = {
        key: Counter(marked.marks[key].result.status for marked in everyone)
        for lesson in lessons
        for key in lesson.functions
    }
    width = max(len(key) for key in ["exercise", *tally])
    print(f"\nHardest first:\n{'exercise':{width}}  " + "  ".join(statuses))
    for key, count in sorted(
        tally.items(), key=lambda item: (-item[1]["wrong"] - item[1]["crashed"], item[1]["passed"])
    ):
        print(f"{key:{width}}  " + "  ".join(f"{count[s]:{len(s)}}" for s in statuses))
