"""Colour in 16 bits, which Pillow cuts to 8 as it reads, and cannot write."""

import struct
import zlib
from pathlib import Path

import numpy as np
from PIL import Image


def read(opened: Image.Image, path: Path) -> np.ndarray | None:
    """The RGB or RGBA values of a PNG or TIFF that is not loaded yet, if they have 16 bits."""
    if opened.mode not in ("RGB", "RGBA") or opened.format not in ("PNG", "TIFF"):
        return None
    args = opened.tile[0].args
    layout, *rest = (args,) if isinstance(args, str) else args
    tags = getattr(opened, "tag_v2", {})
    if tags.get(284) == 2 and 16 in tags.get(258, ()):  # PlanarConfiguration, BitsPerSample
        raise OSError(0, "16-bit colour in separate planes. Save it as PNG")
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


def png(pixels: np.ndarray) -> bytes:
    """Encode RGB or RGBA values of 16 bits."""

    def chunk(kind: bytes, body: bytes) -> bytes:
        return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)

    height, width, channels = pixels.shape
    header = struct.pack(">IIBBxxx", width, height, 16, 2 if channels == 3 else 6)
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels.astype(">u2")), 3)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
    )
