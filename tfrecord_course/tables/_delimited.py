"""A CSV or TSV file as grids of text, a few megabytes of whole rows in each."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from tfrecord_course.records.threads import threaded
from tfrecord_course.tables import _dialect, _layout
from tfrecord_course.tables._cells import Cells, may_hold
from tfrecord_course.tables._dialect import Dialect
from tfrecord_course.tables._job import Job
from tfrecord_course.tables._layout import Grid
from tfrecord_course.tables._text import Text

_ROW_BYTES = 64_000_000
_COLUMN_BYTES = 10_000  # at least, in each piece, or a wide table's steps would be many and tiny


class _StrayQuote(ValueError):
    """Arrow would drop the mark, or read the rest of the file as one cell."""


def read(text: Text, top: str, job: Job) -> list[Cells]:
    """The columns, as text. A bare gap becomes null, and "" an empty string."""
    dialect = _dialect.detect(top, text, job.options)
    job.separator = dialect.separator
    job.limit("columns", dialect.width)
    job.limit_total("cells", dialect.width * sum(text.breaks))
    try:
        return _layout.columns(_grids(text, dialect, job), job)
    except _StrayQuote as problem:
        if dialect.separator != "\t" or dialect.quotes:
            raise ValueError(f"{problem} Repair it, or set separator= or quotes=False.") from None
        job.notes.append(f"{problem} All such marks were kept as text, as with quotes=False.")
        return _layout.columns(_grids(text, replace(dialect, quotes=False), job), job)


def _grids(blocks: Text, dialect: Dialect, job: Job) -> Iterator[Grid]:
    def parse(piece: tuple[str, str, bool]) -> tuple[Any, ...]:
        return *_parse(piece[0], dialect, job), *piece[1:]

    row, cells = 1, 0
    enclosed: dict[int, int | None] = {}
    for table, widths, rest, last in threaded(parse, _pieces(blocks, dialect, job)):
        grid = Grid(table, np.arange(row, row + len(table)), widths)
        row += len(table)
        job.limit_total("cells", cells := cells + len(table) * table.num_columns)
        if (last and rest) or len(rest) > _ROW_BYTES:
            too_long = "is over the limit of 64 MB"
            if dialect.quotes is False or '"' not in rest:
                raise ValueError(f"Row {row} {too_long}.")
            stray = f"Row {row} has a quotation mark that is not closed or not doubled"
            raise _StrayQuote(f"{stray}." if last else f"{stray}, or {too_long}.")
        if dialect.quotes is None and dialect.width > 1:
            _find_enclosed_rows(grid, dialect, enclosed)
        yield grid
    if first := next(filter(None, enclosed.values()), None):
        raise ValueError(
            f"In row {first}, quotation marks enclose lines that look like rows. Set "
            "quotes=False if they are rows, or quotes=True if they are one cell."
        )


def _pieces(blocks: Text, dialect: Dialect, job: Job) -> Iterator[tuple[str, str, bool]]:
    """Whole rows, the text that is left over, and whether the file has ended."""
    text = ""
    for number, block in enumerate(job.progress(blocks, "Splitting"), start=1):
        if number == 1:
            block = (dialect.separator if dialect.row_names else "") + block[dialect.start :]
        text += block
        last = number == len(blocks)
        if last:
            text = text.rstrip("\x1a")  # DOS's end of file
            text = re.sub(r"```\s*\Z", "", text) if dialect.start else text
            text += "" if text.endswith("\n") else "\n"
        elif len(text) < min(_COLUMN_BYTES * dialect.width, _ROW_BYTES):
            continue
        if dialect.spaced:
            start_of_cell = rf'(^|[{re.escape(dialect.separator)}\r\n]) *("(?:[^"]|"")*"?)?'
            text = pc.replace_substring_regex(text, start_of_cell, r"\1\2").as_py()
        end = _end_of_rows(text, dialect)
        yield text[:end], (text := text[end:]), last


def _end_of_rows(text: str, dialect: Dialect) -> int:
    """Where the last whole row ends, above any quotation mark that is open or out of place."""
    inside = rf"[^{re.escape(dialect.separator)}\r\n]"
    whole_cell = rf'(?<!{inside})"[^"]*+(?:""[^"]*+)*+"(?!{inside})'
    sound = re.compile(rf'[^"]*+(?:(?:{whole_cell}|(?<={inside})")[^"]*+)*+')
    end = len(text.removesuffix("\r"))  # the next block may begin with its line feed
    while True:
        end = max(text.rfind("\n", 0, end), text.rfind("\r", 0, end)) + 1
        match = sound.match(text, 0, end) if dialect.quotes is not False and '"' in text else None
        if match is None or match.end() == end:
            return end
        end = match.end()


def _parse(text: str, dialect: Dialect, job: Job) -> tuple[pa.Table, np.ndarray]:
    """Every row, and its number of cells. Arrow takes rows of one width, so it is run twice."""
    separator, width = dialect.separator, dialect.width
    if not separator.isascii():  # Arrow splits at one byte, so ASCII's unit separator stands in
        text = text.replace(separator, "\x1f")
        table, widths = _parse(text, replace(dialect, separator="\x1f"), job)
        columns = [pc.replace_substring(column, "\x1f", separator) for column in table.columns]
        return pa.table(columns, table.column_names), widths
    odd: list[csv.InvalidRow] = []

    def set_aside(row: csv.InvalidRow) -> str:
        odd.append(row)
        return "skip"

    def rows_of(text: str, width: int) -> pa.Table:
        data = text.encode()
        schema = pa.schema((str(index), pa.string()) for index in range(width))
        if not data:
            return schema.empty_table()
        return csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=schema.names, use_threads=False, block_size=len(data) + 1),
            csv.ParseOptions(
                delimiter=separator,
                quote_char=False if dialect.quotes is False else '"',
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            csv.ConvertOptions(
                check_utf8=False,  # it was just encoded
                column_types=schema,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=dialect.all_quoted,
            ),
        )

    table = rows_of(text, width)
    widths = np.full(len(table) + len(odd), width)
    if odd:
        widths[[row.number - 1 for row in odd]] = [row.actual_columns for row in odd]
        widest = int(widths.max())
        job.limit("columns", widest)
        job.limit("cells", widest * len(widths))
        padded = "\n".join(row.text + separator * (widest - row.actual_columns) for row in odd)
        both = pa.concat_tables([table, rows_of(padded, widest)], promote_options="default")
        source_rows = np.argsort(widths != width, kind="stable")
        table = both.take(np.argsort(source_rows))
    return table.combine_chunks(), widths


def _find_enclosed_rows(grid: Grid, dialect: Dialect, found: dict[int, int | None]) -> None:
    """Two stray quotes make one cell of the rows between them, whose lines keep their shape.

    `found` gets each column's first such row, or None once a cell's lines have another shape.
    """
    full = dialect.width - 1
    for index, column in enumerate(grid.table.columns[: dialect.width]):
        if found.get(index, 0) is None or not any(may_hold(part, "\n") for part in column.chunks):
            continue
        broken = pc.indices_nonzero(pc.match_substring(column, "\n"))
        for at, cell in zip(broken.to_pylist(), column.take(broken).to_pylist(), strict=True):
            counts = [line.count(dialect.separator) for line in re.split(r"[\r\n]+", cell)]
            if counts != [full - index, *[full] * (len(counts) - 2), index]:
                found[index] = None
                break
            found.setdefault(index, grid.numbers[at])
