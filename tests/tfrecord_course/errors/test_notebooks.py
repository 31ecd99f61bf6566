"""What a newcomer meets first: Python's own errors, in the cells of a notebook."""

import linecache
import sys

import pytest


def run(source, **names):
    """Run a cell under the name that a kernel gives it, and return the names afterwards."""
    file = "ipykernel_1/1.py"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    exec(compile(source, file, "exec"), names)
    return names


def test_set_up_not_run(known):
    for source in ("tf.range(3)", 'check("01.1", None)', 'scratch / "a"'):
        with known("set-up cell"):
            run(source)
    assert run("import tensorflow as tf\nn = len(tf.range(3))")["n"] == 3


def test_name_not_defined(known):
    with known():
        run("n = len(rows)")
    assert run("n = len(rows)", **run("rows = [1]"))["n"] == 1


def test_course_not_installed(known, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.delitem(sys.modules, "utils")
        patch.setattr(sys, "meta_path", [])
        with pytest.raises(ModuleNotFoundError) as missing:
            run("import utils")
    with known("does not have the course"):
        raise missing.value
    (tmp_path / "utils.py").touch()
    with monkeypatch.context() as patch:
        patch.delitem(sys.modules, "utils")
        patch.syspath_prepend(tmp_path)
        own = run("import utils")
    with known("of your own"):
        run("utils.setup()", **own)


def test_starter_not_filled(known):
    source = "def double(n):\n    raise NotImplementedError\nn = double(1)"
    with known():
        run(source)
    assert run(source.replace("raise NotImplementedError", "return 2 * n"))["n"] == 2


def test_indentation(known):
    for source in ("if True:\nn = 1", "n = 1\n  n = 2", "def f():\n    n = 1\nreturn n"):
        with known():
            run(source)


def test_syntax(known):
    for source in ("n = len([1]", "if True\n    n = 1"):
        with known():
            run(source)


def test_name_reused(known):
    with known():
        run("list = [1]\nlist(range(3))")
    with known():
        run("sum = 0\nsum([1])")
