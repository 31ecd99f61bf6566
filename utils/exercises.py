"""Exercises that check themselves: `check`, `hint` and `solution`. `load` adds a teacher's own."""

from tfrecord_course.lessons.checker import Case, Exercise, Result
from tfrecord_course.lessons.exercises import check, hint, load, solution

__all__ = ["Case", "Exercise", "Result", "check", "hint", "load", "solution"]
