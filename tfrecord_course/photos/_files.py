"""Sort a folder's files into photos and the rest."""

from pathlib import Path

from tfrecord_course.photos import _decode
from tfrecord_course.records import files

_DOCUMENTS = {".csv", ".tsv", ".xlsx", ".txt", ".md", ".json", ".xml"}
_SIDECARS = {".xmp", ".aae", ".tfrecord"}  # a photo editor's settings, and records


def find(folder: Path, leave_out: list[Path]) -> tuple[list[str], list[str]]:
    """The paths from `folder` of its photos, damaged ones too, and of what else it holds."""
    if not folder.is_dir():
        raise FileNotFoundError(f"There is no folder at {folder.absolute()}.")
    found = files.walk(folder, leave_out)
    photos: list[str] = []
    others: list[str] = []
    for path in [*found.files, *found.unfinished]:
        suffix = path.suffix.lower()
        if suffix not in _SIDECARS:
            is_photo = suffix not in _DOCUMENTS and _decode.may_be_a_photo(path)
            (photos if is_photo else others).append(path.relative_to(folder).as_posix())
    if not photos:
        raise ValueError(f"There are no photos in {folder.absolute()}.")
    return sorted(photos), sorted(others, key=lambda name: (name.count("/"), name))
