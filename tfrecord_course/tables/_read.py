"""Read a file as whatever its bytes say that it is, and give a DataFrame."""

import gzip
import re
import zlib
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tfrecord_course.records.paths import PathLike
from tfrecord_course.tables import _delimited, _layout, _strays, _text, _typed, _values, _workbook
from tfrecord_course.tables._cells import Cells
from tfrecord_course.tables._job import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, Job, Options

_NOT_TABLES = {
    rb"\xd0\xcf\x11\xe0": "an old .xls workbook, or has a password. Save it as plain xlsx",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the file with `git lfs pull`",
    rb"(?i)\s*<(!doctype|html)": "a web page, not a table. Download or export the table again",
    rb"(?s)RIFF....WAVE|fLaC\0|OggS\0|ID3[\2-\4]": "a sound file, not a table. For records of "
    "other data than tables and photos, build Examples and give them to records.write_shards",
    rb"%PDF": "a PDF, not a table. Export the table as CSV or xlsx",
    rb"\s*\[\s*\{": "a JSON array, not JSON Lines. Give pandas.read_json(path) to write_table",
}


def read_table(
    path: PathLike,
    *,
    sheet: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
    skip: Collection[int] | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    text: Collection[str] | bool = (),
    missing: Collection[str | float] = (),
    quotes: bool | None = None,
    short_rows: bool = False,
    max_bytes: int = MAX_BYTES,
    max_columns: int = MAX_COLUMNS,
    max_cells: int = MAX_CELLS,
) -> pd.DataFrame:
    """Read CSV, TSV, xlsx, Parquet or JSON Lines. An ambiguity's error names the option to set.

    Rows are numbered from 1, as in a spreadsheet. `header` is the row of column names (0 for
    none), and `skip` lists rows to leave out. `text` names columns to keep exactly as typed
    (True for all), and `missing` lists words and numbers that mean a gap. What was decided for
    you is listed in `frame.attrs["notes"]`.
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"There is no file at {path.absolute()}.")
    how = sheet, separator, encoding, header, skip, decimal, day_first, text, missing, quotes
    job = Job(Options(*how, short_rows, max_bytes, max_columns, max_cells))
    try:
        columns = settled(*columns_of(path, job), job)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None
    data = {c.name: for_pandas(pa.chunked_array(c)) for c in columns}
    frame = pd.DataFrame(data, copy=True)  # Arrow's memory cannot be written to
    frame.attrs["notes"] = list(dict.fromkeys(job.notes))
    frame.attrs["read_with"] = job.read_with()
    return frame


def columns_of(path: Path, job: Job) -> tuple[list[Cells], bool]:
    """One file's columns, and whether it states their types."""
    if not path.is_file():
        raise ValueError("This is a broken link or a pipe, not a file.")
    job.size = max(job.size, path.stat().st_size)
    job.limit_total("bytes", path.stat().st_size)
    with path.open("rb") as file:
        if not file.peek(2).startswith(b"\x1f\x8b"):
            return _by_format(file, path, job)
        try:
            return _by_format(gzip.GzipFile(fileobj=file), path, job)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"The gzip file is damaged ({error}). Copy it again.") from None


def _by_format(file: Any, path: Path, job: Job) -> tuple[list[Cells], bool]:
    start = file.read(4096)
    file.seek(0)
    for signature, what in _NOT_TABLES.items():
        if re.match(signature, start):
            raise ValueError(f"This is {what}.")
    if start.startswith(b"PK\x03\x04"):
        return _layout.columns([_workbook.read(file, job)], job), False
    if re.match(rb"PAR1[\x00-\x08\x15]", start):
        return _typed.parquet(file, job), True
    text = _text.survey(file, job)
    top = next(iter(text))
    if re.match(r'((#|//|```).*\n)*\s*\{\s*["}]', top):
        return _typed.json_lines(text, path, job), True
    return _delimited.read(text, top, job), False


def settled(columns: list[Cells], typed: bool, job: Job) -> list[Cells]:
    """The columns in their final types."""
    options, names = job.options, [cells.name for cells in columns]
    known = {*names, *job.model.columns}
    if options.text is not True and (unknown := sorted(set(options.text) - known)):
        raise ValueError(f"text= names {unknown}, but the columns are {names}.")
    if (earlier := job.model.read_with.get("text")) and options.text is not True:
        options.text |= dict.fromkeys(job.model.columns if earlier is True else earlier)
    job.size = max(job.size, 2000 * len(columns))  # a column takes as long as that many bytes
    columns = [_as_asked(cells, job) for cells in columns] if typed else _values.infer(columns, job)
    if not typed and options.skip != []:
        _strays.refuse_totals(columns, job)
    if options.missing:
        return [cells.mapped(partial(_with_gaps, missing=options.missing)) for cells in columns]
    return columns


def _as_asked(cells: Cells, job: Job) -> Cells:
    kind, name = cells.kind, cells.name
    text = job.options.keeps_text(name) or job.model.columns.get(name, {}).get("encoding") == "text"
    if pa.types.is_null(kind) or (text and not pa.types.is_nested(kind)):
        return cells.mapped(lambda piece: piece.cast(pa.string()))
    return cells


def _with_gaps(values: pa.Array, missing: list[str]) -> pa.Array:
    kind = values.type.value_type if pa.types.is_dictionary(values.type) else values.type
    numeric = pa.types.is_integer(kind) or pa.types.is_floating(kind)
    if numeric or kind in ("string", "large_string"):
        for word in missing:  # -999 also stands for -999.0
            with suppress(pa.ArrowInvalid):  # it is no number of this column's type
                gap = pa.scalar(re.sub(r"\.0*$", "", word) if numeric else word).cast(kind)
                kept = pc.if_else(pc.equal(values, gap), None, True)
                values = pc.filter(values, kept, null_selection_behavior="emit_null")
    return values


def for_pandas(values: Any) -> Any:
    """An array or Series of Arrow's values, in which gaps do not turn whole numbers into floats."""
    kind = values.type
    if isinstance(kind, pa.FixedShapeTensorType):
        return pd.Series(
            [cell.to_numpy() if cell.is_valid else None for cell in values], dtype=object
        )
    if pa.types.is_nested(kind):
        return pd.Series(values.to_pylist(), dtype=object)
    if not values.null_count and (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
        return values.to_numpy()
    if values.null_count and (pa.types.is_integer(kind) or pa.types.is_boolean(kind)):
        nullable = pd.array(np.empty(0, kind.to_pandas_dtype())).dtype
        return values.to_pandas(types_mapper={kind: nullable}.get)
    return values.to_pandas()
