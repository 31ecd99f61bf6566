"""The made-up files that the checkpoints hand to a reader."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from tfrecord_course.lessons.sample_files._digits import digits
from tfrecord_course.lessons.sample_files._snapshots import save_photo


def weather_files(folder: Path) -> list[str]:
    """Write two shards that hold ten days of made-up weather, and return their names."""
    rains = [3, 0, None, 12, 0, 7, None, 1, 0, 5]
    days = [(rain, [day + 0.5, 2.0 - day]) for day, rain in enumerate(rains)]
    return write_weather(folder, [days[:6], days[6:]])


def write_weather(folder: Path, shards: list[list[tuple[int | None, list[float]]]]) -> list[str]:
    """A GZIP shard for each list of (rain, wind). A rain of None is left out."""
    rows = [
        [
            {"station": [b"Biscoe"], "wind_xy": wind} | ({} if rain is None else {"Rain": [rain]})
            for rain, wind in shard
        ]
        for shard in shards
    ]
    return _write(folder, "weather", rows, "GZIP")


def song_files(folder: Path) -> list[str]:
    """Write two shards that hold seven made-up bird songs, and return their names."""
    songs = [[4, 0, 7], [2], [], [5, 5, 0, 1, 3, 3, 9, 2, 6, 8], [0, 0], [6, 1, 4, 4], [3, 0]]
    labelled = [(notes, number % 3) for number, notes in enumerate(songs)]
    return write_songs(folder, [labelled[:4], labelled[4:]])


def write_songs(folder: Path, shards: list[list[tuple[list[int], int]]]) -> list[str]:
    """A shard for each list of (notes, bird)."""
    rows = [[{"notes": notes, "bird": [bird]} for notes, bird in shard] for shard in shards]
    return _write(folder, "songs", rows, "")


def _write(
    folder: Path, stem: str, shards: list[list[dict[str, Any]]], compression: str
) -> list[str]:
    import tensorflow as tf

    folder.mkdir(parents=True, exist_ok=True)
    suffix = ".tfrecord.gz" if compression else ".tfrecord"
    names = [str(folder / f"{stem}-{n:05}-of-{len(shards):05}{suffix}") for n in range(len(shards))]
    kinds = {bytes: "bytes_list", float: "float_list", int: "int64_list"}
    for name, rows in zip(names, shards, strict=True):
        with tf.io.TFRecordWriter(name, compression) as writer:
            for row in rows:
                example = tf.train.Example()
                for key, values in row.items():
                    kind = kinds[type(values[0]) if values else int]
                    getattr(example.features.feature[key], kind).value.extend(values)
                writer.write(example.SerializeToString())
    return names


def flat_folder(folder: Path) -> Path:
    """Write 21 MNIST digits in made-up inks, named like three.4.jpg, and a note."""
    images, labels = digits()
    folder.mkdir(parents=True, exist_ok=True)
    for digit, word in {1: "one", 3: "three", 7: "seven"}.items():
        for number, pixels in enumerate(images[labels == digit][:7]):
            ink = np.array([255, 160, 40 * number]) / 255
            picture = Image.fromarray((255 - pixels * ink).astype(np.uint8))
            save_photo(picture.resize((48 + 8 * number, 56)), folder / f"{word}.{number}", number)
    (folder / "about.txt").write_text("Digits, in ink.\n", encoding="utf-8")
    return folder
