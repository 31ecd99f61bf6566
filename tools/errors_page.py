"""Write notebooks/reference/errors.ipynb from the catalogue: python tools/errors_page.py"""

import nbformat
import refresh
from nbformat.v4 import new_markdown_cell, new_notebook

from tfrecord_course import errors
from tfrecord_course.lessons import course

PAGE = course.ROOT / "reference/errors.ipynb"
INTRODUCTION = """\
# Errors and their causes

<!-- Written by tools/errors_page.py from tfrecord_course/errors/catalogue. -->

Search this page for a few words of your message. "…" stands for a part that varies. Or let the \
course find it, from the notebook where it happened:

```python
import utils

utils.explain()  # the last error
utils.explain("DataLossError: corrupted record at 0")
utils.explain("fit never ends")
```

[Lesson 11](../11_debugging.ipynb) shows how to find a fault that is not listed here."""


def notebook() -> nbformat.NotebookNode:
    """The whole page. It has no code, so it reads the same in a copy that was never run."""
    page = new_notebook(cells=[new_markdown_cell(text) for text in [INTRODUCTION, *errors.page()]])
    refresh.normalise(page)
    return page


if __name__ == "__main__":
    nbformat.write(notebook(), PAGE)
