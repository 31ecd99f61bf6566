"""A batch of stored photos as pixels of one size. The caller hands TensorFlow in."""

import math
import os
from functools import partial
from typing import Any

_RATIOS = (1, 2, 4, 8)  # by which a JPEG decoder can shrink, doing less work as it does
_PNG, _DEEP_PNG = len(_RATIOS), len(_RATIOS) + 1
_BYTES_UNDER_WAY = 1 << 29


def resized(tf: Any, batch: dict[str, Any], size: tuple[int, int], at_once: int) -> Any:
    """Float32 from 0 to 255, of shape [batch, height, width, 3]."""

    def resize(pixels: Any) -> Any:
        return tf.image.resize(pixels, size)

    def jpeg(data: Any, ratio: int) -> Any:
        return resize(tf.io.decode_jpeg(data, channels=3, ratio=ratio))

    def one(photo: tuple[Any, Any]) -> Any:
        data, way = photo
        ways = [
            *(partial(jpeg, data, ratio) for ratio in _RATIOS),
            lambda: resize(tf.io.decode_png(data, channels=3)),
            lambda: resize(tf.io.decode_png(data, channels=3, dtype=tf.uint16)) / 257,
        ]
        return tf.switch_case(way, ways)

    # A loop within a batch costs less for each photo than a map over single photos does.
    return tf.map_fn(
        one,
        (batch["image"], _ways(tf, batch, size)),
        fn_output_signature=tf.TensorSpec([*size, 3], tf.float32),
        parallel_iterations=at_once,
    )


def _ways(tf: Any, batch: dict[str, Any], size: tuple[int, int]) -> Any:
    """Each photo's decoder. A JPEG gets the greatest ratio that leaves it at least as large."""
    room = tf.minimum(batch["height"] // size[0], batch["width"] // size[1])
    ratio = tf.reduce_sum(tf.cast(room[:, tf.newaxis] >= _RATIOS[1:], tf.int32), axis=1)
    is_png = tf.strings.substr(batch["image"], 1, 3) == b"PNG"
    is_deep = tf.strings.substr(batch["image"], 24, 1) == b"\x10"  # the header's bit depth
    return tf.where(is_png, tf.where(is_deep, _DEEP_PNG, _PNG), ratio)


def parallelism(batch_size: int, size: tuple[int, int]) -> tuple[int, int]:
    """How many batches to make at once, and how many photos of each.

    A batch for each core costs least. Cores share a batch only if memory would not hold so many.
    """
    cores = os.cpu_count() or 1
    fitting = _BYTES_UNDER_WAY // (batch_size * size[0] * size[1] * 3 * 4)
    batches = max(2, min(fitting, cores))
    return batches, math.ceil(cores / batches)
