"""The checker itself, on answers written the way a learner might write them."""

import base64
import io
import re
import sys
import threading
import time

import numpy as np
import pytest
import tensorflow as tf
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook
from PIL import Image

from tfrecord_course import errors
from tfrecord_course.lessons import exercises
from tfrecord_course.lessons.checker import Case, Exercise, judge
from tfrecord_course.lessons.checker._compare import difference, plain
from tfrecord_course.lessons.exercises import check, hint, solution


def test_a_wrong_answer_shows_the_input_and_both_results():
    result = check("02.2", lambda data: [0])
    assert result.status == "wrong"
    for part in (
        "lengths [5, 6, 0, 3]",
        "Expected: [0, 21, 43, 59]",
        "Got: [0]",
        "length 1, not 4",
    ):
        assert part in repr(result)


def test_a_crash_shows_the_learners_line_also_inside_map():
    def eager(data):
        return [len(data) // 0]

    def traced(batch):
        return tf.io.parse_exemple(batch)

    for exercise, answer, line in [
        ("02.2", eager, "len(data) // 0"),
        ("03.2", traced, "parse_exemple(batch)"),
    ]:
        result = check(exercise, answer)
        assert result.status == "crashed" and line in dict(result._evidence)["Your line"]
        assert "utils" not in repr(result)


def test_an_unfinished_function_is_not_attempted():
    def half_done(data):
        print("thinking")
        raise NotImplementedError

    assert check("02.2", half_done).status == "not attempted"


@pytest.mark.parametrize(
    ("exercise", "answer", "status", "detail"),
    [
        ("02.2", lambda data: sys.exit(), "crashed", "SystemExit"),
        ("02.2", lambda: [], "crashed", "takes 0 positional"),
        ("02.2", lambda data: None, "wrong", "return missing"),
        ("02.2", lambda data: np.array([[object()]]), "wrong", "length"),
        ("02.2", lambda data: tf.ragged.constant([[0], []]), "wrong", "RaggedTensor"),
        ("02.2", lambda data: iter(int, 1), "wrong", "had not ended"),
        ("02.2", [0, 21], "not attempted", "without calling it"),
        ("04.1", lambda dataset, size: dataset.repeat().batch(size), "wrong", "had not ended"),
        ("04.1", lambda dataset, size: None, "wrong", "return may be missing"),
        ("03.2", lambda batch: None, "wrong", "return may be missing"),
        ("03.2", lambda batch: batch.numpy(), "crashed", "tensors have no .numpy()"),
        ("06.2", lambda scores, lengths: min(lengths[0], lengths[1]), "crashed", "tf.minimum"),
        ("1.2", len, "not attempted", "no exercise '1.2'"),
        (1.2, len, "not attempted", "no exercise 1.2"),
    ],
)
def test_check_never_raises(exercise, answer, status, detail):
    result = check(exercise, answer)
    assert result.status == status and detail in result.detail


def impatient(answer):
    exercise = Exercise("0.1", double, lambda _: [Case((1,), 2)], seconds=0.5)
    return judge(exercise, answer)


def double(number):
    return 2 * number


def test_an_endless_loop_is_stopped_and_its_line_is_shown():
    def endless(number):
        return [number for _ in iter(int, 1) if not number]

    before = threading.active_count()
    result = impatient(endless)
    assert result.status == "crashed" and "this machine needs longer" in result.detail
    assert "iter(int, 1)" in dict(result._evidence)["It was at"]
    assert "restart" not in result.detail and threading.active_count() == before


def test_a_loop_that_cannot_be_stopped_is_not_blamed_on_tensorflow():
    release = threading.Event()

    def stubborn(number):
        while not release.is_set():
            try:  # noqa: SIM105
                while not release.is_set():
                    time.sleep(0.01)
            except BaseException:
                pass

    try:
        result = impatient(stubborn)
    finally:
        release.set()
    assert "restart the kernel" in result.detail and "TensorFlow" not in result.detail


def test_an_exercise_needs_only_a_solution_and_cases():
    exercise = Exercise(
        "0.1", double, lambda _: [Case((1,), 2), Case((-3,), -6, special="a minus")]
    )
    assert exercise.starter_source == "def double(number):\n    raise NotImplementedError"
    assert judge(exercise, lambda n: n + n).status == "passed"
    assert "New in this one: a minus." in judge(exercise, lambda n: abs(2 * n)).detail


def test_a_result_that_two_mistakes_give_is_put_down_to_neither():
    def squared(number):
        """Squaring."""
        return number**2

    def unchanged(number):
        """Doing nothing."""
        return number

    def detail(number):
        cases = [Case((number,), 2 * number)]
        exercise = Exercise("0.1", double, lambda _: cases, mistakes=[squared, unchanged])
        return judge(exercise, lambda n: n * n).detail

    assert "cause" not in detail(1)
    assert "the same result comes from squaring." in detail(3)


@pytest.mark.parametrize(
    ("expected", "got", "seen"),
    [
        ([1, 2, 3], [3, 1, 2], "another order"),
        ([1, 2, 3], [1, 2], "stop early"),
        ([1, 2, 3], [1, 3], "1 of the 3 items are missing"),
        ([1, 2], [1, 2, 1, 2], "too often"),
        ({"label": 1}, {"Label": 1}, "is spelt 'Label'"),
        (["a"], [b"a"], ".decode()"),
        (np.array([1.0, 2.0]), np.array([255.0, 510.0]), "255 times"),
        (np.array([1.0, 2.0, 4.0]), np.array([2.0, 3.0, 5.0]), "off by 1"),
        (np.ones((2, 3)), np.ones((3, 2)), "swapped"),
        (np.ones(2), np.ones((2, 1)), "extra axis"),
        (np.ones(2, "f"), np.ones(2), "dtype is float64"),
    ],
)
def test_symptoms_are_named_without_any_listed_mistake(expected, got, seen):
    exercise = Exercise("0.1", double, lambda _: [Case((1,), expected)])
    assert seen in judge(exercise, lambda _: got).detail.partition("Likely cause")[2]


def test_a_message_with_several_causes_gets_them_as_possibilities():
    def reshaped(number):
        return tf.reshape(tf.zeros(12), [6])

    with pytest.raises(tf.errors.InvalidArgumentError) as raised:
        reshaped(1)
    causes = errors.explain(raised.value).causes
    detail = judge(Exercise("0.1", double, lambda _: [Case((1,), 2)]), reshaped).detail
    assert len(causes) > 1 and all(cause.fix in detail for cause in causes)
    assert "Possible causes" in detail and "Likely" not in detail


def test_pictures_are_drawn_and_described():
    result = check("05.1", lambda encoded: tf.ones([4, 4, 3]))
    found = re.findall(r'alt="(\w+): a picture[^>]*base64,([^"]+)', result._repr_html_())
    pictures = {name: Image.open(io.BytesIO(base64.b64decode(data))) for name, data in found}
    assert list(pictures) == ["Input", "Expected", "Got"]
    assert np.min(pictures["Got"]) == 255 > np.min(pictures["Expected"])
    assert "Got: float32[4, 4, 3], from 1 to 1" in repr(result)


def test_a_notebook_shows_each_verdict_once():
    cells = [
        "from tfrecord_course.lessons.exercises import check",
        'check("02.2", len)',
        'check("02.2", len)\nx = 1',
        'result = check("02.2", len)\nresult',
        "result",
        'for _ in range(2):\n    assert check("02.2", len).status == "wrong"',
    ]
    notebook = new_notebook(cells=list(map(new_code_cell, cells)))
    NotebookClient(notebook, kernel_name="python3").execute()
    shown = [
        [output.data for output in cell.outputs if "data" in output] for cell in notebook.cells
    ]
    assert list(map(len, shown)) == [0, 1, 1, 1, 1, 2]
    assert "Exercise 02.2: wrong" in shown[1][0]["text/html"]


@pytest.mark.parametrize(
    ("identifier", "advice"),
    [("1.2", 'mean "01.2"'), (12.1, 'mean "12.1"'), ("01.9", "01.1, 01.2"), (None, "is text")],
)
def test_all_three_calls_answer_an_unknown_id_alike(identifier, advice, capsys):
    detail = check(identifier, len).detail
    assert advice in detail
    for ask in (hint, solution):
        ask(identifier)
        assert detail in capsys.readouterr().out


@pytest.mark.parametrize(
    ("got", "complaint"),
    [
        (np.float32(1), "shape"),
        (np.ones((2, 1), "f"), "shape"),
        (np.ones(2), "dtype"),
        ([1.0, 1.0], "list"),
    ],
)
def test_nothing_is_broadcast_or_cast(got, complaint):
    assert complaint in str(difference(np.ones(2, np.float32), plain(got)))


def test_a_learners_text_stays_text():
    html = check("02.2", lambda data: "<script>")._repr_html_()
    assert "&lt;script&gt;" in html and "<script>" not in html


def test_hints_come_one_at_a_time(capsys):
    first, second = exercises.find("12.3").hints
    hint("12.3")
    shown = capsys.readouterr().out
    assert first in shown and second not in shown
    hint("12.3")
    assert second in capsys.readouterr().out


def test_the_solution_shown_is_the_one_that_is_tested(capsys):
    solution("12.3")
    assert exercises.find("12.3").solution_source in capsys.readouterr().out
