"""Decode a JPEG, notice the damage that Pillow fills in with grey, and strip its metadata."""

import io
import re
from collections.abc import Iterator

import simplejpeg
from PIL import Image

# What libjpeg says when pixels are lost.
_DAMAGE = re.compile(r"(?i)premature end|bad huffman|bad arithmetic|instead of RST")
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # but for those that have no length
_HUFFMAN_FRAMES = {0xC0, 0xC1, 0xC2}
_START_OF_SCAN, _END_OF_IMAGE, _FIRST_METADATA = 0xDA, 0xD9, 0xE0
_START, _END = b"\xff\xd8", b"\xff\xd9"
_PLAIN_JFIF = b"\xff\xe0\0\x10JFIF\0\1\1\0\0\1\0\1\0\0"


def decode(opened: Image.Image, data: bytes, scale: float) -> tuple[Image.Image, bool]:
    """Decode at this scale or the next above it, and say if the bytes can be kept."""
    width, height = (max(1, round(side * scale)) for side in opened.size)
    try:
        pixels = simplejpeg.decode_jpeg(data, min_width=width, min_height=height, strict=True)
        if opened.mode in ("RGB", "L"):
            # TensorFlow has no decoder for arithmetic coding or lossless JPEG.
            is_huffman = any(marker in _HUFFMAN_FRAMES for marker, _ in _segments(data))
            return Image.fromarray(pixels), is_huffman
    except ValueError as error:
        if _DAMAGE.search(str(error)):
            raise
        if (bare := stripped(data)) != data:  # the complaint may be of the metadata alone
            return decode(opened, bare, scale)
        # Only the first complaint is reported, so a harmless one can hide the rest.
        if _runs_out(data):
            raise ValueError("the pixels end before the image does") from None
    opened.draft(None, (width, height))
    return opened.convert("RGB"), False


def stripped(data: bytes) -> bytes:
    """The same compressed pixels, without metadata, thumbnails or bytes after the end."""
    kept = [_START]
    for marker, segment in _segments(data):
        if marker < _FIRST_METADATA:
            kept.append(segment)
        # These two tell a decoder what the three channels are.
        elif marker == 0xE0 and segment.startswith(b"JFIF\0", 4):
            kept.append(_PLAIN_JFIF)
        elif marker == 0xEE and segment.startswith(b"Adobe", 4) and len(segment) >= 16:
            kept.append(b"\xff\xee\0\x0e" + segment[4:16])
    return b"".join([*kept, _END])


def _segments(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each segment's marker and bytes, up to the end of the image. A scan's include its pixels."""
    found = _MARKER.search(data)
    while found and (marker := found[0][1]) != _END_OF_IMAGE:
        start, end = found.span()
        end += int.from_bytes(data[end : end + 2])
        found = _MARKER.search(data, end)
        if found and marker == _START_OF_SCAN:
            end = found.start()
        yield marker, data[start:end]
    if not found:
        raise ValueError("the file ends before the image does")


def _runs_out(data: bytes) -> bool:
    """Whether the decoder wants more bytes. If so, adding some changes the picture."""
    whole = data.removesuffix(_END)
    fillers = (b"", bytes(range(1, 255)) * 8)
    return len({Image.open(io.BytesIO(whole + f + _END)).tobytes() for f in fillers}) > 1
