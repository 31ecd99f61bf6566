"""Exercises for 07_estimator."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tfrecord_course.lessons.checker import (
    Answer,
    Between,
    Case,
    Exercise,
    Facts,
    Failure,
    Unexpected,
    close,
    expect,
    of_items,
    plain,
)
from tfrecord_course.lessons.estimator import load
from tfrecord_course.lessons.exercises._fixtures import record, write

estimator = load()

_MODES = 'The modes are estimator.ModeKeys.TRAIN, EVAL and PREDICT: "train", "eval" and "infer".'


def score_input_fn(path: str, mode: str) -> tf.data.Dataset:
    spec = {"score": tf.io.FixedLenFeature([], tf.int64)}
    dataset = tf.data.TFRecordDataset(path)
    if mode == estimator.ModeKeys.TRAIN:
        dataset = dataset.shuffle(1000).repeat()
    return dataset.batch(8).map(lambda batch: tf.io.parse_example(batch, spec))


def score_input_fn_starter(path: str, mode: str) -> tf.data.Dataset:
    spec = {"score": tf.io.FixedLenFeature([], tf.int64)}
    dataset = tf.data.TFRecordDataset(path)
    dataset = dataset.shuffle(1000).repeat()
    return dataset.batch(8).map(lambda batch: tf.io.parse_example(batch, spec))


def _fed(answer: Answer, path: str, mode: str, stored: list[int]) -> Facts:
    dataset = expect(answer(path, mode), tf.data.Dataset, "a tf.data.Dataset")
    batches = [expect(batch, dict, "a parsed batch")["score"] for batch in plain(dataset.take(100))]
    if any(batch.ndim != 1 for batch in batches):
        raise Unexpected(f"scores of shape {batches[0].shape}", "Batch exactly once, by eight.")
    scores = [score for batch in batches for score in batch.tolist()]
    ends = len(batches) < 100
    return Facts(
        {
            "ends": ends,
            "shuffled": scores[:16] != stored[:16],
            "batch sizes": [len(batch) for batch in batches] if ends else "endless",
            "scores": scores if ends else "endless",
        }
    )


def _feeding(path: str, mode: str, stored: list[int], sizes: list[int]) -> Case:
    training = mode == estimator.ModeKeys.TRAIN
    expected = Facts(ends=not training, shuffled=training)
    if not training:
        expected |= {"batch sizes": sizes, "scores": stored}
    write(path, [record(score=[score]) for score in stored])
    return Case((path, mode, stored), expected, f"a file of {len(stored)} records, mode {mode!r}")


def _feeding_faults(seen: Failure) -> Iterator[str]:
    _, mode, stored = seen.arguments
    ends, shuffled = seen.got["ends"], seen.got["shuffled"]
    if mode == estimator.ModeKeys.TRAIN:
        if ends and not shuffled:
            yield f"Mode {mode!r} is not treated as training: no shuffle, no repeat. {_MODES}"
        elif ends:
            yield "In training the data ends. It should repeat for as many steps as are asked."
        else:
            yield "In training the records are not shuffled."
    elif not ends and shuffled:
        yield f"Mode {mode!r} is treated as training: it is shuffled and repeats. {_MODES}"
    elif not ends:
        yield f"In mode {mode!r} the data repeats, so the Estimator would never finish."
    elif seen.got["scores"] == stored[:16]:
        yield "The last, short batch is dropped, so its records are never scored."
    elif seen.got["scores"] == stored:
        yield "The records are right, but no longer in batches of eight."
    elif sorted(seen.got["scores"]) == sorted(stored):
        yield f"In mode {mode!r} the records are shuffled. They should keep the file's order."
    else:
        yield from of_items(stored, seen.got["scores"], "records")


_SCORES = [7 * n % 20 for n in range(20)]

CHANGE = Exercise(
    "07.1",
    score_input_fn,
    lambda folder: [
        _feeding(str(folder / "a"), "train", _SCORES, []),
        _feeding(str(folder / "b"), "eval", _SCORES, [8, 8, 4]),
        _feeding(str(folder / "c"), "infer", _SCORES, [8, 8, 4]),
        _feeding(str(folder / "d"), "eval", [], []),
    ],
    hints=[
        "evaluate and predict stop when the data ends. And only their order ties predictions "
        "to records.",
        "Put shuffle and repeat under: if mode == estimator.ModeKeys.TRAIN.",
    ],
    starter=score_input_fn_starter,
    observe=_fed,
    diagnose=_feeding_faults,
    errors={r"has no attribute 'estimator'|'ModeKeys\w*' has no attribute": _MODES},
)


def baseline_model_fn(
    features: dict,
    labels: tf.Tensor,
    mode: str,
) -> estimator.EstimatorSpec:
    guess = features["yesterday"]
    if mode == estimator.ModeKeys.PREDICT:
        return estimator.EstimatorSpec(mode, predictions={"today": guess})
    loss = tf.reduce_mean(tf.square(labels - guess))
    metrics = {"mae": tf.compat.v1.metrics.mean_absolute_error(labels, guess)}
    return estimator.EstimatorSpec(mode, loss=loss, eval_metric_ops=metrics)


def _run_spec(answer: Answer, mode: str, yesterday: list[float], today: Any) -> dict[str, Any]:
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        labels = None if today is None else tf.constant(today, tf.float32)
        spec = answer({"yesterday": tf.constant(yesterday, tf.float32)}, labels, mode)
        expect(spec, estimator.EstimatorSpec, "an EstimatorSpec")
        if spec.mode != mode:
            raise Unexpected(f"a spec for mode {spec.mode!r}", f"The mode is {mode!r}. {_MODES}")
        if mode == estimator.ModeKeys.PREDICT:
            return session.run(expect(spec.predictions, dict, 'predictions={"today": ...}'))
        session.run(tf.compat.v1.local_variables_initializer())
        session.run([update for _, update in spec.eval_metric_ops.values()])
        values = {name: value for name, (value, _) in spec.eval_metric_ops.items()}
        return session.run({"loss": spec.loss} | values)


def _forecast(mode: str, yesterday: list[float], labels: Any, **expected: Any) -> Case:
    facts = Facts({key: np.array(value, np.float32) for key, value in expected.items()})
    given = f"mode {mode!r}, yesterday {yesterday}, labels {labels}"
    return Case((mode, yesterday, labels), facts, given)


def _forecast_faults(seen: Failure) -> Iterator[str]:
    _, yesterday, labels = seen.arguments
    if labels is None:
        return
    errors = np.subtract(labels, yesterday)
    squared = np.mean(errors**2)
    quantities = {
        "the mean squared error": squared,
        "the mean absolute error": np.mean(np.abs(errors)),
        "the sum of the squared errors": np.sum(errors**2),
        "the root of the mean squared error": np.sqrt(squared),
        "the mean of the errors, which are not squared": abs(np.mean(errors)),
        "the square of the mean error": np.mean(errors) ** 2,
    }
    if list(seen.got) == ["loss"]:
        yield 'The spec has no metric. "mae" goes into eval_metric_ops.'
    for key, wanted in [("loss", "the mean squared error"), ("mae", "the mean absolute error")]:
        for name, value in quantities.items():
            if name != wanted and key in seen.got and close(value, abs(seen.got[key])):
                yield f"The {key} equals {name}. It should be {wanted}."


WRITE = Exercise(
    "07.2",
    baseline_model_fn,
    lambda _: [
        _forecast("infer", [3.0, -1.5], None, today=[3.0, -1.5]),
        _forecast("eval", [1.0, 9.0, 4.0], [2.0, 2.0, 3.0], loss=17.0, mae=3.0),
        _forecast("eval", [-4.0], [6.0], loss=100.0, mae=10.0),
        _forecast("infer", [0.0], None, today=[0.0]),
    ],
    hints=[
        "In PREDICT mode labels is None, so return before you compute a loss.",
        'PREDICT needs EstimatorSpec(mode, predictions={"today": ...}). EVAL needs loss=... and '
        'eval_metric_ops={"mae": tf.compat.v1.metrics.mean_absolute_error(labels, guess)}.',
    ],
    observe=_run_spec,
    diagnose=_forecast_faults,
    errors={
        r"None values not supported|NoneType|must not be None": (
            "The labels are used in PREDICT mode, where they are None. Return before the loss, "
            f"and check how you recognise the mode. {_MODES}"
        ),
        r"None instead of an EstimatorSpec": f"No branch returns a spec in this mode. {_MODES}",
        r"predictions\S* must be Tensor, given: \{": 'Predict the tensor features["yesterday"].',
        r"Missing loss": "A spec for EVAL needs loss=, even if it has predictions.",
        r"Missing predictions": "A spec for PREDICT needs predictions=.",
        r"loss must be Tensor, given: \(": (
            "The loss is a pair, as a metric is. Compute a plain tensor, with tf.reduce_mean."
        ),
        r"Loss must be scalar": "The loss is one number. Take the mean, with tf.reduce_mean.",
        r"eval_metric_ops must be a dict": 'The metric needs its name: {"mae": ...}.',
        r"eval_metric_ops must be|Values of eval_metric_ops": (
            "A metric is the whole (value, update) pair that tf.compat.v1.metrics gives."
        ),
        r"unexpected keyword argument 'metrics'": "That argument is called eval_metric_ops.",
        r"has no attribute 'estimator'|'ModeKeys\w*' has no attribute": (
            "Use the lesson's estimator.EstimatorSpec. " + _MODES
        ),
    },
)


def dropout_layer(x: tf.Tensor, mode: str, params: dict) -> tf.Tensor:
    if mode == estimator.ModeKeys.TRAIN:
        return tf.nn.dropout(x, rate=1 - params["keep"])
    return x


def dropout_layer_starter(x: tf.Tensor, mode: str, params: dict) -> tf.Tensor:
    if mode != estimator.ModeKeys.PREDICT:
        return tf.nn.dropout(x, rate=params["keep"])
    return x


def _kept(answer: Answer, mode: str, keep: float) -> Facts:
    values = np.linspace(1, 2, 20_000, dtype=np.float32)
    result = expect(answer(tf.constant(values), mode, {"keep": keep}), tf.Tensor, "a tensor")
    if result.shape != values.shape:
        raise Unexpected(f"a tensor of shape {result.shape}", "Dropout keeps the input's shape.")
    ratios = result.numpy() / values
    survivors = ratios[ratios != 0]
    return Facts(
        {
            "share kept": round(len(survivors) / len(values), 2),
            "survivors are multiplied by": round(float(survivors.mean()), 2) if ratios.any() else 0,
        }
    )


def _dropping(mode: str, keep: float, kept: float) -> Case:
    share = Between(kept - 0.02, kept + 0.02) if kept < 1 else 1.0
    expected = Facts({"share kept": share, "survivors are multiplied by": round(1 / kept, 2)})
    return Case((mode, keep), expected, f"20,000 values, mode {mode!r}, keep={keep}")


def _dropout_faults(seen: Failure) -> Iterator[str]:
    mode, keep = seen.arguments
    share, scale = seen.got.values()
    if mode != estimator.ModeKeys.TRAIN:
        if share < 1:
            yield f"Dropout is on in mode {mode!r}. It belongs to training alone."
        else:
            yield f"In mode {mode!r} the values are scaled. They should pass unchanged."
    elif share == 1 and keep < 1:
        yield f"Dropout is not switched on in training. {_MODES}"
    elif abs(share - (1 - keep)) <= 0.02:
        yield f"It keeps {share} and drops {keep}. A rate is the share that is dropped."
    elif abs(share - keep) > 0.02:
        yield f'It keeps {share} of the values, and params["keep"] is {keep}.'
    else:
        yield f"The survivors are scaled by {scale}. tf.nn.dropout scales them by 1 / keep itself."


REPAIR = Exercise(
    "07.3",
    dropout_layer,
    lambda _: [
        _dropping("train", 0.8, 0.8),
        _dropping("eval", 0.8, 1),
        _dropping("infer", 0.5, 1),
        _dropping("train", 0.4, 0.4),
        _dropping("train", 1.0, 1),
    ],
    hints=[
        "There are three modes, not two. And is rate the share that stays, or the share that goes?",
        'Drop only if mode == estimator.ModeKeys.TRAIN, with rate=1 - params["keep"].',
    ],
    starter=dropout_layer_starter,
    observe=_kept,
    diagnose=_dropout_faults,
    errors={
        r"keep_prob": "tf.nn.dropout takes rate, the share that is dropped, and has no keep_prob.",
        r"has no attribute 'estimator'|'ModeKeys\w*' has no attribute": _MODES,
    },
)
