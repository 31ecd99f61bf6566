"""What a notebook needs to be read as a page: hints, alt text, anchors and room in tables."""

import base64
import hashlib
import re
from html import unescape
from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from sphinx.transforms import SphinxTransform

from tfrecord_course.classroom.publishing import with_hints
from tfrecord_course.lessons import course

_NOTEBOOK_LINK = r'<a href="([\w/]+)\.ipynb#([^"]*)"'


def add_hints(app: Any, name: str, source: list[str]) -> None:
    """Fold each exercise's hints and solution under it."""
    if name.startswith("notebooks/"):
        source[0] = nbformat.writes(with_hints(nbformat.reads(source[0], as_version=4)))
        for path in Path(course.__file__).parent.glob("exercises/*.py"):
            app.env.note_dependency(path)


class FigureAltText(SphinxTransform):
    """Give each figure the alt text in its output's metadata, which MyST-NB does not read."""

    default_priority = 100

    def apply(self, **_: Any) -> None:
        source = Path(self.document["source"])
        if source.suffix != ".ipynb":
            return
        cells = nbformat.read(source, as_version=4).cells
        texts = {}  # by the picture's SHA-256, which is what MyST-NB calls its file
        for output in (output for cell in cells for output in cell.get("outputs", [])):
            for kind in ("image/png", "image/jpeg"):
                if alt := output.get("metadata", {}).get(kind, {}).get("alt"):
                    texts[hashlib.sha256(base64.b64decode(output.data[kind])).hexdigest()] = alt
        for image in self.document.findall(nodes.image):
            if alt := texts.get(Path(image["uri"]).stem):
                image["alt"] = alt


class JupyterAnchors(SphinxTransform):
    """Let links name a heading as JupyterLab does: its own case and punctuation, with hyphens."""

    default_priority = 100  # before MyST resolves the links

    def apply(self, **_: Any) -> None:
        slugs = getattr(self.document, "myst_slugs", {})
        slugs.update({entry[2].replace(" ", "-"): entry for entry in list(slugs.values())})


class LinksInOutputs(SphinxTransform):
    """Lead an output's links to the pages. They name notebooks, from the lessons' folder."""

    default_priority = 100

    def apply(self, **_: Any) -> None:
        up = "../" * (self.env.docname.count("/") - 1)

        def to_page(link: re.Match[str]) -> str:
            return f'<a href="{up}{link[1]}.html#{nodes.make_id(unescape(link[2]))}"'

        for raw in self.document.findall(nodes.raw):
            raw[:] = [nodes.Text(re.sub(_NOTEBOOK_LINK, to_page, raw.astext()))]


class WordyCells(SphinxTransform):
    """Mark the table cells that hold a sentence, which the style sheet gives room on a phone."""

    default_priority = 100

    def apply(self, **_: Any) -> None:
        for cell in self.document.findall(nodes.entry):
            if len(cell.astext()) > 30:
                cell["classes"].append("wordy")


def setup(app: Any) -> None:
    app.connect("source-read", add_hints)
    app.add_transform(FigureAltText)
    app.add_transform(JupyterAnchors)
    app.add_transform(LinksInOutputs)
    app.add_transform(WordyCells)
