import keras
import tensorflow as tf
from keras.layers import Dense

from .kit import (
    Dataset,
    X,
    Y,
    batches,
    first,
    fit,
    model,
    slices,
    values,
)

NUMBERS = Dataset.range(3)
PATHS = slices(["cats/a.jpg"])


def test_mixed_dtypes(known):
    with known():
        fit(model(), batches(y={"label": Y}))
    with known():
        NUMBERS.map(lambda n: n + tf.constant(0.5))
    with known():
        NUMBERS.map(lambda n: n * 0.5)
    with known():
        tf.constant(1) + tf.constant(0.5)
    with known():
        tf.constant(1) * 0.5
    with known():
        tf.constant(1, tf.uint8) / tf.constant(255.0)
    with known():
        NUMBERS.take(0.5 * 4)
    with known():
        tf.convert_to_tensor(tf.constant(1), tf.float32)
    assert values(NUMBERS.map(lambda n: tf.cast(n, tf.float32) * 0.5)) == [0, 0.5, 1]
    with known("already numbers"):
        NUMBERS.map(tf.io.decode_jpeg)
    with known("map_fn"):
        tf.map_fn(tf.strings.length, tf.constant(["a"]))
    assert tf.map_fn(tf.strings.length, tf.constant(["a"]), fn_output_signature=tf.int32) == [1]


def test_dtype_not_allowed(known):
    with known():
        slices([1.0]).map(lambda label: tf.one_hot(label, 2))
    assert tf.one_hot(tf.cast(1.0, tf.int32), 2).numpy().tolist() == [0, 1]


def test_none_in_shape(known):
    with known():
        NUMBERS.batch(2).map(lambda batch: tf.zeros([batch.shape[0], 8]))
    with known():
        NUMBERS.batch(2).map(lambda batch: tf.reshape(batch, [batch.shape[0], 1]))
    with known():
        NUMBERS.batch(2).map(lambda batch: tf.zeros(batch.shape))
    assert first(NUMBERS.batch(2).map(lambda b: tf.zeros([tf.shape(b)[0], 8]))).shape == [2, 8]


def test_none_in_arithmetic(known):
    with known():
        NUMBERS.batch(2).map(lambda batch: batch.shape[0] * 2)
    assert values(NUMBERS.batch(2).map(lambda batch: tf.shape(batch)[0] * 2)) == [4, 2]


def test_item_assignment(known):
    row = tf.zeros(2)
    with known():
        row[0] = 1
    assert tf.tensor_scatter_nd_update(row, [[0]], [1.0])[0] == 1


def test_numpy_method(known):
    with known():
        slices(X).map(lambda row: row.astype("int32"))
    with known():
        tf.zeros(2).reshape(2, 1)
    assert tf.reshape(tf.zeros(2), [2, 1]).shape == [2, 1]


def test_index_out_of_range(known):
    with known():
        first(PATHS.map(lambda path: tf.strings.split(path, "\\")[1]))
    with known():
        NUMBERS.map(lambda n: n[0])
    assert first(PATHS.map(lambda path: tf.strings.split(path, "/")[1])) == "a.jpg"


def test_no_length(known):
    with known():
        len(tf.constant(1))
    with known():
        list(tf.constant(1))
    assert len(first(NUMBERS.batch(2))) == 2


def test_bad_range(known):
    with known():
        tf.range(0, 5, 0)
    with known():
        tf.random.uniform([], 0, 0, tf.int32)
    assert tf.random.uniform([], 0, tf.maximum(0, 1), tf.int32) == 0


def test_negative_padding(known):
    def padded(row):
        return tf.pad(row, [[0, 2 - len(row)]])

    with known():
        padded(X[0])
    assert padded(X[0][:2]).shape == [2]


def test_padding_rows(known):
    image = tf.zeros([2, 2, 3])
    with known():
        tf.pad(image, [[0, 1], [0, 1]])
    with known():
        Dataset.from_tensors(image).map(lambda one: tf.pad(one, [[0, 1], [0, 1]]))
    assert tf.pad(image, [[0, 1], [0, 1], [0, 0]]).shape == [3, 3, 3]


def test_stateless_seed(known):
    with known():
        Dataset.from_tensors((X, Y[0])).map(lambda image, seed: tf.random.split(seed))
    with known():
        tf.random.stateless_uniform([], seed=1)
    assert tf.random.stateless_uniform([], seed=[1, 0]) < 1


def test_two_unknown_sizes(known):
    with known():
        tf.reshape(X, [-1, -1])
    assert tf.reshape(X, [tf.shape(X)[0], -1]).shape == [8, 3]


def test_input_signature(known):
    double = tf.function(lambda x: 2 * x, input_signature=[tf.TensorSpec([None], tf.float32)])
    with known():
        double(tf.constant([1]))
    assert double(tf.cast(tf.constant([1]), tf.float32)) == [2]


def test_tensor_attribute(known):
    with known():
        slices(X).map(lambda x: x.mode)
    with known():
        first(slices(X)).keys()
    assert first(slices(Y)).numpy().item() == 0


def test_incompatible_shapes(known):
    with known():
        fit(model(Dense(2)), batches(y=X))
    with known():
        tf.zeros(2) + tf.zeros(3)
    with known():
        tf.zeros([2, 3]) @ tf.zeros([2, 3])
    assert fit(model(Dense(3)), batches(y=X)) >= 0
    with known("stereo"):
        tf.squeeze(tf.zeros([5, 2]), -1)


def test_needless_brackets(known):
    with known():
        slices(X).map(lambda x: x.shape())
    with known():
        tf.constant(1)()
    assert first(slices(X).map(lambda x: x.shape[0])) == 3


def test_uneven_split(known):
    with known():
        tf.split(X, 3)
    assert [len(part) for part in tf.split(X, [3, 3, 2])] == [3, 3, 2]


def test_argument_value(known):
    with known():
        tf.image.random_contrast(tf.ones([2, 2, 3]), 1.5, 0.5)
    with known():
        Dataset.range(4).batch([2])
    with known():
        keras.utils.split_dataset(Dataset.range(4), 80)
    with known():
        Dataset.range(4).scan(0, lambda state, n: state)
    assert tf.image.random_contrast(tf.ones([2, 2, 3]), lower=0.5, upper=1.5).shape == (2, 2, 3)


def test_concat_ranks(known):
    mask = tf.zeros([2], tf.int32)
    with known():
        tf.concat([mask, 1], 0)
    with known():
        Dataset.from_tensors(mask).map(lambda mask: tf.concat([mask, 1], 0))
    with known():
        tf.concat([mask, mask[None]], 0)
    assert tf.concat([mask, [1]], 0).numpy().tolist() == [0, 0, 1]
