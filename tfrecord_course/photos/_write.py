"""`write_photos`: label the photos, decode them, and share those that passed among the folds."""

import os
import random
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from tfrecord_course.photos import _decode, _files, _folds, _labels, _like, _report, _store, _table
from tfrecord_course.photos._labels import Labels, printable
from tfrecord_course.photos._store import LeftOut, Photo
from tfrecord_course.photos._subfolders import from_subfolders
from tfrecord_course.records.paths import PathLike
from tfrecord_course.records.writing import SHARD_BYTES, runs, staged


def write_photos(
    folder: PathLike,
    out_dir: PathLike,
    labels: PathLike | pd.DataFrame | None = None,
    size: int | None = 512,
    folds: int = 1,
    *,
    like: PathLike | Literal[False] | None = None,
    transform: _decode.Transform | None = None,
    classes: Iterable[str | int] | None = None,
    class_level: int | None = None,
    name_column: str | None = None,
    label_columns: Sequence[str] | None = None,
    multi_label: bool | None = None,
    label_separator: str | None = None,
    groups: str | None = None,
    masks: bool | None = None,
    quality: int = 90,
    max_pixels: int = 120_000_000,
    max_skipped: int | None = None,
    seed: int = 0,
    shard_bytes: int = SHARD_BYTES,
) -> _report.Report:
    """Write every usable photo under `folder`, labelled by its subfolder or by a table.

    Photos are shrunk until their longer side is `size`; None leaves them alone. `transform` then
    gets an upright RGB Pillow image, on any thread, and returns an image or a uint8 array.
    `like` is an earlier output, such as the training set's, whose classes these photos get.
    """
    _check_number("size", 1 if size is None else size)
    _check_number("folds", folds)
    _check_number("quality", quality)
    _check_number("class_level", 0 if class_level is None else class_level, least=0)
    _check_number("max_skipped", 0 if max_skipped is None else max_skipped, least=0)
    for option, value in (("multi_label", multi_label), ("masks", masks)):
        if value not in (None, True, False):
            raise ValueError(f"{option} must be True or False, not {value!r}.")
    if label_separator is not None and (not label_separator or multi_label is False):
        raise ValueError("label_separator must be some text, and rules out multi_label=False.")
    if isinstance(label_columns, str):
        label_columns = [label_columns]
    options = _table.Options(
        name_column=_column("name_column", name_column),
        label_columns=None if label_columns is None else list(map(str, label_columns)),
        multi_label=multi_label,
        label_separator=label_separator,
        groups=_column("groups", groups),
        classes=None if classes is None else _labels.class_list(classes),
    )
    if like is not None and like is not False:
        options = _like.adopt(like, options)
    root = Path(folder).expanduser()
    table_file = [Path(labels)] if isinstance(labels, str | os.PathLike) else []
    names, other_files = _files.find(root, leave_out=[Path(out_dir), *table_file])
    found = _label(names, root, labels, class_level, options)
    left_out = LeftOut(len(names), max_skipped)
    left_out.add(found.skipped)
    is_labelled = bool(found.classes)
    if options.classes is None:
        _labels.check_spellings(found.classes)
    elif like or is_labelled:
        _labels.check_known(found, options.classes, f"like={str(like)!r}" if like else "classes=")
        multi = bool(options.multi_label) if like else found.multi
        found = replace(found, classes=options.classes, multi=multi)
    else:
        raise ValueError("classes was given, but the photos have no subfolders and no labels.")
    if like is None:
        _like.check_neighbours(out_dir, found)
    label_shape = ([len(found.classes)] if found.multi else []) if is_labelled else None

    shuffler = random.Random(seed)
    order = shuffler.sample(list(found.photos), len(found.photos))
    settings = _decode.Settings(size, transform, quality, max_pixels, masks)
    # Folds can be balanced only once the damaged photos are known, so the rest wait in a spool.
    with (
        staged(out_dir, shard_bytes=shard_bytes) as output,
        tempfile.TemporaryFile(dir=output.folder.parent) as spool,
    ):
        photos = _store.spooled(root, order, found, settings, spool, left_out)
        if labels is None and class_level is None and options.classes is None:
            _refuse_masks_for_a_class(photos)
        photos, duplicates = _without_conflicts(photos, left_out)
        members = _deal(photos, found, folds, left_out)
        for fold, own in enumerate(members):
            shuffler.shuffle(own)
            examples = (_store.example(photo, fold, spool, label_shape) for photo in own)
            output.add(runs(examples), f"fold{fold}", fold=fold)
        skipped = sorted(left_out.photos + found.idle_rows)
        output.schema = {
            "kind": "photos",
            "features": _store.features(label_shape),
            "classes": found.classes,
            "multi_label": found.multi,
            "bits": 16 if any(_decode.Fact.DEEP in p.image.facts for p in photos) else 8,
            "skipped": [{"name": name, "reason": reason} for name, reason in skipped],
        }
        report = _report.make(found, members, skipped, duplicates, other_files, spool)
    if skipped:
        listing = "; ".join(f"{name} ({reason})" for name, reason in skipped[:5])
        warnings.warn(
            f"Skipped {len(skipped)}, all listed in the manifest: {listing}", stacklevel=2
        )
    return report


def _check_number(option: str, value: Any, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"{option} must be a whole number from {least} up, not {value!r}.")


def _column(option: str, value: Any) -> str | None:
    if value is not None and not isinstance(value, str | int):
        raise ValueError(f"{option} is the name of one column of the label table, not {value!r}.")
    return None if value is None else str(value)


def _label(
    names: list[str],
    root: Path,
    table: PathLike | pd.DataFrame | None,
    class_level: int | None,
    options: _table.Options,
) -> Labels:
    if table is None:
        if options.name_column or options.groups or options.label_separator:
            raise ValueError("name_column, groups and label_separator need a table: set labels=.")
        return from_subfolders(names, class_level, options.classes)
    if class_level is not None:
        raise ValueError("class_level takes the labels from subfolders, so leave out labels=.")
    return _table.from_table(names, root, table, options)


def _refuse_masks_for_a_class(photos: list[Photo]) -> None:
    """Stop at a subfolder whose images have few values, and the other photos' names and sizes."""
    plain = [photo for photo in photos if _decode.Fact.EXACT not in photo.image.facts]
    twins = {(Path(p.name).stem, p.image.width, p.image.height): p.name for p in plain}
    mixed, suspects = {tuple(photo.labels) for photo in plain}, defaultdict(list)
    for photo in photos:
        if tuple(photo.labels) not in mixed:
            key = Path(photo.name).stem, photo.image.width, photo.image.height
            suspects[tuple(photo.labels)].append((photo.name, twins.get(key)))
    for own in suspects.values():
        pairs = sorted((name, twin) for name, twin in own if twin)
        if 2 * len(pairs) > max(len(own), len(plain), 2):
            raise ValueError(
                f"{pairs[0][0]!r} has few values, and the name and size of {pairs[0][1]!r}, and "
                f"{len(pairs) - 1:,} more pair off in that way. They may be masks, and no class. "
                "write_photos does not pair masks with photos: write each folder alone. If these "
                "are classes, set class_level to the depth of their folders, from 1."
            )


def _without_conflicts(
    photos: list[Photo], left_out: LeftOut
) -> tuple[list[Photo], list[list[str]]]:
    """Leave out identical photos whose labels differ. Return the rest, and their sets of copies."""
    identical = defaultdict(list)
    for photo in photos:
        identical[photo.image.digest, photo.image.turn].append(photo)
    kept, duplicates, torn = [], [], []
    for copies in identical.values():
        odd = next((photo for photo in copies if photo.labels != copies[0].labels), None)
        if odd is None:
            kept += copies
            duplicates.append(sorted(printable(photo.name) for photo in copies))
            continue
        for photo in copies:
            twin = odd if photo.labels == copies[0].labels else copies[0]
            reason = f"identical to {printable(twin.name)}, but labelled otherwise"
            torn.append((photo.name, reason))
    left_out.add(torn)
    return kept, sorted(names for names in duplicates if len(names) > 1)


def _deal(photos: list[Photo], found: Labels, folds: int, left_out: LeftOut) -> list[list[Photo]]:
    """The photos of each fold. Copies stay together, and so does a group."""
    keys = [[photo.image.digest, *found.groups.get(photo.name, ())] for photo in photos]
    groups = [[photos[i] for i in group] for group in _folds.linked(keys)]
    if len(groups) < folds:
        what = "group(s)" if found.groups else "different photo(s)"
        raise ValueError(
            f"{len(groups)} {what} can be used, too few for {folds} fold(s).{left_out.listing()}"
        )
    members: list[list[Photo]] = [[] for _ in range(folds)]
    chosen = _folds.assign([[photo.labels for photo in group] for group in groups], folds)
    for group, fold in zip(groups, chosen, strict=True):
        members[fold] += group
    return members
