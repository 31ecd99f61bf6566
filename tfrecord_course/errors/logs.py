"""TensorFlow's errors and log lines, without timestamps, addresses and stack traces."""

import functools
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

SCRATCH_PREFIX = "tfrecord-course-"

_LOG_PREFIX = re.compile(r"^[IWEF]\d{4} [\d:.]+ +\d+ [\w.-]+:\d+\] ")
_LOG_FILLER = re.compile(r"\s*$|.*absl::InitializeLog|=== Source Location Trace|\S+\.(cc|h):\d+$")
# Warnings that only say who was waiting for whom: a slow machine or a reader's pause causes them.
_PACE_NOTICE = re.compile(
    r"(?m)^W\d{4} .*\] (SEVERE STARVATION: |Optimization loop failed: CANCELLED).*\n?"
)
# TensorFlow 2.20 logs some information, and a banner before it, whatever level is asked for.
_INFORMATION = re.compile(r"(?m)^(I\d{4} .*\] |WARNING: All log messages before absl::).*\n?")
_ENTRY_BEGUN = re.compile(r"[WI](\d{0,4}$|\d{4} )|WARNING: All log")
_CLUTTER = [
    (r"(?s)\Ain user code:.*\n\n +\w+: ", ""),
    (r"(?s)\AGraph execution error:.*\n\n", ""),
    (r"(?s)\ADetected at node .*\nNode: '[^\n]*\n", ""),
    (r"(?s)Original stack trace for.*", ""),
    (r"Error in user-defined function passed to \S+ transformation with iterator: \S+: ", ""),
    (r"\{\{function_node [^}]*\}\} ?", ""),
    (r"\s*\[\[[^\n]*?(?:\{\{node|[A-Za-z]{4})[^\n]*?\]\]", ""),
    (r" ?\[Op:\w+\]( name: ?\w*)?", ""),
    (r" at 0x[0-9a-fA-F]+", ""),
]


def _tidy(message: str) -> str:
    # Not a constant, since setting up may choose another temporary folder.
    scratch = rf"(/private)?{re.escape(tempfile.gettempdir())}[\\/]{SCRATCH_PREFIX}\w+[\\/]+"
    for pattern, replacement in [(scratch, "scratch/"), *_CLUTTER]:
        message = re.sub(pattern, replacement, message)
    return message.strip()


def describe_error(error: BaseException) -> str:
    """The type and the message, as in "KeyError: 'mass'"."""
    return f"{type(error).__name__}: {_tidy(str(getattr(error, 'message', error)))}"


@contextmanager
def native_log() -> Iterator[list[str]]:
    """Collect what is written to file descriptor 2, where TensorFlow's C++ code logs."""
    lines: list[str] = []
    with tempfile.TemporaryFile() as sink:
        original = os.dup(2)
        os.dup2(sink.fileno(), 2)
        try:
            yield lines
        finally:
            os.dup2(original, 2)
            os.close(original)
            sink.seek(0)
            for line in sink.read().decode(errors="replace").splitlines():
                if not _LOG_FILLER.match(line):
                    lines.append(_LOG_PREFIX.sub("", line))


def _without_pace_notices(write: Callable[[str], object]) -> Callable[[str], int]:
    held = ""

    def filtered(text: str) -> int:
        # The log arrives in pieces of a fixed size, so an entry waits here for its line's end.
        nonlocal held
        lines, newline, last = (held + text).rpartition("\n")
        held = last if _ENTRY_BEGUN.match(last) else ""
        kept = _PACE_NOTICE.sub("", lines + newline)
        if os.environ.get("TF_CPP_MIN_LOG_LEVEL", "0") != "0":
            kept = _INFORMATION.sub("", kept)
        write(kept + ("" if held else last))
        return len(text)

    return filtered


@functools.cache
def hide_pace_notices() -> None:
    """Keep those warnings, and information that the log level should hide, out of a notebook.

    TensorFlow has no switch for one message, but a kernel passes its log through `sys.stderr`.
    """
    if "ipykernel" in sys.modules:
        stream: Any = sys.stderr
        stream.write = _without_pace_notices(stream.write)
