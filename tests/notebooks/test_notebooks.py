"""Execute every notebook twice: as shipped under nbval, and solved under papermill."""

import os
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

WITH_CODE = [path for path in course.select() if path.stem != "glossary"]
every_notebook = pytest.mark.parametrize("path", WITH_CODE, ids=lambda path: path.stem)
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
RAN_OUT = "Your input ran out of data"
GUARD = str(Path(__file__).with_name("guard.py"))


def nbval(notebook, folder):
    nbformat.write(notebook, folder / "notebook.ipynb")
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "--color=no", "-q"]
    environment = os.environ | {"TMPDIR": str(folder)}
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


@every_notebook
def test_stored_outputs_are_what_it_prints(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    result = nbval(notebook, tmp_path)
    assert result.returncode == 0, result.stdout[-6000:]
    assert f"{sum(cell.cell_type == 'code' for cell in notebook.cells)} passed" in result.stdout


@every_notebook
def test_runs_cleanly_with_the_solutions(path, execute):
    lesson = nbformat.read(path, as_version=4)
    for key, cell in answer_cells(lesson).items():
        cell.source = exercises.find(key).solution_source
    executed = execute(lesson)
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
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    notebook.cells = [new_code_cell(source) for source in code + code[::-1]]
    assert execute(notebook).cells[-1].execution_count == 2 * len(code) + 2


def test_lesson_07_keeps_its_whole_loss_curve_after_an_interrupt(execute):
    lesson = nbformat.read(course.select(["07"])[0], as_version=4)
    sources = [cell.source for cell in lesson.cells if cell.cell_type == "code"]
    [training] = [i for i, source in enumerate(sources) if "classifier = " in source]
    [curve] = [i for i, source in enumerate(sources) if "training_losses = " in source]
    interrupted = f"""
import signal, pytest
from unittest import mock

def press_stop(*_):
    signal.raise_signal(signal.SIGINT)

with mock.patch.object(estimator.Estimator, "evaluate", press_stop):
    with pytest.raises(KeyboardInterrupt):
        exec({sources[training]!r})
"""
    whole = "assert sorted(training_losses) == list(range(1, 500, 5)), sorted(training_losses)"
    sources = [*sources[:training], interrupted, *sources[training : curve + 1], whole]
    execute(new_notebook(cells=[new_code_cell(source) for source in sources], metadata=KERNEL))


def test_the_cheat_sheet_trains_on_no_validation_row(execute):
    sheet = nbformat.read(course.select(["cheat_sheet"])[0], as_version=4)
    proof = """
def one_epoch(dataset):
    return [(int(label), float(tf.reduce_sum(image))) for image, label in dataset.unbatch()]

first, second, judged = one_epoch(train), one_epoch(train), one_epoch(valid)
assert judged and sorted(label for label, _ in first + judged) == list(range(40))
assert [label for label, _ in first] != [label for label, _ in second], "no new shuffle"
assert dict(first).keys() == dict(second).keys() and dict(first) != dict(second), "no new noise"
assert judged == one_epoch(valid)
assert next(iter(valid))[0].shape[1:] == (64, 64, 3)
assert next(iter(batches))["mass"].numpy()[:2].tolist() == [-1, 3004]
assert next(iter(padded)).numpy().tolist() == [[5, 0, 0], [5, 5, 0], [5, 5, 5]]
"""
    sheet.cells.append(new_code_cell(proof))
    execute(sheet)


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


def test_the_layers_appendix_is_quiet_where_onednn_is_off(execute, monkeypatch):
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "0")
    executed = execute(nbformat.read(course.select(["b"])[0], as_version=4))
    assert any("refused on this CPU" in output.get("text", "") for output in outputs(executed))
    assert [output.text for output in outputs(executed) if output.get("name") == "stderr"] == []


def test_a_changed_output_fails_under_nbval(tmp_path):
    stored = new_output("stream", text="3\n")
    cell = new_code_cell("print(1 + 1)", execution_count=1, outputs=[stored])
    result = nbval(new_notebook(cells=[cell], metadata=KERNEL), tmp_path)
    assert result.returncode == 1 and "outputs differ" in result.stdout


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("1 / 0", "division by zero"),
        ("open('../stray', 'w').close()", "wrote .*stray"),
        ("import socket; socket.getaddrinfo('127.0.0.1', None)", "used the network"),
        (
            "import threading as t; t.Thread(target=t.Event().wait, daemon=True).start()",
            "left Thread",
        ),
    ],
)
def test_a_misbehaving_cell_fails_under_papermill(source, complaint, execute):
    with pytest.raises(papermill.PapermillExecutionError, match=complaint):
        execute(new_notebook(cells=[new_code_cell(source)], metadata=KERNEL))
