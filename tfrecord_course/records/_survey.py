"""Work out what record files hold, by reading all of them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from tfrecord_course.records import _frames, manifest, protos
from tfrecord_course.records._contents import content_of
from tfrecord_course.records._description import Description, Feature
from tfrecord_course.records._order import Runs
from tfrecord_course.records.paths import Source
from tfrecord_course.records.scanning import scan
from tfrecord_course.records.sources import Shard, search

_EMPTY_LIST = 2  # bytes in a Feature that has a type and no values
_EMPTY_STRING = b"\n\x02\n\x00"  # a Feature that holds just b""


@dataclass
class _Tally:
    """What has been seen under one key."""

    decode: str | None = None  # "float64" or "uint64", if a manifest says so
    seen: int = 0  # records that have the key
    steps: int = 0  # Features: one for each of those records, or one for each step
    size: int = 0
    blank: int = 0
    content: str = ""
    not_finite: int = 0
    ends: list[float] = field(default_factory=list)  # the least and greatest number so far
    dtypes: Counter[str] = field(default_factory=Counter)
    lengths: Counter[int] = field(default_factory=Counter)
    runs: Runs = field(default_factory=Runs)

    def add(self, values: list[bytes], stepped: bool) -> None:
        joined = b"".join(values)
        self.seen += len(values)
        self.size += len(joined)
        self.runs.add(values)
        if stepped:
            values = list(protos.BytesList.FromString(joined).value)
            joined = b"".join(values)
        self.steps += len(values)
        for kind, lists in protos.Lists.FromString(joined).ListFields():
            self.dtypes[kind.name] += len(lists)
            # Merged, a column of single values shows itself without a look at each list.
            merged = getattr(protos.Merged.FromString(joined), kind.name).value
            if len(merged) == len(lists) == len(values) and min(map(len, values)) > _EMPTY_LIST:
                self.lengths[1] += len(lists)
            else:
                self.lengths.update([len(one.value) for one in lists])
            if kind.name == "bytes" and self.decode == "float64":
                self.content, data = "float64", b"".join(merged)
                self._add_numbers(np.frombuffer(data, "<f8", len(data) // 8))
            elif kind.name == "int64" and self.decode == "uint64":
                self.content = "uint64"
                self._add_numbers(np.array(merged, np.int64).view(np.uint64))
            elif kind.name == "bytes":
                self.blank += values.count(_EMPTY_STRING)
                self.content = self.content or content_of(
                    [value for one in lists[:50] for value in one.value[:1] if value]
                )
            else:
                self._add_numbers(np.array(merged, kind.name))

    def _add_numbers(self, numbers: np.ndarray) -> None:
        finite = numbers[np.isfinite(numbers)]
        self.not_finite += numbers.size - finite.size
        if finite.size:
            ends = [*self.ends, finite.min().item(), finite.max().item()]
            self.ends = [min(ends), max(ends)]

    def feature(self, records: int, stepped: bool, payload_bytes: int) -> Feature:
        filled = self.lengths.total() - self.lengths[0]
        gaps = (self.steps if stepped else records) - filled
        return Feature(
            dtypes=dict(self.dtypes.most_common()),
            min_len=0 if gaps else min(self.lengths, default=0),
            max_len=max(self.lengths, default=0),
            absent=records - self.seen,
            empty=self.steps - filled + self.blank,
            share=self.size / payload_bytes,
            content=self.content,
            min_value=min(self.ends, default=None),
            max_value=max(self.ends, default=None),
            not_finite=self.not_finite,
            grouped=self.runs.are_no_accident(),
        )


def describe(
    source: Source, *, partial: bool = False, max_record_bytes: int = _frames.MAX_RECORD_BYTES
) -> Description:
    """Verify every record of a file, folder, glob or list of those, and say what they hold."""
    shards, doubts = search(source, partial=partial)
    groups: dict[str, dict[bytes, _Tally]] = {
        "features": defaultdict(_Tally),
        "feature_lists": defaultdict(_Tally),
    }
    decodes = _decodes(shards)
    records = others = extended = payload_bytes = 0
    kind = "Example"
    samples: list[bytes] = []
    for payloads in scan(shards, max_record_bytes):
        records += len(payloads)
        payload_bytes += sum(map(len, payloads))
        if len(samples) < 8 and sum(map(len, samples)) < 20_000_000:
            samples += payloads[: 8 - len(samples)]
        flat = _flatten(payloads)
        if flat is None:
            examples = [payload for payload in payloads if _flatten([payload]) is not None]
            trimmed = [known for known in map(_without_extra_fields, payloads) if known]
            extended += len(trimmed)
            examples += trimmed
            others += len(payloads) - len(examples)
            flat = _flatten(examples)
        if flat.HasField("feature_lists"):
            kind = "SequenceExample"
        for group, tallies in groups.items():
            for key, values in _by_key(getattr(flat, group).entries).items():
                tallies[key].decode = decodes.get(key)
                tallies[key].add(values, stepped=group == "feature_lists")

    # A message that holds Examples parses as one, with their bytes for keys and no values.
    keys = groups["features"].items()
    if keys and all(key.startswith(b"\n") and not tally.dtypes for key, tally in keys):
        others = records
    features, feature_lists = (
        {
            key.decode(): tally.feature(records - others, group == "feature_lists", payload_bytes)
            for key, tally in sorted(tallies.items())
            if others <= records / 2
        }
        for group, tallies in groups.items()
    )
    if "fold" in features and all("fold" in (shard.listed or {}) for shard in shards):
        features["fold"] = replace(features["fold"], grouped=False)  # each has its own shards
    files = {shard.path: _frames.compression_of(shard.path) for shard in shards}
    return Description(
        files=files,
        records=records,
        kind="other" if others or not records else kind,
        features=features,
        feature_lists=feature_lists,
        _samples=samples,
        _notes=[*doubts, *_notes(files, records, others, extended)],
    )


def _decodes(shards: list[Shard]) -> dict[bytes, str]:
    """The features that stand for wider numbers, by the word of every shard's manifest."""
    if not all(shard.listed for shard in shards):
        return {}
    claims = []
    for folder in {shard.path.parent for shard in shards}:
        schema = (manifest.find(folder) or {}).get("schema") or {}
        features = schema.get("features", {})
        claims.append(
            {(name.encode(), f["decode"]) for name, f in features.items() if "decode" in f}
        )
    return dict(set.intersection(*claims))


def _flatten(payloads: list[bytes]) -> Any:
    """All the records' keys and values, or None if a payload is some other message."""
    try:
        parsed = protos.Records.FromString(protos.BytesList(value=payloads).SerializeToString())
    except (DecodeError, UnicodeDecodeError):
        return None
    # Serialising again also settles repeated keys, and gives every key a value.
    size = parsed.ByteSize()
    parsed.DiscardUnknownFields()
    known = parsed.SerializeToString()
    return protos.Flat.FromString(known).record if len(known) == size else None


def _without_extra_fields(payload: bytes) -> bytes | None:
    """An Example to which its writer added fields, without them. None for any other payload."""
    try:
        record = protos.Record.FromString(payload)
    except (DecodeError, UnicodeDecodeError):
        return None
    extra = [field.field_number for field in UnknownFieldSet(record)]
    lists = record.feature_lists.feature.values()
    features = [*record.features.feature.values(), *(step for one in lists for step in one.feature)]
    # Another message would use fields 1 and 2 in its own way, or have no values in them.
    if not extra or min(extra) <= 2 or not any(f.WhichOneof("kind") for f in features):
        return None
    parts = {field.name: part for field, part in record.ListFields()}
    known = protos.Record(**parts).SerializeToString()
    return known if _flatten([known]) is not None else None


def _by_key(entries: Any) -> dict[bytes, list[bytes]]:
    grouped = defaultdict(list)
    for key, value in zip(entries.keys[:], entries.values[:], strict=True):
        grouped[key].append(value)
    return grouped


def _notes(files: dict[Any, str], records: int, others: int, extended: int) -> Iterator[str]:
    if not records:
        yield "There are no records. A writer that is never closed can leave an empty file."
    elif others == records:
        yield (
            "The payloads are neither Examples nor SequenceExamples. A record file does not "
            "name its message type, so ask whoever wrote it."
        )
    elif others:
        yield f"{others:,} of the {records:,} payloads are neither Examples nor SequenceExamples."
    if extended:
        yield f"{extended:,} record(s) have extra fields beside the features. Parsers ignore them."
    if len(set(files.values())) > 1:
        yield "The files differ in compression. `files` gives it for each."
