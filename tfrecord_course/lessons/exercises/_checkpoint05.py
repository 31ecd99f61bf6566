"""The checkpoint of lesson 05: a whole pipeline, written into an empty cell."""

import io
import random
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf
from PIL import Image, ImageOps

from tfrecord_course.lessons import sample_files
from tfrecord_course.lessons.checker import (
    Answer,
    Between,
    Case,
    Exercise,
    Facts,
    Failure,
    Unexpected,
)
from tfrecord_course.lessons.exercises._fixtures import ENDLESS, IN_MAP_ERRORS, batches_of


def load_photos(folder: Path, classes: list[str], path: str) -> tf.data.Dataset:
    files = sorted(folder.iterdir())
    random.Random(0).shuffle(files)
    with tf.io.TFRecordWriter(path) as writer:
        for file in files:
            try:
                with Image.open(file) as photo:
                    upright = ImageOps.exif_transpose(photo).convert("RGB")
            except OSError:
                print("Left out", file.name)
                continue
            jpeg = io.BytesIO()
            upright.save(jpeg, "JPEG", quality=90)
            example = tf.train.Example()
            feature = example.features.feature
            feature["image"].bytes_list.value.append(jpeg.getvalue())
            label = classes.index(file.name.split(".")[0])
            feature["label"].int64_list.value.append(label)
            writer.write(example.SerializeToString())

    def parse(record: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        spec = {
            "image": tf.io.FixedLenFeature([], tf.string),
            "label": tf.io.FixedLenFeature([], tf.int64),
        }
        row = tf.io.parse_single_example(record, spec)
        pixels = tf.io.decode_jpeg(row["image"], channels=3)
        return tf.image.resize(pixels, [32, 32]) / 255, row["label"]

    return tf.data.TFRecordDataset(path).shuffle(500).map(parse).batch(8)


_PHOTOS = 21
_SHADE = 8  # photo n has a white top left corner, and is otherwise of the grey n * _SHADE


def _album(folder: Path, classes: list[str], awkward: bool, special: str = "") -> Case:
    photos = folder / "photos"
    photos.mkdir(parents=True)
    for number in range(_PHOTOS):
        picture = Image.new("RGB", (40 + 4 * number, 48), (number * _SHADE,) * 3)
        picture.paste("white", (0, 0, picture.width // 2, 24))
        stem = photos / f"{classes[number % len(classes)]}.{number}"
        sample_files.save_photo(picture, stem, number if awkward else 0)
    if awkward:
        (photos / "about.txt").write_text("Not a photo.\n", encoding="utf-8")
    expected = {
        "records in the file": _PHOTOS,
        "batch sizes": [8, 8, 5],
        "shape of an image": [32, 32, 3],
        "dtypes": ["float32", "int64"],
        "brightest value": Between(0.9, 1.001),
        "darkest value": Between(0, 0.1),
        "photos that are not upright": 0,
        "different photos": _PHOTOS,
        "wrong labels": 0,
        "new batches in the next epoch": True,
    }
    given = f"{_PHOTOS} photos named like {classes[0]}.0.jpg, and the classes {classes}"
    arguments = photos, classes, str(folder / "photos.tfrecord")
    return Case(arguments, Facts(expected), given, special)


def _photo_facts(answer: Answer, folder: Path, classes: list[str], path: str) -> Facts:
    dataset = answer(folder, list(classes), path)
    if not Path(path).is_file():
        raise Unexpected("no file at path", "Write the records to path, the third argument.")
    shutil.rmtree(folder)  # the dataset must need only the records
    epochs = [batches_of(dataset, "images", "labels") for _ in range(2)]
    if not epochs[0]:
        raise Unexpected(
            "an empty dataset",
            "No photo was written. Does your pattern find them? They lie in no subfolder.",
        )
    for images, labels in epochs[0]:
        if images.ndim != 4 or labels.ndim != 1:
            shapes = f"images of shape {images.shape} with labels of shape {labels.shape}"
            raise Unexpected(shapes, "Batch once, at the end. A label's spec has the shape [].")

    def numbers(images: np.ndarray) -> list[int]:
        white, shade = images.max(axis=(1, 2, 3)), np.quantile(images, 0.35, axis=(1, 2, 3))
        return np.rint(shade / white * 255 / _SHADE).astype(int).tolist()

    images, labels = (np.concatenate(part) for part in zip(*epochs[0], strict=True))
    first, second = ([sorted(numbers(batch)) for batch, _ in epoch] for epoch in epochs)
    corner = images[:, images.shape[1] // 4, images.shape[2] // 4, 0]
    return Facts(
        {
            "records in the file": len(list(tf.data.TFRecordDataset(path))),
            "batch sizes": [len(batch) for batch in first],
            "shape of an image": list(images.shape[1:]),
            "dtypes": [images.dtype.name, labels.dtype.name],
            "brightest value": round(float(images.max()), 3),
            "darkest value": round(float(images.min()), 3),
            "photos that are not upright": int(np.sum(corner < 0.85 * images.max())),
            "different photos": len(set(numbers(images))),
            "wrong labels": int(np.sum(np.mod(numbers(images), len(classes)) != labels)),
            "new batches in the next epoch": sorted(first) != sorted(second),
        }
    )


def _photo_faults(seen: Failure) -> Iterator[str]:
    got, right = seen.got, seen.expected
    if got["records in the file"] != _PHOTOS:
        yield (
            f"The file holds {got['records in the file']} records, for {_PHOTOS} photos. Try "
            "every file, whatever its suffix, and open the writer once, outside the loop."
        )
    elif got["batch sizes"] != right["batch sizes"]:
        yield "Batch by 8 as the last step, and keep the short last batch."
    if got["shape of an image"] != right["shape of an image"]:
        yield "Decode with channels=3, and resize to [32, 32]."
    if got["brightest value"] > 2:
        yield "The pixels still run up to 255. Divide by 255 after the resize."
    elif got["darkest value"] < -0.5:
        yield "The pixels run from -1, and should run from 0 to 1."
    elif got["brightest value"] < 0.01:
        yield "The pixels are scaled twice."
    elif got["photos that are not upright"]:
        yield (
            "Some photos are turned or mirrored. Use ImageOps.exif_transpose before you write "
            "them, and do not augment."
        )
    elif got["wrong labels"] and got["different photos"] == _PHOTOS:
        yield "A label is the class's place in classes, in the order in which that list is given."
    if not got["new batches in the next epoch"]:
        yield "Every epoch has the same batches. Shuffle the records, before you batch them."


CHECKPOINT = Exercise(
    "05.4",
    load_photos,
    lambda folder: [
        _album(folder / "a", ["ant", "bee"], awkward=False),
        _album(
            folder / "b",
            ["moth", "bee", "wasp"],
            awkward=True,
            special="PNGs, grey and turned photos, a stray file, and classes in another order",
        ),
    ],
    hints=[
        "It has two halves. First loop over folder.iterdir(), and write a record for each photo. "
        "Then, after the with block, build the dataset from path and return it.",
        "For each file: Image.open inside try, ImageOps.exif_transpose, convert, and save as a "
        'JPEG into a BytesIO. The label is classes.index(file.name.split(".")[0]).',
        "To read: TFRecordDataset(path), shuffle, map, batch(8). The mapped function parses one "
        "record, decodes with channels=3, resizes, divides by 255, and returns a pair.",
    ],
    observe=_photo_facts,
    diagnose=_photo_faults,
    errors={
        r"'about' is not in list|UnidentifiedImageError|Unknown image file format": (
            "One file is not a photo. Open each with Pillow inside try, before you look up its "
            "label, and go on to the next if that fails."
        ),
        r"'photos' is not in list": "The class is in the file's name here, and not its folder's.",
        r"is not in list": 'The class is what comes before the first dot: name.split(".")[0].',
        r"NotFoundError.*photos[/\\]": "The dataset should read the record file, not the photos.",
        r"Cannot batch tensors with different shapes|Cannot add tensor to the batch": (
            "The images differ in shape. Decode with channels=3 and resize, and then batch."
        ),
        r"contains no shape": "decode_image needs expand_animations=False before a resize.",
        r"rank 0 but is rank 1|must be (a )?scalar": (
            "A decoder takes one image at a time. Map first, and then batch."
        ),
        **ENDLESS,
        **IN_MAP_ERRORS,
    },
    checkpoint=True,
)
