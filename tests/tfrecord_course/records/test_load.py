import io

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from PIL import Image

from tfrecord_course import photos, records, tables
from tfrecord_course.records import protos, writing


def test_the_autotuner_stays_on_for_photos(tmp_path):
    (tmp_path / "in").mkdir()
    Image.new("RGB", (4, 4)).save(tmp_path / "in/a.jpg")
    photos.write_photos(tmp_path / "in", tmp_path / "out")
    assert records.load(tmp_path / "out", 2).options().autotune.enabled is None


@pytest.mark.parametrize(("cell", "enabled"), [(b"\xff", None), ([b"\xff"], None), (1, False)])
def test_the_autotuner_stays_on_for_a_table_with_bytes_to_decode(tmp_path, cell, enabled):
    tables.write_table(pd.DataFrame({"a": [cell]}), tmp_path / "out")
    assert records.load(tmp_path / "out", 2).options().autotune.enabled is enabled


SHAPED = pd.DataFrame(
    {
        "pair": [[1, 2], None, [5, 6]],
        "exact": [[0.1], [0.2], None],
        "narrow": [None, [0.5], [1.5]],
        "words": [["a", "b"], None, ["c", ""]],
        "image": list(np.arange(18, dtype="float64").reshape(3, 2, 3) / 10),
        "uneven": [[1], [], [2, 3]],
    }
)


def test_lists_of_one_shape_can_be_dense(tmp_path):
    tables.write_table(SHAPED, tmp_path / "out")
    dataset = records.load(tmp_path / "out", 3, dense=True)
    assert dataset.element_spec["image"].shape.as_list() == [None, 2, 3]
    (batch,) = dataset
    assert batch["pair"].numpy().tolist() == [[1, 2], [0, 0], [5, 6]]
    assert batch["pair_missing"].numpy().tolist() == [0, 1, 0]
    assert batch["exact"].numpy().tolist() == [[0.1], [0.2], [0.0]]
    assert batch["narrow"].numpy().tolist() == [[0.0], [0.5], [1.5]]
    assert batch["words"].numpy().tolist() == [[b"a", b"b"], [b"", b""], [b"c", b""]]
    np.testing.assert_array_equal(batch["image"], np.stack(SHAPED["image"]))
    assert batch["uneven"].to_list() == [[1], [], [2, 3]]


def test_only_the_lists_that_are_named_are_dense(tmp_path):
    tables.write_table(SHAPED, tmp_path / "out")
    (batch,) = records.load(tmp_path / "out", 3, dense=["exact"])
    assert batch["exact"].shape == (3, 1)
    assert batch["pair"].to_list() == [[1, 2], [], [5, 6]]
    with pytest.raises(ValueError, match="names 'uneven'.*one shape.*'pair'"):
        records.load(tmp_path / "out", 3, dense=["uneven"])


@pytest.mark.parametrize("options", [{}, {"shuffle": 10}])
@pytest.mark.parametrize("again", [{"y": [1.5] * 100}, {"y": [[1], []]}])
def test_two_versions_of_a_folder_are_never_mixed(tmp_path, options, again):
    tables.write_table(pd.DataFrame({"y": [0.5] * 100}), tmp_path / "out", shard_bytes=1000)
    dataset = records.load(tmp_path / "out", 100, **options)
    tables.write_table(pd.DataFrame({"y": [0.5] * 100}), tmp_path / "out", shard_bytes=1000)
    assert [batch["y"].numpy().sum() for batch in dataset] == [50]  # the same bytes are no news
    tables.write_table(pd.DataFrame(again), tmp_path / "out", shard_bytes=1000)
    with pytest.raises(tf.errors.InvalidArgumentError, match="written again"):
        next(iter(dataset))


def test_nor_are_they_in_the_middle_of_an_endless_iterator(tmp_path):
    tables.write_table(pd.DataFrame({"y": [[0.5], []] * 50}), tmp_path / "out", shard_bytes=1000)
    batches = iter(records.load(tmp_path / "out", 1).repeat())
    next(batches)
    tf.train.Checkpoint(batches=batches).write(str(tmp_path / "the check can be saved"))
    tables.write_table(pd.DataFrame({"y": [[1.5], []] * 50}), tmp_path / "out", shard_bytes=1000)
    with pytest.raises(tf.errors.OpError):
        for _ in range(200):
            assert next(batches)["y"].to_list() in ([[0.5]], [[]])


def stored(folder, pictures, labelled=True):
    """Store each (image, format) as it is, whatever write_photos would make of it."""
    numbers = ["height", "width", "label"][: 2 + labelled]
    with writing.staged(folder) as output:
        payloads = []
        for number, (picture, form) in enumerate(pictures):
            picture.save(data := io.BytesIO(), form, quality=100, subsampling=0)
            features = (record := protos.Record()).features.feature
            features["image"].bytes.value.append(data.getvalue())
            for name, value in zip(numbers, [picture.height, picture.width, number], strict=False):
                features[name].int64.value.append(value)
            payloads.append(record.SerializeToString())
        output.add([payloads])
        features = {name: {"dtype": "int64", "shape": []} for name in numbers}
        features["image"] = {"dtype": "string", "shape": []}
        output.schema = {"kind": "photos", "features": features}
    return folder


def ramps(height, width):
    """Red grows downwards and green to the right, so any size of it shows the same picture."""
    down, across = np.mgrid[:height, :width] + 0.5
    return np.dstack([255 * down / height, 255 * across / width, np.full_like(down, 40)])


def test_photos_arrive_as_pixels_in_order(tmp_path):
    sizes = [(16, 24), (32, 48), (64, 400), (400, 400), (31, 700), (12, 20)]
    pictures = [(Image.fromarray(ramps(*size).round().astype("uint8")), "JPEG") for size in sizes]
    pictures += [(pictures[3][0], "PNG"), (Image.new("L", (99, 99), 77), "JPEG")]
    pictures += [(Image.new("RGB", (9, 9), (0, 255, 0)).convert("P"), "PNG")]
    dataset = records.load(stored(tmp_path / "out", pictures), 4, (16, 24))
    assert dataset.element_spec["image"] == tf.TensorSpec([None, 16, 24, 3], tf.float32)
    batches = list(dataset.as_numpy_iterator())
    assert [batch["label"].tolist() for batch in batches] == [[0, 1, 2, 3], [4, 5, 6, 7], [8]]
    pixels = np.concatenate([batch["image"] for batch in batches])
    assert np.abs(pixels[:7] - ramps(16, 24)).mean(axis=(1, 2, 3)).max() < 3
    assert (pixels[7] == 77).all()
    assert (pixels[8] == [0, 255, 0]).all()


def test_sixteen_bits_keep_every_grey_on_the_same_scale(tmp_path):
    greys = np.array([[0, 1, 2], [257, 4095, 65535]], "uint16")
    pictures = [(Image.fromarray(greys), "PNG"), (Image.new("L", (3, 2), 255), "PNG")]
    (batch,) = records.load(stored(tmp_path / "out", pictures), 2, image_size=(2, 3))
    np.testing.assert_allclose(batch["image"][0], np.dstack([greys / 257] * 3), rtol=1e-6)
    assert batch["image"].numpy()[1].min() == batch["image"].numpy().max() == 255


def test_pairs_go_straight_into_fit(tmp_path):
    folder = stored(tmp_path / "out", [(Image.new("L", (8, 8), grey), "JPEG") for grey in (0, 255)])
    dataset = records.load(folder, 2, (4, 4), pairs=True, shuffle=2, seed=0)
    ((pixels, labels),) = dataset
    assert (pixels.numpy().mean(axis=(1, 2, 3)) == 255 * labels.numpy()).all()
    model = keras.Sequential([keras.layers.Flatten(), keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    model.fit(dataset, shuffle=False, verbose=0)
    assert model.optimizer.iterations == 1


def test_sizes_and_pairs_that_cannot_be(tmp_path):
    folder = stored(tmp_path / "photos", [(Image.new("L", (8, 8)), "PNG")], labelled=False)
    for size in (224, (224, 224, 3), (0, 5), (2.5, 2), "ab", None):
        with pytest.raises(ValueError, match=r"\(height, width\)"):
            records.load(folder, 1, size, pairs=True)
    with pytest.raises(ValueError, match="needs labels"):
        records.load(folder, 1, (4, 4), pairs=True)
    tables.write_table(pd.DataFrame({"image": [1]}), tmp_path / "table")
    with pytest.raises(ValueError, match="holds a table"):
        records.load(tmp_path / "table", 1, (4, 4))
