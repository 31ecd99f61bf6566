"""The course's stagehand. Importing it does not import TensorFlow: `setup()` must come first."""

from tfrecord_course.errors import explain
from tfrecord_course.pipelines import examine
from utils.messages import raises
from utils.runtime import setup

__all__ = ["examine", "explain", "raises", "setup"]
