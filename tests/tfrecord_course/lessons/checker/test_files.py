"""Exercises in a teacher's own file."""

import sys

import pytest

from utils.exercises import check, hint, load, solution

START = (
    "from utils.exercises import Case, Exercise\ndef double(x):\n    raise NotImplementedError\n"
)
CASES = "lambda _: [Case((2,), 4)]"


@pytest.fixture
def loaded(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr("tfrecord_course.lessons.exercises._catalogue._loaded", {})

    def write_and_load(text):
        (tmp_path / "own.py").write_text(START + text)
        load(tmp_path / "own.py")

    return write_and_load


def test_a_version_to_hand_out_gives_nothing_away(loaded, capsys):
    assert "load its file first" in check("own.1", abs).detail
    loaded(
        f"A = Exercise('own.1', double, {CASES}, ['Add.'])\nB = Exercise('own.2', double, {CASES})"
    )
    assert check("own.1", lambda x: 4).status == "passed"
    assert check("own.1", lambda x: x).status == "wrong"
    assert "own.1, own.2" in check("own.3", abs).detail
    hint("own.1")
    hint("own.2")
    solution("own.1")
    said = capsys.readouterr().out
    assert "Add." in said and "no hints" in said and "not been handed out" in said
    assert "solution(" not in said


def test_an_extended_version_has_both_sets_of_cases(loaded, capsys):
    loaded(
        f"A = Exercise('own.1', double, {CASES})\ndef double(x):\n    return 2 * x\n"
        "B = A.extended(double, lambda _: [Case((3,), 6)])"
    )
    answers = [lambda x: 4, lambda x: 6, lambda x: x + x]
    assert [check("own.1", answer).status for answer in answers] == ["wrong", "wrong", "passed"]
    solution("own.1")
    assert "return 2 * x" in capsys.readouterr().out


def test_hidden_cases_only_are_no_pass(loaded):
    loaded("A = Exercise('own.1', double, lambda _: [])")
    assert check("own.1", abs).status == "not checked"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "has no exercises"),
        ("1 / 0", "own.py, line 4: ZeroDivisionError"),
        ("def (", "SyntaxError.*line 4"),
        (f"A = Exercise(1.1, double, {CASES})", "text with one dot"),
        (f"A = Exercise('01.1', double, {CASES})", "are the course's"),
        (f"A = Exercise('a.1', lambda x: x, {CASES})", "top-level def"),
        (f"def f(x): return x\nA = Exercise('a.1', f, {CASES})", "top-level def"),
        ("A = Exercise('a.1', double, [Case((2,), 4)])", "must be a function"),
        ("A = Exercise('a.1', double, lambda _: None)", "must return a list"),
        (f"A = Exercise('a.1', double, {CASES}, points=0.5)", "a whole number"),
        (f"A = Exercise('00b.1', double, {CASES})", "are the course's"),
        ("A = Exercise('a.1', double, lambda _: [Case('ab', 4)])", "needs a tuple"),
        (f"A = Exercise('a.1', double, {CASES}, 'Add.')", "must be a list"),
        (
            f"def f(x):\n    pass\nA = Exercise('a.1', f, {CASES})\n"
            f"B = Exercise('a.1', double, {CASES})",
            "both f and double",
        ),
    ],
)
def test_a_slip_in_the_file_is_named(loaded, text, said):
    with pytest.raises(ValueError, match=said):
        loaded(text)
