"""No notebook may install or remove a package. Confined, it would only wait for the network."""

import re
import sys
from typing import Any

_COMMAND = re.compile(
    r"\b(pip3?|conda|mamba|micromamba|uv|apt)\b.*\b((un)?install|remove|sync|update)\b"
)


class Refused(PermissionError):
    """Raised in place of an install."""


def is_all_of(source: str) -> bool:
    """Whether a cell installs something and holds no Python, so that it can be left out whole."""
    lines = [line.strip() for line in source.splitlines() if line.strip()]
    is_script = source.lstrip().startswith(("%%bash", "%%sh", "%%script"))
    is_commands = all(line.startswith(("!", "%", "#")) for line in lines)
    return (is_script or is_commands) and any(map(_COMMAND.search, lines))


def refuse() -> None:
    """From now on, a statement in this process that starts an installer raises `Refused`."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        starts = event in ("subprocess.Popen", "os.system") and _COMMAND.search(repr(arguments[:2]))
        if starts or (event == "import" and arguments[0].startswith("pip._internal")):
            raise Refused("Nothing is installed during grading.")

    sys.addaudithook(hook)
