"""Run functions as processes of their own, cut off from the network."""

from tfrecord_course.lessons.processes._run import can_isolate, run

__all__ = ["can_isolate", "run"]
