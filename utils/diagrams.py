"""Another name for `tfrecord_course.lessons.drawings`."""

from tfrecord_course.lessons.drawings import *  # noqa: F403
