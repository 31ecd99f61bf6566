import base64
import json

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

from .kit import (
    Dataset,
    X,
    Y,
    first,
    model,
    slices,
    values,
)

NUMBERS = Dataset.range(3)
PATHS = slices(["cats/a.jpg"])


def test_no_numpy(known):
    with known():
        NUMBERS.map(lambda n: n.numpy())
    with known():
        NUMBERS.map(lambda n: np.square(n))
    assert values(NUMBERS.map(lambda n: tf.numpy_function(np.square, [n], tf.int64))) == [0, 1, 4]


def test_tensor_for_path(known):
    with known():
        PATHS.map(lambda path: np.load(path))
    with known():
        PATHS.map(lambda path: path.split("/"))
    assert first(PATHS.map(lambda path: tf.strings.split(path, "/")[0])) == "cats"
    with known():
        PATHS.map(lambda path: pd.read_csv(path))
    with known():
        PATHS.map(lambda path: json.loads(path))


def test_tensor_for_python_value(known):
    names = ["a", "b", "c"]
    ids = {"cats/a.jpg": 1}
    with known():
        NUMBERS.map(lambda n: names[n])
    with known():
        PATHS.map(lambda path: ids[path])
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(list(ids), [1]), -1)
    assert values(PATHS.map(table.lookup)) == [1]
    assert first(NUMBERS.map(lambda n: tf.gather(names, n))) == "a"
    with known():
        NUMBERS.map(lambda n: np.random.normal(size=n))


def test_tensor_as_bool(known):
    with known():
        NUMBERS.map(tf.autograph.experimental.do_not_convert(lambda n: n if n > 1 else -n))
    with known():
        slices(X).map(lambda row: [value for value in row])
    assert values(NUMBERS.map(lambda n: tf.where(n > 1, n, -n))) == [0, -1, 2]
    with known():
        PATHS.map(lambda path: ["a", "cats/a.jpg"].index(path))
    assert values(PATHS.map(lambda path: tf.argmax(path == ["a", "cats/a.jpg"]))) == [1]


def test_argument_count(known):
    with known():
        slices((X, Y)).map(lambda pair: pair)
    with known():
        slices({"x": X, "y": Y}).map(lambda x, y: x)
    assert first(slices((X, Y)).map(lambda x, y: y)) == 0
    with known():
        slices((X, Y)).map(keras.Sequential([keras.layers.Rescaling(2)]))
    with known():
        slices((["a"], [0])).map(keras.layers.TextVectorization(vocabulary=["a"]))


def test_map_returns(known):
    with known():
        NUMBERS.map(lambda n: object())
    with known():
        NUMBERS.map(lambda n: tf.train.Example())
    assert values(NUMBERS.map(lambda n: n + 1)) == [1, 2, 3]


def test_map_not_a_function(known):
    with known():
        NUMBERS.map(tf.square(2))
    assert values(NUMBERS.map(tf.square)) == [0, 1, 4]
    with known():
        Dataset.from_generator(iter(X), output_signature=tf.TensorSpec([3]))


def test_must_return_dataset(known):
    with known():
        NUMBERS.flat_map(lambda n: [n, n])
    with known():
        NUMBERS.interleave(lambda n: n)
    assert values(NUMBERS.flat_map(lambda n: slices([n, n]))) == [0, 0, 1, 1, 2, 2]
    windows = Dataset.zip(Dataset.range(4), Dataset.range(4)).window(2)
    with known("several datasets"):
        windows.flat_map(lambda x, y: (x.batch(2), y.batch(2)))
    assert len(list(windows.flat_map(lambda x, y: Dataset.zip((x.batch(2), y.batch(2)))))) == 2


def test_filter_result(known):
    with known():
        slices(X).filter(lambda row: row > 0)
    assert len(list(slices(X).filter(lambda row: tf.reduce_all(row > 0)))) == 7


def test_unknown_rank(known):
    shapeless = slices(X).map(lambda row: tf.numpy_function(abs, [row], tf.float32))
    with known():
        shapeless.map(lambda row: row.shape.as_list())
    with known():
        shapeless.map(lambda row: len(row.shape))
    assert first(shapeless.map(lambda row: len(tf.ensure_shape(row, [3]).shape))) == 1


def test_py_function_types(known):
    with known():
        first(NUMBERS.map(lambda n: tf.numpy_function(np.sqrt, [n], tf.float32)))
    with known():
        first(NUMBERS.map(lambda n: tf.numpy_function(np.sqrt, [n], [tf.float64] * 2)))
    assert first(NUMBERS.map(lambda n: tf.numpy_function(np.sqrt, [n], tf.float64))) == 0


def test_py_function_dict(known):
    rows = slices({"n": [2]})
    with known():
        rows.map(lambda row: tf.py_function(abs, [row], tf.int32))
    with known():
        rows.map(lambda row: tf.py_function(abs, [row["n"]], {"n": tf.int32}))
    assert first(rows.map(lambda row: {"n": tf.py_function(abs, [row["n"]], tf.int32)}))["n"] == 2
    with known("not a dtype"):
        tf.io.parse_single_example(b"", {"n": tf.io.FixedLenFeature([], int)})
    with known("not a shape"):
        tf.TensorSpec(tf.float32, [3])


def test_variable_in_function(known):
    with known():
        tf.function(lambda x: tf.Variable(3.0) * x)(1.0)
    with known():
        slices(X).batch(2).map(lambda x: keras.layers.Dense(1)(x))
    layer = keras.layers.Dense(1)
    layer.build([None, 3])
    assert first(slices(X).batch(2).map(layer)).shape == [2, 1]


def test_not_a_dict(known):
    with known():
        PATHS.map(lambda row: row["image"])
    with known():
        tf.zeros(3)[tf.constant([0, 1])]
    assert first(slices({"image": [1]}).map(lambda row: row["image"])) == 1
    with known("is a float, as from"):
        tf.constant(X)[: len(X) * 0.8]


def test_tensor_out_of_scope(known):
    kept = []
    NUMBERS.map(lambda n: kept.append(n) or n)
    with known():
        kept[0] + 1
    assert list(NUMBERS.as_numpy_iterator()) == [0, 1, 2]


def test_branches_differ(known):
    with known():
        NUMBERS.map(lambda n: n if n > 1 else 0.5 * tf.cast(n, tf.float32))
    assert values(NUMBERS.map(lambda n: n if n > 1 else 2 * n)) == [0, 2, 2]


def test_loop_variables(known):
    def joined(row):
        found = tf.zeros([0])
        for value in row:
            found = tf.concat([found, [value]], 0)
        return found

    with known():
        slices(X).map(joined)
    assert first(slices(X).map(lambda row: tf.map_fn(tf.abs, row))).shape == [3]


def test_assertion(known):
    def checked(age):
        tf.debugging.Assert(age >= 0, ["an age is negative:", age])
        return age

    with known():
        list(slices([31, -1]).map(checked))
    assert values(slices([31, -1]).filter(lambda age: age >= 0).map(checked)) == [31]


def test_empty_map_fn(known):
    def decode(pngs):
        return tf.map_fn(tf.io.decode_png, pngs, fn_output_signature=tf.uint8)

    def guarded(pngs):
        return tf.cond(tf.size(pngs) > 0, lambda: decode(pngs), lambda: tf.zeros([0], tf.uint8))

    no_pngs = Dataset.from_tensors(tf.constant([], tf.string))
    with known():
        first(no_pngs.map(decode))
    assert len(first(no_pngs.map(guarded))) == 0


def test_library_in_map(known):
    with known():
        PATHS.map(lambda path: base64.b64decode(path))
    decoded = slices(["YQ=="]).map(lambda x: tf.numpy_function(base64.b64decode, [x], tf.string))
    assert first(decoded) == "a"


def test_if_on_many(known):
    def positive(x):
        if x < 0:
            x = -x
        return x

    with known():
        slices(X).map(positive)
    with known():
        first(slices(X).map(lambda x: tf.cond(x < 0, lambda: -x, lambda: x)))
    assert values(slices(-X).map(lambda x: tf.where(x < 0, -x, x))) == X.tolist()


def test_map_fn_scalar(known):
    with known():
        Dataset.range(3).map(lambda n: tf.map_fn(tf.square, n))
    assert values(Dataset.range(3).map(tf.square)) == [0, 1, 4]


def test_predict_in_map(known):
    network = model()
    with known():
        slices(X).batch(3).map(lambda x: network.predict(x))
    assert first(slices(X).batch(3).map(lambda x: network(x, training=False))).shape == (3, 1)


def test_python_function_lost(known):
    with known():
        tf.raw_ops.PyFunc(input=[], token="pyfunc_elsewhere", Tout=[tf.int64])


def test_parts_as_one(known):
    rows = slices({"a": [1.0], "b": [2.0]})
    with known():
        rows.map(lambda row: row / 2)
    with known():
        rows.map(lambda row: tf.stack(row.values()))
    assert values(rows.map(lambda row: tf.stack(list(row.values()), axis=-1))) == [[1, 2]]


def test_pair_as_tensor(known):
    pairs = Dataset.from_tensors((tf.ones([4, 4, 3]), tf.constant(1, tf.int64)))
    seeded = Dataset.zip(pairs, Dataset.random(0).batch(2))

    def crop(image, seed):
        return tf.image.stateless_random_crop(image, [2, 2, 3], seed)

    with known("got a pair"):
        seeded.map(crop)
    image, label = first(seeded.map(lambda pair, seed: (crop(pair[0], seed), pair[1])))
    assert image.shape == [2, 2, 3] and label == 1
