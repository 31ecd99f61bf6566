"""Judge an answer, and explain the verdict."""

import ast
import inspect
import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from utils._display import GREEN, GREY, ORANGE, RED, Box
from utils.exercises._attempt import Outcome, attempt, learners_line
from utils.exercises._catalogue import Answer, Case, Exercise
from utils.exercises._compare import Unexpected, difference, plain, render
from utils.messages import _describe
from utils.runtime import _scratch

Status = Literal["passed", "wrong", "crashed", "not attempted"]

_COLOURS = {"passed": GREEN, "wrong": ORANGE, "crashed": RED, "not attempted": GREY}


@dataclass(frozen=True)
class Result:
    """A verdict on one exercise. `detail` says why, in a sentence or two."""

    exercise: str
    status: Status
    detail: str
    _evidence: Sequence[tuple[str, str]] = ()

    def _box(self) -> Box:
        title = f"Exercise {self.exercise}: {self.status}"
        return Box(title, _COLOURS[self.status], self._evidence, [self.detail])

    def __repr__(self) -> str:
        return repr(self._box())

    def _repr_html_(self) -> str:
        return self._box()._repr_html_()


def judge(exercise: Exercise, answer: Any) -> Result:
    if not callable(answer):
        advice = f"Give check the function itself, without calling it: {exercise.name}."
        return Result(exercise.id, "not attempted", advice)
    if _is_starter(exercise, answer):
        advice = (
            f'Edit {exercise.name}, run its cell, then run this one. Stuck? hint("{exercise.id}")'
        )
        return Result(exercise.id, "not attempted", advice)
    with _cases(exercise) as cases:
        for index, case in enumerate(cases):
            # Described first, since the answer may change its arguments.
            given = case.given or ", ".join(render(plain(value)) for value in case.arguments)
            outcome = attempt(exercise, answer, case)
            if outcome.error or difference(plain(case.expected), outcome.value):
                evidence = [("Input", given), ("Expected", render(plain(case.expected)))]
                status, row, detail = _explain(answer, case, outcome)
                cause = _likely_cause(exercise, index, outcome)
                return Result(exercise.id, status, f"{detail} {cause}".strip(), evidence + row)
    return Result(exercise.id, "passed", f"Right on all {len(cases)} inputs.")


@contextmanager
def _cases(exercise: Exercise) -> Iterator[Sequence[Case]]:
    _scratch().mkdir(mode=0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=_scratch(), ignore_cleanup_errors=True) as folder:
        yield exercise.cases(Path(folder))


def _body(source: str) -> list[str]:
    function: Any = ast.parse(textwrap.dedent(source)).body[0]
    return [ast.dump(statement) for statement in function.body]


def _is_starter(exercise: Exercise, answer: Answer) -> bool:
    try:
        return _body(inspect.getsource(answer)) == _body(exercise.starter_source)
    except (OSError, TypeError, SyntaxError, AttributeError):  # no source, or not a def
        return False


def _explain(answer: Answer, case: Case, outcome: Outcome) -> tuple[Status, list[Any], str]:
    error = outcome.error
    if isinstance(error, Unexpected):
        return "wrong", [("Got", str(error))], f"The answer gave {str(error).rstrip('.?')}."
    if error is None:
        detail = difference(plain(case.expected), outcome.value)
        detail = f"T{detail[1:]}." + (" Is a return missing?" if outcome.value is None else "")
        return "wrong", [("Got", render(outcome.value))], detail
    line = learners_line(error, answer)
    if not line and not isinstance(error, TimeoutError):
        line = "none: the error came from calling your function or from using what it returned"
    message = textwrap.shorten(_describe(error), 400).rstrip(".")
    return "crashed", [("Your line", line)] if line else [], f"{message}."


def _likely_cause(exercise: Exercise, index: int, outcome: Outcome) -> str:
    """The explanation of the first known mistake that fails this case in the same way."""
    if isinstance(outcome.error, TimeoutError):
        return ""
    for mistake in filter(None, [*exercise.mistakes, exercise.starter]):
        with _cases(exercise) as cases:
            known = attempt(exercise, exercise.define(exercise.source_with(mistake)), cases[index])
        if known.resembles(outcome):
            return f"Likely cause: {mistake.why}"
    return ""
