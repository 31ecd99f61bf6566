import importlib

import keras
import numpy as np
import tensorflow as tf
from google.protobuf import descriptor
from keras.layers import Dense

from .kit import (
    X,
    Y,
    batches,
    fit,
    model,
)

tf1 = tf.compat.v1


def test_fit_generator(known):
    with known():
        model().fit_generator(batches())
    with known():
        fit(model(), batches(), workers=2)
    with known():
        model().predict_classes(X)
    assert fit(model(), batches()) >= 0


def test_keras_moved(known):
    with known():
        from keras.preprocessing.image import ImageDataGenerator  # noqa: F401
    with known():
        print(keras.layers.experimental)
    with known():
        print(tf.keras.layers.DenseFeatures)
    with known():
        importlib.import_module("keras.engine")
    with known():
        print(tf1.layers.dense)
    assert keras.layers.Rescaling and keras.utils.FeatureSpace
    assert tf.keras.preprocessing.image.ImageDataGenerator and tf.keras.preprocessing.text.Tokenizer


def test_keras_tensor(known):
    with known():
        tf.square(keras.Input([3]))
    assert keras.ops.square(keras.Input([3])).shape == (None, 3)


def test_old_optimizer(known):
    with known():
        keras.optimizers.Adam(lr=0.5)
    with known():
        tf.keras.optimizers.legacy.Adam()
    assert keras.optimizers.Adam(learning_rate=0.5).learning_rate == 0.5


def test_model_file_name(known):
    with known():
        model().save("saved")
    with known():
        model().save_weights("weights.ckpt")
    with known():
        keras.models.load_model(".")
    with known():
        keras.callbacks.ModelCheckpoint("best.ckpt")
    model().save("saved.keras")
    assert keras.models.load_model("saved.keras").built


def test_old_protobuf(known):
    with known():
        descriptor.FieldDescriptor("n", "n", 0, 1, 1, 1, 1, 0, None, None, None, False, None)


def test_unknown_keyword(known):
    with known():
        tf.reduce_sum(X, keep_dims=True)
    with known():
        keras.layers.Dense(1, batch_input_shape=(4, 3))
    assert tf.reduce_sum(X, keepdims=True).shape == [1, 1]
    with known("its batches"):
        keras.layers.LSTM(2, stateful=True, batch_input_shape=(1, 1, 7))
    stateful = keras.Sequential(
        [keras.Input((1, 7), batch_size=1), keras.layers.LSTM(2, stateful=True)]
    )
    assert stateful.output_shape == (1, 2)


def test_numpy_alias(known):
    with known():
        X.astype(np.float)  # noqa: NPY001
    assert X.astype(float).dtype == "float64"


def test_keras_attribute(known):
    with known():
        keras.optimizers.Adam().minimize()
    with known():
        keras.metrics.Mean().reset_states()
    with known():
        print(model().layers[0].output_shape)
    keras.metrics.Mean().reset_state()
    assert model().layers[0].output.shape == (None, 1)
    with known("plain tuple"):
        keras.Input((3,)).shape.as_list()


def test_keras_stricter(known):
    with known():
        Dense(1, name="a/b")
    with known():
        keras.losses.MeanSquaredError(reduction="auto")
    assert Dense(1, name="a_b") and keras.losses.MeanSquaredError(reduction="sum_over_batch_size")


def test_missing_package(known):
    with known("Addons"):
        importlib.import_module("tensorflow_addons")
    with known("not installed"):
        importlib.import_module("object_detection")
    assert keras.layers.RandomRotation and keras.optimizers.AdamW and keras.metrics.F1Score


def test_python_2(known):
    with known():
        {}.iteritems()
    with known():
        len(zip(X, Y, strict=True))
    assert len(list(zip(X, Y, strict=True))) == len(X)
