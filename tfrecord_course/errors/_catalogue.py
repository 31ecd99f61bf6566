"""Load the catalogue: one TOML file a kind, one table an entry. `Entry` describes the keys."""

import functools
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).with_name("catalogue")


@dataclass(frozen=True)
class Cause:
    """One reason for a message, and what to do about it. Code is between backticks."""

    cause: str
    fix: str
    clues: tuple[str, ...] = ()  # phrases in a message that put this cause first
    only: tuple[str, ...] = ()  # the same, but without one of them the cause is left out


@dataclass(frozen=True)
class Section:
    """A heading in a notebook. A table gives it as `section = ["04_pipelines", "Heading"]`."""

    notebook: str
    heading: str

    @property
    def address(self) -> str:
        """The path from the lessons' folder, with the anchor as JupyterLab spells it."""
        return f"{self.notebook}.ipynb#{self.heading.replace(' ', '-')}"


@dataclass(frozen=True)
class Entry:
    """A message, or the symptom of a fault that has none. `_phrases` says how to write a phrase."""

    name: str
    causes: tuple[Cause, ...]
    section: Section | None
    message: str = ""  # a phrase in today's wording, without choices
    also: tuple[str, ...] = ()  # phrases for the same fault's other and older wordings
    context: str = ""  # for a message that other programs give too: a phrase in its traceback
    common: bool = False  # so common in other programs that, pasted alone, it tells nothing
    general: bool = False  # used only if no more specific error fits
    notice: bool = False  # a log line or a warning, which ranks after any error
    last: bool = False  # only introduces the real message, so it counts only at a text's end
    symptom: str = ""
    words: tuple[str, ...] = ()  # a description of the symptom must hold all of these phrases
    descriptions: tuple[str, ...] = ()  # never shown: how people tell it, in words that it lacks

    @property
    def phrases(self) -> tuple[str, ...]:
        """Every wording of the message."""
        return (self.message, *self.also)


@dataclass(frozen=True)
class Kind:
    """The entries of one file."""

    title: str
    entries: tuple[Entry, ...]


@functools.cache
def kinds() -> tuple[Kind, ...]:
    """The whole catalogue, in the order of its files."""
    found = []
    for path in sorted(_FOLDER.glob("*.toml")):
        tables = tomllib.loads(path.read_text(encoding="utf-8"))
        title = tables.pop("title")
        found.append(Kind(title, tuple(_entry(name, table) for name, table in tables.items())))
    return tuple(found)


def entries() -> list[Entry]:
    """The entries of all kinds."""
    return [entry for kind in kinds() for entry in kind.entries]


def _entry(name: str, table: dict[str, Any]) -> Entry:
    causes = tuple(Cause(**_frozen(cause)) for cause in table.pop("causes"))
    section = Section(*table.pop("section")) if "section" in table else None
    return Entry(name, causes, section, **_frozen(table))


def _frozen(table: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}
