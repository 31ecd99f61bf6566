"""One learner's marks, from the reports on all their notebooks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tfrecord_course.classroom.grading._lessons import Lesson
from tfrecord_course.classroom.grading._submissions import Submission, Work
from tfrecord_course.lessons.checker import Exercise, Result

_RANKS = {"not attempted": 0, "crashed": 1, "wrong": 1, "passed": 2}


@dataclass(frozen=True)
class Mark:
    """A verdict, and the cell that it is about."""

    result: Result
    code: str = ""


@dataclass(frozen=True)
class Report:
    """What came of a notebook."""

    marks: Mapping[str, Mark]
    troubles: Mapping[int, str]  # what befell the learner's cells
    is_doubtful: bool  # whether a notebook that ran at the same time could be to blame


@dataclass(frozen=True)
class Marked:
    """All that the sheets and the feedback page say of a learner."""

    work: Work
    marks: Mapping[str, Mark]  # by exercise id, the unknown ones last
    troubles: Sequence[tuple[str, str]]  # (what befell a cell, its code)
    worth: Mapping[str, int]  # the points for a pass

    def points(self, *lessons: Lesson) -> int:
        keys = [key for lesson in lessons for key in lesson.functions]
        return sum(self.worth[key] for key in keys if self.marks[key].result.status == "passed")

    def most(self, *lessons: Lesson) -> int:
        return sum(self.worth[key] for lesson in lessons for key in lesson.functions)


def combine(
    work: Work, exercises: Mapping[str, Exercise], reports: Mapping[Submission, Report]
) -> Marked:
    marks = {key: _best(key, work, reports) for key in exercises}
    for key, name in work.unknown.items():
        detail = f"{name} has an unknown exercise, {key}, which is not marked."
        marks[key] = Mark(Result(key, "not attempted", detail))
    troubles = [
        (f"In {submission.name}, this cell {trouble}", submission.cells[place].source)
        for submission in work.submissions
        for place, trouble in reports[submission].troubles.items()
    ]
    return Marked(work, marks, troubles, {key: x.points for key, x in exercises.items()})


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
