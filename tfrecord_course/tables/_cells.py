"""A column in pieces, and the questions that can be put to it one piece at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfrecord_course.records.threads import threaded
from tfrecord_course.tables._shelf import Shelf

NULL = pa.scalar(None, pa.string())
# These mean a gap only among numbers, dates or booleans: in text, NA may be Namibia.
GAP_WORDS = {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n", "-", "?", "."}


@dataclass(frozen=True)
class Cells:
    """An iterable of Arrow arrays. A gap is null, and fits any pattern."""

    name: str
    shelf: Shelf
    tickets: list[Any]  # for the values of each piece
    places: list[Any]  # for the file and the row numbers of each piece
    floats: bool = False  # from a workbook's number cells, so the decimal mark is a point

    def __iter__(self) -> Iterator[pa.Array]:
        return map(self.shelf.get, self.tickets)

    @property
    def kind(self) -> pa.DataType:
        return next(iter(self)).type

    def each(self, work: Callable[[pa.Array], Any]) -> Iterator[Any]:
        """The result for each piece."""
        many = len(self.tickets) > 1 and self._top
        return threaded(work, self) if many else map(work, self)

    def mapped(self, change: Callable[[pa.Array], pa.Array]) -> "Cells":
        return replace(self, tickets=list(map(self.shelf.put, self.each(change))))

    def tried(self, change: Callable[[pa.Array], pa.Array]) -> "Cells | None":
        """Like `mapped`, but None if Arrow refuses a value."""
        try:
            for top in self._top:  # a cast that fails is slow
                change(top)
            return self.mapped(change)
        except pa.ArrowInvalid:
            return None

    def cast(self, kind: pa.DataType) -> "Cells | None":
        return self.tried(lambda piece: piece.cast(kind))

    def is_empty(self) -> bool:
        return all(piece.null_count == len(piece) for piece in self)

    def all(self, pattern: str) -> bool:
        fit = partial(fits, pattern=pattern)
        return not any(mask.false_count for mask in chain(map(fit, self._top), self.each(fit)))

    def first(self, pattern: str) -> str | None:
        """The place and value of the first cell that fits."""
        fit = partial(fits, pattern=pattern)
        return self.place(map(fit, self._top)) or self.place(self.each(fit))

    @cached_property
    def _top(self) -> list[pa.Array]:
        """The first cells of a long column, which settle most questions."""
        piece = next(iter(self))
        return [piece.take(np.arange(100))] if len(piece) > 2000 else []

    def first_with(self, characters: str) -> str | None:
        if not any(may_hold(piece, characters) for piece in self):
            return None
        return self.first(f"(?s).*[{characters}].*")

    def place(self, masks: Iterable[pa.Array]) -> str | None:
        """The place and value of the first cell that is marked, given a mask for each piece."""
        for number, mask in enumerate(masks):
            if mask.true_count:
                position = pc.index(mask, True).as_py()
                value = self.shelf.get(self.tickets[number])[position].as_py()
                return f"{self.row(number, position)}, column {self.name!r}: {value!r}"
        return None

    def row(self, piece: int, position: int, word: str = "Row") -> str:
        file, numbers = self.shelf.get(self.places[piece])
        return f"{word} {numbers[position]}{file}"


def raw(text: pa.Array) -> bytes:
    """The bytes of all the values, and perhaps of others. One search of them is very quick."""
    return bytes(text.buffers()[2] or b"")


def may_hold(text: pa.Array, characters: str) -> bool:
    data = raw(text)
    return any(character.encode()[0] in data for character in characters)


def fits(text: Any, pattern: str) -> Any:
    return pc.match_substring_regex(text, f"^(?:{pattern})$")
