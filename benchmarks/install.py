"""From a fresh clone to the quick start's report: start.py beside a plain venv and pip.

python benchmarks/install.py

It measures the last commit, with empty caches, so it downloads everything twice. Linux and macOS.
"""

import contextlib
import os
import runpy
import subprocess
import sys
import tempfile
import venv
from collections.abc import Callable
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[1]
# A lesson's set-up cell shows the report, and imports what the lesson needs.
FIRST_CELL = """
import sys, nbclient, nbformat
from tfrecord_course.lessons import course
notebook = nbformat.read(course.select(sys.argv[1:])[0], as_version=4)
notebook.cells = [cell for cell in notebook.cells if "= utils.setup(" in cell.source][:1]
nbclient.execute(notebook)
"""


def python(*arguments: str) -> None:
    """Run the clone's Python, and stop if it fails."""
    done = subprocess.run([".venv/bin/python", *arguments], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def with_pip() -> None:
    """The plain way."""
    venv.create(".venv", with_pip=True, symlinks=True)
    python("-m", "pip", "install", "-c", "constraints.txt", "--editable", ".")


def with_start() -> None:
    """What start.py does before it opens JupyterLab."""
    with contextlib.redirect_stdout(sys.stderr):
        runpy.run_path("start.py")["set_up"](set())


def since(before: os.times_result) -> tuple[float, float]:
    """Seconds on the clock, and seconds of CPU, of the processes that have ended."""
    now = os.times()
    return now.elapsed - before.elapsed, sum(now[:4]) - sum(before[:4])


def stages(install: Callable[[], None]) -> dict[str, tuple[float, float]]:
    """The times of one way to install, and of the kernels that follow it."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        subprocess.run(["git", "clone", "--quiet", ROOT, "."], check=True)
        os.environ["PIP_CACHE_DIR"] = os.environ["UV_CACHE_DIR"] = str(Path(folder, ".cache"))
        began = os.times()
        install()
        python("-c", FIRST_CELL, "quick_start")
        times = {"From the clone to the quick start's report": since(began)}
        psutil.wait_procs(psutil.Process().children())
        times["From the clone until all is compiled"] = since(began)
        began = os.times()
        python("-c", FIRST_CELL, "09")
        return times | {"A later kernel, to lesson 09's report": since(began)}


def main() -> None:
    """Print a Markdown table."""
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    ours, plain = stages(with_start), stages(with_pip)
    print("| Stage | pip, s | start.py, s | Ratio | pip, CPU s | start.py, CPU s | Ratio |")
    print("| --- |" + " ---: |" * 6)
    for stage in plain:
        pairs = zip(plain[stage], ours[stage], strict=True)
        print(f"| {stage} |", *(f"{a:.1f} | {b:.1f} | {b / a:.2f} |" for a, b in pairs))


if __name__ == "__main__":
    main()
