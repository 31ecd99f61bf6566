"""The catalogue for reading: a folded index for a notebook, and a page for the site."""

import re
from html import escape

from tfrecord_course.errors._catalogue import Entry, Section, kinds


def index() -> str:
    """HTML with one folded part a kind."""
    parts = [
        f"<details><summary><b>{escape(kind.title)}</b> ({len(kind.entries)})</summary><dl>"
        + "\n".join(_as_html(entry) for entry in kind.entries)
        + "</dl></details>"
        for kind in kinds()
    ]
    return '<div class="tex2jax_ignore mathjax_ignore">' + "\n".join(parts) + "</div>"


def page() -> str:
    """Markdown with one section a kind, for a file in docs/."""
    parts = []
    for kind in kinds():
        parts += [f"## {kind.title}", *map(_as_markdown, kind.entries)]
    return "\n\n".join(parts) + "\n"


def _as_html(entry: Entry) -> str:
    title = f"<code>{_text(entry.message)}</code>" if entry.message else _prose(entry.symptom)
    lines = [f"{_prose(cause.cause)} <b>Fix:</b> {_prose(cause.fix)}" for cause in entry.causes]
    if entry.section:  # not a link: the same output is shown in JupyterLab and on the site
        lines.append(f"See “{_text(entry.section.heading)}” in {entry.section.notebook}.")
    return f"<dt>{title}" + "".join(f"<dd>{line}" for line in lines)


def _text(text: str) -> str:
    return escape(text, quote=False)


def _prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", _text(text))


def _as_markdown(entry: Entry) -> str:
    title = f"```text\n{entry.message}\n```" if entry.message else f"**{entry.symptom}**"
    lines = [f"- {cause.cause} **Fix:** {cause.fix}" for cause in entry.causes]
    if entry.section:
        lines.append(f"- See {_link(entry.section)}.")
    return title + "\n\n" + "\n".join(lines)


def _link(section: Section) -> str:
    anchor = section.heading.replace(" ", "-")
    return f"[{section.heading}](../notebooks/{section.notebook}.ipynb#{anchor})"
