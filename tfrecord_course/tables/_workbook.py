"""A sheet of an xlsx workbook as a grid of text."""

import datetime as dt
import re
import warnings
import zipfile
import zlib
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import product
from typing import IO, Any

import numpy as np
import pyarrow as pa

from tfrecord_course.tables._job import Job
from tfrecord_course.tables._layout import Grid

Sheet = dict[tuple[int, int], Any]  # by row and column, from 1


def read(file: IO[bytes], job: Job) -> Grid:
    """The sheet that is named, or else the one visible sheet that holds a table."""
    try:
        size = sum(part.file_size for part in zipfile.ZipFile(file).infolist())
        job.limit("bytes", size)
        job.size = max(job.size, size)
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not concern us
            cells = _chosen_sheet(file, job.options.sheet, job)
    except (zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError) as error:
        raise ValueError(f"This is a zip file, but not a sound xlsx workbook ({error}).") from None
    rows = sorted({row for row, _ in cells})
    used = {column for _, column in cells}
    job.limit("columns", len(used))
    job.limit("cells", len(rows) * len(used))
    columns = [pa.nulls(len(rows), pa.string())] * max(used, default=0)
    for column in used:
        values = (cells.get((row, column)) for row in rows)
        columns[column - 1] = pa.array([None if v is None else str(v) for v in values], pa.string())
    table = pa.table(columns, list(map(str, range(len(columns)))))
    fractions = {column - 1 for (_, column), value in cells.items() if isinstance(value, float)}
    return Grid(table, np.array(rows), np.full(len(rows), len(columns)), frozenset(fractions))


def _chosen_sheet(file: IO[bytes], sheet: str | None, job: Job) -> Sheet:
    from openpyxl import load_workbook

    with closing(load_workbook(file, read_only=True, data_only=True)) as book:
        pages = {
            page.title: {(cell.row, cell.column): _value(cell) for cell in _stored(page, job)}
            for page in book.worksheets
            if page.title == sheet or (sheet is None and page.sheet_state == "visible")
        }
    if not pages:
        raise ValueError(f"There is no sheet {sheet!r}. Set sheet= to one of {book.sheetnames}.")
    filled = {name: {at: v for at, v in page.items() if v} for name, page in pages.items()}
    title = max(filled, key=lambda name: len(filled[name]))
    others = [name for name in filled if filled[name] and name != title]
    # A sheet of one column, beside one of several, holds remarks.
    wide = [name for name in filled if len({column for _, column in filled[name]}) > 1]
    if others and len(wide) != 1:
        raise ValueError(f"The sheets {[title, *others]} hold tables. Name one with sheet=.")
    if others:
        remarks = [name for name in [title, *others] if name != wide[0]]
        job.notes.append(f"The sheet {wide[0]!r} was read, and not {remarks}. See sheet=.")
        title = wide[0]
    if None in pages[title].values():
        with closing(load_workbook(file, read_only=True)) as formulas:
            for cell in _stored(formulas[title], job):
                if cell.data_type == "f" and pages[title][cell.row, cell.column] is None:
                    raise ValueError(
                        f"Cell {cell.coordinate} has a formula that was never calculated. "
                        "Open the workbook in a spreadsheet and save it."
                    )
    # openpyxl lists merged cells only if it holds the whole workbook as objects.
    markup = zipfile.ZipFile(file).read(book[title]._worksheet_path)
    areas = re.findall(rb"""<(?:\w+:)?mergeCell\s+ref=["'](\w+:\w+)""", markup)
    return _unmerged(filled[title], [area.decode() for area in areas], job)


def _unmerged(cells: Sheet, areas: list[str], job: Job) -> Sheet:
    """With a merged cell's value in each row and column that it spans, unless it is a title."""
    from openpyxl.utils import range_boundaries

    in_row, in_column = (Counter(place[axis] for place in cells) for axis in (0, 1))
    rows, columns, spread = sorted(in_row), sorted(in_column), 0
    first_full = min((row for row in rows if in_row[row] > 1), default=0)
    for area in areas:
        left, top, right, bottom = range_boundaries(area)
        remark = right > left and (top <= first_full or (in_row[top] == 1 and top == rows[-1]))
        if (top, left) not in cells or remark:
            continue
        down = rows[bisect_left(rows, top) : bisect_right(rows, bottom)]
        across = columns[bisect_left(columns, left) : bisect_right(columns, right)]
        job.limit("cells", spread := spread + len(down) * len(across))
        cells |= dict.fromkeys(product(down, across), cells[top, left])
    if spread:
        job.notes.append("Each merged cell gave its value to all the cells that it spans.")
    return cells


def _stored(page: Any, job: Job) -> Iterator[Any]:
    """The cells that are in the file, without those that openpyxl pads each row with."""
    from openpyxl.cell.read_only import EMPTY_CELL

    page.reset_dimensions()  # some programs state a wrong size
    seen = 0
    for row in job.progress(page.iter_rows(), page.title, "row"):
        seen += len(row)
        job.limit("cells", seen)
        yield from [cell for cell in row if cell is not EMPTY_CELL]


def _value(cell: Any) -> Any:
    """A cell as text or a fraction; None if it may be a formula without a result."""
    value = cell.value
    if value is None:
        return None if cell.data_type == "n" else ""
    if isinstance(value, float) and not (value.is_integer() and abs(value) < 1e15):
        return value
    if isinstance(value, int | float) and not isinstance(value, bool):
        # A format such as 00000 is how a spreadsheet keeps the zero of 01234.
        form = cell.number_format or ""
        return str(int(value)).zfill(len(form) if set(form) == {"0"} else 0)
    return value.isoformat() if isinstance(value, dt.date | dt.time) else str(value)
