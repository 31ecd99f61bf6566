"""A verdict, and how it is shown."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from IPython import get_ipython
from IPython.display import display

from tfrecord_course.display import GREEN, GREY, ORANGE, RED, Box
from tfrecord_course.lessons.checker._pictures import Picture, as_html

Status = Literal["passed", "wrong", "crashed", "not attempted"]

_COLOURS = {"passed": GREEN, "wrong": ORANGE, "crashed": RED, "not attempted": GREY}


@dataclass(frozen=True)
class Result:
    """A verdict on one exercise. `detail` says why, in a few sentences."""

    exercise: str
    status: Status
    detail: str
    _evidence: Sequence[tuple[str, str]] = ()
    _pictures: Sequence[Picture] = ()
    _shown_in_cell: int | None = field(default=None, compare=False)

    def _box(self) -> Box:
        title = f"Exercise {self.exercise}: {self.status}"
        return Box(title, _COLOURS[self.status], self._evidence, self.detail.splitlines())

    def __repr__(self) -> str:
        return repr(self._box())

    def _repr_html_(self) -> str:
        return self._box()._repr_html_() + as_html(self._pictures)

    def _ipython_display_(self) -> None:
        if self._shown_in_cell != get_ipython().execution_count:
            display({"text/plain": repr(self), "text/html": self._repr_html_()}, raw=True)


def shown(result: Result) -> Result:
    """In a notebook, show the verdict at once, and return one that this cell will not repeat."""
    shell = get_ipython()
    if shell is None:
        return result
    display(result)
    return replace(result, _shown_in_cell=shell.execution_count)
