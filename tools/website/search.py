"""A Pagefind index with one entry for each section, so that a result is a place on a page."""

import base64
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup

from tfrecord_course import errors

NOT_SEARCHED = ".headerlink, .copies, .solution, .nudge, details.hide > summary, style"
ERRORS = "notebooks/reference/errors"


def entries(html: str, url: str) -> Iterator[str]:
    """A small page for each section, without the sections inside it."""
    article = BeautifulSoup(html, "html.parser").select("article.bd-article")[0]
    for element in article.select(NOT_SEARCHED):
        element.extract()
    for element in article.select("br, dd, dt, summary, td, th, div > span[style]"):
        element.insert_before(" ")  # or Pagefind would join its first word to the one before
        element.insert_after(" ")
    sections = article.select("section[id]")
    page = sections[0].select("h1")[0].get_text()
    for section in reversed(sections):
        section.extract()
        section.select("h1, h2, h3, h4, h5, h6")[0].name = "h1"
        meta = {"page": page, "file": url, "section": str(section["id"])}
        tags = "".join(
            f'<meta data-pagefind-meta="{key}[content]" content="{escape(value)}">'
            for key, value in meta.items()
        )
        yield f'<html lang="en"><head>{tags}</head><body>{section}</body></html>'


def messages(html: str, url: str) -> Iterator[dict[str, Any]]:
    """Each message that names one fault, in all its wordings, with its place and first cause.

    To Pagefind, a lesson that prints a whole error is a better match than the entry that explains.
    """
    catalogue = [entry for kind in errors.kinds() for entry in kind.entries]
    telling = {e.message for e in catalogue if not (e.general or e.last or e.context)}
    page = BeautifulSoup(html, "html.parser")
    title = page.select("article.bd-article h1")[0].get_text().removesuffix("#")
    for section in page.select("section section section"):
        wordings = [code.get_text() for code in section.select("h3 > code, details code")]
        if wordings and wordings[0] in telling:
            meta = {"title": wordings[0], "page": title, "file": url, "section": section["id"]}
            yield {"wordings": wordings, "cause": section.select("li")[0].get_text(), "meta": meta}


def write_index(app: Any, error: Exception | None) -> None:
    """Pack the index into one script: a page opened from a disk may load those, but not fetch."""
    if error is not None:
        return
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for number, name in enumerate(sorted(app.env.found_docs)):
            html = Path(app.outdir, f"{name}.html").read_text(encoding="utf-8")
            for place, entry in enumerate(entries(html, f"{name}.html")):
                (folder / f"{number}-{place}.html").write_text(entry, encoding="utf-8")
        command = [sys.executable, "-m", "pagefind", "--site", temporary, "--silent"]
        subprocess.run(command, check=True)
        bundle = folder / "pagefind"
        files = {
            path.relative_to(bundle).as_posix(): base64.b64encode(path.read_bytes()).decode()
            for pattern in ("pagefind.js", "*.json", "*.pf_meta", "wasm.en.*", "*/*.pf_*")
            for path in bundle.glob(pattern)
        }
    known = []
    if ERRORS in app.env.found_docs:
        html = Path(app.outdir, f"{ERRORS}.html").read_text(encoding="utf-8")
        known = list(messages(html, f"{ERRORS}.html"))
    script = f"const PAGEFIND_FILES = {json.dumps(files)};\nconst MESSAGES = {json.dumps(known)};\n"
    Path(app.outdir, "pagefind-files.js").write_text(script, encoding="utf-8")


def setup(app: Any) -> None:
    app.connect("build-finished", write_index)
