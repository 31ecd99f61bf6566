"""Each silent fault happens as its entry says, and its fix works."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras.layers import Dense

from tfrecord_course.lessons import estimator

from .kit import (
    Dataset,
    X,
    Y,
    batches,
    fit,
    model,
    slices,
    values,
    write,
)

NUMBERS = Dataset.range(100)


def test_silent_leak():
    shuffled = NUMBERS.shuffle(100, seed=0)
    assert set(values(shuffled.take(50))) & set(values(shuffled.skip(50)))
    assert not set(values(NUMBERS.take(50).shuffle(50))) & set(values(NUMBERS.skip(50)))


def test_silent_predict_order():
    echo = model(keras.layers.Identity(), shape=[1])
    pairs = slices((np.arange(50.0)[:, None],) * 2)
    for dataset, in_order in [
        (pairs.shuffle(50, seed=0).batch(10), False),
        (pairs.batch(10), True),
    ]:
        labels = np.concatenate([y for _, y in dataset])
        assert echo.evaluate(dataset, verbose=0) == 0
        assert np.array_equal(echo.predict(dataset, verbose=0), labels) == in_order


def test_silent_dropout():
    layer = keras.layers.Dropout(0.9, seed=0)
    assert np.count_nonzero(layer(np.ones(100))) == 100
    assert np.count_nonzero(layer(np.ones(100), training=True)) < 50


def test_silent_empty_epochs():
    def steps(dataset):
        network = model()
        network.fit(dataset, steps_per_epoch=2, epochs=4, shuffle=False, verbose=0)
        return network.optimizer.iterations

    unknown_length = batches().filter(lambda x, y: True)
    assert (steps(unknown_length), steps(unknown_length.repeat())) == (4, 8)


def test_silent_unknown_steps():
    dataset = tf.data.TFRecordDataset(write())
    assert dataset.cardinality() == -2
    assert len(dataset.apply(tf.data.experimental.assert_cardinality(10))) == 10


def test_silent_nan():
    gaps = np.where(X > 0.5, np.nan, X)
    assert np.isnan(fit(model(), batches(gaps)))
    assert np.isfinite(fit(model(), batches(np.nan_to_num(gaps))))


def test_silent_no_learning():
    one_softmax = model(keras.layers.Dense(1, "softmax"))
    assert np.allclose(one_softmax.predict(X, verbose=0), 1)


def test_silent_loss_differs():
    labels = np.arange(4.0)
    predictions = labels[:, None]
    assert np.mean((labels - predictions) ** 2) > 0
    assert np.mean((labels - predictions.ravel()) ** 2) == 0


def test_silent_steps_not_examples():
    history = model().fit(batches(), shuffle=False, verbose=0)
    assert history.params["steps"] == len(X) / 4


def test_silent_worse_than_arrays():
    def seen(*data):
        labels = []

        def loss(y, p):
            labels.extend(np.ravel(y))
            return p

        network = model(loss=loss, run_eagerly=True)
        network.fit(*data, shuffle=True, verbose=0)
        return labels[-32:]

    x, y = np.zeros((32, 3)), np.arange(32.0)
    with pytest.warns(UserWarning, match="will be ignored"):
        assert seen(slices((x, y)).batch(32)) == list(y)
        assert seen(slices((x, y)).shuffle(32, seed=0).batch(32)) != list(y)
    assert seen(x, y) != list(y)


def test_silent_sorted_split():
    network = model(loss=lambda labels, predictions: labels + 0 * predictions)

    def share_of_ones(labels):
        return network.fit(X, labels, validation_split=0.5, verbose=0).history["val_loss"][0]

    assert share_of_ones(np.sort(Y)[:, None]) == 1
    assert share_of_ones(Y[:, None]) == 0.5


def test_silent_prepared_differently():
    dense = Dense(1, kernel_initializer="ones")
    assert not np.allclose(model(dense)(X * 255), model(dense)(X))
    assert np.allclose(model(keras.layers.Rescaling(1 / 255), dense)(X * 255), model(dense)(X))


def test_silent_scaled_twice():
    network = keras.applications.MobileNetV3Small((32, 32, 3), include_top=False, weights=None)
    assert isinstance(network.layers[1], keras.layers.Rescaling)
    assert np.array_equal(keras.applications.mobilenet_v3.preprocess_input(X), X)


def test_silent_dict_order():
    """Only older versions have the fault, so this tests the fix."""
    new, old = keras.Input([1]), keras.Input([1])
    row = {"new": np.array([[5.0]]), "old": np.array([[1.0]])}
    assert keras.Model({"old": old, "new": new}, new - old)(row) == 4


def test_silent_sequence_calls():
    calls = []

    class Batches(keras.utils.PyDataset):
        def __len__(self):
            return 3

        def __getitem__(self, index):
            calls.append(index)
            return X, Y

        def on_epoch_end(self):
            calls.append("end")

    sequence = Batches()
    fit(model(), sequence)
    assert calls.count(0) > 1 and "end" in calls
    calls.clear()
    signature = (tf.TensorSpec(X.shape), tf.TensorSpec(Y.shape))
    wrapped = Dataset.from_generator(
        lambda: map(sequence.__getitem__, range(3)), output_signature=signature
    )
    fit(model(), wrapped)
    assert calls and "end" not in calls


def test_silent_evaluate_varies():
    network = model()
    pairs = slices((X, Y))
    changing = pairs.shuffle(8, seed=1).take(4).batch(4)
    assert len({network.evaluate(changing, verbose=0) for _ in range(6)}) > 1
    fixed = pairs.take(4).batch(4)
    assert len({network.evaluate(fixed, verbose=0) for _ in range(6)}) == 1
    history = network.fit(
        fixed, validation_data=batches(), validation_steps=1, verbose=0, shuffle=False
    )
    assert history.history["val_loss"] == [pytest.approx(network.evaluate(fixed, verbose=0))]


def test_silent_resume():
    iterator = iter(Dataset.range(5))
    next(iterator)
    path = tf.train.Checkpoint(iterator=iterator).save("run/ckpt")
    fresh, restored = iter(Dataset.range(5)), iter(Dataset.range(5))
    tf.train.Checkpoint(iterator=restored).restore(path)
    assert (next(fresh), next(restored)) == (0, 1)


def test_silent_padding_counts():
    def same_when_padded(mask):
        ids = keras.layers.Embedding(3, 2, mask_zero=mask)
        network = keras.Sequential([ids, keras.layers.GlobalAveragePooling1D()])
        return np.allclose(network(np.array([[1, 2]])), network(np.array([[1, 2, 0, 0]])))

    assert not same_when_padded(False) and same_when_padded(True)


def test_silent_stops_early():
    api = estimator.load()

    def model_fn(features, labels, mode):
        with tf.control_dependencies([features]):
            step = tf.compat.v1.train.get_global_step().assign_add(1)
        return api.EstimatorSpec(mode, loss=tf.reduce_sum(features), train_op=step)

    trainer = api.Estimator(model_fn, "run")

    def steps_after(data, **limit):
        return trainer.train(data, **limit).get_variable_value("global_step")

    assert steps_after(batches, max_steps=5) == 2
    assert steps_after(lambda: batches().filter(lambda x, y: False), max_steps=5) == 2
    assert steps_after(lambda: batches().repeat(), max_steps=5) == 5
    assert steps_after(lambda: batches().repeat(), max_steps=5) == 5
    assert steps_after(lambda: batches().repeat(), steps=5) == 10


def test_silent_rare_class():
    x, y = np.array([[0.0]] * 90 + [[1.0]] * 10), np.array([0] * 97 + [1] * 3)

    def says_yes_to_the_likelier_rows(weights):
        model = keras.Sequential([keras.Input([1]), keras.layers.Dense(1, "sigmoid")])
        model.compile(keras.optimizers.SGD(2.0), "binary_crossentropy")
        batches = Dataset.from_tensors((x, y, weights)).repeat(200)
        model.fit(batches, shuffle=False, verbose=0)
        return model(x[-1:]).numpy().item() > 0.5

    assert not says_yes_to_the_likelier_rows(np.ones(100))
    assert says_yes_to_the_likelier_rows(50 / np.bincount(y)[y])


def test_silent_split_moves():
    def by_seed(ids):
        return set(np.random.default_rng(0).permutation(ids)[: len(ids) // 5])

    def by_hash(ids):
        return set(ids[tf.strings.to_hash_bucket_fast(ids, 5).numpy() == 0])

    ids = np.arange(1100).astype(str)
    old = set(ids[:1000])
    assert len(by_seed(ids) & old - by_seed(ids[:1000])) > 50
    assert by_hash(ids) & old == by_hash(ids[:1000])


def test_silent_other_vocabulary():
    first, again = keras.layers.TextVectorization(), keras.layers.TextVectorization()
    first.adapt(["cat cat dog"])
    again.adapt(["cat cat dog", "dog dog"])
    loaded = keras.layers.TextVectorization(vocabulary=first.get_vocabulary())
    assert [int(words(["cat"])[0, 0]) for words in (first, again, loaded)] == [2, 3, 2]
