"""The joined pipelines of the first lessons, on data of other shapes."""

import io
import random
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image, ImageOps

from tfrecord_course.lessons.sample_files import save_photo
from tfrecord_course.pipelines import examine


def write(path, rows):
    with tf.io.TFRecordWriter(str(path)) as writer:
        for row in rows:
            example = tf.train.Example()
            for key, values in row.items():
                kind = "float_list" if isinstance(values[0], float) else "int64_list"
                getattr(example.features.feature[key], kind).value.extend(values)
            writer.write(example.SerializeToString())
    return str(path)


def test_03_drops_a_row_with_either_gap_and_keeps_a_short_batch(paste, tmp_path):
    whole = [{"bill": [1.0, 2.0], "mass": [mass]} for mass in range(5)]
    rows = [{"mass": [9]}, *whole, {"bill": [3.0, 4.0]}, {}]
    paths = [write(tmp_path / "a", rows), write(tmp_path / "empty", [])]
    batches = paste("03", "load_penguins").load_penguins(paths)
    assert [mass.numpy().tolist() for _, mass in batches] == [[0, 1, 2, 3], [4]]


def test_04_gives_every_row_once_with_new_noise_and_leaves_validation_alone(paste, tmp_path):
    for shard, labels in enumerate([range(30), range(30, 37), []]):
        write(tmp_path / f"part-{shard}", [{"pixels": [5 * n] * 784, "label": [n]} for n in labels])
    load = paste("04", "parse", "augment", "load").load

    def epoch(batches):
        return {int(n): pixels.numpy() * 255 - 5 * int(n) for pixels, n in batches.unbatch()}

    training = load(str(tmp_path / "part-*"), training=True)
    first, second = epoch(training), epoch(training)
    assert sorted(first) == sorted(second) == list(range(37)) and list(first) != list(second)
    assert examine(training, seconds=3600).findings == ()
    assert all(10 < np.abs(noise).max() < 26 for noise in first.values())
    assert not np.allclose(first[0], second[0]) and not np.allclose(first[0], first[1])
    assert np.abs(list(epoch(load(str(tmp_path / "part-*"), False)).values())).max() < 1e-3


@pytest.mark.parametrize("shape", [(7, 13, 1), (31, 5, 3), (1, 1, 4)])
def test_05_augments_any_shape_within_its_range(paste, shape):
    pairs = tf.data.Dataset.from_tensors((tf.random.stateless_uniform(shape, [0, 0]), 3))
    seeded = tf.data.Dataset.zip(pairs, tf.data.Dataset.random(0).batch(2))
    image, label = seeded.map(paste("05", "augment").augment).get_single_element()
    assert (image.shape, label) == (shape, 3) and 0 <= np.min(image) <= np.max(image) <= 1


def test_05_goes_from_an_untidy_folder_to_two_sides_that_share_no_photo(paste, tmp_path):
    for name, first in [("b", 0), ("a", 20), (".ipynb_checkpoints", 0)]:
        (tmp_path / "in" / name).mkdir(parents=True)
        for number in range(first, first + 20):
            picture = Image.new("RGB", (9 + number, 60 - number), (6 * number,) * 3)
            for copy in "xy":
                save_photo(picture, tmp_path / "in" / name / f"{number}{copy}", number)
    (tmp_path / "in/a/notes.txt").write_text("no photo")
    scope = {"io": io, "random": random, "Path": Path, "Image": Image, "ImageOps": ImageOps}
    lesson = paste("05", "augment", "small_jpeg", "write_folder", "parse", "load", **scope)
    train, valid = str(tmp_path / "train"), str(tmp_path / "valid")
    assert lesson.write_folder(tmp_path / "in", train, valid) == ["a", "b"]
    sides = [
        [(round(np.mean(image) * 255 / 6), int(label)) for image, label in batches.unbatch()]
        for batches in (lesson.load(train, True), lesson.load(valid, False))
    ]
    assert sorted(sides[0] + sides[1]) == [(n, int(n < 20)) for n in range(40) for _ in "xy"]
    assert sides[1] and not set(sides[0]) & set(sides[1])


def test_06_keeps_long_and_unknown_text_with_its_label_and_drops_only_the_empty(paste, tmp_path):
    lesson, path = paste("06", "write", "load"), str(tmp_path / "texts")
    rows = [("", "x"), ("a♥", "y"), ("a" * 500, "x"), *[("aaa", "y")] * 70]
    lesson.write(path, rows, ["<pad>", "<unknown>", "a"], ["x", "y"])
    batches = lesson.load(path, training=True)
    assert examine(batches, seconds=3600).findings == ()
    for _ in range(2):
        found = [(ids[ids != 0].numpy().tolist(), int(n)) for ids, n in batches.unbatch()]
        assert sorted(found) == [([2, 1], 1), *[([2] * 3, 1)] * 70, ([2] * 500, 0)]
