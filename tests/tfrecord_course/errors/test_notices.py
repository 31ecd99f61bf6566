import itertools
import os
import subprocess
import sys
import warnings

import keras
import numpy as np
import pytest
import tensorflow as tf

from tfrecord_course.lessons import estimator

from .kit import (
    Dataset,
    X,
    batches,
    fit,
    model,
    photo,
    slices,
    values,
)


@pytest.fixture(scope="module")
def first_log():
    """What a new process logs: these lines come only once, and `utils.setup` hides them."""
    settings = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "0"}
    command = [sys.executable, "-c", "import tensorflow as tf; tf.zeros(1)"]
    return subprocess.run(command, env=settings, capture_output=True, text=True).stderr


def test_start_up(known, first_log):
    with known():
        warnings.warn(first_log, stacklevel=1)


def test_no_cuda(known, first_log):
    if not tf.test.is_built_with_cuda():
        pytest.skip("this build never looks for a GPU")
    with known():
        warnings.warn(first_log, stacklevel=1)


def test_partial_cache(known):
    with known():
        values(Dataset.range(9).cache().take(2))
    assert values(Dataset.range(9).take(2).cache()) == [0, 1]


def test_retracing(known):
    double = tf.function(lambda n: tf.constant(2) * n)
    with known():
        for n in range(6):
            double(n)
    for n in tf.range(6):
        double(n)
    assert double.experimental_get_tracing_count() == 6 + 1


def test_autograph(known):
    with known():
        assert values(Dataset.range(2).map(lambda n: n + 1).map(lambda n: n * 2)) == [2, 4]


def test_shuffle_ignored(known):
    with known():
        fit(model(), batches(), shuffle=True)


def test_input_shape_argument(known):
    with known():
        keras.layers.Dense(1, input_shape=[3])


def test_deprecated(known):
    with known():
        tf.data.experimental.unique()


def test_odd_image(known):
    data = photo()
    with known():
        image = tf.io.decode_jpeg(data[:-2] + bytes(40) + data[-2:])
    assert tf.reduce_all(image == tf.io.decode_jpeg(data))


def test_py_dataset(known):
    class Rows(keras.utils.PyDataset):
        def __init__(self):
            pass

        def __len__(self):
            return 1

        def __getitem__(self, index):
            return X, X

    with known():
        fit(model(), Rows())


def test_eager_option(known):
    tf.config.run_functions_eagerly(True)
    try:
        with known():
            Dataset.range(2).map(tf.square)
    finally:
        tf.config.run_functions_eagerly(False)


def test_not_vectorised(known):
    payloads = tf.stack([tf.io.serialize_tensor(n) for n in range(2)])
    with known():
        parsed = tf.vectorized_map(lambda one: tf.io.parse_tensor(one, tf.int32), payloads)
    assert parsed.numpy().tolist() == [0, 1]


def test_order_argument(known):
    with known():
        numbers = Dataset.range(3).map(tf.square, deterministic=False)
    assert values(numbers) == [0, 1, 4]


def test_saving_notice(known):
    network = model()
    with known():
        network.save("a.h5")
    assert np.allclose(keras.saving.load_model("a.h5", compile=False)(X), network(X))


def test_endless_input(known):
    def model_fn(features, labels, mode):
        return estimator.load().EstimatorSpec(mode, predictions=features)

    predictor = estimator.load().Estimator(model_fn, "run")
    with known():
        assert len(list(itertools.islice(predictor.predict(lambda: tf.constant(X)), 20))) == 20
    assert len(list(predictor.predict(lambda: slices(X).batch(4)))) == 8


def test_unbuilt_layer(known):
    class Wrapper(keras.Model):
        def __init__(self):
            super().__init__()
            self.inner = keras.layers.Dense(1)

        def call(self, x):
            return self.inner(x)

    with known():
        Wrapper().build((None, 3))
    called = Wrapper()
    called(X)
    assert called.count_params() == 4


def test_logits_twice(known):
    output = keras.activations.softmax(tf.constant([[1.0, 2.0]]))
    with known():
        keras.losses.sparse_categorical_crossentropy(np.array([1]), output, from_logits=True)
    with warnings.catch_warnings(action="error"):
        assert keras.losses.sparse_categorical_crossentropy(np.array([1]), output)[0] > 0
