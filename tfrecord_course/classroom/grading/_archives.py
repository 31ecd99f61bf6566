"""List what a folder or a zip holds, taking each zip inside it for a folder."""

import itertools
import lzma
import os
import re
import shutil
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

DEEPEST = 3  # zips within zips, the outermost included
MOST_FILES, MOST_BYTES = 20_000, 2 * 10**9  # in one zip; all zips together may hold twice that
LARGEST_FILE = 100 * 10**6

# RuntimeError is what zipfile raises for a password, and for a method that it does not know.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)


class TooMuch(OSError):
    """The zips together are past the limit, which is no single learner's fault."""


@dataclass(frozen=True)
class Entry:
    """A file; or a folder, which has no `path`; or something to pass over, and why."""

    parts: tuple[str, ...]  # where the teacher would find it
    path: Path | None = None
    modified: float = 0
    problem: str = ""

    @property
    def name(self) -> str:
        return "/".join(self.parts)


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "__pycache__")


class Unpacker:
    """Members are written under serial numbers, so no name in a zip decides where a file goes."""

    def __init__(self, scratch: Path, ignored: Collection[Path] = ()) -> None:
        self._targets = (scratch / str(number) for number in itertools.count())
        self._ignored = {path.resolve() for path in [*ignored, scratch]}
        self._files = self._bytes = 0

    def entries(self, source: Path) -> list[Entry]:
        if source.is_dir():
            return list(self._folder(source, ()))
        if not source.is_file():
            raise ValueError(f"{source} is not a folder or a zip: it does not exist.")
        try:
            return list(self._zip(source, (), 1))
        except _UNREADABLE as error:
            raise ValueError(f"{source} is not a folder, or a usable zip: {error}.") from error

    def _folder(self, folder: Path, above: tuple[str, ...]) -> Iterator[Entry]:
        for path in sorted(folder.iterdir()):
            parts = (*above, tidy(path.name))
            if Path(os.path.realpath(path)) in self._ignored:
                continue
            try:
                if is_hidden(path.name):
                    yield Entry(parts, problem="hidden")
                elif above and path.is_symlink():  # a learner's could lead to the teacher's files
                    yield Entry(parts, problem="it is a link")
                elif path.is_file():
                    yield from self._file(Entry(parts, path, path.stat().st_mtime), 0)
                elif path.is_dir():
                    yield Entry(parts)
                    yield from self._folder(path, parts)
                else:
                    yield Entry(parts, problem="it is no ordinary file")
            except PermissionError:
                yield Entry(parts, problem="there is no permission to read it")

    def _file(self, entry: Entry, depth: int) -> list[Entry]:
        assert entry.path
        if not is_zip(entry.name):
            if entry.path.stat().st_size <= LARGEST_FILE:
                return [entry]
            return [Entry(entry.parts, problem=f"it is over {LARGEST_FILE // 10**6} MB")]
        if depth == DEEPEST:
            return [Entry(entry.parts, problem=f"zips may be nested only {DEEPEST} deep")]
        try:
            return [Entry(entry.parts), *self._zip(entry.path, entry.parts, depth + 1)]
        except _UNREADABLE as error:
            return [Entry(entry.parts, problem=f"it is not a usable zip: {error}")]

    def _zip(self, path: Path, above: tuple[str, ...], depth: int) -> Iterator[Entry]:
        with zipfile.ZipFile(path) as archive:
            wanted, refused = [], {}
            for member in archive.infolist():
                parts = _parts_of(member)
                hidden = [place for place, part in enumerate(parts) if is_hidden(part)]
                if ".." in parts:
                    refused[parts] = "its name leads out of the zip"
                elif hidden:
                    refused[parts[: hidden[0] + 1]] = "hidden"
                elif member.file_size > LARGEST_FILE and not is_zip(member.filename):
                    refused[parts] = f"it is over {LARGEST_FILE // 10**6} MB"
                elif parts:
                    wanted.append(((*above, *parts), member))
            self._count(len(wanted), sum(member.file_size for _, member in wanted))
            yield from (Entry((*above, *parts), problem=why) for parts, why in refused.items())
            for parts, member in wanted:
                if member.filename.endswith(("/", "\\")):
                    yield Entry(parts)
                elif problem := _extract(archive, member, target := next(self._targets)):
                    yield Entry(parts, problem=problem)
                else:
                    modified = time.mktime((*member.date_time, 0, 0, -1))
                    yield from self._file(Entry(parts, target, modified), depth)

    def _count(self, files: int, size: int) -> None:
        # zipfile stops at a member's declared size, so the declared sizes can be trusted.
        if files > MOST_FILES or size > MOST_BYTES:
            raise ValueError(f"it holds {_amount(files, size)}; {_limit(1)}")
        self._files += files
        self._bytes += size
        if self._files > 2 * MOST_FILES or self._bytes > 2 * MOST_BYTES:
            held = _amount(self._files, self._bytes)
            raise TooMuch(f"The zips hold at least {held}; {_limit(2)}. Grade the class in parts.")


def _amount(files: int, size: int) -> str:
    return f"{files:,} files and {size / 10**6:,.0f} MB"


def _limit(times: int) -> str:
    return f"the limits are {_amount(times * MOST_FILES, times * MOST_BYTES)}"


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> str:
    """Returns what went wrong, or ""."""
    if member.flag_bits & 0x1:
        return "it needs a password"
    try:
        with archive.open(member) as packed, target.open("wb") as file:
            shutil.copyfileobj(packed, file)
    except _UNREADABLE as error:
        return f"it cannot be unpacked: {error}"
    return ""


def _parts_of(member: zipfile.ZipInfo) -> tuple[str, ...]:
    name = member.filename
    if not member.flag_bits & 0x800:  # macOS writes UTF-8 without setting the flag that says so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return tuple(tidy(part) for part in re.split(r"[/\\]", name) if part not in ("", "."))


def tidy(name: str) -> str:
    """One spelling for each accent, and nothing that a terminal would obey."""
    return re.sub(
        r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", unicodedata.normalize("NFC", name)
    )
