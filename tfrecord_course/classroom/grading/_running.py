"""Run one notebook from the top, and gather its marks."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from tfrecord_course.classroom.grading import _checks, _installs, _kernel
from tfrecord_course.classroom.grading._confinement import Confinement
from tfrecord_course.classroom.grading._marks import Mark, Report
from tfrecord_course.classroom.grading._submissions import Submission
from tfrecord_course.lessons.checker import Exercise, Result

_LESSON_SECONDS = 300  # the lesson's own cells, and importing TensorFlow, may be slow
_CASES = 8  # a check is allowed the time of this many cases
_MOST_RUNS = 10  # of one notebook; each leaves out one more step that lost the kernel

# The working folder joins the path last, so that a learner's `utils.py` does not replace ours.
_BEGIN = f"""from {_checks.__name__} import Checks as _Checks
get_ipython().checks = _Checks(get_ipython(), {{functions!r}}, {{teachers!r}})
import os, sys, utils
sys.path.append(os.getcwd())"""


@dataclass(frozen=True)
class Terms:
    """What holds for every notebook of a class."""

    timeout: int
    exercises: Mapping[str, Exercise]
    sealed: Mapping[str, str]
    handed_out: Mapping[str, Path]  # a learner's own file of the same name is used instead
    stand_ins: Mapping[str, Path]  # these replace a learner's
    confinement: Confinement | None


@dataclass
class Run:
    """A step is a cell's place, or the id of an exercise that is checked after the cells."""

    submission: Submission
    terms: Terms
    marks: dict[str, Mark] = field(default_factory=dict)
    troubles: dict[int | str, str] = field(default_factory=dict)
    left_out: set[int | str] = field(default_factory=set)
    was_stopped: bool = False

    async def report(self) -> Report:
        submission, terms = self.submission, self.terms
        own = [place for place, cell in enumerate(submission.cells) if submission.is_own(cell)]
        files = {**terms.handed_out, **submission.beside, **terms.stand_ins}
        problem = submission.problem
        for _ in range(_MOST_RUNS if own else 0):
            with suppress(_kernel.Lost):
                async with _kernel.start(files, terms.confinement) as kernel:
                    await self._run(kernel, own[-1] + 1)
                break
        else:
            problem = "The notebook lost its kernel too often to finish." if own else problem
        marks = {key: self._final(key, own, problem) for key in submission.functions}
        troubles = {place: self.troubles[place] for place in own if place in self.troubles}
        ran_out = self.was_stopped or any(mark.result.out_of_time for mark in marks.values())
        return Report(marks, troubles, is_doubtful=ran_out and bool(self._failed(marks)))

    async def _run(self, kernel: _kernel.Kernel, end: int) -> None:
        cells, functions = self.submission.cells, self.submission.functions
        begin = _BEGIN.format(functions=functions, teachers=list(self.terms.sealed))
        if news := (await kernel.run(begin, _LESSON_SECONDS))[0]:
            raise OSError(f"Grading could not prepare a kernel: {news}")
        for lesson in self.submission.lessons:
            await kernel.run(lesson.setup, _LESSON_SECONDS)
        if end < len(cells) and cells[end].checks:
            end += 1
        await self._run_cells(kernel, range(end))
        # The rest is the lesson's own. It matters only if a failed answer needs something in it.
        if self._failed(self.marks) and end < len(cells):
            await self._run_cells(kernel, range(end, len(cells)))
        for key in sorted(functions.keys() & self.terms.sealed.keys()):
            await self._finish(kernel, key)
            self.left_out.add(key)  # hidden cases run once

    async def _run_cells(self, kernel: _kernel.Kernel, places: range) -> None:
        for place in places:
            cell, seconds = self.submission.cells[place], self.terms.timeout
            is_setup = "import tensorflow" in cell.source or "utils.setup(" in cell.source
            if is_setup or not self.submission.is_own(cell):
                seconds = max(seconds, _LESSON_SECONDS)
            if not _installs.is_all_of(cell.source) and not self._is_late_starter(place):
                await self._step(kernel, place, cell.source, seconds + self._allowed(*cell.checks))
        for key in self.submission.functions:
            if key not in self.terms.sealed:
                await self._finish(kernel, key)

    async def _finish(self, kernel: _kernel.Kernel, key: str) -> None:
        code = f"get_ipython().checks.finish({key!r}, {self.terms.sealed.get(key, '')!r})"
        await self._step(kernel, key, code, self.terms.timeout + self._allowed(key))

    def _allowed(self, *keys: str) -> float:
        known = self.terms.exercises
        return sum(_CASES * known[key].seconds for key in keys if key in known)

    def _is_late_starter(self, place: int) -> bool:
        """An untouched starter must not replace an answer that was written above it."""
        *above, cell = self.submission.cells[: place + 1]
        names = [name for name in self.submission.functions.values() if cell.defines(name)]
        is_answered = any(earlier.defines(name) for earlier in above for name in names)
        return is_answered and not self.submission.is_own(cell)

    async def _step(self, kernel: _kernel.Kernel, step: int | str, code: str, limit: float) -> None:
        if step in self.left_out:
            return
        try:
            news, was_interrupted = await kernel.run(code, limit)
        except _kernel.Lost as lost:
            self.troubles[step], self.was_stopped = f"was stopped: {lost}", True
            self.left_out.add(step)
            raise
        if was_interrupted:
            self.troubles[step] = f"was stopped: it was still running after {limit:g} seconds."
            self.was_stopped = True
        for item in news:
            with suppress(LookupError, TypeError, ValueError):  # a notebook can send anything
                if "error" in item:
                    self.troubles.setdefault(step, f"raised {item['error']}")
                else:
                    self._note(Result.from_json(item["id"], item["result"]), str(item["code"]))

    def _note(self, result: Result, code: str) -> None:
        """A pass stands. Otherwise the latest attempt does."""
        earlier = self.marks.get(result.exercise)
        is_attempt = result.status in ("passed", "wrong", "crashed")
        if is_attempt and not (earlier and earlier.result.status == "passed"):
            self.marks[result.exercise] = Mark(result, code)

    @staticmethod
    def _failed(marks: Mapping[str, Mark]) -> list[str]:
        return [key for key, mark in marks.items() if mark.result.status in ("wrong", "crashed")]

    def _final(self, key: str, own: list[int], problem: str) -> Mark:
        """The verdict; or, if there is none, what became of the answer's cell."""
        cells, name = self.submission.cells, self.submission.functions[key]
        places = [i for i in own if cells[i].exercise == key or cells[i].defines(name)]
        code = cells[places[-1]].source if places else ""
        if mark := self.marks.get(key):
            return replace(mark, code=mark.code or code)
        if key in self.troubles:
            return Mark(Result(key, "crashed", f"The check {self.troubles[key]}"), code)
        if places and places[-1] in self.troubles:
            detail = f"The answer's cell {self.troubles[places[-1]]}"
            return Mark(Result(key, "crashed", detail), code)
        if problem:
            return Mark(Result(key, "crashed", problem))
        detail = "The function is unchanged or missing, or has another name."
        return Mark(Result(key, "not attempted", detail), code)
