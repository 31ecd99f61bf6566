"""An image's values in a form that PNG holds, and shrinking and encoding them."""

import io
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

_FEW_VALUES = 64

# Pillow cuts 16-bit colour to 8 bits and cannot write it, so it travels as an image a channel.
Layers = list[Image.Image]


class Skip(Exception):
    """The reason that a photo cannot be used."""


def deep_colour(opened: Any, path: Path) -> np.ndarray | None:
    """The RGB or RGBA values of a PNG or TIFF that is not loaded yet, if they have 16 bits."""
    if opened.mode not in ("RGB", "RGBA") or opened.format not in ("PNG", "TIFF"):
        return None
    args = opened.tile[0].args
    layout, *rest = (args,) if isinstance(args, str) else args
    tags = getattr(opened, "tag_v2", {})
    if tags.get(284) == 2 and 16 in tags.get(258, ()):  # PlanarConfiguration, BitsPerSample
        raise Skip("16-bit colour in separate planes: save it as PNG")
    if ";16" not in layout:
        return None
    # Told that the byte order is the other one, Pillow keeps the low bytes in place of the high.
    swapped = layout[:-1] + ("L" if layout.endswith("B") else "B")
    is_grey = layout == "LA;16B"  # which has no other order, but is as wide as 8-bit RGBA
    with Image.open(path) as again:
        args = ("RGBA" if is_grey else swapped, *rest)
        again.tile = [tile._replace(args=args) for tile in again.tile]
        low = np.asarray(again)[..., [1, 1, 1, 3]] if is_grey else np.asarray(again)
    return np.asarray(opened).astype(np.uint16) << 8 | low


def lossless(
    image: Image.Image, deep: np.ndarray | None, masks: bool | None
) -> tuple[Layers, bool]:
    """The image in the mode 1, L, P, RGB, RGBA or I, and whether its values must not blend."""
    image.load()
    if image.mode.startswith(("I", "F")):
        deep = _in_16_bits(np.atleast_3d(np.asarray(image)))
    if masks is not None:
        exact = masks
    elif deep is not None:
        exact = bool(np.count_nonzero(np.bincount(deep.ravel())) <= _FEW_VALUES)
    else:
        exact = image.mode == "P" or image.getcolors(_FEW_VALUES) is not None
    if deep is not None:
        channels = np.moveaxis(_on_white(deep, exact), 2, 0)
        return [Image.fromarray(channel.astype(np.int32)) for channel in channels], exact
    if image.has_transparency_data and not (masks and image.mode in ("L", "P")):
        image = Image.fromarray(_on_white(np.array(image.convert("RGBA")), exact))
    elif image.mode not in (("L", "RGB", "1", "P") if exact else ("L", "RGB")):
        image = image.convert("RGB")
    return [image], exact


def _in_16_bits(values: np.ndarray) -> np.ndarray:
    top = 1 if values.dtype.kind == "f" and (values % 1).any() else 65535
    if not (values.min() >= 0 and values.max() <= top):
        raise Skip(f"pixel values outside 0 to {top}: scale them first")
    return np.rint(values * (65535 / top)).astype(np.uint16)


def _on_white(pixels: np.ndarray, exact: bool) -> np.ndarray:
    """Whiten what is transparent, since a decoder that is given channels=3 just drops alpha."""
    if pixels.shape[2] == 4:
        top = np.iinfo(pixels.dtype).max
        clear = pixels[..., 3] < (1 if exact else top)
        colour, alpha = pixels[clear, :3], pixels[clear, 3:] / np.float32(top)
        pixels[clear, :3] = np.rint(colour * alpha + top * (1 - alpha))
    return pixels


def resized(image: Image.Image, size: tuple[int, int], exact: bool) -> Image.Image:
    """The image at this size; if `exact`, with no value that it did not have."""
    if exact:
        return image.resize(size, Image.Resampling.NEAREST)
    if image.mode == "RGBA":  # Pillow would weigh by alpha, and turn the white to black
        return Image.merge("RGBA", [resized(band, size, exact) for band in image.split()])
    if image.width < size[0]:  # a JPEG, decoded a little too small
        return image.resize(size, Image.Resampling.BICUBIC)
    return image.resize(size, Image.Resampling.BILINEAR, reducing_gap=3)


def encoded(layers: Layers, quality: int | None) -> bytes:
    """JPEG if there is a quality and that can hold the image; otherwise PNG."""
    image, data = layers[0], io.BytesIO()
    if image.mode == "I":
        return _deep_png(np.dstack([np.asarray(layer) for layer in layers]))
    image.info.clear()  # Pillow would save some of the metadata again
    if quality and image.mode in ("L", "RGB"):
        image.save(data, "JPEG", quality=quality)
    else:
        image.save(data, "PNG", compress_level=3)
    return data.getvalue()


def _deep_png(pixels: np.ndarray) -> bytes:
    def chunk(kind: bytes, body: bytes = b"") -> bytes:
        return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)

    height, width, channels = pixels.shape
    header = struct.pack(">IIBBxxx", width, height, 16, {1: 0, 3: 2, 4: 6}[channels])
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels.astype(">u2")), 3)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND")
