"""Several files as one table, if they agree."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from tfrecord_course.tables import _numbers
from tfrecord_course.tables._cells import Cells
from tfrecord_course.tables._job import Job
from tfrecord_course.tables._read import columns_of


def joined(paths: list[Path], sources: list[Path], job: Job) -> tuple[list[Cells], bool]:
    """The columns of all the files, end to end, and whether the files state their types."""
    # A folder that every source spells out is where the table lies, and no part of it.
    above = set.intersection(*(set(source.parts) for source in sources))
    keys: set[str] = set()
    job.size = sum(path.stat().st_size for path in paths if path.is_file())
    files: dict[Path, dict[str, Cells]] = {}
    first, forms = paths[0], []
    several = len(paths) > 1
    for path in job.progress(paths, "Reading", "file") if several else paths:
        own = replace(job, size=0, file=f" of {path}" if several else "", notes=[])
        prefix = f"{path}: " if several else ""
        try:
            columns, typed = columns_of(path, own)
        except ValueError as error:
            raise ValueError(f"{prefix}{error}") from None
        job.notes += [prefix + note for note in own.notes]
        job.size = max(job.size, own.size)
        files[path] = {cells.name: cells for cells in columns}
        for key, value in (
            p.split("=", 1) for p in path.parent.parts if "=" in p and p not in above
        ):
            if columns and key not in files[path]:
                files[path][key] = _constant(key, value, columns[0])
                keys.add(key)
        forms.append((typed, own.separator))
        if odd := sorted(files[path].keys() ^ files[first].keys()):
            has, lacks = (path, first) if odd[0] in files[path] else (first, path)
            raise ValueError(f"{has} has a column {odd[0]!r}, and {lacks} has none.")
        if typed != forms[0][0]:
            raise ValueError(
                f"Only one of {first} and {path} states its types. Convert each alone."
            )
        if own.separator != forms[0][1] and not job.options.decimal:
            raise ValueError(
                f"{first} and {path} differ in their separator, and so may in their decimal mark. "
                "If they do not, set decimal=."
            )
    job.separator = forms[0][1]
    table = []
    for name, cells in files[first].items():
        parts = {path: columns[name] for path, columns in files.items()}
        if typed:
            parts = _in_one_type(name, parts)
        tickets = [ticket for part in parts.values() for ticket in part.tickets]
        places = [place for part in parts.values() for place in part.places]
        floats = any(part.floats for part in parts.values())
        cells = replace(cells, tickets=tickets, places=places, floats=floats)
        if name in keys:
            job.notes.append(f"The column {name!r} comes from the folders' names.")
            cells = (typed and _numbers.plain_integers(cells)) or cells
        table.append(cells)
    return table, typed


def _constant(key: str, value: str, beside: Cells) -> Cells:
    """The column that Spark, Hive and pandas keep in a folder's name, as in year=2024."""
    text = pa.scalar(None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value), pa.string())
    return replace(beside.mapped(lambda piece: pa.repeat(text, len(piece))), name=key, floats=False)


def _in_one_type(name: str, parts: dict[Path, Cells]) -> dict[Path, Cells]:
    """In the type that holds every file's values, such as int64 for int32 and int64."""
    kind, source = pa.null(), None
    for path, cells in parts.items():
        try:
            schemas = [pa.schema({name: kind}), pa.schema({name: cells.kind})]
            wider = pa.unify_schemas(schemas, promote_options="permissive").types[0]
        except pa.ArrowException:
            raise ValueError(
                f"The column {name!r} holds {kind} in {source}, but {cells.kind} in {path}."
            ) from None
        if wider != kind:
            kind, source = wider, path
    found = {}
    for path, cells in parts.items():
        if not (cast := cells if cells.kind == kind else cells.cast(kind)):
            raise ValueError(
                f"The column {name!r} holds {kind} in {source}, and some of its values in {path} "
                "would change as that."
            )
        found[path] = cast
    return found
