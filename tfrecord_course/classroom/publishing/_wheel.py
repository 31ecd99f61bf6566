"""A wheel of the course as it is installed, packed by the `wheel` tool without the network.

Setuptools would need pyproject.toml, which only a checkout has.
"""

import importlib.metadata
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tfrecord_course.lessons import course

_HOME = Path(__file__).parents[3]
_METADATA = ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE")


def build_wheel() -> tuple[str, bytes]:
    """The wheel's file name, and its bytes."""
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        _gather(tree)
        command = [sys.executable, "-m", "wheel", "pack", str(tree), "--dest-dir", scratch]
        packed = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
        if packed.returncode:
            raise OSError(f"The course's wheel could not be packed: {packed.stderr.strip()}")
        [wheel] = Path(scratch).glob("*.whl")
        return wheel.name, wheel.read_bytes()


def _gather(tree: Path) -> None:
    """Copy the two packages, the course's notebooks and the metadata of the installation."""
    unwanted = shutil.ignore_patterns(".*", "__pycache__", "notebooks")
    for package in ("tfrecord_course", "utils"):
        shutil.copytree(_HOME / package, tree / package, ignore=unwanted)
    # A checkout also has an .egg-info folder, which is no installation and has no RECORD.
    installed = next(
        found
        for found in importlib.metadata.distributions(name="tfrecord-course")
        if found.read_text("RECORD")
    )
    info = f"tfrecord_course-{installed.version}.dist-info"
    copies = {f"{info}/{name}": installed.locate_file(f"{info}/{name}") for name in _METADATA}
    # Only the listed notebooks: another one in that folder may hold a teacher's answers.
    for path in [*course.ROOT.glob("*.toml"), *course.select()]:
        copies[f"tfrecord_course/notebooks/{path.relative_to(course.ROOT)}"] = path
    for name, source in copies.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(str(source), tree / name)
