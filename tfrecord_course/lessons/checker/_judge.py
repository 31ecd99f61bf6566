"""Judge an answer: try it on each case, and report the first that it fails."""

import ast
import hashlib
import inspect
import textwrap
from typing import Any

from tfrecord_course.errors.logs import describe_error
from tfrecord_course.lessons.checker import _causes, _pictures
from tfrecord_course.lessons.checker._attempt import Outcome, OutOfTime, attempt, fresh_cases
from tfrecord_course.lessons.checker._compare import Unexpected, difference, plain, render
from tfrecord_course.lessons.checker._exercise import Answer, Case, Exercise
from tfrecord_course.lessons.checker._result import Result, Status

_MOST_PIXELS_AS_TEXT = 12
_NO_LINE = "none: the error came from calling your function or from using what it returned"


def judge(exercise: Exercise, answer: Any) -> Result:
    """The verdict on an answer. An untouched starter is no attempt."""
    if answer is None and exercise.checkpoint:
        return _not_attempted(exercise)
    if not callable(answer):
        advice = f"Give check the function itself, without calling it: {exercise.name}."
        return Result(exercise.id, "not attempted", advice)
    if not exercise.checkpoint and _fingerprint_of(answer) == fingerprint(exercise.starter_source):
        return _not_attempted(exercise)
    with fresh_cases(exercise) as cases:
        for index, case in enumerate(cases):
            # Described first, since the answer may change its arguments.
            given = case.given or ", ".join(render(plain(value)) for value in case.arguments)
            outcome = attempt(exercise, answer, case)
            if isinstance(outcome.error, NotImplementedError) and not outcome.error.args:
                return _not_attempted(exercise)
            if not outcome.solves(case):
                status, detail = _account(exercise, answer, index, case, outcome)
                evidence = [("Input", given), *_evidence(exercise, case, outcome)]
                pictures = _draw(exercise, case, outcome)
                ran_out = isinstance(outcome.error, OutOfTime)
                return Result(exercise.id, status, detail, evidence, pictures, out_of_time=ran_out)
    if not cases:
        return Result(exercise.id, "not checked", "Its cases are hidden until it is marked.")
    return Result(exercise.id, "passed", f"Right on all {len(cases)} inputs.")


def _not_attempted(exercise: Exercise) -> Result:
    verb = "Write a function called" if exercise.checkpoint else "Edit"
    advice = f'{verb} {exercise.name} and run its cell, then this one. Stuck? hint("{exercise.id}")'
    return Result(exercise.id, "not attempted", advice)


def fingerprint(source: str) -> str:
    """Equal for functions whose bodies differ only in layout and comments."""
    function: Any = ast.parse(textwrap.dedent(source)).body[0]
    body = "\n".join(map(ast.unparse, function.body))
    return hashlib.sha256(body.encode()).hexdigest()[:12]


def _fingerprint_of(answer: Answer) -> str:
    try:
        return fingerprint(inspect.getsource(answer))
    except (OSError, TypeError, SyntaxError, AttributeError):  # no source, or not a def
        return ""


def _account(
    exercise: Exercise, answer: Answer, index: int, case: Case, outcome: Outcome
) -> tuple[Status, str]:
    """What happened, and on a line of its own, why."""
    error = outcome.error
    status: Status = "crashed"
    if isinstance(error, OutOfTime):
        return status, f"TimeoutError: {error}"
    if error is None:
        found = str(difference(plain(case.expected), outcome.value))
        status, what = "wrong", found[0].upper() + found[1:]
        why = _causes.of_wrong_value(exercise, index, case, outcome.value)
    else:
        if isinstance(error, Unexpected):
            status, what = "wrong", f"The answer gave {error}"
        else:
            what = textwrap.shorten(describe_error(error), 400).rstrip(".")
        why = _causes.of_error(exercise, answer, outcome)
    if case.special and index and not why.startswith("Likely"):
        why = f"It is right on the earlier inputs. New in this one: {case.special}. {why}"
    return status, f"{what}.\n{why}".strip()


def _evidence(exercise: Exercise, case: Case, outcome: Outcome) -> list[tuple[str, str]]:
    expected = plain(case.expected)
    rows = [("Expected", _text(exercise, expected))]
    if outcome.error is None:
        rows.append(("Got", _text(exercise, _causes.compared(expected, outcome.value))))
    elif isinstance(outcome.error, OutOfTime):
        rows += [("It was at", outcome.line)] if outcome.line else []
    elif not isinstance(outcome.error, Unexpected):
        rows.append(("Your line", outcome.line or _NO_LINE))
    return rows


def _text(exercise: Exercise, value: Any) -> str:
    if exercise.pixel_range and _pictures.drawable(value) and value.size > _MOST_PIXELS_AS_TEXT:
        return _pictures.summary(value)
    return render(value)


def _draw(exercise: Exercise, case: Case, outcome: Outcome) -> list[_pictures.Picture]:
    pictures = [] if case.picture is None else [_pictures.draw("Input", case.picture, 0, 255)]
    for caption, value in [("Expected", plain(case.expected)), ("Got", outcome.value)]:
        if exercise.pixel_range and _pictures.drawable(value):
            pictures.append(_pictures.draw(caption, value, *exercise.pixel_range))
    return pictures
