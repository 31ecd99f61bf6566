"""What every step of one read shares: its options, its limits and what it has to say."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from tqdm import tqdm

from tfrecord_course.tables._like import Model
from tfrecord_course.tables._shelf import Shelf

MAX_BYTES, MAX_COLUMNS, MAX_CELLS = 1_000_000_000, 100_000, 100_000_000
PIECE_BYTES = 2_000_000
_LONG_BYTES = 20_000_000


class _Bar(tqdm):
    monitor_interval = 0  # tqdm's monitor thread would outlive the bar


@dataclass
class Options:
    """What `read_table` and `convert` can be told."""

    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    header: int | None = None
    skip: Any = None
    decimal: str | None = None
    day_first: bool | None = None
    text: Any = ()
    missing: Any = ()
    quotes: bool | None = None
    short_rows: bool = False
    max_bytes: int = MAX_BYTES
    max_columns: int = MAX_COLUMNS
    max_cells: int = MAX_CELLS

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f'decimal must be "." or ",", not {self.decimal!r}.')
        if self.day_first not in (None, True, False) or self.quotes not in (None, True, False):
            raise ValueError("day_first and quotes must each be True, False or None.")
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(
                f'encoding must be a name such as "cp1252" or "utf-16", not {self.encoding!r}.'
            ) from None
        if self.separator == r"\t":  # as a shell passes it
            self.separator = "\t"
        if self.separator is not None and len(self.separator) != 1:
            raise ValueError(
                f'separator must be one character, such as ";", not {self.separator!r}.'
            )
        self.skip = None if self.skip is None else list(map(int, _listed(self.skip)))
        self.text = self.text is True or dict.fromkeys(_listed(self.text or ()))
        self.missing = _listed(self.missing)

    def keeps_text(self, name: str) -> bool:
        return self.text is True or name in self.text


@dataclass
class Job:
    """One read. Its notes record what was decided."""

    options: Options
    model: Model = Model()
    shelf: Shelf = Shelf()
    file: str = ""  # what follows a row's number, where there are several files
    separator: str | None = None  # once it is known; a workbook has none
    size: int = 0  # in bytes, once expanded
    notes: list[str] = field(default_factory=list)
    shown: dict[str, Any] = field(default_factory=dict)  # decimal and day_first, if known

    def read_with(self) -> dict[str, Any]:
        """What a table that is to be like this one needs, for its text to be read alike."""
        options = self.options
        text = options.text is True or list(options.text)
        given = {"text": text, "missing": options.missing}
        return {name: value for name, value in given.items() if value} | self.shown

    def limit(self, unit: str, count: int) -> None:
        """Refuse more bytes, columns or cells than the caller allows."""
        if count > (most := getattr(self.options, f"max_{unit}")):
            raise ValueError(f"It holds over {most:,} {unit}. To read it, raise max_{unit}=.")

    def limit_total(self, unit: str, count: int) -> None:
        """Likewise for the sum of a file's pieces, if they all stay in memory."""
        if self.shelf.file is None:
            self.limit(unit, count)

    def progress(self, items: Iterable[Any], step: str, unit: str = "piece") -> Iterable[Any]:
        """The items, with a bar if the file is long. Size decides, so all machines print alike."""
        return _Bar(items, step, unit=unit, leave=False) if self.size >= _LONG_BYTES else items


def _listed(items: Any) -> list[str]:
    """papermill's -p gives one word or number where a list is meant."""
    return [str(item) for item in ([items] if isinstance(items, str | int | float) else items)]
