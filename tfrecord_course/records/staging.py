"""Replace a folder whole or not at all, one writer at a time."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from tfrecord_course.records import manifest
from tfrecord_course.records.paths import SYSTEM_FILES, PathLike

_WAITS = (0.1, 0.2, 0.5, 1, 2, 4)  # seconds


@contextmanager
def replacing(out_dir: PathLike) -> Iterator[tuple[Path, Path]]:
    """Yield the target and an empty folder, which takes its place if the block finishes."""
    if "://" in os.fspath(out_dir):
        raise ValueError(f"{out_dir} is not a local path. Write to a local folder, then copy it.")
    target = Path(out_dir).expanduser().resolve()
    check_replaceable(target)
    workshop = manifest.workshop(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    # The file stays. Were it deleted, a writer that had it open and a writer that made a new one
    # would each hold a lock.
    lock = FileLock(target.with_name(f".{target.name}.{manifest.FORMAT}-lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise FileExistsError(f"Another write to {target} is under way. Let it finish.") from None
    folder, keep = workshop / "new", False
    try:
        _put_back(workshop, target)  # after a write that was killed
        if workshop.exists():
            shutil.rmtree(workshop)
        folder.mkdir(parents=True)
        yield target, folder
        check_replaceable(target)
        try:
            _swap(target, folder, workshop / "old")
        except PermissionError as error:
            keep = True
            error.add_note(
                f"Another program may have a file open. The new output is whole, in {folder}. "
                "Move it to its place, since the next write would delete it."
            )
            raise
    except OSError as error:
        error.add_note(f"Nothing was written to {target}, and any earlier output is intact.")
        raise
    finally:
        try:
            _put_back(workshop, target)
            if not keep:  # what cannot be deleted now, the next write deletes
                shutil.rmtree(workshop, ignore_errors=True)
        finally:
            lock.release()


def rename(old: Path, new: Path) -> None:
    """Rename, with patience: Windows refuses while a virus scanner has a file open."""
    for seconds in _WAITS:
        with suppress(PermissionError):
            old.rename(new)
            return
        time.sleep(seconds)
    old.rename(new)


def _swap(target: Path, folder: Path, aside: Path) -> None:
    if target.exists():
        _copy_hidden(target, folder)
        shutil.copymode(target, folder)
        rename(target, aside)
    rename(folder, target)


def _put_back(workshop: Path, target: Path) -> None:
    """Put back earlier output that was moved aside but never replaced."""
    if (workshop / "old").exists() and (workshop / "new").exists():
        with suppress(OSError):
            target.rmdir()  # only an empty folder gives way
        rename(workshop / "old", target)


def _is_carried_over(path: Path) -> bool:
    """Whether this is a hidden file, such as .gitignore, or the folder that Jupyter leaves."""
    if path.is_dir():
        return path.name == ".ipynb_checkpoints"
    return path.name.startswith(".")


def _copy_hidden(target: Path, folder: Path) -> None:
    for path in filter(_is_carried_over, target.iterdir()):
        if path.is_dir():
            shutil.copytree(path, folder / path.name, symlinks=True)
        elif path.name not in SYSTEM_FILES and not path.name.startswith("._"):  # soon stale
            shutil.copy2(path, folder, follow_symlinks=False)


def check_replaceable(target: Path) -> None:
    """Refuse a target that holds anything but our own earlier output."""
    if not target.exists():
        return
    if not target.is_dir():
        raise FileExistsError(f"{target} is a file. Name a folder for the shards.")
    if os.path.ismount(target) or target == Path.cwd().resolve():
        raise FileExistsError(
            f"{target} is the working folder or a mount point, so it cannot be replaced. "
            "Name a new folder inside it."
        )
    earlier = manifest.find(target)
    ours = {manifest.NAME, *(shard["name"] for shard in earlier["shards"])} if earlier else set()
    for path in sorted(target.iterdir()):
        if _is_carried_over(path):
            continue
        if path.is_dir() or path.name not in ours | SYSTEM_FILES:
            raise FileExistsError(
                f"{target} holds {path.name}, which tfrecord-course did not write, so the folder "
                "was left as it is. Name a new or empty folder."
            )
