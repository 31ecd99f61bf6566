"""What an exercise is, and how an answer is judged."""

from tfrecord_course.lessons.checker._compare import (
    Between,
    Facts,
    Unexpected,
    close,
    expect,
    plain,
)
from tfrecord_course.lessons.checker._exercise import Answer, Case, Exercise, Failure
from tfrecord_course.lessons.checker._files import exercises_in
from tfrecord_course.lessons.checker._judge import fingerprint, judge
from tfrecord_course.lessons.checker._result import Result, Status, shown
from tfrecord_course.lessons.checker._symptoms import of_items

__all__ = [
    "Answer",
    "Between",
    "Case",
    "Exercise",
    "Facts",
    "Failure",
    "Result",
    "Status",
    "Unexpected",
    "close",
    "exercises_in",
    "expect",
    "fingerprint",
    "judge",
    "of_items",
    "plain",
    "shown",
]
