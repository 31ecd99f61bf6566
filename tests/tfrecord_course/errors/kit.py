"""Small pieces of data for the tests that provoke the catalogue's messages."""

import io

import keras
import numpy as np
import tensorflow as tf
from PIL import Image

Dataset = tf.data.Dataset
slices = Dataset.from_tensor_slices
Fixed = tf.io.FixedLenFeature
X = np.arange(24, dtype="float32").reshape(8, 3) / 24
Y = np.array([0, 1] * 4)


def ints(values):
    return tf.train.Feature(int64_list=tf.train.Int64List(value=values))


def floats(values):
    return tf.train.Feature(float_list=tf.train.FloatList(value=values))


def texts(values):
    return tf.train.Feature(bytes_list=tf.train.BytesList(value=values))


def record(**features):
    return tf.train.Example(features=tf.train.Features(feature=features)).SerializeToString()


def sequence_record(**lists):
    steps = {key: tf.train.FeatureList(feature=features) for key, features in lists.items()}
    return tf.train.SequenceExample(
        feature_lists=tf.train.FeatureLists(feature_list=steps)
    ).SerializeToString()


def parse(payload, **spec):
    return tf.io.parse_single_example(payload, spec)


def write(path="data.tfrecord", count=10, options=None):
    with tf.io.TFRecordWriter(path, options) as writer:
        for n in range(count):
            writer.write(record(n=ints([n])))
    return path


def read(path, *options):
    return list(tf.data.TFRecordDataset(path, *options).as_numpy_iterator())


def values(dataset):
    return [element.numpy().tolist() for element in dataset]


def first(dataset):
    return next(iter(dataset))


def photo(kind="JPEG", mode="RGB", **options):
    pixels = np.random.default_rng(0).integers(0, 256, (32, 48, 3), dtype="uint8")
    file = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(file, kind, **options)
    return file.getvalue()


def compiled(model, loss="mse", **options):
    model.compile("sgd", loss, **{"jit_compile": False, **options})
    return model


def model(*layers, shape=(3,), loss="mse", **options):
    layers = layers or [keras.layers.Dense(1)]
    return compiled(keras.Sequential([keras.Input(shape), *layers]), loss, **options)


def batches(x=X, y=Y):
    return slices((x, y)).batch(4)


def fit(network, data, **options):
    """Train, and return the last loss."""
    return network.fit(data, **{"verbose": 0, "shuffle": False, **options}).history["loss"][-1]
