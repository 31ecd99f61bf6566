"""Prepare photos on several threads, keep them in a spool, and make their records."""

import os
import warnings
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

from tfrecord_course.photos import _decode
from tfrecord_course.photos._labels import Labels, Skipped, printable, some
from tfrecord_course.photos._pixels import Skip
from tfrecord_course.records import protos
from tfrecord_course.records.progress import Progress
from tfrecord_course.records.threads import threaded


@dataclass(frozen=True, slots=True)
class Photo:
    """A photo that passed, and where its bytes wait."""

    name: str
    labels: list[int]
    image: _decode.Prepared
    start: int
    length: int

    def stored(self, spool: IO[bytes]) -> bytes:
        """The encoded image."""
        spool.seek(self.start)
        return spool.read(self.length)


class LeftOut:
    """The photos that are not written. More than a few is an error."""

    def __init__(self, total: int, limit: int | None) -> None:
        self.total, self.limit = total, max(5, total // 10) if limit is None else limit
        self.photos: Skipped = []

    def add(self, photos: Skipped) -> None:
        """Leave these out too."""
        self.photos += [(printable(name), reason) for name, reason in photos]
        if len(self.photos) > self.limit:
            raise ValueError(
                f"At least {len(self.photos):,} of the {self.total:,} photos would be skipped, so "
                "nothing was written. Mend the cause, or set max_skipped= to the number that may "
                f"be; now it is {self.limit:,}.{self.listing()}"
            )

    def listing(self) -> str:
        """A line for each of the first reasons."""
        names = defaultdict(list)
        for name, reason in sorted(self.photos):
            names[reason].append(name)
        return "".join(f"\n{some(names[reason], 3)}: {reason}" for reason in islice(names, 10))


def spooled(
    root: Path,
    names: list[str],
    found: Labels,
    settings: _decode.Settings,
    spool: IO[bytes],
    left_out: LeftOut,
) -> list[Photo]:
    """Write each usable photo's bytes to the spool."""
    numbers = {label: number for number, label in enumerate(found.classes)}
    photos = []
    threads = min(os.cpu_count() or 1, 8) + 1  # one more, since each waits for the GIL at times

    def prepare(name: str) -> tuple[bytes, _decode.Prepared] | str:
        try:
            return _decode.prepare(root / name, settings)
        except Skip as reason:
            return str(reason)

    with (
        warnings.catch_warnings(),
        closing(threaded(prepare, names, threads, ahead=4 * threads)) as results,
        Progress("photos", len(names)) as progress,
    ):
        warnings.filterwarnings("ignore", module="PIL")  # odd metadata, and its own size limit
        for name, result in zip(names, results, strict=True):
            progress.update()
            if isinstance(result, str):
                left_out.add([(name, result)])
                continue
            data, image = result
            labels = sorted(numbers[label] for label in found.photos[name])
            photos.append(Photo(name, labels, image, spool.tell(), len(data)))
            spool.write(data)
    return photos


def features(label_shape: list[int] | None) -> dict[str, Any]:
    """The manifest's account of what `example` makes."""
    found = {name: {"dtype": "string", "shape": list[int]()} for name in ("image", "image_name")}
    found |= {name: {"dtype": "int64", "shape": []} for name in ("height", "width", "fold")}
    if label_shape is not None:
        found["label"] = {"dtype": "int64", "shape": label_shape}
    return found


def example(photo: Photo, fold: int, spool: IO[bytes], label_shape: list[int] | None) -> bytes:
    """A photo's record."""
    record = protos.Record()
    feature = record.features.feature
    feature["image"].bytes.value.append(photo.stored(spool))
    feature["image_name"].bytes.value.append(printable(photo.name).encode())
    for name, value in ("height", photo.image.height), ("width", photo.image.width), ("fold", fold):
        feature[name].int64.value.append(value)
    if label_shape:
        feature["label"].int64.value.extend(int(c in photo.labels) for c in range(label_shape[0]))
    elif label_shape is not None:
        feature["label"].int64.value.extend(photo.labels)
    return record.SerializeToString(deterministic=True)
