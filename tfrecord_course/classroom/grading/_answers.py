"""A lesson as it is shipped, and the cells in which its answers go."""

from typing import Any

from tfrecord_course.lessons import course


def clean_lesson(number: str) -> Any:
    import nbformat  # slow to import, and a learner's kernel imports this package

    return nbformat.read(course.select([number])[0], as_version=4)


def answer_cells(notebook: Any) -> dict[str, Any]:
    """The cells tagged `answer`, by exercise id."""
    return {
        cell.metadata.exercise: cell
        for cell in notebook.cells
        if "answer" in cell.metadata.get("tags", []) and "exercise" in cell.metadata
    }
