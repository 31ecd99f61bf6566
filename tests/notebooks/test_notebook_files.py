"""What the committed notebooks must look like. Nothing here executes them."""

import copy
import itertools
import re
import runpy
from pathlib import Path

import nbformat
import pytest
from nbconvert import SlidesExporter

from tfrecord_course.classroom.grading import answer_cells
from tfrecord_course.lessons import course

REFRESH = runpy.run_path(str(Path(__file__).parents[2] / "tools/refresh.py"))
LESSONS = [path for path in course.select() if path.parent == course.ROOT]


@pytest.fixture(params=course.select(), ids=lambda path: path.stem)
def notebook(request):
    return nbformat.read(request.param, as_version=4)


def code(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def test_every_cell_ran_in_order(notebook):
    # nbval passes over a cell that has no count.
    counts = [cell.execution_count for cell in code(notebook)]
    assert counts == list(range(1, len(counts) + 1))


def test_is_normalised(notebook):
    again = copy.deepcopy(notebook)
    REFRESH["normalise"](again)
    assert again == notebook, "Run tools/refresh.py"


def test_a_heading_starts_its_cell_and_so_its_slide(notebook):
    for cell in notebook.cells:
        assert cell.cell_type == "code" or not re.search(r"\n##+ ", cell.source), cell.source


def test_outputs_are_clean(notebook):
    for output in (output for cell in code(notebook) for output in cell.outputs):
        assert output.output_type != "error" and output.get("name") != "stderr"
        text = output.get("text", "") + output.get("data", {}).get("text/plain", "")
        assert not re.search(r"/(tmp|root|home|Users|var)/|site-packages|WARNING", text)


def test_an_assertion_backs_each_cell_that_nbval_does_not_compare(notebook):
    cells = code(notebook)
    for index, cell in enumerate(cells):
        tags = set(cell.metadata.get("tags", []))
        assert not {"raises-exception", "nbval-skip", "nbval-raises-exception"} & tags
        assert "NBVAL" not in cell.source
        if "nbval-ignore-output" in tags and "scratch = utils.setup(" not in cell.source:
            nearby = "\n".join(c.source for c in cells[index : index + 2])
            assert re.search(r"\bassert[ _]|utils\.raises", nearby), cell.source


def test_every_figure_has_alt_text(notebook):
    for output in (output for cell in code(notebook) for output in cell.outputs):
        for kind in (kind for kind in output.get("data", {}) if kind.startswith("image/")):
            assert len(output.metadata[kind]["alt"].split()) >= 6


def test_code_fits_in_80_columns(notebook):
    lines = [line for cell in code(notebook) for line in cell.source.splitlines()]
    assert [line for line in lines if len(line) > 80] == []


def folded(cell):
    return bool(REFRESH["FOLDED"] & set(cell.metadata.get("tags", [])))


@pytest.fixture(params=LESSONS, ids=lambda path: path.stem)
def lesson(request):
    return nbformat.read(request.param, as_version=4)


@pytest.mark.parametrize("path", LESSONS[2:-1], ids=lambda path: path.stem)
def test_a_lesson_has_three_exercises_with_teaching_between(path):
    lesson = nbformat.read(path, as_version=4)
    assert list(answer_cells(lesson)) == [f"{path.stem[:2]}.{number}" for number in (1, 2, 3)]
    places = [i for i, cell in enumerate(lesson.cells) if "exercise" in cell.metadata]
    assert all(later - earlier > 3 for earlier, later in itertools.pairwise(places))


def test_the_project_comes_last_and_has_six_stages():
    project = nbformat.read(LESSONS[-1], as_version=4)
    assert list(answer_cells(project)) == [f"17.{number}" for number in range(1, 7)]


def test_a_lesson_asks_questions_that_the_next_cell_does_not_answer(lesson):
    places = [i for i, cell in enumerate(lesson.cells) if cell.source.startswith("**Question.**")]
    assert 2 <= len(places) <= 4
    for place in places:
        question, following = lesson.cells[place : place + 2]
        assert question.source.count("**Yes.**") == 1 and "**No.**" in question.source
        assert following.cell_type == "code"
        if not folded(following):
            assert not re.search(r"assert |raises|plots\.|diagrams\.", following.source)


def test_a_folded_cell_says_in_its_first_line_what_it_does(lesson):
    # That line is all that JupyterLab shows of it.
    assert all(cell.source.startswith("# ") for cell in code(lesson) if folded(cell))


def test_a_lesson_has_a_part_for_each_hour(lesson):
    minutes = int(re.search(r"About (\d+) minutes", lesson.cells[0].source)[1])
    parts = sum(cell.source.startswith("## Part ") for cell in lesson.cells)
    assert minutes <= 60 * max(parts, 1)


def test_a_lesson_becomes_a_deck_with_a_slide_for_each_heading():
    lesson = nbformat.read(LESSONS[2], as_version=4)
    deck, _ = SlidesExporter().from_notebook_node(lesson)
    headings = sum(c.cell_type == "markdown" and c.source.startswith("#") for c in lesson.cells)
    assert headings >= 10 and deck.count("<section") > 2 * headings
