"""Read a saved notebook, whichever editor saved it. Only its cells' text can be relied on."""

import json
import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Cell:
    """A code cell."""

    source: str
    exercise: str = ""  # from an answer cell's metadata, which some editors drop
    outputs: tuple[str, ...] = ()  # as plain text

    @property
    def fingerprint(self) -> str:
        """Equal for cells that differ only in line ends, blank lines and lines of comment."""
        lines = [line.rstrip() for line in self.source.splitlines()]
        return "\n".join(line for line in lines if line and not line.lstrip().startswith("#"))

    @property
    def checks(self) -> list[str]:
        """The ids that this cell gives to `check`."""
        code = re.sub(r"#.*", "", self.source)
        return re.findall(r"""\bcheck\(\s*(?:exercise\s*=\s*)?["']([\w-]+\.[\w-]+)["']\s*,""", code)

    def defines(self, name: str) -> bool:
        """Whether it seems to, by its text alone, so that a cell with a syntax error counts."""
        name = re.escape(name)
        return bool(re.search(rf"(?m)^\s*def\s+{name}\b|^{name}\s*=", self.source))


@dataclass(frozen=True)
class Notebook:
    """The first heading, and the code cells."""

    title: str
    cells: tuple[Cell, ...]


def read(data: bytes) -> Notebook:
    """Raises ValueError for what is not a notebook."""
    try:
        cells = json.loads(data)["cells"]
        prose = [_text(cell["source"]) for cell in cells if cell["cell_type"] == "markdown"]
        code = [_cell(cell) for cell in cells if cell["cell_type"] == "code"]
    except (AttributeError, KeyError, RecursionError, TypeError) as error:
        raise ValueError("it is JSON, but not a notebook's cells") from error
    headings = re.findall(r"(?m)^# (.*\S)", "\n".join(prose))
    return Notebook(headings[0] if headings else "", tuple(code))


def _cell(cell: dict) -> Cell:
    exercise = (cell.get("metadata") or {}).get("exercise")
    shown = [output.get("data", {}).get("text/plain", "") for output in cell.get("outputs") or []]
    return Cell(
        _text(cell["source"]), exercise if isinstance(exercise, str) else "", (*map(_text, shown),)
    )


def _text(lines: str | list[str]) -> str:
    return "".join(lines)
