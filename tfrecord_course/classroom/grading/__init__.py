"""Learners' notebooks in, sheets and feedback out."""

from tfrecord_course.classroom.grading._answers import answer_cells, clean_lesson
from tfrecord_course.classroom.grading._grading import grade
from tfrecord_course.classroom.grading._progress import progress

__all__ = ["answer_cells", "clean_lesson", "grade", "progress"]
