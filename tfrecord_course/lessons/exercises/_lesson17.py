"""The stages of 17_project. Each has small data of its own, so none needs an earlier answer."""

from tfrecord_course.lessons.exercises._project_reading import MODEL, PIPELINE
from tfrecord_course.lessons.exercises._project_rows import CLEAN, SPLIT
from tfrecord_course.lessons.exercises._project_writing import ENCODE, SHARD

__all__ = ["CLEAN", "ENCODE", "MODEL", "PIPELINE", "SHARD", "SPLIT"]
