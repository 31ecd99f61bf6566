"""Marking a class, beside the plain way: a fresh kernel for each submission.

python benchmarks/grading.py [SUBMISSIONS [LESSON]]
"""

import contextlib
import csv
import io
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

Statuses = list[list[str]]


def hand_in(folder: Path, count: int, number: str) -> list[dict[str, list[str]]]:
    """Write the class's notebooks, and return their answers. Two in three have a wrong one."""
    right = {exercise.id: exercise.solution_source for exercise in exercises.in_lesson(number)}
    everyone = []
    for learner in range(count):
        answers = dict(right)
        if learner % 3:
            wrong = exercises.find(list(right)[learner % len(right)])
            answers[wrong.id] = f"def {wrong.name}(*arguments):\n    return {learner}"
        notebook = grading.clean_lesson(number)
        for key, cell in grading.answer_cells(notebook).items():
            cell.source = answers[key]
        (folder / f"learner-{learner:04}").mkdir(parents=True)
        nbformat.write(notebook, folder / f"learner-{learner:04}/homework.ipynb")
        everyone.append({key: [source] for key, source in answers.items()})
    return everyone


def with_kernels(everyone: list[dict[str, list[str]]], number: str, at_once: int) -> Statuses:
    def mark(answers: dict[str, list[str]]) -> list[str]:
        notebook = grading.with_answers(grading.clean_lesson(number), answers)
        client = NotebookClient(
            notebook, kernel_name="python3", extra_arguments=course.QUIET_KERNEL
        )
        return [status for status, _ in grading.verdicts(client.execute()).values()]

    with ThreadPoolExecutor(at_once) as pool:
        return list(pool.map(mark, everyone))


def with_grade(folder: Path) -> Statuses:
    with contextlib.redirect_stdout(io.StringIO()):
        grading.grade(folder / "class", folder / "grades.csv", feedback=folder / "feedback")
    statuses: dict[str, list[str]] = {}
    with (folder / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            statuses.setdefault(row["learner"], []).append(row["status"])
    return list(statuses.values())


def main(count: str = "30", number: str = "01") -> None:
    """Print a Markdown table."""
    with tempfile.TemporaryDirectory() as folder:
        everyone = hand_in(Path(folder, "class"), int(count), number)
        ways = {
            "A kernel each, one on each core": lambda: with_kernels(everyone, number, CPU_COUNT),
            "`grade`, with feedback": lambda: with_grade(Path(folder)),
        }
        seconds, results = {}, []
        for name, way in ways.items():
            start = time.perf_counter()
            results.append(way())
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
