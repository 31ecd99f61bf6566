"""A teacher's exercises, and what a learner's kernel is given of them."""

import base64
import inspect
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cloudpickle

from tfrecord_course.classroom.grading._checks import borrowed
from tfrecord_course.lessons import exercises
from tfrecord_course.lessons.checker import Exercise, judge


@dataclass(frozen=True)
class Homework:
    """What comes of a marking file."""

    exercises: Sequence[Exercise]
    sealed: Mapping[str, str]  # by id: the cases, and no solution
    handed_out: Sequence[Path]
    private: Sequence[Path]  # the marking file, and any other with a solution

    def stand_ins(self, folder: Path) -> dict[str, Path]:
        """Files to take the private ones' names. Their solutions say that they earn nothing."""
        names = ", ".join(f"borrowed as {exercise.name}" for exercise in self.exercises)
        (folder / "stand_in.py").write_text(f"from {borrowed.__module__} import {names}\n", "utf-8")
        return {path.name: folder / "stand_in.py" for path in self.private}


NONE = Homework([], {}, [], [])


@dataclass(frozen=True)
class _Sealed(Exercise):
    """An exercise that can judge without its solution's text."""

    starter_source: str = ""


def read(path: Path) -> Homework:
    """The exercises, once each solution has passed: a wrong case would fail the class."""
    found = exercises.in_file(path)
    for result in (judge(e, e.solution) for e in found if e.has_solution):
        if result.status == "not checked":
            raise ValueError(f"In {path.name}, {result.exercise} has no cases.")
        if result.status != "passed":
            raise ValueError(f"In {path.name}, a solution fails its own cases.\n{result!r}")
    versions = [*found, *(e.handed_out for e in found if e.handed_out)]
    files = [(Path(inspect.getfile(e.solution)), e.has_solution) for e in versions]
    private = {path, *(file for file, has_solution in files if has_solution)}
    handed_out = {file for file, _ in files} - private
    return Homework(found, {e.id: _seal(e, path) for e in found}, [*handed_out], [*private])


def _seal(exercise: Exercise, path: Path) -> str:
    def blank() -> None: ...

    solution: Any = blank
    solution.__name__ = exercise.name
    solution.__signature__ = inspect.signature(exercise.solution)
    starter_source = (exercise.handed_out or exercise).starter_source
    fields: dict[str, Any] = {"solution": solution, "starter": None, "handed_out": None}
    whole = _Sealed(**vars(exercise) | fields, starter_source=starter_source)
    first = replace(whole, cases=exercise.handed_out.cases) if exercise.handed_out else whole

    # The kernel cannot import the teacher's modules, so what the cases use of them is copied.
    names = {file.stem for file in path.parent.iterdir()} & sys.modules.keys()
    places = {name: getattr(sys.modules[name], "__file__", None) or "" for name in names}
    beside = [sys.modules[name] for name in names if Path(places[name]).parent == path.parent]
    for module in beside:
        cloudpickle.register_pickle_by_value(module)
    try:
        return base64.b64encode(cloudpickle.dumps((first, whole))).decode()
    except Exception as error:  # TensorFlow's objects refuse in ways of their own
        raise ValueError(
            f"In {path.name}, the cases of {exercise.id} use a variable that cannot be copied to "
            "a learner's kernel, such as a dataset. Make it inside the function of the cases."
        ) from error
    finally:
        for module in beside:
            cloudpickle.unregister_pickle_by_value(module)
