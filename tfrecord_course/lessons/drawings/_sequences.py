"""Sequences that share a row, and signals that are cut into windows."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.patches import Patch

from tfrecord_course.lessons.drawings._canvas import FAINT, TILE, WIDTH, Canvas, colour_of
from tfrecord_course.lessons.drawings.style import show


def _segment_colours(segments: Any) -> np.ndarray:
    return np.vectorize(lambda number: colour_of(number - 1) if number else FAINT)(segments)


def packed(
    lines: Mapping[str, tuple[Sequence[Any], Sequence[int]]], title: str, *, alt: str = ""
) -> None:
    """For each name -> (values, segments), a row of tiles in their segments' colours. 0 is grey."""
    left = 0.9 * max(map(len, lines)) + 3
    canvas = Canvas(4 * len(lines))
    for index, (name, (values, segments)) in enumerate(lines.items()):
        width = min((WIDTH - left) / len(values), 6)
        canvas.text(0, 4 * index + 1.5, name)
        canvas.tiles(left, 4 * index, values, _segment_colours(segments), width)
        canvas.frame(left, 4 * index, width * len(values), TILE)
    show(alt, title=title)


def attention(
    masks: Mapping[str, Any],
    tokens: Sequence[str],
    segments: Sequence[int],
    title: str,
    *,
    alt: str = "",
) -> None:
    """Draw square masks side by side, with a dot where a row's token may look at a column's."""
    pitch = WIDTH / len(masks)
    side = min((pitch - 7) / (len(tokens) + 1), TILE)
    canvas, colours = Canvas(8 + side * (len(tokens) + 1)), _segment_colours(segments)
    for index, (name, mask) in enumerate(masks.items()):
        left, top = index * pitch + 4 + side, 7 + side
        middle = side * len(tokens) / 2
        canvas.text(left + middle, 1, name, "center", weight="bold")
        canvas.text(left + middle, 5, "may look at this one", "center")
        canvas.text(left - side - 2, top + middle, "this token", "center", rotation=90)
        for place, token in enumerate(tokens):
            canvas.tile(left + side * place, top - side - 0.4, token, colours[place], side, side)
            canvas.tile(left - side - 0.4, top + side * place, token, colours[place], side, side)
        for (row, column), allowed in np.ndenumerate(np.asarray(mask)):
            mark, colour = ("•", colours[column]) if allowed else ("", "white")
            canvas.tile(left + side * column, top + side * row, mark, colour, side, side)
        canvas.frame(left, top, 2 * middle, 2 * middle)
    show(alt, title=title)


def windows(
    signal: Any,
    size: int,
    panels: Mapping[str, Mapping[str, Sequence[int]]],
    title: str,
    *,
    alt: str = "",
) -> None:
    """Under a signal, draw a bar for each window. A panel maps kinds of window to their starts."""
    shape = (8, 2.4 + 1.5 * len(panels))
    figure, column = plt.subplots(1 + len(panels), figsize=shape, sharex=True)
    column[0].plot(signal, ".-", color="black", lw=1, ms=3)
    column[0].set_ylabel("value")
    for axes, (name, kinds) in zip(column[1:], panels.items(), strict=True):
        order = sorted(start for starts in kinds.values() for start in starts)
        for index, starts in enumerate(kinds.values()):
            lanes = [order.index(start) for start in starts]
            axes.barh(lanes, size, left=np.array(starts) - 0.5, color=colour_of(index))
        axes.set(ylabel="windows", yticks=[], ylim=(len(order), -1))
        axes.set_title(name, loc="left")
    column[-1].set_xlabel("time step")
    if len(kinds) > 1:
        handles = [Patch(color=colour_of(index)) for index in range(len(kinds))]
        figure.legend(handles, list(kinds), loc="outside lower center", ncols=len(kinds))
    show(alt, title=title)


def tokens(
    rows: Mapping[str, Sequence[str]], title: str, *, aligned: bool = False, alt: str = ""
) -> None:
    """For each name, a row of tokens. With `aligned`, the rows' tokens stand in columns."""
    left = 0.9 * max(map(len, rows)) + 2
    widths = [np.array([len(token) + 0.9 for token in row]) for row in rows.values()]
    if aligned:
        widths = [np.max(widths, axis=0)] * len(rows)
    scale = min((WIDTH - left) / max(row.sum() for row in widths), 1.6)
    canvas = Canvas(4.5 * len(rows))
    for line, ((name, row), sizes) in enumerate(zip(rows.items(), widths, strict=True)):
        canvas.text(0, 4.5 * line + 1.5, name)
        starts = left + scale * (np.cumsum(sizes) - sizes)
        for place, token in enumerate(row):
            colour = FAINT if token == "[UNK]" else colour_of(place % 2)
            canvas.tile(starts[place], 4.5 * line, token, colour, scale * sizes[place])
    show(alt, title=title)
