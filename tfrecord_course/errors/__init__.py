"""Known messages and their causes: the data in `catalogue/`, and one look-up."""

from tfrecord_course.errors._catalogue import Cause, Entry, Kind, kinds
from tfrecord_course.errors._explain import Explanation, explain
from tfrecord_course.errors._pages import index, page

__all__ = ["Cause", "Entry", "Explanation", "Kind", "explain", "index", "kinds", "page"]
