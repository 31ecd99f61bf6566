"""Lesson 10's code on other data."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.tsl.profiler.protobuf.xplane_pb2 import XSpace

NUMBERS = [f"number_{n}" for n in range(12)]


@pytest.mark.parametrize("shape", [(7, 5, 1), (101, 33, 3)], ids=["grey", "colour"])
def test_any_photo_is_decoded_to_one_shape(shape, paste):
    jpeg = tf.io.encode_jpeg(np.full(shape, 200, np.uint8))
    row = paste("10", "decode").decode({"image": jpeg, "label": 3})
    assert row["image"].shape == (96, 96, 3) and row["label"] == 3
    np.testing.assert_allclose(row["image"], 200, atol=1)


def test_the_three_spellings_make_the_same_bytes_row_after_row(paste):
    lesson = paste("10", "nested", "appended", "template", "slots", "reused", NUMBERS=NUMBERS)
    ways = (lesson.nested, lesson.appended, lesson.reused)
    for row in (list(range(12)), [0.0] * 12, [np.nan, -np.inf] * 6):
        assert len({way(row).SerializeToString(deterministic=True) for way in ways}) == 1
    for way in ways:
        with pytest.raises(ValueError, match="zip"):
            way([1.0] * 11)


def test_the_newest_profile_is_added_up_over_devices_and_threads(paste, tmp_path):
    for run, picoseconds in [("2026_01_09", 5 * 10**9), ("2026_01_10", 10**9)]:
        notes = XSpace()
        for number in (1, 2):  # each device numbers the names in its own way
            device = notes.planes.add()
            device.event_metadata[number].name = "scope/node:DecodePng"
            for _ in range(3):
                device.lines.add().events.add(metadata_id=number, duration_ps=picoseconds)
        (tmp_path / run).mkdir()
        (tmp_path / run / "host.xplane.pb").write_bytes(notes.SerializeToString())
    lesson = paste("10", "milliseconds", Counter=Counter, Path=Path, XSpace=XSpace)
    assert lesson.milliseconds(tmp_path) == {"DecodePng": 6}
