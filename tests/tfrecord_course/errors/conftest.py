"""Each entry of the catalogue has a test of the same name, which provokes it and runs its fix."""

import contextlib
import textwrap
import traceback
import warnings

import pytest
import tensorflow as tf

from tfrecord_course.errors import explain
from tfrecord_course.errors._phrases import squeeze, strength
from tfrecord_course.errors.logs import native_log


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def no_leftover_device(monkeypatch):
    """A `tf.map_fn` that fails while it is traced leaves this set, which breaks every strategy."""
    monkeypatch.setattr(tf.compat.v1.get_variable_scope(), "_caching_device", None)


@pytest.fixture
def known(request, caplog):
    """A block whose error, or else whose log, must lead to the entry that the test is named for.

    `known("words")` also demands those words in the cause that is shown first.
    """
    name = request.node.name.removeprefix("test_").replace("_", "-")
    todays_wording = []

    @contextlib.contextmanager
    def block(first_cause=""):
        caplog.clear()
        try:
            with native_log() as log, warnings.catch_warnings(record=True) as warned:
                warnings.simplefilter("always")
                yield
        except Exception as error:
            text = "".join(traceback.format_exception(error))
            narrow = "\n".join(textwrap.fill(line, 70) for line in text.splitlines())
            for paste in (error, narrow, textwrap.indent(text, "    ").replace("\n", "\r\n")):
                assert [entry.name for entry in explain(paste).entries][:1] == [name], text
        else:
            text = "\n".join([*log, *caplog.messages, *(str(w.message) for w in warned)])
            assert name in [entry.name for entry in explain(text).entries], text
        [entry] = [entry for entry in explain(text).entries if entry.name == name]
        assert first_cause in entry.causes[0].cause, text
        todays_wording.append(strength((entry.message,), squeeze(text)))

    yield block
    assert not todays_wording or any(todays_wording), "TensorFlow words this differently today"
