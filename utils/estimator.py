"""`load()` returns what used to be `tf.estimator`."""

from tfrecord_course.lessons.estimator import load

__all__ = ["load"]
