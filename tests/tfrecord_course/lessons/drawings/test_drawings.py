"""What the drawings work out for themselves. The notebooks draw every one of them."""

import matplotlib.pyplot as plt
import pytest
import tensorflow as tf

from tfrecord_course.lessons import drawings
from tfrecord_course.lessons.drawings._streams import buffer_steps


def test_the_byte_map_accounts_for_every_byte():
    example = tf.train.Example()
    example.features.feature["long"].bytes_list.value.append(b"x" * 300)
    example.features.feature["number"].int64_list.value.append(2007)
    serialized = example.SerializeToString()
    parts = drawings.example_parts(serialized)
    assert b"".join(part for _, part in parts) == serialized
    assert {part for label, part in parts if label == "values"} == {b"x" * 300, b"\xd7\x0f"}
    assert {part for label, part in parts if label == "feature name"} == {b"long", b"number"}


def test_the_next_element_takes_the_freed_place_in_the_buffer():
    assert buffer_steps(range(4), 2, [1, 0, 3, 2]) == [
        ([2, 3], [0, 1]),
        ([3], [0, 2]),
        ([], [3, 2]),
        ([], [2]),
    ]


@pytest.mark.parametrize("size", [1, 3, 20])
def test_the_drawn_buffer_explains_tensorflows_shuffle(size):
    drawn = [int(n) for n in tf.data.Dataset.range(12).shuffle(size, seed=0)]
    assert len(buffer_steps(range(12), size, drawn)) == 12


def test_an_order_that_no_such_buffer_gives_is_refused():
    with pytest.raises(ValueError, match=r"held \[0, 1\], so it cannot have given 3"):
        buffer_steps(range(4), 2, [3, 0, 1, 2])


def test_released_calls_draw_their_values_without_alt_text(monkeypatch):
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: None)
    drawings.batches({"rows": tf.constant([[1, 2]]), "uneven": [[], [3]]}, "title")
    assert [text.get_text() for text in plt.gca().texts] == [
        "rows",
        "1",
        "2",
        "uneven",
        "empty",
        "3",
    ]
    plt.close("all")
