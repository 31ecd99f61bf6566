"""Each confined Python runs this first. It changes which error is raised, and guards nothing.

sandlock answers "Permission denied" for a path whose folder does not exist. Code that expects
FileNotFoundError, as `Path.mkdir(parents=True)` does, would fail only when it is graded.
"""

import os
import sys
from typing import Any


def _require_folder(event: str, arguments: tuple[Any, ...]) -> None:
    # The arguments of os.open, whose mode is None, do not show which folder its path starts from.
    opens = event in ("os.listdir", "os.scandir") or (event == "open" and arguments[1] is not None)
    changes = event in ("os.mkdir", "os.remove") and arguments[-1] == -1  # without a dir_fd
    if (opens or changes) and isinstance(path := arguments[0], str | bytes | os.PathLike):
        try:
            os.stat(os.path.dirname(os.path.normpath(path)) or ".")
        except FileNotFoundError as error:
            raise FileNotFoundError(error.errno, error.strerror, os.fspath(path)) from None


sys.addaudithook(_require_folder)
