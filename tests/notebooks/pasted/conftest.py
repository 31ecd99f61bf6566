"""Take code out of a notebook as a reader would, so that a test can give it other data."""

import ast
import itertools
import runpy
import tempfile
from pathlib import Path
from types import SimpleNamespace

import keras
import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest
import tensorflow as tf
from IPython.core.inputtransformer2 import TransformerManager

from tfrecord_course.lessons import course


def definitions(notebook):
    """The text of the last top-level definition or assignment of each name, in their order."""
    found = {}
    for cell in nbformat.read(course.select([notebook])[0], as_version=4).cells:
        if cell.cell_type != "code":
            continue
        source = TransformerManager().transform_cell(cell.source)
        for node in ast.parse(source).body:
            named = [node] if hasattr(node, "name") else getattr(node, "targets", [])
            first = min(n.lineno for n in [node, *getattr(node, "decorator_list", [])])
            for part in named:
                name = getattr(part, "name", getattr(part, "id", None))
                found.pop(name, None)
                found[name] = "\n".join(source.splitlines()[first - 1 : node.end_lineno])
    return found


@pytest.fixture
def paste(tmp_path):
    """paste("13", "flip", "crop", SIZE=8) runs those definitions, with SIZE in their scope."""
    numbers = itertools.count()

    def pasted(notebook, *names, **scope):
        found = definitions(notebook)
        assert not set(names) - set(found), f"{notebook} does not define {set(names) - set(found)}"
        source = "\n\n\n".join(text for name, text in found.items() if name in names)
        # In a file, since an `if` can be traced only where its source can be read.
        path = tmp_path / f"pasted_{next(numbers)}.py"
        path.write_text(source, encoding="utf-8")
        result = runpy.run_path(str(path), {"tf": tf, "np": np, "keras": keras, **scope})
        return SimpleNamespace(**result | {"source": source})

    return pasted


@pytest.fixture
def run_here(tmp_path, monkeypatch):
    """Run a whole notebook with other parameters, as a script in tmp_path. Return its names.

    That saves the start of a kernel. test_recipes.py runs each one under papermill too.
    """

    def run(notebook, **parameters):
        sources = []
        for cell in nbformat.read(course.select([notebook])[0], as_version=4).cells:
            if cell.cell_type == "code":
                sources.append(cell.source)
            if "parameters" in cell.metadata.get("tags", []):
                sources += [f"{name} = {value!r}" for name, value in parameters.items()]
        script = Path(tempfile.mkdtemp(dir=tmp_path), "script.py")
        script.write_text("\n".join(sources), encoding="utf-8")
        monkeypatch.setattr("utils.setup", lambda **_: script.parent)
        return SimpleNamespace(**runpy.run_path(str(script)))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(plt, "show", lambda: (plt.gcf().canvas.draw(), plt.close("all")))
    keras.utils.set_random_seed(0)
    return run
