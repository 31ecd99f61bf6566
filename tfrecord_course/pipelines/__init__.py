"""Examine a `tf.data` pipeline for the faults that raise no error."""

import math
from numbers import Real
from typing import Any

from tfrecord_course.pipelines._report import Finding, Report, Step

__all__ = ["Finding", "Report", "Step", "examine"]


def examine(train: Any, validation: Any = None, *, seconds: float = 20) -> Report:
    """Draw a training pipeline, and report the faults that its steps or its rows prove.

    Give it the datasets as `fit` would get them. It reads copies, for about `seconds` at most.
    """
    if not isinstance(seconds, Real) or not 0 < seconds < math.inf:
        raise ValueError(f"seconds must be a number above 0, not {seconds!r}.")
    from tfrecord_course.pipelines import _examination  # imports TensorFlow

    return _examination.run(train, validation, seconds)
