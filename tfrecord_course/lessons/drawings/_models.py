"""Tensors, and the parts of a model."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from tfrecord_course.lessons.drawings._canvas import FAINT, TILE, WIDTH, Canvas
from tfrecord_course.lessons.drawings.style import BLUE, GREEN, GREY, ORANGE, RED, SKY, show


def tensors(panels: Mapping[str, Any], title: str, *, alt: str = "") -> None:
    """Draw tensors of up to two axes side by side, each with its shape and its axes."""
    canvas, x = Canvas(21), 0.0
    for name, tensor in panels.items():
        values = np.asarray(tensor)
        grid = np.atleast_2d(values)
        right, bottom = x + 7 * grid.shape[1], 8 + TILE * len(grid)
        canvas.text(x, 1, name, weight="bold")
        canvas.tiles(x, 8, grid, SKY, 7)
        canvas.code(x, 19.5, f"shape {values.shape}")
        if values.ndim:
            canvas.arrow((x, 7), (right, 7))
            canvas.text((x + right) / 2, 5, f"axis {values.ndim - 1}", "center")
        if values.ndim == 2:
            canvas.arrow((right + 1, 8), (right + 1, bottom))
            canvas.text(right + 2, (8 + bottom) / 2, "axis 0")
        x = right + 13
    show(alt, title=title)


def descent(
    loss: Callable[[float], Any], path: Sequence[float], title: str, *, alt: str = ""
) -> None:
    """Draw the loss for every value of one weight, and the steps that training took."""
    axes = plt.subplots()[1]
    span = max(path) - min(path)
    weights = np.linspace(min(path) - 0.1 * span, max(path) + 0.8 * span, 60)
    axes.plot(weights, [float(loss(float(weight))) for weight in weights], color=GREY)
    points = [(weight, float(loss(weight))) for weight in path]
    axes.plot(*zip(*points, strict=True), "o", color=BLUE)
    for step, (start, end) in enumerate(zip(points[:3], points[1:], strict=False), start=1):
        arrow = {"arrowstyle": "->", "color": RED, "lw": 2, "connectionstyle": "arc3,rad=-0.35"}
        axes.annotate("", end, start, arrowprops=arrow)
        middle = np.mean([start, end], axis=0)
        axes.annotate(f"step {step}", middle, (22, 22), textcoords="offset points")
    axes.set(xlabel="weight", ylabel="loss", ylim=(0, None))
    show(alt, title=title)


def fitted_lines(
    x: Any,
    y: Any,
    slopes: Mapping[str, float],
    title: str,
    xlabel: str,
    ylabel: str,
    *,
    alt: str = "",
) -> None:
    """Draw points, and over them a line through the origin for each named slope."""
    axes, ends = plt.subplots()[1], np.array([np.min(x), np.max(x)])
    axes.scatter(x, y, s=8, color=GREY, alpha=0.5, linewidths=0)
    for (name, slope), dashes in zip(slopes.items(), [":", "--", "-"], strict=True):
        axes.plot(ends, slope * ends, dashes, lw=2.5, label=f"{name}: weight {slope:.2f}")
    axes.set(xlabel=xlabel, ylabel=ylabel)
    axes.legend(loc="upper left")
    show(alt, title=title)


def dense(
    inputs: Mapping[str, float],
    kernel: Any,
    outputs: Mapping[str, float],
    title: str,
    *,
    biases: Sequence[float] = (),
    alt: str = "",
) -> None:
    """Draw a dense layer at work on one row. A line's thickness is the size of its weight."""
    canvas, weights = Canvas(29), np.asarray(kernel)
    left = np.linspace(3, 25, 2 * len(inputs) + 1)[1::2]
    right = np.linspace(3, 25, 2 * len(outputs) + 1)[1::2]
    if len(biases):
        canvas.text(53.5, 1, "bias", "center", weight="bold")
    for x, name in [(15, "inputs"), (38, "weights"), (61, "logits")]:
        canvas.text(x, 1, name, "center", weight="bold")
    for (source, target), weight in np.ndenumerate(weights):
        thickness = 0.7 + 5 * abs(weight) / np.abs(weights).max()
        colour, dashes = (BLUE, "-") if weight > 0 else (ORANGE, "--")
        canvas.axes.plot([19.5, 50], [left[source], right[target]], dashes, c=colour, lw=thickness)
        y = float(0.25 * left[source] + 0.75 * right[target])
        canvas.text(
            42.4, y, f"{weight:.1f}", "center", bbox={"fc": "white", "ec": "none", "pad": 1}
        )
    for y, bias in zip(right, biases, strict=False):
        canvas.text(53.5, y, f"{bias:+.1f}", "center")
    for y, (name, value) in zip(left, inputs.items(), strict=True):
        canvas.text(10, y, name, "right")
        canvas.tile(11, y - 1.5, f"{value:.1f}", GREY, 8)
    for y, (name, value) in zip(right, outputs.items(), strict=True):
        canvas.tile(
            57, y - 1.5, f"{value:.1f}", GREEN if value == max(outputs.values()) else GREY, 8
        )
        canvas.text(66, y, name)
    canvas.legend(26, {"positive weight": BLUE, "negative weight (dashed)": ORANGE})
    show(alt, title=title)


def convolution(
    image: Any, kernel: Any, result: Any, at: tuple[int, int], title: str, *, alt: str = ""
) -> None:
    """Draw a small image, a 3 by 3 kernel and their result, with the window for result[at]."""
    image, kernel, result = map(np.asarray, (image, kernel, result))
    canvas, (row, column) = Canvas(11 + TILE * len(image)), at
    for x, name in [(0, "image"), (36, "kernel"), (60, "result")]:
        canvas.text(x, 1, name, weight="bold")
    canvas.tiles(0, 4, image, np.where(image > 0, BLUE, FAINT))
    canvas.frame(4 * column, 4 + TILE * row, 12, 3 * TILE, ec="black", lw=2.5)
    canvas.tiles(36, 4 + TILE * row, kernel, ORANGE)
    canvas.tiles(60, 7, result, np.where(result > 0, GREEN, FAINT))
    canvas.frame(60 + 4 * column, 7 + TILE * row, 4, TILE, ec="black", lw=2.5)
    y = 8.5 + TILE * row
    canvas.text(31, y, "×", "center", size=18)
    canvas.arrow((49, y), (59, y))
    canvas.text(54, y - 2, "add up", "center")
    products = (image[row : row + 3, column : column + 3] * kernel).ravel()
    terms = " + ".join(f"{value + 0:g}" for value in products).replace("+ -", "− ")
    canvas.code(40, 8 + TILE * len(image), f"{terms} = {result[at]:g}", "center")
    show(alt, title=title)


def grid(
    rows: Mapping[str, Sequence[str]],
    columns: Sequence[str],
    colours: Mapping[str, str],
    title: str,
    *,
    alt: str = "",
) -> None:
    """A table of words, in which `colours` gives each word its tint."""
    left = 0.9 * max(map(len, rows)) + 3
    canvas, width = Canvas(5 + 3.6 * len(rows)), (WIDTH - left) / len(columns)
    for index, name in enumerate(columns):
        canvas.text(left + (index + 0.5) * width, 1.5, name, "center", weight="bold")
    for index, (name, words) in enumerate(rows.items()):
        canvas.text(0, 5.5 + 3.6 * index, name)
        canvas.tiles(left, 4 + 3.6 * index, words, [colours[word] for word in words], width)
    show(alt, title=title)


def channels(photo: Any, row: int, column: int, title: str, *, alt: str = "") -> None:
    """Draw a colour photograph, and the numbers in a patch of 3 by 3 of its pixels."""
    photo = np.asarray(photo)
    canvas, scale = Canvas(24), 30 / photo.shape[1]
    canvas.axes.imshow(photo, extent=(0, 30, 1 + scale * len(photo), 1), aspect="auto")
    x, y = scale * column, 1 + scale * row
    canvas.frame(x - 0.6, y - 0.6, 1.2, 1.2, ec="white", lw=2)
    canvas.arrow((x + 0.8, y), (33.5, 11), "black", lw=2)
    for index, (name, colour) in enumerate([("red", RED), ("green", GREEN), ("blue", BLUE)]):
        canvas.text(41.2 + 15.5 * index, 4.5, f"{index}: {name}", "center")
        patch = photo[row : row + 3, column : column + 3, index]
        canvas.tiles(34 + 15.5 * index, 6.5, patch, colour, 4.8)
    canvas.text(57, 18, "nine pixels, in each of the three channels", "center")
    canvas.code(15, 23, f"shape {photo.shape}", "center")
    show(alt, title=title)
