"""Put answers into a clean lesson, and read the verdicts back. The notebooks' tests use this."""

import copy
import json
from collections.abc import Mapping, Sequence
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from tfrecord_course.lessons import course

# The check is ours and is imported on the spot, so a learner's own `check` has no say in it.
_CHECK = """\
from tfrecord_course.classroom.grading._answers import report as _report
_report({exercise!r}, globals())"""
_VERDICT = "application/vnd.tfrecord-course.verdict"


def clean_lesson(number: str) -> NotebookNode:
    return nbformat.read(course.select([number])[0], as_version=4)


def answer_cells(notebook: NotebookNode) -> dict[str, NotebookNode]:
    """The cells tagged `answer`, by exercise id."""
    return {
        cell.metadata.exercise: cell
        for cell in notebook.cells
        if "answer" in cell.metadata.get("tags", []) and "exercise" in cell.metadata
    }


def with_answers(lesson: NotebookNode, answers: Mapping[str, Sequence[str]]) -> NotebookNode:
    """A copy of the lesson in which each answer cell gives way to the given cells and a check."""
    notebook = copy.deepcopy(lesson)
    cells = []
    originals = iter(notebook.cells)
    for cell in originals:
        exercise = cell.metadata.get("exercise")
        if exercise not in answers:
            cells.append(cell)
            continue
        next(originals)  # the lesson's own check cell
        cells += [new_code_cell(text, metadata={"answers": exercise}) for text in answers[exercise]]
        cells.append(new_code_cell(_CHECK.format(exercise=exercise), metadata={"checks": exercise}))
    for cell in cells:
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    notebook.cells = cells
    return notebook


def report(exercise: str, scope: Mapping[str, Any]) -> None:
    """Inside the kernel: check the answer, and leave the verdict in the cell's output."""
    from IPython.display import display

    from tfrecord_course.lessons import exercises
    from tfrecord_course.lessons.exercises import check

    result = check(exercise, scope.get(exercises.find(exercise).name))
    detail = " ".join(result.detail.splitlines())
    display({_VERDICT: json.dumps([result.status, detail])}, raw=True)


def verdicts(executed: NotebookNode) -> dict[str, tuple[str, str]]:
    """(status, detail) for each exercise whose check ran."""
    return {
        cell.metadata.checks: tuple(json.loads(output.data[_VERDICT]))
        for cell in executed.cells
        if "checks" in cell.metadata
        for output in cell.outputs
        if _VERDICT in output.get("data", {})
    }
