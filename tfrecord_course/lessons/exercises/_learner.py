"""Exercises that check themselves: `check`, `hint` and `solution`."""

from collections import Counter
from typing import Any

from IPython import get_ipython
from IPython.display import display

from tfrecord_course.display import BLUE, GREY, Box
from tfrecord_course.lessons.checker import Exercise, Result, judge, shown
from tfrecord_course.lessons.exercises import _catalogue

_hints_given: Counter[str] = Counter()


def check(exercise: str, answer: Any) -> Result:
    """Try a function on several inputs. Whatever it does, this shows and returns a verdict."""
    try:
        found = _catalogue.find(exercise)
    except LookupError as error:
        return shown(Result(str(exercise), "not attempted", str(error)))
    return shown(judge(found, answer))


def _find_or_say(exercise: str) -> Exercise | None:
    try:
        return _catalogue.find(exercise)
    except LookupError as error:
        Box(f"Exercise {exercise}", GREY, [], [str(error)]).show()
        return None


def hint(exercise: str) -> None:
    """Show a nudge. Call it again for more."""
    found = _find_or_say(exercise)
    if found is None:
        return
    hints = found.hints
    if not hints:
        Box(f"Exercise {exercise}", GREY, [], ["This exercise has no hints."]).show()
        return
    _hints_given[exercise] += 1
    given = hints[: _hints_given[exercise]]
    more = "Run this again for another hint."
    if len(given) == len(hints):
        more = "That is the last hint."
        if found.has_solution:
            more += f' solution("{exercise}") shows an answer.'
    colour = BLUE if len(given) < len(hints) else GREY
    Box(
        f"Exercise {exercise}: hint {len(given)} of {len(hints)}", colour, [], [*given, more]
    ).show()


def solution(exercise: str) -> None:
    """Show the answer that the course's own tests run."""
    found = _find_or_say(exercise)
    if found is None:
        return
    if not found.has_solution:
        Box(f"Exercise {exercise}", GREY, [], ["Its solution has not been handed out."]).show()
        return
    source = found.solution_source
    if get_ipython():
        display({"text/plain": source, "text/markdown": f"```python\n{source}```"}, raw=True)
    else:
        print(source)
