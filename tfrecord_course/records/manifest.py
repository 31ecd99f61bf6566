"""manifest.json: what a finished folder of shards holds. docs/recipes.md gives the format."""

import json
from pathlib import Path
from typing import Any

from tfrecord_course.records._frames import NothingFound, RecordError

NAME = "manifest.json"
FORMAT = "tfrecord-course"
VERSION = 1

_SHARD_FIELDS = {"name": str, "records": int, "bytes": int, "sha256": str}


def workshop(folder: Path) -> Path:
    """The hidden neighbour in which a folder's next contents are built."""
    return folder.parent / f".{folder.name}.{FORMAT}-partial"


def store_of_parts(folder: Path) -> Path:
    """The hidden neighbour in which `write_parts` keeps finished parts until all are."""
    return folder.parent / f".{folder.name}.{FORMAT}-parts"


def find(folder: Path) -> dict[str, Any] | None:
    """A folder's manifest; None if it has none, or if another program wrote it."""
    path = folder / NAME
    if not path.is_file():
        return None
    data = path.read_bytes()
    damaged = RecordError("the manifest is damaged. Copy or write the folder again.", path)
    try:
        manifest = json.loads(data)
    except ValueError:
        if FORMAT.encode() in data or any(folder.glob("*-of-?????.tfrecord")):
            raise damaged from None
        return None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        return None
    try:
        if manifest["version"] > VERSION:
            raise RecordError(
                f"the manifest has version {manifest['version']}, and this release reads up to "
                f"version {VERSION}. Upgrade tfrecord-course.",
                path,
            )
        shards = manifest["shards"]
        sound = (
            all(type(s[field]) is kind for s in shards for field, kind in _SHARD_FIELDS.items())
            and all(s["name"] == Path(s["name"]).name for s in shards)
            and sum(s["records"] for s in shards) == manifest["records"]
            and {"compression", "schema"} <= manifest.keys()
        )
    except (KeyError, TypeError):
        sound = False
    if not sound:
        raise damaged
    return manifest


def require(folder: Path) -> dict[str, Any]:
    """The manifest of a folder that `tables` or `photos` wrote."""
    if not folder.exists():
        raise missing(folder)
    manifest = find(folder)
    if manifest is None or manifest["schema"] is None:
        raise RecordError(
            f"this is not a folder whose {NAME} has a schema, as write_table and write_photos "
            "leave. For other records, records.describe(source).parser_source is a parser.",
            folder,
        )
    return manifest


def missing(path: Path) -> RecordError:
    """The error for a path that does not exist."""
    cause = "there is no such file or folder."
    if (earlier := workshop(path) / "old").is_dir():
        cause += f" A write was killed while replacing it. The earlier output is in {earlier}."
    elif workshop(path).is_dir() or store_of_parts(path).is_dir():
        cause += " A write to it has not finished."
    elif not path.is_absolute():
        cause += f" Relative paths start from {Path.cwd()}."
    return NothingFound(cause, path)


def lost(path: Path, advice: str = "") -> RecordError:
    """The error for a listed shard that does not exist."""
    cause = f"the manifest lists this shard, but it is missing. Copy it again. {advice}"
    return RecordError(cause.rstrip(), path)
