"""Sets that belong together: give a table the types of an earlier one, or notice that it should."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from tfrecord_course.records import kin
from tfrecord_course.records.paths import PathLike
from tfrecord_course.tables import _wire
from tfrecord_course.tables._columns import Column, Unstorable

Like = PathLike | Literal[False] | None
Entry = dict[str, Any]  # a column's, in the manifest

_NULLABLE = {"bool": "boolean", "int": "Int64", "uint64": "UInt64"}
_NUMBERS = {"int": "int64", "uint64": "uint64", "float32": "float32", "float64": "float64"}


@dataclass(frozen=True)
class Model:
    """What `like=` and `float64=` ask of a table."""

    like: Like = None
    columns: dict[str, Entry] = field(default_factory=dict)
    read_with: dict[str, Any] = field(default_factory=dict)  # what settled the earlier table's text
    float64: Collection[str] = ()

    @classmethod
    def of(cls, like: Like, float64: Collection[str]) -> "Model":
        float64 = [float64] if isinstance(float64, str) else list(float64)
        if like is None or like is False:
            return cls(like, float64=float64)
        schema = kin.schema_like(like, "table")
        return cls(like, _by_feature(schema["columns"]), schema.get("read_with", {}), float64)

    def compare(self, names: list[str]) -> list[str]:
        """Notes on the columns that only one of the tables has."""
        if unknown := sorted(set(self.float64) - set(names) - set(self.columns)):
            raise ValueError(f"float64= names {unknown}, but the columns are {names[:20]}.")
        if not self.columns:
            return []
        new, own = [name for name in names if name not in self.columns], set(names)
        absent = [name for name in self.columns if name not in own]
        if new == names:
            raise ValueError(f"None of the columns {new[:5]} is among like='s, {absent[:5]}.")
        notes = [f"The columns have the types of those in {self.like}."]
        notes += [f"Of those, this table lacks {absent}."] if absent else []
        return notes + ([f"{new} are new, and have their own types."] if new else [])

    def fit(self, name: str, column: Column) -> Column:
        """The column in the encoding that is asked for, if that changes none of its values."""
        if model := self.columns.get(name):
            column = _fitted(name, column, model, f"in {self.like}")
            if "missing" in model:
                return replace(column, entry=column.entry | {"missing": model["missing"]})
        elif name in self.float64:
            model = {key: column.entry[key] for key in ("list", "shape") if key in column.entry}
            return _fitted(name, column, model | {"encoding": "float64"}, "by float64=")
        return column


def refuse_unlike_neighbours(out_dir: PathLike, entries: list[Entry]) -> None:
    """Stop if an earlier output beside `out_dir` has much the same columns, in other types."""
    ours = _by_feature(entries)
    for folder, schema in kin.beside(out_dir, "table").items():
        theirs = _by_feature(schema["columns"])
        shared = [name for name in ours if name in theirs]
        fewer, more = sorted([len(ours), len(theirs)])
        if len(shared) < max(0.8 * fewer, 0.5 * more):
            continue
        for name in shared:
            here, there = _type(ours[name]), _type(theirs[name])
            # A set that was written with like= may have gaps that its model has not.
            if "missing" in theirs[name].keys() - ours[name].keys() and not schema.get("like"):
                there += f" with a feature {theirs[name]['missing']}"
            if here != there:
                raise ValueError(
                    f"{folder} has much the same columns, but {name!r} is {there} there, and would "
                    f"be {here} here. Set like={os.fspath(folder)!r} to give this table its types. "
                    "If they are unrelated, or that one is to follow this, set like=False."
                )


def _by_feature(entries: list[Entry]) -> dict[str, Entry]:
    return {entry["feature"]: entry for entry in entries}


def _type(entry: Entry) -> str:
    """In words, all that a model's input depends on."""
    unit = f"[{entry['unit']}{', UTC' if 'zone' in entry else ''}]" if "unit" in entry else ""
    shape = f" in the shape {entry['shape']}" if len(entry.get("shape", [])) > 1 else ""
    return f"{'lists of ' if 'list' in entry else ''}{entry['encoding']}{unit}{shape}"


def _fitted(name: str, column: Column, model: Entry, where: str) -> Column:
    own, encoding = column.entry, model["encoding"]
    why = f"{_type(model)}, as {where}"
    if _type(own) == _type(model):
        return replace(column, why=why)
    entry = {key: value for key, value in own.items() if key not in ("unit", "zone")}
    entry |= {key: model[key] for key in ("encoding", "unit", "zone") if key in model}
    if column.gaps.all():
        entry = {key: value for key, value in model.items() if key in (*entry, "list", "shape")}
    if "list" in entry:
        entry["dtype"] = "object"
    elif encoding in _NULLABLE and column.gaps.any():
        entry["dtype"] = _NULLABLE[encoding]
    elif encoding in _NUMBERS:
        entry["dtype"] = "float64" if encoding == "float32" else _NUMBERS[encoding]
    else:
        entry["dtype"] = model["dtype"] if isinstance(model["dtype"], str) else "object"

    position, option = 0, "text"
    old, new = _numpy_type(own), _numpy_type(model)
    if _type(entry) == _type(model) and not len(column.values):
        return replace(column, entry=entry, why=why)
    if _type(entry) == _type(model) and old is not None and new is not None:
        numbers = old.kind in "iuf" and new.kind in "iuf"
        if numbers or (old.kind == new.kind and ("zone" in own) == ("zone" in model)):
            values, changed = _cast(column.values, old, new, model.get("dtype") == "float32")
            if not changed.any():
                return replace(column, entry=entry, why=why, values=values)
            position, option = int(changed.argmax()), "float64" if numbers else "text"
    rows = np.repeat(np.flatnonzero(~column.gaps), 1 if column.counts is None else column.counts)
    raise Unstorable(
        int(rows[position] if len(rows) else column.gaps.argmin()),
        f"does not fit the column's type {where}, which is {_type(model)}. Correct it, or "
        f"write both tables with {option}=[{name!r}]",
    )


def _numpy_type(entry: Entry) -> np.dtype | None:
    """The type that a number's or a time's stored bits have."""
    encoding = entry["encoding"]
    if "unit" in entry:
        return np.dtype(f"{encoding}64[{entry['unit']}]")
    name = (_NUMBERS | {"date": "datetime64[D]"}).get(encoding)
    return np.dtype(name) if name else None


def _cast(stored: Any, old: np.dtype, new: np.dtype, as_printed: bool) -> tuple[Any, np.ndarray]:
    """Stored values in another type, and which of them that changes."""
    values = np.frombuffer(stored.buffers()[2], "<f8") if old == "float64" else stored.view(old)
    with np.errstate(all="ignore"):
        cast = values.astype(new)
        changed = cast.astype(old) != values
        if as_printed:  # the model was given in 32 bits, and such a float is printed as 0.1
            changed &= cast.astype(str).astype("float64") != values
    if old.kind in "iuf":
        changed |= (cast < 0) != (values < 0)
        changed &= ~np.isnan(cast)  # a list may hold NaN
    if new == "float64":
        return _wire.fixed_width(cast), changed
    return cast if new == "float32" else cast.view("int64"), changed
