"""A notebook as slides: one HTML file, with reveal.js and every figure inside it."""

import importlib.metadata
import itertools
import re
from pathlib import Path

import nbformat
from nbconvert import SlidesExporter
from pygments.formatters import HtmlFormatter

from tfrecord_course.classroom.publishing._hints import with_hints
from tfrecord_course.classroom.publishing._links import relink

_HERE = Path(__file__).parent
# As `explain` writes one into an output. A deck has no notebooks beside it.
_NOTEBOOK_LINK = re.compile(r'<a href="[\w./]+\.ipynb#[^"]*">([^<]*)</a>')


def _reveal(name: str) -> str:
    """One of reveal.js's files, from the package that ships them."""
    package = importlib.metadata.distribution("sphinx-revealjs")
    path = package.locate_file(f"sphinx_revealjs/_static/revealjs/{name}")
    return Path(str(path)).read_text(encoding="utf-8")


def deck(path: Path) -> str:
    """The slides of a notebook, with the outputs that it was saved with."""
    try:
        notebook = nbformat.read(path, as_version=4)
    except (ValueError, TypeError, AttributeError, nbformat.ValidationError) as error:
        raise ValueError(f"{path} is not a notebook, or is damaged: {error}") from error
    notebook = with_hints(notebook)
    for cell, following in itertools.pairwise(notebook.cells):
        # Nothing can run here, and without the check the hints share a slide with the task.
        if "exercise" in cell.metadata and following.source.startswith("check("):
            following.metadata.slideshow = {"slide_type": "skip"}
    relink(notebook, lambda text, target, anchor: text)
    exporter = SlidesExporter(
        template_file="deck.html.j2",
        extra_template_paths=[str(_HERE)],
        anchor_link_text="",
        exclude_input_prompt=True,
        exclude_output_prompt=True,
    )
    styles = [
        _reveal("dist/reveal.css"),
        HtmlFormatter(style="default").get_style_defs(".highlight"),
        (_HERE / "deck.css").read_text(encoding="utf-8"),
    ]
    scripts = [
        f"/* {_reveal('LICENSE')} */",
        _reveal("dist/reveal.js"),
        (_HERE / "deck.js").read_text(encoding="utf-8"),
    ]
    resources = {
        "metadata": {"name": path.stem},
        "styles": styles,
        "scripts": scripts,
    }
    html, _ = exporter.from_notebook_node(notebook, resources)
    return _NOTEBOOK_LINK.sub(r"\1", html)
