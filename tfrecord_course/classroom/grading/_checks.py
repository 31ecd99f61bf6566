"""Inside a learner's kernel: our `check` in place of theirs, and news for the grader."""

import base64
import inspect
import linecache
import os
import pickle
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from IPython.core.interactiveshell import ExecutionResult

from tfrecord_course.classroom.grading import _installs
from tfrecord_course.errors.logs import describe_error
from tfrecord_course.lessons import exercises
from tfrecord_course.lessons.checker import Answer, Exercise, Result, judge, plain

NEWS = "application/vnd.tfrecord-course.news+json"


class Checks:
    """Judges the course's exercises at each `check`, and a teacher's after the last cell."""

    def __init__(self, shell: Any, functions: Mapping[str, str], teachers: Sequence[str]) -> None:
        self.shell, self.functions, self.teachers = shell, functions, teachers
        self.scope, self.publish = shell.user_ns, shell.display_pub.publish
        self.judged: dict[str, tuple[Any, Result]] = {}
        # Each answer that was checked, with the notebook's variables as they were then.
        self.versions: dict[str, dict[Any, tuple[Any, dict[str, Any]]]] = defaultdict(dict)

        self.run_code, shell.run_code = shell.run_code, self.run_statement
        shell.events.register("post_run_cell", lambda ran: self.raised(ran.error_before_exec))
        shell.system = shell.system_raw  # `!ls` would otherwise need a terminal
        shell.ask_exit = shell.showtraceback = lambda *arguments, **options: None
        sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
        # `utils.exercises` is not imported yet, and will take its names from here.
        vars(exercises).update(check=self.check, load=lambda path: None)
        _installs.refuse()

    async def run_statement(self, code: Any, result: Any = None, *, async_: bool = False) -> bool:
        """Whether to leave the rest of the cell: after an interrupt, but not after an error."""
        outcome = ExecutionResult(None)
        await self.run_code(code, outcome, async_=async_)
        self.raised(outcome.error_in_exec)
        return isinstance(outcome.error_in_exec, KeyboardInterrupt)

    def raised(self, error: BaseException | None) -> None:
        if error is not None and not isinstance(error, _installs.Refused):
            self.publish({NEWS: {"error": describe_error(error).rstrip(": ")[:300]}})

    def tell(self, result: Result, answer: Any) -> None:
        is_in_a_cell = getattr(answer, "__globals__", None) is self.scope
        code = "".join(linecache.getlines(answer.__code__.co_filename)) if is_in_a_cell else ""
        self.publish({NEWS: {"id": result.exercise, "result": result.to_json(), "code": code}})

    def check(self, exercise: str, answer: Any) -> Result:
        """Stands in for `check`."""
        if exercise in self.teachers:
            once_a_cell = (self.shell.execution_count, id(answer))
            self.versions[exercise][once_a_cell] = (answer, dict(self.scope))
        if exercise in self.teachers or exercise not in self.functions:
            return Result(str(exercise), "not checked", "It is not being graded here.")
        last, earlier = self.judged.get(exercise, (None, None))
        if earlier and (earlier.status == "passed" or (last is answer and earlier.out_of_time)):
            return earlier
        result = _judge_own_work(exercises.find(exercise), answer)
        # A wrong function may fail anew only because a later cell has reused a helper's name.
        was_wrong = earlier and last is answer and earlier.status == "wrong"
        if result.status == "passed" or not was_wrong:
            self.tell(result, answer)
            self.judged[exercise] = (answer, result)
        return result

    def finish(self, key: str, sealed: str = "") -> None:
        """Check the answer as it stands, since a check may be missing, or have come too early."""
        answer = self.scope.get(self.functions[key])
        if answer is not None and not sealed:
            self.check(key, answer)
        elif sealed:
            versions = list(self.versions[key].values())
            if answer is not None:  # a checked function keeps the variables that it passed with
                place = next((i for i, (x, _) in enumerate(versions) if x is answer), len(versions))
                versions.insert(place, (answer, dict(self.scope)))
            handed_out, whole = pickle.loads(base64.b64decode(sealed))
            self.mark(handed_out, whole, versions)

    def mark(self, handed_out: Exercise, whole: Exercise, versions: Sequence[Any]) -> None:
        """Give the hidden cases to one version: the last that passes those that were handed out."""
        now, failures = dict(self.scope), []
        try:
            for answer, variables in reversed(versions):
                self.scope.update(variables)
                result = judge(handed_out, answer)
                if result.status in ("passed", "not checked"):
                    return self.tell(
                        result if whole is handed_out else judge(whole, answer), answer
                    )
                failures.append((result, answer))
                self.scope.update(now)
        finally:
            self.scope.update(now)
        for result, answer in reversed(failures):
            self.tell(result, answer)


def borrowed(*arguments: Any, **options: Any) -> None:
    """Stands in for a solution that an answer imports. It may use no global name."""
    raise PermissionError("This calls an imported solution. Only your own work earns a pass")


def _judge_own_work(exercise: Exercise, answer: Any) -> Result:
    """While the answer runs, the solution refuses, by whatever name or wrapper it is reached."""
    solution = inspect.unwrap(exercise.solution)
    code = solution.__code__

    def observe(function: Answer, *arguments: Any) -> Any:
        solution.__code__ = borrowed.__code__ if function is answer else code
        try:
            return plain(exercise.observe(function, *arguments))
        finally:
            solution.__code__ = code

    return judge(replace(exercise, observe=observe), answer)
