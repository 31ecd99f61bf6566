"""Write files, and replace only those that are still as an earlier run left them."""

import hashlib
import tempfile
from collections.abc import Mapping
from pathlib import Path

LEDGER = ".grading-checksums"  # in each folder that is written to


def require_writable(path: Path, option: str) -> None:
    """Fail now, and not after the marking."""
    if not _is_replaceable(path):
        raise ValueError(
            f"{path} exists, and grade did not write it or it has been changed since. "
            f"Move it away, or choose another {option}."
        )
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder. Choose another {option}.")
    tempfile.TemporaryFile(dir=folder).close()


def write(files: Mapping[Path, str]) -> None:
    for path, text in files.items():
        while not _is_replaceable(path):  # it was changed during the marking
            print(f"{path} has been changed, and is kept. The new one has -new in its name.")
            path = path.with_stem(f"{path.stem}-new")
        data = text.encode(errors="replace")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.with_name(LEDGER).open("ab") as ledger:
            ledger.write(_checksum(path, data) + b"\n")
        partial = path.with_name(f".{path.name}.partial")
        partial.write_bytes(data)
        partial.replace(path)


def _is_replaceable(path: Path) -> bool:
    ledger = path.with_name(LEDGER)
    if path.is_file() and ledger.is_file():
        return _checksum(path, path.read_bytes()) in ledger.read_bytes().split()
    return not path.exists()


def _checksum(path: Path, data: bytes) -> bytes:
    return hashlib.sha256(bytes(Path(path.name)) + b"/" + data).hexdigest().encode()
