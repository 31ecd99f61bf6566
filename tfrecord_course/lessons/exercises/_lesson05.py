"""Exercises for 05_images."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tfrecord_course.lessons.checker import (
    Answer,
    Case,
    Exercise,
    Failure,
    Unexpected,
    close,
    expect,
)
from tfrecord_course.lessons.exercises import _checkpoint05
from tfrecord_course.lessons.exercises._fixtures import IN_MAP_ERRORS, mapped, mixes, record


def prepare(encoded: tf.Tensor) -> tf.Tensor:
    image = tf.io.decode_image(encoded, channels=3, expand_animations=False)
    side = tf.minimum(tf.shape(image)[0], tf.shape(image)[1])
    square = tf.image.resize_with_crop_or_pad(image, side, side)
    return tf.image.resize(square, [4, 4]) / 127.5 - 1


def prepare_starter(encoded: tf.Tensor) -> tf.Tensor:
    image = tf.io.decode_image(encoded, expand_animations=False)
    return tf.image.resize(image, [4, 4]) / 255


def _decoded(encoded: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    image = tf.io.decode_png(encoded, channels=3)
    return image, tf.reduce_min(tf.shape(image)[:2])


def _squashed(encoded: tf.Tensor) -> tf.Tensor:
    """Squashing the whole picture. Crop its central square first."""
    image, _ = _decoded(encoded)
    return tf.image.resize(image, [4, 4]) / 127.5 - 1


def _corner(encoded: tf.Tensor) -> tf.Tensor:
    """Cropping at the top left corner, and not in the centre."""
    image, side = _decoded(encoded)
    return tf.image.resize(image[:side, :side], [4, 4]) / 127.5 - 1


def _sixteen_pixels(encoded: tf.Tensor) -> tf.Tensor:
    """Cropping to 4 x 4 pixels. Crop the largest square, and then resize that."""
    image, _ = _decoded(encoded)
    return tf.cast(tf.image.resize_with_crop_or_pad(image, 4, 4), tf.float32) / 127.5 - 1


def _padded(encoded: tf.Tensor) -> tf.Tensor:
    """Padding to the longer side. Crop to the shorter one, which tf.minimum gives."""
    image, _ = _decoded(encoded)
    side = tf.reduce_max(tf.shape(image)[:2])
    return tf.image.resize(tf.image.resize_with_crop_or_pad(image, side, side), [4, 4]) / 127.5 - 1


def _height_for_side(encoded: tf.Tensor) -> tf.Tensor:
    """Taking the height for the square's side. It is the smaller of height and width."""
    image, _ = _decoded(encoded)
    side = tf.shape(image)[0]
    return tf.image.resize(tf.image.resize_with_crop_or_pad(image, side, side), [4, 4]) / 127.5 - 1


def _resized_with_pad(encoded: tf.Tensor) -> tf.Tensor:
    """Fitting the whole picture in with resize_with_pad. Crop its central square instead."""
    image, _ = _decoded(encoded)
    return tf.image.resize_with_pad(image, 4, 4) / 127.5 - 1


def _framed(height: int, width: int, channels: int, special: str = "") -> Case:
    """A central square of 8 x 8 pixels that shades from corner to corner, with noise around it."""
    down, across = np.mgrid[:8, :8]
    square = np.dstack([255 - 4 * down * across, 36 * across, 5 * down**2])[..., :channels]
    pixels = np.random.default_rng(0).integers(64, 128, (height, width, channels), np.uint8)
    top, left = (height - 8) // 2, (width - 8) // 2
    pixels[top : top + 8, left : left + 8] = square
    means = square.reshape(4, 2, 4, 2, channels).mean(axis=(1, 3))  # what halving a picture gives
    expected = np.broadcast_to(means / 127.5 - 1, (4, 4, 3)).astype(np.float32)
    given = f"a {'grey' if channels == 1 else 'colour'} PNG, {height} high and {width} wide"
    return Case((tf.io.encode_png(pixels),), expected, given, special, pixels)


def _prepare_faults(seen: Failure) -> Iterator[str]:
    right, got = seen.expected, seen.got
    if got.shape == (4, 4, 1):
        yield "A grey picture has one channel unless you decode it with channels=3."
    elif got.ndim == 3 and got.shape[:2] != (4, 4):
        yield f"The picture is {got.shape[0]} x {got.shape[1]}. The last step is a resize to 4 x 4."
    if got.shape != right.shape or close(right, got):
        return
    slope, offset = np.polyfit(right.ravel(), got.ravel().astype(float), 1)
    if slope > 1e-3 and np.allclose(got, slope * right + offset, atol=1e-3 * slope):
        black, white = (round(end, 3) + 0 for end in (offset - slope, offset + slope))
        yield (
            f"The picture is right, but black is {black:g} and white is {white:g}, not -1 and 1. "
            "Divide values of 0 to 255 by 127.5, and subtract 1."
        )
    elif got.min() >= 0:
        yield "No value is below 0, and the range should be -1 to 1."
    elif close(right, got[..., ::-1]):
        yield "The channels are in reverse order."


CHANGE = Exercise(
    "05.1",
    prepare,
    lambda _: [
        _framed(8, 8, 3),
        _framed(8, 24, 3, "the picture is wider than high, so its sides have to be cropped"),
        _framed(20, 8, 3, "the picture is higher than wide"),
        _framed(8, 8, 1, "the picture is grey"),
    ],
    hints=[
        "Three things change: the channels, the crop and the range. Inside map, a size is known "
        "only through tf.shape(image).",
        "Pass channels=3. Crop with tf.image.resize_with_crop_or_pad(image, side, side), where "
        "side is tf.minimum of height and width. Divide by 127.5 and subtract 1.",
    ],
    starter=prepare_starter,
    observe=mapped,
    mistakes=[_squashed, _corner, _sixteen_pixels, _padded, _height_for_side, _resized_with_pad],
    diagnose=_prepare_faults,
    errors={
        r"NoneType|None values not supported": (
            "A size is None. Inside map, image.shape does not know it: use tf.shape(image)."
        ),
        r"contains no shape|must have either 3 or 4 dimensions": (
            "Without expand_animations=False, decode_image gives a tensor of unknown rank."
        ),
        r"grayscale.*size 1": "Only a grey picture can go to grayscale_to_rgb. Use channels=3.",
        mixes("uint8"): "The pixels are still uint8. Scale them after resize, or cast them.",
        **IN_MAP_ERRORS,
    },
    pixel_range=(-1, 1),
)


def parse_depth_map(serialized: tf.Tensor) -> tf.Tensor:
    spec = {
        "height": tf.io.FixedLenFeature([], tf.int64),
        "width": tf.io.FixedLenFeature([], tf.int64),
        "pixels": tf.io.FixedLenFeature([], tf.string),
    }
    row = tf.io.parse_single_example(serialized, spec)
    pixels = tf.io.decode_raw(row["pixels"], tf.uint16)
    return tf.reshape(pixels, [row["height"], row["width"]])


def _depth_map(values: Any, special: str = "") -> Case:
    pixels = np.array(values, np.uint16)
    stored = record(height=[pixels.shape[0]], width=[pixels.shape[1]], pixels=[pixels.tobytes()])
    return Case((stored,), pixels, f"the record of the uint16 array {pixels.tolist()}", special)


def _depth_faults(seen: Failure) -> Iterator[str]:
    right, got = seen.expected, seen.got
    if got.dtype == np.int16:
        yield "The pixels are read as int16, which makes large ones negative. Use tf.uint16."
    elif got.size == 2 * right.size:
        yield "Each pixel falls apart into two, as when it is read as uint8. Use tf.uint16."
    elif got.shape == right.shape[::-1] != right.shape:
        yield "Height and width are swapped. The height comes first."
    elif np.array_equal(got, right.byteswap()):
        yield "The two bytes of each pixel are swapped. They are little-endian, the default."


WRITE = Exercise(
    "05.2",
    parse_depth_map,
    lambda _: [
        _depth_map([[1, 9_000, 20_000], [400, 40_000, 60_000]]),
        _depth_map([[65_535]], "another size, which the record gives"),
        _depth_map([[0], [256]], "a width of 1"),
    ],
    hints=[
        "Raw bytes have neither dtype nor shape. You supply the one, and the record the other.",
        'Parse the three features, call tf.io.decode_raw(row["pixels"], tf.uint16), and reshape '
        "to [height, width].",
    ],
    observe=mapped,
    diagnose=_depth_faults,
    errors={
        r"reshape is a tensor with 12 values, but the requested shape has 6": (
            "There are two values for each pixel, as with uint8. Decode the bytes as tf.uint16."
        ),
        r"reshape is a tensor with 3 values, but the requested shape has 6": (
            "The bytes are read four at a time. A pixel has two: decode them as tf.uint16."
        ),
        r"reshape is a tensor with 1 values, but the requested shape has 6": (
            "The shape does not fit the values. Decode the bytes with decode_raw, and take the "
            "shape from the record."
        ),
        r"Unknown image file format|Could not parse.*TensorProto": (
            "The pixels are raw bytes, not an image file or a serialized tensor. Use decode_raw."
        ),
        r"Key: pixels|uint16.*parse_(single_)?example": (
            "In the record, pixels is one tf.string. Parse it as that, and then use decode_raw."
        ),
        r"int32.*parse_(single_)?example|Key: (height|width)": (
            "In the record, height and width are each one tf.int64."
        ),
        **IN_MAP_ERRORS,
    },
    pixel_range=(0, 65_535),
)


def brighten(png: tf.Tensor, factor: float) -> tf.Tensor:
    image = tf.image.convert_image_dtype(tf.io.decode_png(png), tf.float32)
    brighter = image * factor * 255
    nearest = tf.clip_by_value(tf.round(brighter), 0, 255)
    return tf.io.encode_png(tf.cast(nearest, tf.uint8))


def brighten_starter(png: tf.Tensor, factor: float) -> tf.Tensor:
    image = tf.image.convert_image_dtype(tf.io.decode_png(png), tf.float32)
    brighter = image * factor * 255
    return tf.io.encode_png(tf.cast(brighter, tf.uint8))


def _brightened(answer: Answer, pixels: np.ndarray, factor: float) -> tf.Tensor:
    png = expect(answer(tf.io.encode_png(pixels), factor), tf.Tensor | bytes, "a PNG")
    if tf.is_tensor(png) and png.dtype != tf.string:
        raise Unexpected("pixels", "The task asks for a PNG, which tf.io.encode_png makes.")
    return tf.io.decode_png(png)


def _pixels(before: list, factor: float, after: list, special: str = "") -> Case:
    pixels, expected = (np.atleast_3d(np.array(rows, np.uint8)) for rows in (before, after))
    given = f"a PNG of the pixels {before}, {factor}"
    return Case((pixels, factor), expected, given, special, pixels)


def _brighten_faults(seen: Failure) -> Iterator[str]:
    pixels, factor = seen.arguments
    if seen.got.shape != pixels.shape:
        yield "The picture's size or channels have changed. Only its values should."
        return
    exact, got = pixels * factor, seen.got.astype(int)
    fits = exact <= 255
    errors = (got - seen.expected)[fits]
    if got.max() <= 2:
        yield "The picture is black: values of 0 to 1 are cast without being multiplied by 255."
    elif set(got.ravel()) <= {0, 255}:
        yield "Every pixel is 0 or 255. Round and clip on the scale of 0 to 255, and scale once."
    elif np.array_equal(got, pixels):
        yield "The picture is unchanged. The factor has no effect."
    elif (got[pixels == 0] > 0).any():
        yield "A black pixel has become brighter, so something is added. Multiply by the factor."
    elif np.abs(errors).max() <= 1:
        if errors.min() < 0:
            yield "Some pixels are 1 too dark, as when a cast cuts 4.8 down to 4. Round first."
        if errors.max() > 0:
            yield "Some pixels are 1 too bright. Round to the nearest value, with tf.round."
        if (got[~fits] != 255).any():
            yield "A value above 255 does not come out as 255. Clip to 255 before the cast."


REPAIR = Exercise(
    "05.3",
    brighten,
    lambda _: [
        _pixels([[0, 4, 101, 240]], 1.2, [[0, 5, 121, 255]]),
        _pixels([[9, 255, 104]], 0.2, [[2, 51, 21]], "the factor is below 1"),
        _pixels(
            [[[250, 100, 3]], [[0, 149, 183]]],
            1.4,
            [[[255, 140, 4]], [[0, 209, 255]]],
            "the picture has colour",
        ),
        _pixels([[0, 255]], 1.0, [[0, 255]], "the factor is 1"),
    ],
    hints=[
        "What does a cast to uint8 do to 4.8? And to 288?",
        "Before the cast, round with tf.round, and keep to 0 to 255 with tf.clip_by_value.",
    ],
    starter=brighten_starter,
    observe=_brightened,
    diagnose=_brighten_faults,
    errors={
        r"EncodePng[^\n]*float|float[^\n]*(EncodePng|uint8, uint16)": (
            "encode_png takes uint8. Cast to it last."
        ),
        mixes("uint8"): "The pixels are still uint8. Make floats of them to multiply.",
    },
    pixel_range=(0, 255),
)

CHECKPOINT = _checkpoint05.CHECKPOINT
