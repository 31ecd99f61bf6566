"""Run one notebook from the top, in this process, with our checks in place of the learner's."""

import faulthandler
import os
import pickle
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import CodeType
from typing import Any

from IPython.core.interactiveshell import ExecutionResult, InteractiveShell
from traitlets.config import Config

from tfrecord_course.classroom.grading import _installs
from tfrecord_course.classroom.grading._notebooks import Cell
from tfrecord_course.classroom.grading._submissions import Submission
from tfrecord_course.errors.logs import describe_error
from tfrecord_course.lessons import exercises
from tfrecord_course.lessons.checker import Exercise, Result, judge
from tfrecord_course.lessons.exercises import check

# A statement, as (cell, (line, column)), or the check of an exercise, as (cell, id).
Step = tuple[int, tuple[int, int] | str]

_LESSON_SECONDS = 300  # the lesson's own cells may be slow on a slow machine


@dataclass(frozen=True)
class Job:
    """A notebook to run."""

    submission: Submission
    timeout: int
    exercises_file: Path | None = None
    fatal: Mapping[Step, str] = field(default_factory=dict)  # what ended earlier runs, and how


@dataclass(frozen=True)
class Mark:
    """A verdict, and the cell that it is about."""

    result: Result
    code: str = ""


@dataclass(frozen=True)
class Report:
    """What came of a notebook."""

    marks: Mapping[str, Mark]
    troubles: Mapping[int, str] = field(default_factory=dict)  # what befell the learner's cells


class _Shell(InteractiveShell):
    """IPython, for its magics. It goes on after a statement that fails."""

    marker: "_Marker"
    system = InteractiveShell.system_raw

    async def run_code(self, code: CodeType, result: Any = None, *, async_: bool = False) -> bool:
        starts = [(line, column or 0) for line, _, column, _ in code.co_positions() if line]
        if self.marker.begin(*min(starts, default=(1, 0))):
            outcome = ExecutionResult(None)
            if await super().run_code(code, outcome, async_=async_):
                self.marker.raised(outcome.error_in_exec)
        return False

    def showtraceback(self, *arguments: Any, **options: Any) -> None:
        """Nobody is watching."""

    def ask_exit(self) -> None:
        """`exit()` calls this."""

    def enable_gui(self, gui: Any = None) -> None:
        """`%matplotlib inline` calls this."""


class _Marker:
    """Notes each step in `folder` before taking it, so that a step which is fatal can be known."""

    def __init__(self, job: Job, folder: Path) -> None:
        self.job, self.folder = job, folder
        self.cells, self.functions = job.submission.cells, job.submission.functions
        self.teachers: dict[str, Exercise] = {}
        self.marks: dict[str, Mark] = {}
        self.troubles: dict[int, str] = {}
        self.judged: dict[str, tuple[Any, int]] = {}  # the last answer, and the cell it was met in
        self.place = -1
        self.step: Step = (-1, (0, 0))
        self.hung = (folder / "hung").open("w")
        self.shell = _Shell.instance(config=Config(HistoryManager={"enabled": False}))
        self.shell.marker = self

    def run(self) -> Report:
        submission = self.job.submission
        for lesson in submission.lessons:
            self.run_cell(-1, lesson.setup)
        end = max(place for place, cell in enumerate(self.cells) if submission.is_own(cell)) + 1
        if end < len(self.cells) and self.cells[end].checks:
            end += 1
        self.run_cells(range(end))
        # The rest is the lesson's own. It matters only to a check in it, or for a missing name.
        to_come = {key for cell in self.cells[end:] for key in cell.checks}
        failed = [mark.result for mark in self.marks.values() if has_failed(mark.result)]
        if any(result.exercise in to_come or _missing_name(result) for result in failed):
            self.run_cells(range(end, len(self.cells)))
        own = {i: why for i, why in self.troubles.items() if submission.is_own(self.cells[i])}
        return Report({key: self.final(key) for key in self.functions}, own)

    def run_cells(self, places: range) -> None:
        for place in places:
            if not self.is_left_out(self.cells[place]):
                self.run_cell(place, self.cells[place].source)
        for key, name in self.functions.items():  # a check may be missing, or come too early
            if name in self.shell.user_ns:
                self.check(key, self.shell.user_ns[name])

    def is_left_out(self, cell: Cell) -> bool:
        if self.job.submission.is_own(cell):
            return _installs.is_all_of(cell.source)
        # An untouched starter must not replace an answer that was written above it.
        return any(cell.defines(n) and n in self.shell.user_ns for n in self.functions.values())

    def run_cell(self, place: int, source: str) -> None:
        self.place = place
        self.allow_a_cell()
        if self.begin(0, 0):  # merely parsing a cell can be fatal
            self.raised(self.shell.run_cell(source, store_history=True).error_before_exec)

    def allow_a_cell(self) -> None:
        is_own = self.place >= 0 and self.job.submission.is_own(self.cells[self.place])
        self.allow(self.job.timeout if is_own else max(self.job.timeout, _LESSON_SECONDS))

    def allow(self, seconds: float) -> None:
        # This watchdog needs no GIL, so it also ends native code. It writes `hung` as it does.
        (self.folder / "seconds").write_text(f"{seconds:g}")
        faulthandler.dump_traceback_later(seconds, exit=True, file=self.hung)

    def begin(self, line: int, column: int) -> bool:
        """Whether to take a step: not if it ended an earlier run."""
        step = (self.place, (line, column))
        if step in self.job.fatal:
            self.troubles[self.place] = f"was stopped at line {line}: {self.job.fatal[step]}"
            return False
        self.step = step
        self.record(step)
        return True

    def record(self, step: Step) -> None:
        (self.folder / "next").write_bytes(pickle.dumps(step))
        os.replace(self.folder / "next", self.folder / "step")

    def raised(self, error: BaseException | None) -> None:
        if error is not None and self.place >= 0 and not isinstance(error, _installs.Refused):
            text = re.sub(r"<ipython-input-[\w-]+>, ", "", describe_error(error)).rstrip(": ")
            self.troubles.setdefault(self.place, f"raised {text[:300]}")

    def check(self, exercise: str, answer: Any) -> Result:
        """Stands in for `check`. An exercise that has passed once stays passed."""
        if not isinstance(exercise, str) or exercise not in self.functions:
            return Result(str(exercise), "not attempted", "It is not being graded.")
        earlier = self.marks.get(exercise)
        last, place = self.judged.get(exercise, (None, None))
        is_same = earlier is not None and last is answer
        if earlier and earlier.result.status == "passed":
            return earlier.result
        if earlier and is_same and (place == self.place or timed_out(earlier.result)):
            return earlier.result
        result = self.judge(exercise, answer, is_first=place != self.place)
        self.judged[exercise] = (answer, self.place)
        # The same function may fail anew only because a later cell has reused a helper's name.
        is_news = not is_same or (earlier and _missing_name(earlier.result))
        if (
            not earlier
            or result.status == "passed"
            or (is_news and result.status != "not attempted")
        ):
            place = self.cell_of(exercise, getattr(answer, "__name__", ""))
            self.marks[exercise] = Mark(result, "" if place is None else self.cells[place].source)
        return result

    def judge(self, key: str, answer: Any, is_first: bool) -> Result:
        if why := self.job.fatal.get((self.place, key)):
            return Result(key, "crashed", f"The check was stopped: {why}")
        self.record((self.place, key))
        exercise = self.teachers.get(key) or exercises.find(key)
        if is_first:  # or a loop around a check would never run out of time
            self.allow(self.job.timeout + 8 * exercise.seconds)
        try:
            result = judge(exercise, answer) if key in self.teachers else check(key, answer)
        except Exception as error:  # the notebook has broken something that the cases need
            result = Result(key, "crashed", f"The check could not run: {describe_error(error)}")
        self.record(self.step)
        if is_first:
            self.allow_a_cell()
        return replace(result, _shown_in_cell=None)

    def cell_of(self, key: str, alias: str = "") -> int | None:
        """The learner's latest cell with an answer to this exercise, among those that have run."""
        for place in range(self.place, -1, -1):
            cell = self.cells[place]
            holds = cell.exercise == key or cell.defines(self.functions[key])
            if (holds or (alias and cell.defines(alias))) and self.job.submission.is_own(cell):
                return place
        return None

    def final(self, key: str) -> Mark:
        """The verdict, with what the notebook's failed cells add to it."""
        mark = self.marks.get(key)
        if mark and mark.result.status != "not attempted":
            missing = _missing_name(mark.result)
            causes = [
                f"\nA cell that mentions {missing} {trouble}"
                for place, trouble in self.troubles.items()
                if missing and re.search(rf"\b{missing}\b", self.cells[place].source)
            ]
            detail = mark.result.detail + "".join(causes[:1])
            return replace(mark, result=replace(mark.result, detail=detail))
        place = self.cell_of(key)
        if place is None:
            return untouched(key)
        if place in self.troubles:
            result = Result(key, "crashed", f"The answer's cell {self.troubles[place]}")
        else:
            result = Result(key, "not attempted", "The function is unchanged, or has another name.")
        return Mark(result, self.cells[place].source)


def untouched(key: str) -> Mark:
    return Mark(Result(key, "not attempted", "The answer cell is unchanged or missing."))


def has_failed(result: Result) -> bool:
    return result.status in ("wrong", "crashed")


def _missing_name(result: Result) -> str:
    found = re.match(r"NameError: name '(\w+)'", result.detail)
    return found[1] if found else ""


def timed_out(result: Result) -> bool:
    return result.detail.startswith(("TimeoutError", "The check was stopped"))


def run(job: Job, folder: Path) -> Report:
    """This changes the process for good, so the process must end afterwards."""
    marker = _Marker(job, folder)
    # `utils.exercises` is not imported yet, and will take its names from here.
    vars(exercises).update(check=marker.check, load=lambda path: None)
    if job.exercises_file:
        marker.teachers = {e.id: e for e in exercises.in_file(job.exercises_file)}
    _installs.refuse()
    sys.path.append(os.getcwd())  # last, so that a learner's `utils` does not replace ours
    return marker.run()
