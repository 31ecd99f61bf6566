"""The project's third and fourth stages: encoding a scan, and writing the shards."""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf
from PIL import ExifTags, Image

from tfrecord_course.lessons.checker import (
    Answer,
    Between,
    Case,
    Exercise,
    Facts,
    Failure,
    Unexpected,
    expect,
    plain,
)
from tfrecord_course.lessons.exercises._fixtures import payloads_in

_ID = 4_006_381_000_123


def encode_scan(folder: Path, row: dict) -> bytes:
    from io import BytesIO

    from PIL import ImageOps

    png = BytesIO()
    with Image.open(folder / "scans" / row["file"]) as image:
        ImageOps.exif_transpose(image).convert("L").save(png, "PNG")
    example = tf.train.Example()
    feature = example.features.feature
    feature["id"].int64_list.value.append(row["id"])
    feature["digit"].int64_list.value.append(row["digit"])
    feature["image"].bytes_list.value.append(png.getvalue())
    return example.SerializeToString()


def _encoded(answer: Answer, folder: Path, row: dict) -> Facts:
    payload = answer(folder, row.copy())
    if isinstance(payload, tf.train.Example):
        raise Unexpected("an Example", "The task asks for bytes, which SerializeToString gives.")
    features = plain(tf.train.Example.FromString(expect(payload, bytes, "bytes")))
    if not features.get("image", {}).get("bytes_list"):
        raise Unexpected("an Example without an image", 'Put a file\'s bytes under "image".')
    file = features["image"]["bytes_list"][0]
    pixels = tf.io.decode_image(file, channels=1, expand_animations=False)
    quarters = tf.image.resize(pixels, [2, 2], "area").numpy()
    corners = ["top left", "top right", "bottom left", "bottom right"]
    bright = corners[quarters.argmax()] if np.ptp(quarters) else "none"
    return Facts(id=features.get("id"), digit=features.get("digit"), bright_corner=bright)


def _scans(folder: Path) -> list[Case]:
    (folder / "scans").mkdir()
    pixels = np.zeros((32, 32), np.uint8)
    pixels[:16, 16:] = 255
    upright = Image.fromarray(pixels)
    upright.save(folder / "scans/a.png")
    upright.convert("RGB").save(folder / "scans/b.jpg")
    for name, turns, orientation in [("c.jpg", 1, 6), ("d.jpg", 2, 3)]:
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        upright.rotate(90 * turns).convert("RGB").save(folder / "scans" / name, exif=exif)

    def case(name: str, digit: int, special: str = "") -> Case:
        row = {"id": _ID + digit, "file": name, "form": "F0001", "digit": digit}
        expected = Facts(
            id={"int64_list": [_ID + digit]},
            digit={"int64_list": [digit]},
            bright_corner="top right",
        )
        given = f"{row}, whose scan a viewer shows with a bright top right corner"
        return Case((folder, row), expected, given, special)

    return [
        case("a.png", 7),
        case("b.jpg", 0, "a colour JPEG, and the digit 0"),
        case("c.jpg", 3, "a JPEG from a phone"),
        case("d.jpg", 4, "a JPEG from a phone that was held another way"),
    ]


def _encode_faults(seen: Failure) -> Iterator[str]:
    for name in ("id", "digit"):
        if seen.got[name] is None:
            yield f'There is no feature "{name}".'
        elif "int64_list" not in seen.got[name]:
            yield f'"{name}" belongs in an int64_list, which holds a whole number exactly.'
    if seen.got["bright_corner"] == "none":
        yield "The stored image is blank. Store the row's own scan."
    elif seen.got["bright_corner"] != "top right":
        yield (
            "The stored image is not the way up that a viewer shows it. TensorFlow ignores EXIF "
            "notes, so turn each scan as its note says, and only so."
        )


ENCODE = Exercise(
    "17.3",
    encode_scan,
    _scans,
    hints=[
        "A viewer and TensorFlow do not show every JPEG the same way up. Lesson 05 says why.",
        "Open the scan with Pillow, pass it through ImageOps.exif_transpose, and save it as a PNG "
        "into an io.BytesIO.",
    ],
    observe=_encoded,
    diagnose=_encode_faults,
    errors={
        r"Unknown image file format": (
            "The image feature does not hold a PNG or a JPEG. Store a file's bytes, not raw pixels."
        ),
        r"Error parsing message": "The result is not an Example. The file's bytes go inside one.",
        r"No such file": 'The scans are in folder / "scans".',
    },
    points=2,
)


def write_shards(payloads: list[bytes], folder: Path, count: int) -> list[str]:
    mixed = random.Random(0).sample(payloads, len(payloads))
    paths = [str(folder / f"part-{n:05d}-of-{count:05d}") for n in range(count)]
    for number, path in enumerate(paths):
        with tf.io.TFRecordWriter(path) as writer:
            for payload in mixed[number::count]:
                writer.write(payload)
    return paths


def _written(answer: Answer, total: int, folder: Path, count: int) -> Facts:
    payloads = [b"%d" % number for number in range(total)]
    paths = expect(answer(payloads, folder, count), list, "a list of paths")
    shards = [[int(p) for p in payloads_in(expect(path, str, "a str"))] for path in paths]
    sizes = [len(shard) for shard in shards]
    first = shards[0] if shards else []
    return Facts(
        shards=len(set(paths)),
        each_payload_once=sorted(sum(shards, [])) == list(range(total)),
        largest_minus_smallest=max(sizes, default=0) - min(sizes, default=0),
        shuffled=bool(first) and np.ptp(first[:20]).item() > total / 2 and first != sorted(first),
        records=sum(sizes),
        in_order=first == sorted(first),
    )


def _shard_cases(root: Path) -> list[Case]:
    def case(total: int, count: int, special: str = "") -> Case:
        folder = root / str(count)
        folder.mkdir()
        expected = Facts(
            shards=count,
            each_payload_once=True,
            largest_minus_smallest=Between(0, 1),
            shuffled=True,
        )
        given = f"{total} payloads in sorted order, an empty folder, {count}"
        return Case((total, folder, count), expected, given, special)

    return [
        case(400, 4),
        case(503, 5, "the payloads do not divide evenly"),
        case(90, 1, "one shard"),
    ]


def _shard_faults(seen: Failure) -> Iterator[str]:
    (total, _, count), got = seen.arguments, seen.got
    if got["shards"] != count:
        yield f"The list names {got['shards']} different files, and should name {count}."
    elif got["records"] == total - total % count != total:
        yield "The payloads that are left over after the division are lost."
    elif not got["each_payload_once"]:
        yield f"The shards hold {got['records']} records, and not each of the {total} once."
    elif got["largest_minus_smallest"] > 1:
        yield "The shards differ by more than one record. Deal the payloads out in turn."
    if got["records"] and got["in_order"]:
        yield "The first shard is still in the table's order. Shuffle before you write."
    elif got["records"] and not got["shuffled"]:
        yield "The first shard begins with one part of the table. Shuffle all payloads together."


SHARD = Exercise(
    "17.4",
    write_shards,
    _shard_cases,
    hints=[
        "The payloads fit in memory, so Python's random module can shuffle them. Lesson 02 deals "
        "records out to shards.",
        "Shuffle a copy of the list. Then shard number n gets mixed[n::count].",
    ],
    observe=_written,
    diagnose=_shard_faults,
    errors={
        r"corrupted record at 0": "A shard is compressed, and the task asks for plain ones.",
        r"of type \w*Path|__init__\(\): incompatible|RecordWriter.*incompatible": (
            "TensorFlow wants each path as a str."
        ),
    },
    points=2,
)
