import os
import subprocess
import sys

import pytest
from bs4 import BeautifulSoup

import utils
from tfrecord_course.errors import explain, kinds

UNEVEN = "Cannot batch tensors with different shapes in component 0. First element had shape [19]"
QUOTED = 'raise ValueError("Cannot batch tensors with different shapes")'


def names(text):
    return [entry.name for entry in explain(text).entries]


@pytest.mark.parametrize(
    "paste",
    [
        f"\x1b[0;31mInvalidArgumentError\x1b[0m: {UNEVEN}".replace("tensors", "\x1b[1mtensors"),
        UNEVEN.replace("tensors", "[1;31mtensors[0m"),
        "\n".join(UNEVEN[start : start + 11] for start in range(0, len(UNEVEN), 11)),
        UNEVEN.upper().replace(" ", "\N{NO-BREAK SPACE}"),
        f'Traceback (most recent call last): File "a.py", line 1, in f g() ValueError: {UNEVEN}',
        f'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    g()\n{UNEVEN}',
        f"> InvalidArgumentError: {UNEVEN[:21]}\n> {UNEVEN[21:]}",
        f"# InvalidArgumentError: {UNEVEN[:21]}\n# {UNEVEN[21:]}",
        f'Graph execution error:\n  File "a.py", line 1, in f\n\n{UNEVEN}\n\t [[{{{{node x}}}}]]',
    ],
)
def test_a_message_is_found_however_it_was_pasted(paste):
    assert names(paste) == ["uneven-batch"]


@pytest.mark.parametrize(
    "frames",
    [
        f'Traceback (most recent call last):\n  File "a.py", line 3, in f\n    {QUOTED}\n',
        f'Traceback (most recent call last):\nFile "a.py", line 3, in f\n{QUOTED}\n',
        f'in user code:\n\n    File "a.py", line 3, in f  *\n        {QUOTED}\n\n    ',
        f"in converted code:\n\n    a.py:3 f  *\n        {QUOTED}\n\n    ",
        f"Cell In[3], line 2\n      1 # ValueError: {UNEVEN}\n----> 2 {QUOTED}\n\n",
    ],
)
def test_quoted_source_is_not_a_message(frames):
    assert names(frames + "ZeroDivisionError: division by zero") == []
    assert names(frames + "TypeError: The dataset length is unknown.") == ["length-unknown"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "hello",
        "my laptop is slow",
        "ZeroDivisionError: division by zero",
        "KeyError: 'label is missing from the record'",
        "IndexError: list index out of range",
        "ModuleNotFoundError: No module named 'requests'",
        "FileNotFoundError: [Errno 2] No such file or directory: 'notes.txt'",
        "PermissionError: [Errno 13] Permission denied: 'notes.txt'",
        "AttributeError: 'NoneType' object has no attribute 'group'",
        "AttributeError: module 'numpy' has no attribute 'float'",
        "TypeError: 'int' object is not subscriptable",
        "TypeError: 'HousingDataset' object is not subscriptable",
        "TypeError: object of type 'HousingDataset' has no len()",
        "RuntimeError: mat1 and mat2 shapes cannot be multiplied (4x3 and 5x1)",
        "ValueError: operands could not be broadcast together with shapes (2,) (3,)",
        "ValueError: too many values to unpack (expected 2)",
        "ValueError: math domain error",
        "TypeError: f() takes 1 positional argument but 2 were given",
        "AttributeError: 'NoneType' object has no attribute 'shape'",
    ],
)
def test_an_unrelated_error_gets_no_cause(text):
    assert not explain(text) and explain(text).causes == ()


@pytest.mark.parametrize("value", [None, 1.5, "3", [1]])
def test_one_of_pythons_own_messages_needs_its_context(value):
    with pytest.raises(TypeError) as caught:
        range(value)
    assert not explain(caught.value)
    assert "Other code can give this message too" in repr(explain(str(caught.value)))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("TypeError: None has type NoneType, but expected one of: int, long", "none-in-numbers"),
        (
            "None has type <class 'NoneType'>, but expected one of: (<class 'int'>,)",
            "none-in-numbers",
        ),
        ("TypeError: 'a.jpg' has type str, but expected one of: bytes", "str-in-bytes"),
        ("TypeError: 71 has type int, but expected one of: bytes", "number-in-bytes"),
        ("TypeError: 0.5 has type float, but expected one of: int, long", "float-in-ints"),
        ("TypeError: [1, 2] has type list, but expected one of: int, long", "list-in-numbers"),
        ("TypeError: '1' has type str, but expected one of: int, long", "str-in-numbers"),
        ("AttributeError: 'Tensor' object has no attribute 'numpy'", "no-numpy"),
        ("TypeError: 'DatasetV1Adapter' object is not subscriptable", "dataset-indexed"),
        ("TypeError: object of type 'BatchDataset' has no len()", "length-unknown"),
        ("ValueError: Shapes (None, 1) and (None, 10) are incompatible", "label-shape"),
        ("Error when checking input: expected x to have 4 dimensions", "input-shape"),
        ("Resource AnonymousIterator/AnonymousIterator0/N10 does not exist.", "loop-in-session"),
        ("Failed to create a NewWriteableFile: a/b : The system cannot find", "no-such-file"),
        ("Expected image (JPEG, PNG, or GIF), got empty file", "empty-image"),
        ("ValueError: Target data is missing. Your model was compiled with", "no-labels"),
    ],
)
def test_older_wordings(text, name):
    assert names(text)[0] == name


def test_the_most_specific_entry_comes_first_and_notices_last():
    log = "oneDNN custom operations are on.\nDataLossError: corrupted record at 0"
    assert names(log)[0] == "corrupted-at-start" and names(log)[-1] == "start-up"
    assert names("No module named 'tensorflow.examples'") == ["other-old-name"]
    assert names("corrupted record at 4096") == ["corrupted-later"]
    assert names("module 'tensorflow' has no attribute 'estimator'") == ["no-estimator"]


def test_a_clue_puts_its_cause_first_and_keeps_the_others():
    plain = explain("NotFoundError: a.tfrecord; No such file or directory").causes
    pattern = explain("NotFoundError: a-*.tfrecord; No such file or directory").causes
    assert "pattern" in pattern[0].cause and "pattern" not in plain[0].cause
    assert set(plain) == set(pattern)


def test_a_cause_that_the_message_rules_out_is_left_out():
    assert "TPU" in explain("File system scheme '[local]' not implemented").causes[0].cause
    assert "TPU" not in repr(explain("File system scheme 's3' not implemented"))


def test_the_cause_of_an_exception_is_read_too():
    error = RuntimeError("training failed")
    error.__cause__ = ValueError(UNEVEN)
    assert names(error) == ["uneven-batch"]


@pytest.mark.parametrize(
    ("words", "name"),
    [(entry.symptom, entry.name) for kind in kinds() for entry in kind.entries if entry.symptom]
    + [
        ("balanced batches are slow with many classes", "silent-slow-balancing"),
        ("fit hangs after the first epoch", "silent-hang"),
        ("my tfrecord is much bigger than the jpegs", "silent-large-file"),
        ("predict gives random accuracy but evaluate is fine", "silent-predict-order"),
    ],
)
def test_a_symptom_is_found_from_a_few_words(words, name):
    assert name in names(words)


@pytest.mark.parametrize(
    "filler",
    ["1/9 loss: 0.5\n", "Traceback (most recent call last)", "has type ", "a", " ", "-", "[1;"],
)
def test_a_message_is_found_in_a_long_log(filler):
    noise = filler * (200_000 // len(filler))
    assert names(f"{noise}\nValueError: {UNEVEN}\n{noise}") == ["uneven-batch"]


def test_the_display_is_text_and_says_what_to_do_when_nothing_is_known():
    found = explain("<script>alert(1)</script> have types [<NOT CONVERTIBLE TO TENSOR>]")
    assert "&lt;NOT CONVERTIBLE" in found._repr_html_() and "<script" not in found._repr_html_()
    assert all(cause.cause in repr(found) and cause.fix in repr(found) for cause in found.causes)
    assert "knows no cause" in repr(explain("?")) and "element_spec" in explain("?")._repr_html_()


@pytest.mark.parametrize(
    "text",
    [
        "fit never ends",
        f"{UNEVEN}\nDataLossError: truncated record at 7\noneDNN custom operations are on.",
        "Why is my record file 40 GB when the photos were only 3 GB?",
    ],
)
def test_three_causes_are_in_the_open_and_the_rest_are_folded(text):
    found = explain(text)
    html = BeautifulSoup(found._repr_html_(), "html.parser")
    causes = [cause for entry in (*found.entries, *found.closest) for cause in entry.causes]
    assert len(causes) > 3 and "`" not in html.text and html.select("code")
    assert all(cause.fix.replace("`", "") in html.text for cause in causes)
    for fold in html.select("details"):
        fold.extract()
    assert html.text.count("Fix:") == repr(found).count("Fix:") == 3
    assert causes[0].cause.replace("`", "") in html.text


@pytest.mark.parametrize(
    ("text", "sure"),
    [
        (UNEVEN, True),
        ("NameError: name 'check' is not defined", True),
        ("fit never ends", False),
        ("py_function loses the shape of my images", False),
        ("TypeError: 'float' object cannot be interpreted as an integer", False),
        ("TypeError: unheard of: <tf.Tensor 'args_0:0' shape=() dtype=int64>", False),
    ],
)
def test_a_guess_is_not_called_known(text, sure):
    assert repr(explain(text)).startswith("Known message" if sure else "Possible match")


@pytest.mark.parametrize(
    ("lesson", "in_a_server", "address"),
    [
        ("own/06_padding.ipynb", True, "06_padding.ipynb#Padding-a-batch"),
        ("06_padding.ipynb", True, "../06_padding.ipynb#Padding-a-batch"),
        ("elsewhere.ipynb", False, "06_padding.ipynb#Padding-a-batch"),
        ("elsewhere.ipynb", True, None),
    ],
)
def test_a_pointer_is_a_link_from_where_the_notebook_runs(
    lesson, in_a_server, address, tmp_path, monkeypatch
):
    (tmp_path / "own").mkdir()
    (tmp_path / lesson).touch()
    monkeypatch.chdir(tmp_path / "own")
    monkeypatch.setattr(os, "environ", {"JPY_SESSION_NAME": "own.ipynb"} if in_a_server else {})
    html = BeautifulSoup(explain(UNEVEN)._repr_html_(), "html.parser")
    assert (html.a and html.a["href"]) == address and "Padding a batch" in html.text


def test_with_no_argument_the_last_error_is_explained(monkeypatch):
    monkeypatch.delattr(sys, "last_value", raising=False)
    with pytest.raises(ValueError, match="No cell has failed"):
        explain()
    monkeypatch.setattr(sys, "last_value", ValueError(UNEVEN), raising=False)
    assert [entry.name for entry in explain().entries] == ["uneven-batch"]


def test_something_that_is_not_a_message_is_refused():
    with pytest.raises(TypeError, match="not NoneType"):
        utils.explain(None)


def test_tensorflow_is_never_imported_and_scikit_learn_only_for_the_closest():
    script = (
        f"import sys, utils; print(bool(utils.explain({UNEVEN!r})), bool(utils.explain('slow')))\n"
        "print('sklearn' in sys.modules, bool(utils.explain('cannot batch').closest))\n"
        "print('tensorflow' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == ["True", "False", "False", "True", "False"]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Why is my record file 40 GB when the photos were only 3 GB?", "silent-large-file"),
        ("InvalidArgumentError: Cannot batch tensors of two shapes", "uneven-batch"),
        ("ValueError: Input 0 of layer dense is incomp", "input-shape"),
    ],
)
def test_a_loose_likeness_finds_the_closest_but_no_cause(text, name):
    found = explain(text)
    assert name in [entry.name for entry in found.closest] and len(found.closest) <= 3
    assert not found and found.causes == ()
    for shown in (repr(found), found._repr_html_()):
        assert shown.index("knows no cause") < shown.index("Similar words")


@pytest.mark.parametrize("text", ["", "?", "12 34", "数据", "how do I bake bread", UNEVEN])
def test_nothing_is_closest_to_an_unrelated_text_or_a_known_error(text):
    assert explain(text).closest == () and "Similar" not in repr(explain(text))


def test_a_harmless_line_does_not_hide_an_unknown_error():
    notice = "oneDNN custom operations are on.\n"
    assert names(notice) == ["start-up"] and explain(notice).closest == ()
    found = explain(notice + "InvalidArgumentError: Cannot batch tensors of two shapes")
    assert found.closest[0].name == "uneven-batch" and "knows no cause" in repr(found)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("InvalidArgumentError: Cannot batch tensors with diff", "uneven-batch"),
        ("failed to find data adapter that can...", "unrecognised-data"),
        ("Detected at node 'a' defined at (most recent call last):", "message-cut-off"),
        ("OutOfRangeError (see above for traceback): End of sequence", "end-of-sequence"),
    ],
)
def test_a_message_that_breaks_off_or_is_interrupted_is_found(text, name):
    assert names(text) == [name]


def test_a_complete_name_is_not_the_start_of_another():
    assert names("AttributeError: 'Car' object has no attribute 'make'") == []
    assert names("Graph execution error:\nA fault that nobody has seen.") == []


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (
            "validation accuracy is always zero but the training accuracy is fine",
            "silent-sorted-split",
        ),
        ("two loops over one dataset count diferent labels", "silent-reshuffled"),
        ("py_function loses the shape of my images", "silent-unknown-shape"),
    ],
)
def test_a_close_description_finds_its_cause(text, name):
    assert names(text)[0] == name


def test_a_message_in_its_context_rules_out_the_same_one_without():
    message = "TypeError: 'float' object cannot be interpreted as an integer"
    assert names(f"fit(data, steps_per_epoch=n / 2)\n{message}") == ["steps-not-whole"]
    assert names(f"Int64List(value=[n / 2])\n{message}") == ["float-in-ints"]


def test_a_harmless_line_that_is_described_is_not_followed_by_a_denial():
    found = explain("a warning about the sharding policy with MirroredStrategy")
    assert "auto-shard" in [entry.name for entry in found.entries]
    assert "knows no cause" not in repr(found)


def test_the_heading_shows_the_wording_that_was_given():
    heading = repr(explain("ValueError: Can not squeeze dim[1], expected 1")).splitlines()[0]
    assert "Can not squeeze" in heading and "Dimensions must be equal" not in heading


def test_a_description_that_fits_two_faults_equally_gives_no_cause():
    found = explain("the resized image looks like noise")
    assert not found
    assert {"silent-pixels", "silent-scrambled"} <= {entry.name for entry in found.closest}


def test_a_long_story_is_not_a_known_symptom():
    story = "The dataset loads well, and I plot each image on a white page. " * 2
    assert not explain(story)


def test_a_few_english_words_in_another_language_are_not_a_known_symptom():
    assert names("the loss is NaN") == ["silent-nan"]
    found = explain("我的 loss 不是 NaN，但是一直在跳，也没有降低")
    assert not found and found.closest


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("in user code: __array__() takes 1 positional argument but 2 were given", "no-numpy"),
        ("ds.map(f).batch() missing 1 required positional argument: 'size'", "wrong-arguments"),
    ],
)
def test_a_wrong_count_of_arguments_is_not_always_blamed_on_map(text, name):
    assert names(text) == [name]


def test_a_symptom_leads_to_examine_and_an_error_does_not():
    assert "utils.examine(train, validation)" in repr(explain("my validation score is too good"))
    assert "utils.examine" in explain("the weather is strange today")._repr_html_()
    assert "examine" not in repr(explain("DataLossError: corrupted record at 0"))
    assert "examine" not in repr(explain("KeyError: 'weather'"))
