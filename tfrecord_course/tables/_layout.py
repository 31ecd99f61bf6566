"""Find the table in a file's grids of text: its header, its rows and its columns."""

import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfrecord_course.tables import _strays
from tfrecord_course.tables._cells import Cells, raw
from tfrecord_course.tables._job import Job
from tfrecord_course.tables._strays import NUMBER, YEAR, Rows

_TOP = 200


@dataclass(frozen=True)
class Grid:
    """Some of a file's rows, as text."""

    table: pa.Table
    numbers: np.ndarray  # of the rows, as in a spreadsheet
    widths: np.ndarray  # how many cells each row has in the file
    fractions: frozenset[int] = frozenset()  # the columns in which a workbook holds floats

    def where(self, mask: np.ndarray) -> "Grid":
        if mask.all():
            return self
        table = self.table.filter(mask)
        return replace(self, table=table, numbers=self.numbers[mask], widths=self.widths[mask])

    def rows(self, part: slice) -> Rows:
        cells = pa.chunked_array(chain(*(c.chunks for c in self.table[part].columns)), pa.string())
        trimmed = pc.utf8_trim_whitespace(cells).fill_null("").to_numpy()
        rows = trimmed.reshape(self.table.num_columns, -1).T.tolist()
        return dict(zip(self.numbers[part].tolist(), rows, strict=True))


def columns(grids: Iterable[Grid], job: Job) -> list[Cells]:
    """The cells under each name."""
    header, names, body = _below_header(_without_empty_rows(grids, job), job)
    last_named = max((index for index, name in enumerate(names) if name), default=0)
    tickets: list[list[Any]] = []  # for each column
    lengths: list[int] = []
    places, filled = [], set()
    top: Rows = {}
    end: Rows = {}
    for grid in body:
        if job.options.skip != [] and len(names) > 1:
            grid = _without_names(grid, names, job)
        if len(early := np.flatnonzero(grid.widths <= last_named)) and not job.options.short_rows:
            row = grid.numbers[early[0]]
            raise ValueError(
                f"Row {row} has {grid.widths[early[0]]} cell(s), but the header has {len(names)}, "
                f"so it may have been cut. Set skip=[{row}] to leave it out, or short_rows=True if "
                "the absent cells are gaps."
            )
        for index, column in enumerate(grid.table.columns):
            if index == len(tickets):
                tickets.append([job.shelf.put(pa.nulls(n, pa.string())) for n in lengths])
            if (index >= len(names) or not names[index]) and (at := _first_word(column)) >= 0:
                filled.add(index)
                if header and index >= len(names):
                    raise ValueError(
                        f"Row {grid.numbers[at]} has {grid.widths[at]} cells, but the header in "
                        f"row {header} has {len(names)}. Quote values that contain "
                        f"{job.separator!r}, or set separator=, header= or skip=."
                    )
            tickets[index].append(job.shelf.put(column.combine_chunks()))
        for absent in tickets[grid.table.num_columns :]:
            absent.append(job.shelf.put(pa.nulls(len(grid.table), pa.string())))
        places.append(job.shelf.put((job.file, grid.numbers)))
        lengths.append(len(grid.table))
        top |= grid.rows(slice(_TOP + 1 - len(top))) if len(top) <= _TOP else {}
        end = dict([*end.items(), *grid.rows(slice(-2, None)).items()][-2:])
    if header and job.options.header is None:
        _strays.refuse_data_for_names(header, names, top)
    if header and job.options.skip is None and len(top) > 2:
        _strays.refuse_ends(top, end)
    if top and (blank := max(end) - min(top) + 1 - sum(lengths)):
        job.notes.append(f"{blank} empty or skipped row(s) among the data were left out.")
    return [
        Cells(name, job.shelf, tickets[index], places, index in grid.fractions)
        for name, index in _named(names, filled, header, job).items()
    ]


def _without_names(grid: Grid, names: list[str], job: Job) -> Grid:
    """Without the rows that repeat the header, as files that were joined end to end do."""
    repeats = np.ones(len(grid.table), bool)
    for name, column in zip(names, grid.table.columns, strict=False):
        if name and not any(name.encode() in raw(part) for part in column.chunks):
            return grid
        repeats &= pc.equal(pc.utf8_trim(column, " \ufeff").fill_null(""), name).to_numpy()
    if not repeats.any():
        return grid
    job.notes.append(f"Row {grid.numbers[repeats][0]} repeats the names. Such rows were left out.")
    return grid.where(~repeats)


def _first_word(column: pa.ChunkedArray) -> int:
    return pc.index(pc.not_equal(pc.utf8_trim_whitespace(column), ""), True).as_py()


def _without_empty_rows(grids: Iterable[Grid], job: Job) -> Iterator[Grid]:
    for grid in grids:
        present = np.zeros(len(grid.table), bool)
        for column in grid.table.columns:
            present |= ~pc.utf8_is_space(column).fill_null(True).to_numpy()  # "" is a value
            if present.all():
                break
        grid = grid.where(present & ~np.isin(grid.numbers, job.options.skip or []))
        if len(grid.table):
            yield grid


def _below_header(grids: Iterator[Grid], job: Job) -> tuple[int, list[str], Iterator[Grid]]:
    """The header's number and cells, and the rows below it."""
    header = job.options.header
    grid = next((grid for grid in grids if grid.numbers[-1] >= (header or 0)), None)
    if grid is None and not header:
        raise ValueError("The file has no rows.")
    if grid is None or (header and header not in grid.numbers):
        raise ValueError(f"header={header}, but that row is empty or skipped. Rows count from 1.")
    if header == 0:
        return 0, [], chain([grid], grids)
    header = header or _find_header(grid.rows(slice(_TOP)), job)
    at = int(np.searchsorted(grid.numbers, header))
    names = grid.rows(slice(at, at + 1))[header][: grid.widths[at]]
    return header, names, chain([grid.where(grid.numbers > header)], grids)


def _find_header(top: Rows, job: Job) -> int:
    """The first row that is as full as a typical row. Those above it must look like titles."""
    words = {row: list(filter(None, cells)) for row, cells in top.items()}
    counts = list(map(len, words.values()))
    typical = max(statistics.multimode(counts))
    if typical == 1 and len(wide := [count for count in counts if count > 1]) > 1:
        typical = min(wide)  # a short table under many lines of preamble, or a sparse one

    def is_comment(row: int) -> bool:
        return len(words[row]) != typical and "".join(words[row]).startswith("#")

    def is_full(row: int) -> bool:
        unnamed_index = bool(top[max(top)][0] and not top[row][0])
        return bool(words[row]) and len(words[row]) + unnamed_index >= typical

    header = next((row for row in top if is_full(row) and not is_comment(row)), min(top))
    names = words[header]
    for row in (row for row in top if row < header):
        touching = row == header - 1 and not is_comment(row)
        longest_title = 1 if touching and typical < 4 else 2
        if len(words[row]) > longest_title and not is_comment(row):
            raise ValueError(
                f"The column names could be in row {row} ({words[row][:3]}) or row {header} "
                f"({names[:3]}). Say which with header={row} or header={header}."
            )
        title = " ".join(words[row])[:60]
        job.notes.append(
            f"Row {row} ({title!r}) is above the header, so it was left out. See header=."
        )
    numeric = list(filter(NUMBER.fullmatch, names))
    start = 1 if numeric[:1] == ["1"] and len(names) > len(numeric) > 2 else 0
    counting = len(numeric) > 1 and numeric == [str(start + i) for i in range(len(numeric))]
    if not counting and not all(map(YEAR.fullmatch, numeric)):
        raise ValueError(
            f"Row {header} has numbers ({numeric[:3]}) where column names should be. Set "
            f"header={header} if they are names, header=0 if there are none, or separator=."
        )
    if len(names) > 1 and len(set(names)) == 1:
        raise ValueError(f"Two columns in row {header}, and all, are {names[0]!r}. Set header=.")
    return header


def _named(names: list[str], filled: set[int], header: int, job: Job) -> dict[str, int]:
    """Each column's position, by a name that is made up if it is absent or taken."""
    found: dict[str, int] = {}
    taken = set(names)
    for index in sorted(filled | {index for index, name in enumerate(names) if name}):
        given = names[index] if header else ""
        name = given or f"column_{index + 1}"
        while name in found or (name != given and name in taken):
            name += f"_{index + 1}"
        if header and name != given:
            problem = f"repeats the name {given!r}" if given else "has no name"
            job.notes.append(
                f"Column {index + 1} {problem} in row {header}, so it is called {name}."
            )
        found[name] = index
    return found
