"""Give each column of text the type that holds all of its values."""

import unicodedata
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfrecord_course.tables import _dates, _numbers
from tfrecord_course.tables._cells import GAP_WORDS, NULL, Cells, fits, may_hold, raw
from tfrecord_course.tables._job import Job

_LONGEST_LABEL = 100  # characters; a column with a longer cell, or one of several lines, is prose
_BOOLEAN = "(?i)true|false"
_AMOUNT = r"[^\pL\pN]{0,3}\pN[\pN.,\pZ]*[^\pN]{0,5}"  # as $5, 12 kg or (17.75)
_GAP_WORDS, _LONGEST_GAP = pa.array(GAP_WORDS), max(map(len, GAP_WORDS))
_SPELLINGS = {"bool": _BOOLEAN, "datetime": _dates.SPELLING, "date": _dates.SPELLING}
_SPELLINGS |= dict.fromkeys(["int", "uint64", "float32", "float64"], _numbers.ANY_SPELLING)


def infer(columns: list[Cells], job: Job) -> list[Cells]:
    """The columns as numbers, booleans, timestamps or text."""
    options, gaps, numbers, dates = job.options, {}, [], []
    typed: dict[str, Cells | str] = {}  # or why the column stays text
    shown: set[str] = set()  # the decimal marks
    for given in job.progress(columns, "Converting", "column"):
        name = given.name
        if options.keeps_text(name) or job.model.columns.get(name, {}).get("encoding") == "text":
            continue
        if whole := _numbers.plain_integers(given):
            typed[name] = whole
            continue
        if floats := _numbers.plain_fractions(given, job):
            typed[name] = floats
            shown |= set() if given.floats else {"."}
            continue
        cells = _without(_changed(given, _trimmed), options.missing)
        words = _gap_words(cells)
        cells = _without(cells, words)
        if cells.is_empty() and name not in job.model.columns:
            continue
        gaps[name] = [word for word in words if word]
        if cells.is_empty():
            typed[name] = cells
        elif cells.all(_BOOLEAN):
            typed[name] = cells.mapped(lambda piece: piece.cast(pa.bool_()))
        elif marks := _numbers.possible_marks(cells):
            numbers.append((cells, marks))
        elif timestamps := _dates.from_iso(cells, job):
            typed[name] = timestamps
        elif isinstance(spelled := _dates.split(cells), _dates.Spelled):
            dates.append(spelled)
        else:
            typed[name] = spelled or _odd_one_out(cells, job)
    # These wait, since a column that can be read in only one way settles the others in the file.
    typed |= _numbers.read(numbers, shown, job) | _dates.read(dates, job)
    found = []
    for cells in columns:
        name, result = cells.name, typed.get(cells.name, "")
        if result and isinstance(result, str):
            if name in job.model.columns:
                raise ValueError(
                    f"{result}, so does not fit the column's type in {job.model.like}. Correct it, "
                    f"list it in missing=, or write both tables with text=[{name!r}]."
                )
            job.notes.append(f"{result}, so the column stayed text.")
        fate = "stayed text. For gaps, set missing=" if isinstance(result, str) else "became gaps"
        job.notes += [f"In {name!r}, {gaps[name]} {fate}."] if gaps.get(name) else []
        found.append(_as_text(cells, job) if isinstance(result, str) else result)
    return found


def _as_text(cells: Cells, job: Job) -> Cells:
    """Names and labels are tidied, or "cat " would be a class of its own. Prose stays as typed."""
    long = ((pc.max(pc.utf8_length(piece)).as_py() or 0) > _LONGEST_LABEL for piece in cells)
    if job.options.keeps_text(cells.name) or any(long) or cells.first_with("\n"):
        return cells
    tidied = _changed(cells, lambda piece: _composed(_trimmed(piece)))
    if tidied is cells:
        return cells
    place = cells.place(map(lambda old, new: pc.not_equal(old, new.fill_null("")), cells, tidied))
    job.notes.append(f"{place} had its spaces or accents tidied, as did any like it. See text=.")
    return tidied


def _changed(cells: Cells, change: Callable[[pa.Array], pa.Array]) -> Cells:
    """The same object, if the change leaves every value as it is."""
    same = all(cells.each(lambda piece: change(piece).equals(piece)))
    return cells if same else cells.mapped(change)


def _trimmed(values: pa.Array) -> pa.Array:
    """Without outer or no-break spaces. Nothing but spaces is a gap."""
    lowest = np.frombuffer(raw(values), np.int8).min(initial=127)  # below 0 beyond ASCII
    if lowest > ord(" "):
        return values
    text = pc.utf8_trim_whitespace(values)
    text = pc.replace_substring(text, "\xa0", " ") if may_hold(text, "\xa0") else text
    if text.equals(values):
        return values
    return pc.if_else(pc.and_(pc.equal(text, ""), pc.not_equal(values, "")), NULL, text)


def _composed(text: pa.Array) -> pa.Array:
    """Arrow 18's own utf8_normalize does not join accents."""
    if raw(text).isascii():
        return text
    accented = pc.invert(pc.string_is_ascii(text))
    loose = text.filter(accented).dictionary_encode()
    joined = [unicodedata.normalize("NFC", value) for value in loose.dictionary.to_pylist()]
    return pc.replace_with_mask(text, accented, pa.array(joined, pa.string()).take(loose.indices))


def _gap_words(cells: Cells) -> list[str]:
    """The column's own spellings of the words that may mean a gap."""

    def words(piece: pa.Array) -> list[str]:
        short = piece.filter(pc.less_equal(pc.binary_length(piece), _LONGEST_GAP)).unique()
        return short.filter(pc.is_in(pc.ascii_lower(short), _GAP_WORDS)).to_pylist()

    return sorted(set().union(*cells.each(words)))


def _without(cells: Cells, words: list[str]) -> Cells:
    if not words:
        return cells
    return cells.mapped(lambda piece: pc.if_else(pc.is_in(piece, pa.array(words)), NULL, piece))


def _odd_one_out(cells: Cells, job: Job) -> str:
    """The cell that keeps a column from the type that `like=`, or most of its top, gives it."""
    wanted = job.model.columns.get(cells.name, {}).get("encoding")
    if not wanted and not may_hold(next(iter(cells)), "0123456789"):
        return ""
    top = next(piece.drop_null()[:2000] for piece in cells if piece.null_count < len(piece))
    for what, kind in [("a plain number", "int"), ("a date", "date"), ("true or false", "bool")]:
        pattern = _SPELLINGS[kind]
        if wanted:
            likely = _SPELLINGS.get(wanted) == pattern
        else:
            amounts = kind == "int" and not fits(top, _AMOUNT).false_count
            likely = amounts or 2 * fits(top, pattern).true_count >= len(top)
        if likely and (odd := cells.place(pc.invert(fits(piece, pattern)) for piece in cells)):
            return f"{odd} is not {what}"
        if likely:
            return f"{cells.first('.*')} and the others are not all spelled in one way"
    return ""
