"""Lesson 09's functions, on other rows and other images."""

import io
from collections.abc import Callable, Iterable
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

NAMES = ["to_example", "write", "to_pixels", "image_spec", "label_spec", "parse", "declare"]
NAMES += ["read", "serve", "export", "bird_spec", "serve_birds", "deal"]


@pytest.fixture
def lesson(paste, tmp_path):
    tools = {"Callable": Callable, "Iterable": Iterable, "Path": Path, "scratch": tmp_path}
    return lambda **scope: paste("09", *NAMES, **tools, **scope)


def picture(mode, size, kind, shade):
    file = io.BytesIO()
    Image.new("L", size, shade).convert(mode).save(file, kind)
    return file.getvalue()


FILES = [picture("RGB", (41, 13), "JPEG", 255), picture("L", (5, 90), "PNG", 0)]
FILES += [picture("RGBA", (28, 28), "PNG", 255)]


@pytest.mark.parametrize(
    ("value", "dtype", "expected"),
    [
        (b"ends in zero\0", tf.string, [b"ends in zero\0"]),
        (np.float32(2.5), tf.float32, [2.5]),
        ([1, 2.5], tf.float32, [1, 2.5]),
        (np.full((2, 2), 0.5), tf.float32, [0.5] * 4),
        (2**60 + 1, tf.int64, [2**60 + 1]),
        (np.array([255, 0], np.uint8), tf.int64, [255, 0]),
        ([True, False], tf.int64, [1, 0]),
        ([], tf.int64, []),
        ([], tf.float32, []),
    ],
)
def test_a_value_comes_back(lesson, value, dtype, expected):
    record = lesson().to_example({"x": value}).SerializeToString()
    row = tf.io.parse_single_example(record, {"x": tf.io.RaggedFeature(dtype)})
    assert row["x"].numpy().tolist() == expected


def test_files_of_mixed_images_know_their_length_and_keep_a_short_batch(lesson):
    ours = lesson()
    paths = [
        ours.write(f"part.{count}", ({"image": FILES[n % 3], "label": n} for n in range(count)))
        for count in (4, 0, 3)
    ]
    batches = ours.read(*paths).map(ours.parse).batch(5)
    assert len(batches) == 2
    for _ in range(2):
        pixels, labels = map(np.concatenate, zip(*batches, strict=True))
        assert pixels.shape == (7, 28, 28, 1) and labels.tolist() == [0, 1, 2, 3, 0, 1, 2]
        np.testing.assert_allclose(pixels.mean(axis=(1, 2, 3)), labels != 1, atol=0.01)


def test_the_export_takes_any_image_and_needs_no_label(lesson, tmp_path):
    layers = [keras.layers.GlobalAveragePooling2D(), keras.layers.Dense(2)]
    is_white = keras.Sequential([keras.Input([28, 28, 1]), *layers])
    is_white.set_weights([np.array([[0, 1]]), np.array([0.5, 0])])
    ours = lesson(best=is_white)
    ours.export(ours.serve, [is_white], tmp_path / "export")
    loaded = tf.saved_model.load(str(tmp_path / "export"))
    records = tf.constant([ours.to_example({"image": f}).SerializeToString() for f in FILES])
    answer = loaded.signatures["serving_default"](examples=records)
    assert answer["digit"].numpy().tolist() == [1, 0, 1]


def test_a_feature_space_must_be_tracked_and_then_takes_an_unseen_category(lesson, tmp_path):
    space = keras.utils.FeatureSpace({"island": "string_categorical"})
    space.adapt(tf.data.Dataset.from_tensors({"island": ["Dream"]}))
    chooser = keras.Sequential([keras.Input([2]), keras.layers.Identity()])
    ours = lesson(space=lambda columns: space({"island": columns["island"]}), chooser=chooser)
    ours.export(ours.serve_birds, [chooser, *space.preprocessors.values()], tmp_path / "export")
    rows = [{"bill": 1.0, "mass": 2.0, "island": name} for name in (b"Dream", b"Elsewhere")]
    records = tf.constant([ours.to_example(row).SerializeToString() for row in rows])
    loaded = tf.saved_model.load(str(tmp_path / "export"))
    answer = loaded.signatures["serving_default"](examples=records)
    assert answer["species"].numpy().tolist() == [1, 0]
    with pytest.raises(AssertionError, match="untracked' resource"):
        ours.export(ours.serve_birds, [chooser], tmp_path / "untracked")


def test_dealing_loses_no_row(lesson):
    assert lesson().deal(list(range(7))) == [[0, 5], [1, 6], [2], [3], [4]]
