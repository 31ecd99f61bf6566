"""Outputs that belong together: the one that `like=` names, and those beside an `out_dir`.

A schema is the manifest's "schema", as its writer left it. An earlier release's may lack newer
keys. `kind` is the schema's: "table" or "photos".
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from tfrecord_course.records import manifest
from tfrecord_course.records._frames import RecordError
from tfrecord_course.records.paths import PathLike

_CONTENTS = {"table": "a table", "photos": "photos"}


def schema_like(like: PathLike, kind: str) -> dict[str, Any]:
    """The schema of the folder that `like=` names, which may be `out_dir` itself.

    Anything but our own output of this kind raises a RecordError, which is a ValueError, and says
    what `like=` needs. `like=None` and `like=False` are the caller's to handle; any other value
    that is not a path raises TypeError.
    """
    wanted = f"like= takes a folder into which tfrecord-course wrote {_CONTENTS[kind]}"
    if not isinstance(like, str | os.PathLike):
        raise TypeError(f"{wanted}, or False, and not {like!r}.")
    folder = Path(like).expanduser()
    if not folder.exists():
        raise RecordError(f"{manifest.missing(folder)} {wanted}.")
    schema = _schema(folder)
    if schema is None:
        found = f"has no {manifest.NAME} with a schema" if folder.is_dir() else "is a file"
        raise RecordError(f"{wanted}, such as the training set's out_dir. This {found}.", folder)
    if schema["kind"] != kind:
        found = _CONTENTS.get(schema["kind"], schema["kind"])
        raise RecordError(f"{wanted}. This one holds {found}.", folder)
    return schema


def beside(out_dir: PathLike, kind: str) -> dict[Path, dict[str, Any]]:
    """Our outputs of this kind in the same parent folder as `out_dir`, each with its schema.

    They come in the order of their names. `out_dir` need not exist, and is not among them, since
    it is about to be replaced. A neighbour that is hidden or cannot be read is passed over, so
    this raises nothing. The caller decides which are much like the new output.
    """
    target = Path(out_dir).expanduser().resolve()
    found = {}
    for folder in sorted(target.parent.glob("[!.]*")):
        with suppress(OSError, RecordError):
            schema = _schema(folder)
            if schema and schema["kind"] == kind and folder.resolve() != target:
                found[folder] = schema
    return found


def _schema(folder: Path) -> dict[str, Any] | None:
    contents = manifest.find(folder)
    return contents["schema"] if contents else None
