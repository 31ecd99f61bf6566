"""Dates as people write them, with or without a time of day."""

import datetime as dt
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from tfrecord_course.tables._cells import NULL, Cells
from tfrecord_course.tables._job import Job

_DAY = (
    r"\d{1,4}[-/.] ?\d\d?[-/.] ?\d{1,4}"  # 2024-03-15, 15/3/24
    r"|\d\d?[-. ]+[a-z]{3,9}[-., ]+\d{2,4}"  # 15 Mar 2024
    r"|[a-z]{3,9}\.? \d\d?,? \d{4}"  # March 15, 2024
)
_CLOCK = r"(?P<hour>[01]?\d|2[0-3])(?P<rest>:[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?) ?(?P<half>[ap]m)?"
_ZONE = r"(?P<zone>z|utc|[-+][01]\d(?::?[0-5]\d)?)"
_TIME = rf"(?:(?:T|,? +){_CLOCK} ?{_ZONE}?)?"
SPELLING = rf"(?i)(?P<day>{_DAY}){_TIME}"
# Python's own month names follow the locale.
_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:end]: n for n, name in enumerate(_NAMES.split(), 1) for end in (3, 4, None)}


@dataclass(frozen=True)
class Spelled:
    """A column of dates that are not in ISO 8601."""

    cells: Cells
    parts: Cells  # each date's day as it is spelled, and its time of day and zone in ISO 8601
    orders: list[bool]  # the values of day_first with which every day exists


def from_iso(cells: Cells, job: Job) -> Cells | None:
    """Timestamps, if the text is in ISO 8601 already."""
    if zoned := cells.cast(pa.timestamp("us", "UTC")):
        _note_first(cells, zoned, job)
    return zoned or cells.cast(pa.timestamp("us"))


def split(cells: Cells) -> Spelled | str | None:
    """The parts of each date, or why the dates stay text. None if these are not all dates."""
    if not cells.all(SPELLING):
        return None
    if short := cells.first(r"\d\d?[-/. ]+(\d\d?|[A-Za-z]+)[-/., ]+\d\d([T, ].*)?"):
        return f"{short} may be a date, but has no century"
    parts = cells.mapped(_parts)
    if cells.all(r"\d{4}.*"):
        return Spelled(cells, parts, [True, False])
    orders = [
        o for o in (True, False) if all(_days(p, o).null_count == p.null_count for p in parts)
    ]
    return Spelled(cells, parts, orders) if orders else None


def read(columns: list[Spelled], job: Job) -> dict[str, Cells | str]:
    """Each column as timestamps, or why it stays text."""
    shown = {column.orders[0] for column in columns if len(column.orders) == 1}
    if job.options.day_first is not None:
        job.shown["day_first"] = job.options.day_first
    elif len(shown) == 1:
        job.shown["day_first"] = min(shown)
    elif not shown and "day_first" in job.model.read_with:
        job.shown["day_first"] = job.model.read_with["day_first"]
    return {
        column.cells.name: _parse(column, _choose_order(column, job), job)
        for column in job.progress(columns, "Reading dates", "column")
    }


def _choose_order(column: Spelled, job: Job) -> bool:
    """The column's day_first."""
    cells, given = column.cells, job.options.day_first
    if given not in (None, *column.orders):
        raise ValueError(f"The dates in {cells.name!r} do not all fit day_first={given}.")
    if len(column.orders) == 1:
        return column.orders[0]
    if "day_first" in job.shown:
        return job.shown["day_first"]
    if unsure := cells.place(pc.not_equal(_days(p, True), _days(p, False)) for p in column.parts):
        raise ValueError(
            f"{unsure} could have the day or the month first. "
            f"Set day_first=True or day_first=False, or text=[{cells.name!r}]."
        )
    return True


def _parse(column: Spelled, day_first: bool, job: Job) -> Cells | str:
    cells = column.cells
    zoned = next(p.drop_null() for p in column.parts if p.null_count < len(p))[0]["zone"].as_py()
    unit = "ns" if cells.first(r".*:\d\d\.\d{7}.*") else "us"

    def timestamps(parts: pa.Array) -> pa.Array:
        """With null for a day that does not exist or a zone that is out of place."""
        day, (_, clock, zone) = _days(parts, day_first), parts.flatten()
        if unit == "ns":  # 64 bits of nanoseconds span only these years
            day = pc.if_else(pc.and_(pc.greater(day, "1678"), pc.less(day, "2262")), day, NULL)
        zone = pc.if_else(pc.equal(pc.not_equal(zone, ""), bool(zoned)), zone, NULL)
        text = pc.binary_join_element_wise(day, clock, zone, "")
        return text.cast(pa.timestamp(unit, "UTC" if zoned else None))

    dates = column.parts.mapped(timestamps)
    lost = (pc.and_(new.is_null(), old.is_valid()) for old, new in zip(cells, dates, strict=True))
    if odd := cells.place(lost):
        return f"{odd} is not a date like the others"
    if zoned or cells.first(r"\D.*|\d\d?\D.*|\d{4}[/.].*"):
        _note_first(cells, dates, job)
    return dates


def _note_first(cells: Cells, dates: Cells, job: Job) -> None:
    first = next(piece.drop_null()[0] for piece in dates if piece.null_count < len(piece))
    job.notes.append(f"{cells.first('.*')} was read as {first}. See text=.")


def _parts(text: pa.Array) -> pa.Array:
    day, hour, rest, half, zone = pc.extract_regex(pc.utf8_upper(text), f"^{SPELLING}$").flatten()
    hour = _for_each_distinct(pc.binary_join_element_wise(hour, half, " "), _hour)
    parts = [
        day,
        pc.binary_join_element_wise(hour, rest, ""),
        pc.replace_substring(zone, "UTC", "Z"),
    ]
    return pa.StructArray.from_arrays(parts, ["day", "clock", "zone"], mask=text.is_null())


def _days(parts: pa.Array, day_first: bool) -> pa.Array:
    """In ISO 8601, with null for a day that does not exist."""
    return _for_each_distinct(parts.flatten()[0], lambda day: _iso(day, day_first))


def _for_each_distinct(text: pa.Array, change: Callable[[str], str | None]) -> pa.Array:
    coded = text.dictionary_encode()
    return pa.array(map(change, coded.dictionary.to_pylist()), pa.string()).take(coded.indices)


def _hour(text: str) -> str:
    digits, half = text.split(" ")
    hour = int(digits or 0)
    if half:
        hour = hour % 12 + (12 if half == "PM" else 0)
    return f"T{hour:02}"


@lru_cache(maxsize=2**16)  # every piece has much the same days
def _iso(text: str, day_first: bool) -> str | None:
    first, second, third = re.split(r"[-/., ]+", text.lower())
    if first.isdigit() and len(first) == 4:
        year, month, day = first, second, third
    elif second.isalpha() or (day_first and first.isdigit()):
        day, month, year = first, second, third
    else:
        month, day, year = first, second, third
    if len(year) != 4:
        return None
    try:
        return dt.date(int(year), _MONTHS.get(month) or int(month), int(day)).isoformat()
    except ValueError:
        return None
