"""Exercises for 03_parsing."""

from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from tfrecord_course.lessons.checker import Case, Exercise, Failure, close
from tfrecord_course.lessons.exercises import _checkpoint03
from tfrecord_course.lessons.exercises._fixtures import (
    IN_MAP_ERRORS,
    mapped,
    mixes,
    record,
    strings,
    write,
)


def parse_nest(serialized: tf.Tensor) -> dict[str, tf.Tensor]:
    spec = {
        "island": tf.io.FixedLenFeature([], tf.string),
        "position": tf.io.FixedLenFeature([2], tf.float32),
        "eggs": tf.io.FixedLenFeature([], tf.int64, default_value=-1),
    }
    return tf.io.parse_single_example(serialized, spec)


def parse_nest_starter(serialized: tf.Tensor) -> dict[str, tf.Tensor]:
    spec = {
        "island": tf.io.FixedLenFeature([], tf.string),
        "eggs": tf.io.FixedLenFeature([], tf.int64),
    }
    return tf.io.parse_single_example(serialized, spec)


def _nest(eggs: int, special: str = "", **stored: list) -> Case:
    expected = {
        "island": tf.constant(stored["island"][0]),
        "position": np.array(stored["position"], np.float32),
        "eggs": np.int64(eggs),
    }
    stored |= {"eggs": [eggs]} if eggs >= 0 else {}
    return Case((record(**stored),), expected, f"a record that holds {stored}", special)


def _nest_faults(seen: Failure) -> Iterator[str]:
    for key, value in seen.got.items():
        if isinstance(value, tf.SparseTensor):
            yield f"{key!r} is sparse, as from a VarLenFeature. Its length is fixed."
    right, got = seen.expected["eggs"], seen.got["eggs"]
    if np.shape(got) == (1,):
        yield "The eggs have the shape [1]. The shape of a single value is []."
    elif right == -1 and got != -1:
        yield f"A nest that nobody counted gives {got}. The default should be -1."
    elif right == 0 and got == -1:
        yield "A nest that was counted, and has 0 eggs, is taken for an uncounted one."


CHANGE = Exercise(
    "03.1",
    parse_nest,
    lambda _: [
        _nest(2, island=["Dream"], position=[-64.75, -64.25]),
        _nest(-1, "the record has no eggs", island=["Île"], position=[1.5, 2.5]),
        _nest(0, "zeros and an empty name", island=[""], position=[0.0, 0.0]),
    ],
    hints=[
        "FixedLenFeature takes a shape, a dtype, and what an absent key should become.",
        "position has shape [2] and dtype tf.float32. eggs needs default_value=-1.",
    ],
    starter=parse_nest_starter,
    observe=mapped,
    diagnose=_nest_faults,
    errors={
        r"Feature: eggs .* is required": "The eggs have no default_value, so they are required.",
        r"Feature: \w+ .* is required": "The spec has a key that the record has not. Check it.",
        r"Key: position.*Data types don't match": "The position holds floats: tf.float32.",
        r"Key: eggs.*Data types don't match": "The eggs are stored as integers: tf.int64.",
        r"Key: position": "The position holds two floats, so its shape is [2].",
        r"(Cannot reshape|Expected int64|to EagerTensor of dtype).*parse_(single_)?example": (
            "A default_value has to fit its feature's shape and dtype. Only eggs needs one: -1."
        ),
        r"(float64|\bdouble\b).*parse_(single_)?example": (
            "A record's floats are tf.float32. The parser has no float64."
        ),
        **IN_MAP_ERRORS,
    },
)


def mean_dive(batch: tf.Tensor) -> tf.Tensor:
    spec = {"depths": tf.io.RaggedFeature(tf.float32)}
    depths = tf.io.parse_example(batch, spec)["depths"]
    totals = tf.reduce_sum(depths, axis=1)
    counts = tf.cast(depths.row_lengths(), tf.float32)
    return tf.math.divide_no_nan(totals, counts)


def _depths(batch: tf.Tensor) -> tf.RaggedTensor:
    return tf.io.parse_example(batch, {"depths": tf.io.RaggedFeature(tf.float32)})["depths"]


def _total(batch: tf.Tensor) -> tf.Tensor:
    """Adding up each record's depths, and not dividing by their number."""
    return tf.reduce_sum(_depths(batch), axis=1)


def _one_dive_more(batch: tf.Tensor) -> tf.Tensor:
    """Dividing by one more than the number of dives. tf.math.divide_no_nan copes with 0."""
    return _total(batch) / tf.cast(_depths(batch).row_lengths() + 1, tf.float32)


def _mean_of_columns(batch: tf.Tensor) -> tf.Tensor:
    """Averaging along axis 0, across the records. A record's own dives lie along axis 1."""
    return tf.reduce_mean(_depths(batch), axis=0)


def _zeros_left_out(batch: tf.Tensor) -> tf.Tensor:
    """Taking a depth of 0 for padding. It is a real dive: count with row_lengths()."""
    padded = _depths(batch).to_tensor()
    counts = tf.math.count_nonzero(padded, axis=1, dtype=tf.float32)
    return tf.math.divide_no_nan(tf.reduce_sum(padded, axis=1), counts)


def _dives(rows: list[list[float]], means: list[float], special: str = "") -> Case:
    batch = strings(record(depths=row) if row else b"" for row in rows)
    return Case((batch,), np.array(means, np.float32), f"records with the depths {rows}", special)


def _dive_faults(seen: Failure) -> Iterator[str]:
    if seen.got.shape != seen.expected.shape:
        return
    if np.isnan(seen.got).all() or not seen.got.any():
        if seen.expected.all():
            yield 'No dive is seen in any record. A key other than "depths" gives empty rows.'
    elif np.isnan(seen.got).any():
        yield "A record with no dives gives NaN, as 0 / 0 does. See tf.math.divide_no_nan."
    elif seen.got.all():
        divisors = _total(*seen.arguments).numpy() / seen.got
        if close(divisors[0], divisors) and divisors[0] > 1:
            yield (
                f"Each record's total is divided by {divisors[0]:.3g}, not by its own number of "
                "dives. Padding must not count: see row_lengths()."
            )


WRITE = Exercise(
    "03.2",
    mean_dive,
    lambda _: [
        _dives([[10.0, 20.0, 64.5], [5.0, 8.0]], [31.5, 6.5]),
        _dives([[7.0], [], [3.0, 4.0]], [7, 0, 3.5], "a record with no dives"),
        _dives(
            [[0.0, 8.0, 1.0], [-1.0, 2.0, 5.0, 4.0]], [3, 2.5], "depths of 0 and -1, which are real"
        ),
        _dives([[], []], [0, 0], "no record has a dive"),
    ],
    hints=[
        "Parse the whole batch with tf.io.parse_example. Which kind of feature keeps each row's "
        "own length?",
        "With a RaggedFeature, divide tf.reduce_sum(depths, axis=1) by depths.row_lengths(), "
        "cast to float32. tf.math.divide_no_nan gives 0 where the divisor is 0.",
    ],
    observe=mapped,
    mistakes=[_total, _one_dive_more, _mean_of_columns, _zeros_left_out],
    diagnose=_dive_faults,
    errors={
        r"must be a scalar": (
            "parse_single_example takes one record. For a batch, use tf.io.parse_example."
        ),
        r"Data types don't match": "The depths are stored as floats: tf.float32.",
        r"Key: depths": "The records differ in length, so no fixed shape fits. Use RaggedFeature.",
        mixes("int(32|64)"): (
            "An integer, such as a count, meets another dtype. Convert it with tf.cast."
        ),
        r"SparseTensor": (
            "A VarLenFeature gives a SparseTensor, which ordinary operations refuse. "
            "A RaggedFeature is easier here."
        ),
        r"'dict' object|unsupported type \(<class 'dict'>|convert elements of \{": (
            'The parser returns a dict. Take ["depths"] from it.'
        ),
        r"DataType string|Index out of range.*batch\[": (
            "The batch holds serialized records. Parse them with tf.io.parse_example first."
        ),
        **IN_MAP_ERRORS,
    },
)


def read_labels(path: str) -> list[int]:
    spec = {"label": tf.io.FixedLenFeature([], tf.int64)}
    labels = []
    for serialized in tf.data.TFRecordDataset(path):
        row = tf.io.parse_single_example(serialized, spec)
        labels.append(int(row["label"]))
    return labels


def read_labels_starter(path: str) -> list[int]:
    spec = {"Label": tf.io.FixedLenFeature([], tf.int64, default_value=0)}
    dataset = tf.data.TFRecordDataset(path)
    labels = []
    with tf.compat.v1.Session() as session:
        for serialized in dataset:
            row = tf.io.parse_single_example(serialized, spec)
            labels.append(int(session.run(row["Label"])))
    return labels


def _label_faults(seen: Failure) -> Iterator[str]:
    if not isinstance(seen.got, list) or len(seen.got) != len(seen.expected):
        return
    if all(isinstance(item, dict) for item in seen.got):
        yield "Each item is the whole parsed dict. Take its label."
    elif len(seen.got) > 1 and all(item == seen.got[0] for item in seen.got):
        yield (
            f"Every label is {seen.got[0]}. A default does that when the key is not found, and "
            "keys are case-sensitive: the feature is 'label'."
        )


REPAIR = Exercise(
    "03.3",
    read_labels,
    lambda folder: [
        Case(
            (write(folder / str(len(labels)), [record(label=[n], name=["é"]) for n in labels]),),
            labels,
            f"a file of records whose feature 'label' holds {labels}",
            special,
        )
        for labels, special in [
            ([7, 0, 3, 7], ""),
            ([-(2**40), -1], "negative labels, one of which needs 64 bits"),
            ([], "the file is empty"),
        ]
    ],
    hints=[
        "A Session belongs to TensorFlow 1, and a dataset needs none. For the silent fault, ask "
        "what would happen without the default.",
        "Drop the Session and loop eagerly. Keys are case-sensitive: the feature is 'label'.",
    ],
    starter=read_labels_starter,
    diagnose=_label_faults,
    errors={
        r"RuntimeError.*(eager|Session)": (
            "A Python loop over a dataset cannot run inside a Session, and needs none."
        ),
        r"Feature: \w+ .* is required": "Keys are case-sensitive, and the feature is 'label'.",
        r"KeyError: '[Ll]abel'": "The spec and the look-up spell the key differently: 'label'.",
    },
)

CHECKPOINT = _checkpoint03.CHECKPOINT
