"""One photo file as JPEG or PNG bytes that TensorFlow will decode, upright and without metadata."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Flag, auto
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from tfrecord_course.photos import _jpeg, _pixels
from tfrecord_course.photos._pixels import Layers, Skip

_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM", "AVIF", "JPEG2000")
# A raw file may open as a TIFF, and give only its thumbnail.
_UNREAD = {".heic", ".heif", ".dng", ".nef", ".cr2", ".cr3", ".arw", ".raf", ".orf", ".rw2"}
_SUFFIXES = _UNREAD | {s for s, form in Image.registered_extensions().items() if form in _FORMATS}
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# An eighth of a phone's 4000 pixels falls just short of 512, and is much the quickest to decode.
_NEAR_ENOUGH = 0.97

Transform = Callable[[Image.Image], Image.Image | np.ndarray]


class Fact(Flag):
    """What the report has to say of a stored photo."""

    KEPT = auto()  # its compressed pixels are the file's own
    EXACT = auto()  # has a palette or few values, or `masks` says that they must not blend
    NEAREST = auto()  # shrunk by nearest neighbour
    DEEP = auto()  # stored in 16 bits
    ON_WHITE = auto()  # has an alpha channel
    PROFILE = auto()  # had a colour profile


@dataclass(frozen=True)
class Settings:
    """The options of `write_photos` that bear on one photo."""

    size: int | None
    transform: Transform | None
    quality: int
    max_pixels: int
    masks: bool | None


@dataclass(frozen=True, slots=True)
class Prepared:
    """What is known of a photo as it will be stored."""

    width: int
    height: int
    digest: bytes  # of its pixels, shrunk but not yet turned or transformed
    turn: Image.Transpose | None
    facts: Fact


def may_be_a_photo(path: Path) -> bool:
    """Whether a file is named like an image or opens as one."""
    if path.suffix.lower() in _SUFFIXES:
        return True
    if not path.is_file():
        return False
    try:
        with Image.open(path, formats=_FORMATS):
            return True
    except UnidentifiedImageError:
        return False
    except Exception:  # `prepare` will say what is wrong with it
        return True


def prepare(path: Path, settings: Settings) -> tuple[bytes, Prepared]:
    """Decode a photo in full, and encode it again unless it is a JPEG that needs no change."""
    with _opened(path, settings.max_pixels) as opened:
        is_jpeg = opened.format in ("JPEG", "MPO")
        scale = min(1.0, (settings.size or np.inf) / max(opened.size))
        size = max(1, round(opened.width * scale)), max(1, round(opened.height * scale))
        if is_jpeg:
            data, exact = path.read_bytes(), bool(settings.masks)
            least = 1 if exact or scale == 1 else scale * _NEAR_ENOUGH
            image, keepable = _jpeg.decode(opened, data, least)
            layers, facts = [image], Fact.KEPT if keepable and scale == 1 else Fact(0)
        else:
            deep = _pixels.deep_colour(opened, path)
            layers, exact = _pixels.lossless(opened, deep, settings.masks)
            facts = Fact.ON_WHITE if layers[0].mode == "RGBA" or len(layers) == 4 else Fact(0)
        # Pillow has already turned a TIFF, and drops the tag when it does.
        turn = _TURNS.get(_orientation(opened))
    if opened.info.get("icc_profile"):
        facts |= Fact.PROFILE
    if exact:
        facts |= Fact.EXACT
    if scale < 1:
        layers = [_pixels.resized(layer, size, exact) for layer in layers]
        facts |= Fact.NEAREST if exact else Fact(0)
    digest = hashlib.sha256(repr((layers[0].size, layers[0].getpalette())).encode())
    for layer in layers:
        digest.update(layer.tobytes())
    if turn is not None:
        layers, facts = [layer.transpose(turn) for layer in layers], facts & ~Fact.KEPT
    if settings.transform:
        layers = [_transformed(layers, settings.transform, path, bool(settings.masks))]
        facts &= ~Fact.KEPT
    if layers[0].mode == "I":
        facts |= Fact.DEEP
    quality = settings.quality if is_jpeg and not exact else None
    stored = _jpeg.stripped(data) if Fact.KEPT in facts else _pixels.encoded(layers, quality)
    return stored, Prepared(*layers[0].size, digest.digest(), turn, facts)


@contextmanager
def _opened(path: Path, max_pixels: int) -> Iterator[Image.Image]:
    """The image, not yet decoded. Whatever goes wrong in reading it becomes a Skip."""
    if path.suffix.lower() in _UNREAD or (path.exists() and not path.is_file()):
        raise Skip("not a kind of file that can be read: save it as JPEG or PNG")
    try:
        with path.open("rb") as file:
            image = Image.open(file, formats=_FORMATS)
            width, height = image.size
            if width * height > max_pixels:
                raise Skip(f"{width} x {height} is over max_pixels={max_pixels:,}")
            if image.format != "MPO" and getattr(image, "is_animated", False):
                image.seek(1)
                if image.size == (width, height):  # and so no thumbnail
                    raise Skip("it has several frames or pages: save each as a file")
                image.seek(0)
            yield image
    except (Skip, MemoryError):
        raise
    except UnidentifiedImageError:
        is_empty = not path.stat().st_size
        raise Skip("empty file" if is_empty else "not an image that can be read") from None
    except Image.DecompressionBombError:
        raise Skip("too many pixels: over max_pixels, or Pillow's own limit") from None
    except Exception as error:  # decoders raise many types on damaged input
        reason = getattr(error, "strerror", None)
        raise Skip(f"cannot be opened: {reason}" if reason else f"damaged: {error}") from None


def _orientation(image: Image.Image) -> Any:
    try:
        return image.getexif().get(ExifTags.Base.Orientation)
    except (SyntaxError, ValueError, OSError):  # broken metadata does not spoil the pixels
        return None


def _transformed(layers: Layers, transform: Transform, path: Path, masks: bool) -> Image.Image:
    if len(layers) > 1 or (layers[0].mode == "I" and not masks):
        raise ValueError(
            f"{path} has 16 bits, and transform takes 8. Leave it out, and change the photos as "
            "they are loaded. With masks=True, transform gets a grey image in all its bits."
        )
    try:
        result = transform(layers[0] if masks else layers[0].convert("RGB"))
    except Exception as error:
        error.add_note(f"The transform failed on {path}.")
        raise
    if not isinstance(result, Image.Image):
        pixels = np.asarray(result)
        if pixels.dtype != np.uint8 or pixels.ndim not in (2, 3):
            raise TypeError(
                f"The transform must return a Pillow image or a uint8 array of pixels. For {path} "
                f"it returned {type(result).__name__} ({pixels.dtype}, shape {pixels.shape})."
            )
        result = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
    return _pixels.lossless(result, None, masks or None)[0][0]
