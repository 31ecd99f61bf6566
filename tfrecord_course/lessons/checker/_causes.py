"""Why an answer failed. Each sentence rests on something that the answer was seen to do."""

import difflib
import inspect
import re
from contextlib import suppress

from tfrecord_course import errors
from tfrecord_course.errors.logs import describe_error
from tfrecord_course.lessons.checker._attempt import Outcome, attempt, fresh_cases
from tfrecord_course.lessons.checker._compare import (
    Difference,
    Facts,
    Unexpected,
    difference,
    plain,
)
from tfrecord_course.lessons.checker._exercise import Answer, Case, Exercise, Failure
from tfrecord_course.lessons.checker._symptoms import of_items, symptoms

_MOST_CAUSES = 3  # more than this is no longer read


def of_wrong_value(exercise: Exercise, index: int, case: Case, got: object) -> str:
    """The exercise's own diagnosis; failing that, a known mistake; failing that, the symptoms."""
    expected = plain(case.expected)
    findings: list[str] = []
    if exercise.diagnose and got is not None:
        # A diagnosis looks for faults in a value of about the right form. Any other may trip it.
        with suppress(Exception):
            findings.extend(exercise.diagnose(Failure(case.arguments, expected, got)))
    findings = findings or _matching_mistake(exercise, index, expected, got)
    if not findings and isinstance(expected, list) and isinstance(got, list):
        findings = list(of_items(expected, got))
    if not findings and (found := difference(expected, got)):
        findings = _symptoms_of(found, expected)
    return _likely(" ".join(findings[:_MOST_CAUSES]))


def _symptoms_of(found: Difference, expected: object) -> list[str]:
    if isinstance(expected, Facts) and not hasattr(found.expected, "__len__"):
        return []  # the difference has said all that there is to say about a single fact
    return list(symptoms(found))


def _matching_mistake(exercise: Exercise, index: int, expected: object, got: object) -> list[str]:
    """The one known mistake that first fails on this case, and with this result."""
    matches = []
    for mistake in exercise.mistakes:
        with fresh_cases(exercise) as cases:
            known = attempt(exercise, mistake, cases[index])
            if known.error or difference(compared(expected, known.value), got):
                continue
            if all(attempt(exercise, mistake, case).solves(case) for case in cases[:index]):
                matches.append(" ".join(str(mistake.__doc__).split()))
    if len(matches) != 1:  # a result that several mistakes give points to none of them
        return []
    return [f"The same result comes from {_lowered(matches[0])}"]


def compared(expected: object, got: object) -> object:
    """The part of a result that counts: of an observer's facts, those that the case expects."""
    if isinstance(expected, Facts) and isinstance(got, dict):
        return Facts({key: got[key] for key in expected if key in got})
    return got


def of_error(exercise: Exercise, answer: Answer, outcome: Outcome) -> str:
    """A slip in Python; or what the error means in this exercise; or what it usually means."""
    error = outcome.error
    assert error is not None
    if slip := _slip(exercise, answer, error):
        return _likely(slip)
    text = "\n".join([describe_error(error), *getattr(error, "__notes__", []), outcome.line])
    for pattern, cause in exercise.errors.items():
        if re.search(pattern, text, re.DOTALL):
            return _likely(cause)
    if isinstance(error, Unexpected):
        return _likely(error.cause)
    known = errors.explain(error)
    causes = [f"{cause.cause} {cause.fix}" for cause in known.causes] if known else []
    if len(causes) == 1:
        return f"Usual cause of this message: {_lowered(causes[0])}"
    numbered = [f"({number}) {cause}" for number, cause in enumerate(causes, start=1)]
    return "\n".join(["Possible causes of this message:", *numbered]) if causes else ""


def _slip(exercise: Exercise, answer: Answer, error: BaseException) -> str:
    """Faults of plain Python, which mean the same in every exercise."""
    parameters = list(inspect.signature(exercise.solution).parameters)
    try:
        inspect.signature(answer).bind(*parameters)
    except TypeError:
        return f"The function has to take the arguments ({', '.join(parameters)})."
    except ValueError:  # a built-in function, which has no signature to compare
        return ""
    message = describe_error(error)
    if unset := re.search(r"cannot access local variable '(\w+)'", message):
        return f"On this input, {unset[1]} is used before any line has given it a value."
    if unknown := re.search(r"NameError: name '(\w+)' is not defined", message):
        return f"Nothing is called {unknown[1]}. Check its spelling, or define or import it."
    # A name that TensorFlow 1 had is for explain to answer, so only a near miss counts.
    if isinstance(error, AttributeError) and error.name and not errors.explain(error):
        near = difflib.get_close_matches(error.name, dir(error.obj), n=1, cutoff=0.85)
        return f"There is no {error.name}, but there is {near[0]}." if near else ""
    return ""


def _likely(sentences: str) -> str:
    return f"Likely cause: {_lowered(sentences)}" if sentences else ""


def _lowered(sentence: str) -> str:
    """Without the capital that only began the sentence: "The", but not "GZIP" or "NumPy"."""
    if re.match(r"(?!Keras|Python|Estimator)[A-Z][a-z]*\b", sentence):
        return sentence[0].lower() + sentence[1:]
    return sentence
