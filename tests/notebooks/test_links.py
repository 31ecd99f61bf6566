"""Links are relative paths. In notebooks, an anchor is spelt as JupyterLab spells it."""

import re
from pathlib import Path

import nbformat
import pytest

from tfrecord_course.lessons import course

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), *course.select()]


def prose(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".ipynb":
        cells = nbformat.reads(text, as_version=4).cells
        text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    return re.sub(r"(?s)```.*?```", "", text)


def anchors(path):
    found = [t.replace(" ", "-").replace("`", "") for t in re.findall(r"(?m)^#+ (.*)", prose(path))]
    return found if path.suffix == ".ipynb" else [anchor.lower() for anchor in found]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https://)([^)\s]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = (page.parent / name).resolve() if name else page
        assert target.is_file(), link
        assert not anchor or anchors(target).count(anchor) == 1, link
        if page.suffix == ".ipynb":  # a learner's copy holds only the notebooks
            assert target.suffix == ".ipynb", link


def test_the_readme_lists_every_notebook():
    readme = prose(ROOT / "README.md")
    for path in course.select():
        assert f"(notebooks/{path.relative_to(course.ROOT).as_posix()})" in readme
