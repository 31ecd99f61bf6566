"""Rows that could pass for what they are not: data for names; units, totals or remarks for data."""

import re
from itertools import zip_longest

import pyarrow as pa

from tfrecord_course.tables import _dates
from tfrecord_course.tables._cells import GAP_WORDS, Cells
from tfrecord_course.tables._job import Job

Rows = dict[int, list[str]]  # each row's cells, by its number

NUMBER = re.compile(r"[-+−]?[\d.,]*\d([eE][-+]?\d+)?")
YEAR, _DATE = re.compile(r"(19|20)\d\d"), re.compile(_dates.SPELLING)
_INFINITY = re.compile(r"(?i)[-+−]?inf(inity)?")
_TOTAL = (
    r"(?i)[ -/:-@]*((grand |sub)?totals?|totaal|totale|sum|summe|gesamt|итого|合计|合計)[ -/:-@]*"
)


def refuse_data_for_names(header: int, names: list[str], top: Rows) -> None:
    """Stop if a name is one of its column's values, or is a date or a year as they all are."""
    columns = zip(names, *top.values(), strict=False)
    pairs = [(name, list(filter(None, below))) for name, *below in columns if name and any(below)]
    for name, filled in pairs:
        word = not NUMBER.fullmatch(name) and name.lower() not in GAP_WORDS
        if word and all(map(NUMBER.fullmatch, filled)):
            return  # which shows that the row is no data
    for name, filled in pairs:
        if name.isdigit() and len(name) < 4 and len(names) > 2:  # as pandas numbers its columns
            continue
        dates = any(all(map(p.fullmatch, [name, *filled])) for p in (YEAR, _DATE))
        if dates or name in filled:
            raise ValueError(
                f"Row {header} has {name!r}, like the rows below it, so it may be data. Set "
                f"header=0 if there are no column names, or header={header} if these are."
            )


def refuse_ends(top: Rows, end: Rows) -> None:
    """Stop at a first row of units or further names, and at a remark below the table."""
    first, (before_last, last) = min(top), end
    units: list[str] = []
    for cell, *below in zip_longest(*top.values(), fillvalue=""):
        filled = list(filter(None, below))
        if len(filled) < 2 or not all(map(NUMBER.fullmatch, filled)):
            continue
        if NUMBER.fullmatch(cell) or _INFINITY.fullmatch(cell):
            units = []
            break
        if cell.lower() not in GAP_WORDS and not cell[0].isdigit():
            units.append(cell)
    if units:
        raise ValueError(
            f"Row {first} has words ({units[:3]}) above columns of numbers. Set skip=[{first}] "
            f"if they are units, header={first} if they are names, or skip=[] if they are data."
        )
    ending = list(filter(None, end[last]))
    if len(ending) == 1 < sum(map(bool, top[first])) and last > before_last + 1:
        raise ValueError(
            f"Row {last} ({ending}) looks like a remark. Set skip=[{last}] to leave it out, or "
            "skip=[] to keep it."
        )


def refuse_totals(columns: list[Cells], job: Job) -> None:
    """Stop at a row that is called a total, in a table that has something to add up."""
    for cells in columns[:2]:
        named = job.options.text is not True and job.options.keeps_text(cells.name)
        if cells.kind != pa.string() or named or not (place := cells.first(_TOTAL)):
            continue
        others = (other for other in columns if other is not cells)
        if any(other.kind != pa.string() or other.first_with("0123456789") for other in others):
            raise ValueError(
                f"{place} looks like a total. List such rows in skip=, or set skip=[] if they "
                "are data."
            )
