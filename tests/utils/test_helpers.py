"""The small modules behind the lessons: errors, boxes, samples, timing and figures."""

from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pytest
import tensorflow as tf

import utils
from tfrecord_course.display import Box
from utils import plots, samples, timing


def test_raises_shows_the_message_without_clutter(capsys):
    with utils.raises(tf.errors.NotFoundError, "No such file"):
        list(tf.data.TFRecordDataset(str(utils.setup() / "absent")))
    assert capsys.readouterr().out.endswith(
        "NotFoundError\nscratch/absent; No such file or directory\n"
    )


def test_raises_demands_the_error_its_type_and_its_text():
    with pytest.raises(AssertionError, match="without an error"), utils.raises(KeyError, "a"):
        pass
    with pytest.raises(AssertionError, match="mention 'b'"), utils.raises(KeyError, "b"):
        raise KeyError("a")
    with pytest.raises(ZeroDivisionError), utils.raises(KeyError, "zero"):
        _ = 1 / 0


def test_a_box_keeps_text_as_text():
    html = Box("<i>", "#000000", [("<u>", "<script>")], ["<img>"])._repr_html_()
    assert html.count("&lt;") == 4 and "<script" not in html


def test_the_samples_are_as_the_lessons_describe_them():
    images, labels = samples.digits()
    assert images.shape == (5000, 28, 28, 1) and images.dtype == np.uint8
    assert labels.tolist() == np.repeat(range(10), 500).tolist()
    assert samples.penguins()["body_mass_g"].isna().sum() == 2
    assert [photo.shape[2] for photo in samples.photos().values()] == [3, 1, 3, 3, 3]
    assert ("대한민국", "ko") in samples.names()


def test_a_race_warms_up_and_then_takes_turns():
    calls = []
    race = timing.race({n: lambda n=n: calls.append(n) or n * 2 for n in "ab"}, rounds=2)
    assert "".join(calls) == "ababab" and race.results == {"a": "aa", "b": "bb"}
    assert [len(times) for times in race.seconds.values()] == [2, 2]


def test_a_speed_bar_is_the_median_rate(monkeypatch):
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: None)
    plots.speeds(timing.Race({"a": [1, 2, 10]}, {}), 100, "title")
    assert [bar.get_width() for bar in plt.gca().patches] == [50]
    plt.close()


def drawn_captions(monkeypatch, names, columns):
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: None)
    plots.images([np.zeros((8, 8, 3))] * len(names), names, "title", columns)
    figure = plt.gcf()
    figure.canvas.draw()
    plt.close()
    return [axes.title for axes in figure.axes[: len(names)]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("columns", [4, 6, 8])
def test_long_captions_are_whole_and_touch_no_caption_or_picture(monkeypatch, columns):
    names = [f"Tomato___Tomato_Yellow_Leaf_Curl_Virus_{stage}" for stage in ("early", "late")]
    names += ["W" * 40, "M" * 40, "is: from $5 to $10\nsaid: a dog", "", 7, "i" * 90] * 2
    titles = drawn_captions(monkeypatch, names, columns)
    assert ["".join(t.get_text().split()) for t in titles] == [
        "".join(str(n).split()) for n in names
    ]
    parts = [title for title in titles if title.get_text()] + [title.axes for title in titles]
    boxes = [part.get_window_extent() for part in parts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


@pytest.mark.filterwarnings("error")  # Matplotlib warns of each box that it draws
def test_a_letter_is_drawn_in_a_font_that_has_it_or_else_spelt_out(monkeypatch, caplog):
    # Of the fonts that come with Matplotlib, only STIX has the circled letter.
    cat, circled, unassigned = drawn_captions(monkeypatch, ["猫", "Ⓐ", "\u0379"], 3)
    assert cat.get_text() in ("猫", r"\u732b")
    assert circled.get_text() == "Ⓐ" and len(circled.get_fontfamily()) > 1
    assert unassigned.get_text() == r"\u0379" and caplog.text == ""
