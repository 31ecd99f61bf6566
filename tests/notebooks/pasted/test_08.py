"""Lesson 08's two libraries agree, also when the records do not fill their batches."""

from collections.abc import Callable

import pytest
import tensorflow as tf


@pytest.mark.parametrize("tuned", [False, True])
@pytest.mark.parametrize(("count", "sizes"), [(0, []), (257, [250, 7])])
def test_each_pipeline_gives_every_record_once(paste, tmp_path, count, sizes, tuned):
    lesson = paste(
        "08", "drain", "with_queues", "with_dataset", tf1=tf.compat.v1, Callable=Callable
    )
    path = str(tmp_path / "records")
    with tf.io.TFRecordWriter(path) as writer:
        for number in range(count):
            writer.write(b"%d" % number)
    for pipeline in (lesson.with_queues, lesson.with_dataset):
        batches = pipeline(path, lambda found: {"id": tf.strings.to_number(found)}, tuned)
        assert [len(batch["id"]) for batch in batches] == sizes
        assert sorted(n for batch in batches for n in batch["id"]) == list(range(count))
