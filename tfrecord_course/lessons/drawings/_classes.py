"""A rare class: its part in a batch's loss, and its place among a model's scores."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from tfrecord_course.lessons.drawings._canvas import WIDTH, Canvas, colour_of
from tfrecord_course.lessons.drawings.style import show


def weighted_rows(
    batches: Mapping[str, tuple[Any, Any]], classes: Sequence[str], title: str, *, alt: str = ""
) -> None:
    """For each name -> (labels, weights), a strip in which each row is as wide as it weighs."""
    canvas = Canvas(7.5 * len(batches) + 3)
    for line, (name, (labels, weights)) in enumerate(batches.items()):
        canvas.text(0, 7.5 * line + 1, name)
        widths = WIDTH * np.asarray(weights) / np.sum(weights)
        for label, end, width in zip(np.asarray(labels), np.cumsum(widths), widths, strict=True):
            canvas.tile(end - width, 7.5 * line + 2.8, "", colour_of(label), width)
    canvas.legend(7.5 * len(batches), {name: colour_of(n) for n, name in enumerate(classes)})
    show(alt, title=title)


def scores(
    logits: Mapping[str, Any], labels: Any, classes: Sequence[str], title: str, *, alt: str = ""
) -> None:
    """For each model, a strip with a mark for each row's logit, and a line at 0."""
    figure, axes = plt.subplots(figsize=(8, 1.5 + 0.7 * len(logits)))
    scatter = np.random.default_rng(0).uniform(-0.3, 0.3, len(labels))
    for label, name in enumerate(classes):
        own = labels == label
        x = np.concatenate([values[own] for values in logits.values()])
        y = np.concatenate([line + scatter[own] for line in range(len(logits))])
        look: dict[str, Any] = {"s": 30, "marker": "D", "ec": "black"} if label else {"s": 6}
        axes.scatter(x, y, color=colour_of(label), label=name, lw=0.5 * label, **look)
    axes.axvline(0, color="black")
    axes.set_yticks(range(len(logits)), list(logits))
    axes.set_xlabel("logit of a validation row")
    axes.invert_yaxis()
    figure.legend(loc="outside lower center", ncols=len(classes))
    show(alt, title=title)
