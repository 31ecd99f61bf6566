"""What the committed notebooks must look like. Nothing here executes them."""

import copy
import itertools
import re

import nbformat
import pytest
import refresh

from tfrecord_course.classroom.grading import answer_cells
from tfrecord_course.lessons import course, exercises

LESSONS = [entry for entry in course.entries() if entry.is_lesson]


@pytest.fixture(params=course.select(), ids=lambda path: path.stem)
def notebook(request):
    return nbformat.read(request.param, as_version=4)


def code(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def test_every_cell_ran_in_order(notebook):
    # nbval passes over a cell that has no count. A checkpoint's empty cell has none.
    counts = [cell.execution_count for cell in code(notebook) if cell.source]
    assert counts == list(range(1, len(counts) + 1))


def test_is_normalised(notebook):
    again = copy.deepcopy(notebook)
    refresh.normalise(again)
    assert again == notebook, "Run tools/refresh.py"


def test_a_heading_starts_its_cell_and_so_its_slide(notebook):
    if code(notebook):  # the page of errors has a cell for each kind, or JupyterLab would crawl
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
    return bool(refresh.FOLDED & set(cell.metadata.get("tags", [])))


@pytest.fixture(params=LESSONS, ids=lambda entry: entry.name)
def entry(request):
    return request.param


@pytest.fixture
def lesson(entry):
    return nbformat.read(entry.path, as_version=4)


def test_a_lesson_holds_its_exercises_with_teaching_between(entry, lesson):
    own = exercises.in_lesson(entry.number) if entry.number in exercises.lessons() else []
    assert sorted(answer_cells(lesson)) == [exercise.id for exercise in own]
    places = [i for i, cell in enumerate(lesson.cells) if "exercise" in cell.metadata]
    assert all(later - earlier > 2 for earlier, later in itertools.pairwise(places))


def test_a_lesson_asks_questions_that_the_next_cell_does_not_answer(lesson):
    places = [i for i, cell in enumerate(lesson.cells) if cell.source.startswith("**Question.**")]
    assert 1 <= len(places) <= 5
    for place in places:
        question, following = lesson.cells[place : place + 2]
        assert question.source.count("**Yes.**") == 1 and "**No.**" in question.source
        assert following.cell_type == "code"
        if not folded(following):
            assert not re.search(r"assert |raises|plots\.|diagrams\.", following.source)


def test_a_folded_cell_says_in_its_first_line_what_it_does(lesson):
    # That line is all that JupyterLab shows of it.
    assert all(cell.source.startswith("# ") for cell in code(lesson) if folded(cell))


def test_a_lesson_has_the_parts_that_the_list_gives_it_and_the_optional_one_last(entry, lesson):
    headings = [cell.source.partition("\n")[0] for cell in lesson.cells]
    parts = [heading for heading in headings if heading.startswith(("## Part ", "## Optional"))]
    numbered = len(entry.parts) if len(entry.parts) > 1 else 0
    expected = [f"## Part {n + 1}" for n in range(numbered)] + ["## Optional"] * (
        entry.optional > 0
    )
    assert [heading.partition(":")[0] for heading in parts] == expected
    assert lesson.cells[0].source.count(f"About {sum(entry.parts)} minutes") == 1
    assert entry == LESSONS[-1] or "\nNext: " in "\n" + lesson.cells[-1].source


def test_no_place_among_a_questions_choices_is_usually_right():
    cells = [cell for entry in LESSONS for cell in nbformat.read(entry.path, 4).cells]
    verdicts = [re.findall(r"\*\*(Yes|No)\.\*\*", cell.source) for cell in cells]
    places = [found.index("Yes") for found in verdicts if len(found) == 3]
    assert max(map(places.count, range(3))) < 0.45 * len(places)
