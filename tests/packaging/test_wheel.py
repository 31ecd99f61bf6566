"""The wheel holds the whole course, and works away from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import nbformat

from tfrecord_course.classroom.grading import answer_cells
from tfrecord_course.lessons import exercises

ROOT = Path(__file__).parents[2]


def call(*command, cwd):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_an_installed_wheel_can_hand_out_run_and_grade(tmp_path, monkeypatch):
    source = tmp_path / "source"
    for name in ("utils", "tfrecord_course", "notebooks"):
        shutil.copytree(
            ROOT / name, source / name, ignore=shutil.ignore_patterns(".*", "__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    shipped = [path.relative_to(source) for path in source.glob("*/**/*") if path.is_file()]
    wanted = {
        ("tfrecord_course" / path if path.parts[0] == "notebooks" else path).as_posix()
        for path in shipped
    }
    assert "tfrecord_course/notebooks/course.toml" in wanted
    pip = [sys.executable, "-m", "pip"]
    call(*pip, "wheel", "--no-deps", "--no-build-isolation", "--no-index", "./source", cwd=tmp_path)
    [wheel] = tmp_path.glob("*.whl")
    assert {name for name in zipfile.ZipFile(wheel).namelist() if "dist-info" not in name} == wanted
    shutil.rmtree(source)

    # The new environment borrows this one's dependencies, but not its link to the checkout.
    venv.create(tmp_path / "env", symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars=dict.fromkeys(["base", "platbase"], tmp_path / "env"))
    python = shutil.which("python", path=paths["scripts"])
    call(*pip, "--python", python, "install", "--no-deps", "--no-index", wheel, cwd=tmp_path)
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    command = shutil.which("tfrecord-course", path=paths["scripts"])
    assert str(tmp_path) in call(
        python, "-c", "from tfrecord_course.lessons import course; print(course.ROOT)", cwd=tmp_path
    )

    with monkeypatch.context() as patch:  # nbconvert's templates are borrowed too
        patch.setenv("JUPYTER_PATH", str(Path(sys.prefix, "share/jupyter")))
        call(command, "slides", "00", "--no-browser", cwd=tmp_path)
    assert "Reveal.initialize" in (tmp_path / "workspace/slides/00_setup.slides.html").read_text(
        encoding="utf-8"
    )
    call(command, "handout", "handout", cwd=tmp_path)
    built, handed_out = (
        zipfile.ZipFile(path) for path in (wheel, f"{tmp_path}/handout/{wheel.name}")
    )
    assert {name for name in handed_out.namelist() if "dist-info" not in name} == wanted
    for name in built.namelist():
        if not name.endswith(("/RECORD", "/top_level.txt")):
            assert handed_out.read(name) == built.read(name), name

    call(command, "lab", "class/one", "--version", cwd=tmp_path)
    lesson = nbformat.read(tmp_path / "handout/01_features.ipynb", as_version=4)
    answer_cells(lesson)["01.2"].source = exercises.find("01.2").solution_source
    nbformat.write(lesson, tmp_path / "class/one/01_features.ipynb")
    # Confined, a notebook could not read the borrowed packages.
    call(command, "grade", "class", "--unconfined", "--out", "grades.csv", cwd=tmp_path)
    assert '"one","01.2","passed"' in (tmp_path / "grades.csv").read_text(encoding="utf-8")
    assert "1 passed, 0 failed" in call(command, "run", "00", "--out", "out", cwd=tmp_path)
