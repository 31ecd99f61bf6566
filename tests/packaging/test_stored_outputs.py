"""What commit bc8f5ba wrote still opens, whole. released/make.py says how it was made."""

import csv
import json
import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest
import tensorflow as tf

from tfrecord_course import cli, records, tables
from tfrecord_course.lessons import exercises
from utils.exercises import check

STORED = Path(__file__).parent / "released"
MADE = runpy.run_path(str(STORED / "make.py"))
ANSWERS = json.loads((STORED / "answers.json").read_text())
# Commit 5950946 shipped today's solutions, but for this one.
ANSWERS["15.3"] = """def batch_numbers(step, count, size):
    epoch, place = divmod(step, (count + size - 1) // size)
    order = np.random.default_rng(epoch).permutation(count)
    return order[place * size : (place + 1) * size].tolist()
"""

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_shards(compression):
    folder = STORED / f"shards{compression}".lower()
    found = records.describe(folder)
    assert (records.verify(folder), found.compression, len(found.files)) == (10, compression, 2)
    dataset = tf.data.TFRecordDataset(list(map(str, found.files)), compression)
    assert list(dataset.as_numpy_iterator()) == MADE["PAYLOADS"]


def test_the_same_payloads_give_the_same_files(tmp_path):
    records.write_shards(MADE["PAYLOADS"], tmp_path / "out", shard_bytes=150)
    for path in (STORED / "shards").iterdir():
        assert (tmp_path / "out" / path.name).read_bytes() == path.read_bytes()


def test_a_table():
    pd.testing.assert_frame_equal(tables.read_back(STORED / "table"), MADE["table"]())
    (batch,) = records.load(STORED / "table", 3)
    assert batch["double"].numpy().tolist() == [0.1, 1e300, -2.5]
    assert batch["id"].numpy().tolist() == [0, 1, 2**64 - 1]
    assert batch["count_missing"].numpy().tolist() == [0, 1, 0]
    assert batch["steps"].to_list() == [[1, 2], [], [3]]


def test_photos():
    assert records.verify(STORED / "photos") == 4
    for fold in (0, 1):
        rows = list(records.load(STORED / "photos", 4, folds=[fold]).unbatch().as_numpy_iterator())
        assert sorted((row["fold"], row["label"]) for row in rows) == [(fold, 0), (fold, 1)]
        for row in rows:
            name, colour = list(MADE["COLOURS"].items())[row["label"]]
            assert row["image_name"].decode() == f"{name}/{row['width']}.png"
            pixels = tf.io.decode_image(row["image"], channels=3).numpy()
            assert pixels.tolist() == [[list(colour)] * row["width"]] * row["height"]
    for pixels, label in records.load(STORED / "photos", 3, (2, 2), pairs=True).unbatch():
        assert pixels.numpy().tolist() == [[list(list(MADE["COLOURS"].values())[label])] * 2] * 2


@pytest.mark.parametrize("name", ["shards", "table", "photos"])
def test_it_is_still_known_as_ours_and_can_be_replaced(tmp_path, name):
    out = shutil.copytree(STORED / name, tmp_path / name)
    records.write_shards([b"new"], out)
    assert records.verify(out) == 1


def test_an_answered_notebook_passes(tmp_path):
    (tmp_path / "class/learner").mkdir(parents=True)
    shutil.copy(STORED / "answered_01.json", tmp_path / "class/learner/01_features.ipynb")
    assert cli.main(["grade", str(tmp_path / "class"), "--out", str(tmp_path / "marks.csv")]) == 0
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        marks = {row["exercise"]: row["status"] for row in csv.DictReader(file)}
    assert [marks[f"01.{number}"] for number in (1, 2, 3)] == ["passed"] * 3


@pytest.mark.parametrize("exercise", ANSWERS)
def test_an_answer_that_was_right_passes(exercise):
    result = check(exercise, exercises.find(exercise).define(ANSWERS[exercise]))
    assert result.status == "passed", result
