"""The checkpoint of lesson 06: a whole pipeline, written into an empty cell."""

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


def load_songs(paths: list[str]) -> tf.data.Dataset:
    spec = {
        "notes": tf.io.RaggedFeature(tf.int64),
        "bird": tf.io.FixedLenFeature([], tf.int64),
    }

    def parse(record: tf.Tensor) -> dict[str, tf.Tensor]:
        row = tf.io.parse_single_example(record, spec)
        return {"notes": row["notes"][:6], "bird": row["bird"]}

    songs = tf.data.TFRecordDataset(paths).map(parse)
    songs = songs.filter(lambda song: tf.size(song["notes"]) > 0)
    batches = songs.padded_batch(2, padding_values=tf.constant(-1, tf.int64))
    return batches.map(lambda b: (b["notes"], b["notes"] != -1, b["bird"]))


def _songs(folder: Path, shards: list[list[list[int]]], special: str = "") -> Case:
    labelled = [[(notes, sum(notes) % 5) for notes in shard] for shard in shards]
    kept = [(notes[:6], bird) for shard in labelled for notes, bird in shard if notes]
    expected = []
    for start in range(0, len(kept), 2):
        songs, birds = zip(*kept[start : start + 2], strict=True)
        width = max(map(len, songs))
        notes = np.array([song + [-1] * (width - len(song)) for song in songs], np.int64)
        expected.append((notes, notes != -1, np.array(birds, np.int64)))
    given = f"shards that hold these songs: {shards}"
    return Case((sample_files.write_songs(folder, labelled),), expected, given, special)


def _song_faults(seen: Failure) -> Iterator[str]:
    if not seen.got:
        yield "No song is left. A misspelt RaggedFeature is empty in every record."
        return
    if seen.got[0][0].ndim != 2:
        yield "The notes are not a batch of rows. Use padded_batch(2), once."
        return
    if any(mask.dtype != bool for _, mask, _ in seen.got):
        yield "The second part should be the mask, of true and false."
        return
    rows = [
        (row, mask) for notes, masks, _ in seen.got for row, mask in zip(notes, masks, strict=True)
    ]
    right = [row[row != -1].tolist() for notes, _, _ in seen.expected for row in notes]
    if len(rows) > len(right):
        yield "A song without notes is still there. Filter by tf.size, before you batch."
    elif len(rows) < len(right):
        yield "Songs are missing. Read all the files, and keep a short last batch."
    elif max(len(row) for row, _ in rows) > 6:
        yield "A long song is not cut. Keep notes[:6], before you batch."
    elif any(
        -1 not in row and len(row) > len(song) for (row, _), song in zip(rows, right, strict=True)
    ):
        yield "The padding is not -1. Since 0 is a real note, give padded_batch padding_values."
    elif any(not np.array_equal(mask, row != -1) for row, mask in rows):
        yield "The mask should be true at every real note, 0 included, and false at each -1."
    elif len(seen.got) != len(seen.expected):
        yield "The batches should hold two songs each."
    elif [n.shape for n, _, _ in seen.got] != [n.shape for n, _, _ in seen.expected]:
        yield "Each batch should be only as wide as its own longest song."


CHECKPOINT = Exercise(
    "06.4",
    load_songs,
    lambda folder: [
        _songs(folder / "a", [[[3, 1, 4], [2], [6, 5]], [[9, 2, 6, 5], [8]]]),
        _songs(folder / "b", [[[0, 0], [7, 0, 0, 0]], [[0]]], "the note 0"),
        _songs(folder / "c", [[[], list(range(9)), [], [4]]], "empty songs, and a long one"),
    ],
    hints=[
        "Five steps: read the files, map a parser that also cuts, filter, padded_batch, and a "
        "last map that adds the mask. Try them one at a time, and look at each result.",
        "The notes need a RaggedFeature, and notes[:6] cuts them. tf.size counts them.",
        "The notes are int64, so pad with tf.constant(-1, tf.int64). One such value will do for "
        "all the parts. After that, the mask is notes != -1.",
    ],
    observe=lambda answer, paths: batches_of(answer(paths), "notes", "mask", "bird"),
    diagnose=_song_faults,
    errors={
        r"[Pp]adding value should be|dtype int(32|64) for Tensor with dtype|does not match type": (
            "A padding value has its part's dtype. Write tf.constant(-1, tf.int64) for the notes "
            "and the bird, and add the mask after the padding."
        ),
        r"same (sequence|nested|structure)|shallow structure|shallow_tree|don't have the same": (
            "padding_values mirrors an element, with a value for every part, the bird's too."
        ),
        r"Cannot batch tensors with different shapes": "batch does not pad. Use padded_batch.",
        r"smaller size": "padded_batch never cuts. Keep notes[:6] first.",
        r"Key: notes.*Can't parse|Feature: notes": "The notes vary in number: use RaggedFeature.",
        r"takes \d positional arguments? but \d were given": (
            "When an element is a tuple, map and filter pass each part as an argument of its own."
        ),
        **ENDLESS,
        **IN_MAP_ERRORS,
    },
    checkpoint=True,
)
