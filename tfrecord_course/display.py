"""What displays share: the colours, the box around a result, and a figure's captions."""

import functools
import sys
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

BLUE, ORANGE, GREEN, RED, GREY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#888888"


@dataclass(frozen=True)
class Box:
    """A title, rows of (label, text) and sentences: HTML in a notebook, plain text in a terminal.

    All of it is treated as text, not markup.
    """

    title: str
    colour: str
    rows: Sequence[tuple[str, str]] = ()
    notes: Sequence[str] = ()

    def __repr__(self) -> str:
        rows = [f"{label}: {text}" if label else text for label, text in self.rows]
        return "\n".join([self.title, *rows, *self.notes])

    def _repr_html_(self) -> str:
        # A see-through tint and the theme's own text colour suit light and dark pages alike.
        frame = f"border-left:4px solid {self.colour};background:{self.colour}1a;padding:6px 12px"
        code = "font-family:monospace;white-space:pre-wrap;overflow-wrap:anywhere"
        rows = "".join(
            '<div style="display:flex">'
            + (f'<span style="min-width:8em">{escape(label)}</span>' if label else "")
            + f'<span style="{code}">{escape(text)}</span></div>'
            for label, text in self.rows
        )
        notes = "".join(f'<div style="margin-top:4px">{escape(n)}</div>' for n in self.notes)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="{frame}">'
            f"<b>{escape(self.title)}</b>{rows}{notes}</div>"
        )

    def show(self, **metadata: Any) -> None:
        """Display the box where the program is running."""
        ipython = sys.modules.get("IPython")
        if ipython and ipython.get_ipython():
            ipython.display.display(self, metadata=metadata)
        else:
            print(self)


def fit_captions(names: Iterable[object], inches: float) -> tuple[list[str], dict[str, Any]]:
    """A reader's own names, broken into lines that fit, and the options to draw them with.

    No name is cut short. A letter that no installed font has is spelt out, as Python does.
    """
    from matplotlib import rcParams
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    texts = [str(name) for name in names]
    fonts = {letter: _font_with(letter) for letter in sorted(set("".join(texts)) - {"\n"})}
    spelt = {ord(letter): ascii(letter)[1:-1] for letter, font in fonts.items() if not font}
    families = list(dict.fromkeys([*rcParams["font.family"], *filter(None, fonts.values())]))
    type_face = FontProperties(family=families, size=11)

    def fits(line: str) -> bool:
        return text_to_path.get_text_width_height_descent(line, type_face, False)[0] <= 72 * inches

    def fold(line: str) -> str:
        # Letters differ in width. No line holds more than 30 of them to the inch.
        for count in range(min(len(line), int(30 * inches)), 1, -1):
            if all(map(fits, lines := textwrap.wrap(line, count))):
                return "\n".join(lines)
        return "\n".join(line)

    captions = ["\n".join(map(fold, text.translate(spelt).split("\n"))) for text in texts]
    return captions, {"fontfamily": families, "fontsize": 11, "parse_math": False}


@functools.cache
def _font_with(letter: str) -> str | None:
    """The family that can draw a letter: the usual one, or else any that is installed."""
    from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

    upright = {f.name for f in fontManager.ttflist if (f.style, f.weight) == ("normal", 400)}
    for family in [*FontProperties().get_family(), *sorted(upright)]:
        font = get_font(findfont(FontProperties(family=[family])))
        # A font that claims U+0378, which is no letter, has only boxes to offer.
        if font.get_char_index(ord(letter)) and not font.get_char_index(0x378):
            return family
    return None
