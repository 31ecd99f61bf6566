"""Marking a class, beside the plain way: nbclient on each notebook, with nothing confined.

python benchmarks/grading.py [SUBMISSIONS [LESSON]]
"""

import contextlib
import csv
import io
import re
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
from dask.system import CPU_COUNT
from nbclient import NotebookClient

from tfrecord_course.classroom import grading
from tfrecord_course.lessons import course, exercises

Statuses = list[dict[str, str]]


def hand_in(folder: Path, count: int, number: str) -> None:
    """Write the class's notebooks. Two in three have a wrong answer."""
    lesson = exercises.in_lesson(number)
    for learner in range(count):
        answers = {exercise.id: exercise.solution_source for exercise in lesson}
        if learner % 3:
            wrong = lesson[learner % len(lesson)]
            answers[wrong.id] = f"def {wrong.name}(*arguments):\n    return {learner}"
        notebook = grading.clean_lesson(number)
        for key, cell in grading.answer_cells(notebook).items():
            cell.source = answers[key]
        (folder / f"learner-{learner:04}").mkdir(parents=True)
        nbformat.write(notebook, folder / f"learner-{learner:04}/homework.ipynb")


def with_nbclient(folder: Path) -> Statuses:
    def mark(path: Path) -> dict[str, str]:
        notebook = nbformat.read(path, as_version=4)
        NotebookClient(notebook, extra_arguments=course.QUIET_KERNEL).execute()
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        shown = "\n".join(output.get("data", {}).get("text/plain", "") for output in outputs)
        return dict(re.findall(r"(?m)^Exercise (\S+): (.*)", shown))

    with ThreadPoolExecutor(CPU_COUNT) as pool:
        return list(pool.map(mark, sorted(folder.glob("class/*/*.ipynb"))))


def with_grade(folder: Path) -> Statuses:
    with contextlib.redirect_stdout(io.StringIO()):
        grading.grade(folder / "class", folder / "grades.csv", feedback=folder / "feedback")
    statuses: dict[str, dict[str, str]] = {}
    with (folder / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            statuses.setdefault(row["learner"], {})[row["exercise"]] = row["status"]
    return list(statuses.values())


def main(count: str = "6", number: str = "01") -> None:
    """Print a Markdown table."""
    ways = {
        "nbclient, unconfined, one on each core": with_nbclient,
        "`grade`, confined, with feedback": with_grade,
    }
    seconds, results = {}, []
    with tempfile.TemporaryDirectory() as folder:
        hand_in(Path(folder, "class"), int(count), number)
        for name, way in ways.items():
            start = time.perf_counter()
            results.append(way(Path(folder)))
            seconds[name] = time.perf_counter() - start
    if results[0] != results[1]:
        raise SystemExit(f"The two ways disagree: {results}")
    print(f"| {count} submissions of lesson {number}, {CPU_COUNT} cores | Seconds | Ratio |")
    print("| --- | ---: | ---: |")
    plain = next(iter(seconds.values()))
    for name, taken in seconds.items():
        print(f"| {name} | {taken:.0f} | {taken / plain:.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
