import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import tensorflow as tf
from PIL import Image

from .kit import (
    Dataset,
    Fixed,
    floats,
    ints,
    read,
    record,
    texts,
    values,
)


def test_bool_in_ints(known):
    with known():
        ints([True])
    with known():
        ints([np.True_])
    assert ints([int(np.True_)]) == ints([1])


def test_str_in_bytes(known):
    with known():
        texts(["penguin"])
    assert texts(["penguin".encode()]).bytes_list.value == [b"penguin"]  # noqa: UP012
    with known():
        tf.train.Example().ParseFromString("text")


def test_number_in_bytes(known):
    with known():
        texts(b"penguin")
    with known():
        texts([float("nan")])
    with known():
        texts([None])
    assert texts([b"penguin"]).bytes_list.value == [b"penguin"]


def test_array_in_bytes(known):
    tensor = tf.io.serialize_tensor([1, 2])
    with known():
        texts([tensor])
    with known():
        texts([np.zeros(2)])
    with known():
        tf.train.Example.FromString(tensor)
    with known():
        texts([[b"a"]])
    assert texts([tensor.numpy(), np.zeros(2).tobytes()]).bytes_list.value[1] == bytes(16)
    with known():
        texts([Image.new("L", (1, 1))])


def test_none_in_numbers(known):
    ids = {"cat": 1}
    with known():
        ints([ids.get("Cat")])
    with known():
        floats([None])
    assert ints([ids["Cat".lower()]]) == ints([1])


def test_list_in_numbers(known):
    grid = np.ones((2, 2), "int64")
    with known():
        ints([[1, 2]])
    with known():
        floats([[1.0, 2.0]])
    with known():
        ints(grid)
    with known():
        floats(grid * 1.0)
    assert ints(np.ravel(grid).tolist()) == ints([1] * 4)
    with known():
        floats([pd.Series([1.0, 2.0])])


def test_float_in_ints(known):
    with known():
        tf.train.BytesList(value=[bytes([0.5])])
    with known():
        ints([1.0])
    with known():
        ints(np.ones(2))
    assert ints([int(1.0)]) == ints([1])


def test_str_in_numbers(known):
    with known():
        ints(["3"])
    with known():
        floats(["3.5"])
    assert ints([int("3")]) == ints([3])


def test_value_without_list(known):
    with known():
        ints(3)
    with known():
        floats(np.float32(3))
    assert ints([3]).int64_list.value == [3]


def test_int_out_of_range(known):
    hashes = np.array([2**63 + 5], "uint64")
    with known():
        ints(hashes.tolist())
    stored = ints(hashes.view("int64").tolist()).int64_list.value
    assert tf.bitcast(tf.constant(list(stored), tf.int64), tf.uint64).numpy() == hashes


def test_wrong_nesting(known):
    with known():
        record(n=3)
    with known():
        record(n=tf.train.Int64List(value=[3]))
    with known():
        tf.train.Feature(int64_list=tf.train.FloatList(value=[3]))
    with known():
        tf.train.Example(features=ints([3]))
    with known():
        tf.train.Feature(int64_list=[3])
    with known():
        tf.train.Int64List([3])
    assert record(n=ints([3]))
    with known("spec"):
        tf.train.Features(feature={"n": Fixed([], tf.int64)})
    with known("key"):
        tf.train.Features(feature={1: ints([1])})


def test_unknown_field(known):
    with known():
        tf.train.Features(features={"n": ints([3])})
    with known():
        tf.train.Example(features={"n": ints([3])})
    assert "n" in tf.train.Features(feature={"n": ints([3])}).feature


def test_assigning_a_list(known):
    feature = ints([1])
    with known():
        feature.int64_list.value = [2]
    with known():
        tf.train.Features().feature["n"] = feature
    feature.int64_list.value[:] = [2]
    assert feature == ints([2])


def test_not_serialised(known):
    with tf.io.TFRecordWriter("data") as writer:
        with known():
            writer.write(tf.train.Example())
        with known():
            writer.write(tf.constant(b"a"))
        writer.write(tf.train.Example().SerializeToString())
    assert read("data") == [b""]


def test_writer_closed(known):
    with tf.io.TFRecordWriter("data") as writer:
        writer.write(b"inside")
    with known():
        writer.write(b"outside")
    assert read("data") == [b"inside"]


def test_tostring(known):
    with known():
        np.zeros(1).tostring()
    assert np.zeros(1).tobytes() == bytes(8)


def test_class_unknown(known):
    label_map = {"cat": 1}
    with known():
        ints([label_map["Cat"]])
    assert ints([label_map["Cat".lower()]]) == ints([1])


def test_annotations(known):
    def xml_to_csv(text, number=int):
        return number(ElementTree.fromstring(text).find("xmin").text)

    for text in ["", "<box/>", "<box><xmin>2.5</xmin></box>"]:
        with known():
            xml_to_csv(text)
    assert xml_to_csv("<box><xmin>2.5</xmin></box>", lambda text: int(float(text))) == 2


def test_encoding_a_gap(known):
    names = ["Adelie", float("nan")]
    with known():
        tf.train.BytesList(value=[name.encode() for name in names])
    assert texts([name.encode() for name in names if isinstance(name, str)]) == texts([b"Adelie"])


def test_object_in_feature(known):
    time = pd.Timestamp("2020-01-01")
    with known():
        ints([time])
    with known():
        texts([time])
    with known():
        floats([{"a": 1}])
    assert ints([int(time.timestamp())]).int64_list.value == [1_577_836_800]


def test_message_method(known):
    with known():
        tf.train.Example.ParseFromString(record(n=ints([1])))
    with known():
        tf.train.Example.SerializeToString()
    assert "n" in tf.train.Example.FromString(record(n=ints([1]))).features.feature


def test_list_for_value(known):
    value = texts([b"ab"]).bytes_list.value
    with known():
        np.frombuffer(value, "uint8")
    with known():
        value.decode()
    assert value[0].decode() == "ab"


def test_not_json(known):
    with known():
        json.dumps(tf.constant([1]))
    with known():
        json.dumps(tf.train.Example())
    assert json.dumps(tf.constant([1]).numpy().tolist()) == "[1]"


def test_dataset_writer(known):
    with known():
        tf.data.experimental.TFRecordWriter("a").write(Dataset.range(2))
    with known():
        tf.data.experimental.TFRecordWriter("a").write(record())
    Dataset.range(2).save("b")
    assert values(Dataset.load("b")) == [0, 1]
