import ast
import glob
import gzip
import os
import zipfile
from pathlib import Path, PurePosixPath

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from absl import flags
from google.protobuf import text_format
from sklearn.model_selection import train_test_split

from tfrecord_course import records

from .kit import (
    Dataset,
    first,
    photo,
    read,
    slices,
    values,
    write,
)


def test_no_such_file(known):
    write("train-0.tfrecord")
    with known():
        read("train-*.tfrecord")
    with known():
        read("test.tfrecord")
    with known():
        write("out/data.tfrecord")
    with known():
        write("")
    with known():
        tf.io.read_file("cat.jpg")
    assert len(read(Dataset.list_files("train-*.tfrecord"))) == 10
    tf.io.gfile.makedirs("out")
    assert len(read(write("out/data.tfrecord"))) == 10
    with known("f-string"):
        next(iter(tf.data.Dataset.range(1).map(lambda n: tf.io.read_file(f"{n}.jpg"))))
    with known("~"):
        read("~/absent.tfrecord")
    with known("with commas"):
        read("data.tfrecord,data.tfrecord")
    assert len(read(f"{write()},{write()}".split(","))) == 20


def test_no_files_matched(known):
    os.mkdir("run[1]")
    write("run[1]/a.tfrecord")
    with known():
        Dataset.list_files("*.tfrecords")
    with known():
        Dataset.list_files("run[1]/*.tfrecord")
    assert len(read([str(path) for path in Path("run[1]").glob("*.tfrecord")])) == 10


def test_is_a_folder(known):
    os.mkdir("data")
    with known():
        write("data")
    with known():
        read("data")
    assert len(read(write("data/a.tfrecord"))) == 10


def test_no_permission(known):
    Path(write()).chmod(0o400)
    if os.access("data.tfrecord", os.W_OK):
        pytest.skip("this user may write to any file")
    with known():
        write()
    assert len(read(write("other.tfrecord"))) == 10


def test_path_object(known):
    with known():
        write(PurePosixPath("data.tfrecord"))
    with known():
        slices([Path("a.jpg")])
    with known():
        tf.io.read_file(Path("a.jpg"))
    assert len(read(write(str(Path("data.tfrecord"))))) == 10
    with known():
        tf.io.gfile.glob(Path("*.tfrecord"))


def test_empty_file_list(known):
    with known():
        read(slices([]))
    with known():
        slices([]).map(tf.io.read_file)
    assert len(read(slices([write()]))) == 10


def test_file_system(known):
    with known():
        read("nowhere://data.tfrecord")
    assert len(read(write())) == 10


def test_many_paths_for_one(known):
    paths = slices([write()] * 2)
    with known():
        first(paths.batch(2).map(tf.io.read_file))
    assert first(paths.map(tf.io.read_file).batch(2)).shape == [2]


def test_no_images_found(known):
    Path("pets/cats").mkdir(parents=True)
    Path("pets/cats/a.jpg").write_bytes(photo())
    with known():
        keras.utils.image_dataset_from_directory("pets/cats")
    assert keras.utils.image_dataset_from_directory("pets").class_names == ["cats"]


def test_disk_full(known):
    if not os.path.exists("/dev/full"):
        pytest.skip("needs the device that is always full")
    with known():
        write("/dev/full")
    assert len(read(write())) == 10


def test_corrupted_at_start(known):
    Path("table.csv").write_text("name,mass\nAdelie,3750\n")
    with known():
        read("table.csv")
    with known():
        read(write(options="GZIP"))
    assert len(read("data.tfrecord", "GZIP")) == 10


def test_corrupted_later(known):
    data = bytearray(Path(write()).read_bytes())
    data[75] ^= 1
    Path("flipped").write_bytes(data)
    with known():
        read("flipped")
    with pytest.raises(records.RecordError, match="record 2"):
        records.verify("flipped")


def test_truncated(known):
    Path("cut").write_bytes(Path(write()).read_bytes()[:-6])
    with known():
        read("cut")
    assert len(read(write("cut"))) == 10
    Path("cut").write_bytes(Path(write()).read_bytes()[:35])
    with known():
        records.verify("cut")


def test_not_compressed(known):
    with known():
        read(write(), "GZIP")
    Path("zipped").write_bytes(gzip.compress(Path(write()).read_bytes()))
    with known():
        read("zipped", "ZLIB")
    assert read("zipped", "GZIP") == read("data.tfrecord")


def test_compression_name(known):
    with known():
        write(options="gzip")
    write(options="GZIP")
    assert len(read("data.tfrecord", "GZIP")) == 10
    with known():
        tf.io.TFRecordWriter("data.tfrecord", "wb")


def test_wrong_count(known):
    dataset = tf.data.TFRecordDataset(write())
    with known():
        list(dataset.apply(tf.data.experimental.assert_cardinality(100)))
    with known():
        list(dataset.apply(tf.data.experimental.assert_cardinality(5)))
    assert len(list(dataset.batch(2).apply(tf.data.experimental.assert_cardinality(5)))) == 5


def test_binary_as_text(known):
    Path("a.jpg").write_bytes(photo())
    with known():
        tf.io.gfile.GFile("a.jpg", "r").read()
    assert tf.io.gfile.GFile("a.jpg", "rb").read() == photo()
    cut, layer = tf.strings.substr(["aé"], 0, 2), keras.layers.TextVectorization()
    with known("broken character"):
        layer.adapt(cut)
        layer.get_vocabulary()
    layer = keras.layers.TextVectorization()
    layer.adapt(tf.strings.unicode_transcode(cut, "UTF-8", "UTF-8", errors="ignore"))
    assert "a" in layer.get_vocabulary()


def test_python_finds_no_file(known):
    with known():
        keras.utils.load_img("cat")
    Path("cat.jpg").write_bytes(photo())
    assert keras.utils.load_img("cat.jpg").size == (48, 32)


def test_too_many_files(known):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with known():
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
        try:
            write()
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_folder_labels(known):
    Path("pets").mkdir()
    Path("pets/a.jpg").write_bytes(photo())
    with known():
        keras.utils.image_dataset_from_directory("pets", labels=[0, 1])
    assert len(keras.utils.image_dataset_from_directory("pets", labels=[0])) == 1
    with known("argument"):
        keras.utils.image_dataset_from_directory(".", color_mode="gray")


def test_folder_split(known):
    Path("pets/cats").mkdir(parents=True)
    for name in "ab":
        Path(f"pets/cats/{name}.jpg").write_bytes(photo())
    split = {"validation_split": 0.5, "subset": "training"}
    with known():
        keras.utils.image_dataset_from_directory("pets", **split)
    assert len(keras.utils.image_dataset_from_directory("pets", seed=0, **split).file_paths) == 1


def test_settings_file(known):
    with known():
        text_format.Parse("value: C:/data", tf.train.BytesList())
    assert text_format.Parse('value: "C:/data"', tf.train.BytesList()).value == [b"C:/data"]


def test_backslashes(known):
    with known():
        ast.literal_eval(r'"C:\Users"')
    assert ast.literal_eval(r'r"C:\Users"').count("\\") == 1


def test_not_a_path(known):
    with known():
        tf.io.gfile.GFile({"cat": 1}).read()
    with known("None"):
        Path(None)

    assert tf.io.gfile.GFile(write(), "rb").read()


def test_stray_file(known):
    os.mkdir("cats")
    Path(".DS_Store").touch()
    with known():
        [os.listdir(name) for name in os.listdir()]
    assert [os.listdir(name) for name in os.listdir() if os.path.isdir(name)] == [[]]


def test_nothing_loaded(known):
    write()
    with known():
        train_test_split(glob.glob("*.tfrecords"), test_size=0.2)
    with known():
        np.stack(glob.glob("*.tfrecords"))
    assert glob.glob("*.tfrecord")


def test_bad_archive(known):
    Path("data.gz").write_text("<html>Not found</html>")
    with known():
        gzip.decompress(Path("data.gz").read_bytes())
    with known():
        zipfile.ZipFile("data.gz")


def test_file_exists(known):
    with known():
        tf.io.gfile.copy(write("a", 3), write("b"))
    tf.io.gfile.copy("a", "b", overwrite=True)
    assert len(read("b")) == 3


def test_record_length(known):
    Path("rows").write_bytes(bytes(12))
    with known():
        first(tf.data.FixedLengthRecordDataset("rows", 5))
    assert (
        len(
            values(
                tf.data.FixedLengthRecordDataset("rows", 5, header_bytes=2).map(tf.strings.length)
            )
        )
        == 2
    )


def test_not_a_saved_dataset(known):
    with known():
        Dataset.load("saved")
    Dataset.range(2).save("saved")
    assert values(Dataset.load("saved")) == [0, 1]


def test_flags(known):
    options = flags.FlagValues()
    flags.DEFINE_string("output", "", "", options)
    with known():
        options(["launcher.py", "-f", "kernel.json"])
    with known():
        flags.DEFINE_string("output", "", "", options)


def test_table_of_files(known):
    Path("a.jpg").write_bytes(photo())
    table = pd.DataFrame({"filename": ["a.jpg", "b"], "class": [0, 1]})
    flow = tf.keras.preprocessing.image.ImageDataGenerator().flow_from_dataframe
    with known():
        flow(table)
    with known("not files"):
        assert flow(table.astype(str)).samples == 1


def test_not_a_folder(known):
    Path("logs").touch()
    with known("A file has the name"):
        tf.io.gfile.makedirs("logs/train")
    with known():
        tf.summary.create_file_writer("logs")
    Path("logs").rename("old")
    tf.io.gfile.makedirs("logs/train")
    assert Path("logs/train").is_dir()
