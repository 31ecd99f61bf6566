"""The one way to find files: what a file, a folder, a glob or a list of those stands for.

- `~` is the home folder. A name that exists is never taken for a pattern, so `run[1]` works.
- A folder, named or matched, stands for all that is in it and in its subfolders.
- Links are followed, except one that leads back to a folder on the way to it, or above that.
- Hidden names, a file manager's leftovers and a job's markers, such as `_SUCCESS`, are passed
  over. So are the folders in which Spark and Beam keep unfinished work, and `Found` names those.
  Any of them is taken if the source spells its name out. `_DSC1.jpg` is an ordinary file.
- A broken link or a pipe is listed like a file, so that it is not lost in silence. Ask
  `is_file()` before opening: a pipe would wait for ever.
- A folder's files come in the order of their names, and before its subfolders.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from tfrecord_course.records.paths import SYSTEM_FILES, PathLike, Source

_LEFTOVERS = {name.lower() for name in SYSTEM_FILES} | {
    "__macosx",
    "@eadir",
    "$recycle.bin",
    "icon\r",
}
_MARKER = re.compile(r"_SUCCESS|_(common_|spark_)?metadata|_(started|committed)_\w+")
_WORK_FOLDER = re.compile(r"_temporary|_staging|beam-temp-.*")


@dataclass(frozen=True)
class Found:
    """The files, each under the path by which it was reached, and the work folders passed over."""

    files: list[Path]
    unfinished: list[Path]

    @property
    def notes(self) -> list[str]:
        """A sentence on each work folder, for a result's notes."""
        return [
            f"Passed over {folder}, since Spark and Beam keep unfinished work in such a folder."
            for folder in self.unfinished
        ]


def find(source: Source, leave_out: Iterable[PathLike] = ()) -> Found:
    """The files of a source, in its order, each once however many paths lead to it.

    `leave_out` holds files and folders, such as `out_dir`, that no folder or glob is to bring in.
    An item without a file raises FileNotFoundError. A URL or an empty list raises ValueError.
    """
    files: dict[str, Path] = {}
    unfinished: list[Path] = []
    leave_out = list(leave_out)
    for item in items(source):
        found = walk(item, leave_out)
        if not found.files:
            raise FileNotFoundError(" ".join([f"{item}: {_why_nothing(item)}", *found.notes]))
        for path in found.files:
            files.setdefault(os.path.realpath(path), path)
        unfinished += found.unfinished
    return Found(list(files.values()), list(dict.fromkeys(unfinished)))


def walk(item: PathLike, leave_out: Iterable[PathLike] = ()) -> Found:
    """The files of one folder, file or glob: perhaps none, and a linked file under each name.

    Use this where a file's path says something, as a photo's folder gives its class. For a folder,
    `path.relative_to(Path(folder).expanduser())` works for every file.
    """
    path = Path(item).expanduser()
    start = next((place for place in (path, *path.parents) if os.path.lexists(place)), path)
    search = _Search({os.path.realpath(Path(other).expanduser()) for other in leave_out})
    matches = set(search.follow(start, path.relative_to(start).parts, ()))
    ordered = sorted(matches, key=lambda match: (match.parts[:-1], match.name))
    return Found(ordered, sorted(search.unfinished))


def items(source: Source) -> list[Path]:
    """The paths and patterns that a source lists. A URL or an empty list raises ValueError."""
    given = [source] if isinstance(source, str | os.PathLike) else list(source)
    if not given:
        raise ValueError("The list of files is empty. If a glob made it, check the pattern.")
    for text in [os.fspath(item) for item in given]:
        if not text or "://" in text:
            raise ValueError(f"{text!r} is not a local path. Name a file, a folder or a glob.")
    return [Path(item).expanduser() for item in given]


def is_pattern(path: Path) -> bool:
    """Whether the part of a path that does not exist has a wildcard."""
    absent = (place.name for place in (path, *path.parents) if not os.path.lexists(place))
    return any(re.search(r"[*?[]", name) for name in absent)


def stamp(path: PathLike) -> str | None:
    """Text that changes when a file is written, or when a folder's visible names change."""
    try:
        if os.path.isdir(path):
            names = sorted(name for name in os.listdir(path) if not _is_clutter(name))
            return hashlib.sha256(ascii(names).encode()).hexdigest()
        facts = os.stat(path)
    except (OSError, ValueError):
        return None
    return f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"


def _why_nothing(item: Path) -> str:
    if item.is_dir():
        return "this folder holds no files."
    cause = "no file matches this pattern." if is_pattern(item) else "there is no such file."
    return cause if item.is_absolute() else f"{cause} Relative paths start from {Path.cwd()}."


@dataclass
class _Search:
    """One descent along the steps of a pattern."""

    unwanted: set[str]
    unfinished: set[Path] = field(default_factory=set)

    def follow(self, path: Path, steps: tuple[str, ...], way: tuple[Path, ...]) -> Iterator[Path]:
        """The files that `steps` lead to from `path`. `way` holds the real folders so far."""
        if not os.path.isdir(path):
            if not steps and os.path.lexists(path):
                yield path
            return
        step, rest = (steps[0], steps[1:]) if steps else ("*", ())
        real = path.resolve()
        if steps and os.path.lexists(path / step):
            yield from self.follow(path / step, rest, (*way, real))
        elif step == "**" and rest:
            yield from self.follow(path, rest, way)
            for folder, is_folder in self._children(path, "*", (*way, real)):
                if is_folder:
                    yield from self.follow(folder, steps, (*way, real))
        else:
            for child, is_folder in self._children(path, step, (*way, real)):
                if is_folder:
                    yield from self.follow(child, rest, (*way, real))
                elif not rest:
                    yield child

    def _children(
        self, folder: Path, pattern: str, way: tuple[Path, ...]
    ) -> Iterator[tuple[Path, bool]]:
        """What matches in a folder, each with whether it is a folder."""
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if fnmatch(entry.name, pattern)]
        here = str(way[-1])
        for entry in entries:
            name, linked = entry.name, entry.is_symlink()
            real = os.path.realpath(entry) if linked else os.path.join(here, name)
            if _is_clutter(name) or real in self.unwanted:
                continue
            if not (os.path.isdir(entry) if linked else entry.is_dir()):
                yield folder / name, False
            elif _WORK_FOLDER.fullmatch(name):
                self.unfinished.add(folder / name)
            elif not any(seen.is_relative_to(real) for seen in way):
                yield folder / name, True


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _LEFTOVERS or bool(_MARKER.fullmatch(name))
