import base64
from pathlib import Path

import numpy as np
import tensorflow as tf

from .kit import (
    Fixed,
    first,
    floats,
    ints,
    parse,
    read,
    record,
    sequence_record,
    slices,
    write,
)

ROW = record(mass=ints([3750]), bill=floats([39.0, 18.0]))


def test_feature_missing(known):
    with known():
        parse(ROW, Mass=Fixed([], tf.int64))
    assert parse(ROW, mass=Fixed([], tf.int64))["mass"] == 3750
    assert parse(ROW, age=Fixed([], tf.int64, -1))["age"] == -1
    with known():
        tf.io.parse_single_sequence_example(sequence_record(), {"id": Fixed([], tf.int64)})


def test_feature_list_missing(known):
    spec = {"mass": tf.io.FixedLenSequenceFeature([], tf.int64)}
    with known():
        tf.io.parse_single_sequence_example(ROW, sequence_features=spec)
    payload = sequence_record(mass=[ints([1])])
    assert tf.io.parse_single_sequence_example(payload, sequence_features=spec)[1]["mass"] == [1]


def test_feature_type(known):
    with known():
        parse(ROW, mass=Fixed([], tf.float32))
    with known():
        parse(ROW, mass=tf.io.VarLenFeature(tf.float32))
    assert tf.cast(parse(ROW, mass=Fixed([], tf.int64))["mass"], tf.float32) == 3750.0


def test_feature_length(known):
    with known():
        parse(ROW, bill=Fixed([], tf.float32))
    with known():
        parse(ROW, bill=Fixed([3], tf.float32))
    with known():
        tf.io.parse_example([record(n=ints([]))], {"n": Fixed([], tf.int64, -1)})
    with known():
        tf.io.parse_single_sequence_example(
            sequence_record(n=[ints([1, 2])]),
            sequence_features={"n": tf.io.FixedLenSequenceFeature([], tf.int64)},
        )
    with known("varies"):
        tf.io.parse_single_sequence_example(
            sequence_record(n=[ints([1, 2]), ints([3])]),
            sequence_features={"n": tf.io.FixedLenSequenceFeature([2], tf.int64)},
        )
    assert parse(ROW, bill=Fixed([2], tf.float32))["bill"].shape == [2]
    assert parse(ROW, bill=tf.io.RaggedFeature(tf.float32))["bill"].shape == [2]


def test_not_an_example(known):
    with known():
        parse(tf.io.read_file(write()), n=Fixed([], tf.int64))
    with known():
        parse("data.tfrecord", n=Fixed([], tf.int64))
    other = tf.compat.v1.NodeDef(name="another message").SerializeToString()
    with known():
        parse(other, n=Fixed([], tf.int64))
    assert tf.compat.v1.NodeDef.FromString(other).name == "another message"
    assert parse(read("data.tfrecord")[3], n=Fixed([], tf.int64))["n"] == 3


def test_protobuf_refuses(known):
    with known():
        tf.train.Example.FromString(Path(write()).read_bytes())
    assert "n" in tf.train.Example.FromString(read("data.tfrecord")[0]).features.feature


def test_spec_dtype(known):
    with known():
        parse(ROW, mass=Fixed([], tf.int32))
    with known():
        slices([ROW]).map(lambda row: parse(row, bill=Fixed([2], tf.float64)))
    with known():
        parse(ROW, mass=tf.io.VarLenFeature(tf.uint8))
    assert tf.cast(parse(ROW, mass=Fixed([], tf.int64))["mass"], tf.int32) == 3750


def test_spec_unknown_length(known):
    with known():
        parse(ROW, bill=Fixed([None], tf.float32))
    with known():
        parse(ROW, bill=Fixed([2, None], tf.float32))
    with known():
        parse(ROW, bill=Fixed([-1], tf.float32))
    assert parse(ROW, bill=tf.io.RaggedFeature(tf.float32))["bill"].shape == [2]


def test_allow_missing(known):
    with known():
        parse(ROW, bill=tf.io.FixedLenSequenceFeature([], tf.float32))
    spec = tf.io.FixedLenSequenceFeature([], tf.float32, allow_missing=True)
    assert parse(ROW, bill=spec)["bill"].shape == [2]


def test_not_a_spec(known):
    with known():
        parse(ROW, mass=tf.int64)
    with known():
        parse(ROW, mass=ints([1]))
    with known():
        parse(ROW)
    with known():
        Fixed(tf.int64)
    assert parse(ROW, mass=Fixed([], tf.int64))["mass"] == 3750
    with known():
        parse(record(), n=Fixed(tf.int64, []))
    with known():
        tf.io.VarLenFeature([], tf.int64)


def test_batch_for_one(known):
    spec = {"mass": Fixed([], tf.int64)}
    rows = slices([ROW] * 2).batch(2)
    with known():
        first(rows.map(lambda batch: tf.io.parse_single_example(batch, spec)))
    with known():
        tf.io.parse_single_example([ROW, ROW], spec)
    with known("`parse_tensor`"):
        tf.io.parse_tensor([tf.io.serialize_tensor(1.0)], tf.float32)
    assert first(rows.map(lambda batch: tf.io.parse_example(batch, spec)))["mass"].shape == [2]


def test_reshape(known):
    stored = np.zeros((2, 3)).tobytes()
    with known():
        tf.reshape(tf.io.decode_raw(stored, tf.float32), [2, 3])
    with known():
        tf.reshape(tf.io.decode_raw(stored, tf.float32), [-1, 5])
    with known():
        parse(ROW, size=Fixed([2], tf.int64, 0))
    with known():
        slices([[1, 2]]).map(lambda row: tf.reshape(row, [3]))
    assert tf.reshape(tf.io.decode_raw(stored, tf.float64), [2, 3]).shape == [2, 3]


def test_numpy_reshape(known):
    stored = np.zeros(3, "float32").tobytes()
    with known():
        np.frombuffer(stored, "uint8").reshape(3, 1)
    with known():
        np.frombuffer(stored)
    assert np.frombuffer(stored, "float32").reshape(3, 1).shape == (3, 1)


def test_raw_length(known):
    with known():
        tf.io.decode_raw(bytes(6), tf.float32)
    assert tf.io.decode_raw(bytes(6), tf.uint8).shape == [6]


def test_raw_uneven(known):
    with known():
        tf.io.decode_raw([bytes(2), bytes(3)], tf.uint8)
    assert tf.io.decode_raw([bytes(2), bytes(3)], tf.uint8, fixed_length=3).shape == [2, 3]


def test_tensor_type(known):
    stored = tf.io.serialize_tensor(np.zeros(2))
    with known():
        tf.io.parse_tensor(stored, tf.float32)
    assert tf.io.parse_tensor(stored, tf.float64).shape == [2]


def test_not_a_tensor_proto(known):
    with known():
        tf.io.parse_tensor(np.ones(2).tobytes(), tf.float64)
    assert tf.io.decode_raw(np.ones(2).tobytes(), tf.float64).shape == [2]


def test_sparse_for_dense(known):
    sparse = parse(ROW, bill=tf.io.VarLenFeature(tf.float32))["bill"]
    with known():
        tf.reshape(sparse, [2])
    with known():
        tf.data.Dataset.from_tensors(sparse).map(lambda row: tf.reshape(row, [2]))
    with known():
        sparse[0]
    with known():
        sparse.numpy()
    assert tf.sparse.to_dense(sparse)[0] == 39


def test_ensure_shape(known):
    with known():
        tf.ensure_shape(tf.zeros([2, 3]), [2, 4])
    with known():
        first(slices([bytes(3)]).map(lambda b: tf.ensure_shape(tf.io.decode_raw(b, "uint8"), [4])))
    with known():
        tf.zeros([2, 3]).set_shape([6])
    assert tf.reshape(tf.zeros([2, 3]), [6]).shape == [6]


def test_empty_feature(known):
    features = tf.train.Example.FromString(ROW).features.feature
    with known():
        print(features["Mass"].int64_list.value[0])
    assert features["mass"].int64_list.value[0] == 3750


def test_inside_an_example(known):
    example = tf.train.Example.FromString(record(n=ints([3])))
    with known():
        example["n"]
    with known():
        print(example.features.feature["n"].value)
    with known("not parsed"):
        print(tf.train.Example().ParseFromString(record(n=ints([3]))).features)
    assert example.features.feature["n"].int64_list.value == [3]


def test_key_not_parsed(known):
    rows = slices([ROW]).map(lambda row: parse(row, mass=Fixed([], tf.int64)))
    with known():
        rows.map(lambda row: row["bill"])
    assert first(rows.map(lambda row: row["mass"])) == 3750
    with known():
        tf.data.Dataset.from_tensors({"n": 1}).map(lambda row: row.n)


def test_default_shape(known):
    with known():
        parse(record(), n=Fixed([3], tf.int64, tf.constant(0, tf.int64)))
    assert parse(record(), n=Fixed([3], tf.int64, [0, 0, 0]))["n"].shape == [3]


def test_sparse_order(known):
    unsorted = tf.SparseTensor([[1], [0]], [5, 6], [2])
    with known():
        tf.sparse.to_dense(unsorted)
    assert tf.sparse.to_dense(tf.sparse.reorder(unsorted)).numpy().tolist() == [6, 5]


def test_dense_for_sparse(known):
    payload = record(n=ints([1]))
    with known():
        tf.sparse.to_dense(parse(payload, n=Fixed([], tf.int64))["n"])
    assert tf.sparse.to_dense(parse(payload, n=tf.io.VarLenFeature(tf.int64))["n"]) == [1]


def test_base64(known):
    with known():
        tf.io.decode_base64(base64.b64encode(b"\xff\xff\xff"))
    assert tf.io.decode_base64(base64.urlsafe_b64encode(b"\xff\xff\xff")) == b"\xff\xff\xff"


def test_ragged_parts(known):
    with known():
        tf.RaggedTensor.from_row_lengths([1, 2], [3])
    with known():
        tf.ragged.constant([[1], 2])
    assert tf.ragged.constant([[1], []]).to_list() == [[1], []]
