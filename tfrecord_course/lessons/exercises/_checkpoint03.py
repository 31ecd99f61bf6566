"""The checkpoint of lesson 03: a whole pipeline, written into an empty cell."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf

from tfrecord_course.lessons import sample_files
from tfrecord_course.lessons.checker import (
    Case,
    Exercise,
    Failure,
)
from tfrecord_course.lessons.exercises._fixtures import ENDLESS, IN_MAP_ERRORS, batches_of


def load_weather(paths: list[str]) -> tf.data.Dataset:
    spec = {
        "wind_xy": tf.io.FixedLenFeature([2], tf.float32),
        "Rain": tf.io.FixedLenFeature([], tf.int64, default_value=-1),
    }
    records = tf.data.TFRecordDataset(paths, compression_type="GZIP")
    rows = records.map(lambda record: tf.io.parse_single_example(record, spec))
    measured = rows.filter(lambda row: row["Rain"] != -1)
    return measured.map(lambda row: (row["wind_xy"], row["Rain"])).batch(3)


def _weather(folder: Path, shards: list[list[int | None]], special: str = "") -> Case:
    days = [
        [(rain, [n + 0.5, place - n]) for n, rain in enumerate(s)] for place, s in enumerate(shards)
    ]
    kept = [day for shard in days for day in shard if day[0] is not None]
    expected = [
        (
            np.array([wind for _, wind in kept[start : start + 3]], np.float32),
            np.array([rain for rain, _ in kept[start : start + 3]], np.int64),
        )
        for start in range(0, len(kept), 3)
    ]
    given = f"shards whose days have this rain (None: not measured): {shards}"
    return Case((sample_files.write_weather(folder, days),), expected, given, special)


def _weather_faults(seen: Failure) -> Iterator[str]:
    right = [int(rain) for _, rains in seen.expected for rain in rains]
    if not seen.got:
        yield (
            "No day is left. A misspelt name with a default is missing from every record, so "
            "the filter drops them all. Look at the names in a record: capital letters count."
        )
        return
    first, second = seen.got[0]
    if first.dtype == np.int64 and second.dtype == np.float32:
        yield "The pair is the wrong way round. The wind comes first."
        return
    if second.ndim != 1:
        advice = "Batch at the end." if second.ndim == 0 else "Its spec has the shape []."
        yield f"The rain has the shape {second.shape}, and not one value for each day. {advice}"
        return
    got = [int(rain) for _, rains in seen.got for rain in rains]
    if len(set(got)) == 1 < len(set(right)):
        yield (
            f"Every rain is {got[0]}, so the default stands in every time. Look at the names in "
            "a record: capital letters count."
        )
    elif len(got) > len(right):
        yield "Days whose rain was not measured are still there. Drop them with filter."
    elif got == [rain for rain in right if rain] != right:
        yield "Dry days are dropped too. 0 is a real value, so let the default be -1."
    elif got == right and [len(r) for _, r in seen.got] != [len(r) for _, r in seen.expected]:
        yield "The right days are there, in other batches. Filter first, and then batch(3)."
    elif got != right and sorted(got) == sorted(right):
        yield "The days are in another order. Do not shuffle."
    elif got != right and got == right[: len(got)]:
        yield "The last days are missing. Read all the files, and keep a short last batch."


CHECKPOINT = Exercise(
    "03.4",
    load_weather,
    lambda folder: [
        _weather(folder / "a", [[4, None, 2, 9], [1, 6, None, 3, 8]]),
        _weather(folder / "b", [[0, 5], [None], [0, None, 0, 2]], "dry days, and three shards"),
        _weather(folder / "c", [[None, None]], "no rain was measured at all"),
    ],
    hints=[
        "Look before you write. The names end in .gz, so TFRecordDataset needs compression_type. "
        "Take its first record, and print tf.train.Example.FromString(record.numpy()).",
        "Five steps: read the files, map a parser, filter, map each row to a pair, and batch. "
        "Try them one at a time outside a function, and look at next(iter(...)) after each.",
        'The spec has "wind_xy", of shape [2], and "Rain". Give the rain the default -1, since 0 '
        "is a real value, and keep the rows in which it is not -1.",
    ],
    observe=lambda answer, paths: batches_of(answer(paths), "wind", "rain"),
    diagnose=_weather_faults,
    errors={
        r"corrupted record at 0": 'The files are compressed. Pass compression_type="GZIP".',
        r"Feature: Rain .*could not be found": "Some days have no rain. It needs a default_value.",
        r"could not be found": "No record has that name. Print a record, and copy its names.",
        r"Data types don't match": "The wind is in a float_list, and the rain in an int64_list.",
        r"Key: wind_xy.*Can't parse": "The wind has two values, so its shape is [2].",
        r"`predicate` must return|predicate.*scalar": (
            "filter needs one true or false for each element. Filter single rows, and then batch."
        ),
        **ENDLESS,
        **IN_MAP_ERRORS,
    },
    checkpoint=True,
)
