"""What notebooks and pages take from notebooks/course.toml and from the exercises."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from nbformat import NotebookNode

from tfrecord_course.lessons import course, exercises
from tfrecord_course.lessons.course import Entry, Step

_PROJECT = Path(__file__).parents[1]
PAGES = [_PROJECT / "README.md", _PROJECT / "docs/teaching.md"]
_COUNTS = {2: "two", 3: "three", 4: "four", 5: "five"}
_MAP = "### A map of the course"


def fill(notebook: NotebookNode, entry: Entry) -> None:
    """Put in the minutes, the starter cells and their checks, the map, and the links onward."""
    cells = notebook.cells
    cells[0].source = re.sub(r"About \d+ minutes[^.]*\.", _minutes(entry), cells[0].source)
    for place, cell in enumerate(cells):
        if "exercise" in cell.metadata:
            exercise = exercises.find(cell.metadata.exercise)
            cell.source, cells[place + 1].source = exercise.starter_source, exercise.check_source
        elif cell.cell_type == "markdown":
            cell.source = re.sub(r"(?m)^Next: .*", lambda _: _onward(entry), cell.source)
            if cell.source.startswith(_MAP):
                cell.source = re.sub(r"(?m)(^\|.*\n)+", lambda _: _lessons("") + "\n", cell.source)


def _minutes(entry: Entry) -> str:
    parts = f", in {_COUNTS[len(entry.parts)]} parts" if len(entry.parts) > 1 else ""
    optional = f", and {entry.optional} more for the optional part" if entry.optional else ""
    return f"About {sum(entry.parts)} minutes{parts}{optional}."


def _onward(entry: Entry) -> str:
    order = course.entries()
    after = course.step(entry.next).entry if entry.next else order[order.index(entry) + 1]
    teaches = f" You find out {after.teaches}." if after.teaches else ""
    return f"Next: [{after.title}]({after.path.name}).{teaches}"


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    rule = ["---:" if name == "Minutes" else "---" for name in header]
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [header, rule, *rows])


def _short(step: Step) -> str:
    name = step.entry.number if step.entry.number[0].isdigit() else step.entry.title
    return f"{name} (part {step.part})" if step.part else name


def _lessons(folder: str) -> str:
    rows = [
        [
            f"[{entry.title}]({folder}{entry.name}.ipynb)",
            entry.teaches,
            ", ".join(_short(course.step(name)) for name in entry.needs),
            sum(entry.parts),
        ]
        for entry in course.entries()
        if entry.is_lesson
    ]
    return _table(["Lesson", "You find out", "After", "Minutes"], rows)


def _routes() -> str:
    rows = []
    for route in course.routes():
        links = [f"[{_short(step)}](notebooks/{step.entry.name}.ipynb)" for step in route.steps]
        take = ", ".join(links) if len(links) < 10 else "[the lessons](#lessons), in order"
        rows.append([f"**{route.name}**", take, route.gives, sum(s.minutes for s in route.steps)])
    return _table(["Route", "Take", "You end with", "Minutes"], rows)


def _plans() -> str:
    rows = [
        [
            plan.name,
            "; ".join(
                f"{' + '.join(map(_short, meeting))}: {sum(step.minutes for step in meeting)}"
                for meeting in plan.meetings
            ),
        ]
        for plan in course.plans()
    ]
    return _table(["Plan", "Each meeting, with its minutes"], rows)


_TABLES: dict[str, Callable[[], str]] = {
    "lessons": lambda: _lessons("notebooks/"),
    "routes": _routes,
    "plans": _plans,
}


def filled(page: Path) -> str:
    """A page's text, with the table made anew that follows each <!-- course.toml: NAME -->."""
    return re.sub(
        r"(?m)^(<!-- course\.toml: (\w+) -->\n\n)(\|.*\n)*",
        lambda match: f"{match[1]}{_TABLES[match[2]]()}\n",
        page.read_text(encoding="utf-8"),
    )
