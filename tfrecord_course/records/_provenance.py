"""What a part was made from, so that `resume` can tell whether it would come out the same.

Code and values get a fingerprint. Files get a stamp: those that the code or the values name, those
that Python opens while the part is made, and the modules that are not installed.
"""

import functools
import hashlib
import io
import os
import site
import sys
import sysconfig
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from tfrecord_course.records import files

Stamps = dict[str, str | None]

_MAIN = ("__main__", "__mp_main__")  # whose functions go into the fingerprint instead
_NOT_DATA = (
    *(os.path.join(folder, "") for folder in (*site.getsitepackages(), site.getusersitepackages())),
    os.path.join(sysconfig.get_path("stdlib"), ""),
    "/dev/",
    "/proc/",
    "/sys/",
)
_FEW_FILES = 100
_watched = threading.local()
_modules: Stamps = {}  # as this process first saw them, since it goes on running that code


class _Fingerprinter(cloudpickle.Pickler):
    """Pickles what code does, and leaves out what a new kernel or a new comment would change."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.names: set[str] = set()
        self._classes: set[type] = set()
        self._script = getattr(sys.modules.get("__main__"), "__file__", None)

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, str) and value == self._script:
            return 0
        if isinstance(value, str | os.PathLike):
            self.names.add(os.fsdecode(value))
        elif isinstance(value, CodeType):
            names = value.co_names, value.co_varnames, value.co_freevars
            return value.co_code, value.co_consts, value.co_exceptiontable, repr(names)
        elif type(value) in (set, frozenset):  # their order differs between processes
            return sorted(value, key=repr)
        elif isinstance(value, type):  # cloudpickle would give a notebook's class a random id
            return f"{value.__module__}.{value.__qualname__}", self._body(value)
        return None

    def _body(self, kind: type) -> Any:
        """The first time, the methods and constants of a class that cannot be imported."""
        importable = kind.__module__ not in _MAIN and "<locals>" not in kind.__qualname__
        if importable or kind in self._classes:
            return None
        self._classes.add(kind)
        return kind.__bases__, {
            name: member
            for name, member in vars(kind).items()
            if callable(member) or not name.startswith(("__", "_abc_"))
        }


class Origin:
    """One call's `make`, and what its parts depend on that is known before they run."""

    def __init__(self, make: Any, options: Any, target: Path) -> None:
        self._target = target
        self._folders: dict[str, str] = {}
        self._digest, names = _fingerprint((make, getattr(make, "__code__", None), options))
        # Each task takes these along, since only it can tell an input from a log that it writes.
        self.files = _named_files(names)
        if len(self.files) > _FEW_FILES:
            self._digest, self.files = _fingerprint((self._digest, self.files))[0], {}

    def token(self, part: Any) -> str:
        """A name that changes with `make`, the part, and the files and folders that it names."""
        digest, names = _fingerprint(part)
        folders = [self._folder(name) for name in names if os.path.isdir(name)]
        return _fingerprint(ascii([self._digest, digest, _named_files(names), folders]))[0]

    def _folder(self, name: str) -> str:
        """A digest of the stamps of all the files in a folder, unless the output goes there too."""
        if name not in self._folders and not self._target.is_relative_to(os.path.realpath(name)):
            try:
                stamps = ascii([(path, files.stamp(path)) for path in files.walk(name).files])
            except OSError:  # what cannot be seen cannot be vouched for
                stamps = uuid.uuid4().hex
            self._folders[name] = _fingerprint(stamps)[0]
        return self._folders.get(name, "")


def _fingerprint(value: Any) -> tuple[str, list[str]]:
    """A digest of a value, with all the code and values that it uses, and the text among those."""
    pickler = _Fingerprinter(pickled := io.BytesIO())
    pickler.dump(value)
    names = [os.path.expanduser(name) if name[:2] == "~/" else name for name in pickler.names]
    return hashlib.sha256(pickled.getvalue()).hexdigest()[:32], sorted(names)


def _named_files(names: list[str]) -> Stamps:
    """The files among some names. A native reader, such as Arrow's, opens them unseen."""
    return {name: files.stamp(name) for name in names if os.path.isfile(name)}


@contextmanager
def watching(named: Stamps) -> Iterator[Stamps]:
    """Yield stamps that, when the block has finished, cover all that this thread has read."""
    _listen()
    stamps, written = named | _own_modules(), set[str]()
    _watched.task = stamps, written
    try:
        yield stamps
    finally:
        del _watched.task
    stamps |= _own_modules()
    for path in [path for path in stamps if os.path.abspath(path) in written]:
        del stamps[path]  # a log, or a temporary file


def _own_modules() -> Stamps:
    for name, module in list(sys.modules.items()):
        path = vars(module).get("__file__") if type(module) is ModuleType else None
        if path and name not in _MAIN and not path.startswith(_NOT_DATA):
            _modules.setdefault(path, files.stamp(path))
    return dict(_modules)


@functools.cache
def _listen() -> None:
    sys.addaudithook(_hear)  # there is no way to remove one, so it is added once


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "os.listdir", "os.scandir") or not hasattr(_watched, "task"):
        return
    if isinstance(arguments[0], int) or "importlib" in sys._getframe(1).f_code.co_filename:
        return
    path = os.fsdecode(arguments[0] or ".")
    stamps, written = _watched.task
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
        written.add(os.path.abspath(path))
    elif path not in stamps and not path.startswith(_NOT_DATA):
        stamps[path] = None  # stamping a folder lists it, which comes back here
        stamps[path] = files.stamp(path)
