"""How entries are shown to one reader: three causes in the open, and the rest behind folds."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from tfrecord_course.errors._catalogue import Cause, Entry, Section

SHOWN = 3


@dataclass(frozen=True)
class Advice:
    """One box. In its sentences, code is between backticks."""

    title: str
    colour: str
    message: str = ""  # follows the title, as code
    notes: Sequence[str] = ()
    causes: Sequence[Cause] = ()
    folded: Sequence[Cause] = ()
    sections: Sequence[Section] = ()

    def text(self) -> str:
        """For a terminal, which has no folds."""
        lines = [f"{self.title} {self.message}".rstrip(), *self.notes]
        for cause in self.causes:
            lines += [f"Cause: {cause.cause}", f"Fix: {cause.fix}"]
        if self.folded:
            lines.append(f"{self._more()}: see the page of errors, reference/errors.ipynb.")
        lines += [f'See "{place.heading}" in {place.notebook}.' for place in self.sections]
        return "\n".join(lines)

    def html(self) -> str:
        """For a notebook."""
        message = f" <code>{escape(self.message)}</code>" if self.message else ""
        parts = [*map(_prose, self.notes), *map(_cause, self.causes)]
        if self.folded:
            summary = f'<summary style="display:list-item;cursor:pointer">{self._more()}</summary>'
            parts.append(f"<details>{summary}{_spaced(list(map(_cause, self.folded)))}</details>")
        parts += [f"See {link(place)} in {place.notebook}." for place in self.sections]
        frame = (
            f"border-left:4px solid {self.colour};background:{self.colour}1a;"
            "padding:6px 12px;margin-bottom:4px;overflow-wrap:anywhere"
        )
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="{frame}">'
            f"<b>{_prose(self.title)}</b>{message}{_spaced(parts)}</div>"
        )

    def _more(self) -> str:
        count = len(self.folded)
        return f"{count} {'more ' if self.causes else ''}{'cause' if count == 1 else 'causes'}"


def shares(entries: Sequence[Entry]) -> list[int]:
    """How many causes of each entry are in the open. They take turns, and errors come first."""
    turns = sorted(
        (entry.notice, turn, place)
        for place, entry in enumerate(entries)
        for turn in range(len(entry.causes))
    )
    chosen = [place for *_, place in turns[:SHOWN]]
    return [chosen.count(place) for place in range(len(entries))]


def link(section: Section) -> str:
    """The heading as HTML, linked from the folder in which the reader's notebook runs."""
    heading = escape(section.heading)
    near = [up for up in ("", "../") if Path(f"{up}{section.notebook}.ipynb").is_file()]
    # A server names the session. Without one, the output is for storing among the lessons.
    if not near and "JPY_SESSION_NAME" in os.environ:
        return f"“{heading}”"
    return f'<a href="{near[0] if near else ""}{escape(section.address)}">{heading}</a>'


def _cause(cause: Cause) -> str:
    return f"<b>Cause:</b> {_prose(cause.cause)}<br><b>Fix:</b> {_prose(cause.fix)}"


def _prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text, quote=False))


def _spaced(parts: Sequence[str]) -> str:
    return "".join(f'<div style="margin-top:8px">{part}</div>' for part in parts)
