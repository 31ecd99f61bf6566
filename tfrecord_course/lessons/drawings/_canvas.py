"""A sheet to draw on. It is 80 units wide, a unit is one character of code, and y runs down."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.patches import FancyBboxPatch, Rectangle

from tfrecord_course.lessons.drawings.style import COLOURS

WIDTH = 80
TILE = 3  # the height of a tile that holds one line
FAINT = "#DDDDDD"
_TITLE = 5
Point = tuple[float, float]


def colour_of(number: int) -> str:
    """The same number has the same colour in every drawing."""
    return COLOURS[int(number) % len(COLOURS)]


def spell(value: Any) -> str:
    """A value, or a list of them, as briefly as a tile needs it."""
    if isinstance(value, list | tuple | np.ndarray) and np.ndim(value):
        return ", ".join(spell(item) for item in value)
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, str):
        return value
    return f"{value:.5g}"


class Canvas:
    """Makes a new figure. `style.show` ends it."""

    def __init__(self, height: float) -> None:
        figure = plt.figure(figsize=(WIDTH / 10, (height + _TITLE) / 10), layout="none")
        self.axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, -_TITLE))
        self.axes.axis("off")

    def text(self, x: float, y: float, text: str, ha: str = "left", **style: Any) -> None:
        """Words, centred on y."""
        self.axes.text(x, y, text, ha=ha, va="center", parse_math=False, **style)

    def code(self, x: float, y: float, text: str, ha: str = "left", **style: Any) -> None:
        """Words as they are typed."""
        self.text(x, y, text, ha, family="monospace", **style)

    def tile(
        self, x: float, y: float, value: Any, colour: str, width: float = 4, height: float = TILE
    ) -> None:
        """A value on a tinted rectangle, whose top left corner is at x, y."""
        fill = to_rgba(colour, 0.45)
        self.axes.add_patch(Rectangle((x, y), width, height, fc=fill, ec="white", lw=1.5))
        self.text(x + width / 2, y + height / 2 + 0.1, spell(value), "center")

    def tiles(self, x: float, y: float, values: Any, colours: Any, width: float = 4) -> None:
        """A row or a matrix of tiles, in one colour or with a colour for each."""
        rows = [values] if np.ndim(values) == 1 else values
        shape = (len(rows), len(rows[0]))
        for (row, column), colour in np.ndenumerate(np.broadcast_to(colours, shape)):
            self.tile(x + column * width, y + row * TILE, rows[row][column], str(colour), width)

    def frame(self, x: float, y: float, width: float, height: float, **style: Any) -> None:
        """An outline round things that belong together."""
        look: dict[str, Any] = {"fc": "none", "ec": "#555555", "clip_on": False} | style
        shape = "round,pad=0,rounding_size=0.5"
        self.axes.add_patch(FancyBboxPatch((x, y), width, height, shape, **look))

    def arrow(self, start: Point, end: Point, colour: str = "#333333", **style: Any) -> None:
        """An arrow from start to end."""
        look = {"arrowstyle": "->", "color": colour, "lw": 1.4, "shrinkA": 0, "shrinkB": 0}
        self.axes.annotate("", end, start, arrowprops=look | style)

    def legend(self, y: float, colours: Mapping[str, str]) -> None:
        """A centred line that says what each colour means."""
        widths: Sequence[float] = [0.8 * len(name) + 6 for name in colours]
        x = (WIDTH - sum(widths)) / 2 + 1
        for (name, colour), width in zip(colours.items(), widths, strict=True):
            self.tile(x, y, "", colour, 2.2, 2.2)
            self.text(x + 2.7, y + 1.2, name)
            x += width
