"""What the values of a bytes feature look like, and small pictures of those that are images."""

import io
import math
from itertools import combinations

import numpy as np
from PIL import Image

THUMBNAIL = (160, 160)
UNREADABLE = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)

_IMAGE_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "WEBP")


def content_of(values: list[bytes]) -> str:
    """What some values of a bytes feature look like; "" if there are none."""
    if not values:
        return ""
    if picture := open_image(values[0]):
        return f"{picture.format} image"
    if values[0].startswith(b"RIFF") and values[0][8:12] == b"WAVE":
        return "WAV audio"
    # tf.io.serialize_tensor starts with field 1, the dtype, and field 2, the shape.
    if all(value[:1] == b"\x08" and value[2:3] == b"\x12" for value in values):
        return "serialised tensor"
    return "text" if all(as_text(value) is not None for value in values) else "raw bytes"


def as_text(data: bytes) -> str | None:
    """The text in these bytes, or None if they are not text."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return None
    return None if any(c < " " and c not in "\t\r\n" for c in text[:1000]) else text


def open_image(data: bytes) -> Image.Image | None:
    """The image in these bytes, not yet decoded, or None if they are not one."""
    try:
        return Image.open(io.BytesIO(data), formats=_IMAGE_FORMATS)
    except UNREADABLE:
        return None


def thumbnail(picture: Image.Image) -> tuple[Image.Image, tuple[int, int] | None]:
    """A small RGB copy and, if they were stretched to black and white, its least and greatest grey.

    That is done to every lossless picture of one channel, as `imshow` does it. Otherwise a 12-bit
    scan, or the classes 0, 1 and 2, would look black.
    """
    if picture.format == "JPEG" or not picture.mode.startswith(("L", "I")) or picture.mode == "LA":
        picture.thumbnail(THUMBNAIL)
        return picture.convert("RGB"), None
    small = picture.convert("I")
    values = np.asarray(small)
    least, most = int(values.min()), int(values.max())
    small.thumbnail(THUMBNAIL, Image.Resampling.NEAREST, reducing_gap=None)  # invents no value
    greys = (np.asarray(small) - least) * 255 // max(most - least, 1)
    return Image.fromarray(greys.astype(np.uint8)).convert("RGB"), (least, most)


def sizes_that_fit(lengths: list[int], sizes: dict[str, list[int]]) -> tuple[list[str], int] | None:
    """Names whose numbers multiply to every record's length, and the bytes left for each value."""
    names = [
        name
        for name, numbers in sizes.items()
        if all(length % number == 0 for length, number in zip(lengths, numbers, strict=True))
    ][:12]
    for count in (4, 3, 2, 1):
        for chosen in combinations(names, count):
            products = map(math.prod, zip(*(sizes[name] for name in chosen), strict=True))
            widths = {length / product for length, product in zip(lengths, products, strict=True)}
            if widths in ({1}, {2}, {4}, {8}) and max(lengths) > 8:
                return list(chosen), int(widths.pop())
    return None
