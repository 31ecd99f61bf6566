"""convert: turn tables, or a folder of photos, into records."""

import argparse
import re
import warnings
from pathlib import Path
from typing import Any

from tfrecord_course.cli import _terminal

_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".gz"}
_PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif"}
_YES_OR_NO = {"action": argparse.BooleanOptionalAction}
_NUMBER = {"type": int, "metavar": "N"}

# Each flag is the keyword of the same name in tables.convert or photos.write_photos.
_TABLE_OPTIONS: dict[str, dict[str, Any]] = {
    "compression": {"choices": ["GZIP", "ZLIB"], "type": str.upper, "help": "default: none"},
    "sheet": {"metavar": "NAME", "help": "of a workbook"},
    "separator": {"metavar": "CHARACTER", "help": r"between cells; \t for a tab"},
    "encoding": {"metavar": "NAME", "help": "such as cp1252"},
    "quotes": {**_YES_OR_NO, "help": 'whether " encloses a cell'},
    "header": {"type": int, "metavar": "ROW", "help": "the row of names, from 1; 0 for none"},
    "skip": {"type": int, "metavar": "ROW", "nargs": "*", "help": "to leave out; alone, keeps all"},
    "decimal": {"metavar": "MARK", "help": "a point or a comma"},
    "day_first": {**_YES_OR_NO, "help": "whether 01/02/2024 is in February"},
    "text": {"metavar": "COLUMN", "nargs": "*", "help": "to keep as typed; alone, every column"},
    "missing": {"metavar": "WORD", "nargs": "+", "help": "more words that mean a gap"},
    "short_rows": {"action": "store_true", "help": "a row that ends early has gaps"},
    "float64": {"metavar": "COLUMN", "nargs": "+", "help": "to store as 64-bit floats"},
    "max_bytes": _NUMBER,
    "max_columns": _NUMBER,
    "max_cells": _NUMBER,
}
_PHOTO_OPTIONS: dict[str, dict[str, Any]] = {
    "photos": {"action": "store_true", "help": "take SOURCE for a folder of photos"},
    "labels": {"metavar": "TABLE", "help": "default: the subfolders are the classes"},
    "size": {**_NUMBER, "help": "of the longer side; 0 leaves it (default: 512)"},
    "folds": {**_NUMBER, "help": "stratified folds (default: 1)"},
    "classes": {"metavar": "NAME", "nargs": "+", "help": "in the order of their numbers"},
    "class_level": {**_NUMBER, "help": "which folder in a path is the class; 0 for no labels"},
    "groups": {"metavar": "COLUMN", "help": "photos with the same value share a fold"},
    "name_column": {"metavar": "COLUMN", "help": "of photo names"},
    "label_columns": {"metavar": "COLUMN", "nargs": "+", "help": "of labels, or of 0 and 1"},
    "multi_label": {**_YES_OR_NO, "help": "whether a photo can have several labels"},
    "label_separator": {"metavar": "TEXT", "help": "between the labels in a cell"},
    "masks": {**_YES_OR_NO, "help": "whether the images are masks"},
    "quality": {**_NUMBER, "help": "of JPEGs that are encoded again (default: 90)"},
    "seed": {**_NUMBER, "help": "of the shuffle (default: 0)"},
    "max_pixels": _NUMBER,
    "max_skipped": {**_NUMBER, "help": "how many photos may be left out"},
}


def _convert(arguments: argparse.Namespace) -> int:
    given, sources = vars(arguments), arguments.sources
    for_tables = [name for name in _TABLE_OPTIONS if name in given]
    for_photos = [name for name in _PHOTO_OPTIONS if name in given]
    if for_tables and for_photos:
        raise ValueError(
            f"{_flag(for_tables[0])} is for tables, and {_flag(for_photos[0])} for photos."
        )
    is_photos = bool(for_photos) or any(map(_holds_photos, sources))
    if is_photos and for_tables:
        raise ValueError(f"{_flag(for_tables[0])} is for tables, and SOURCE holds photos.")
    names = [*for_tables, *for_photos, "shard_bytes", "like"]
    options = {name: given[name] for name in names if name in given}
    try:
        lines = (_photos if is_photos else _tables)(sources, arguments.out, options)
    except ValueError as error:
        raise ValueError(_with_flags(error)) from None
    _terminal.say(map(_with_flags, lines))
    return 0


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _with_flags(message: object) -> str:
    """A message of the library's, and how the keywords that it names are spelt here."""
    known = {*_TABLE_OPTIONS, *_PHOTO_OPTIONS, "like"}
    spellings = {}
    for name, value in re.findall(r"\b(\w+)=(True|False|)", str(message)):
        if name in known:
            spellings[f"{name}={value}"] = _flag(f"no_{name}" if value == "False" else name)
    hints = ", and ".join(f"{keyword} is {flag}" for keyword, flag in spellings.items())
    return f"{message} (Here, {hints}.)" if hints else str(message)


def _holds_photos(source: str) -> bool:
    """Whether this is a photo, or a folder with some. One that also holds a table is refused."""
    folder = Path(source).expanduser()
    if not folder.is_dir():
        return folder.suffix.lower() in _PHOTO_SUFFIXES
    # ** does not follow a link, which a class's folder may be.
    photo = _first(folder, "**/*", _PHOTO_SUFFIXES) or _first(folder, "*/*", _PHOTO_SUFFIXES)
    if photo and (table := _first(folder, "*", _TABLE_SUFFIXES)):
        raise ValueError(
            f"{folder} holds photos, such as {photo.name}, and also {table.name}. If that labels "
            "them, give it as --labels. Otherwise add --photos, or name the tables themselves."
        )
    return photo is not None


def _first(folder: Path, pattern: str, suffixes: set[str]) -> Path | None:
    for path in folder.glob(pattern):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix.lower() in suffixes and not hidden:
            return path
    return None


def _tables(sources: list[str], out: Path, options: dict[str, Any]) -> list[str]:
    from tfrecord_course import tables
    from tfrecord_course.records import manifest

    if options.get("text") == []:
        options["text"] = True
    stored = tables.convert(sources, out, **options)
    written = manifest.require(out.expanduser())
    rows = [["column", *stored.columns], *stored.itertuples()]
    return [
        f"{written['records']:,} record(s) written to {out}, in {len(written['shards']):,} file(s)",
        "",
        *_terminal.columns(rows),
        *(["", *stored.attrs["notes"]] if stored.attrs["notes"] else []),
    ]


def _photos(sources: list[str], out: Path, options: dict[str, Any]) -> list[str]:
    from tfrecord_course import photos

    if len(sources) > 1 or Path(sources[0]).suffix.lower() in _PHOTO_SUFFIXES:
        raise ValueError("Photos come from one folder. Name the folder that holds them all.")
    options.pop("photos", None)
    if options.get("size") == 0:
        options["size"] = None
    with warnings.catch_warnings(action="ignore"):  # the report names the skipped photos too
        title, *rest = repr(photos.write_photos(sources[0], out, **options)).split("\n")
    return [f"{title} to {out}", *rest]


def add(commands: argparse._SubParsersAction) -> None:
    convert = commands.add_parser(
        "convert",
        help="turn tables, or a folder of photos, into records",
        usage="%(prog)s SOURCE [SOURCE ...] --out DIR [options]",
        argument_default=argparse.SUPPRESS,  # so that the library's own defaults hold
    )
    convert.add_argument(
        "sources", metavar="SOURCE", nargs="+", help="a table, a folder, or a glob in quotes"
    )
    convert.add_argument("--out", metavar="DIR", type=Path, required=True)
    convert.add_argument(
        "--shard-bytes", metavar="N", type=int, help="a shard's size (default: 100000000)"
    )
    like = convert.add_mutually_exclusive_group()
    like.add_argument(
        "--like", metavar="DIR", help="an earlier output, whose types and classes hold"
    )
    like.add_argument(
        "--no-like",
        dest="like",
        action="store_false",
        help="the outputs beside --out are unrelated",
    )
    for title, options in {"tables": _TABLE_OPTIONS, "photos": _PHOTO_OPTIONS}.items():
        group = convert.add_argument_group(f"options for {title}")
        for name, settings in options.items():
            group.add_argument(_flag(name), **settings)
    convert.set_defaults(act=_convert)
