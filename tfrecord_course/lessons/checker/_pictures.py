"""Values that are pictures, drawn side by side."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
from PIL import Image, ImageOps

_LONGER_SIDE = 120  # on the screen, in pixels


@dataclass(frozen=True)
class Picture:
    """A PNG with a caption, and words for those who cannot see it."""

    caption: str
    png: bytes
    alt: str


def drawable(value: Any) -> bool:
    """Whether a value is numbers in the shape of a picture, with one to four channels."""
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "fiu" or not value.size:
        return False
    if value.ndim != 2 and (value.ndim != 3 or value.shape[2] > 4):
        return False
    return max(value.shape[:2]) <= _LONGER_SIDE * min(value.shape[:2])  # not a mere line


def summary(pixels: np.ndarray) -> str:
    return f"{pixels.dtype}{list(pixels.shape)}, from {pixels.min():.3g} to {pixels.max():.3g}"


def draw(caption: str, pixels: np.ndarray, black: float, white: float) -> Picture:
    """Enlarge the pixels without blurring them. Values beyond black or white are clipped."""
    shares = np.clip(np.nan_to_num((pixels.astype(float) - black) / (white - black)), 0, 1)
    levels = np.atleast_3d(np.round(shares * 255).astype(np.uint8))
    image = Image.fromarray(levels[..., 0] if levels.shape[2] == 1 else levels)
    image = ImageOps.contain(image, (_LONGER_SIDE, _LONGER_SIDE), Image.Resampling.NEAREST)
    file = io.BytesIO()
    image.save(file, "PNG")
    return Picture(caption, file.getvalue(), f"{caption}: a picture, {summary(pixels)}")


def as_html(pictures: Sequence[Picture]) -> str:
    figures = "".join(
        f'<figure style="margin:0"><figcaption>{escape(picture.caption)}</figcaption>'
        f'<img alt="{escape(picture.alt)}" style="border:1px solid #888" '
        f'src="data:image/png;base64,{base64.b64encode(picture.png).decode()}"></figure>'
        for picture in pictures
    )
    row = "display:flex;flex-wrap:wrap;gap:16px;padding:6px 16px"
    return f'<div style="{row}">{figures}</div>' if pictures else ""
