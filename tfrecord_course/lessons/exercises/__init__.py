"""The exercises, one file a lesson, and the calls that a learner makes."""

from tfrecord_course.lessons.exercises._catalogue import find, in_file, in_lesson, lessons, load
from tfrecord_course.lessons.exercises._learner import check, hint, solution

__all__ = ["check", "find", "hint", "in_file", "in_lesson", "lessons", "load", "solution"]
