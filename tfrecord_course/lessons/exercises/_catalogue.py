"""Find an exercise by its id."""

import importlib
import pkgutil
import re
from pathlib import Path

from tfrecord_course.lessons.checker import Exercise, exercises_in

_loaded: dict[str, Exercise] = {}


def lessons() -> list[str]:
    """The numbers of the lessons that have exercises: "01", "02" and so on."""
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    return [m.name.removeprefix("_lesson") for m in modules if m.name.startswith("_lesson")]


def _is_the_courses(number: str) -> bool:
    """Every number is kept for the course, as is the like of "00b"."""
    return bool(re.fullmatch(r"\d+|\d\d[a-z]", number))


def in_lesson(number: str) -> list[Exercise]:
    """A lesson's exercises, in order. This imports TensorFlow."""
    module = importlib.import_module(f"tfrecord_course.lessons.exercises._lesson{number}")
    found = [value for value in vars(module).values() if isinstance(value, Exercise)]
    return sorted(found, key=lambda exercise: exercise.id)


def in_file(path: str | Path) -> list[Exercise]:
    """A teacher's exercises, whose ids must stay clear of the lessons'."""
    found = exercises_in(Path(path))
    for exercise in found:
        if _is_the_courses(exercise.id.partition(".")[0]):
            raise ValueError(
                f"{Path(path).name}: ids that begin with a number are the course's. "
                f'Call {exercise.id} something like "hw{exercise.id}".'
            )
    return found


def load(path: str | Path) -> None:
    """Make the exercises in a teacher's file known to `check`, `hint` and `solution`."""
    _loaded.update({exercise.id: exercise for exercise in in_file(path)})


def find(identifier: str) -> Exercise:
    if isinstance(identifier, str) and identifier in _loaded:
        return _loaded[identifier]
    lesson, _, place = str(identifier).strip().partition(".")
    lesson = lesson.zfill(2)
    known = {e.id: e for e in in_lesson(lesson)} if lesson in lessons() else {}
    if isinstance(identifier, str) and identifier in known:
        return known[identifier]
    if f"{lesson}.{place}" in known:
        advice = f'Did you mean "{lesson}.{place}", with the quotes?'
    elif known:
        advice = f"Lesson {lesson} has {', '.join(known)}."
    elif _loaded:
        advice = f"The loaded exercises are {', '.join(_loaded)}."
    elif place and not _is_the_courses(lesson):
        advice = 'If it is your teacher\'s, load its file first: load("homework.py")'
    else:
        advice = 'An id is text, such as "01.2".'
    raise LookupError(f"There is no exercise {identifier!r}. {advice}")
