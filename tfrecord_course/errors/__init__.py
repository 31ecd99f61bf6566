"""Known messages and their causes: the data in `catalogue/`, and one look-up."""

from tfrecord_course.errors._boxes import Advice
from tfrecord_course.errors._catalogue import Cause, Entry, Kind, Section, kinds
from tfrecord_course.errors._explain import Explanation, explain
from tfrecord_course.errors._pages import index, page

__all__ = [
    "Advice",
    "Cause",
    "Entry",
    "Explanation",
    "Kind",
    "Section",
    "explain",
    "index",
    "kinds",
    "page",
]
