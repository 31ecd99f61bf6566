"""The course's notebooks, as notebooks/course.toml lists them, and how a name picks one."""

import functools
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parents[1]
# Inside the package when installed from a wheel, beside it in a checkout.
ROOT = (
    _PACKAGE / "notebooks" if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent / "notebooks"
)
# Without this, every kernel logs that its loopback connection is not encrypted.
QUIET_KERNEL = ["--IPKernelApp.log_level=ERROR"]


@dataclass(frozen=True)
class Entry:
    """One notebook. The top of course.toml says what each field means."""

    name: str
    title: str
    teaches: str = ""
    parts: Sequence[int] = ()
    optional: int = 0
    needs: Sequence[str] = ()
    next: str = ""

    @property
    def path(self) -> Path:
        return ROOT / f"{self.name}.ipynb"

    @property
    def number(self) -> str:
        """What the file's name has before its first underscore: "03", "00b", "a"."""
        return self.path.stem.partition("_")[0]

    @property
    def is_lesson(self) -> bool:
        return self.path.parent == ROOT


@dataclass(frozen=True)
class Step:
    """A notebook's required parts, or one of them."""

    entry: Entry
    part: int | None = None  # from 1

    @property
    def minutes(self) -> int:
        return self.entry.parts[self.part - 1] if self.part else sum(self.entry.parts)


@dataclass(frozen=True)
class Route:
    """A way through the course for someone who learns alone."""

    name: str
    gives: str
    steps: Sequence[Step]


@dataclass(frozen=True)
class Plan:
    """A way through the course for a class, whose meetings each last `minutes`."""

    name: str
    minutes: int
    meetings: Sequence[Sequence[Step]]


@functools.cache
def _tables() -> dict[str, Any]:
    return tomllib.loads((ROOT / "course.toml").read_text(encoding="utf-8"))


def entries() -> list[Entry]:
    """Every notebook, in the course's order."""
    return [Entry(**table) for table in _tables()["notebook"]]


def routes() -> list[Route]:
    lessons = [entry.name for entry in entries() if entry.is_lesson]
    return [
        Route(table["name"], table["gives"], [step(name) for name in table.get("steps", lessons)])
        for table in _tables()["route"]
    ]


def plans() -> list[Plan]:
    return [
        Plan(table["name"], table["minutes"], [list(map(step, m)) for m in table["meetings"]])
        for table in _tables()["plan"]
    ]


def step(name: str) -> Step:
    """What a name such as "03", or "03:1" for its first part, means."""
    notebook, _, part = name.partition(":")
    [entry] = _called(notebook)
    return Step(entry, int(part) if part else None)


def _called(name: str) -> list[Entry]:
    stem = Path(name).stem
    matches = [e for e in entries() if stem in (e.path.stem, e.number, e.path.parent.name)]
    if not matches:
        known = ", ".join(entry.path.stem for entry in entries())
        raise ValueError(f"No notebook is called {name!r}. Choose from: {known}.")
    return matches


def select(names: Sequence[str] = ()) -> list[Path]:
    """The notebooks that names such as "03", "03_parsing" or "recipes" mean; all if none."""
    chosen = [entry for name in names for entry in _called(name)] or entries()
    return list(dict.fromkeys(entry.path for entry in chosen))


def notebooks_in(folder: Path) -> list[Path]:
    """Every notebook under a folder, top level first, without checkpoints and hidden files."""
    found = [
        path
        for path in folder.rglob("*.ipynb")
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    return sorted(found, key=lambda path: (len(path.parts), path))
