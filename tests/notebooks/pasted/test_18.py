"""Lesson 18's functions on other data, and what its prose claims."""

import hashlib
import os
from collections import Counter

import numpy as np
import pytest
import tensorflow as tf

from tfrecord_course.pipelines import examine

Dataset = tf.data.Dataset


@pytest.fixture
def patterns(tmp_path):
    """Three classes of very different sizes, in two shards each."""
    for label, size in enumerate([300, 40, 9]):
        for day in range(2):
            with tf.io.TFRecordWriter(str(tmp_path / f"class-{label}-{day}")) as writer:
                for number in range(size):
                    example = tf.train.Example()
                    feature = example.features.feature
                    feature["id"].bytes_list.value.append(b"%d %d %d" % (label, day, number))
                    pixels = np.random.default_rng([label, day, number]).bytes(784)
                    feature["pixels"].bytes_list.value.append(pixels)
                    feature["label"].int64_list.value.append(label)
                    writer.write(example.SerializeToString())
    return [str(tmp_path / f"class-{label}-*") for label in range(3)]


def test_the_whole_pipeline_is_balanced_and_has_no_leak(paste, patterns, tmp_path):
    lesson = paste("18", "parse", "side", "balanced_batches")
    train = lesson.balanced_batches(patterns).take(60)
    held = lesson.side(str(tmp_path / "class-*"), training=False).batch(50).map(lesson.parse)
    seen = Counter(np.concatenate([labels for _, labels in train]).tolist())
    assert sorted(seen) == [0, 1, 2] and min(seen.values()) > 480  # of 640
    trained, judged = (
        {x.tobytes() for x, _ in d.unbatch().as_numpy_iterator()} for d in (train, held)
    )
    assert judged and not trained & judged
    assert examine(train, held, seconds=3600).findings == ()


def test_a_caches_name_follows_its_files_and_its_version(paste, tmp_path):
    cache_name = paste("18", "cache_name", os=os, hashlib=hashlib).cache_name
    one, two = paths = [str(tmp_path / name) for name in "ab"]
    for name in "ab":
        (tmp_path / name).write_text("old")
    names = [cache_name(paths, 1), cache_name(paths, 2), cache_name([one], 1)]
    assert cache_name([two, one], 1) == names[0]
    os.utime(two, (0, 0))
    assert len({*names, cache_name(paths, 1)}) == 4


def test_take_starts_each_epoch_from_the_top_of_the_sources():
    sources = [Dataset.range(1000).shuffle(10).repeat(), Dataset.range(-5, 0).repeat()]
    epoch = Dataset.sample_from_datasets(sources).take(100)
    assert max(max(epoch.as_numpy_iterator()) for _ in range(5)) < 110
