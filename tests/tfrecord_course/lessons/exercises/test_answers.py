"""The checker, on the answers in answers/. None of them is used by the checker itself."""

import re
import textwrap
from pathlib import Path

import pytest

from tfrecord_course.lessons.exercises import check, find


def answers(name):
    """Parametrise a test with each answer's exercise id, label and body."""
    text = (Path(__file__).parent / "answers" / name).read_text(encoding="utf-8")
    found = re.findall(r"(?ms)^## (\S+) ?([^\n]*)\n(.*?)(?=^## |\Z)", text)
    ids = [f"{exercise}-{number}" for number, (exercise, _, _) in enumerate(found)]
    return pytest.mark.parametrize(("exercise", "label", "body"), found, ids=ids)


def verdict(identifier, body):
    exercise = find(identifier)
    signature = re.match(r"(?s)def .*?\) -> [^\n]*:\n", exercise.solution_source).group()
    return check(identifier, exercise.define(signature + textwrap.indent(body, "    ")))


@answers("released.txt")
def test_a_released_solution_passes_and_a_released_starter_does_not(exercise, label, body):
    result = verdict(exercise, body)
    assert (result.status == "passed") == {"solution": True, "starter": False}[label], result


@answers("right.txt")
def test_a_right_answer_passes(exercise, label, body):
    result = verdict(exercise, body)
    assert result.status == "passed", result


@answers("wrong.txt")
def test_a_wrong_answer_is_told_its_cause(exercise, label, body):
    result = verdict(exercise, body)
    assert result.status in ("wrong", "crashed")
    cause = re.search(r"(?s)(Likely|Usual|Possible) cause.*", result.detail)
    assert cause and re.search(label, cause.group(), re.IGNORECASE), result
