"""Where the notebooks are, and how a name picks one."""

from collections.abc import Sequence
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# Inside the package when installed from a wheel, beside it in a checkout.
ROOT = (
    _PACKAGE / "notebooks" if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent / "notebooks"
)
# Without this, every kernel logs that its loopback connection is not encrypted.
QUIET_KERNEL = ["--IPKernelApp.log_level=ERROR"]


def notebooks_in(folder: Path) -> list[Path]:
    """Every notebook under a folder, top level first, without checkpoints and hidden files."""
    found = [
        path
        for path in folder.rglob("*.ipynb")
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    return sorted(found, key=lambda path: (len(path.parts), path))


def select(names: Sequence[str] = ()) -> list[Path]:
    """The notebooks that names such as "03", "03_parsing" or "recipes" mean; all if none."""
    everything = notebooks_in(ROOT)
    chosen = []
    for name in names:
        stem = Path(name).stem
        matches = [
            path
            for path in everything
            if stem in (path.stem, path.stem.split("_")[0], path.parent.name)
        ]
        if not matches:
            known = ", ".join(path.stem for path in everything)
            raise ValueError(f"No notebook is called {name!r}. Choose from: {known}.")
        chosen += matches
    return list(dict.fromkeys(chosen)) or everything
