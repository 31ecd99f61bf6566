"""inspect: verify record files, and say what they hold."""

import argparse
import dataclasses
import json
from collections.abc import Iterator
from typing import Any

from tfrecord_course.cli import _terminal


def _inspect(arguments: argparse.Namespace) -> int:
    from tfrecord_course import records

    try:
        found = records.describe(
            arguments.sources,
            partial=arguments.partial,
            max_record_bytes=arguments.max_record_bytes,
        )
    except records.NothingFound:
        raise
    except records.RecordError as error:
        if arguments.json:
            place = {"path": str(error.path), "record": error.record, "offset": error.offset}
            print(json.dumps({"damage": {"message": str(error), **place}}, indent=2))
        _terminal.complain(_terminal.printable(str(error)))
        return 1
    if arguments.json:
        print(json.dumps(_facts(found), indent=2))
    else:
        _terminal.say(_lines(found))
    return 0


def _facts(found: Any) -> dict[str, Any]:
    facts = {
        "damage": None,
        "records": found.records,
        "kind": found.kind,
        "compression": found.compression,
        "files": {str(path): compression for path, compression in found.files.items()},
    }
    for group in ("features", "feature_lists"):
        facts[group] = {
            name: {"dtype": feature.dtype, **dataclasses.asdict(feature)}
            for name, feature in getattr(found, group).items()
        }
    sources = {name: getattr(found, name) for name in ("parser_source", "batch_parser_source")}
    return {**facts, "notes": found.notes, **sources}


def _lines(found: Any) -> Iterator[str]:
    yield f"{found.records:,} record(s) in {len(found.files):,} file(s), and every CRC is right"
    yield f"Payloads: {found.kind}"
    yield f"Compression: {found.compression or 'none'}"
    head = found.head()
    first = head.iloc[0].to_dict() if len(head) else {}
    rows = [["feature", "type", "length", "absent", "empty", "bytes", "values", "first record"]]
    for name, facts in found.table().to_dict("index").items():
        least, most = facts["min_len"], facts["max_len"]
        rows.append(
            [
                name,
                facts["type"],
                f"{least:,}" if least == most else f"{least:,} to {most:,}",
                f"{facts['absent']:,}",
                f"{facts['empty']:,}",
                f"{facts['% of bytes']}%",
                "; ".join(filter(None, [facts["looks like"], facts["range"]])),
                "" if found.kind == "other" else first.get(name, "(absent)"),
            ]
        )
    if len(rows) > 1:
        yield from ["", *_terminal.columns(rows)]
    elif "payload" in first:
        yield f"First record: {first['payload']}"
    if found.notes:
        yield from ["", *found.notes]


def add(commands: argparse._SubParsersAction) -> None:
    inspect = commands.add_parser(
        "inspect",
        help="verify record files, and say what they hold",
        epilog="The exit status is 1 for a damaged or lost file, and 2 if SOURCE names none.",
    )
    inspect.add_argument(
        "sources", metavar="SOURCE", nargs="+", help="a file, a folder, or a glob in quotes"
    )
    inspect.add_argument("--json", action="store_true", help="print one JSON object")
    inspect.add_argument(
        "--partial", action="store_true", help="read the shards that are there, if some are not"
    )
    inspect.add_argument(
        "--max-record-bytes",
        metavar="N",
        type=int,
        default=2**30,
        help="a record that claims more is taken for damage (default: 1 GiB)",
    )
    inspect.set_defaults(act=_inspect)
