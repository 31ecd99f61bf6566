"""Labels from a table that has a column of the photos' names."""

import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tfrecord_course.photos import _cells, _names
from tfrecord_course.photos._labels import Labels, Skipped, composed, ordered, some
from tfrecord_course.records.paths import PathLike
from tfrecord_course.tables import read_table

Rows = list[tuple[str, ...] | None]  # each row's classes, or None if it gives none

_LABEL_NAMES = {"label", "labels", "class", "classes", "tags", "category", "target"}
_OWN_OPTIONS = "To set these options, give labels=tables.read_table(path, text=True, ...)."
_ONES, _ZEROS = ["1", "1.0", "true"], ["0", "0.0", "false"]


@dataclass(frozen=True)
class Options:
    """What the caller said about the labels. None leaves a matter to the data's own structure."""

    name_column: str | None
    label_columns: list[str] | None
    multi_label: bool | None
    label_separator: str | None
    groups: str | None
    classes: list[str] | None


def from_table(
    names: list[str], folder: Path, table: PathLike | pd.DataFrame, options: Options
) -> Labels:
    """Label photos from a table with a column of their names, with or without path and suffix."""
    frame, index_columns = _as_text(table)
    index = _names.Index(names)
    for option, column in (("name_column", options.name_column), ("groups", options.groups)):
        if column is not None and column not in frame:
            raise ValueError(f"{option} is {column!r}, but the columns are {list(frame)}.")
    key = options.name_column
    if key is None:
        taken = [*(options.label_columns or ()), options.groups, *filter(_is_called_label, frame)]
        key = _names.choose_column(frame.drop(columns=taken, errors="ignore"), index)
    spare = [column for column in frame if column != key]
    chosen = _label_columns(frame[spare], options, [*index_columns, *_row_numbers(frame)])
    unused = [column for column in spare if column not in (*chosen, options.groups)]
    if len(chosen) > 1:
        rows, classes = _read_flags(frame[chosen], options), chosen
        multi = options.multi_label is not False
    else:
        rows, multi = _read_column(frame[chosen[0]], frame[key], options)
        classes = ordered({label for row in rows for label in row or ()})
    matches = _names.match(frame[key], index, folder)
    photos, skipped, idle = _pair(names, list(frame[key]), matches, rows, multi)
    if options.label_columns is None and len(chosen) == 1:
        _check_only_labels(frame[chosen[0]], frame[unused], photos)
    origin = f"{some(chosen)} of the table, with names from {key!r}"
    groups = {} if options.groups is None else _groups(frame[options.groups], matches)
    unused = [column for column in unused if column not in index_columns]
    return Labels(photos, classes, multi, origin, skipped, idle, groups, unused)


def _as_text(table: PathLike | pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The table with "" for a gap, and the columns that a DataFrame's index became."""
    if not isinstance(table, str | os.PathLike | pd.DataFrame):
        raise TypeError(f"labels must be a path or a DataFrame, not a {type(table).__name__}.")
    try:
        frame = table if isinstance(table, pd.DataFrame) else read_table(table, text=True, skip=[])
    except ValueError as error:
        error.add_note(_OWN_OPTIONS)
        raise
    frame = frame.rename(columns=str)
    if frame.columns.has_duplicates:
        raise ValueError(f"The table has two columns of one name, among {list(frame)}.")
    own = list(frame)
    levels = {str(name) for name in frame.index.names if name is not None}
    if (levels or not pd.api.types.is_integer_dtype(frame.index)) and levels.isdisjoint(own):
        frame = frame.reset_index().rename(columns=str)
    text = frame.astype(object).where(frame.notna(), "").map(lambda cell: str(cell).strip())
    text = text[(text != text.columns).any(axis=1)]  # joining files repeats the header
    return text.reset_index(drop=True), [column for column in text if column not in own]


def _is_called_label(column: str) -> bool:
    return column.lower() in _LABEL_NAMES


def _is_flags(cells: pd.Series) -> bool:
    return bool(cells.str.lower().isin([*_ONES, *_ZEROS, ""]).all())


def _row_numbers(frame: pd.DataFrame) -> list[str]:
    """The first column, if it counts the rows."""
    first = list(frame.iloc[:, 0])
    counts = any(first == [str(n + start) for n in range(len(first))] for start in (0, 1))
    return [frame.columns[0]] if counts and len(first) > 2 else []


def _label_columns(frame: pd.DataFrame, options: Options, unlikely: list[str]) -> list[str]:
    """One column of labels, or several of 0 and 1."""
    flags = [column for column in frame if _is_flags(frame[column])]
    if options.label_columns is not None:
        chosen = options.label_columns
    elif options.classes and len(options.classes) > 1 and set(options.classes) <= set(flags):
        chosen = [column for column in flags if column != options.groups]
    else:
        free = [column for column in frame if column != options.groups]
        named = list(filter(_is_called_label, free))
        filled = [c for c in free if c not in unlikely and (frame[c] != "").any()]
        chosen = named if len(named) == 1 else filled or free
    if not chosen or not set(chosen) <= set(flags if len(chosen) > 1 else frame):
        raise ValueError(
            f"Labels are one column, or several of 0 and 1 (here {flags}). Choose them from "
            f"{list(frame)} with label_columns=[...]."
        )
    return chosen


def _check_only_labels(
    cells: pd.Series, unused: pd.DataFrame, photos: dict[str, tuple[str, ...]]
) -> None:
    """Refuse a column that nobody chose, if other columns or the subfolders may hold labels too."""
    if _is_flags(cells):
        more = [c for c in unused if _is_flags(unused[c]) and (unused[c] != "").any()]
    else:
        labels = {value for value in cells if value and not value.isdecimal()}
        more = [column for column in unused if not labels.isdisjoint(unused[column])]
    if more:
        raise ValueError(
            f"The column {cells.name!r} holds labels, but its values are in {some(more)} too. "
            "Say which to read with label_columns=[...]."
        )
    by_folder = defaultdict(set)
    for name, own in photos.items():
        by_folder[name.rpartition("/")[0]].add(own)
    crossed = len(by_folder) > 1 and any(len(found) > 1 for found in by_folder.values())
    if crossed and not _is_called_label(str(cells.name)):
        raise ValueError(
            f"The column {cells.name!r} sorts the photos one way, and the subfolders "
            f"{some(by_folder, 3)} another. Choose it with label_columns=[...], or choose the "
            "subfolders by leaving out labels=."
        )


def _read_flags(frame: pd.DataFrame, options: Options) -> Rows:
    marked = frame.apply(lambda column: column.str.lower().isin(_ONES)).to_numpy()
    blank = (frame == "").to_numpy()
    partly = blank.any(axis=1) & ~blank.all(axis=1)
    if partly.any() and (~marked & ~blank).any():
        raise ValueError(
            f"Beside 0 and 1, the columns {some(frame.columns[blank[partly].any(axis=0)])} have "
            f"blanks in {partly.sum():,} row(s), which may mean 0 or unknown. Fill them in, or "
            "leave those rows out."
        )
    if options.label_columns is None and options.classes is None:
        # Columns spelt unlike the rest, or without which each row would have just one class.
        odd = [column for column in frame if frame[column].str.isalpha().any()]
        if len(odd) in (0, frame.shape[1]):
            others = marked.sum(axis=1, keepdims=True) - marked
            spoils = (others == 1).all(axis=0) & marked.any(axis=0) & (frame.shape[1] > 2)
            odd = list(frame.columns[spoils])
        if odd:
            raise ValueError(
                f"The columns {some(frame)} all hold 0 and 1, but {some(odd)} may be no class. "
                "Say which are classes with label_columns=[...]."
            )
    rows: Rows = []
    for flags, is_blank in zip(marked, blank.all(axis=1), strict=True):
        labels = tuple(frame.columns[flags])
        unusable = is_blank or (options.multi_label is False and len(labels) != 1)
        rows.append(None if unusable else labels)
    return rows


def _read_column(cells: pd.Series, keys: pd.Series, options: Options) -> tuple[Rows, bool]:
    """Each row's classes, and whether a photo can have several."""
    column, values = str(cells.name), [composed(value) for value in cells]
    distinct, known = set(values) - {""}, set(options.classes or ())
    if not known:
        _cells.check_gaps(distinct, column)
    if separator := options.label_separator:
        parts, multi = {value: _cells.parts(value, separator) for value in distinct}, True
    else:
        repeats = bool(keys.duplicated().any())
        parts, multi = _cells.read(distinct, column, options.multi_label, known, repeats)
    rows: Rows = [parts.get(value) for value in values]
    if not known:
        _cells.check_classes([label for row in rows for label in row or ()], column)
    return rows, multi


def _pair(
    names: list[str], keys: list[str], matches: list[list[str]], rows: Rows, multi: bool
) -> tuple[dict[str, tuple[str, ...]], Skipped, Skipped]:
    """Each photo's classes, and then the photos and the rows that found no partner."""
    given: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    photos, skipped, idle = {}, [], []
    for key, found, row in zip(keys, matches, rows, strict=True):
        if not found:
            idle.append((key or "(no name)", "label without a photo"))
        elif len(found) > 1:
            idle.append((key, f"label fits {len(found)} photos: give the path"))
        elif row is not None:
            given[found[0]].add(row)
    for name in names:
        if not given[name]:
            skipped.append((name, "no label"))
        elif len(given[name]) == 1 or multi:
            photos[name] = tuple(sorted({label for row in given[name] for label in row}))
        else:
            skipped.append((name, "its rows disagree: if all apply, set multi_label=True"))
    return photos, skipped, idle


def _groups(cells: pd.Series, matches: list[list[str]]) -> dict[str, set[str]]:
    groups: dict[str, set[str]] = {}
    for cell, found in zip(cells, matches, strict=True):
        if len(found) == 1:
            groups.setdefault(found[0], set()).update({composed(cell)} - {""})
    if loose := [name for name in groups if not groups[name]]:
        raise ValueError(
            f"The column {cells.name!r} gives no group for {some(loose)}. Fill it in: with one "
            "value for photos that may belong together, and its own for a photo that stands alone."
        )
    return groups
