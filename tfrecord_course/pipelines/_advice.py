"""A box of sentences with a link to a lesson, in the manner of `explain`'s."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path


@dataclass(frozen=True)
class Section:
    """A heading in a notebook."""

    notebook: str
    heading: str

    @property
    def address(self) -> str:
        """The path from the lessons' folder, with the anchor as JupyterLab spells it."""
        return f"{self.notebook}.ipynb#{self.heading.replace(' ', '-')}"


@dataclass(frozen=True)
class Advice:
    """One box. In its sentences, code is between backticks."""

    title: str
    colour: str
    notes: Sequence[str] = ()
    sections: Sequence[Section] = ()

    def text(self) -> str:
        """For a terminal."""
        places = [f'See "{place.heading}" in {place.notebook}.' for place in self.sections]
        return "\n".join([self.title, *self.notes, *places])

    def html(self) -> str:
        """For a notebook."""
        parts = [re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(note)) for note in self.notes]
        parts += [f"See {_link(place)} in {place.notebook}." for place in self.sections]
        frame = (
            f"border-left:4px solid {self.colour};background:{self.colour}1a;"
            "padding:6px 12px;margin-bottom:4px;overflow-wrap:anywhere"
        )
        body = "".join(f'<div style="margin-top:8px">{part}</div>' for part in parts)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="{frame}">'
            f"<b>{escape(self.title)}</b>{body}</div>"
        )


def _link(section: Section) -> str:
    heading = escape(section.heading)
    near = [up for up in ("", "../") if Path(f"{up}{section.notebook}.ipynb").is_file()]
    if not near and "JPY_SESSION_NAME" in os.environ:  # a live notebook, away from the lessons
        return f"“{heading}”"
    return f'<a href="{near[0] if near else ""}{escape(section.address)}">{heading}</a>'
