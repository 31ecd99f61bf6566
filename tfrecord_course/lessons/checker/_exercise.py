"""What an exercise is made of."""

import ast
import inspect
import linecache
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

Answer = Callable[..., Any]


@dataclass(frozen=True)
class Case:
    """Arguments and the right outcome."""

    arguments: tuple[Any, ...]
    expected: Any
    given: str = ""  # describes arguments that would print badly
    special: str = ""  # what this input has that the earlier ones have not
    picture: np.ndarray | None = None  # the input as uint8 pixels, if it is a picture


@dataclass(frozen=True)
class Failure:
    """A wrong result, as plain values, for an exercise's `diagnose` to look at."""

    arguments: tuple[Any, ...]
    expected: Any
    got: Any


def call(answer: Answer, *arguments: Any) -> Any:
    """The usual way to observe an answer: see what it returns."""
    return answer(*arguments)


@dataclass(frozen=True)
class Exercise:
    """One exercise. Learners' notebooks and grade sheets hold its id and its function's name.

    Only the first three fields are required. Three others explain a failure:

    - `mistakes` are wrong answers. One that gives the learner's result has its docstring shown,
      which completes "The same result comes from ...".
    - `diagnose` yields a sentence for each thing that it sees to be wrong with a result.
    - `errors` maps a regular expression to a sentence. It is searched for in an error's type,
      message and notes, followed by the learner's line.
    """

    id: str
    solution: Answer
    cases: Callable[[Path], Sequence[Case]]  # is given an empty folder for its files
    hints: Sequence[str] = ()
    starter: Answer | None = None  # None: the learner starts from an empty function
    observe: Answer = call  # (answer, *arguments) -> what is compared with Case.expected
    mistakes: Sequence[Answer] = ()
    diagnose: Callable[[Failure], Iterable[str]] | None = None
    errors: Mapping[str, str] = field(default_factory=dict)
    pixel_range: tuple[float, float] | None = None  # black and white, if results are pictures
    seconds: float = 15  # for one case
    checkpoint: bool = False  # True: the learner starts from an empty cell
    points: int = 1  # for a pass, in the gradebook
    handed_out: "Exercise | None" = None  # the version that `extended` began from

    @property
    def name(self) -> str:
        return self.solution.__name__

    @property
    def solution_source(self) -> str:
        return inspect.getsource(self.solution)

    @property
    def has_solution(self) -> bool:
        """False for a version to hand out, whose function ends in raise NotImplementedError."""
        function: Any = ast.parse(textwrap.dedent(self.solution_source)).body[0]
        return not ast.unparse(function.body[-1]).startswith("raise NotImplementedError")

    def extended(self, solution: Answer, cases: Callable[[Path], Sequence[Case]]) -> "Exercise":
        """The version to grade with: this one with a solution, and more cases after its own."""
        own = self.cases  # grading copies the cases, which must not take a solution along
        return replace(
            self,
            solution=solution,
            cases=lambda folder: [*own(folder), *cases(folder)],
            handed_out=self.handed_out or self,
        )

    @property
    def starter_source(self) -> str:
        """What the answer cell holds before the learner touches it."""
        if self.checkpoint:
            return ""
        if self.starter:
            source = inspect.getsource(self.starter)
            return source.replace(f"def {self.starter.__name__}", f"def {self.name}", 1).rstrip()
        function: Any = ast.parse(self.solution_source).body[0]
        signature = self.solution_source.splitlines()[: function.body[0].lineno - 1]
        return "\n".join([*signature, "    raise NotImplementedError"])

    @property
    def check_source(self) -> str:
        """What the cell after the answer holds. An empty cell has defined no name yet."""
        answer = f'globals().get("{self.name}")' if self.checkpoint else self.name
        return f'check("{self.id}", {answer})'

    def define(self, source: str) -> Answer:
        """Turn source text into the function, with the imports that the solution has."""
        # AutoGraph and tracebacks read a function's source through linecache.
        filename = f"<answer-{self.id}-{hash(source):x}>"
        linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
        scope = dict(self.solution.__globals__)
        exec(compile(source, filename, "exec"), scope)
        return scope[self.name]
