"""Shrinking photos into records, and loading them as pixels, beside plain TensorFlow."""

import argparse
from collections import deque
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from recipes_data import made_up_photos
from recipes_timing import Race, best_seconds, timed

from tfrecord_course import photos, records


def shrink(folder: Path, options: argparse.Namespace) -> list[Race]:
    rounds = max(options.rounds, 5)
    return [_write(folder, rounds), _load(folder, rounds)]


def _write(folder: Path, rounds: int) -> Race:
    source = made_up_photos(folder / "photos", 48, (4000, 2672))
    paths = sorted(source.iterdir())

    def shrunk(path: Any, ratio: int) -> Any:
        pixels = tf.io.decode_jpeg(tf.io.read_file(path), channels=3, ratio=ratio)
        # An eighth is a little under 512 pixels. write_photos enlarges it in the same way.
        method = "bicubic" if ratio == 8 else "bilinear"
        small = tf.image.resize(pixels, [512, 512], method, preserve_aspect_ratio=True)
        return tf.io.encode_jpeg(tf.saturate_cast(tf.round(small), tf.uint8), quality=90)

    def write(images: Any, name: str) -> None:
        with tf.io.TFRecordWriter(str(folder / name)) as writer:
            for path, image in zip(paths, images, strict=True):
                example = tf.train.Example()
                example.features.feature["image"].bytes_list.value.append(image.numpy())
                example.features.feature["image_name"].bytes_list.value.append(path.name.encode())
                writer.write(example.SerializeToString())

    def pictures(pattern: str) -> dict[bytes, np.ndarray]:
        rows = map(records.decode, records.read(folder / pattern))
        return {row["image_name"][0]: tf.io.decode_jpeg(row["image"][0]).numpy() for row in rows}

    files = tf.data.Dataset.from_tensor_slices(list(map(str, paths)))
    plain = {}
    for ratio in (4, 8):
        images = files.map(partial(shrunk, ratio=ratio), tf.data.AUTOTUNE)
        way = f"a parallel `map` with `decode_jpeg(ratio={ratio})`"
        plain[way] = timed(partial(write, images.prefetch(tf.data.AUTOTUNE), f"ratio{ratio}"))
    ways = {"`write_photos`": timed(lambda: photos.write_photos(source, folder / "ours")), **plain}
    seconds = best_seconds(ways, rounds)
    ours = pictures("ours")
    for theirs in map(pictures, ["ratio4", "ratio8"]):
        assert ours.keys() == theirs.keys()
        assert max(np.abs(ours[name].astype(int) - theirs[name]).mean() for name in ours) < 4
    job = f"Shrink {len(paths)} JPEGs of 4000 × 2672 to 512"
    return Race(job, len(paths), seconds, list(plain), dict.fromkeys(plain, 1.0))


def _load(folder: Path, rounds: int) -> Race:
    count, size, out = 1536, (224, 224), folder / "small records"
    photos.write_photos(made_up_photos(folder / "small", count, (512, 384)), out)
    spec = dict.fromkeys(["image", "image_name"], tf.io.FixedLenFeature([], tf.string))
    spec |= dict.fromkeys(["height", "width", "fold"], tf.io.FixedLenFeature([], tf.int64))

    def parse(serialized: Any) -> dict[str, Any]:
        record = tf.io.parse_single_example(serialized, spec)
        pixels = tf.io.decode_jpeg(record["image"], channels=3)
        return record | {"image": tf.image.resize(pixels, size)}

    raw = tf.data.TFRecordDataset(sorted(map(str, out.glob("*.tfrecord"))), buffer_size=1 << 20)
    ours = records.load(out, 32, image_size=size)
    plain = {
        f"a parallel `map` with {name} calls, `batch` and `prefetch`": raw.map(parse, calls)
        .batch(32)
        .prefetch(tf.data.AUTOTUNE)
        for name, calls in {"autotuned": tf.data.AUTOTUNE, "eight": 8}.items()
    }
    first = next(iter(ours))["image"]
    for theirs in plain.values():
        np.testing.assert_allclose(next(iter(theirs))["image"], first, atol=1)
    datasets = {"`load(image_size=)`": ours, **plain}
    ways = {name: timed(partial(deque, dataset, maxlen=0)) for name, dataset in datasets.items()}
    job = f"Load {count:,} JPEGs of 512 × 384 as batches of 224 × 224"
    return Race(job, count, best_seconds(ways, rounds), list(plain), dict.fromkeys(plain, 1.0))
