import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import tensorflow as tf

from .kit import (
    Dataset,
    Fixed,
    X,
    Y,
    batches,
    first,
    model,
    slices,
    values,
    write,
)

ROW = tf.TensorSpec([3], tf.float32)


@pytest.fixture
def builder():
    """A data set of two records, which TensorFlow Datasets reads from a local folder."""
    import tensorflow_datasets as tfds

    folder = Path("numbers/1.0.0").resolve()
    folder.mkdir(parents=True)
    write(f"{folder}/numbers-train.tfrecord-00000-of-00001", 2)
    tfds.folder_dataset.write_metadata(
        data_dir=folder,
        features=tfds.features.FeaturesDict({"n": np.int64}),
        split_infos=[tfds.core.SplitInfo("train", [2], num_bytes=0)],
        filename_template="{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}",
    )
    return tfds.builder_from_directory(folder)


def test_object_array(known):
    table = pd.DataFrame({"ids": [[1], [2, 3]], "name": ["a", None], "mass": [1.0, 2.0]})
    with known():
        slices(table["ids"].to_numpy())
    with known():
        slices(table["name"].to_numpy())
    with known():
        slices(table[["mass", "name"]])
    with known():
        slices(pd.to_datetime(["2020-01-01"]).to_numpy())
    with known():
        slices(dict(table[["name"]]))
    assert values(slices(tf.ragged.constant(table["ids"].tolist()))) == [[1], [2, 3]]
    assert first(slices(dict(table[["mass", "name"]].fillna({"name": ""}))))["name"] == "a"


def test_uneven_lists(known):
    with known():
        slices([[1], [2, 3]])
    with known():
        slices([X, Y])
    with known():
        slices([tf.zeros(1), tf.zeros(2)])
    assert values(slices(tf.ragged.constant([[1], [2, 3]]))) == [[1], [2, 3]]
    assert len(slices((X, Y))) == 8


def test_uneven_array(known):
    with known():
        np.array([[1], [2, 3]])
    assert tf.ragged.constant([[1], [2, 3]]).to_tensor().shape == [2, 2]
    with known():
        np.array(np.stack([X, Y]))


def test_mixed_types(known):
    with known():
        slices([("a.jpg", 0), ("b.jpg", 1)])
    with known():
        slices([tf.constant(1.0), tf.constant(1)])
    assert len(slices((["a.jpg", "b.jpg"], [0, 1]))) == 2


def test_unsupported_value(known):
    with known():
        slices([{"n": 1}, {"n": 2}])
    with known():
        slices(scipy.sparse.csr_matrix(X))
    with known():
        slices(n for n in range(3))
    assert first(slices({"n": [1, 2]}))["n"] == 1
    with known("parsed twice"):
        slices({"n": ["a"]}).map(lambda row: tf.io.parse_example(row, {"n": Fixed([], tf.int64)}))
    with known("`zip("):
        slices(zip(X, Y, strict=True))


def test_different_lengths(known):
    with known():
        slices((X, Y[:5]))
    assert len(slices((X, Y))) == 8


def test_parts_without_tuple(known):
    for parts in [(X, Y), ([1], [2]), (X, pd.Series(Y)), (X, Y, Y)]:
        with known():
            slices(*parts)
        assert len(first(slices(parts))) == len(parts)


def test_slicing_a_scalar(known):
    with known():
        slices("a.jpg")
    with known():
        slices((1, 2, 3))
    with known():
        Dataset.range(2).unbatch()
    assert values(slices([1, 2, 3])) == [1, 2, 3]
    with known():
        slices(pd.DataFrame({"a": [1]}).to_dict())
    with known():
        slices(Dataset.range(2))


def test_abstract_dataset(known):
    with known():
        Dataset([1, 2])
    with known():
        Dataset()
    assert len(slices([1, 2])) == 2

    class Mine(Dataset):
        pass

    with known():
        Mine()


def test_generator_signature(known):
    with known():
        Dataset.from_generator(lambda: X)
    with known():
        Dataset.from_generator(lambda: X, output_signature=[ROW, ROW])
    with known():
        Dataset.from_generator(lambda: X, ROW)
    assert first(Dataset.from_generator(lambda: X, output_signature=ROW)).shape == [3]


def test_generator_shape(known):
    with known():
        first(Dataset.from_generator(lambda: X, output_signature=tf.TensorSpec([None, 3])))
    assert first(Dataset.from_generator(lambda: X, output_signature=ROW).batch(2)).shape == [2, 3]


def test_generator_structure(known):
    with known():
        first(Dataset.from_generator(lambda: [[X[0], X[1]]], output_signature=(ROW, ROW)))
    with known():
        first(Dataset.from_generator(lambda: [["a", "b", "c"]], output_signature=ROW))
    with known():
        first(Dataset.from_generator(lambda: [["a"]], output_types=tf.float32))
    pairs = Dataset.from_generator(lambda: [(X[0], X[1])], output_signature=(ROW, ROW))
    assert len(first(pairs)) == 2


def test_bytes_for_str(known):
    def names(folder):
        yield folder + "/a.jpg"

    def decoded(folder):
        yield folder.decode() + "/a.jpg"

    text = tf.TensorSpec([], tf.string)
    with known():
        first(Dataset.from_generator(names, args=["cats"], output_signature=text))
    assert first(Dataset.from_generator(decoded, args=["c"], output_signature=text)) == "c/a.jpg"


def test_python_code_failed(known):
    def rows(count):
        yield X[0] * (1 / count)

    with known():
        first(Dataset.from_generator(lambda: rows(0), output_signature=ROW))
    assert first(Dataset.from_generator(lambda: rows(1), output_signature=ROW)).shape == [3]
    with known("no `yield`"):
        first(Dataset.from_generator(lambda: None, output_signature=ROW))


def test_too_large(known):
    with known():
        tf.make_tensor_proto(np.broadcast_to(np.uint8(0), [2**31]))


def test_out_of_memory(known):
    with known():
        tf.zeros([2**29, 2**29])


def test_series_axis(known):
    column = pd.Series([1, 2])
    with known():
        column[:, tf.newaxis]
    assert first(slices(column.to_numpy()[:, None])).shape == [1]


def test_generator_shared(known):
    def numbers(make):
        return Dataset.from_generator(make, output_signature=tf.TensorSpec([], tf.int64))

    def rows():
        yield first(numbers(lambda: shared))  # a second reader, while the first is inside

    shared = rows()
    with known():
        next(shared)
    own = numbers(lambda: iter(range(2)))
    assert values(Dataset.zip(own, own).map(tf.add)) == [0, 2]


def test_unknown_split(known):
    import tensorflow_datasets as tfds

    splits = tfds.core.SplitDict([tfds.core.SplitInfo("train", [10], num_bytes=0)])
    with known():
        splits["validation"].num_examples  # noqa: B018
    assert splits["train"].num_examples == 10


def test_generator_args(known):
    with known():
        Dataset.from_generator(lambda n: range(n), tf.int64, args=2)
    assert values(Dataset.from_generator(lambda n: range(n), tf.int64, args=(2,))) == [0, 1]


def test_column_names(known):
    table = pd.DataFrame({0: [1], "label": [2]})
    with known():
        slices(dict(table))
    assert first(slices(dict(table.rename(columns=str))))["0"] == 1


def test_no_such_column(known):
    table = pd.DataFrame({"mass": [1, 2], "label": [0, 1]})[1:]
    assert table.copy().pop("label").iloc[0] == table.pop("label").iloc[0] == 1
    with known("no such column"):
        table.pop("label")
    with known("index"):
        table["mass"][0]


def test_array_for_table(known):
    with known():
        model().predict(batches(), verbose=0).numpy()
    with known():
        next(slices(["a"]).as_numpy_iterator()).numpy()
    with known("pandas"):
        pd.Series([1]).reshape(-1, 1)
    assert pd.Series([1]).to_numpy().reshape(-1, 1).shape == (1, 1)


def test_pickled_array(known):
    np.save("rows.npy", np.array([[1], [2, 3]], object))
    with known():
        np.load("rows.npy")
    assert np.load("rows.npy", allow_pickle=True)[1] == [2, 3]


def test_cannot_pickle(known):
    with known():
        pickle.dumps(row for row in X)


def test_closed_file(known):
    def lines(file):
        yield from file

    Path("a.txt").write_text("a")
    with open("a.txt") as file:
        dataset = Dataset.from_generator(lambda: lines(file), tf.string)
        assert first(dataset) == "a"
    with known():
        first(dataset)


def test_no_pairs(known, builder):
    with known():
        builder.as_dataset("train", as_supervised=True)
    assert values(builder.as_dataset("train").map(lambda row: row["n"])) == [0, 1]


def test_data_set_not_prepared(known, builder):
    assert len(builder.as_dataset("train")) == 2
    shutil.rmtree("numbers")
    with known():
        builder.as_dataset("train")
