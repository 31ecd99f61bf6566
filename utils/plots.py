"""Charts in one style. Importing this module applies the style to Matplotlib.

Each takes `alt`, which describes it to a reader who cannot see it. The default is the title.
A figure made with plain Matplotlib ends in `show(alt)`.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from tfrecord_course.display import fit_captions
from tfrecord_course.lessons.drawings.style import BLUE, COLOURS, GREEN, GREY, ORANGE, RED, show
from utils.timing import Race

__all__ = ["BLUE", "COLOURS", "GREEN", "GREY", "ORANGE", "RED"]
__all__ += ["bars", "groups", "images", "lines", "scatters", "show", "speeds"]


def _bar_axes(count: int, xlabel: str) -> Axes:
    axes = plt.subplots(figsize=(8, 1.2 + 0.4 * count))[1]
    axes.set_xlabel(xlabel)
    axes.invert_yaxis()
    axes.margins(x=0.15)
    return axes


def bars(
    values: Mapping[str, float], title: str, xlabel: str, form: str = "{:,.0f}", *, alt: str = ""
) -> None:
    """Horizontal bars, each with its value written in the format `form`."""
    axes = _bar_axes(len(values), xlabel)
    axes.bar_label(axes.barh(list(values), list(values.values())), fmt=form, padding=4)
    show(alt, title=title)


def speeds(race: Race, count: int, title: str, unit: str = "records", *, alt: str = "") -> None:
    """The median rate at which each contestant handled `count` items, and a dot for each round."""
    axes = _bar_axes(len(race.seconds), f"{unit} per second (bar: median, dots: single rounds)")
    for row, (name, seconds) in enumerate(race.seconds.items()):
        rates, median = count / np.array(seconds), count / race.median(name)
        axes.barh(name, median, color=COLOURS[5])
        axes.plot(rates, [row] * len(rates), "k.", markersize=5)
        label = f"  {float(f'{median:.3g}'):,.0f}"
        axes.text(1, row, label, transform=axes.get_yaxis_transform(), va="center")
    axes.margins(x=0.02)
    axes.locator_params(axis="x", nbins=4)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    show(alt, title=title)


def lines(
    series: Mapping[str, tuple[Any, Any]],
    title: str,
    xlabel: str,
    ylabel: str,
    *,
    alt: str = "",
    **settings: Any,
) -> None:
    """One line for each name -> (x, y). `settings`, such as yscale="log", go to the axes."""
    axes = plt.subplots()[1]
    for index, (name, (x, y)) in enumerate(series.items()):
        axes.plot(x, y, label=name, marker="os^D"[index % 4] if len(x) <= 30 else "")
    axes.set(xlabel=xlabel, ylabel=ylabel, **settings)
    if axes.get_xscale() == "linear" and all(
        np.asarray(x).dtype.kind == "i" for x, _ in series.values()
    ):
        axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    if len(series) > 1:
        axes.legend()
    show(alt, title=title)


def scatters(
    panels: Mapping[str, tuple[Any, Any]], title: str, xlabel: str, ylabel: str, *, alt: str = ""
) -> None:
    """A row of scatter plots on shared axes, one for each name -> (x, y)."""
    row = plt.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[1][0]
    for axes, (name, (x, y)) in zip(row, panels.items(), strict=True):
        axes.scatter(x, y, s=8, alpha=0.5, linewidths=0)
        axes.set(title=name, xlabel=xlabel)
    row[0].set_ylabel(ylabel)
    show(alt, title=title)


def groups(
    points: Mapping[str, tuple[Any, Any]], title: str, xlabel: str, ylabel: str, *, alt: str = ""
) -> None:
    """One scatter plot, with a colour and a marker for each name -> (x, y)."""
    axes = plt.subplots()[1]
    for index, (name, (x, y)) in enumerate(points.items()):
        axes.scatter(x, y, s=18, alpha=0.7, linewidths=0, label=name, marker="os^D"[index % 4])
    axes.set(xlabel=xlabel, ylabel=ylabel)
    axes.legend()
    show(alt, title=title)


def images(
    pictures: Sequence[Any], captions: Sequence[Any], title: str, columns: int = 8, *, alt: str = ""
) -> None:
    """A grid of captioned pictures: uint8, or floats from 0 to 1."""
    columns = min(columns, len(pictures))
    rows = math.ceil(len(pictures) / columns)
    side = min(7.5 / columns, 2.2)
    tallest = min(max(np.shape(p)[0] / np.shape(p)[1] for p in pictures), 1.0)
    captions, lettering = fit_captions(captions, 7.5 / columns - 0.15)
    lines = 1 + max(caption.count("\n") for caption in captions)
    size = (7.5, 0.45 + rows * (side * tallest + 0.1 + 0.2 * lines))
    grid = plt.subplots(rows, columns, figsize=size, squeeze=False)[1].ravel()
    for axes in grid:
        axes.axis("off")
    for axes, picture, caption in zip(grid, pictures, captions, strict=False):
        pixels = np.asarray(picture)
        axes.imshow(pixels, cmap="gray", vmin=0, vmax=255 if pixels.dtype == np.uint8 else 1)
        axes.set_anchor("N")
        axes.set_title(caption, **lettering)
    show(alt, title=title, photographs=any(np.shape(picture)[-1] == 3 for picture in pictures))
