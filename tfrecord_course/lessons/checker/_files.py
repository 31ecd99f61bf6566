"""Exercises that a teacher has written in a file of their own."""

import inspect
import re
import runpy
import sys
import traceback
from pathlib import Path

from tfrecord_course.errors.logs import describe_error
from tfrecord_course.lessons.checker._attempt import fresh_cases
from tfrecord_course.lessons.checker._exercise import Case, Exercise


def exercises_in(path: Path) -> list[Exercise]:
    """Run a file, and return its exercises. A later one replaces an earlier version of itself."""
    path = path.resolve()
    if not path.is_file():
        raise ValueError(f"There is no file of exercises at {path}.")
    if str(path.parent) not in sys.path:  # the file may import one that lies beside it
        sys.path.append(str(path.parent))
    found: dict[str, Exercise] = {}
    try:
        for value in runpy.run_path(str(path)).values():
            if isinstance(value, Exercise):
                _validate(value, found.get(value.id))
                found[value.id] = value
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise ValueError(f"{path.name}{''.join(lines[-1:])}: {describe_error(error)}") from error
    if not found:
        raise ValueError(f"{path.name} has no exercises. Name each one: FIRST = Exercise(...)")
    return list(found.values())


def _validate(exercise: Exercise, earlier: Exercise | None) -> None:
    if not isinstance(exercise.id, str) or not re.fullmatch(r"[\w-]+\.[\w-]+", exercise.id):
        raise ValueError(f'An id is text with one dot, such as "hw1.2", not {exercise.id!r}.')
    is_def = inspect.isfunction(exercise.solution) and exercise.solution_source.startswith("def ")
    if not is_def or not exercise.starter_source.startswith("def "):
        raise ValueError(f"{exercise.id} needs a plain, top-level def of two lines or more.")
    if earlier and earlier.name != exercise.name:
        raise ValueError(f"{exercise.id} is the id of both {earlier.name} and {exercise.name}.")
    if not callable(exercise.cases):
        raise ValueError(f"The cases of {exercise.id} must be a function: lambda folder: [...]")
    if isinstance(exercise.hints, str):
        raise ValueError(f"The hints of {exercise.id} must be a list, even of one.")
    if type(exercise.points) is not int or exercise.points < 0:
        raise ValueError(f"The points of {exercise.id} must be a whole number, 0 or more.")
    with fresh_cases(exercise) as cases:
        if not isinstance(cases, list | tuple):
            raise ValueError(f"The cases of {exercise.id} must return a list.")
        if not all(isinstance(case, Case) and isinstance(case.arguments, tuple) for case in cases):
            raise ValueError(f"Each case of {exercise.id} needs a tuple, as in Case((x,), result).")
