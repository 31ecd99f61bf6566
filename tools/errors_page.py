"""Write docs/errors.md from the clinic's catalogue: python tools/errors_page.py"""

from pathlib import Path

from tfrecord_course import errors

PAGE = Path(__file__).parents[1] / "docs/errors.md"
INTRODUCTION = """\
# Errors and their causes

<!-- Written by tools/errors_page.py from tfrecord_course/errors/catalogue. -->

Search this page for a few words of your message. "…" stands for a part that varies. Or let the
course find it: `explain` takes an exception, a pasted traceback or a few words about a symptom.
It also knows related messages, and the wordings of older versions. When it knows no cause, it says
so, and shows up to three entries with similar words as "closest known problems".

```python
import utils

utils.explain("DataLossError: corrupted record at 0")
utils.explain("fit never ends")
```

[Lesson 11](../notebooks/11_debugging.ipynb) shows how to find a fault that is not listed here.

"""


def text() -> str:
    """The whole page."""
    return INTRODUCTION + errors.page()


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8", newline="\n")
