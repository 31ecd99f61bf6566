"""What is inside a record, and how it becomes tensors."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tfrecord_course.lessons.drawings._canvas import FAINT, TILE, Canvas, colour_of, spell
from tfrecord_course.lessons.drawings.style import BLUE, GREY, ORANGE, SKY, YELLOW, show


def _contents(feature: Any) -> tuple[str, list[Any]]:
    kind = feature.WhichOneof("kind")
    return kind, list(getattr(feature, kind).value)


def trip(rows: Sequence[Mapping[str, Any]], title: str, *, alt: str = "") -> None:
    """Follow three rows of three columns from a table, through a file, into a batch."""
    canvas, names = Canvas(43), list(rows[0])
    colours = [colour_of(index) for index in range(len(rows))]
    canvas.text(0, 1, "A table", weight="bold")
    canvas.tiles(0, 3, names, FAINT, 9)
    canvas.text(46, 1, "One Example for each row", weight="bold")
    canvas.text(46, 28, "A file of records", weight="bold")
    canvas.text(0, 28, "A batch: a tensor for each name", weight="bold")
    for index, (row, colour) in enumerate(zip(rows, colours, strict=True)):
        canvas.tiles(0, 6 + TILE * index, [spell(value) for value in row.values()], colour, 9)
        pairs = "\n".join(f"{name}: {spell(value)}" for name, value in row.items())
        canvas.tile(46 + 7.5 * index, 3 + 6.7 * index, pairs, colour, 18, 6.7)
        canvas.tile(47 + 10.7 * index, 34, "bytes", colour, 10.7)
    canvas.frame(46, 33, 34, 5)
    for line, name in enumerate(names):
        canvas.text(0, 32.5 + 3.6 * line, name)
        canvas.tiles(7, 31 + 3.6 * line, [spell(row[name]) for row in rows], colours, 9)
    canvas.arrow((29, 8), (44, 8))
    canvas.text(36.5, 6, "1. encode", "center")
    canvas.arrow((74, 24), (74, 32))
    canvas.text(73, 25.5, "2. write", "right")
    canvas.arrow((45, 36), (35, 36))
    canvas.text(40, 34, "3. read", "center")
    canvas.text(40, 38.2, "4. parse", "center")
    show(alt, title=title)


def example_tree(example: Any, title: str, *, alt: str = "") -> None:
    """Draw an `Example` as boxes within boxes, each marked with the code that opens it."""
    features = sorted(example.features.feature.items())
    bottom = 13 + 8 * len(features)
    canvas = Canvas(bottom + 3.5)
    for depth, name in enumerate(["example", ".features", ".feature"]):
        inset = 1.5 * depth
        canvas.frame(inset, 4 * depth, 80 - 2 * inset, bottom + 3 - 5.2 * depth)
        canvas.code(inset + 1, 4 * depth + 2, name, weight="bold")
    canvas.text(78.5, 2, "an Example", "right")
    canvas.text(77, 6, "holds one Features", "right")
    canvas.text(75.5, 10, "which holds a dictionary", "right")
    for index, (name, feature) in enumerate(features):
        y, (kind, values) = 12.5 + 8 * index, _contents(feature)
        canvas.frame(4.5, y, 71, 7, fc="#F3F3F3")
        canvas.code(6, y + 3.5, f'["{name}"]', weight="bold")
        canvas.frame(20, y + 1, 54, 5, fc="white")
        canvas.code(21.5, y + 3.5, f".{kind}", weight="bold")
        canvas.code(38, y + 3.5, ".value", weight="bold")
        shown = [repr(value) if isinstance(value, bytes) else spell(value) for value in values]
        canvas.tiles(47, y + 2, shown, colour_of(index), 12)
    show(alt, title=title)


def parsing(
    examples: Sequence[Any],
    spec: Mapping[str, Any],
    tensors: Mapping[str, Any],
    title: str,
    *,
    alt: str = "",
) -> None:
    """Draw a few `Example`s, a spec of `FixedLenFeature`s, and the tensors that parsing gave."""
    canvas, lane = Canvas(41), 66 / len(spec)
    canvas.text(0, 2 * len(examples), "records")
    canvas.text(0, 18.5, "the spec")
    canvas.text(0, 31, "tensors")
    for row in range(len(examples)):
        canvas.frame(11, 4 * row, 69, 3.6)
    for column, (name, wanted) in enumerate(spec.items()):
        x, colour = 12.5 + column * lane, colour_of(column)
        middle = x + (lane - 2) / 2
        values = np.asarray(tensors[name]).reshape(len(examples), -1)
        width = min(9, (lane - 2) / values.shape[1])
        for row, example in enumerate(examples):
            present = name in example.features.feature
            if present:
                stored = spell(_contents(example.features.feature[name])[1])
                canvas.tile(x, 4 * row + 0.3, f"{name}: {stored}", colour, lane - 2)
            left = middle - width * values.shape[1] / 2
            canvas.tiles(left, 27 + TILE * row, values[row], colour if present else FAINT, width)
        rule = f'"{name}"\n{list(wanted.shape)}, {wanted.dtype.name}'
        if wanted.default_value is not None:
            rule += f"\ndefault {spell(wanted.default_value)}"
        canvas.arrow((middle, 12), (middle, 14.6))
        canvas.frame(x, 14.8, lane - 2, 7.8, ec=colour, lw=2)
        canvas.code(middle, 18.8, rule, "center")
        canvas.arrow((middle, 23), (middle, 26.6))
        canvas.text(middle, 38.5, f"shape {tuple(tensors[name].shape)}", "center")
    show(alt, title=title)


def uneven(ragged: Any, sparse: Any, dense: Any, title: str, *, alt: str = "") -> None:
    """Draw the same few rows as a ragged, a sparse and a dense tensor."""
    canvas = Canvas(18)
    for x, name in [(0, "Ragged"), (26, "Sparse"), (62, "Dense")]:
        canvas.text(x, 1, name, weight="bold")
    for row, values in enumerate(ragged.to_list()):
        y = 4 + TILE * row
        canvas.text(0, y + 1.5, f"row {row}")
        canvas.tiles(6, y, values, colour_of(row))
        filled = np.asarray(dense)[row]
        colours = [colour_of(row) if place < len(values) else FAINT for place in range(len(filled))]
        canvas.tiles(62, y, filled, colours)
    rows, columns = np.asarray(sparse.indices).T
    for line, name in enumerate(["value", "row", "column"]):
        canvas.text(26, 5.5 + TILE * line, name)
    canvas.tiles(34, 4, [np.asarray(sparse.values), rows, columns], [colour_of(r) for r in rows])
    for x, note in [
        (0, "rows of any length"),
        (26, "each value, with its place"),
        (62, "gaps filled with 0"),
    ]:
        canvas.text(x, 15.5, note)
    show(alt, title=title)


def sequence_example(sequence: Any, name: str, title: str, *, alt: str = "") -> None:
    """Draw the context of a `SequenceExample`, and the steps of its feature list `name`."""
    steps = sequence.feature_lists.feature_list[name].feature
    height = 13 + 4.5 * len(steps)
    canvas = Canvas(height + 2)
    canvas.frame(0, 0, 80, height + 1.5)
    canvas.code(1, 2, "SequenceExample", weight="bold")
    for x, width, part, note in [
        (1.5, 27, ".context", "true of the whole record"),
        (30, 48.5, f'.feature_lists.feature_list["{name}"]', "one feature for each step"),
    ]:
        canvas.frame(x, 4, width, height - 4, fc="#F3F3F3")
        canvas.code(x + 1, 6, part, weight="bold")
        canvas.text(x + 1, 9, note)
    for index, (key, feature) in enumerate(sorted(sequence.context.feature.items())):
        canvas.code(2.5, 13.5 + 4.5 * index, f'"{key}"')
        canvas.tiles(15, 12 + 4.5 * index, [spell(v) for v in _contents(feature)[1]], YELLOW, 6)
    for index, step in enumerate(steps):
        canvas.code(31, 13.5 + 4.5 * index, f".feature[{index}]")
        canvas.tiles(45, 12 + 4.5 * index, _contents(step)[1], colour_of(index), 5)
    show(alt, title=title)


def feature_vector(
    parts: Mapping[str, tuple[Any, Sequence[float]]], title: str, *, alt: str = ""
) -> None:
    """For each column's name -> (value, numbers), draw the value and what a model gets for it."""
    canvas, x = Canvas(17), 0.0
    width = 80 / sum(len(numbers) for _, numbers in parts.values())
    for index, (name, (value, numbers)) in enumerate(parts.items()):
        span, colour = width * len(numbers), (SKY, ORANGE, BLUE, GREY)[index % 4]
        canvas.code(x + span / 2, 1, name, "center")
        canvas.tile(x + span / 2 - 4.5, 3, value, colour, 9)
        canvas.arrow((x + span / 2, 6.3), (x + span / 2, 10.7))
        canvas.tiles(x, 11, np.round(numbers, 2), colour, width)
        x += span
    canvas.frame(0, 10.8, 80, 3.4)
    canvas.text(40, 16, "one vector, for the model", "center")
    show(alt, title=title)
