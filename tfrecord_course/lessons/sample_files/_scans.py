"""The project's messy folder: real digits, with made-up scanning, names and faults."""

import csv
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from tfrecord_course.lessons.sample_files._digits import digits

_FORMS = 1_000
_FIRST_ID = 4_006_381_000_000  # too large for an int32, or for a float32 to hold exactly


def scan_folder(folder: Path) -> Path:
    """Write scans/, with two scans of each of 1,000 digits, and labels.csv, sorted by digit."""
    images, labels = digits()
    random = np.random.default_rng(0)
    (folder / "scans").mkdir(parents=True, exist_ok=True)
    forms = random.permutation(_FORMS)
    ids = iter(_FIRST_ID + random.permutation(2 * _FORMS))
    step = len(images) // _FORMS
    rows = []
    for form, image, label in zip(forms, images[::step], labels[::step], strict=True):
        for _ in range(2):
            number = int(next(ids))
            name = _scan(image[:, :, 0], folder / "scans", number, random)
            rows.append({"id": number, "file": name, "form": f"F{form:04d}", "digit": str(label)})

    spoilt = [rows[place] for place in random.choice(len(rows), 31, replace=False)]
    for row in spoilt[:10]:
        row["digit"] = ""
    for row in spoilt[10:14]:
        row["digit"] = "?"
    for row in spoilt[14:19]:
        (folder / "scans" / str(row["file"])).unlink()
    for row in spoilt[19:22]:
        path = folder / "scans" / str(row["file"])
        path.write_bytes(path.read_bytes()[: int(0.9 * path.stat().st_size)])
    for row in spoilt[22:28]:
        rows.insert(rows.index(row), row.copy())
    for row in spoilt[28:]:
        rows.insert(rows.index(row), row | {"digit": str((int(str(row["digit"])) + 1) % 10)})
    (folder / "scans" / "Thumbs.db").write_bytes(bytes(64))

    with open(folder / "labels.csv", "w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(rows)
    return folder


def _scan(pixels: np.ndarray, folder: Path, number: int, random: np.random.Generator) -> str:
    """Save the digit as one of three devices would, and return the file's name."""
    exposed = pixels * random.uniform(0.85, 1)
    picture = Image.fromarray(exposed.astype(np.uint8))
    device = random.choice(["plain", "colour", "phone"], p=[0.5, 0.3, 0.2])
    name = f"{number}.png" if device == "plain" else f"{number}.jpg"
    if device == "plain":
        picture.save(folder / name)
    elif device == "colour":
        picture.resize((56, 56)).convert("RGB").save(folder / name, quality=90)
    else:
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = 6  # to be turned clockwise for showing
        on_its_side = picture.resize((42, 42)).transpose(Image.Transpose.ROTATE_90)
        on_its_side.convert("RGB").save(folder / name, quality=90, exif=exif)
    return name
