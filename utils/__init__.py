"""The course's stagehand. Importing it does not import TensorFlow: `setup()` must come first."""

from utils.messages import raises, show_log
from utils.runtime import setup

__all__ = ["raises", "setup", "show_log"]
