"""A folder of photos on its way to a model. It may be the reader's own, with any names in it."""

import io
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import MaxNLocator
from PIL import Image

from tfrecord_course.display import fit_captions
from tfrecord_course.lessons.drawings._canvas import WIDTH, Canvas
from tfrecord_course.lessons.drawings.style import BLUE, ORANGE, show

_MOST_CLASSES = 12


def folder_peek(paths: Sequence[Path], title: str, *, alt: str = "") -> None:
    """Files as they are stored, without the turn that a viewer gives them."""
    row = plt.subplots(1, len(paths), figsize=(8, 2.3), squeeze=False)[1][0]
    for axes, path in zip(row, paths, strict=True):
        with Image.open(path) as photo:
            size = f"{photo.width} × {photo.height}"
            photo.thumbnail((200, 200))
            axes.imshow(photo.convert("RGBA"))
        [caption], style = fit_captions([f"{path.parent.name}/\n{path.name}\n{size}"], 1.4)
        axes.set_title(caption, **style)
        axes.set_anchor("N")
        axes.axis("off")
    show(alt, title=title, photographs=True)


def split(sides: Mapping[str, Sequence[str]], title: str, *, alt: str = "") -> None:
    """A bar for each of the largest classes, divided between two sides that list their classes."""
    everything = Counter(name for side in sides.values() for name in side)
    names = sorted(name for name, _ in everything.most_common(_MOST_CLASSES))
    axes = plt.subplots(figsize=(8, 1.5 + 0.42 * len(names)))[1]
    left = np.zeros(len(names))
    for (side, classes), colour in zip(sides.items(), ("#8FC3E0", "#F3CF80"), strict=True):
        counts = [classes.count(name) for name in names]
        bars = axes.barh(range(len(names)), counts, left=left, color=colour, label=side)
        axes.bar_label(bars, [str(count or "") for count in counts], label_type="center")
        left += counts
    captions, style = fit_captions(names, 2.4)
    axes.set_yticks(range(len(names)), captions, **style)
    axes.invert_yaxis()
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    shown = "" if len(names) == len(everything) else f", in the {len(names)} largest classes"
    axes.set_xlabel(f"photos{shown}")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    show(alt, title=title)


def photo_records(payloads: Sequence[bytes], title: str, *, alt: str = "") -> None:
    """The first records of a file, each with its features `image` and `label`."""
    import tensorflow as tf

    canvas, pitch = Canvas(24), (WIDTH - 6) / 4
    canvas.frame(0.5, 0.5, WIDTH - 1, 23)
    for place, payload in enumerate(payloads[:4]):
        feature = tf.train.Example.FromString(payload).features.feature
        jpeg, x = feature["image"].bytes_list.value[0], 1.5 + place * pitch
        canvas.text(x + pitch / 2 - 0.5, 2.2, f"record {place}", "center")
        canvas.frame(x, 3.8, pitch - 1, 18.8)
        canvas.tile(
            x + 0.5, 4.4, f"label: {feature['label'].int64_list.value[0]}", ORANGE, pitch - 2
        )
        canvas.tile(x + 0.5, 7.6, "", BLUE, pitch - 2, 14.4)
        canvas.text(x + pitch / 2 - 0.5, 9.2, f"image: {len(jpeg) / 1000:.1f} kB", "center")
        inset = canvas.axes.inset_axes(
            (x + 1.5, 10.8, pitch - 4, 10.4), transform=canvas.axes.transData
        )
        inset.imshow(Image.open(io.BytesIO(jpeg)))
        inset.axis("off")
    canvas.text(WIDTH - 2.8, 13, "…", "center")
    show(alt, title=title, photographs=True)
