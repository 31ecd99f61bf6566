"""Lesson 14's functions, on sequences and signals of other shapes."""

from collections.abc import Iterable, Iterator

import keras
import numpy as np
import pytest
import tensorflow as tf

from tfrecord_course.lessons import exercises


@pytest.fixture
def lesson(paste):
    names = ["fill_rows", "pack", "same_segment", "cut", "pieces"]
    return paste("14", *names, Iterable=Iterable, Iterator=Iterator)


@pytest.mark.parametrize("lengths", [[], [7], [7, 7], [1, 6, 0, 3, 5, 1, 1, 7, 2]])
def test_packing_loses_nothing_and_the_mask_joins_only_a_sequence(lesson, lengths):
    sequences = [[number + 1] * length for number, length in enumerate(lengths)]
    rows = [lesson.pack(row, 7) for row in lesson.fill_rows(iter(sequences), 7)]
    ids, segments, positions = (
        np.array([row[key] for row in rows]).reshape(len(rows), 7)
        for key in ("ids", "segments", "positions")
    )
    assert ids[segments > 0].tolist() == sum(sequences, [])
    assert positions[segments > 0].tolist() == [p for length in lengths for p in range(length)]
    assert np.array_equal(lesson.same_segment(segments), ids[:, :, None] == ids[:, None, :])


def test_a_sequence_longer_than_a_row_is_refused(lesson):
    with pytest.raises(ValueError, match="8 ids do not fit"):
        list(lesson.fill_rows([[1] * 8], 7))


@pytest.mark.parametrize("channels", [(), (1,), (3,), (40,)])
def test_windows_run_along_time_and_stay_in_their_recording(lesson, channels):
    random = np.random.default_rng(0)
    recordings = [random.random((length, *channels)) for length in (23, 0, 4, 5, 11)]
    spec = tf.TensorSpec([None, *channels], tf.float64)
    stored = tf.data.Dataset.from_generator(lambda: recordings, output_signature=spec)
    windows = stored.flat_map(lambda recording: lesson.cut(recording, 5, 3))
    expected = [r[start : start + 5] for r in recordings for start in range(0, len(r) - 4, 3)]
    for _ in range(2):
        np.testing.assert_array_equal(list(windows), expected)


@pytest.mark.parametrize("step", [1, 3, 6])
@pytest.mark.parametrize("total", [3, 5, 24, 28, 29])
def test_pieces_give_each_window_of_the_whole_once(lesson, total, step):
    recording = np.arange(2 * total).reshape(total, 2)
    pieces = lesson.pieces(recording, 12, 5)
    found = [window.numpy().tolist() for p in pieces for window in lesson.cut(p, 5, step)]
    assert found == [recording[start : start + 5].tolist() for start in range(0, total - 4, step)]


def test_keras_takes_the_weights_as_a_batchs_third_part():
    weights = exercises.find("14.2").solution(tf.constant([[1, 1, 2, 0]]))
    model = keras.Sequential([keras.Input([4]), keras.layers.Embedding(3, 3)])
    model.compile(loss=keras.losses.SparseCategoricalCrossentropy(True), run_eagerly=True)

    def loss(targets):
        batch = (np.array([[1, 1, 2, 0]]), np.array([targets]), weights)
        return model.evaluate(tf.data.Dataset.from_tensors(batch), verbose=0)

    assert loss([1, 2, 0, 0]) == loss([1, 0, 1, 2]) != loss([2, 2, 0, 0])
