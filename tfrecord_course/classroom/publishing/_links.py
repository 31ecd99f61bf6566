"""Links between notebooks, for a copy that is opened where its neighbours are not."""

import re
from collections.abc import Callable

from nbformat import NotebookNode

_LINK = re.compile(r"\[([^\]]*)\]\((?!\w+:)([^)#\s]+\.ipynb)(?:#([^)\s]*))?\)")


def relink(notebook: NotebookNode, rewrite: Callable[[str, str, str], str]) -> None:
    """Replace each link to another notebook with rewrite(text, relative path, anchor)."""
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _LINK.sub(lambda link: rewrite(*link.groups("")), cell.source)
