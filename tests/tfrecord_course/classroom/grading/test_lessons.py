"""Which lesson a notebook holds, and which of its cells are the learner's."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from tfrecord_course.classroom.grading import _lessons, _notebooks
from tfrecord_course.classroom.grading._notebooks import Cell, Notebook
from tfrecord_course.lessons import course

KNOWN = _lessons.of_course()
RELEASED = Path(__file__).parents[3] / "packaging/released/answered_01.json"


def numbers(notebook):
    return [lesson.number for lesson in _lessons.held_by(notebook, KNOWN)]


@pytest.mark.parametrize("path", course.select(), ids=lambda path: path.stem)
def test_every_notebook_is_known_by_what_is_left_of_it(path):
    notebook = _notebooks.read(path.read_bytes())
    [lesson] = [lesson for lesson in KNOWN if lesson.stem == path.stem]
    expected = [lesson.number] if lesson.functions else []
    stripped = [Cell(f"# @title\n{x.source}\n".replace("\n", "\r\n")) for x in notebook.cells]
    unchecked = [cell for cell in stripped if not cell.checks]
    assert numbers(notebook) == numbers(Notebook(notebook.title, unchecked)) == expected
    assert all(map(lesson.wrote, stripped))
    if lesson.functions:
        assert numbers(Notebook("", stripped)) == numbers(Notebook("", unchecked)) == expected
    # Grading takes a lesson's cell that defines an answer's name for its starter.
    for key, name in lesson.functions.items():
        assert [cell.exercise for cell in notebook.cells if cell.defines(name)] in ([key], [])


def test_two_lessons_in_one_notebook_count_and_a_stray_check_does_not():
    first = [Cell("def to_dict(x): ..."), Cell("check('01.2', to_dict)")]
    second = [Cell("def save(x): ..."), Cell('check(\n  exercise="02.3", answer=save)')]
    assert numbers(Notebook("", first + second)) == ["01", "02"]
    assert numbers(Notebook("", first + second[1:])) == ["01"]
    assert numbers(Notebook("", [second[0], Cell('check("hw.1", save)')])) == []
    assert Cell('# check("01.1", f)').checks == []


def test_a_change_of_indentation_is_the_learners():
    cell = Cell("if a:\n    b\n    c")
    assert cell.fingerprint != replace(cell, source="if a:\n    b\nc").fingerprint


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings(encoding):
    text = json.dumps({"cells": [{"cell_type": "code", "source": ["'é'"]}]}, ensure_ascii=False)
    assert _notebooks.read(text.encode(encoding)).cells == (Cell("'é'"),)


@pytest.mark.parametrize(
    "data", [b"", b"\xff", b"[]", b"{}", b'{"cells": [1]}', b'{"cells": [{}]}', b"[" * 10**5]
)
def test_what_is_no_notebook(data):
    with pytest.raises(ValueError):
        _notebooks.read(data)


def test_a_damaged_notebook_is_known_by_its_remains_or_its_whole_name():
    def found(name, data):
        return [lesson.number for lesson in _lessons.of_damaged(name, data, KNOWN)]

    assert found("02_writing.ipynb", RELEASED.read_bytes()[:-50]) == ["01"]
    assert found("88301_456_02_writing.ipynb", b"") == ["02"]
    assert found("88301_456_mine.ipynb", b"") == []
