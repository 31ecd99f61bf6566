"""A verdict, and how it is shown."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

from IPython import get_ipython
from IPython.display import display

from tfrecord_course.display import GREEN, GREY, ORANGE, RED, Box
from tfrecord_course.lessons.checker._pictures import Picture, as_html

Status = Literal["passed", "wrong", "crashed", "not attempted", "not checked"]

_COLOURS = {"passed": GREEN, "wrong": ORANGE, "crashed": RED}


@dataclass(frozen=True)
class Result:
    """A verdict on one exercise. `detail` says why, in a few sentences."""

    exercise: str
    status: Status
    detail: str
    _evidence: Sequence[tuple[str, str]] = ()
    _pictures: Sequence[Picture] = ()
    _shown_in_cell: int | None = field(default=None, compare=False)
    out_of_time: bool = False

    def to_json(self) -> list[Any]:
        """The verdict as plain lists and text, to send to another process."""
        pictures = [[p.caption, base64.b64encode(p.png).decode(), p.alt] for p in self._pictures]
        return [self.status, self.detail, list(self._evidence), pictures, self.out_of_time]

    @staticmethod
    def from_json(exercise: str, sent: Any) -> "Result":
        """The reverse. What is not a verdict raises TypeError or ValueError."""
        status, detail, evidence, pictures, out_of_time = sent
        if status not in get_args(Status):
            raise ValueError("There is no such status.")
        rows = [(str(label), str(text)) for label, text in evidence]
        drawn = [Picture(str(name), base64.b64decode(png), str(alt)) for name, png, alt in pictures]
        return Result(exercise, status, str(detail), rows, drawn, out_of_time=bool(out_of_time))

    def _box(self) -> Box:
        title = f"Exercise {self.exercise}: {self.status}"
        colour = _COLOURS.get(self.status, GREY)
        return Box(title, colour, self._evidence, self.detail.splitlines())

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
