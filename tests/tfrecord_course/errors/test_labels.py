import keras
import numpy as np
import tensorflow as tf
from keras.layers import Dense
from sklearn.metrics import accuracy_score
from sklearn.preprocessing import StandardScaler

from tfrecord_course.lessons import estimator

from .kit import (
    X,
    Y,
    batches,
    compiled,
    fit,
    model,
)

SPARSE = "sparse_categorical_crossentropy"
tf1 = tf.compat.v1


def test_label_shape(known):
    hot = np.eye(2)[Y]
    with known():
        fit(model(Dense(2), loss="categorical_crossentropy"), batches())
    with known():
        fit(model(Dense(3), loss="categorical_crossentropy"), batches(y=hot))
    with known():
        fit(model(Dense(2), loss=SPARSE), batches(y=hot))
    with known():
        fit(model(Dense(2), loss="binary_crossentropy"), batches())
    assert fit(model(Dense(2, "softmax"), loss=SPARSE), batches()) > 0
    with known("F1Score"):
        fit(model(metrics=[keras.metrics.F1Score()]), batches())
    column = batches().map(lambda x, y: (x, tf.cast(y, tf.float32)[..., None]))
    assert fit(model(metrics=[keras.metrics.F1Score()]), column) >= 0


def test_label_range(known):
    with known():
        fit(model(Dense(2), loss=SPARSE), batches(y=Y + 1))
    assert fit(model(Dense(3, "softmax"), loss=SPARSE), batches(y=Y + 1)) > 0
    with known("gave -1"):
        fit(model(Dense(2), loss=SPARSE), batches(y=Y - 1))


def test_one_hot_range(known):
    with known():
        keras.utils.to_categorical([1, 2], 2)
    assert keras.utils.to_categorical([0, 1], 2).shape == (2, 2)


def test_output_structure(known):
    with known():
        fit(model(), batches(y=(Y, Y)))
    assert fit(model(), batches(y=Y)) >= 0


def test_no_gradients(known):
    with known():
        fit(model(loss=lambda y, p: tf.cast(tf.argmax(p, 1), tf.float32)), batches())
    assert fit(model(), batches()) >= 0


def test_class_weight(known):
    with known():
        fit(model(), batches(y={"a": Y, "b": Y}), class_weight={0: 1.0, 1: 2.0})
    assert fit(model(), batches(), class_weight={0: 1.0, 1: 2.0}) >= 0
    with known():
        fit(model(), batches(), class_weight=[1.0, 2.0])
    with known():
        fit(model(), batches(), class_weight={"cat": 1.0, "dog": 2.0})
    with known():
        fit(model(), batches(), class_weight="balanced")


def test_metric_missing(known):
    with known():
        fit(model(), batches(), callbacks=[keras.callbacks.EarlyStopping("val_loss")])
    history = model().fit(batches(), validation_data=batches(), shuffle=False, verbose=0).history
    assert "val_loss" in history


def test_metrics_list(known):
    with known():
        fit(model(metrics="mae"), batches())
    assert fit(model(metrics=["mae"]), batches()) >= 0
    with known("misspelt"):
        fit(model(loss="cross_entropy"), batches())


def test_predictions_for_sklearn(known):
    predictions = np.eye(2)[Y] * 0.8 + 0.1
    with known():
        accuracy_score(Y, predictions)
    assert accuracy_score(Y, predictions.argmax(-1)) == 1


def test_not_compiled(known):
    network = keras.Sequential([Dense(1)])
    with known():
        fit(network, batches())
    assert fit(compiled(network), batches()) >= 0
    with known():
        fit(model(loss=None), batches())


def test_nan_loss(known):
    def model_fn(features, labels, mode):
        loss = tf.reduce_sum(tf1.get_variable("weight", []) * features)
        step = tf1.train.get_global_step().assign_add(1)
        return estimator.load().EstimatorSpec(mode, loss=loss, train_op=step)

    trainer = estimator.load().Estimator(model_fn, "run")
    with known():
        trainer.train(lambda: batches(X * float("nan")))
    assert trainer.train(lambda: batches(X)).get_variable_value("global_step") > 0


def test_axes_for_sklearn(known):
    with known():
        StandardScaler().fit(X[..., None])
    with known():
        StandardScaler().fit(Y)
    assert StandardScaler().fit(Y[:, None]).mean_ == [0.5]


def test_labels_too_long(known):
    labels = tf.sparse.from_dense([[1, 2, 1]])
    with known():
        tf.nn.ctc_loss(labels, tf.zeros([2, 1, 4]), None, [2], blank_index=-1)
    assert tf.nn.ctc_loss(labels, tf.zeros([3, 1, 4]), None, [3], blank_index=-1) > 0
