"""The cheat sheet's code, on other rows and other images."""

import numpy as np
import pytest
import tensorflow as tf

NAMES = ["encode", "spec", "parse_one", "held_out", "decode", "augment", "shared", "pattern"]
NAMES += ["files", "records", "AUTO", "seeds", "train_rows", "valid_rows"]


@pytest.fixture
def sheet(paste, tmp_path):
    """90 black or white pictures of many shapes, three from each nest, with two labels."""
    encode = paste("cheat_sheet", "encode").encode
    for shard in range(3):
        with tf.io.TFRecordWriter(str(tmp_path / f"birds-{shard}.tfrecord")) as writer:
            for n in range(30):
                pixels = np.full((1 + n, 71, [1, 3, 4][shard]), 255 * (n % 2), np.uint8)
                png = tf.io.encode_png(pixels).numpy()
                writer.write(encode(f"둥지 {n}", n % 2, None if n else 0.0, [7] * shard, png))
    return paste("cheat_sheet", *NAMES, folder=str(tmp_path))


def test_a_gap_is_not_a_zero_and_a_list_may_be_empty(sheet):
    rows = tf.io.parse_example(next(iter(sheet.records.batch(2))), sheet.spec)
    assert rows["mass"].numpy().tolist() == [0, -1] and rows["ids"].to_list() == [[], []]


def test_the_split_keeps_groups_together_and_the_check_notices_one_that_does_not(sheet):
    train, valid = (
        [row["nest"] for row in rows.as_numpy_iterator()]
        for rows in (sheet.train_rows, sheet.valid_rows)
    )
    assert len(train) + len(valid) == 90 and valid and not set(train) & set(valid)
    assert sheet.shared(sheet.train_rows, sheet.valid_rows) == set()
    leaky = sheet.train_rows.concatenate(sheet.valid_rows.take(1))
    assert sheet.shared(leaky, sheet.valid_rows) == {valid[0]}


def test_augmented_pixels_stay_in_range_and_are_new_in_each_epoch(sheet):
    pairs = sheet.records.map(sheet.parse_one).map(sheet.decode)
    batches = tf.data.Dataset.zip(pairs, sheet.seeds).map(sheet.augment).batch(32)
    (pixels, labels), (again, _) = (
        map(np.concatenate, zip(*batches, strict=True)) for _ in range(2)
    )
    assert pixels.shape == (90, 64, 64, 3) and (pixels.min(), pixels.max()) == (0, 1)
    assert np.array_equal(pixels.mean(axis=(1, 2, 3)).round(), labels)
    assert not np.array_equal(pixels, again)
