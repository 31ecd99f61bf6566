"""Sort a folder's files into photos and the rest."""

from pathlib import Path

from tfrecord_course.photos import _decode
from tfrecord_course.records import files

_SIDECARS = {".xmp", ".aae", ".tfrecord"}  # a photo editor's settings, and records


def find(folder: Path, leave_out: list[Path]) -> tuple[list[str], list[str]]:
    """The paths from `folder` of its photos, damaged ones too, and of what else it holds."""
    if not folder.is_dir():
        raise FileNotFoundError(f"There is no folder at {folder.absolute()}.")
    found = files.walk(folder, leave_out)
    photos: list[str] = []
    others: list[str] = []
    for path in [*found.files, *found.unfinished]:
        if path.suffix.lower() not in _SIDECARS:
            kind = photos if _decode.may_be_a_photo(path) else others
            kind.append(path.relative_to(folder).as_posix())
    if not photos:
        raise ValueError(f"There are no photos in {folder.absolute()}.")
    return sorted(photos), sorted(others)
