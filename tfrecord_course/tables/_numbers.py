"""Numbers as people write them: with either decimal mark, and with thousands set apart."""

import math
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from tfrecord_course.tables._cells import Cells, fits, may_hold
from tfrecord_course.tables._job import Job

_GROUPS = {".": ", '’\u202f\u2009", ",": ". '’\u202f\u2009"}  # what may set thousands apart
_SPELLINGS = {
    mark: rf"(?i)[-+−]?(inf|infinity|("
    rf"(\d+|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{mark}]\d*)?"  # 1234, 1,234 or 1,234.5
    rf"|[{mark}]\d+"  # .5
    r")(e[-+−]?\d+)?)"
    for mark, group in _GROUPS.items()
}
ANY_SPELLING = "|".join(_SPELLINGS.values())
_PLAIN = r"-?(0|[1-9]\d*)(\.\d+)?(e[-+]\d+)?"
_CODE = r"[-+−]?0\d.*|\+[\d ]{7,}"  # a leading zero, or a telephone number's plus


def plain_integers(cells: Cells) -> Cells | None:
    """As int64, if each value is spelled just as that would be. This is the commonest column."""

    def exactly(text: pa.Array) -> pa.Array:
        numbers = text.cast(pa.int64())
        if not numbers.cast(pa.string()).equals(text):
            raise pa.ArrowInvalid
        return numbers

    return None if cells.is_empty() else cells.tried(exactly)


def plain_fractions(cells: Cells, job: Job) -> Cells | None:
    """As floats, if they are spelled as programs do and show that the point is no separator."""
    if job.options.decimal == "," or not cells.all(_PLAIN):
        return None
    # Some value must have a fraction, and not one of three digits.
    floats = cells.first(r".*\.([1-9]\d?|0[1-9]|\d{3,}[1-9])") and _floats(cells, cells)
    return floats if isinstance(floats, Cells) else None


def possible_marks(cells: Cells) -> list[str]:
    """The decimal marks with which every value is a number."""
    return [mark for mark in ("." if cells.floats else ".,") if cells.all(_SPELLINGS[mark])]


def read(
    columns: list[tuple[Cells, list[str]]], shown: set[str], job: Job
) -> dict[str, Cells | str]:
    """Each column as numbers, given its possible marks; or why it stays text."""
    shown = shown | {
        marks[0]
        for cells, marks in columns
        if len(marks) == 1 and not cells.floats and cells.first_with(marks[0])
    }
    earlier = job.model.read_with
    if job.options.decimal or len(shown) == 1:
        job.shown |= {"decimal": job.options.decimal or min(shown), "separator": job.separator}
    elif not shown and "decimal" in earlier and earlier["separator"] == job.separator:
        job.shown |= {"decimal": earlier["decimal"], "separator": job.separator}
    grouping = (c for c, _ in columns if c.first_with(", ") and c.first(r".*[, ]\d{3}[.,]\d{1,2}"))
    grouped = any(grouping)  # 1,234.5 shows that this file sets thousands apart
    return {
        cells.name: _read(cells, marks, shown, grouped, job)
        for cells, marks in job.progress(columns, "Reading numbers", "column")
    }


def _read(cells: Cells, marks: list[str], shown: set[str], grouped: bool, job: Job) -> Cells | str:
    """One column, given the decimal marks that the file has `shown`."""
    if code := cells.first(_CODE):
        return f"{code} would lose its first character as a number"
    mark, decimal = marks[0], job.options.decimal
    marked = None if cells.floats else cells.first_with(".,")
    if marked and len(marks) == 2:
        mark = job.shown.get("decimal", mark)
        if "decimal" not in job.shown and (cells.first_with(",") or job.separator == ";"):
            raise ValueError(
                f"{marked} could have a decimal mark or a thousands separator. "
                f'Set decimal="." or decimal=",", or text=[{cells.name!r}].'
            )
    elif marked and mark not in ([decimal] if decimal else {".", *shown}):  # as 10.100.100.100
        return f"{marked} does not fit the decimal mark (see decimal=)"

    # In a list, such as 100 150 200, no part starts with a zero, and none has a fraction.
    gaps = ", " if mark == "." or job.separator == "," or "." in shown else " "
    fraction = "" if mark in gaps else f"|[{mark}]"
    several = None if cells.floats else cells.first_with(gaps)
    known = cells.name in job.model.columns
    if several and not known and not cells.first(f".*([{gaps}]0\\d{fraction}|\\.).*"):
        if cells.all(f"(.*[{gaps}]){{3}}.*"):
            return f"{several} may be a box, or another list of numbers"
        if not decimal and (mark in gaps or not grouped):
            raise ValueError(
                f'{several} could be one number or several. Set decimal="{mark}" if it is one, '
                f"or text=[{cells.name!r}]."
            )
    if marked and mark == ",":
        job.notes.append(f"{marked} was read with a decimal comma. See decimal= and text=.")
    if place := cells.first_with(_GROUPS[mark]):
        job.notes.append(f"{place} was read with thousands separators.")
    return _parse(cells, mark)


def _parse(cells: Cells, mark: str) -> Cells | str:
    """In the type that changes none of the numbers, if there is one."""
    plain = cells
    if mark == "," or cells.first_with(_GROUPS[mark] + "+−"):
        plain = cells.mapped(lambda piece: _plain(piece, mark))
    # An id that went through a float column elsewhere may have gained a ".0".
    if plain.all(r"-?\d+") or (plain.all(r"-?\d+(\.0*)?") and plain.first(r"-?\d{16}.*")):
        digits = plain.mapped(lambda piece: pc.replace_substring_regex(piece, r"\.0*$", ""))
        if whole := digits.cast(pa.int64()) or digits.cast(pa.uint64()):
            return whole
        longest = cells.place(fits(piece, r"-?\d{19,}") for piece in digits)
        return f"{longest} does not fit in 64 bits beside the others"
    return _floats(cells, plain)


def _floats(cells: Cells, plain: Cells) -> Cells | str:
    if place := cells.place(plain.each(_changed)):
        return f"{place} would change as a float"
    return plain.mapped(lambda piece: piece.cast(pa.float64()))


def _plain(values: pa.Array, mark: str) -> pa.Array:
    """With a decimal point, an ASCII minus, and nothing between the digits."""
    if may_hold(values, _GROUPS[mark] + "+−"):
        values = pc.replace_substring(values, "−", "-")
        values = pc.replace_substring_regex(values, rf"[^-\w{mark}]", "")
    return pc.replace_substring(values, ",", ".") if mark == "," else values


def _changed(text: pa.Array) -> pa.Array:
    """Marks the first value that its float does not keep, if any."""
    risky = pc.greater(pc.binary_length(text), 15)
    if may_hold(text, "eE"):
        risky = pc.or_(risky, pc.match_substring_regex(text, r"[eE][-+]?\d{3}"))
    long = text.filter(risky)  # of these, those that are spelled as floats are come back too
    unusual = long.filter(pc.not_equal(long, long.cast(pa.float64()).cast(pa.string()))).unique()
    lost = next((value for value in unusual.to_pylist() if not _survives(value)), None)
    return pc.equal(text, pa.scalar(lost, pa.string()))


def _survives(text: str) -> bool:
    """Whether a float, written to as many digits as the text has, is the same number."""
    number = float(text)
    if "inf" in text.lower():
        return True
    if not math.isfinite(number) or (number == 0 and text.lower().partition("e")[0].strip("-0.")):
        return False
    exact = Decimal(text)
    digits = len(exact.as_tuple().digits)
    return exact == Decimal(f"{number:.{digits - 1}e}") or exact == Decimal(repr(number))
