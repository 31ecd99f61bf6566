"""Files to records a piece at a time, for a table that is larger than memory."""

import tempfile
from collections.abc import Collection, Iterator
from typing import Any

import pandas as pd

from tfrecord_course.records import files
from tfrecord_course.records.paths import PathLike, Source
from tfrecord_course.records.writing import SHARD_BYTES, staged
from tfrecord_course.tables import _columns, _files
from tfrecord_course.tables._cells import Cells
from tfrecord_course.tables._columns import Column, Unstorable
from tfrecord_course.tables._job import Job, Options
from tfrecord_course.tables._like import Like, Model
from tfrecord_course.tables._read import for_pandas, settled
from tfrecord_course.tables._shelf import Shelf
from tfrecord_course.tables._store import Plan, store


def convert(
    source: Source,
    out_dir: PathLike,
    *,
    like: Like = None,
    float64: Collection[str] = (),
    compression: str = "",
    shard_bytes: int = SHARD_BYTES,
    **options: Any,
) -> pd.DataFrame:
    """Write what `write_table(read_table(source, **options), out_dir)` would, in little memory.

    `source` is a file, a folder, a pattern or a list of those. The result says how each column was
    stored, and its `attrs["notes"]` what was decided for you. With `like`, an earlier output such
    as the training set's, the text is read as that table's was, and with its types.
    """
    model = Model.of(like, float64)
    job, sources = Job(Options(**options), model), files.items(source)
    job.options.missing += model.read_with.get("missing", [])
    found = files.find(sources, leave_out=[out_dir])
    paths, job.notes = found.files, found.notes
    prefix = f"{paths[0].name}: " if len(paths) == 1 else ""
    # The pieces wait beside the output, since the system's temporary folder may be in memory.
    with (
        staged(out_dir, compression, shard_bytes) as output,
        tempfile.TemporaryFile(dir=output.folder) as file,
    ):
        job.shelf = Shelf(file)
        try:
            columns = settled(*_files.joined(paths, sources, job), job)
            if not columns or not all(cells.name for cells in columns):
                raise ValueError("The table has no columns, or one without a name.")
            job.notes += model.compare([cells.name for cells in columns])
            plans = [_plan(cells, job) for cells in job.progress(columns, "Planning", "column")]
        except ValueError as error:
            raise ValueError(f"{prefix}{error}") from None
        output.total = sum(map(len, columns[0]))
        pieces = zip(*(_encoded(cells, job) for cells in columns), strict=True)
        about = {"columns_name": None, "read_with": job.read_with()}
        account = store(output, plans, map(list, pieces), like, about)
    account.attrs["notes"] = list(dict.fromkeys(job.notes))
    return account


def _encoded(cells: Cells, job: Job) -> Iterator[Column]:
    """Each piece, in the encoding that would do for it alone."""
    for number, piece in enumerate(cells):
        try:
            column = _columns.encode_numbers(piece) or _columns.encode(pd.Series(for_pandas(piece)))
            yield job.model.fit(cells.name, column)
        except Unstorable as error:
            if not len(piece):
                raise ValueError(f"The column {cells.name!r} {error.reason}.") from None
            row, value = cells.row(number, error.position), piece[error.position].as_py()
            raise error.at(row, cells.name, value) from None


def _plan(cells: Cells, job: Job) -> Plan:
    """The entry of the piece that needs most, with what the others show of gaps and shapes."""
    widest, most, gaps = None, (-1, -1, -1), 0
    of_gaps: dict[str, Any] = {}
    categories: dict[Any, None] = {}
    shapes: list[Any] = []
    for number, column in enumerate(_encoded(cells, job)):
        entry, present = column.entry, not column.gaps.all()
        need = (entry["encoding"] in ("float64", "uint64"), len(column.values) > 0, present)
        if need > most:
            widest, most = Plan(entry, column.why, 0), need
        if column.gaps.any() and not gaps:
            of_gaps = {key: entry[key] for key in ("dtype", "gap") if key in entry}
        gaps += int(column.gaps.sum())
        if isinstance(entry["dtype"], dict):
            categories |= dict.fromkeys(entry["dtype"]["categories"])
        if present and entry.get("shape") not in shapes:
            shapes.append(entry.get("shape"))
            if len(shapes) > 1 and any(len(shape or []) > 1 for shape in shapes):
                row = cells.row(number, int(column.gaps.argmin()))
                reason = _columns.OTHER_SHAPE.format(tuple(shapes[0] or ["any"]))
                raise ValueError(f"{row}, column {cells.name!r} {reason}.")
    assert widest
    entry = {"name": cells.name, "feature": cells.name} | widest.entry | of_gaps
    if categories:
        entry["dtype"] = widest.entry["dtype"] | {"categories": list(categories)}
    if len(shapes) > 1:
        entry.pop("shape", None)
    return Plan(entry, widest.why, gaps)
