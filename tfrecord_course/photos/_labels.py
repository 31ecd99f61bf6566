"""The labels that photos were given, and the order of their classes."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

Skipped = list[tuple[str, str]]  # names, each with its reason


@dataclass(frozen=True)
class Labels:
    """The photos to write, each with its classes, and what had to be left out."""

    photos: Mapping[str, tuple[str, ...]]
    classes: list[str]  # none, if the photos have no labels
    multi: bool
    origin: str  # where the labels were read, for the report
    skipped: Skipped = field(default_factory=list)  # photos
    idle_rows: Skipped = field(default_factory=list)  # rows of the table that label no photo
    groups: Mapping[str, set[str]] = field(default_factory=dict)  # by photo
    unused_columns: list[str] = field(default_factory=list)


def composed(text: str) -> str:
    """Text with each accent joined to its letter. macOS stores them apart."""
    return unicodedata.normalize("NFC", text)


def printable(name: str) -> str:
    """A file's name as valid Unicode, even if the file system holds it in another encoding."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def ordered(classes: set[str]) -> list[str]:
    """Classes in the order of their numbers if all are numbers, and otherwise of their names."""
    numbered = all(label.isdecimal() for label in classes)
    return sorted(sorted(classes), key=int) if numbered else sorted(classes)


def some(items: Iterable[str], limit: int = 5) -> str:
    """The first few items, for a message."""
    listed = list(items)
    more = f" and {len(listed) - limit:,} more" if len(listed) > limit else ""
    return ", ".join(map(repr, listed[:limit])) + more


def class_list(classes: Iterable[object]) -> list[str]:
    """The `classes` option as names."""
    if isinstance(classes, str | set | frozenset | Mapping):
        raise ValueError(
            f"classes must be a list of names, in the order of their numbers, not {classes!r}."
        )
    names = [composed(str(name)) for name in classes]
    if not names or len(set(names)) < len(names):
        raise ValueError(f"classes must name each class once, not {names}.")
    return names


def check_known(found: Labels, classes: Sequence[str], option: str) -> None:
    """Refuse a label that is not among the classes that an option gave."""
    known = set(classes)
    strays = {name: c for name, labels in found.photos.items() for c in labels if c not in known}
    if strays:
        raise ValueError(
            f"{some(strays, 1)}: labelled {some(ordered(set(strays.values())))} by {found.origin}, "
            f"but {option} has only {some(classes, 10) or 'photos without labels'}. Correct the "
            "labels, or leave those photos out. To store no labels, set class_level=0."
        )


def check_spellings(classes: Sequence[str]) -> None:
    """Refuse classes such as Cat beside cat."""
    spellings = defaultdict(list)
    for name in classes:
        spellings[plainest(name)].append(name)
    if alike := [name for names in spellings.values() if len(names) > 1 for name in names]:
        raise ValueError(
            f"The classes {some(alike, 6)} differ only in spelling. Correct the labels or, if "
            "they are different classes, list all the classes in classes=[...]."
        )


def plainest(name: str) -> str | float:
    """What the spellings of one name have in common."""
    if name.replace(".", "", 1).isdecimal():
        return float(name)
    if len(name) == 1:  # letters, in a set of handwriting
        return name
    return "".join(name.casefold().replace("_", " ").split())
