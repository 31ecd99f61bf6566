"""A folder of photos as people keep one: made-up views of three real photographs."""

import shutil
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageEnhance

# For each class: scikit-image's photograph, where its subject is, and how many views to make.
_SUBJECTS = {
    "cat": ("chelsea", (230, 160), 110),
    "coffee": ("coffee", (300, 200), 90),
    "rocket": ("rocket", (320, 230), 70),
}
_SHAPES = [(200, 150), (150, 200), (180, 120), (128, 128)]
_MARGIN = 120  # mirrored pixels round a photograph, for a view that reaches past its edge


def photo_folder(folder: Path) -> tuple[Path, Path]:
    """Write photos/, with a subfolder for each class, and new/, without labels. Return both.

    Among the photos are grey ones, PNGs, turned ones, a copy, a cut file and a stray one.
    """
    import skimage.data

    random = np.random.default_rng(0)
    labelled, new = folder / "photos", folder / "new"
    new.mkdir(parents=True, exist_ok=True)
    for place, (name, (source, centre, count)) in enumerate(_SUBJECTS.items()):
        original = getattr(skimage.data, source)()
        (labelled / name).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            save_photo(_view(original, centre, random), labelled / name / f"{number:03}", number)
        for number in (place, place + len(_SUBJECTS)):
            save_photo(_view(original, centre, random), new / f"IMG_{number + 1}", number)
    shutil.copy(labelled / "cat/000.jpg", labelled / "cat/000 copy.jpg")
    whole = (labelled / "coffee/000.jpg").read_bytes()
    (labelled / "coffee/cut short.jpg").write_bytes(whole[:300])
    (labelled / "rocket/notes.txt").write_text("Launched in the evening.\n", encoding="utf-8")
    return labelled, new


def _view(
    original: np.ndarray, centre: tuple[int, int], random: np.random.Generator
) -> Image.Image:
    """The subject from another distance and angle, in another light."""
    size = np.array(_SHAPES[random.integers(len(_SHAPES))])
    reach = random.uniform(0.33, 0.45) * len(original) * size / np.sqrt(size.prod())
    middle = _MARGIN + np.add(centre, random.uniform(-0.07, 0.07, 2) * len(original))
    margins = [(_MARGIN, _MARGIN), (_MARGIN, _MARGIN), (0, 0)]
    scene = Image.fromarray(np.pad(original, margins, "symmetric"))
    tilted = scene.rotate(random.uniform(-12, 12), center=tuple(middle))
    view = tilted.crop((*(middle - reach), *(middle + reach))).resize(tuple(size.tolist()))
    return ImageEnhance.Brightness(view).enhance(random.uniform(0.7, 1.3))


def save_photo(picture: Image.Image, stem: Path, number: int) -> None:
    """Save a picture, by its number, as a JPEG, a JPEG on its side, a PNG or a grey JPEG."""
    if number % 6 == 1:
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = 6  # to be turned clockwise for showing
        picture.transpose(Image.Transpose.ROTATE_90).save(f"{stem}.JPG", exif=exif, quality=90)
    elif number % 6 == 2:
        picture.save(f"{stem}.png", compress_level=1)
    elif number % 6 == 3:
        picture.convert("L").save(f"{stem}.jpeg", quality=90)
    else:
        picture.save(f"{stem}.jpg", quality=90)
