"""How each kind of column becomes int64, float32 or bytes, and how it comes back unchanged."""

import datetime as dt
import reprlib
import zoneinfo
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tfrecord_course.tables import _wire

# Each encoding's feature type, and the reason that the learner is shown.
ENCODINGS = {
    "bool": ("int64", "false and true become 0 and 1"),
    "int": ("int64", "whole numbers fit exactly"),
    "uint64": ("int64", "too large for int64, so the same 64 bits; use tf.bitcast"),
    "float32": ("float32", "every value survives 32 bits"),
    "float64": ("string", "32 bits would change {example}; use tf.io.decode_raw"),
    "text": ("string", "text, in UTF-8"),
    "bytes": ("string", "bytes, as they are"),
    "datetime": ("int64", "{unit} since 1970"),
    "timedelta": ("int64", "a duration in {unit}"),
    "date": ("int64", "days since 1970"),
    "time": ("string", "a time of day, as ISO text"),
    "decimal": ("string", "exact decimals, as text"),
}
OTHER_SHAPE = "does not have the shape {} of the rows above. Pad it, or make every cell flat"
_UNITS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
_GAPS = {"None": None, "nan": np.nan, "<NA>": pd.NA, "NaT": pd.NaT}
_LISTS = (list, tuple, np.ndarray)
# A bool is also an int and a datetime is also a date, so the order matters.
_FAMILIES: dict[str, Any] = {
    "bool": (bool, np.bool_),
    "timedelta": (dt.timedelta, np.timedelta64),
    "int": (int, np.integer),
    "float": (float, np.float32, np.float16),
    "text": str,
    "bytes": bytes,
    "datetime": (dt.datetime, np.datetime64),
    "date": dt.date,
    "time": dt.time,
    "decimal": Decimal,
}


class Unstorable(Exception):
    """A reason, and the position of the value that it concerns."""

    def __init__(self, position: int, reason: str) -> None:
        self.position, self.reason = position, reason

    def at(self, row: str, name: str, value: Any) -> ValueError:
        return ValueError(f"{row}, column {name!r}: {reprlib.repr(value)} {self.reason}.")


@dataclass(frozen=True)
class Column:
    """A column ready for the wire, and its entry in the manifest."""

    entry: dict[str, Any]
    why: str
    values: Any  # of the rows that have any, end to end
    counts: np.ndarray | None  # for lists: how many values each of those rows has
    gaps: np.ndarray


def encode(series: pd.Series) -> Column:
    """Choose an exact encoding for a column."""
    entry: dict[str, Any] = {"dtype": _dtype_entry(series.dtype)}
    gaps = series.isna().to_numpy()
    present = series[~gaps] if gaps.any() else series
    rows, counts = np.flatnonzero(~gaps), None
    if isinstance(series.dtype, pd.CategoricalDtype):
        present = present.astype(series.dtype.categories.dtype)
    elif isinstance(series.dtype, pd.ArrowDtype):
        present = pd.Series(pa.array(present).to_pylist(), dtype=object)
    elif series.dtype == object and gaps.any():
        entry["gap"] = str(series.iloc[gaps.argmax()])
    try:
        if present.dtype == object and len(present) and isinstance(present.iloc[0], _LISTS):
            present, counts = _items(present, entry)
            rows = np.repeat(rows, counts)
        values = _typed(present) if present.dtype == object else present
        return _column(entry, values, counts, gaps)
    except Unstorable as error:
        raise Unstorable(rows[error.position] if len(rows) else 0, error.reason) from None


def encode_numbers(piece: pa.Array) -> Column | None:
    """What `encode` makes of numbers or lists of them, without pandas. None for other values."""
    listed = isinstance(piece, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray)
    items = piece.flatten() if listed else piece
    numeric = pa.types.is_integer(items.type) or items.type in ("double", "float", "bool")
    if not numeric or (listed and (items.null_count or not len(items))):
        return None
    gaps = piece.is_null(nan_is_null=True).to_numpy(False)
    if listed:
        counts = pc.list_value_length(piece).drop_null().to_numpy().astype(np.int64)
        entry = {"dtype": "object", **({"gap": "None"} if piece.null_count else {}), "list": "list"}
        return _column(entry | _common_shape(counts), items.to_numpy(False), counts, gaps)
    values = (piece.filter(~gaps) if gaps.any() else piece).to_numpy(False)
    nullable = piece.null_count and values.dtype.kind != "f"
    return _column(
        {"dtype": str((pd.array(values) if nullable else values).dtype)}, values, None, gaps
    )


def widened(column: Column, encoding: str) -> Any:
    """The values of one piece of a column, in the encoding that all of its pieces need."""
    dtype = ENCODINGS[encoding][0]
    if not len(column.values):
        return pa.array([], pa.large_binary()) if dtype == "string" else np.empty(0, dtype)
    if (column.entry["encoding"], encoding) == ("float32", "float64"):
        return _wire.fixed_width(column.values.astype("<f8"))
    return column.values


def _column(entry: dict[str, Any], items: Any, counts: Any, gaps: np.ndarray) -> Column:
    values, details = _encode_values(items)
    example = details.pop("example", None)
    entry |= details
    why = ENCODINGS[entry["encoding"]][1].format(
        example=example, unit=_UNITS.get(entry.get("unit", ""))
    )
    return Column(entry, why + (", in UTC" if entry.get("zone") else ""), values, counts, gaps)


def _items(lists: pd.Series, entry: dict[str, Any]) -> tuple[pd.Series, np.ndarray]:
    """All the items, and how many each list has. `entry` gains what is needed to rebuild them."""
    first = lists.iloc[0]
    shape = _shape(first)
    if len(shape) > 1:
        _refuse(lists, lambda cell: _shape(cell) != shape, OTHER_SHAPE.format(shape))
        cells = [np.array(c, getattr(c, "dtype", object)).ravel() for c in lists]
    else:
        reason = "is not a flat list, in a column of lists. Make it one"
        _refuse(lists, lambda c: not isinstance(c, _LISTS) or getattr(c, "ndim", 1) != 1, reason)
        cells = list(lists)
    counts = np.fromiter(map(len, cells), np.int64, len(cells))
    if len(arrays := set(map(_array_type, lists))) == 1 and None not in arrays:
        entry["list"] = arrays.pop()
        joined = np.concatenate(cells)
        items = pd.Series(joined, dtype=object if joined.dtype.kind in "OSU" else None)
    else:
        entry["list"] = "tuple" if isinstance(first, tuple) else "list"
        items = pd.Series([item for cell in cells for item in cell], dtype=object)
    entry |= {"shape": list(shape)} if len(shape) > 1 else _common_shape(counts)
    return items, counts


def _shape(cell: Any) -> tuple[int, ...]:
    return cell.shape if isinstance(cell, np.ndarray) else np.array(cell, object).shape


def _common_shape(counts: np.ndarray) -> dict[str, list[int]]:
    return {"shape": [int(counts[0])]} if counts.min() == counts.max() else {}


def _array_type(cell: Any) -> str | None:
    if not isinstance(cell, np.ndarray):
        return None
    return {"U": "str", "S": "bytes"}.get(cell.dtype.kind, str(cell.dtype))


def _family(kind: type) -> str | None:
    return next((name for name, kinds in _FAMILIES.items() if issubclass(kind, kinds)), None)


def _refuse(values: Any, wrong: Callable[[Any], Any], reason: str) -> None:
    for position, value in enumerate(values):
        if wrong(value):
            raise Unstorable(position, reason)


def _typed(objects: pd.Series) -> pd.Series:
    """Check that Python objects are of one family, and give them its dtype if it has one."""
    families = {_family(kind) for kind in set(map(type, objects))}
    if None in families:
        reason = "is, or holds, a value that no feature can. Convert it to numbers, text or bytes"
        _refuse(objects, lambda value: _family(type(value)) is None, reason)
    if families == {"int", "float"}:
        reason = "has a whole number that would change among this column's floats. Store it as text"
        _refuse(objects, lambda v: _family(type(v)) == "int" and abs(int(v)) > 2**53, reason)
        return objects.astype("float64")
    family = _family(type(objects.iloc[0])) if families else "text"
    if len(families) > 1:
        reason = f"is not of the column's first type ({family}). Give the column one type"
        _refuse(objects, lambda value: _family(type(value)) != family, reason)
    if family == "int":
        numbers = [int(value) for value in objects]
        low, high = (-(2**63), 2**63) if min(numbers) < 0 else (0, 2**64)
        reason = "does not fit in 64 bits beside the other values. Store the column as text"
        _refuse(numbers, lambda number: not low <= number < high, reason)
        return pd.Series(np.array(numbers, "int64" if low else "uint64"))
    if family in ("datetime", "timedelta"):
        times = pd.Series(objects.tolist())
        if times.dtype == object:
            zone = getattr(objects.iloc[0], "tzinfo", None)
            reason = "differs in time zone or range. Use pd.to_datetime(column, utc=True)"
            _refuse(objects, lambda value: getattr(value, "tzinfo", None) != zone, reason)
            raise Unstorable(0, reason)
        return times
    return objects.astype(family) if family in ("bool", "float") else objects


def _encode_values(values: Any) -> tuple[Any, dict[str, Any]]:
    kind = values.dtype.kind
    if kind in "biu":
        numbers = np.asarray(values, "uint64" if kind == "u" else "int64").view("int64")
        encoding = (
            "bool" if kind == "b" else "uint64" if kind == "u" and (numbers < 0).any() else "int"
        )
        return numbers, {"encoding": encoding}
    if kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):
            wide = np.asarray(values, "<f8")
            narrow = wide.astype("float32")
        changed = wide[(narrow != wide) & ~np.isnan(wide)]
        if len(changed):
            return _wire.fixed_width(wide), {"encoding": "float64", "example": changed[0].item()}
        return narrow, {"encoding": "float32"}
    if kind in "Mm":
        details = {"encoding": "datetime" if kind == "M" else "timedelta", "unit": values.dt.unit}
        if zone := getattr(values.dtype, "tz", None):
            details["zone"] = _zone_name(zone)
            values = values.dt.tz_convert(None)
        return values.to_numpy().view("int64"), details
    family = _family(type(values.iloc[0])) if len(values) else "text"
    if family == "date":
        return values.to_numpy().astype("datetime64[D]").view("int64"), {"encoding": family}
    try:
        array = pa.array(values.map(str) if family in ("time", "decimal") else values)
    except UnicodeError:
        reason = "is not valid Unicode, so UTF-8 cannot hold it. Read it with the right encoding"
        _refuse(values, lambda text: any("\ud800" <= c <= "\udfff" for c in text), reason)
        raise
    array = array.cast(pa.large_binary())
    return array.combine_chunks() if hasattr(array, "chunks") else array, {"encoding": family}


def _zone_name(zone: dt.tzinfo) -> str:
    if (offset := zone.utcoffset(None)) is not None and not isinstance(zone, zoneinfo.ZoneInfo):
        return str(dt.timezone(offset))
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    raise Unstorable(0, "has a time zone without a standard name. Use column.dt.tz_convert('UTC')")


def _dtype_entry(dtype: Any) -> Any:
    if isinstance(dtype, pd.CategoricalDtype):
        categories = dtype.categories.tolist()
        if not all(
            type(c) in (str, int, bool) or type(c) is float and c - c == 0 for c in categories
        ):
            raise Unstorable(0, "has categories other than text and numbers. Use .astype(str)")
        return {
            "categories": categories,
            "of": str(dtype.categories.dtype),
            "ordered": dtype.ordered,
        }
    if isinstance(dtype, pd.DatetimeTZDtype):
        return f"datetime64[{dtype.unit}, {_zone_name(dtype.tz)}]"
    if isinstance(dtype, pd.StringDtype) and str(dtype) == "string":
        return f"string[{dtype.storage}]"  # or pandas' options would choose
    if dtype == pd.ArrowDtype(pa.string()):
        return "utf8[pyarrow]"  # its own name would be read as pandas' string dtype
    try:
        known = pd.api.types.pandas_dtype(str(dtype)) is not None
    except (TypeError, NotImplementedError):
        known = False
    exotic = isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype | pd.SparseDtype)
    if exotic or not known or dtype.kind in "cSV" or dtype.kind == "f" and dtype.itemsize > 8:
        raise Unstorable(
            0, f"has the dtype {dtype}. Convert it with .astype(str) or .astype(object)"
        )
    return str(dtype)


def decode(entry: dict[str, Any], stored: list[Any], counts: np.ndarray) -> pd.Series:
    """Rebuild a column from its stored values. A row whose count is -1 is a gap."""
    values = _decode_values(entry, stored)
    present = counts >= 0
    dtype = entry["dtype"]
    if isinstance(dtype, dict):
        dtype = pd.CategoricalDtype(pd.Index(dtype["categories"], dtype["of"]), dtype["ordered"])
    if dtype != "object":
        rows = np.where(present, np.cumsum(present) - 1, -1)
        return pd.Series(values.astype(dtype).array.take(rows, allow_fill=not present.all()))
    cells = values.tolist()
    if container := entry.get("list"):
        ends = np.cumsum(counts[present])
        make = {"list": list, "tuple": tuple}.get(container, lambda x: np.array(x, container))
        cells = [cells[end - n : end] for n, end in zip(counts[present], ends, strict=True)]
        if len(shape := entry.get("shape", [])) > 1:
            cells = [np.array(cell, object).reshape(shape).tolist() for cell in cells]
        cells = list(map(make, cells))
    column = np.full(len(counts), _GAPS.get(entry.get("gap", "")), object)
    column[present] = np.fromiter(cells, object, len(cells))
    return pd.Series(column, dtype=object)


def _decode_values(entry: dict[str, Any], stored: list[Any]) -> pd.Series:
    encoding = entry["encoding"]
    if encoding == "float64":
        return pd.Series(np.frombuffer(b"".join(stored), "<f8"))
    if ENCODINGS[encoding][0] == "string":
        readers: dict[str, Any] = {"text": str, "time": dt.time.fromisoformat, "decimal": Decimal}
        read = readers.get(encoding)
        return pd.Series([read(v.decode()) for v in stored] if read else stored, dtype=object)
    numbers = np.array(stored, ENCODINGS[encoding][0])
    if encoding == "date":
        return pd.Series(numbers.view("datetime64[D]").tolist(), dtype=object)
    if encoding in ("datetime", "timedelta"):
        times = pd.Series(numbers.view(f"{encoding}64[{entry['unit']}]"))
        return (
            times.dt.tz_localize("UTC").dt.tz_convert(entry["zone"]) if "zone" in entry else times
        )
    return pd.Series(numbers.astype(encoding) if encoding in ("bool", "uint64") else numbers)
