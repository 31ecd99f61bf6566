"""Elements on their way through a pipeline."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch

from tfrecord_course.lessons.drawings._canvas import FAINT, TILE, WIDTH, Canvas, colour_of, spell
from tfrecord_course.lessons.drawings.style import BLUE, COLOURS, ORANGE, SKY, show


def batches(rows: Mapping[str, Sequence[Any]], title: str, *, alt: str = "") -> None:
    """For each name, draw elements or batches of whole numbers, one colour for each number."""
    longest = max(sum(max(np.size(batch), 1) + 0.5 for batch in row) for row in rows.values())
    canvas, width = Canvas(7.5 * len(rows) - 1), min(WIDTH / longest, 6)
    for line, (name, row) in enumerate(rows.items()):
        canvas.code(0, 7.5 * line + 1, name)
        x, y = 0.0, 7.5 * line + 2.8
        for batch in row:
            values = np.ravel(batch)
            span = width * max(len(values), 1)
            if len(values):
                canvas.tiles(x, y, values, [colour_of(value) for value in values], width)
            else:
                canvas.tile(x, y, "empty", "white", width)
            if np.ndim(batch):
                canvas.frame(x, y, span, TILE)
            x += span + width / 2
    show(alt, title=title)


def buffer_steps(
    source: Sequence[int], size: int, drawn: Sequence[int]
) -> list[tuple[list[int], list[int]]]:
    """(not yet read, in the buffer) just before each element of `drawn` left a shuffle."""
    buffer, unread = list(source[:size]), list(source[size:])
    steps = []
    for element in drawn:
        if element not in buffer:
            raise ValueError(
                f"A buffer of {size} held {buffer}, so it cannot have given {element}."
            )
        steps.append((unread.copy(), buffer.copy()))
        place = buffer.index(element)
        buffer[place : place + 1] = unread[:1]
        unread = unread[1:]
    return steps


def shuffle_buffer(
    source: Sequence[int], size: int, drawn: Sequence[int], title: str, *, alt: str = ""
) -> None:
    """Draw each step by which a buffer of `size` turned `source` into `drawn`."""
    canvas, width = Canvas(4 + 4.2 * len(drawn)), 3.6
    left = width * (len(source) - size) + 5
    right = left + width * size + 6
    for x, name in [(0, "not yet read"), (left, "the buffer"), (right, "handed out so far")]:
        canvas.text(x, 1, name, weight="bold")
    for step, (unread, buffer) in enumerate(buffer_steps(source, size, drawn)):
        y = 4 + 4.2 * step
        backwards = unread[::-1]  # so that the next one to be read is beside the buffer
        for x, values in [
            (left - 5 - width * len(unread), backwards),
            (left, buffer),
            (right, drawn[: step + 1]),
        ]:
            if values:
                canvas.tiles(x, y, values, [colour_of(value) for value in values], width)
        canvas.frame(left, y, width * size, TILE)
        for x in (left + width * buffer.index(drawn[step]), right + width * step):
            canvas.frame(x, y, width, TILE, ec="black", lw=2.5)
        if unread:
            canvas.arrow((left - 4.3, y + 1.5), (left - 0.7, y + 1.5))
        canvas.arrow((right - 5.2, y + 1.5), (right - 0.8, y + 1.5))
    show(alt, title=title)


def interleaving(
    files: Mapping[str, Sequence[Any]],
    orders: Mapping[str, Sequence[Any]],
    title: str,
    *,
    alt: str = "",
) -> None:
    """For each way of reading, draw a lane for each file, with its records where they were read."""
    panel = 11 + TILE * len(files)
    canvas = Canvas(panel * len(orders) - 2)
    lane_of = {record: lane for lane, records in enumerate(files.values()) for record in records}
    for index, (way, order) in enumerate(orders.items()):
        top, width = panel * index + 3, 68 / len(order)
        bottom = top + TILE * len(files) + 1.5
        canvas.code(0, top - 2, way, weight="bold")
        for lane, name in enumerate(files):
            canvas.text(0, top + TILE * lane + 1.5, name)
            canvas.tile(12, top + TILE * lane, "", "#EEEEEE", 68)
        canvas.text(0, bottom + 1.5, "the stream")
        for place, record in enumerate(order):
            lane = lane_of[record]
            canvas.tile(12 + place * width, top + TILE * lane, record, colour_of(lane), width)
            canvas.tile(12 + place * width, bottom, record, colour_of(lane), width)
        canvas.frame(12, bottom, 68, TILE)
    show(alt, title=title)


def tracing(
    python: Sequence[str],
    graph: Sequence[str],
    runs: Sequence[tuple[Any, Any]],
    title: str,
    *,
    alt: str = "",
) -> None:
    """Draw lines of Python, the operations that tracing kept, and (input, output) for each run."""
    height = max(TILE * len(runs), 6)
    canvas = Canvas(26 + height)
    canvas.text(0, 1, "Once: Python runs your function on a stand-in", weight="bold")
    canvas.frame(0, 3.5, 46, 10.5, fc="#F3F3F3")
    canvas.code(1.5, 8.8, "\n".join(python), linespacing=1.5)
    canvas.text(48, 8.8, "Only TensorFlow's operations\nare recorded.")
    canvas.arrow((40, 14.3), (40, 23.6))
    canvas.text(0, 18, "Every time: only the graph runs", weight="bold")
    middle = 24 + height / 2
    canvas.frame(20, 24, 40, height, ec=BLUE, lw=2)
    pitch = 38 / len(graph)
    for index, operation in enumerate(graph):
        canvas.tile(22.5 + pitch * index, middle - 2, operation, SKY, pitch - 3, 4)
        if index:
            canvas.arrow((19.5 + pitch * index, middle), (22.5 + pitch * index, middle))
    canvas.text(5, 22, "in", "center")
    canvas.text(75, 22, "out", "center")
    for index, (given, result) in enumerate(runs):
        y = 24 + TILE * index
        canvas.tile(0, y, spell(given), colour_of(index + 1), 10)
        canvas.tile(70, y, spell(result), colour_of(index + 1), 10)
        canvas.arrow((10.5, y + 1.5), (19.5, y + 1.5))
        canvas.arrow((60.5, y + 1.5), (69.5, y + 1.5))
    show(alt, title=title)


def rectangles(panels: Mapping[str, Sequence[Any]], title: str, *, alt: str = "") -> None:
    """For each name, stack batches of padded rows. Zeros, the padding, are grey."""
    tallest = max(sum(TILE * len(batch) + 2 for batch in found) for found in panels.values())
    canvas, pitch = Canvas(tallest + 3), WIDTH / len(panels)
    for index, (name, found) in enumerate(panels.items()):
        x, y = index * pitch, 4.0
        canvas.text(x, 1, name, weight="bold")
        for batch in map(np.asarray, found):
            canvas.tiles(x, y, batch, np.where(batch != 0, BLUE, FAINT), 3.8)
            canvas.frame(x, y, 3.8 * batch.shape[1], TILE * len(batch))
            y += TILE * len(batch) + 2
    show(alt, title=title)


def padding(panels: Mapping[str, Sequence[Any]], title: str, *, alt: str = "") -> None:
    """For each name, stack boolean masks (one for each batch): real tokens blue, padding orange."""
    figure, grid = plt.subplots(
        1, len(panels), figsize=(8, 4), sharex=True, sharey=True, squeeze=False
    )
    pale = to_rgba(ORANGE, 0.45)
    for axes, (name, masks) in zip(grid[0], panels.items(), strict=True):
        top = 0
        for mask in map(np.asarray, masks):
            edges = np.arange(top, top + len(mask) + 1)
            for lengths, colour in [([mask.shape[1]] * len(mask), pale), (mask.sum(axis=1), BLUE)]:
                axes.stairs(lengths, edges, orientation="horizontal", fill=True, color=colour)
            top += len(mask) + 1
        axes.set(title=name, xlabel="position", yticks=[], ylim=(top, -1))
    grid[0, 0].set_ylabel("rows, batch by batch")
    handles = [Patch(color=BLUE), Patch(color=pale)]
    figure.legend(handles, ["tokens", "padding"], loc="outside lower center", ncols=2)
    show(alt, title=title)


def timeline(
    panels: Mapping[str, Mapping[str, Sequence[Any]]], title: str, *, alt: str = ""
) -> None:
    """For each panel, draw lanes of (start, end) times in seconds, from the panel's first start."""
    size = (8, 0.8 + sum(0.7 + 0.3 * len(lanes) for lanes in panels.values()))
    column = plt.subplots(len(panels), figsize=size, sharex=True, squeeze=False)[1][:, 0]
    names = list(dict.fromkeys(lane for lanes in panels.values() for lane in lanes))
    for axes, (name, lanes) in zip(column, panels.items(), strict=True):
        zero = min(start for spans in lanes.values() for start, _ in spans)
        for lane, spans in lanes.items():
            start, end = (np.asarray(spans).T - zero) * 1000
            colour = COLOURS[names.index(lane) % len(COLOURS)]
            axes.barh(lane, end - start, left=start, color=colour, edgecolor="white")
        axes.set_title(name, loc="left")
        axes.invert_yaxis()
    column[-1].set_xlabel("milliseconds")
    show(alt, title=title)
