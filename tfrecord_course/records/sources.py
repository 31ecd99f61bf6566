"""Pick the record files among a source's files, and see that none is missing."""

import functools
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from tfrecord_course.records import _frames, files, manifest
from tfrecord_course.records._frames import NothingFound, RecordError
from tfrecord_course.records.paths import Source

_RECORD_NAME = re.compile(
    r"(?i)(\.(tfr|tfrec|(tf)?records?)|-\d+-of-\d+|^part-[\w-]+)(\.(gz|z\w*))?$"
)
_SERIES = re.compile(r"(?P<stem>.*)-(?P<number>\d+)-of-(?P<total>\d+)[^.]*(?P<suffix>.*)")
_PARTIAL = "To read only the shards that are there, set partial=True (--partial in the shell)."


@dataclass(frozen=True)
class Shard:
    """A record file, what a manifest says of it, and its `files.stamp` when it was found."""

    path: Path
    listed: dict[str, Any] | None
    stamp: str | None

    def check_unchanged(self) -> None:
        """Refuse a shard of a newer version of the folder than the one that was found."""
        touched = self.listed and files.stamp(self.path) != self.stamp
        if touched and _listed(self.path.parent).get(self.path.name) != self.listed:
            cause = "the folder was written again after the reading began. Start again."
            raise RecordError(cause, self.path)


def find_shards(source: Source, *, partial: bool = False) -> list[Shard]:
    """The record files that a source means, each once."""
    shards, _ = search(source, partial=partial)
    return shards


def search(source: Source, *, partial: bool = False) -> tuple[list[Shard], list[str]]:
    """What `find_shards` returns, and notes on what it left out. `partial` allows lost shards."""
    try:
        items = files.items(source)
    except ValueError as error:
        raise NothingFound(str(error)) from None
    listed = functools.cache(_listed)
    paths: dict[str, Path] = {}
    notes = []
    for item in items:
        found = files.walk(item)
        notes += found.notes
        _refuse_unfinished([item])
        for path in [item] if os.path.isfile(item) else _shards_in(item, found):
            if os.path.exists(path) or path.name not in listed(path.parent):
                paths.setdefault(os.path.realpath(path), path)
            elif not partial:
                raise manifest.lost(path, _PARTIAL)
    if not paths:
        raise NothingFound("none of the shards that the manifest lists is there.", items[0])
    one_file = len(items) == 1 and os.path.isfile(items[0])
    notes += _check_series(list(paths.values()), partial=partial or one_file)
    shards = [Shard(p, listed(p.parent).get(p.name), files.stamp(p)) for p in paths.values()]
    return shards, notes


def _listed(folder: Path) -> dict[str, Any]:
    found = manifest.find(folder)
    return {shard["name"]: shard for shard in found["shards"]} if found else {}


def _refuse_unfinished(paths: list[Path]) -> None:
    for path in paths:
        if path.suffix == ".partial" and path.is_file():
            raise RecordError("this shard belongs to a write that never finished.", path)


def _shards_in(item: Path, found: files.Found) -> list[Path]:
    """The shards of a folder or a glob, with those that only a manifest still knows."""
    folders = defaultdict(list)
    for path in found.files:
        folders[path.parent].append(path)
    whole = {path.parent for path in found.files if path.name == manifest.NAME}
    closed = {folder for folder in whole if _listed(folder)}
    shards: list[Path] = []
    for folder, paths in folders.items():
        own, listed = _record_files(paths), _listed(folder)
        _refuse_unfinished(own)
        above = closed.intersection(folder.parents)
        strays = own if above else [p for p in own if folder in closed and p.name not in listed]
        if strays:
            raise RecordError(
                f"the manifest in {min(above, default=folder)} does not list this file. Move it "
                "away, or name the shards that you want with a glob.",
                strays[0],
            )
        wanted = (name for name in listed if folder in closed or fnmatch(name, item.name))
        shards += dict.fromkeys([*(folder / name for name in wanted), *own])
    if shards:
        return shards
    if item.is_dir():
        raise NothingFound(" ".join(["this folder holds no record files.", *found.notes]), item)
    if found.files:
        return found.files  # reading the first will say what it is
    if files.is_pattern(item) and not os.path.isdir(manifest.workshop(item)):
        raise NothingFound(" ".join(["no file matches this pattern.", *found.notes]), item)
    if item.name in _listed(item.parent):
        return [item]
    raise manifest.missing(item)


def _record_files(paths: list[Path]) -> list[Path]:
    """Leave out notes and indexes, but keep a damaged file whose name marks it as a shard."""

    def family(path: Path) -> str:
        return re.sub(r"\d+", "", path.name)

    sound = [path for path in paths if _frames.is_header(_opening(path) or b"")]
    families, suffixes = set(map(family, sound)), {path.suffix for path in sound}
    found = []
    for path in paths:
        if not os.path.isfile(path):
            cause = "this is a broken link, or not an ordinary file, and shards may be missing."
        elif family(path) in families or _RECORD_NAME.search(path.name):
            found.append(path)
            continue
        elif _may_be_a_shard(path, suffixes):
            cause = "this file does not start with a record, but may be a damaged shard."
        else:
            continue
        raise RecordError(f"{cause} If not, name the shards with a glob that leaves it out.", path)
    return found


def _opening(path: Path) -> bytes | None:
    return _frames.opening(path) if os.path.isfile(path) else None  # a pipe would wait for ever


def _may_be_a_shard(path: Path, suffixes_of_shards: set[str]) -> bool:
    """Whether nothing shows that a file was meant to be something else."""
    data = _opening(path)
    if data is None or (path.suffix and path.suffix in suffixes_of_shards):
        return True
    if _frames.is_placeholder(data):
        return path.suffix not in (".html", ".htm")
    return not _frames.is_another_format(data)


def _check_series(paths: list[Path], partial: bool) -> Iterator[str]:
    """Refuse a series of which the folder lacks a shard, and remark on one that is read in part."""
    on_disk = functools.cache(lambda folder: _series(list(folder.iterdir())))
    for key, numbers in _series(paths).items():
        folder, stem, total, _ = key
        if len(numbers) >= int(total):
            continue
        there = on_disk(folder)[key]
        if len(there) < int(total) and not partial:
            first = int(int(total) in there)  # some writers count from 1
            lost = next(n for n in range(first, first + int(total)) if n not in there)
            raise RecordError(
                f"the series {stem} is incomplete. Its names promise {int(total):,} shards, and "
                f"{len(there):,} are there: the first one missing is {lost:0{len(total)}}. "
                f"Copy them again. {_PARTIAL}",
                folder,
            )
        yield (
            f"The names of {stem} promise {int(total):,} shards, and {len(numbers):,} of them "
            "were read."
        )


def _series(paths: list[Path]) -> dict[tuple[Path, str, str, str], set[int]]:
    """The numbers in names such as train-00001-of-00004, by folder, stem, total and suffix."""
    series = defaultdict(set)
    for path in paths:
        if match := _SERIES.fullmatch(path.name):
            key = (path.parent, match["stem"], match["total"], match["suffix"])
            series[key].add(int(match["number"]))
    return series
