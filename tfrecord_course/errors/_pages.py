"""The catalogue for reading: the cells of the page of errors, and a list of links to them."""

import re
from collections.abc import Iterable

from tfrecord_course.errors._boxes import link
from tfrecord_course.errors._catalogue import Cause, Entry, Section, kinds
from tfrecord_course.errors._phrases import examples, spellings, squeeze

PAGE = "reference/errors"


def index() -> str:
    """HTML: the kinds, each with a link to its part of the page."""
    items = "".join(f"<li>{link(Section(PAGE, kind.title))}</li>" for kind in kinds())
    return f'<div class="mathjax_ignore">In {PAGE}.ipynb:<ul>{items}</ul></div>'


def page() -> list[str]:
    """Markdown cells: the contents, and a cell for each kind. JupyterLab is slow to draw more."""
    cells = ["\n".join(f"- [{k.title}](#{k.title.replace(' ', '-')})" for k in kinds())]
    for kind in kinds():
        cells.append("\n\n".join([f"## {kind.title}", *map(_entry, kind.entries)]))
    return cells


def _entry(entry: Entry) -> str:
    parts = [f"### {_code(entry.message) if entry.message else entry.symptom}"]
    causes = sorted(entry.causes, key=lambda cause: bool(cause.only))
    parts.append("\n".join(map(_cause, causes)))
    if entry.context:
        parts.append("Other code can give this message too, for other reasons.")
    if place := entry.section:
        parts.append(f"See [{place.heading}](../{place.address}) in {_prose(place.notebook)}.")
    others = _distinct(text for phrase in entry.also for text in examples(phrase))
    if others := [text for text in others if squeeze(text) not in squeeze(entry.message)]:
        listed = "\n".join(f"- {_code(text)}" for text in others)
        parts.append(f"<details><summary>Other wordings</summary>\n\n{listed}\n\n</details>")
    return "\n\n".join(parts)


def _cause(cause: Cause) -> str:
    wordings = _distinct(text for phrase in cause.only for text in spellings(phrase))
    condition = f"**If the message has** {' or '.join(map(_code, wordings))}: " if wordings else ""
    return f"- {condition}{_prose(cause.cause)} **Fix:** {_prose(cause.fix)}"


def _distinct(texts: Iterable[str]) -> list[str]:
    """The first of those that differ only in what a look-up ignores."""
    first: dict[str, str] = {}
    for text in texts:
        first.setdefault(squeeze(text), text.strip())
    return list(first.values())


def _code(text: str) -> str:
    # JupyterLab would take a backslash before the closing backtick for an escape.
    return f"`` {text} ``" if "`" in text or text.endswith("\\") else f"`{text}`"


def _prose(text: str) -> str:
    """Markdown that keeps the code between backticks, and takes nothing else for markup."""
    return re.sub(r"`([^`]+)`|[*<$\\]", lambda m: _code(m[1]) if m[1] else f"\\{m[0]}", text)
