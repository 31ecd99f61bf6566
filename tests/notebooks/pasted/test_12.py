"""Lesson 12's code on other data, and on more replicas than its cells have."""

import json
import os
from functools import partial

import numpy as np
import pytest
import tensorflow as tf

from tfrecord_course.lessons import processes


def write(path, inputs):
    with tf.io.TFRecordWriter(str(path)) as writer:
        for number, x in enumerate(inputs):
            example = tf.train.Example()
            example.features.feature["id"].int64_list.value.append(number)
            example.features.feature["x"].float_list.value.extend(x)
            example.features.feature["y"].float_list.value.append(x.sum())
            writer.write(example.SerializeToString())
    return str(path)


@pytest.mark.parametrize(("workers", "replicas"), [(1, 1), (1, 2), (2, 2), (2, 8)])
def test_the_replicas_take_64_records_between_them(workers, replicas, paste, tmp_path):
    files = [write(tmp_path / "file", np.ones((70, 3)))]
    my_batches = paste("12", "parse", "to_pair", "my_batches", files=files).my_batches
    contexts = [tf.distribute.InputContext(workers, index, replicas) for index in range(workers)]
    sizes = [[len(y) for _, y in my_batches(context)] for context in contexts]
    assert sum(sum(own[: replicas // workers]) for own in sizes) == 64
    assert sum(map(sum, sizes)) == 70


@pytest.mark.skipif(not processes.can_isolate(), reason="this system has no network namespaces")
def test_two_hosts_take_the_steps_of_one_device(paste, tmp_path):
    """With a loss for each pixel, and then with a short last batch."""
    inputs = np.random.default_rng(0).normal(size=(130, 3)).astype(np.float32)
    files = [write(tmp_path / "even", inputs[:128]), write(tmp_path / "rest", inputs[128:])]
    names = ("parse", "to_pair", "new_model", "config_for", "join_cluster")
    source = paste("12", *names, "my_batches", "step", "train").source
    (tmp_path / "lesson.py").write_text(source)
    pixels = np.random.default_rng(1).normal(size=(2, 8, 5, 5, 3)).astype(np.float32)

    def job(index):
        import runpy

        import keras

        scope = {"tf": tf, "np": np, "keras": keras, "os": os, "json": json, "partial": partial}
        lesson = runpy.run_path(str(tmp_path / "lesson.py"), scope | {"files": files})
        strategy = lesson["join_cluster"](index)
        with strategy.scope():
            layer = keras.layers.Dense(3, use_bias=False, kernel_initializer="zeros")
            model = keras.Sequential([keras.Input([5, 5, 3]), layer])
            model.compile(keras.optimizers.SGD(1.0), "mse")
        step = tf.function(lambda x, y: strategy.run(partial(lesson["step"], model), (x, y)))
        batches = tf.data.Dataset.from_tensor_slices(tuple(pixels)).batch(8)
        for x, y in strategy.experimental_distribute_dataset(batches):
            step(x, y)
        return strategy.num_replicas_in_sync, model.get_weights()[0], lesson["train"](strategy)

    expected = np.zeros(3)
    for part, divisor in [(inputs[:64], 64), (inputs[64:128], 64), (inputs[128:], 2)]:
        expected -= 0.1 * 2 * part.T @ (part @ expected - part.sum(axis=1)) / divisor
    x, y = pixels.reshape(2, -1, 3)
    first, second = processes.run([partial(job, 0), partial(job, 1)], timeout=600)
    for replicas, per_pixel, weights in (first, second):
        assert replicas == 2
        np.testing.assert_allclose(per_pixel, 2 * x.T @ y / y.size, atol=1e-5)
        np.testing.assert_allclose(weights.ravel(), expected, atol=1e-5)
