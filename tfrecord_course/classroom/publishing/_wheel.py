"""A wheel of the course as it is installed, made without a checkout, a builder or the network."""

import base64
import csv
import hashlib
import importlib.metadata
import io
import zipfile
from pathlib import Path

from tfrecord_course.lessons import course

_WHEEL = (
    "Wheel-Version: 1.0\nGenerator: tfrecord-course\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
)


def _code() -> dict[str, bytes]:
    """The two packages and the notebooks, by their names in the wheel."""
    home = Path(course.__file__).parents[1]
    paths = {
        path.relative_to(home): path
        for package in ("tfrecord_course", "utils")
        for path in sorted((home / package).rglob("*"))
    }
    for path in course.select():
        paths["tfrecord_course/notebooks" / path.relative_to(course.ROOT)] = path
    return {
        name.as_posix(): path.read_bytes()
        for name, path in paths.items()
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in name.parts)
    }


def _record(files: dict[str, bytes], own_name: str) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text)
    for name, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
        rows.writerow([name, f"sha256={digest}", len(data)])
    rows.writerow([own_name, "", ""])
    return text.getvalue().encode()


def build_wheel() -> tuple[str, bytes]:
    """The wheel's file name, and its bytes."""
    # A checkout also has an .egg-info folder, which is no installation and has no RECORD.
    installed = next(
        found
        for found in importlib.metadata.distributions(name="tfrecord-course")
        if found.read_text("RECORD")
    )
    stem = f"tfrecord_course-{installed.version}"
    info = f"{stem}.dist-info"
    files = _code()
    for name in ("METADATA", "entry_points.txt", "licenses/LICENSE"):
        files[f"{info}/{name}"] = Path(str(installed.locate_file(f"{info}/{name}"))).read_bytes()
    files[f"{info}/WHEEL"] = _WHEEL.encode()
    files[f"{info}/RECORD"] = _record(files, f"{info}/RECORD")
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return f"{stem}-py3-none-any.whl", wheel.getvalue()
