"""The site's settings. Its source folder is the project's root, so links need no rewriting."""

import shutil
from pathlib import Path
from typing import Any

from sphinx.transforms import SphinxTransform

project = html_title = "tfrecord-course"
author = "the tfrecord-course authors"
extensions = ["myst_nb", "sphinx_copybutton"]
root_doc = "README"
include_patterns = ["README.md", "docs/*.md", "notebooks/*.ipynb", "notebooks/*/*.ipynb"]
exclude_patterns = ["**/.ipynb_checkpoints"]

nb_execution_mode = "off"
myst_heading_anchors = 3

html_theme = "sphinx_book_theme"
html_static_path = ["site.css"]
html_css_files = ["site.css"]
html_show_copyright = False
html_theme_options = {
    "home_page_in_toc": True,
    "use_download_button": False,
    "navbar_persistent": [],
}

NAVIGATION = {
    "Lessons": "notebooks/[0-9]*",
    "Recipes": "notebooks/recipes/*",
    "Appendix": "notebooks/appendix/*",
    "Reference": "docs/*",
}


def add_navigation(app: Any, name: str, source: list[str]) -> None:
    """Give the README the tables of contents that only Sphinx understands."""
    if name == root_doc:
        for caption, pattern in NAVIGATION.items():
            source[0] += (
                f"\n```{{toctree}}\n:hidden:\n:glob:\n:caption: {caption}\n{pattern}\n```\n"
            )


class JupyterAnchors(SphinxTransform):
    """Let links name a heading as JupyterLab does: its own case and punctuation, with hyphens."""

    default_priority = 100  # before MyST resolves the links

    def apply(self, **_: Any) -> None:
        slugs = getattr(self.document, "myst_slugs", {})
        slugs.update({entry[2].replace(" ", "-"): entry for entry in list(slugs.values())})


def add_front_page(app: Any, error: Exception | None) -> None:
    """Serve the README as index.html too."""
    if error is None:
        shutil.copy(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app: Any) -> None:
    app.connect("source-read", add_navigation)
    app.add_transform(JupyterAnchors)
    app.connect("build-finished", add_front_page)
