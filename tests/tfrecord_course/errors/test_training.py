import keras
import numpy as np
import pytest
import tensorflow as tf
from keras.layers import LSTM, Conv2D, Dense, Embedding, Flatten
from sklearn.metrics import accuracy_score

from tfrecord_course.errors import explain

from .kit import (
    X,
    Y,
    batches,
    compiled,
    fit,
    model,
    photo,
    slices,
)

SPARSE = "sparse_categorical_crossentropy"


def two_inputs():
    inputs = {name: keras.Input([3], name=name) for name in "ab"}
    return compiled(keras.Model(inputs, Dense(1)(inputs["a"] + inputs["b"])))


def test_input_shape(known):
    images = slices((np.zeros((4, 6, 6, 3)), Y[:4]))
    inputs = keras.Input([6, 6, 3])
    network = compiled(keras.Model(inputs, Dense(1)(Flatten()(inputs))))
    with known():
        fit(network, images)
    with known():
        fit(network, images.batch(2).batch(2))
    with known():
        fit(model(), slices((X, Y)))
    with known():
        fit(model(shape=[5]), batches())
    with known():
        LSTM(2)(X)
    with known():
        Conv2D(2, 1)(X)
    assert fit(network, images.batch(2)) >= 0
    with known("still strings"):
        fit(model(), slices(["a", "b"]).batch(2))


def test_channel_count(known):
    def convolve(channels):
        image = tf.cast(tf.io.decode_png(photo("PNG", "RGBA"), channels), tf.float32)
        return tf.nn.conv2d(image[None], tf.zeros([1, 1, 3, 1]), 1, "SAME")

    with known():
        convolve(channels=0)
    assert convolve(channels=3).shape == [1, 32, 48, 1]


def test_no_labels(known):
    with known():
        fit(model(), slices(X).batch(4))
    assert fit(model(), slices(X).map(lambda x: (x, x)).batch(4)) >= 0


def test_labels_twice(known):
    with known():
        fit(model(), batches(), y=Y)
    with known():
        fit(model(), batches(), sample_weight=Y)
    assert fit(model(), slices((X, Y, Y * 1.0)).batch(4)) >= 0


def test_validation_split(known):
    with known():
        fit(model(), batches(), validation_split=0.5)
    assert fit(model(), batches().take(1), validation_data=batches().skip(1)) >= 0


def test_element_structure(known):
    with known():
        fit(model(), slices((X, X, X, Y)).batch(4))
    assert fit(two_inputs(), batches({"a": X, "b": X})) >= 0


def test_input_count(known):
    with known():
        fit(two_inputs(), batches())
    with known():
        fit(two_inputs(), batches({"a": X, "c": X}))
    with known():
        fit(model(), batches({"a": X, "b": X}))
    with known():
        fit(model(), batches((X, X)))
    assert fit(two_inputs(), batches({"a": X, "b": X})) >= 0


def test_unrecognised_data(known):
    with known():
        fit(model(), iter(batches()))
    with known():
        fit(model(), [batches(), batches()])
    with known():
        fit(model(), batches)
    assert fit(model(), batches()) >= 0
    with known("ImageDataGenerator"):
        fit(model(), tf.keras.preprocessing.image.ImageDataGenerator())
    with known("zip"):
        fit(model(), zip([X], [Y], strict=True))
    assert fit(model(), (batch for batch in zip([X], [Y], strict=True))) >= 0
    with known("labels are a Python list"):
        model().fit(X, Y.tolist())
    assert np.isfinite(fit(model(), X, y=np.array(Y.tolist())))


def test_id_range(known):
    with known():
        Embedding(3, 2)(np.array([3]))
    with known():
        tf.gather([1, 2, 3], [-1])
    assert Embedding(4, 2)(np.array([3])).shape == (1, 2)
    with known("outside the grid"):
        tf.tensor_scatter_nd_update(tf.zeros([2, 2]), [[0, 2]], [1.0])


def test_strings_in_model(known):
    names = np.array(["cat", "dog"] * 4)
    with known():
        fit(model(), batches(y=names))
    with known():
        fit(model(), X, y=names)
    lookup = keras.layers.StringLookup(vocabulary=["cat", "dog"], num_oov_indices=0)
    assert fit(model(), batches(y=names).map(lambda x, y: (x, lookup(y)))) >= 0


def test_sample_counts(known):
    with known():
        fit(model(), X, y=Y[:5])
    assert fit(model(), X, y=Y) >= 0
    with known("some of the batches"):
        accuracy_score(Y, Y[:4])


def test_ran_out(known):
    with known():
        fit(model(), batches(), steps_per_epoch=3, epochs=2)
    assert fit(model(), batches().repeat(), steps_per_epoch=3, epochs=2) > 0


def test_empty_dataset(known):
    with known():
        model().predict(slices(X).batch(9, drop_remainder=True), verbose=0)
    assert len(model().predict(slices(X).batch(9), verbose=0)) == 8


def test_steps_not_whole(known):
    with known():
        fit(model(), batches().repeat(), steps_per_epoch=8 / 4)
    assert fit(model(), batches().repeat(), steps_per_epoch=8 // 4) >= 0
    with known():
        fit(model(), batches(), epochs="2")


def test_fit_result(known):
    network = model()
    history = network.fit(batches(), shuffle=False, verbose=0)
    with known():
        history["loss"]
    with known():
        loss, accuracy = network.evaluate(batches(), verbose=0)
    assert history.history.keys() == network.evaluate(batches(), verbose=0, return_dict=True).keys()


def test_too_few_axes(known):
    with known():
        keras.layers.RandomFlip()(tf.zeros([]))
    assert keras.layers.RandomFlip()(tf.zeros([2, 2, 3])).shape == [2, 2, 3]


def test_generator_ended(known):
    output_generator = (batch for batch in batches())  # Keras 2's name for it
    list(output_generator)
    with known():
        next(output_generator)
    assert len(next(iter(batches().repeat().skip(2)))) == 2


def test_no_steps_ran(known):
    with known():
        model().fit(batches().skip(2), verbose=0, shuffle=False).history["loss"]
    assert model().fit(batches(), verbose=0, shuffle=False).history["loss"]


def test_fixed_batch_size(known):
    with known():
        model(LSTM(1, stateful=True), shape=(3, 1))
    network = keras.Sequential([keras.Input((3, 1), batch_size=3), LSTM(1, stateful=True)])
    assert fit(compiled(network), slices((X[..., None], Y)).batch(3, drop_remainder=True)) >= 0


def test_py_dataset_methods(known):
    class Batches(keras.utils.PyDataset):
        def __len__(self):
            return 2

    with known():
        fit(model(), Batches())
    Batches.__getitem__ = lambda self, index: (X, Y)
    assert fit(model(), Batches()) >= 0


def test_class_for_object(known):
    with known():
        fit(model(), batches(), callbacks=[keras.callbacks.TerminateOnNaN])
    assert fit(model(), batches(), callbacks=[keras.callbacks.TerminateOnNaN()]) >= 0


def test_message_cut_off(known):
    with pytest.raises(tf.errors.InvalidArgumentError) as caught:
        fit(model(Dense(1), loss=SPARSE), batches())
    with known():
        raise RuntimeError(str(caught.value).strip().splitlines()[0])
    assert [entry.name for entry in explain(caught.value).entries] == ["label-range"]
