"""Another name for `tfrecord_course.lessons.processes`."""

from tfrecord_course.lessons.processes import *  # noqa: F403
