"""A DataFrame as a folder of shards, one Example for each row, and back."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tfrecord_course.records import manifest, protos
from tfrecord_course.records.paths import PathLike
from tfrecord_course.records.scanning import scan
from tfrecord_course.records.sources import find_shards
from tfrecord_course.records.threads import threaded
from tfrecord_course.records.writing import SHARD_BYTES, Output, staged
from tfrecord_course.tables import _columns, _wire
from tfrecord_course.tables._columns import ENCODINGS, Column
from tfrecord_course.tables._like import Entry, Like, Model, refuse_unlike_neighbours

_LIST_NAMES = {"int64": "Int64List", "float32": "FloatList", "string": "BytesList"}
_DEFAULTS = {"int64": 0, "float32": 0.0, "string": ""}
_RUN_BYTES = 2_000_000


@dataclass(frozen=True)
class Plan:
    """How a whole column is stored: its entry in the manifest, the reason, and its gaps."""

    entry: dict[str, Any]
    why: str
    gaps: int


def write_table(
    frame: pd.DataFrame,
    out_dir: PathLike,
    *,
    like: Like = None,
    float64: Collection[str] = (),
    compression: str = "",
    shard_bytes: int = SHARD_BYTES,
) -> pd.DataFrame:
    """Write one Example for each row. Return a table of how each column was stored, and why.

    `like` is an earlier output, such as the training set's, whose types the columns get. False
    says that the outputs beside `out_dir` are unrelated. `float64` names columns of numbers to
    store as 64-bit floats, although their own values need less.
    """
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"Expected a DataFrame, not {type(frame).__name__}. See tables.read_table.")
    model = Model.of(like, float64)
    columns = _encode(frame, model)
    notes = model.compare([column.entry["feature"] for column in columns])
    plans = [Plan(column.entry, column.why, int(column.gaps.sum())) for column in columns]
    about = {
        "columns_name": frame.columns.name and str(frame.columns.name),
        "read_with": frame.attrs.get("read_with", {}),
    }
    with staged(out_dir, compression, shard_bytes) as output:
        output.total = len(frame)
        account = store(output, plans, [columns], like, about)
    account.attrs["notes"] = notes
    return account


def store(
    output: Output, plans: list[Plan], pieces: Iterable[list[Column]], like: Like, about: Entry
) -> pd.DataFrame:
    """Write the pieces of a table under one schema, and return the account of it."""
    taken = {plan.entry["feature"] for plan in plans}
    features = {}
    for plan in plans:
        name = plan.entry["feature"]
        features[name] = plan
        if plan.gaps or "missing" in plan.entry:
            plan.entry["missing"] = _unused(plan.entry.get("missing", f"{name}_missing"), taken)
            why = f"1 where {name} has a gap, since a parser must fill gaps with something"
            features[plan.entry["missing"]] = Plan({"encoding": "bool"}, why, 0)
    specs = {name: _feature(plan) for name, plan in features.items()}
    entries = [plan.entry for plan in plans]
    if like is None:
        refuse_unlike_neighbours(output.target, entries)
    output.schema = {"kind": "table", "features": specs, "columns": entries, "like": bool(like)}
    output.schema |= about
    output.add(threaded(_examples, (run for columns in pieces for run in _runs(entries, columns))))
    rows = [(_LIST_NAMES[specs[name]["dtype"]], p.gaps, p.why) for name, p in features.items()]
    return pd.DataFrame(rows, pd.Index(features, name="feature"), ["stored as", "gaps", "why"])


def read_back(out_dir: PathLike) -> pd.DataFrame:
    """The DataFrame that `write_table` was given. Every record is verified on the way."""
    folder = Path(out_dir).expanduser()
    schema = manifest.require(folder)["schema"]
    if schema["kind"] != "table":
        raise ValueError(f"{folder} holds {schema['kind']}, not a table. Use records.load.")
    found: dict[str, tuple[list[Any], list[int]]] = {
        entry["feature"]: ([], []) for entry in schema["columns"]
    }
    for payloads in scan(find_shards(folder)):
        for payload in payloads:
            features = protos.Record.FromString(payload).features.feature
            for name, (stored, counts) in found.items():
                if name in features:
                    values = protos.values_of(features[name])[:]
                    stored += values
                    counts.append(len(values))
                else:
                    counts.append(-1)
    data, levels = {}, []
    for entry in schema["columns"]:
        stored, counts = found.pop(entry["feature"])
        series = _columns.decode(entry, stored, np.array(counts, np.int64))
        if entry.get("index"):
            level = pd.Index(series, series.dtype, name=entry["name"])
            levels.append(type(level)(level, freq=entry["freq"]) if "freq" in entry else level)
        else:
            data[entry["name"]] = series
    frame = pd.DataFrame(data).rename_axis(columns=schema.get("columns_name"))
    if levels:
        frame.index = levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)
    return frame


def _encode(frame: pd.DataFrame, model: Model) -> list[Column]:
    """Every column, and each level of an index other than 0, 1, 2 and so on."""
    labels = frame.columns.tolist()
    if not labels:
        raise ValueError("The table has no columns.")
    for label in labels + [name for name in frame.index.names if name is not None]:
        if not isinstance(label, str | int) or label == "":
            raise ValueError(f"The column name {label!r} cannot name a feature. Rename it.")
    names = pd.Index(map(str, labels))
    if names.has_duplicates:
        raise ValueError(f"Two columns are called {names[names.duplicated()][0]!r}. Rename one.")
    taken = set(names)
    parts = [({"name": label, "feature": str(label)}, frame[label]) for label in labels]
    if frame.index.names != [None] or not frame.index.equals(pd.RangeIndex(len(frame))):
        for level, label in enumerate(frame.index.names):
            feature = _unused(str(label or "index"), taken)
            entry = {"name": label, "feature": feature, "index": True}
            values = frame.index.get_level_values(level)
            if getattr(values, "freq", None):
                entry["freq"] = values.freqstr
            parts.append((entry, pd.Series(values, dtype=values.dtype)))
    columns = []
    for entry, series in parts:
        try:
            column = model.fit(entry["feature"], _columns.encode(series))
        except _columns.Unstorable as error:
            row = slice(error.position, error.position + 1)
            cells = zip(frame.index[row].tolist(), series.iloc[row].tolist(), strict=True)
            label, value = next(cells, (None, None))
            raise error.at(f"Row {label!r}", entry["feature"], value) from None
        columns.append(replace(column, entry=entry | column.entry))
    return columns


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def _feature(plan: Plan) -> dict[str, Any]:
    encoding, listed = plan.entry["encoding"], "list" in plan.entry
    dtype = ENCODINGS[encoding][0]
    feature: dict[str, Any] = {"dtype": dtype, "shape": None if listed else []}
    if "missing" in plan.entry and not listed:
        feature["default"] = "\0" * 8 if encoding == "float64" else _DEFAULTS[dtype]
    if encoding in ("float64", "uint64"):
        feature["decode"] = encoding
    return feature


def _examples(features: list[tuple[Any, ...]]) -> list[bytes]:
    return _wire.examples([piece for feature in features for piece in _wire.feature(*feature)])


def _runs(entries: list[Entry], columns: list[Column]) -> Iterator[list[tuple[Any, ...]]]:
    """Runs of rows, each of a modest size, as the arguments of `_wire.feature`."""
    rows = len(columns[0].gaps)
    pairs = list(zip(entries, columns, strict=True))
    size = sum(c.values.nbytes + rows * (len(entry["feature"]) + 10) for entry, c in pairs)
    step = max(256, _RUN_BYTES * rows // max(size, 1))
    for parts in zip(*(_feature_runs(*pair, step) for pair in pairs), strict=True):
        yield [feature for part in parts for feature in part]


def _feature_runs(entry: dict[str, Any], column: Column, step: int) -> Iterator[list[Any]]:
    """A column's feature, and the one that marks its gaps, `step` rows at a time."""
    dtype = ENCODINGS[entry["encoding"]][0]
    values, counts = _columns.widened(column, entry["encoding"]), column.counts
    for start in range(0, len(column.gaps), step):
        gaps = column.gaps[start : start + step]
        used = len(gaps) - int(gaps.sum())
        lengths = None
        if counts is not None:
            lengths, counts = counts[:used], counts[used:]
            used = int(lengths.sum())
        features = [(entry["feature"], dtype, values[:used], lengths, gaps)]
        values = values[used:]
        if "missing" in entry:
            features += [
                (entry["missing"], "int64", gaps.astype("int64"), None, np.zeros_like(gaps))
            ]
        yield features
