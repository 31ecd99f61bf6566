"""The README as the front page, and a sidebar in the order of course.toml and of the README."""

import re
import shutil
from pathlib import Path
from typing import Any

from tfrecord_course.lessons import course

CAPTIONS = {"": "Lessons", "recipes": "Recipes", "appendix": "Appendix", "reference": "Reference"}


def in_order_of(readme: str, pages: list[str]) -> list[str]:
    """Pages as the README lists them. A row of a table counts before a mention in passing."""
    rows = "\n".join(re.findall(r"(?m)^\|.*", readme))
    links = re.findall(r"\]\(([^)#]+)", rows + readme) + sorted(pages)
    return sorted(pages, key=links.index)


def add_navigation(app: Any, name: str, source: list[str]) -> None:
    """Give the README the tables of contents that only Sphinx understands."""
    if name != app.config.root_doc:
        return
    groups: dict[str, list[str]] = {caption: [] for caption in CAPTIONS.values()}
    for entry in course.entries():
        if f"notebooks/{entry.name}" in app.env.found_docs:
            groups[CAPTIONS[entry.name.rpartition("/")[0]]].append(f"notebooks/{entry.name}")
    app.env.note_dependency(course.ROOT / "course.toml")
    docs = [f"{doc}.md" for doc in app.env.found_docs - {name} if not doc.startswith("notebooks/")]
    groups["Reference"] += in_order_of(source[0], docs)
    for caption, pages in groups.items():
        entries = "\n".join(pages)
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n{entries}\n```\n"


def add_front_page(app: Any, error: Exception | None) -> None:
    """Serve the README as index.html too."""
    if error is None:
        shutil.copy(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app: Any) -> None:
    app.connect("source-read", add_navigation)
    app.connect("build-finished", add_front_page)
