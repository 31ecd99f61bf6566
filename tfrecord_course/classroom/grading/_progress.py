"""How far a learner has come, by the verdicts saved in their notebooks. Nothing is run."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from tfrecord_course.classroom.grading import _lessons, _notebooks
from tfrecord_course.classroom.grading._archives import tidy
from tfrecord_course.classroom.grading._lessons import Lesson
from tfrecord_course.classroom.grading._notebooks import Notebook
from tfrecord_course.lessons import course

_STATES = ["open", "not checked", "crashed", "wrong", "passed"]  # of two, the later one counts


@dataclass(frozen=True)
class Progress:
    """The state of each of the course's exercises."""

    lessons: Sequence[Lesson]
    states: dict[str, str]
    files: dict[str, str]  # the notebook in which each exercise has come furthest
    unreadable: Sequence[str]
    optional: Collection[str]

    def line(self) -> str:
        """What is passed, and where to go on."""
        keys = list(self.states)
        left = [key for key in keys if self.states[key] != "passed"]
        if not left:
            return f"All {len(keys)} exercises are passed."
        begun = [key for key in keys if self.states[key] != "open"]
        if not begun:
            return f"0 of {len(keys)} exercises passed. Start with {course.select()[0].name}."
        # Someone who began further on has skipped the lessons before, and is sent there last.
        first = next(lesson for lesson in self.lessons if begun[0] in lesson.functions)
        onward = keys[keys.index(next(iter(first.functions))) :]
        score = f"{len(keys) - len(left)} of {len(keys)} exercises passed."
        required = [key for key in left if key not in self.optional]
        if not required:
            return f"{score} The rest are optional, from {left[0]} in {self.files[left[0]]}."
        key = next((key for key in onward if key in required), required[0])
        return f"{score} Go on with {key} in {self.files[key]}."

    def __str__(self) -> str:
        width = max(len(lesson.stem) for lesson in self.lessons)
        lines = []
        for lesson in self.lessons:
            states = {key: self.states[key] for key in lesson.functions}
            passed = list(states.values()).count("passed")
            left = [
                f"{key} {state}{' (optional)' if key in self.optional else ''}"
                for key, state in states.items()
                if state != "passed"
            ]
            if set(states.values()) == {"open"}:
                left = ["not begun"]
            score = f"{passed} of {len(states)}"
            lines.append(f"{lesson.stem:{width}}  {score}  {', '.join(left)}".rstrip())
        lines += [f"{name} cannot be read as a notebook." for name in self.unreadable]
        return "\n".join([*lines, "", self.line()])


def progress(folder: Path) -> Progress:
    """Read every notebook under a folder, whatever it is called."""
    paths = course.notebooks_in(folder)
    if not paths:
        raise ValueError(f"There are no notebooks in {folder}. Name the folder that `lab` made.")
    known = _lessons.of_course()
    lessons = [lesson for lesson in known if lesson.functions]
    states = {key: "open" for lesson in lessons for key in lesson.functions}
    files = {key: f"{lesson.stem}.ipynb" for lesson in lessons for key in lesson.functions}
    unreadable = []
    for path in paths:
        name = tidy(str(path.relative_to(folder)))
        try:
            notebook = _notebooks.read(path.read_bytes())
        except (OSError, ValueError):
            unreadable.append(name)
            continue
        for lesson in _lessons.held_by(notebook, known):
            found = {key: _state(key, lesson, notebook) for key in lesson.functions}
            is_begun = set(found.values()) != {"open"}
            for key, state in found.items():
                if is_begun and _STATES.index(state) >= _STATES.index(states[key]):
                    states[key], files[key] = state, name
    optional = {key for path in course.select() for key in _optional(path)}
    return Progress(lessons, states, files, unreadable, optional)


def _optional(lesson: Path) -> list[str]:
    """The exercises below the heading with which a lesson's optional part begins."""
    found, is_optional = [], False
    for cell in json.loads(lesson.read_bytes())["cells"]:
        if cell["cell_type"] == "markdown" and "".join(cell["source"]).startswith("## Optional"):
            is_optional = True
        elif is_optional and "exercise" in cell["metadata"]:
            found.append(cell["metadata"]["exercise"])
    return found


def _state(key: str, lesson: Lesson, notebook: Notebook) -> str:
    verdict = re.compile(rf"Exercise {re.escape(key)}: (passed|wrong|crashed)\b")
    found = ["open"]
    for cell in notebook.cells:
        found += [match[1] for match in map(verdict.match, cell.outputs) if match]
        if cell.defines(lesson.functions[key]) and not lesson.wrote(cell):
            found.append("not checked")
    return max(found, key=_STATES.index)
