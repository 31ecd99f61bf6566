"""Execute every notebook twice: as shipped under nbval, and solved under papermill."""

import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import nbformat
import papermill
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output
from packaging.version import Version

from tfrecord_course.classroom.grading import answer_cells
from tfrecord_course.lessons import course, exercises, processes

WITH_CODE = [path for path in course.select() if b'"cell_type": "code"' in path.read_bytes()]
every_notebook = pytest.mark.parametrize("path", WITH_CODE, ids=lambda path: path.stem)
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
RAN_OUT = "Your input ran out of data"
GUARD = str(Path(__file__).with_name("guard.py"))
INTERRUPTED = """
import signal, pytest
from unittest import mock

def press_stop(*_):
    signal.raise_signal(signal.SIGINT)

with mock.patch.object(estimator.Estimator, "evaluate", press_stop):
    with pytest.raises(KeyboardInterrupt):
        exec({source!r})
"""


def nbval(notebook, folder):
    nbformat.write(notebook, folder / "notebook.ipynb")
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "--color=no", "-q"]
    command += ["-p", "nbval.plugin"]
    environment = os.environ | {"TMPDIR": str(folder), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.fixture
def execute(tmp_path, monkeypatch):
    def under_guard(notebook):
        # With this variable set, ipykernel would not show what TensorFlow's C++ code logs.
        monkeypatch.delenv("PYTEST_CURRENT_TEST")
        start = f"import runpy\n_guard = runpy.run_path({GUARD!r})"
        notebook.cells = [
            new_code_cell(start),
            *notebook.cells,
            new_code_cell("_guard['finish']()"),
        ]
        nbformat.write(notebook, tmp_path / "in.ipynb")
        (tmp_path / "empty").mkdir()
        return papermill.execute_notebook(
            tmp_path / "in.ipynb",
            tmp_path / "out.ipynb",
            cwd=tmp_path / "empty",
            progress_bar=False,
            execution_timeout=600,
        )

    return under_guard


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def interrupt_the_training(notebook):
    """Lesson 07 must keep its whole loss curve if its training is stopped, and run again."""
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    [training] = [cell for cell in code if "classifier = " in cell.source]
    [curve] = [cell for cell in code if "training_losses = " in cell.source]
    whole = "assert sorted(training_losses) == list(range(1, 500, 5)), sorted(training_losses)"
    notebook.cells.insert(notebook.cells.index(curve) + 1, new_code_cell(whole))
    stopped = new_code_cell(INTERRUPTED.format(source=training.source))
    notebook.cells.insert(notebook.cells.index(training), stopped)


@every_notebook
def test_stored_outputs_are_what_it_prints(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    result = nbval(notebook, tmp_path)
    assert result.returncode == 0, result.stdout[-6000:]
    assert f"{sum(cell.cell_type == 'code' for cell in notebook.cells)} passed" in result.stdout


@every_notebook
def test_runs_cleanly_with_the_solutions(path, execute, monkeypatch):
    lesson = nbformat.read(path, as_version=4)
    for key, cell in answer_cells(lesson).items():
        cell.source = exercises.find(key).solution_source
    if path.stem == "07_estimator":
        interrupt_the_training(lesson)
    if path.stem == "b_layers":  # as on the processors for which TensorFlow leaves oneDNN off
        monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "0")
    executed = execute(lesson)
    if path.stem == "b_layers":
        assert any("refused on this CPU" in output.get("text", "") for output in outputs(executed))
    shown = [output.get("data", {}).get("text/plain", "") for output in outputs(executed)]
    verdicts = [text for text in shown if text.startswith("Exercise ")]
    passes = [f"Exercise {key}: passed" for key in answer_cells(lesson)]
    assert [text.splitlines()[0] for text in verdicts] == passes, verdicts
    warned = [output.text for output in outputs(executed) if output.get("name") == "stderr"]
    old_keras = Version(version("keras")) < Version("3.16")
    if old_keras and any(RAN_OUT in cell.source for cell in lesson.cells):  # the lesson explains it
        warned = [text for text in warned if RAN_OUT not in text]
    # Grain 0.2.18 remarks on a missing JAX, which is no dependency.
    assert [text for text in warned if "Failed to load jax profiler" not in text] == []
    if any(
        o.get("data", {}).get("text/plain", "").startswith("Skipped") for o in outputs(executed)
    ):
        assert not processes.can_isolate()
        pytest.skip("the cells that start servers did not run: there is no network namespace")


@pytest.mark.rerun
@every_notebook
def test_any_cell_can_be_run_again(path, execute):
    notebook = nbformat.read(path, as_version=4)
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code" and cell.source]
    notebook.cells = [new_code_cell(source) for source in code + code[::-1]]
    assert execute(notebook).cells[-1].execution_count == 2 * len(code) + 2


def test_a_pause_is_not_reported_and_a_real_warning_is(execute):
    source = """
import time, utils
utils.setup()
import tensorflow as tf

waiting = iter(tf.data.Dataset.range(99).prefetch(50))
next(waiting)
time.sleep(11)  # TensorFlow complains of an element that has waited for 10 seconds
list(waiting)
list(tf.data.Dataset.range(9).cache().take(1))
time.sleep(1)
"""
    executed = execute(new_notebook(cells=[new_code_cell(source)], metadata=KERNEL))
    logged = "".join(o.text for o in outputs(executed) if o.get("name") == "stderr")
    assert "did not fully read the dataset being cached" in logged
    assert "STARVATION" not in logged and "unconsumed" not in logged


def test_a_changed_output_fails_under_nbval(tmp_path):
    stored = new_output("stream", text="3\n")
    cell = new_code_cell("print(1 + 1)", execution_count=1, outputs=[stored])
    result = nbval(new_notebook(cells=[cell], metadata=KERNEL), tmp_path)
    assert result.returncode == 1 and "outputs differ" in result.stdout


def test_misbehaving_cells_fail_under_papermill(execute):
    offences = {
        "wrote .*stray": "open('../stray', 'w').close()",
        "used the network": "import socket; socket.getaddrinfo('127.0.0.1', None)",
        "left Thread": "from threading import *; Thread(target=Event().wait, daemon=True).start()",
    }
    cells = [new_code_cell(source) for source in offences.values()]
    with pytest.raises(papermill.PapermillExecutionError) as failure:
        execute(new_notebook(cells=cells, metadata=KERNEL))
    assert [text for text in offences if not re.search(text, failure.value.evalue)] == []
