"""The notebooks in other forms: handouts for a hosted service, slides, and pages to read."""

from tfrecord_course.classroom.publishing._handout import write_handouts
from tfrecord_course.classroom.publishing._hints import with_hints
from tfrecord_course.classroom.publishing._slides import deck

__all__ = ["deck", "with_hints", "write_handouts"]
