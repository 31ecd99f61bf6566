"""Run an answer on one case, so that nothing it does can raise or hang in the caller."""

import ctypes
import gc
import re
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any

from tfrecord_course.errors.logs import SCRATCH_PREFIX, native_log
from tfrecord_course.lessons.checker._compare import difference, plain
from tfrecord_course.lessons.checker._exercise import Answer, Case, Exercise


class OutOfTime(Exception):
    """The checker stopped waiting. An answer's own TimeoutError is an ordinary crash."""


@dataclass(frozen=True)
class Outcome:
    """What an answer gave, or the error that it raised."""

    value: Any = None
    error: BaseException | None = None
    line: str = ""  # the learner's line that raised the error, or was running at a time-out

    def solves(self, case: Case) -> bool:
        return self.error is None and not difference(plain(case.expected), self.value)


@contextmanager
def fresh_cases(exercise: Exercise) -> Iterator[Sequence[Case]]:
    """The exercise's cases, with files that no answer has touched."""
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, ignore_cleanup_errors=True) as folder:
        yield exercise.cases(Path(folder))


def attempt(exercise: Exercise, answer: Answer, case: Case) -> Outcome:
    """Observe the answer in a thread of its own, and give up after the exercise's time limit."""
    outcomes = []
    finished = threading.Event()

    def work() -> None:
        try:
            outcomes.append(Outcome(plain(exercise.observe(answer, *case.arguments))))
        except BaseException as error:  # sys.exit() in an answer is a crash like any other
            outcomes.append(Outcome(error=error, line=_failing_line(error, answer)))
        finished.set()

    worker = threading.Thread(target=work, name=f"exercise {exercise.id}", daemon=True)
    with native_log(), _collector_paused():
        worker.start()
        try:
            in_time = finished.wait(exercise.seconds)
            line = "" if in_time else _running_line(worker, answer)
        finally:
            if finished.is_set():
                worker.join()
            else:
                _stop(worker)
    if in_time:
        return outcomes[0]
    text = f"no result after {exercise.seconds:g} seconds."
    text += " Either the answer never ends, or this machine needs longer: check again to see."
    if worker.is_alive():
        text += " It could not be stopped, and runs until it ends or you restart the kernel."
    return Outcome(error=OutOfTime(text), line=line)


@contextmanager
def _collector_paused() -> Iterator[None]:
    # Collecting old TensorFlow graphs can take many seconds, which are not the answer's fault.
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def _stop(worker: threading.Thread) -> None:
    # The thread raises SystemExit at its next line of Python. Native code cannot be stopped.
    identity = ctypes.c_ulong(worker.ident or 0)
    for _ in range(20):  # once is not enough if it lands in a finaliser, which swallows it
        if worker.is_alive():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(identity, ctypes.py_object(SystemExit))
            worker.join(0.1)


def _failing_line(error: BaseException, answer: Answer) -> str:
    """The innermost line of the learner's own code that the error passed through, or ""."""
    # AutoGraph runs a rewritten copy of a mapped function, and quotes the original in its message.
    quoted = re.findall(r'File ".*", line (\d+), in (\S+) +\*\n +(.*)', str(error))
    if quoted:
        return "line {}, in {}: {}".format(*quoted[-1]).replace(", in None:", ", in a lambda:")
    return _innermost(traceback.walk_tb(error.__traceback__), answer)


def _running_line(worker: threading.Thread, answer: Answer) -> str:
    frame = sys._current_frames().get(worker.ident or 0)
    return _innermost(reversed(list(traceback.walk_stack(frame))), answer) if frame else ""


def _innermost(stack: Iterable[tuple[FrameType, int]], answer: Answer) -> str:
    scope = getattr(answer, "__globals__", None)
    own = [(frame, number) for frame, number in stack if frame.f_globals is scope]
    for summary in reversed(traceback.StackSummary.extract(iter(own))):
        if "__autograph_generated" not in summary.filename:
            return f"line {summary.lineno}, in {summary.name}: {summary.line}"
    return ""
