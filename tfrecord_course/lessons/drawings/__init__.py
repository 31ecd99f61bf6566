"""Drawings of mechanisms, made from a lesson's own data. Each takes a title and `alt` text."""

from tfrecord_course.lessons.drawings._boxes import box_formats, class_maps, scenes
from tfrecord_course.lessons.drawings._bytes import byte_map, deliveries, example_parts, varint
from tfrecord_course.lessons.drawings._classes import scores, weighted_rows
from tfrecord_course.lessons.drawings._files import file_index, two_passes
from tfrecord_course.lessons.drawings._models import (
    channels,
    convolution,
    dense,
    descent,
    fitted_lines,
    grid,
    tensors,
)
from tfrecord_course.lessons.drawings._photos import folder_peek, photo_records, split
from tfrecord_course.lessons.drawings._records import (
    example_tree,
    feature_vector,
    parsing,
    sequence_example,
    trip,
    uneven,
)
from tfrecord_course.lessons.drawings._sequences import attention, packed, tokens, windows
from tfrecord_course.lessons.drawings._streams import (
    batches,
    interleaving,
    padding,
    rectangles,
    shuffle_buffer,
    timeline,
    tracing,
)
from tfrecord_course.lessons.drawings._workers import mispairing, queues, service, shares

__all__ = [
    "attention",
    "batches",
    "box_formats",
    "byte_map",
    "channels",
    "class_maps",
    "convolution",
    "deliveries",
    "dense",
    "descent",
    "example_parts",
    "example_tree",
    "feature_vector",
    "file_index",
    "fitted_lines",
    "folder_peek",
    "grid",
    "interleaving",
    "mispairing",
    "packed",
    "padding",
    "parsing",
    "photo_records",
    "queues",
    "rectangles",
    "scenes",
    "scores",
    "sequence_example",
    "service",
    "shares",
    "shuffle_buffer",
    "split",
    "tensors",
    "timeline",
    "tokens",
    "tracing",
    "trip",
    "two_passes",
    "uneven",
    "varint",
    "weighted_rows",
    "windows",
]
