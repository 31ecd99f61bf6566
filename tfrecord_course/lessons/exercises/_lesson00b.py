"""The exercise for 00b_primer."""

from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from tfrecord_course.lessons.checker import Case, Exercise, Failure, close
from tfrecord_course.lessons.exercises._fixtures import IN_MAP_ERRORS, mapped, mixes


def mean_kilograms(grams: tf.Tensor) -> tf.Tensor:
    kilograms = tf.cast(grams, tf.float32) / 1000
    return tf.reduce_mean(kilograms, axis=1)


def _mean_faults(seen: Failure) -> Iterator[str]:
    grams = seen.arguments[0].numpy()
    if seen.got.shape == ():
        yield "That is one mean for the whole table. Give reduce_mean an axis."
    elif seen.got.shape == grams.shape[1:] != seen.expected.shape:
        yield "That is a mean for each day. The axis that you name is the one that disappears."
    elif seen.got.shape != seen.expected.shape:
        return
    elif np.allclose(seen.got, grams.mean(axis=1), atol=1):
        yield "The means are still in grams. Divide by 1000."
    elif seen.got.dtype == np.float64:
        yield "Dividing whole numbers gives float64. Cast to tf.float32 first."
    elif close(seen.got, grams.sum(axis=1) // grams.shape[1] / 1000):
        yield "The mean of whole numbers is cut to a whole number. Cast before you take it."


WRITE = Exercise(
    "00b.1",
    mean_kilograms,
    lambda _: [
        Case((tf.constant(grams),), np.array(means, np.float32), special=special)
        for grams, means, special in [
            ([[3000, 3100, 3500], [4000, 4300, 4300]], [3.2, 4.2], ""),
            ([[900, 901], [120, 125], [7, 8]], [0.9005, 0.1225, 0.0075], "means with a fraction"),
        ]
    ],
    hints=[
        "Three steps: make floats of the whole numbers, divide, and take a mean along one axis.",
        "tf.cast(grams, tf.float32) / 1000 gives kilograms. Then tf.reduce_mean, with axis=1.",
    ],
    observe=mapped,
    diagnose=_mean_faults,
    errors={
        mixes("int32"): "Whole numbers meet floats. Cast to tf.float32 first.",
        **IN_MAP_ERRORS,
    },
)
