"""Each silent fault happens as its entry says, and its fix works."""

import pytest
import tensorflow as tf

from .kit import (
    Dataset,
    Fixed,
    X,
    batches,
    first,
    model,
    photo,
    values,
    write,
)


def test_silent_large_file():
    assert len(tf.io.decode_jpeg(photo()).numpy().tobytes()) > 2 * len(photo())


def test_silent_hang():
    assert batches().repeat().cardinality() == tf.data.INFINITE_CARDINALITY
    assert len(model().predict(batches().repeat(), steps=2, verbose=0)) == len(X)


def test_silent_memory():
    made = []

    def numbers():
        for n in range(100):
            made.append(n)
            yield n

    source = Dataset.from_generator(numbers, output_signature=tf.TensorSpec([], tf.int64))
    first(source.batch(10).shuffle(8))
    assert len(made) >= 80


def test_silent_slow():
    spec = {"n": Fixed([], tf.int64)}
    batched = tf.data.TFRecordDataset(write()).batch(10)
    parsed = batched.map(lambda rows: tf.io.parse_example(rows, spec)["n"], tf.data.AUTOTUNE)
    assert values(parsed.prefetch(1)) == [list(range(10))]


def test_silent_slow_start():
    with tf.Graph().as_default() as graph:
        iterator = tf.compat.v1.data.make_one_shot_iterator(Dataset.range(3))
        before = len(graph.get_operations())
        iterator.get_next()
        assert len(graph.get_operations()) > before
        graph.finalize()
        with pytest.raises(RuntimeError, match="finalized"):
            iterator.get_next()


def test_silent_pause(capsys):
    model().fit(batches(), validation_data=batches().repeat(), validation_steps=7, shuffle=False)
    shown = capsys.readouterr().out
    assert "2/2" in shown and "val_loss" in shown and "/7" not in shown


def test_silent_slow_skip():
    prepared = []

    def prepare(n):
        return tf.numpy_function(lambda n: prepared.append(n) or n, [n], tf.int64)

    assert values(Dataset.range(10).map(prepare).skip(9)) == [9] and len(prepared) == 10
    prepared.clear()
    assert values(Dataset.range(10).skip(9).map(prepare)) == [9] and len(prepared) == 1


def test_silent_cache_unused():
    prepared = []
    slow = Dataset.range(3).map(
        lambda n: tf.numpy_function(lambda n: prepared.append(n) or n, [n], tf.int64)
    )
    assert len(values(slow.repeat().cache().take(9))) == 9 and len(prepared) >= 9
    prepared.clear()
    assert len(values(slow.cache().repeat().take(9))) == 9 and len(prepared) == 3


def test_silent_slow_first_epoch():
    loads = []

    def rows():
        loads.append(1)
        yield from range(3)

    cached = Dataset.from_generator(rows, output_signature=tf.TensorSpec([], tf.int32)).cache()
    assert values(cached) == values(cached) == [0, 1, 2]
    assert len(loads) == 1


def test_silent_tensor_in_list(monkeypatch):
    tensor, taken, take = tf.range(5.0), [], tf.Tensor.__getitem__
    monkeypatch.setattr(tf.Tensor, "__getitem__", lambda *args: taken.append(1) or take(*args))
    quick = tf.train.FloatList(value=tensor.numpy())
    assert not taken
    assert tf.train.FloatList(value=tensor) == quick and len(taken) >= 5


def test_silent_slow_balancing():
    read = []

    def counted(labels):
        return labels.map(lambda n: tf.numpy_function(lambda n: read.append(n) or n, [n], tf.int64))

    everything = counted(Dataset.range(4))
    filtered = [everything.filter(lambda n, k=k: tf.reshape(n == k, [])) for k in range(4)]
    apart = [counted(Dataset.range(k, k + 1)) for k in range(4)]
    for classes, reads in ((filtered, 16), (apart, 4)):
        read.clear()
        assert sorted(values(Dataset.sample_from_datasets(classes))) == [0, 1, 2, 3]
        assert len(read) == reads
