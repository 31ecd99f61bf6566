"""One learner's marks, from the reports on all their notebooks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tfrecord_course.classroom.grading._lessons import Lesson
from tfrecord_course.classroom.grading._shell import Mark, Report
from tfrecord_course.classroom.grading._submissions import Submission, Work
from tfrecord_course.lessons.checker import Result

_RANKS = {"not attempted": 0, "crashed": 1, "wrong": 1, "passed": 2}


@dataclass(frozen=True)
class Marked:
    """All that the sheets and the feedback page say of a learner."""

    work: Work
    marks: Mapping[str, Mark]  # by exercise id, the unknown ones last
    troubles: Sequence[tuple[str, str]]  # (what befell a cell, its code)

    def points(self, lesson: Lesson) -> int:
        return sum(self.marks[key].result.status == "passed" for key in lesson.functions)


def combine(work: Work, lessons: Sequence[Lesson], reports: Mapping[Submission, Report]) -> Marked:
    marks = {key: _best(key, work, reports) for lesson in lessons for key in lesson.functions}
    for key, name in work.unknown.items():
        detail = f"{name} has an unknown exercise, {key}, which is not marked."
        marks[key] = Mark(Result(key, "not attempted", detail))
    shown = {mark.code for mark in marks.values() if "The answer's cell" in mark.result.detail}
    troubles = [
        (f"In {submission.name}, this cell {trouble}", submission.cells[place].source)
        for submission in work.submissions
        for place, trouble in reports[submission].troubles.items()
        if submission.cells[place].source not in shown
    ]
    return Marked(work, marks, troubles)


def _best(key: str, work: Work, reports: Mapping[Submission, Report]) -> Mark:
    """A pass in any notebook counts. Otherwise the latest attempt does."""
    found = [(s.name, reports[s].marks[key]) for s in work.submissions if key in s.functions]
    if not found:
        others = [f"\nPassed over {name}: {why}." for name, why in work.passed_over[:3]]
        return Mark(Result(key, "not attempted", "No notebook for this lesson." + "".join(others)))
    name, mark = max(reversed(found), key=lambda item: _RANKS[item[1].result.status])
    if len(found) == 1:
        return mark
    detail = f"{mark.result.detail}\nMarked from {name}, one of {len(found)}."
    return replace(mark, result=replace(mark.result, detail=detail))
