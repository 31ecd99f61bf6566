"""What `describe` found: the facts, their display, and a parser written from them."""

import math
import reprlib
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

from tfrecord_course.display import BLUE, ORANGE, Box
from tfrecord_course.records import protos
from tfrecord_course.records._contents import (
    THUMBNAIL,
    UNREADABLE,
    as_text,
    open_image,
    sizes_that_fit,
    thumbnail,
)

if TYPE_CHECKING:  # every worker of write_parts imports this file, and pandas would slow its start
    import pandas as pd

_TF_TYPES = {"int64": "tf.int64", "float32": "tf.float32", "bytes": "tf.string"}


@dataclass(frozen=True)
class Feature:
    """One key. Lengths count values per record or per step, and a gap counts as 0."""

    dtypes: dict[str, int]  # how often each type occurs, commonest first
    min_len: int
    max_len: int
    absent: int  # records without the key
    empty: int  # records, or steps, in which it has no type, no values or just b""
    share: float  # of all the payloads' bytes
    content: str  # what the first bytes values look like, or the type that a manifest gives
    min_value: float | None  # for numbers: the least and greatest that are finite
    max_value: float | None
    not_finite: int  # values that are NaN or infinite
    grouped: bool  # whether each value's records all come together, and not by chance

    @property
    def dtype(self) -> str | None:
        """The commonest type: "int64", "float32" or "bytes", or None if it is never typed."""
        return next(iter(self.dtypes), None)

    @property
    def range(self) -> str:
        """The numbers' range in words, such as "0.25 to 412"; "" if there are no numbers."""
        words = []
        if self.min_value is not None:
            least, most = _brief(self.min_value), _brief(self.max_value)
            words.append(f"only {least}" if least == most else f"{least} to {most}")
        if self.not_finite:
            words.append(f"{self.not_finite:,} NaN or inf")
        return ", and ".join(words)


@dataclass(frozen=True, repr=False)
class Description:
    """What a set of record files holds."""

    files: dict[Path, str]  # each with its compression
    records: int
    kind: str
    features: dict[str, Feature]
    feature_lists: dict[str, Feature]
    _samples: list[bytes]
    _notes: list[str]

    @property
    def compression(self) -> str:
        """The files' commonest compression: "", "GZIP" or "ZLIB"."""
        return statistics.mode(self.files.values())

    @property
    def notes(self) -> list[str]:
        """A sentence on each thing that deserves a look."""
        notes = self._doubts()
        if grouped := [repr(name) for name, f in self.features.items() if f.grouped]:
            notes.append(
                f"The records are sorted or grouped by {', '.join(grouped)}: all with one value "
                "come together. A small shuffle buffer will not mix them, so shuffle the whole "
                "set before training."
            )
        unknown = []
        for name in (name for name, f in self._named() if f.content == "raw bytes"):
            if fit := self._sizes_of(name):
                sizes, width = fit
                values = f"values of {width} bytes" if width > 1 else "one-byte values, like uint8"
                notes.append(
                    f"In the first records, {' × '.join(sizes)} fits the length of {name!r}, for "
                    f"{values}. The file does not give their dtype, or the order of the axes."
                )
            else:
                unknown.append(repr(name))
        if unknown:
            notes.append(
                f"The dtype and shape inside the raw bytes of {', '.join(unknown)} cannot be known "
                "from the file. Ask whoever wrote it."
            )
        return notes

    def _sizes_of(self, name: str) -> tuple[list[str], int] | None:
        """The features that multiply to the length of some raw bytes, and the bytes to a value."""
        if name not in self.features or set(self.features[name].dtypes) != {"bytes"}:
            return None
        rows = [row for row in self._rows() if row.get(name) and row[name][0]]
        sizes = {
            repr(key): [math.prod(row[key]) for row in rows]
            for key, f in self.features.items()
            if set(f.dtypes) == {"int64"} and 1 <= f.min_len <= f.max_len <= 5
            if (f.min_value or 0) >= 1
        }
        return sizes_that_fit([len(row[name][0]) for row in rows], sizes) if rows else None

    @property
    def parser_source(self) -> str:
        """Python text that defines `parse(serialized)` for one record, using only `tf`."""
        if self.kind == "SequenceExample":
            return self._source("parse", "parse_single_sequence_example", "{}, {}")
        return self._source("parse", "parse_single_example", "{}")

    @property
    def batch_parser_source(self) -> str:
        """Python text that defines `parse_batch(serialized)` for a batch of records."""
        if self.kind == "SequenceExample":
            return self._source("parse_batch", "parse_sequence_example", "{}, {}, {}")
        return self._source("parse_batch", "parse_example", "{}")

    def _source(self, name: str, parser: str, nothing: str) -> str:
        head = f"def {name}(serialized):\n"
        if self.kind == "other":
            return f"{head}    return serialized  # not all Examples, so there is no feature spec\n"
        specs, arguments = _spec_source("features", self.features, stepped=False), "features"
        if self.kind == "SequenceExample":
            specs += _spec_source("feature_lists", self.feature_lists, stepped=True)
            arguments += ", feature_lists"
        usable = any(len(feature.dtypes) == 1 for _, feature in self._named())
        result = f"tf.io.{parser}(serialized, {arguments})" if usable else nothing
        return f"{head}{specs}    return {result}\n"

    def table(self) -> "pd.DataFrame":
        """One row for each feature: its type, lengths, gaps, share of the bytes and range."""
        import pandas as pd

        columns = ["type", "min_len", "max_len", "absent", "empty", "% of bytes", "looks like"]
        rows = {
            name: [" / ".join(f.dtypes) or "none", f.min_len, f.max_len, f.absent, f.empty]
            + [round(100 * f.share, 1), f.content, f.range]
            for name, f in self._named()
        }
        return pd.DataFrame(list(rows.values()), list(rows), [*columns, "range"])

    def head(self) -> "pd.DataFrame":
        """The first few records, with long values shortened."""
        import pandas as pd

        rows = [{name: _brief(values) for name, values in row.items()} for row in self._rows()]
        return pd.DataFrame(rows, dtype=object).fillna("(absent)")

    def thumbnails(self) -> dict[str, Image.Image]:
        """Small pictures of the images in the first few records, by caption."""
        found = {}
        for number, row in enumerate(self._rows()):
            for name, values in row.items():
                while isinstance(values, list) and values:
                    values = values[0]
                if isinstance(values, bytes) and (picture := open_image(values)):
                    try:
                        small, greys = thumbnail(picture)
                        span = f" ({greys[0]} to {greys[1]})" if greys else ""
                        found[f"{number}: {name}{span}"] = small
                    except UNREADABLE:
                        found[f"{number}: {name} (damaged)"] = Image.new("RGB", THUMBNAIL, "grey")
        return found

    def _named(self) -> Iterator[tuple[str, Feature]]:
        yield from self.features.items()
        yield from ((f"{name} (steps)", feature) for name, feature in self.feature_lists.items())

    def _rows(self) -> Iterator[dict[str, Any]]:
        for payload in self._samples:
            if self.kind == "other":
                yield {"payload": [payload]}
                continue
            record = protos.Record.FromString(payload)
            features, lists = record.features.feature, record.feature_lists.feature
            yield {name: protos.values_of(features[name])[:9] for name in sorted(features)} | {
                f"{name} (steps)": [protos.values_of(step)[:9] for step in lists[name].feature[:9]]
                for name in sorted(lists)
            }

    def _doubts(self) -> list[str]:
        doubts = list(self._notes)
        for name, feature in self._named():
            if len(feature.dtypes) > 1:
                counts = ", ".join(f"{dtype} in {n:,}" for dtype, n in feature.dtypes.items())
                doubts.append(
                    f"The type of {name!r} conflicts between records: {counts}. "
                    "No feature spec fits them all, so the parser leaves it out."
                )
        return doubts

    def _box(self) -> Box:
        colour = ORANGE if self._doubts() else BLUE
        rows = [
            ("Payloads", self.kind),
            ("Compression", self.compression or "none"),
            ("Features", ", ".join(name for name, _ in self._named()) or "none"),
        ]
        return Box(
            f"{self.records:,} record(s) in {len(self.files):,} file(s)", colour, rows, self.notes
        )

    def __repr__(self) -> str:
        return repr(self._box())

    def _repr_html_(self) -> str:
        return self._box()._repr_html_()


def _brief(value: Any) -> str:
    if isinstance(value, list):
        items = [_brief(item) for item in value[:4]] + ["..."] * (len(value) > 4)
        return items[0] if len(items) == 1 else f"[{', '.join(items)}]"
    if isinstance(value, bytes):
        text = as_text(value)
        return f"<{len(value):,} bytes>" if text is None else reprlib.repr(text)
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def _spec_source(variable: str, features: dict[str, Feature], stepped: bool) -> str:
    lines = []
    for name, feature in features.items():
        if len(feature.dtypes) != 1:
            reason = "its type conflicts between records" if feature.dtypes else "it has no type"
            lines.append(f"# {name!r} is left out: {reason}")
            continue
        dtype = _TF_TYPES[str(feature.dtype)]
        shape = [] if feature.max_len == 1 else [feature.max_len]
        if not 0 < feature.min_len == feature.max_len:
            spec = f"RaggedFeature({dtype})"
        elif stepped:
            missing = ", allow_missing=True" if feature.absent else ""
            spec = f"FixedLenSequenceFeature({shape}, {dtype}{missing})"
        else:
            spec = f"FixedLenFeature({shape}, {dtype})"
        lines.append(f"{name!r}: tf.io.{spec},")
    return f"    {variable} = {{\n" + "".join(f"        {line}\n" for line in lines) + "    }\n"
