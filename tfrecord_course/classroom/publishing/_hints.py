"""Hints and solutions for a reader who has no kernel to ask."""

import copy
from html import escape

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from tfrecord_course.errors.logs import native_log


def _fold(kind: str, label: str, markdown: str) -> str:
    return f'<details class="{kind}"><summary>{label}</summary>\n\n{markdown}\n\n</details>'


def _folds(identifier: str) -> NotebookNode | None:
    """A cell with an exercise's hints and solution, or None if the course has no such exercise."""
    try:
        with native_log():  # the exercises import TensorFlow, which announces itself
            from tfrecord_course.lessons import exercises

            exercise = exercises.find(identifier)
    except LookupError:
        return None
    folds = [
        _fold("nudge", f"Hint {number}", f"<p>{escape(hint)}</p>")
        for number, hint in enumerate(exercise.hints, start=1)
    ]
    folds.append(_fold("solution", "Solution", f"```python\n{exercise.solution_source}```"))
    return new_markdown_cell("\n\n".join(folds))


def with_hints(notebook: NotebookNode) -> NotebookNode:
    """A copy in which each exercise's verdict gives way to its hints and solution, folded."""
    notebook = copy.deepcopy(notebook)
    cells = []
    exercise = ""
    for cell in notebook.cells:
        cells.append(cell)
        is_check = cell.cell_type == "code" and cell.source.startswith("check(")
        if exercise and is_check and (folds := _folds(exercise)):
            cell.outputs = []
            cells.append(folds)
        exercise = cell.metadata.get("exercise", "")
    notebook.cells = cells
    return notebook
