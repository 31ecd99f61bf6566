import pickle

import keras
import numpy as np
import tensorflow as tf
from sklearn.model_selection import train_test_split

from .kit import (
    Dataset,
    X,
    Y,
    batches,
    first,
    read,
    slices,
    values,
    write,
)

NUMBERS = Dataset.range(4)
UNEVEN = Dataset.range(1, 4).map(tf.range)


def test_uneven_batch(known):
    with known():
        first(UNEVEN.batch(3))
    with known():
        first(Dataset.range(3).batch(2).batch(2))
    stored = UNEVEN.map(tf.io.serialize_tensor).map(lambda b: tf.io.parse_tensor(b, tf.int64))
    with known():
        first(stored.ragged_batch(3))
    assert first(UNEVEN.padded_batch(3)).shape == [3, 3]
    shaped = stored.map(lambda row: tf.ensure_shape(row, [None]))
    assert first(shaped.ragged_batch(2)).to_list() == [[0], [0, 1]]


def test_row_too_long(known):
    with known():
        first(UNEVEN.padded_batch(3, [2]))
    assert first(UNEVEN.map(lambda row: row[:2]).padded_batch(3, [2])).shape == [3, 2]


def test_padding_sparse(known):
    sparse = UNEVEN.map(tf.sparse.from_dense)
    with known():
        sparse.padded_batch(3)
    assert first(sparse.map(tf.sparse.to_dense).padded_batch(3)).shape == [3, 3]
    rows = slices(tf.ragged.constant([[1], [1, 2]]))
    with known():
        rows.padded_batch(2)
    assert first(rows.map(lambda row: row).padded_batch(2)).shape == [2, 2]


def test_padded_shapes(known):
    with known():
        UNEVEN.padded_batch(3, [None, None])
    with known():
        UNEVEN.map(lambda row: tf.py_function(abs, [row], tf.int64)).padded_batch(3)
    assert first(UNEVEN.padded_batch(3, [None])).shape == [3, 3]


def test_padding_value(known):
    with known():
        UNEVEN.padded_batch(3, padding_values=tf.constant(0.0))
    assert first(UNEVEN.padded_batch(3, padding_values=tf.constant(-1, tf.int64)))[0, 1] == -1


def test_structures_differ(known):
    pairs = Dataset.zip(UNEVEN, NUMBERS)
    with known():
        pairs.padded_batch(3, [None])
    with known():
        pairs.padded_batch(3, ([None], [], []))
    assert first(pairs.padded_batch(3, ([None], [])))[0].shape == [3, 3]


def test_length_unknown(known):
    dataset = tf.data.TFRecordDataset(write())
    with known():
        len(dataset)
    with known():
        len(NUMBERS.repeat())
    assert dataset.reduce(0, lambda count, _: count + 1) == len(read("data.tfrecord"))


def test_dataset_indexed(known):
    with known():
        NUMBERS[2]
    with known():
        NUMBERS.batch(2)[:1]
    assert first(NUMBERS.skip(2)) == 2


def test_dataset_attribute(known):
    with known():
        print(NUMBERS.batch(2).shape)
    with known():
        print(NUMBERS.prefetch(1).class_names)
    assert NUMBERS.batch(2).element_spec.shape == [None]
    with known("window"):
        first(NUMBERS.window(2)).numpy()
    with known("somewhere else"):
        print(Dataset.TextLineDataset)
    with known("ImageDataGenerator"):
        len(batches().classes)
    assert np.concatenate([y for x, y in batches()]).tolist() == Y.tolist()


def test_not_an_iterator(known):
    with known():
        next(NUMBERS.batch(2))
    assert next(iter(NUMBERS)) == 0


def test_unpacking(known):
    with known():
        x, y = Dataset.from_tensor_slices((X, Y))
    with known():
        x, y = next(iter(slices({"x": X})))
    x, y = first(slices((X, Y)))
    assert x.shape == [3] and y == 0


def test_element_has_parts(known):
    with known():
        first(slices((X, Y))).numpy()
    with known():
        first(slices((X, Y)))["x"]
    with known():
        print(first(slices({"x": X})).shape)
    assert first(slices({"x": X}))["x"].shape == [3]


def test_not_a_dataset(known):
    with known("not a dataset"):
        {"train": NUMBERS}.batch(2)
    with known():
        tf.constant(X).batch(2)
    with known():
        iter(NUMBERS).take(2)
    windows = slices({"x": X}).window(2)
    with known():
        windows.flat_map(lambda window: window.batch(2))
    [row] = first(windows.flat_map(lambda *parts: Dataset.zip(parts).batch(2)))
    assert row["x"].shape == [2, 3]


def test_batch_for_value(known):
    labels = first(NUMBERS.batch(2))
    with known():
        bool(labels == 1)
    with known():
        ["cat", "dog"][labels]
    assert ["cat", "dog"][int(labels[0])] == "cat"


def test_dataset_for_tensor(known):
    with known():
        tf.reduce_sum(NUMBERS.batch(2))
    with known():
        NUMBERS.apply(tf.function(lambda x: tf.expand_dims(x, 0)))
    with known():
        NUMBERS.window(2).map(lambda window: tf.reduce_sum(window))
    assert values(NUMBERS.window(2).flat_map(lambda window: window.batch(2))) == [[0, 1], [2, 3]]
    with known():
        NUMBERS.apply(lambda n: 1)
    with known():
        NUMBERS + NUMBERS
    with known():
        NUMBERS.batch(2) / 255
    with known("window"):
        Dataset.range(4).window(2).batch(2).map(lambda windows: windows[0])


def test_end_of_sequence(known):
    with known():
        iter(NUMBERS.take(0)).get_next()
    assert iter(NUMBERS.take(1).repeat()).get_next() == 0


def test_size_not_positive(known):
    with known():
        list(NUMBERS.shuffle(0))
    with known():
        list(NUMBERS.batch(0))
    assert len(list(NUMBERS.shuffle(4).batch(2))) == 2


def test_datasets_differ(known):
    with known():
        NUMBERS.concatenate(slices([1.0]))
    with known():
        Dataset.sample_from_datasets([NUMBERS, slices([1.0])])
    assert len(NUMBERS.concatenate(slices(np.array([1], "int64")))) == 5


def test_zip_arguments(known):
    with known():
        Dataset.zip([NUMBERS, NUMBERS])
    with known():
        Dataset.zip((X, Y))
    assert len(Dataset.zip((NUMBERS, NUMBERS))) == 4


def test_cache_locked(known):
    reader = iter(NUMBERS.cache("./cache"))
    next(reader)
    with known():
        list(NUMBERS.cache("./cache"))
    assert values(NUMBERS.cache("./other")) == [0, 1, 2, 3]


def test_pickling(known):
    with known():
        pickle.dumps(NUMBERS)
    NUMBERS.save("saved")
    assert values(Dataset.load("saved")) == [0, 1, 2, 3]


def test_ragged_for_dense(known):
    ragged = first(UNEVEN.ragged_batch(3))
    with known():
        tf.convert_to_tensor(ragged)
    with known():
        UNEVEN.ragged_batch(3).map(lambda rows: tf.transpose(rows))
    assert ragged.to_tensor().shape == [3, 3]


def test_wrong_arguments(known):
    with known():
        NUMBERS.shuffle()
    with known():
        NUMBERS.prefetch()
    with known():
        NUMBERS.map(lambda n: tf.one_hot(n))
    with known("early TensorFlow 1"):
        NUMBERS.map(lambda n: n, num_threads=2)
    with known("early TensorFlow 1"):
        NUMBERS.map(lambda n: n, output_buffer_size=2)
    with known("does not batch"):
        tf.data.TFRecordDataset(write(), batch_size=2)
    with known("`options`"):
        tf.io.TFRecordWriter("other.tfrecord", compression_type="GZIP")
    assert sorted(values(NUMBERS.shuffle(4).prefetch(1))) == [0, 1, 2, 3]


def test_buckets(known):
    with known():
        UNEVEN.bucket_by_sequence_length(tf.size, [2], [2])
    assert len(list(UNEVEN.bucket_by_sequence_length(tf.size, [2], [2, 2]))) == 2


def test_single_element(known):
    with known():
        NUMBERS.get_single_element()
    assert NUMBERS.batch(4).get_single_element().shape == [4]


def test_dataset_for_sklearn(known):
    with known():
        train_test_split(NUMBERS.batch(2))
    assert len(NUMBERS.take(3)) + len(NUMBERS.skip(3)) == 4


def test_iterator_for_element(known):
    with known():
        print(iter(slices(X)).shape)
    with known():
        len(slices(X).as_numpy_iterator())
    assert len(list(slices(X).as_numpy_iterator())) == len(X)


def test_shard_index(known):
    with known():
        values(Dataset.range(4).shard(2, 2))
    assert values(Dataset.range(4).shard(2, 1)) == [1, 3]


def test_too_few_files(known):
    from tensorflow.python.distribute.input_ops import auto_shard_dataset

    def first_of_two(policy):
        options = tf.data.Options()
        options.experimental_distribute.auto_shard_policy = policy
        records = tf.data.TFRecordDataset([write()]).with_options(options)
        return list(auto_shard_dataset(records, 2, 0))

    with known():
        first_of_two(tf.data.experimental.AutoShardPolicy.FILE)
    assert len(first_of_two(tf.data.experimental.AutoShardPolicy.DATA)) == 5


def test_cannot_save_state(known):
    def save(draw):
        return tf.train.Checkpoint(data=iter(Dataset.range(4).batch(2).map(draw))).write("saved")

    with known():
        save(lambda _: tf.random.uniform([]))
    assert save(lambda seed: tf.random.stateless_uniform([], seed)) == "saved"


def test_method_not_called(known):
    dataset = Dataset.range(2)
    with known():
        list(dataset.as_numpy_iterator)
    assert list(dataset.as_numpy_iterator()) == [0, 1]


def test_mixing_datasets(known):
    pair = [Dataset.range(1), Dataset.range(1, 2)]
    with known():
        Dataset.sample_from_datasets(pair, [1.0])
    with known():
        Dataset.choose_from_datasets(pair, slices([0, 1]))
    assert values(Dataset.choose_from_datasets(pair, Dataset.range(2).repeat())) == [0, 1]


def test_distributed_dataset(known):
    strategy = tf.distribute.MirroredStrategy(["CPU:0"])
    with known():
        strategy.experimental_distribute_dataset(batches()).take(1)
    with known():
        len(strategy.experimental_distribute_dataset(batches()))
    assert sum(1 for _ in strategy.experimental_distribute_dataset(batches().take(1))) == 1


def test_options(known):
    with known():
        tf.data.Options().experimental_optimization.map_vectorization = True
    with known():
        Dataset.range(1).options().deterministic = False
    options = tf.data.Options()
    options.deterministic = False
    assert Dataset.range(1).with_options(options).options().deterministic is False


def test_window_too_long(known):
    windows = tf.keras.preprocessing.sequence.TimeseriesGenerator
    with known():
        windows(X, Y, 20)
    with known():
        keras.utils.timeseries_dataset_from_array(X, Y, 2, end_index=20)
    assert len(windows(X, Y, 2)[0][0]) == 6
