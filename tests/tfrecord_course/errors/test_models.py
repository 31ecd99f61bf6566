import os
from unittest import mock

import keras
import numpy as np
import tensorflow as tf
from keras.layers import Conv2D, Dense, Flatten

import utils

from .kit import (
    X,
    batches,
    fit,
    model,
)


def test_unknown_last_axis(known):
    with known():
        model(Flatten(), Dense(1), shape=[None, 3])
    assert model(keras.layers.GlobalAveragePooling1D(), Dense(1), shape=[None, 3]).built


def test_shape_not_a_tuple(known):
    with known():
        keras.Input(4)
    assert keras.Input((4,)).shape == (None, 4)


def test_xla(known):
    def loss(y, p):
        return p + tf.strings.to_number(tf.strings.as_string(y))[:, None]

    with known():
        fit(model(loss=loss, jit_compile=True), batches())
    assert np.isfinite(fit(model(loss=loss, jit_compile=False), batches()))


def test_image_too_small(known):
    with known():
        model(Conv2D(1, 5), shape=[3, 3, 1])
    assert model(Conv2D(1, 5, padding="same"), shape=[3, 3, 1]).built


def test_nothing_restored(known):
    checkpoint = tf.train.Checkpoint(line=tf.Variable(1.0))
    with known():
        checkpoint.restore(tf.train.latest_checkpoint(".")).assert_consumed()
    checkpoint.save("./run")
    assert checkpoint.restore(tf.train.latest_checkpoint(".")).assert_consumed()


def test_partly_restored(known):
    path = tf.train.Checkpoint(line=tf.Variable(1.0)).save("./run")
    with known():
        status = tf.train.Checkpoint(lime=tf.Variable(0.0)).restore(path)
        status.expect_partial().assert_existing_objects_matched()
    assert tf.train.Checkpoint(line=tf.Variable(0.0)).restore(path).assert_consumed()


def test_no_such_gpu(known):
    with mock.patch.dict(os.environ), known():
        utils.setup(gpu=[99])


def test_devices_fixed(known):
    tf.zeros(1)
    with known():
        tf.config.threading.set_inter_op_parallelism_threads(97)


def test_not_a_tensor_input(known):
    with known():
        Dense(1)([[1.0, 2.0]])
    assert Dense(1)(np.array([[1.0, 2.0]])).shape == (1, 1)


def test_not_built(known):
    network = keras.Sequential([Dense(1)])
    with known():
        network.save_weights("a.weights.h5")
    with known():
        network.count_params()
    network(X)
    assert network.count_params() == 4


def test_unknown_class(known):
    class Double(keras.Layer):
        def call(self, x):
            return 2 * x

    model(Double()).save("a.keras")
    with known():
        keras.saving.load_model("a.keras")
    assert np.allclose(keras.saving.load_model("a.keras", {"Double": Double})(X), 2 * X)


def test_tape_used(known):
    weight = tf.Variable(1.0)
    with tf.GradientTape() as tape, tf.GradientTape(persistent=True) as lasting:
        loss = 2 * weight
    assert tape.gradient(loss, weight) == 2
    with known():
        tape.gradient(loss, weight)
    assert lasting.gradient(loss, weight) == lasting.gradient(loss, weight) == 2


def test_untracked_resource(known):
    lookup = keras.layers.StringLookup(vocabulary=["cat"])

    def export(*tracked):
        archive = keras.export.ExportArchive()
        for part in tracked:
            archive.track(part)
        archive.add_endpoint("serve", lambda text: lookup(text), [tf.TensorSpec([1], tf.string)])
        archive.write_out("served", verbose=False)

    with known():
        export()
    export(lookup)
    assert tf.saved_model.load("served").serve(["cat"]).numpy().tolist() == [1]
