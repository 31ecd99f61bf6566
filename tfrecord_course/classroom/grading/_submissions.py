"""From a learner's files to their notebooks, with a word on everything that is passed over."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tfrecord_course.classroom.grading import _lessons, _notebooks
from tfrecord_course.classroom.grading._archives import Entry
from tfrecord_course.classroom.grading._learners import Learner, is_notebook
from tfrecord_course.classroom.grading._lessons import Lesson
from tfrecord_course.classroom.grading._notebooks import Cell


@dataclass(frozen=True, eq=False)
class Submission:
    """One notebook, or the reason that it cannot be read."""

    name: str
    lessons: Sequence[Lesson]
    cells: Sequence[Cell] = ()
    beside: Mapping[str, Path] = field(default_factory=dict)  # files that its code may open
    problem: str = ""

    @property
    def functions(self) -> dict[str, str]:
        return {key: name for lesson in self.lessons for key, name in lesson.functions.items()}

    def is_own(self, cell: Cell) -> bool:
        """Whether the learner added or changed a cell."""
        return bool(cell.source.strip()) and not any(x.wrote(cell) for x in self.lessons)


@dataclass
class Work:
    """All that one learner handed in."""

    learner: Learner
    submissions: list[Submission] = field(default_factory=list)  # the oldest first
    unknown: dict[str, str] = field(default_factory=dict)  # the file of each unknown exercise id
    passed_over: list[tuple[str, str]] = field(default_factory=list)  # (file, why)


def collect(learner: Learner, lessons: Sequence[Lesson]) -> Work:
    work = Work(learner)
    # Canvas gives all its files one date, and numbers a learner's uploads in order.
    for entry in sorted(learner.files, key=lambda e: (e.modified, _naturally(e.name))):
        if entry.path or entry.problem:
            _take(entry, work, lessons)
    return work


def _naturally(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def _take(entry: Entry, work: Work, lessons: Sequence[Lesson]) -> None:
    own_path = work.learner.files[entry]
    name = str(own_path) if own_path.parts else entry.parts[-1]
    data = b""
    try:
        if entry.path is None:
            raise ValueError(entry.problem)
        if is_notebook(name) or own_path.suffix.lower() in ("", ".json", ".txt"):
            data = entry.path.read_bytes()
        notebook = _notebooks.read(data)
    except (OSError, ValueError) as error:
        if not is_notebook(name):
            work.passed_over.append((name, entry.problem or "it is not a notebook"))
        elif held := _lessons.of_damaged(name, data, lessons):
            problem = f"{name} cannot be read as a notebook ({error})."
            work.submissions.append(Submission(name, held, problem=problem))
        else:
            work.passed_over.append((name, f"it cannot be read as a notebook ({error})"))
        return
    known = {key for lesson in lessons for key in lesson.functions}
    work.unknown |= {key: name for key in _lessons.ids_in(notebook) if key not in known}
    if held := _lessons.held_by(notebook, lessons):
        work.submissions.append(
            Submission(name, held, notebook.cells, _beside(entry, work.learner))
        )
    else:
        work.passed_over.append((name, "it holds no known exercise"))


def _beside(notebook: Entry, learner: Learner) -> dict[str, Path]:
    folder = learner.files[notebook].parent
    return {
        str(own.relative_to(folder)): entry.path
        for entry, own in learner.files.items()
        if entry.path and own.parts and own.is_relative_to(folder) and not is_notebook(own.name)
    }
