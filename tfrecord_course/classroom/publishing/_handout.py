"""Notebooks that install the course themselves, for Colab and other hosted services."""

import hashlib
import posixpath
import re
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from tfrecord_course.classroom.publishing._links import relink
from tfrecord_course.classroom.publishing._wheel import build_wheel
from tfrecord_course.lessons import course

# Not %pip: it would pass the source through a shell, and carry on after a failure.
_INSTALL = """\
# Installs the course, if it is missing. Run this cell first.
import importlib.util
import os
import subprocess
import sys

if importlib.util.find_spec("tfrecord_course") is None:
{find_source}
    print("Installing the course. This can take a few minutes.")
    pip = subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", source],
        capture_output=True,
        text=True,
    )
    if pip.returncode:
        raise RuntimeError(f"The install failed. pip says:\\n{{pip.stderr}}")
    importlib.invalidate_caches()
    print("The course is installed.")"""
_FROM_URL = "    source = {url!r}"
_FROM_WHEEL = """\
    wheel = {wheel!r}
    source = wheel if os.path.exists(wheel) else os.path.join("..", wheel)
    if not os.path.exists(source):
        raise FileNotFoundError(
            f"Upload {{wheel}}, which came with this notebook, to "
            f"{{os.getcwd()}}, and run this cell again. In Colab, drag "
            "it into the Files panel on the left."
        )"""
_RUN_ABOVE = "**Run ▸ Run All Above Selected Cell**"


def _require_source(url: str) -> None:
    """Refuse what pip would take for a name or an option, and what it could not install."""
    if not re.fullmatch(r"(https?|file|git\+(https?|ssh|file))://\S+", url):
        raise ValueError(
            f"{url!r} is not a URL to install from. Give one that starts with https:// or "
            "git+https:// and has no spaces. The course is on no package index, so a name will "
            "not do."
        )
    if url.startswith("http") and not urlsplit(url).path.endswith((".whl", ".zip", ".tar.gz")):
        raise ValueError(
            f"pip cannot install from {url!r}, which does not name a .whl, .zip or .tar.gz file. "
            "If it is a repository, put git+ in front of it."
        )


def _mend_links(notebook: NotebookNode, name: Path, links_to: str | None) -> None:
    """A hosted notebook has no neighbours, so a link needs a whole address or none."""

    def rewrite(text: str, target: str, anchor: str) -> str:
        path = posixpath.normpath(posixpath.join(name.parent.as_posix(), target))
        if links_to:
            address = quote(f"{links_to.rstrip('/')}/{path}", safe="/:%@+")
            if anchor and urlsplit(links_to).hostname == "colab.research.google.com":
                anchor = f"scrollTo={_colab_id(anchor)}"
            return f"[{text}]({address}#{anchor})" if anchor else f"[{text}]({address})"
        section = f", “{anchor.replace('-', ' ')}”" if anchor else ""
        return f"{text} (`{path}`{section})"

    relink(notebook, rewrite)
    for cell in notebook.cells:
        # Colab gives a heading no anchor of its own.
        if cell.cell_type == "markdown" and (heading := re.match(r"##+ (.*)", cell.source)):
            anchor = quote(heading[1].replace(" ", "-").replace("`", ""), safe=":,?'")
            cell.metadata.id = _colab_id(anchor)
            cell.source = f'<a name="{anchor}"></a>\n\n{cell.source}'


def _colab_id(anchor: str) -> str:
    """From another notebook, Colab can scroll only to a cell, by the id in its metadata."""
    return hashlib.sha256(unquote(anchor).encode()).hexdigest()[:12]


def _fold_for_colab(cell: NotebookNode) -> None:
    """Colab folds only a form, and shows the title that its first line gives."""
    cell.metadata.cellView = "form"
    if cell.source.startswith("# "):
        cell.source = f"# @title {cell.source.removeprefix('# ')}"
    else:
        cell.source = f"# @title Folded code\n{cell.source}"


def _handout(name: Path, install: str, links_to: str | None) -> bytes:
    notebook = nbformat.read(course.ROOT / name, as_version=4)
    first = new_code_cell(install, id="install", metadata={"jupyter": {"source_hidden": True}})
    notebook.cells.insert(0, first)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
        else:
            both = f"{_RUN_ABOVE} (in Colab, **Runtime ▸ Run before**)"
            cell.source = cell.source.replace(_RUN_ABOVE, both)
        if cell.metadata.get("jupyter", {}).get("source_hidden"):
            _fold_for_colab(cell)
    _mend_links(notebook, name, links_to)
    return nbformat.writes(notebook).encode()


def write_handouts(
    folder: Path, install_from: str | None = None, links_to: str | None = None
) -> list[Path]:
    """Write every notebook to a folder, with a wheel unless there is a URL to install from.

    `links_to` is the address at which the folder's notebooks will open.
    """
    if links_to is not None and not re.fullmatch(r"https?://[^\s?#]+", links_to):
        raise ValueError(
            f"{links_to!r} is not the address of a folder. Give one that starts with https:// "
            "and has no spaces, ? or #."
        )
    files = {}
    if install_from is None:
        wheel, data = build_wheel()
        files[folder / wheel] = data
        find_source = _FROM_WHEEL.format(wheel=wheel)
    else:
        _require_source(install_from)
        find_source = _FROM_URL.format(url=install_from)
    install = _INSTALL.format(find_source=find_source)
    for path in course.select():
        name = path.relative_to(course.ROOT)
        files[folder / name] = _handout(name, install, links_to)
    for path in files:
        if path.exists():
            raise ValueError(
                f"{path} exists, and may hold somebody's work. Nothing was written. "
                "Choose another folder, or delete this one."
            )
    for path, data in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return list(files)
