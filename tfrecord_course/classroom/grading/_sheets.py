"""The grade sheet, the gradebook and the summary on the screen."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence

from tfrecord_course.classroom.grading._lessons import Lesson
from tfrecord_course.classroom.grading._marks import Marked

_BOM = "\ufeff"  # makes spreadsheets read non-ASCII names as UTF-8


def sheet(everyone: Sequence[Marked]) -> str:
    rows = [["learner", "exercise", "status", "detail"]]
    for marked in everyone:
        name = as_text(marked.work.learner.name)
        for key, mark in marked.marks.items():
            exercise = as_text(key) if key in marked.work.unknown else key
            detail = as_text(" ".join(mark.result.detail.splitlines()))
            rows.append([name, exercise, mark.result.status, detail])
    return _BOM + _csv(rows)


def gradebook(everyone: Sequence[Marked], lessons: Sequence[Lesson]) -> str:
    """In the form that the class's platform imports; or else with points by lesson."""
    platform, most = _platform(everyone), everyone[0].most(*lessons)
    totals = [
        (as_text(x.work.learner.name), x.work.learner.id, x.points(*lessons)) for x in everyone
    ]
    if platform == "Canvas":  # whose reader is not told of a byte-order mark
        title = "Lesson " + ", ".join(lesson.number for lesson in lessons)
        header = ["Student", "ID", "Section", title]
        return _csv([header, *([name, key, "", points] for name, key, points in totals)])
    if platform == "Moodle":  # with no date, it keeps a grade that was given there
        header = ["Identifier", "Full name", "Grade", "Maximum Grade", "Last modified (grade)"]
        lines = [[f"Participant {key}", name, points, most, "-"] for name, key, points in totals]
        return _BOM + _csv([header, *lines])
    columns = [f"lesson {lesson.number} (of {everyone[0].most(lesson)})" for lesson in lessons]
    rows: list[Sequence[object]] = [["learner", "id", *columns, f"total (of {most})", "late"]]
    for marked, (name, key, total) in zip(everyone, totals, strict=True):
        late = "late" if marked.work.learner.late else ""
        rows.append([name, key, *map(marked.points, lessons), total, late])
    return _BOM + _csv(rows)


def destination(everyone: Sequence[Marked], lessons: Sequence[Lesson]) -> str:
    """What to do with the gradebook."""
    platform, most = _platform(everyone), everyone[0].most(*lessons)
    if not platform:
        return "No platform can import it, since the files' names hold no learners' ids."
    others = ", ".join(x.work.learner.name for x in everyone if not x.work.learner.platform)
    by_hand = f" Enter these by hand, since they have no id: {others}." if others else ""
    return f"Import it into {platform}. Full marks are {most} points.{by_hand}"


def _platform(everyone: Sequence[Marked]) -> str:
    platforms = {marked.work.learner.platform for marked in everyone} - {""}
    return platforms.pop() if len(platforms) == 1 else ""


def _csv(rows: Sequence[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue()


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
