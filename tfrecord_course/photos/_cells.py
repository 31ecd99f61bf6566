"""Read one column of labels: whether a cell holds several, and whether they are classes at all."""

import re
import unicodedata
from collections import Counter

from tfrecord_course.photos._labels import some

Cells = dict[str, tuple[str, ...]]  # the labels in each different cell

_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_NUMBER = re.compile(r"[-+]?\d*\.?\d+([eE][-+]?\d+)?")
_GAPS = ("na", "n/a", "#n/a", "nan", "null")  # as R, Excel, NumPy and SQL write one
_CHOICE = (
    "write_photos stores only classes. If these are classes, list them all in classes=[...]; if "
    "not, choose another column with label_columns=[...]."
)


def read(
    values: set[str], column: str, multi: bool | None, known: set[str], repeats: bool
) -> tuple[Cells, bool]:
    """The labels in each cell, and whether a photo can have several.

    `known` holds the classes, if they were given. `repeats` is whether a photo has several rows.
    """
    whole: Cells = {value: (value,) for value in values}
    if multi is False or values <= known or all(map(_NUMBER.fullmatch, values)):
        return whole, bool(multi)
    if all(value[0] + value[-1] in ("[]", "()", "{}") for value in values):
        return _not_vectors({value: _items(value, column) for value in values}, column), True
    cuts = {}
    for mark in sorted({c for value in values for c in value if _is_mark(c)}):
        cut = {value: (value,) if value in known else parts(value, mark) for value in values}
        if any(len(labels) > 1 for labels in cut.values()) and (multi or not _joins_words(mark)):
            cuts[mark] = cut
    dividers = [mark for mark in cuts if mark != " " and not _joins_words(mark)]
    # A separator is proven if all that it parts are classes in their own right.
    for cut in cuts.values():
        labels = {label for labels in cut.values() for label in labels}
        mixed = any(len(parts(label, other)) > 1 for label in labels - known for other in dividers)
        if labels <= (known or values) and not mixed:
            return cut, True
    likely = dividers or [mark for mark in cuts if mark == " "]
    if not likely:
        return whole, bool(multi)
    cut = cuts[likely[0]]
    if multi and len(likely) == 1 and not repeats:
        return _not_vectors(cut, column), True
    uses = Counter(word for words in cut.values() for word in set(words))
    if not dividers and max(uses.values()) == 1 and not all(map(_NUMBER.fullmatch, uses)):
        return whole, bool(multi)  # "polar bear" and "red fox"
    raise ValueError(
        f"In the column {column!r}, {min(v for v in cut if len(cut[v]) > 1)!r} could be one label "
        f"or several. Set label_separator={likely[0]!r} (or another) if it separates labels. If "
        "each cell is one label, set multi_label=False, or list them all in classes=[...]."
    )


def parts(value: str, separator: str) -> tuple[str, ...]:
    """The labels between the separators."""
    pieces = value.split() if separator == " " else value.split(separator)
    return tuple(piece.strip() for piece in pieces if piece.strip())


def _is_mark(character: str) -> bool:
    return unicodedata.category(character)[0] in "PSZC"


def _joins_words(character: str) -> bool:
    """Whether single names commonly hold this: an underscore, a dash, a bracket, a stop."""
    kinds = ("Pc", "Pd", "Ps", "Pe", "Pi", "Pf", "Cf")
    return character in ".'" or unicodedata.category(character) in kinds


def _items(value: str, column: str) -> tuple[str, ...]:
    """The items of a list as Python, NumPy, JSON or SQL prints it."""
    inside = value[1:-1]
    if re.search(r"[\[{:]", _QUOTED.sub("", inside)):
        raise ValueError(f"The column {column!r} holds {value!r}, no list of names. {_CHOICE}")
    if quoted := _QUOTED.findall(inside):
        return tuple(single or double for single, double in quoted)
    return parts(inside, " " if all(map(_NUMBER.fullmatch, inside.split())) else ",")


def _not_vectors(cells: Cells, column: str) -> Cells:
    """Refuse numbers that come equally many to a cell, as lists of class numbers do not."""
    lengths = {len(labels) for labels in cells.values() if labels}
    numeric = all(_NUMBER.fullmatch(label) for labels in cells.values() for label in labels)
    if numeric and len(lengths) == 1 and lengths != {1}:
        raise ValueError(
            f"The column {column!r} holds vectors, such as {min(filter(cells.get, cells))!r}. "
            "write_photos stores only classes: choose another column with label_columns=[...], or "
            "give class numbers without brackets, and set label_separator=."
        )
    return cells


def check_gaps(values: set[str], column: str) -> None:
    """Refuse cells that may be a word for no label."""
    wordless = (v for v in values - {"[]", "()", "{}"} if not any(map(str.isalnum, v)))
    if gaps := sorted({*wordless, *(v for v in values if v.lower() in _GAPS)}):
        raise ValueError(
            f"In the column {column!r}, {some(gaps)} may mean no label. Empty those cells, or list "
            "all the classes in classes=[...]."
        )


def check_classes(labels: list[str], column: str) -> None:
    """Refuse measurements, and values that hardly repeat."""
    distinct = sorted(set(labels))
    fractions = [label for label in distinct if _NUMBER.fullmatch(label) and float(label) % 1]
    if fractions:
        raise ValueError(f"The column {column!r} holds fractions: {some(fractions)}. {_CHOICE}")
    if len(distinct) > max(10, len(labels) / 2):
        raise ValueError(
            f"The column {column!r} holds values that few rows share: {some(distinct)}. {_CHOICE}"
        )
