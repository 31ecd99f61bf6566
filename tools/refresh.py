"""Fill in, re-execute and normalise notebooks in place: python tools/refresh.py [NAME...]

It also rewrites the tables that the README and the docs take from notebooks/course.toml.
"""

import hashlib
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import nbformat
import outline
from nbclient import NotebookClient
from nbformat import NotebookNode

from tfrecord_course.lessons import course

# Cells whose output differs between runs or machines. nbval executes them without comparing.
VARYING = {"timing", "training", "hardware"}
# Cells that JupyterLab folds: scaffolding, which the site folds too, and drawing, which it omits.
FOLDED = {"hide-input", "remove-input"}
KERNEL = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}
LANGUAGE = {"name": "python", "file_extension": ".py", "pygments_lexer": "ipython3"}


def slide_type(cell: NotebookNode, previous: NotebookNode | None) -> str:
    """A heading starts a slide. Prose starts a subslide, and shares it with the cell it sets up."""
    if cell.cell_type == "markdown":
        return "slide" if cell.source.startswith("#") else "subslide"
    if previous is None or previous.cell_type == "code":
        return "subslide"
    draws = any(kind.startswith("image/") for o in cell.outputs for kind in o.get("data", {}))
    lines = len(previous.source) // 80 + len(cell.source.splitlines())
    return "subslide" if draws or lines > 16 else "fragment"


def merge_streams(cell: NotebookNode) -> None:
    """Join printed text that came in pieces, and keep a progress bar's last state."""
    outputs: list[NotebookNode] = []
    for output in cell.outputs:
        if outputs and "name" in output and output.name == outputs[-1].get("name"):
            outputs[-1].text += output.text
        else:
            outputs.append(output)
    for output in outputs:
        if "name" in output:
            output.text = re.sub(r"(?m)^.*\r(?!\n)", "", output.text)
    cell.outputs = outputs


def normalise(notebook: NotebookNode) -> None:
    """Leave only what the notebook says and shows, so that a diff holds real changes."""
    notebook.metadata = nbformat.from_dict({"kernelspec": KERNEL, "language_info": LANGUAGE})
    notebook.nbformat_minor = 5
    previous = None
    taken: set[str] = set()
    for cell in notebook.cells:
        tags = [tag for tag in cell.metadata.get("tags", []) if tag != "nbval-ignore-output"]
        if VARYING & set(tags):
            tags.append("nbval-ignore-output")
        kept = {"exercise": cell.metadata.get("exercise"), "tags": tags}
        if FOLDED & set(tags):
            kept["jupyter"] = {"source_hidden": True}
        kept["slideshow"] = {"slide_type": slide_type(cell, previous)}
        cell.metadata = nbformat.from_dict({key: value for key, value in kept.items() if value})
        cell.id = hashlib.sha256(cell.source.encode()).hexdigest()[:8]
        while cell.id in taken:
            cell.id += "-"
        taken.add(cell.id)
        if cell.cell_type == "code":
            merge_streams(cell)
        previous = cell


def refresh(path: Path) -> None:
    """Execute one notebook, and replace the file only if every cell ran."""
    notebook = nbformat.read(path, as_version=4)
    outline.fill(notebook, course.step(path.stem).entry)
    with tempfile.TemporaryDirectory() as folder:
        client = NotebookClient(
            notebook, kernel_name="python3", timeout=600, extra_arguments=course.QUIET_KERNEL
        )
        client.execute(cwd=folder)
    normalise(notebook)
    nbformat.write(notebook, path)


if __name__ == "__main__":
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    for page in outline.PAGES:
        page.write_text(outline.filled(page), encoding="utf-8", newline="\n")
    for path in course.select(sys.argv[1:]):
        start = time.perf_counter()
        refresh(path)
        print(f"{path.stem}: {time.perf_counter() - start:.0f} s", flush=True)
