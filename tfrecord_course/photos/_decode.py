"""One photo file as JPEG or PNG bytes that TensorFlow will decode, upright and without metadata."""

import hashlib
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Flag, auto
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from tfrecord_course.photos import _deep, _jpeg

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
_FEW_VALUES = 64
# An eighth of a phone's 4000 pixels falls just short of 512, and is much the quickest to decode.
_NEAR_ENOUGH = 0.97

Transform = Callable[[Image.Image], Image.Image | np.ndarray]
Layers = list[Image.Image]  # one image, or the channels of colour in 16 bits


class Skip(Exception):
    """The reason that a photo cannot be used."""


class Fact(Flag):
    """What the report has to say of a stored photo."""

    KEPT = auto()  # its compressed pixels are the file's own
    NEAREST = auto()  # shrunk by nearest neighbour
    DEEP = auto()  # stored in 16 bits
    ON_WHITE = auto()  # has transparency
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
            least = [round(side * _NEAR_ENOUGH) for side in size]
            image, keepable = _jpeg.decode(
                opened, data, *opened.size if exact or scale == 1 else least
            )
            layers, facts = [image], Fact.KEPT if keepable and scale == 1 else Fact(0)
        else:
            layers, exact, facts = _lossless(opened, _deep.read(opened, path), settings.masks)
        # Pillow has already turned a TIFF, and drops the tag when it does.
        turn = _TURNS.get(_orientation(opened))
    if opened.info.get("icc_profile"):
        facts |= Fact.PROFILE
    if scale < 1:
        layers = [_resized(layer, size, exact) for layer in layers]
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
    stored = _jpeg.stripped(data) if Fact.KEPT in facts else _encoded(layers, quality)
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
        raise Skip(
            "not an image that can be read" if path.stat().st_size else "empty file"
        ) from None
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


def _lossless(
    opened: Image.Image, deep: np.ndarray | None, masks: bool | None
) -> tuple[Layers, bool, Fact]:
    """The image in a mode that PNG holds, and whether its values must not be blended."""
    image = _storable(opened, keep_palette=bool(masks))
    exact = masks
    if exact is None and (deep is not None or image.mode == "I"):
        exact = (
            np.count_nonzero(np.bincount(np.ravel(image if deep is None else deep))) <= _FEW_VALUES
        )
    elif exact is None:
        exact = opened.mode == "P" or image.getcolors(_FEW_VALUES) is not None
    facts = Fact(0)
    if image.mode == "RGBA":
        pixels = np.array(image) if deep is None else deep
        facts = Fact.ON_WHITE if _lay_on_white(pixels, exact) else facts
        image = Image.fromarray(pixels) if deep is None else image
    if deep is not None:
        return [Image.fromarray(c.astype(np.int32)) for c in np.moveaxis(deep, 2, 0)], exact, facts
    if image.mode in ("1", "P") and not exact:  # Pillow blends neither
        image = image.convert("RGB")
    return [image], exact, facts


def _storable(image: Image.Image, keep_palette: bool) -> Image.Image:
    """The same values in one of the modes 1, L, P, RGB and RGBA, or in I if they need 16 bits."""
    image.load()
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image)
        top = 1 if image.mode == "F" and (values % 1).any() else 65535
        if not (values.min() >= 0 and values.max() <= top):
            raise Skip(f"pixel values outside 0 to {top}: scale them first")
        return Image.fromarray(np.rint(values * (65535 / top)).astype(np.int32))
    if image.has_transparency_data and not (keep_palette and image.mode in ("L", "P")):
        return image.convert("RGBA")
    return image if image.mode in ("1", "L", "P", "RGB") else image.convert("RGB")


def _lay_on_white(pixels: np.ndarray, exact: bool) -> bool:
    """Whiten what is transparent, since channels=3 drops alpha. Say whether anything was."""
    top = np.iinfo(pixels.dtype).max
    clear = pixels[..., 3] < (1 if exact else top)
    colour, alpha = pixels[clear, :3], pixels[clear, 3:] / np.float32(top)
    pixels[clear, :3] = np.rint(colour * alpha + top * (1 - alpha))
    return bool(clear.any())


def _resized(image: Image.Image, size: tuple[int, int], exact: bool) -> Image.Image:
    if exact:
        return image.resize(size, Image.Resampling.NEAREST)
    if image.mode == "RGBA":  # Pillow would weigh by alpha, and turn the white to black
        return Image.merge("RGBA", [_resized(band, size, exact) for band in image.split()])
    if image.width < size[0] or image.height < size[1]:
        return image.resize(size, Image.Resampling.BICUBIC)
    return image.resize(size, Image.Resampling.BILINEAR, reducing_gap=3)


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
    return _lossless(result, None, masks or None)[0][0]


def _encoded(layers: Layers, quality: int | None) -> bytes:
    """JPEG if there is a quality and that can hold the image; otherwise PNG."""
    image, encoded = layers[0], io.BytesIO()
    if len(layers) > 1:
        return _deep.png(np.dstack(layers))
    image.info.clear()  # Pillow would save some of the metadata again
    if quality and image.mode in ("L", "RGB"):
        image.save(encoded, "JPEG", quality=quality)
    else:
        (image.convert("I;16") if image.mode == "I" else image).save(
            encoded, "PNG", compress_level=3
        )
    return encoded.getvalue()
