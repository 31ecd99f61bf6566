from pathlib import Path

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

from .kit import (
    Dataset,
    X,
    slices,
    values,
)


def test_csv_fields(known):
    with known():
        tf.io.decode_csv("1,2,3", [0, 0])
    assert len(tf.io.decode_csv("1,2,3", [0, 0, 0])) == 3


def test_csv_value(known):
    with known():
        tf.io.decode_csv("mass", [0.0])
    with known():
        tf.io.decode_csv("1,", [tf.constant([], tf.int32)] * 2)
    assert tf.io.decode_csv("NA", [-1.0], na_value="NA")[0] == -1


def test_csv_column(known):
    with open("table.csv", "w") as file:
        file.write("age,label\n31,1\n")
    read_table = tf.data.experimental.make_csv_dataset
    with known():
        read_table("table.csv", 1, label_name="Label")
    with known():
        read_table("table.csv", 1, select_columns=["Age"])
    assert next(iter(read_table("table.csv", 1, label_name="label")))[1] == [1]
    Path("twice.csv").write_text("a,a\n1,2\n")
    with known("once each"):
        tf.data.experimental.make_csv_dataset("twice.csv", 1)


def test_text_for_number(known):
    names = pd.Series(["cat", "dog", "cat"])
    with known():
        slices(names.to_numpy().astype("float32"))
    assert values(slices(pd.factorize(names)[0])) == [0, 1, 0]
    with known():
        tf.strings.to_number("cat.jpg")


def test_table_not_ready(known):
    layer = keras.layers.TextVectorization()
    with known():
        layer(["a b"])
    layer.adapt(Dataset.from_tensors(["a b"]))
    assert layer(["a b"]).shape == (1, 2)


def test_text_rank(known):
    layer = keras.layers.TextVectorization(vocabulary=["a", "b"])
    with known():
        layer(tf.constant([["a", "b"]]))
    assert layer(tf.constant(["a b"])).shape == [1, 2]


def test_adapt_input(known):
    layer = keras.layers.Normalization(axis=None)
    with known():
        layer.adapt([1.0, 3.0])
    layer.adapt(np.array([1.0, 3.0]))
    assert layer(np.array([2.0])) == [0]
    with known("last axis"):
        keras.layers.Normalization().adapt(slices(X[:, 0]))
    layer = keras.layers.Normalization(axis=None)
    layer.adapt(X[:, 0])
    assert np.allclose(layer.mean, X[:, 0].mean())


def test_not_in_vocabulary(known):
    with known():
        keras.layers.StringLookup(vocabulary=["cat"], num_oov_indices=0)(["Cat"])
    assert keras.layers.StringLookup(vocabulary=["cat"])(["Cat"]) == [0]


def test_vocabulary(known):
    with known():
        keras.layers.StringLookup(vocabulary=["a", "a"])
    with known():
        tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "a"], [1, 2]), -1)
    with known():
        keras.layers.TextVectorization(vocabulary=list("abc"), max_tokens=3)
    assert keras.layers.StringLookup(vocabulary=list(dict.fromkeys("aa")))(["a"]) == [1]


def test_numbers_for_text(known):
    lookup = keras.layers.StringLookup(vocabulary=["1"])
    with known():
        lookup(tf.constant([1.0]))
    assert lookup(tf.strings.as_string([1])) == [1]


def test_gap_in_text(known):
    column = pd.Series(["a b", float("nan")])
    tokeniser = tf.keras.preprocessing.text.Tokenizer()
    with known():
        tokeniser.fit_on_texts(column)
    tokeniser.fit_on_texts(column.fillna("").astype(str))
    assert set(tokeniser.word_index) == {"a", "b"}


def test_not_sequences(known):
    with known():
        keras.utils.pad_sequences([1, 2])
    assert keras.utils.pad_sequences([[1, 2]], 3).tolist() == [[0, 1, 2]]


def test_string_operation(known):
    with known("RE2"):
        tf.strings.regex_replace("ab", "(?<=a)b", "c")
    assert tf.strings.regex_replace("ab", "(a)b", r"\1c") == "ac"
    with known("shorter"):
        tf.strings.substr("a", 3, 1)
