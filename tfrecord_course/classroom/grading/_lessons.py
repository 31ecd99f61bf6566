"""The lessons as grading knows them, and which of them a notebook holds."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from tfrecord_course.classroom.grading import _notebooks
from tfrecord_course.classroom.grading._notebooks import Cell, Notebook
from tfrecord_course.lessons import course
from tfrecord_course.lessons.checker import Exercise


@dataclass(frozen=True)
class Lesson:
    """One of the course's notebooks, or a teacher's exercises whose ids begin alike."""

    number: str  # what the ids have before the dot
    functions: Mapping[str, str]  # each answer's name, by exercise id
    stem: str = ""
    title: str = ""
    setup: str = ""
    shipped: frozenset[str] = frozenset()  # the fingerprints of cells that today's lesson has

    def wrote(self, cell: Cell) -> bool:
        return cell.fingerprint in self.shipped


def of_course() -> list[Lesson]:
    """Every notebook of the course, with or without exercises. This needs no TensorFlow."""
    return [_shipped(path) for path in course.select()]


def _shipped(path: Path) -> Lesson:
    notebook = _notebooks.read(path.read_bytes())
    number = path.stem.partition("_")[0]
    functions = {  # a checkpoint's answer cell is empty, so the name comes from the check below
        cell.exercise: re.findall(r"\w+", check.source)[-1]
        for cell, check in pairwise(notebook.cells)
        if cell.exercise in check.checks
    }
    shipped = frozenset(cell.fingerprint for cell in notebook.cells)
    setup = notebook.cells[0].source if notebook.cells else ""
    return Lesson(number, functions, path.stem, notebook.title, setup, shipped)


def of_teacher(exercises: Sequence[Exercise]) -> list[Lesson]:
    functions: dict[str, dict[str, str]] = defaultdict(dict)
    for exercise in exercises:
        functions[exercise.id.partition(".")[0]][exercise.id] = exercise.name
    return [Lesson(number, names) for number, names in functions.items()]


def ids_in(notebook: Notebook) -> list[str]:
    """The exercise ids that a notebook's answer cells and checks hold."""
    ids = [key for cell in notebook.cells for key in [cell.exercise, *cell.checks] if key]
    return list(dict.fromkeys(ids))


def held_by(notebook: Notebook, lessons: Sequence[Lesson]) -> list[Lesson]:
    """The lessons in a notebook: by its ids; failing those, by its title or its functions."""
    ids = ids_in(notebook)

    def defined(lesson: Lesson) -> int:
        names = lesson.functions.values()
        return sum(any(cell.defines(name) for cell in notebook.cells) for name in names)

    named = [lesson for lesson in lessons if lesson.functions.keys() & ids]
    if named:  # a stray check of another lesson, with no answer to it, does not count
        return [lesson for lesson in named if defined(lesson)] or named
    titled = [lesson for lesson in lessons if lesson.title and lesson.title == notebook.title]
    if titled:
        return [lesson for lesson in titled if lesson.functions]
    likeliest = max(lessons, key=defined)
    # Beside unknown ids, a name such as `save` is likelier to belong to one of those.
    return [likeliest] if defined(likeliest) and not ids else []


def of_damaged(name: str, data: bytes, lessons: Sequence[Lesson]) -> list[Lesson]:
    """The lessons in a file that cannot be parsed: by the ids left in it, or else by its name."""
    ids = re.findall(r'(?:"exercise": ?|check\(\\)"([\w.-]+)', data.decode(errors="replace"))
    named = [lesson for lesson in lessons if lesson.functions.keys() & ids]
    return named or [
        lesson for lesson in lessons if lesson.functions and lesson.stem and lesson.stem in name
    ]
