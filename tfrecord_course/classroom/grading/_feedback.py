"""One HTML page a learner, which needs no other file and runs no script."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

from tfrecord_course.classroom.grading._learners import Learner
from tfrecord_course.classroom.grading._lessons import Lesson
from tfrecord_course.classroom.grading._marks import Marked

_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 54em; margin: 2em auto; padding: 0 1em;
       overflow-wrap: anywhere }
section { margin: 1.5em 0 }
summary { cursor: pointer; margin-top: 6px }
pre { background: #8881; padding: 8px 12px; margin: 6px 0; overflow-x: auto }
</style>"""


def paths(folder: Path, learners: Sequence[Learner]) -> list[Path]:
    """A file name for each learner that is safe, and its own, on any system."""
    taken: dict[str, str] = {}
    for learner in learners:
        stem = re.sub(r'[<>:"/\\|?*]', "_", learner.name).encode()[:200].decode(errors="ignore")
        stem = stem.strip(" .") or "_"
        while stem.casefold() in taken:
            stem += "_"
        taken[stem.casefold()] = stem
    return [folder / f"{stem}.html" for stem in taken.values()]


def page(marked: Marked, lessons: Sequence[Lesson]) -> str:
    return "\n".join([_HEAD, *_parts(marked, lessons), "</html>\n"])


def _parts(marked: Marked, lessons: Sequence[Lesson]) -> Iterator[str]:
    title = escape(f"Feedback for {marked.work.learner.name}")
    total = f"{marked.points(*lessons)} of {marked.most(*lessons)}"
    yield f"<title>{title}</title><h1>{title}</h1><p>You have {total} points.</p>"
    for lesson in lessons:
        score = f"{marked.points(lesson)} of {marked.most(lesson)}"
        yield f"<h2>{escape(lesson.title or lesson.number)}: {score}</h2>"
        for mark in map(marked.marks.__getitem__, lesson.functions):
            yield f"<section>{mark.result._repr_html_()}"
            if mark.code:
                state = "" if mark.result.status == "passed" else " open"
                yield f"<details{state}><summary>Your code</summary>{_code(mark.code)}</details>"
            yield "</section>"
    if marked.troubles:
        yield "<h2>Cells that failed</h2><p>These cost you only the answers that need them.</p>"
        for trouble, code in marked.troubles:
            yield f"<section>{escape(trouble)}{_code(code)}</section>"
    notes = [marked.marks[key].result.detail for key in marked.work.unknown]
    notes += [f"{name}: {why}." for name, why in marked.work.passed_over]
    if notes:
        yield "<h2>Not marked</h2><ul>"
        yield from (f"<li>{escape(note)}</li>" for note in notes)
        yield "</ul>"


def _code(source: str) -> str:
    return f"<pre><code>{escape(source)}</code></pre>"
