"""tfrecord-course lab and run. test_browser.py starts the real JupyterLab."""

from pathlib import Path

import nbformat
import pytest
from jupyterlab.labapp import LabApp
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from tfrecord_course import cli
from tfrecord_course.cli import _lab
from tfrecord_course.lessons import course


def use_course(monkeypatch, root, names):
    monkeypatch.setattr(course, "ROOT", root)
    monkeypatch.setattr(course, "entries", lambda: [course.Entry(name, name) for name in names])


@pytest.fixture
def small_course(tmp_path, monkeypatch):
    root = tmp_path / "course"
    (root / "extra").mkdir(parents=True)
    sources = {"00_fails": "1 / 0", "01_dies": "import os; os._exit(1)", "extra/fine": "6 * 7"}
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
    for name, source in sources.items():
        nbformat.write(
            new_notebook(cells=[new_code_cell(source)], metadata=metadata), root / f"{name}.ipynb"
        )
    use_course(monkeypatch, root, sources)


def test_lab_restores_what_is_missing_and_never_overwrites(tmp_path):
    _lab._copy_notebooks(tmp_path)
    (tmp_path / "01_features.ipynb").write_text("my work")
    (tmp_path / "02_writing.ipynb").unlink()
    _lab._copy_notebooks(tmp_path)
    assert (tmp_path / "01_features.ipynb").read_text() == "my work"
    assert len(list(tmp_path.rglob("*.*"))) == len(course.select())


@pytest.mark.parametrize(
    ("words", "folder", "passed_on"),
    [
        ("--port 9000", "workspace", "--port 9000"),
        ("--port 9000 mine", "mine", "--port 9000"),
        ("--port=9000 mine", "mine", "--port=9000"),
        ("9000 --port 9000", "9000", "--port 9000"),
        ("--no-browser mine", "mine", "--no-browser"),
        ("-y --ServerApp.base_url /a/ mine", "mine", "-y --ServerApp.base_url /a/"),
    ],
)
def test_an_options_value_is_not_taken_for_the_folder(
    words, folder, passed_on, small_course, tmp_path, monkeypatch
):
    launched = []
    monkeypatch.setattr(LabApp, "launch_instance", lambda argv: launched.extend(argv))
    monkeypatch.setenv("JUPYTER_CONFIG_PATH", "")
    monkeypatch.chdir(tmp_path)
    assert cli.main(["lab", *words.split()]) == 0
    assert {path.name for path in tmp_path.iterdir()} == {"course", folder}
    assert " ".join(launched).endswith(f" {passed_on}")


def test_lab_keeps_the_name_of_a_mapped_drive(small_course, tmp_path, monkeypatch):
    launched = []
    monkeypatch.setattr(LabApp, "launch_instance", lambda argv: launched.extend(argv))
    monkeypatch.setenv("JUPYTER_CONFIG_PATH", "")
    # On Windows, resolve() gives the share's own path, which TensorFlow cannot open.
    monkeypatch.setattr(Path, "resolve", lambda path, strict=False: tmp_path / "server/share")
    assert cli.main(["lab", str(tmp_path / "Z/mine")]) == 0
    assert f"--ServerApp.root_dir={tmp_path / 'Z/mine'}" in launched


def test_a_copy_loses_its_outputs_and_counts_and_nothing_else(tmp_path, monkeypatch):
    folded = {"tags": ["hide-input"], "jupyter": {"source_hidden": True}}
    answer = {"tags": ["answer"], "exercise": "01.1"}
    cells = [new_code_cell("print('서울')", metadata=metadata) for metadata in (folded, answer)]
    lesson = new_notebook(cells=[new_markdown_cell("# Título"), *cells], metadata={"title": "A"})
    expected = nbformat.writes(lesson)
    for count, cell in enumerate(lesson.cells[1:], start=1):
        cell.update(execution_count=count, outputs=[new_output("stream", text="서울\n")])
    source = tmp_path / "course/01_lesson.ipynb"
    source.parent.mkdir()
    nbformat.write(lesson, source)
    use_course(monkeypatch, source.parent, [source.stem])

    _lab._copy_notebooks(tmp_path / "mine")

    assert (tmp_path / "mine/01_lesson.ipynb").read_text(encoding="utf-8").strip() == expected
    assert nbformat.read(source, as_version=4) == lesson


def test_run_goes_on_after_a_failure_and_says_so(small_course, tmp_path, capsys):
    assert cli.main(["run", "--out", str(tmp_path / "out")]) == 1
    said = capsys.readouterr().out
    assert "00_fails: FAILED in cell 1: ZeroDivisionError" in said
    assert "01_dies: FAILED" in said and "1 passed, 2 failed" in said
    executed = nbformat.read(tmp_path / "out/extra/fine.ipynb", as_version=4)
    assert executed.cells[0].outputs[0].data["text/plain"] == "42"
    assert cli.main(["run", "extra", "--out", str(tmp_path / "out")]) == 0


def test_run_refuses_an_unknown_name_and_a_learners_folder(small_course, tmp_path, capsys):
    assert cli.main(["run", "99", "--out", str(tmp_path / "out")]) == 2
    assert "No notebook is called '99'. Choose from: 00_fails" in capsys.readouterr().err
    _lab._copy_notebooks(tmp_path / "mine")
    assert cli.main(["run", "--out", str(tmp_path / "mine")]) == 2
    assert "no earlier run wrote it" in capsys.readouterr().err
