"""Objects in photographs: their boxes and their masks."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgba
from matplotlib.patches import Patch, Rectangle

from tfrecord_course.lessons.drawings._canvas import FAINT
from tfrecord_course.lessons.drawings.style import GREEN, ORANGE, PINK, SKY, YELLOW, show

_CLASS_COLOURS = (FAINT, SKY, ORANGE, GREEN, PINK)  # class 0 is the background
_FRAME: dict[str, Any] = {"fill": False, "lw": 2.5}


def _photo(axes: Axes, image: Any, right: float, bottom: float) -> None:
    """Draw pixels of 0 to 255, on axes that run from 0 to `right` and down to `bottom`."""
    pixels = np.squeeze(np.asarray(image)).astype(np.uint8)
    aspect = pixels.shape[0] / pixels.shape[1] * right / bottom
    axes.imshow(pixels, "gray", vmin=0, vmax=255, extent=(0, right, bottom, 0), aspect=aspect)


def _legend(names: Mapping[str, int]) -> None:
    handles = [Patch(color=_CLASS_COLOURS[label]) for label in names.values()]
    texts = [f"{label}: {name}" for name, label in names.items()]
    plt.gcf().legend(handles, texts, loc="outside lower center", ncols=len(names))


def _row(pictures: Sequence[Any]) -> Sequence[Axes]:
    """Axes of equal height, side by side."""
    ratios = [np.shape(picture)[1] / np.shape(picture)[0] for picture in pictures]
    size = (8, 1.2 + min(7.5 / sum(ratios), 2.3))
    return plt.subplots(1, len(ratios), figsize=size, width_ratios=ratios, squeeze=False)[1][0]


def scenes(
    panels: Mapping[str, Mapping[str, Any]], names: Mapping[str, int], title: str, *, alt: str = ""
) -> None:
    """Draw each "image" with its "boxes" and "labels", and its "masks" if it has any.

    A box is ymin, xmin, ymax, xmax, in fractions. `names` gives each class's label.
    """
    row = _row([scene["image"] for scene in panels.values()])
    for axes, (caption, scene) in zip(row, panels.items(), strict=True):
        _photo(axes, scene["image"], 1, 1)
        for number, (top, left, bottom, right) in enumerate(np.asarray(scene["boxes"])):
            colour = _CLASS_COLOURS[int(scene["labels"][number])]
            axes.add_patch(Rectangle((left, top), right - left, bottom - top, ec=colour, **_FRAME))
            if "masks" in scene:
                inside = np.asarray(scene["masks"][number]).reshape(*scene["image"].shape[:2], 1)
                tint = (inside > 0) * np.array(to_rgba(colour, 0.5))
                axes.imshow(tint, extent=(0, 1, 1, 0), aspect=axes.get_aspect())
        axes.set(title=caption, xlim=(0, 1), ylim=(1, 0))
        axes.axis("off")
    _legend(names)
    show(alt, title=title, photographs=True)


def box_formats(image: Any, bbox: Sequence[int], title: str, *, alt: str = "") -> None:
    """Draw what COCO, VOC and TensorFlow each measure of one box, which is given in COCO's form."""
    height, width = np.shape(image)[:2]
    x, y, across, down = bbox
    fractions = np.array([y / height, x / width, (y + down) / height, (x + across) / width])
    formats = {
        "COCO\nx, y, width, height": (list(bbox), width, height),
        "VOC\nxmin, ymin, xmax, ymax": ([x + 1, y + 1, x + across, y + down], width, height),
        "TensorFlow\nymin, xmin, ymax, xmax": (fractions.round(2).tolist(), 1, 1),
    }
    row = plt.subplots(1, 3, figsize=(8.4, 3))[1]
    for axes, (name, (numbers, right, bottom)) in zip(row, formats.items(), strict=True):
        _photo(axes, image, right, bottom)
        y0, x0, y1, x1 = fractions * [bottom, right, bottom, right]
        axes.add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, ec=SKY, **_FRAME))
        axes.plot(x0, y0, "o", color=YELLOW, mec="black", ms=9)
        if name.startswith("COCO"):
            for end in [(x1, y0), (x0, y1)]:
                look = {"arrowstyle": "-|>", "color": YELLOW, "lw": 2.5, "shrinkB": 0}
                axes.annotate("", end, (x0, y0), arrowprops=look)
        else:
            axes.plot(x1, y1, "o", color=YELLOW, mec="black", ms=9)
        unit = "fractions" if right == 1 else "pixels"
        axes.set(title=f"{name}\n{numbers}", xlabel=f"x, in {unit}", ylabel="y")
        axes.set(xticks=[0, right / 2, right], yticks=[0, bottom / 2, bottom])
    show(alt, title=title, photographs=True)


def class_maps(
    panels: Mapping[str, Any], names: Mapping[str, int], title: str, *, alt: str = ""
) -> None:
    """Draw masks in which each pixel holds a class."""
    colours = ListedColormap(_CLASS_COLOURS)
    for axes, (caption, mask) in zip(_row(list(panels.values())), panels.items(), strict=True):
        axes.imshow(np.squeeze(mask), colours, vmin=0, vmax=colours.N, interpolation="nearest")
        axes.set_title(caption)
        axes.axis("off")
    _legend({"background": 0, **names})
    show(alt, title=title)
