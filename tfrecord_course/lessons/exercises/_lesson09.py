"""Exercises for 09_keras."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from tfrecord_course.lessons.checker import (
    Answer,
    Case,
    Exercise,
    Facts,
    Failure,
    Unexpected,
    close,
)
from tfrecord_course.lessons.exercises._fixtures import ENDLESS, elements, mixes, record, write


def fit_ready(path: str, count: int) -> tf.data.Dataset:
    spec = {
        "x": tf.io.FixedLenFeature([], tf.float32),
        "y": tf.io.FixedLenFeature([], tf.int64),
    }
    records = tf.data.TFRecordDataset(path)
    records = records.apply(tf.data.experimental.assert_cardinality(count))
    rows = records.batch(2).map(lambda batch: tf.io.parse_example(batch, spec))
    return rows.map(lambda row: (row["x"], row["y"]))


def fit_ready_starter(path: str, count: int) -> tf.data.Dataset:
    spec = {
        "x": tf.io.FixedLenFeature([], tf.float32),
        "y": tf.io.FixedLenFeature([], tf.int64),
    }
    records = tf.data.TFRecordDataset(path)
    rows = records.batch(2).map(lambda batch: tf.io.parse_example(batch, spec))
    return rows


def _as_fit_sees_it(answer: Answer, path: str, count: int) -> Facts:
    dataset = answer(path, count)
    batches, length = elements(dataset), int(dataset.cardinality())
    return Facts(len=length if length >= 0 else "unknown", batches=batches)


def _numbered(path: Path, batches: list[list[int]], special: str = "") -> Case:
    numbers = sum(batches, [])
    written = write(path, [record(x=[number / 2], y=[number]) for number in numbers])
    pairs = [(np.array(batch, np.float32) / 2, np.array(batch, np.int64)) for batch in batches]
    given = f"a file of {len(numbers)} records"
    return Case((written, len(numbers)), Facts(len=len(batches), batches=pairs), given, special)


def _fit_faults(seen: Failure) -> Iterator[str]:
    if seen.got["len"] == "unknown":
        yield "The dataset has not been told its length. assert_cardinality does that."
    batches = seen.got["batches"]
    if isinstance(batches[0], dict):
        yield "The batches are still dicts, which fit would take for inputs without targets."
        return
    x, y = batches[0]
    if isinstance(x, dict):
        yield 'The inputs are a dict. The task asks for the tensor row["x"].'
    elif x.dtype == object:
        yield "The pairs hold the dict's keys, not its values."
    elif x.dtype == np.int64 and y.dtype == np.float32:
        yield "The pairs are (y, x). The inputs come first."
    elif y.shape != (2,):
        yield f"The targets have the shape {y.shape}. Keep the batches of two."
    else:
        right = np.concatenate([y for _, y in seen.expected["batches"]]).tolist()
        got = np.concatenate([y for _, y in batches]).tolist()
        if got == right[:-1]:
            yield "The last, short batch is dropped."
        elif got != right and sorted(got) == sorted(right):
            yield "The records are shuffled. They should stay in order."


CHANGE = Exercise(
    "09.1",
    fit_ready,
    lambda folder: [
        _numbered(folder / "a", [[3, 1], [4, 0], [5, 9], [2]]),
        _numbered(folder / "b", [[0, 1], [2, 3]], "the last batch is full"),
        _numbered(folder / "c", [], "the file is empty"),
    ],
    hints=[
        "fit wants (inputs, targets) pairs. And a record file does not know its own length.",
        "Apply tf.data.experimental.assert_cardinality(count) to the records, before batch. "
        'Map each dict to (row["x"], row["y"]).',
    ],
    starter=fit_ready_starter,
    observe=_as_fit_sees_it,
    diagnose=_fit_faults,
    errors={
        r"expected to contain": (
            "The declared length is not the true one at that step. Before batch it is count, "
            "and after batch it is count / 2, rounded up."
        ),
        r"has no attribute 'assert_cardinality'": (
            "It is not a method: dataset.apply(tf.data.experimental.assert_cardinality(count))."
        ),
        r"(<lambda>|tf__\w+)\(\) missing 1 required positional argument": (
            'Each element is one dict, so the function of map takes one argument: row["x"].'
        ),
        r"No such file.*\.count": "This file has no saved count. Use the argument, count.",
        r"is required but could not be found": 'These records hold only "x" and "y".',
        **ENDLESS,
    },
)


def precision_per_label(labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    said_yes = tf.cast(logits > 0, tf.float32)
    hits = tf.reduce_sum(said_yes * labels, axis=0)
    tries = tf.reduce_sum(said_yes, axis=0)
    return tf.math.divide_no_nan(hits, tries)


def _recall(labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """Dividing by the images that have the label, which is recall. Divide by the yeses."""
    hits = tf.reduce_sum(tf.cast(logits > 0, tf.float32) * labels, axis=0)
    return tf.math.divide_no_nan(hits, tf.reduce_sum(labels, axis=0))


def _accuracy(labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """Counting every right answer, the noes too, which is accuracy."""
    return tf.reduce_mean(tf.cast((logits > 0) == (labels > 0), tf.float32), axis=0)


def _hits_among_all(labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """Dividing by all the images. Divide by those for which the model said yes."""
    return tf.reduce_mean(tf.cast(logits > 0, tf.float32) * labels, axis=0)


def _hits(labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """Counting the right yeses, and not dividing by all the yeses."""
    return tf.reduce_sum(tf.cast(logits > 0, tf.float32) * labels, axis=0)


def _threshold_of_a_half(labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """A threshold of 0.5. These are logits, so yes begins at 0."""
    return precision_per_label(labels, logits - 0.5)


def _always_yes(labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """Taking every answer for a yes, as a probability compared with 0 is."""
    return tf.reduce_mean(labels, axis=0)


def _labels_for_hits(labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """Counting every image with the label as a hit, also where the model said no."""
    return tf.reduce_sum(labels, axis=0) / tf.reduce_sum(tf.cast(logits > 0, tf.float32), axis=0)


def _noes_for_hits(labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """Counting the right noes as hits too. A hit is a yes for an image that has the label."""
    yes = tf.cast(logits > 0, tf.float32)
    return tf.reduce_sum(tf.cast(yes == labels, tf.float32), axis=0) / tf.reduce_sum(yes, axis=0)


def _probabilities_for_yeses(labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """Adding up probabilities. Turn each into a yes or no first: logits > 0."""
    chances = tf.sigmoid(logits)
    return tf.reduce_sum(chances * labels, axis=0) / tf.reduce_sum(chances, axis=0)


def _answers(labels: list, logits: list, expected: list[float], special: str = "") -> Case:
    arguments = tf.constant(labels, tf.float32), tf.constant(logits, tf.float32)
    given = f"labels {labels}, logits {logits}"
    return Case(arguments, np.array(expected, np.float32), given, special)


def _precision_faults(seen: Failure) -> Iterator[str]:
    labels, _ = seen.arguments
    if seen.got.shape == labels.shape[:1] != seen.expected.shape:
        yield "There is one value for each image. A label's column lies along axis 0."
    elif np.isnan(seen.got).any():
        yield "A label that never gets a yes gives NaN, as 0 / 0 does. See tf.math.divide_no_nan."


WRITE = Exercise(
    "09.2",
    precision_per_label,
    lambda _: [
        _answers(
            [[1, 1], [0, 1], [1, 0], [0, 1], [0, 1], [0, 1], [1, 0]],
            [[2, 3], [0.2, -1], [-3, 2], [1, 0.1], [4, -2], [-1, 5], [-2, -4]],
            [0.25, 0.75],
        ),
        _answers([[1, 0, 1]], [[-1, 4, 1]], [0, 0, 1], "the model never says yes to one label"),
    ],
    hints=[
        "A logit above 0 is a probability above one half. Count down the columns, along axis 0.",
        "Divide the number of yeses that are right by the number of all yeses. "
        "tf.math.divide_no_nan deals with a label that never gets a yes.",
    ],
    mistakes=[
        _recall,
        _accuracy,
        _hits_among_all,
        _hits,
        _threshold_of_a_half,
        _always_yes,
        _labels_for_hits,
        _noes_for_hits,
        _probabilities_for_yeses,
    ],
    diagnose=_precision_faults,
    errors={
        mixes("bool"): ("A comparison gives bools, which do not mix with numbers. Use tf.cast."),
        mixes("int(32|64)"): ("Integers meet another dtype. Cast them to tf.float32."),
        r"truth value of an array": "An if cannot test a whole tensor. See tf.math.divide_no_nan.",
    },
)


def compile_tagger(model: keras.Model) -> None:
    loss = keras.losses.BinaryCrossentropy()
    model.compile(loss=loss, metrics=[keras.metrics.BinaryAccuracy()])


def compile_tagger_starter(model: keras.Model) -> None:
    loss = keras.losses.BinaryCrossentropy(from_logits=True)
    model.compile(loss=loss, metrics=["accuracy"])


def _evaluated(answer: Answer, labels: list[list[int]], outputs: list[list[float]]) -> Facts:
    model = keras.Sequential([keras.Input([len(labels[0])]), keras.layers.Activation("sigmoid")])
    answer(model)
    if not model.compiled or model.loss is None:
        raise Unexpected("a model without a loss", "Call compile on the given model, with loss=.")
    model.run_eagerly = True
    probabilities = np.array(outputs, "float32")
    logits = np.log(probabilities / (1 - probabilities))
    # Given from_logits=True, Keras takes the logits back out of the sigmoid, and only warns.
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        scores = model.test_on_batch(logits, np.array(labels, "float32"), return_dict=True)
    loss, *metrics = (
        round(float(scores.pop(key)), 4) for key in ["loss", *scores.keys() - {"loss"}]
    )
    return Facts(
        {
            "loss": loss,
            "Keras warns about the loss": any("from_logits" in str(w.message) for w in raised),
            "metrics": metrics,
        }
    )


def _tagged(labels: list[list[int]], outputs: list[list[float]], accuracy: float) -> Case:
    loss = -np.mean(np.log(np.where(labels, outputs, np.subtract(1, outputs))))
    expected = {
        "loss": round(float(loss), 4),
        "Keras warns about the loss": False,
        "metrics": [accuracy],
    }
    given = f"labels {labels}, and a model that outputs {outputs}"
    return Case((labels, outputs), Facts(expected), given)


def _compile_faults(seen: Failure) -> Iterator[str]:
    labels, outputs = map(np.array, seen.arguments)
    metrics = seen.got["metrics"]
    if not close(seen.expected["loss"], seen.got["loss"]):
        yield "The loss is not the binary cross-entropy, which treats each label as a yes or no."
    elif seen.got["Keras warns about the loss"]:
        yield "The loss is told from_logits=True, and this model gives probabilities."
    if len(metrics) != 1:
        yield f"There are {len(metrics)} metrics, and the task asks for one."
    elif close(metrics, seen.expected["metrics"]):
        return
    elif close(metrics, np.mean(labels.argmax(axis=1) == outputs.argmax(axis=1))):
        yield (
            'The metric equals what "accuracy" gives here, by comparing only the largest output '
            "of each row. BinaryAccuracy counts every answer."
        )
    elif close(metrics, labels.mean()):
        yield "The metric is as if every answer were yes. For probabilities the threshold is 0.5."
    else:
        yield "The metric is not the share of right answers, as BinaryAccuracy at 0.5 gives it."


REPAIR = Exercise(
    "09.3",
    compile_tagger,
    lambda _: [
        _tagged(
            [[1, 1, 0, 0, 0], [0, 1, 0, 0, 1]],
            [[0.9, 0.55, 0.2, 0.7, 0.45], [0.8, 0.3, 0.1, 0.4, 0.6]],
            0.7,
        ),
        _tagged([[0, 0], [0, 0]], [[0.1, 0.2], [0.3, 0.4]], 1.0),
    ],
    hints=[
        "The lesson's model gave logits, and this one gives probabilities. Where does yes begin? "
        'And what does Keras make of "accuracy" when there are several outputs?',
        "Leave out from_logits, and use keras.metrics.BinaryAccuracy with a threshold of 0.5.",
    ],
    starter=compile_tagger_starter,
    observe=_evaluated,
    diagnose=_compile_faults,
    errors={
        r"Expected `metrics` argument to be a list": "The metric goes in a list: metrics=[...].",
        r"Argument `output` must have rank|`labels.shape` must equal": (
            "A sparse categorical loss is for one class a row. Each label here is a yes or no: "
            "use BinaryCrossentropy."
        ),
    },
)
