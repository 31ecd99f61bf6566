"""Parquet and JSON Lines, which state their own names and types."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from tfrecord_course.tables import _job
from tfrecord_course.tables._cells import Cells
from tfrecord_course.tables._job import Job
from tfrecord_course.tables._text import Text

_MOST_ROWS = 8192  # in a piece; the file's own sizes count a repeated value only once
_FEW_LINES = 1000  # if each has keys of its own, Arrow makes this many cells squared
_STRING = r'("(?:[^"\\]|\\.)*")'


def parquet(file: IO[bytes], job: Job) -> list[Cells]:
    from pyarrow.parquet import ParquetFile

    try:
        reader = ParquetFile(file, buffer_size=2**16, pre_buffer=False)
        about = reader.metadata
        job.limit("columns", about.num_columns)
        job.limit_total("cells", about.num_columns * about.num_rows)
        size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        rows = min(_MOST_ROWS, 1 + 4 * _job.PIECE_BYTES * about.num_rows // max(size, 1))
        batches = reader.iter_batches(rows, use_threads=False)
        tables = (pa.Table.from_batches([batch]) for batch in job.progress(batches, "Reading"))
        return _columns(tables if about.num_rows else [reader.schema_arrow.empty_table()], job)
    except (pa.ArrowException, OSError) as error:
        if getattr(error, "errno", None):  # the system's, such as a full disk
            raise
        raise ValueError(f"The Parquet file is damaged ({error}). Copy it again.") from None


def json_lines(text: Text, path: Path, job: Job) -> list[Cells]:
    """The file is parsed twice, since its last line may bring a new key or a wider type."""
    schema, total = pa.schema([]), sum(text.breaks)
    for first, data in _lines(job.progress(text, "Finding keys")):
        lines = data.split("\n")
        for at in range(0, len(lines), _FEW_LINES):
            part = "\n".join(lines[at : at + _FEW_LINES]) + "\n"
            # Arrow takes text that looks like a time for one, and drops its offset.
            found = pa.schema(_untimed(pa.struct(_parse(part, first + at, None).schema)))
            try:
                schema = pa.unify_schemas([schema, found], promote_options="permissive")
            except pa.ArrowException as error:
                raise _bad_json(error, first + at) from None
            width = _flat(schema.empty_table()).num_columns
            job.limit("columns", width)
            job.limit("cells", width * (len(lines) - 1))
            job.limit_total("cells", width * total)
    pieces = _lines(job.progress(text, "Reading"))
    columns = _columns((_exactly(data, line, schema) for line, data in pieces), job)
    one_row = any(map(pa.types.is_nested, schema.types)) and sum(map(len, columns[0])) == 1
    if one_row and not {".jsonl", ".ndjson"} & set(path.suffixes):
        raise ValueError(
            "The file is one JSON object. If that is one row, end its name with .jsonl. If it "
            "holds many, give pandas.read_json(path) to write_table."
        )
    return columns


def _exactly(text: str, line: int, schema: pa.Schema) -> pa.Table:
    """The rows, unless a whole number stands where it became a float that rounds it."""
    table = _flat(_parse(text, line, schema))
    for name, column in zip(table.column_names, table.columns, strict=True):
        while pa.types.is_list(column.type):
            column = pc.list_flatten(column)
        if column.type != pa.float64() or not (pc.max(pc.abs(column)).as_py() or 0) >= 2**53:
            continue
        floats = set(column.to_pylist())
        for found in re.finditer(rf"{_STRING}|(?<![\d.])(-?\d{{16,}})(?![\d.eE])", text):
            if found[2] and float(found[2]) != int(found[2]) and float(found[2]) in floats:
                line += text.count("\n", 0, found.start())
                raise ValueError(
                    f"Line {line}, column {name!r}: {found[2]} would be rounded, since the column "
                    "has fractions or exceeds int64. Put its numbers in quotation marks."
                )
    return table


def _flat(table: pa.Table) -> pa.Table:
    """An object within a row gives columns such as "box.left"."""
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def _lines(blocks: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Whole lines, and the number of the first."""
    line, text = 1, ""
    for block in blocks:
        if end := text.rfind("\n") + 1:
            yield line, text[:end]
            line += text.count("\n")
        text = text[end:] + block
    if text:
        yield line, text


def _parse(text: str, line: int, schema: pa.Schema | None) -> pa.Table:
    from pyarrow import json

    if "NaN" in text:  # as Python writes a gap, though JSON has no such word
        text = re.sub(f"{_STRING}|NaN", lambda found: found[1] or "null", text)
    data = text.encode()
    one_block = json.ReadOptions(use_threads=False, block_size=min(len(data) + 1, 2**31 - 1))
    try:
        return json.read_json(pa.BufferReader(data), one_block, json.ParseOptions(schema))
    except pa.ArrowInvalid as error:
        for number, one in enumerate(text.split("\n"), line):  # Arrow may not say which it is
            try:
                json.read_json(pa.BufferReader(f"{one}\n".encode()), one_block)
            except pa.ArrowInvalid as own:
                raise ValueError(
                    f"Line {number} is not one valid JSON object: {one[:80]!r}. {own}"
                ) from None
        raise _bad_json(error, line) from None


def _bad_json(error: Exception, line: int) -> ValueError:
    rule = "Each line must be one JSON object, with one type for each key."
    return ValueError(f"{rule} From line {line}, which counts as row 0: {error}")


def _untimed(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _untimed(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_untimed(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _columns(tables: Iterable[pa.Table], job: Job) -> list[Cells]:
    options = job.options
    if options.skip or (options.header, options.decimal, options.day_first) != (None, None, None):
        raise ValueError("It has its own types, so drop header=, skip=, decimal= and day_first=.")
    tickets: dict[str, list[Any]] = {}
    places, rows, size = [], 0, 0
    for table in map(_flat, tables):
        if len(set(table.column_names)) < table.num_columns:
            raise ValueError(f"Two of the columns {table.column_names} have one name. Rename one.")
        places.append(job.shelf.put((job.file, range(rows + 1, rows + 1 + len(table)))))
        rows, size = rows + len(table), size + table.nbytes
        job.limit("columns", table.num_columns)
        job.limit_total("cells", table.num_columns * rows)
        job.limit_total("bytes", size)
        for name, column in zip(table.column_names, table.columns, strict=True):
            tickets.setdefault(name, []).append(job.shelf.put(column.combine_chunks()))
    job.size = max(job.size, size)
    return [Cells(name, job.shelf, pieces, places) for name, pieces in tickets.items()]
