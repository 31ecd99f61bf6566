"""What `write_photos` did, and its display."""

import base64
import io
from collections import defaultdict
from dataclasses import dataclass
from html import escape
from typing import IO

import numpy as np
import pandas as pd
from PIL import Image

from tfrecord_course.display import BLUE, ORANGE, Box
from tfrecord_course.photos._decode import Fact
from tfrecord_course.photos._labels import Labels, Skipped, printable, some
from tfrecord_course.photos._store import Photo

_SIDE = 112
_CLASSES_SHOWN = 20
_NOTES = {
    Fact.NEAREST: "shrunk by nearest neighbour, so that no new value appears",
    Fact.DEEP: "stored in 16 bits, as PNG",
    Fact.ON_WHITE: "white where transparent, with the alpha channel kept",
    Fact.PROFILE: "stored in the file's own values, without its colour profile",
}


@dataclass(frozen=True, repr=False)
class Report:
    """What `write_photos` did."""

    records: int
    classes: list[str]  # a label is a position in this list
    balance: pd.DataFrame  # photos of each class in each fold
    skipped: pd.DataFrame  # name and reason
    duplicates: list[list[str]]  # names of identical photos
    unused_columns: list[str]  # of the table of labels
    unused_files: list[str]  # under the folder, and not photos
    notes: list[str]
    _rows: list[tuple[str, str]]
    _samples: list[tuple[str, str, bytes]]  # a name, its labels and the stored image

    def _box(self, *more: tuple[str, str]) -> Box:
        rows = [*self._rows, *more, ("Skipped", f"{len(self.skipped):,}")]
        skipped = [f"{name}: {reason}" for name, reason in self.skipped.head(10).to_numpy()]
        if len(self.skipped) > 10:
            skipped.append("The rest are in `skipped`.")
        colour = ORANGE if skipped or self.unused_files else BLUE
        return Box(f"{self.records:,} photo(s) written", colour, rows, skipped + self.notes)

    def __repr__(self) -> str:
        samples = "; ".join(f"{name}: {labels}" for name, labels, _ in self._samples[:3])
        return repr(self._box(("For example", samples)))

    def _repr_html_(self) -> str:
        figures = "".join(_figure(*sample) for sample in self._samples)
        return (
            f'{self._box()._repr_html_()}<div class="tex2jax_ignore mathjax_ignore">'
            f'<div style="display:flex;flex-wrap:wrap;gap:10px;margin:8px 0">{figures}</div>'
            f"{_bars(self.balance.iloc[:-1].sum(axis=1))}</div>"
        )


def make(
    found: Labels,
    members: list[list[Photo]],
    skipped: Skipped,
    duplicates: list[list[str]],
    other_files: list[str],
    spool: IO[bytes],
) -> Report:
    """The report on the photos of each fold."""
    photos = [photo for fold in members for photo in fold]
    names = list(map(printable, found.classes))
    counts = np.zeros((len(names) + 1, len(members)), np.int64)
    for fold, own in enumerate(members):
        for photo in own:
            counts[[*photo.labels, -1], fold] += 1
    index = pd.Index([*names, "(all photos)"], name="class")
    rows = [("Labels", "none")]
    if counts[:-1].any():
        each = "any number" if found.multi else "one"
        rows = [("Labels", f"{len(names)} classes, {each} for each photo")]
        rows.append(("Read from", found.origin))
    if names:
        numbered = ", ".join(f"{n} = {name}" for n, name in enumerate(names[:10]))
        rows.append(("Classes", numbered + (", ..." if len(names) > 10 else "")))
    kept = sum(Fact.KEPT in photo.image.facts for photo in photos)
    rows += [
        ("Folds", str(len(members))),
        ("Bytes kept", f"{kept:,} JPEG(s), less their metadata; the rest were encoded again"),
        ("Identical", f"{len(duplicates):,} set(s) of photos, each within one fold"),
    ]
    unused_files = list(map(printable, other_files))
    return Report(
        records=len(photos),
        classes=found.classes,
        balance=pd.DataFrame(counts, index, pd.RangeIndex(len(members), name="fold")),
        skipped=pd.DataFrame(skipped, columns=["name", "reason"]),
        duplicates=duplicates,
        unused_columns=found.unused_columns,
        unused_files=unused_files,
        notes=_notes(photos, found, unused_files),
        _rows=rows,
        _samples=_samples(photos, names, spool),
    )


def _notes(photos: list[Photo], found: Labels, unused_files: list[str]) -> list[str]:
    notes = []
    for what, unused in (("columns", found.unused_columns), ("files", unused_files)):
        if unused:
            notes.append(f"These {what} were not used: {some(unused, 8)}.")
    if any(name.lstrip("-").isdecimal() and name != str(n) for n, name in enumerate(found.classes)):
        notes.append("Numbers were kept as the classes' names. A label is a position among them.")
    for fact, said in _NOTES.items():
        if names := sorted(printable(p.name) for p in photos if fact in p.image.facts):
            notes.append(f"{some(names, 2)}: {said}.")
    return notes


def _samples(
    photos: list[Photo], names: list[str], spool: IO[bytes]
) -> list[tuple[str, str, bytes]]:
    """Six of the shuffled photos, with as many different labels as there are."""
    by_labels = defaultdict(list)
    for photo in photos:
        by_labels[tuple(photo.labels)].append(photo)
    in_turns = [own[turn] for turn in range(6) for own in by_labels.values() if turn < len(own)]
    return [
        (printable(p.name), " + ".join(names[n] for n in p.labels) or "no label", p.stored(spool))
        for p in sorted(in_turns[:6], key=lambda photo: photo.labels)
    ]


def _figure(name: str, labels: str, stored: bytes) -> str:
    image: Image.Image = Image.open(io.BytesIO(stored))
    if image.mode.startswith("I"):  # Pillow's own conversion clips these to white
        values = np.asarray(image)
        image = Image.fromarray((values * (255 / max(values.max(), 1))).astype(np.uint8))
    image, small = image.convert("RGB"), io.BytesIO()
    image.thumbnail((_SIDE, _SIDE))
    image.save(small, "JPEG")
    source = "data:image/jpeg;base64," + base64.b64encode(small.getvalue()).decode()
    name, labels = escape(name), escape(labels)
    return (
        f'<div style="width:{_SIDE}px;overflow-wrap:anywhere">'
        f'<img src="{source}" alt="{name}, stored as: {labels}" '
        f'style="display:block;width:{_SIDE}px;height:{_SIDE * 3 // 4}px;object-fit:contain">'
        f"<b>{labels}</b><br><small>{name}</small></div>"
    )


def _bars(counts: pd.Series) -> str:
    """A bar for each of the largest classes. A long name wraps, and is never cut."""
    if not counts.any():
        return ""
    cells = "".join(
        f'<span style="overflow-wrap:anywhere">{escape(str(name))}</span><span><span style="'
        f'display:inline-block;height:.8em;background:{BLUE};width:{80 * n / counts.max():.0f}%">'
        f"</span> {n:,}</span>"
        for name, n in counts.nlargest(_CLASSES_SHOWN).items()
    )
    which = (
        f"the {_CLASSES_SHOWN} largest classes" if len(counts) > _CLASSES_SHOWN else "each class"
    )
    grid = "display:grid;grid-template-columns:fit-content(50%) 1fr;gap:2px 10px;max-width:45em"
    return f'<b>Photos of {which}</b><div style="{grid}">{cells}</div>'
