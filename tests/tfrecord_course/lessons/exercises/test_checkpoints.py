"""A checkpoint's answer with one slip in it is told that slip, and other right ways pass."""

import re

import pytest

from tfrecord_course.lessons.exercises import check, find


def verdict(identifier, edits):
    exercise = find(identifier)
    source = exercise.solution_source
    for old, new in edits.items():
        assert old in source
        source = source.replace(old, new)
    return check(identifier, exercise.define(source))


@pytest.mark.parametrize(
    ("identifier", "edits", "cause"),
    [
        ("03.4", {', compression_type="GZIP"': ""}, "compressed"),
        ("03.4", {'"Rain"': '"rain"'}, "capital letters"),
        ("03.4", {'"Rain"': '"rain"', "!= -1": "!= -2"}, "Every rain is -1"),
        ("03.4", {"-1": "0"}, "Dry days"),
        ("03.4", {", default_value=-1": ""}, "needs a default_value"),
        ("03.4", {"!= -1": "!= -2"}, "still there"),
        ("03.4", {"[2]": "[]"}, "two values"),
        ("03.4", {".batch(3)": ""}, "Batch at the end"),
        ("03.4", {".batch(3)": ".batch(4)"}, "other batches"),
        ("03.4", {'(row["wind_xy"], row["Rain"])': "row"}, "tuple"),
        ("05.4", {"ImageOps.exif_transpose(photo)": "photo"}, "exif_transpose"),
        ("05.4", {"except OSError": "except KeyError"}, "not a photo"),
        ("05.4", {"folder.iterdir()": 'folder.glob("*.jpg")'}, "whatever its suffix"),
        ("05.4", {"classes.index": "sorted(classes).index"}, "order in which"),
        ("05.4", {'file.name.split(".")[0]': "file.parent.name"}, "file's name"),
        ("05.4", {" / 255": ""}, "up to 255"),
        ("05.4", {".shuffle(500)": ""}, "same batches"),
        ("05.4", {".shuffle(500)": "", ".batch(8)": ".batch(8).shuffle(9)"}, "before you batch"),
        ("05.4", {"[32, 32]": "[48, 48]"}, r"\[32, 32\]"),
        ("06.4", {", padding_values=tf.constant(-1, tf.int64)": ""}, "not -1"),
        ("06.4", {"tf.constant(-1, tf.int64)": "-1"}, "tf.int64"),
        ("06.4", {"[:6]": ""}, "not cut"),
        ("06.4", {"> 0": ">= 0"}, "without notes"),
        ("06.4", {"!= -1": "> 0"}, "0 included"),
        (
            "06.4",
            {"tf.constant(-1, tf.int64)": '{"notes": tf.constant(-1, tf.int64)}'},
            "every part",
        ),
    ],
)
def test_a_slip_is_named(identifier, edits, cause):
    result = verdict(identifier, edits)
    assert re.search(f"(?si)Likely cause.*{cause}", result.detail), result


@pytest.mark.parametrize(
    ("identifier", "edits"),
    [
        ("03.4", {"default_value=-1": "default_value=-9", "!= -1": ">= 0"}),
        ("05.4", {'"JPEG", quality=90': '"PNG"', "decode_jpeg": "decode_png"}),
        ("05.4", {", quality=90": "", "[32, 32])": "[32, 32], antialias=True)"}),
        ("05.4", {"upright.save": "upright.resize((32, 32)).save"}),
        ("06.4", {"!= -1": ">= 0"}),
    ],
)
def test_another_right_way_passes(identifier, edits):
    result = verdict(identifier, edits)
    assert result.status == "passed", result
