"""A tiny detection data set, cut from scikit-image's photograph of coins. A program labels it."""

import json
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from PIL import Image

_CLASSES = ("small coin", "large coin")
_SPECK, _LARGE = 500, 2_400  # areas, in pixels


def coin_folder(folder: Path, validation: bool = False) -> Path:
    """Write three JPEGs, and their objects both as coco.json and as a VOC file for each.

    With `validation`, write one JPEG instead, of coins that are in none of those three.
    """
    import skimage.data

    coins = skimage.data.coins()
    objects = _find_coins(coins)
    crops = {"two": np.s_[5:85, 244:384], "six": np.s_[92:232, 184:384]}
    if validation:
        crops = {"others": np.s_[232:303, 270:384]}
    scenes = {name: (coins[crop], objects[crop]) for name, crop in crops.items()}
    if not validation:
        scenes["gravel"] = (skimage.data.gravel()[:100, :130], np.zeros((100, 130), int))

    folder.mkdir(exist_ok=True)
    images: list[dict[str, Any]] = []
    annotations = []
    for number, (name, (pixels, numbered)) in enumerate(scenes.items(), start=1):
        Image.fromarray(pixels).save(folder / f"{name}.jpg", quality=92)
        height, width = pixels.shape
        images.append({"id": number, "file_name": f"{name}.jpg", "height": height, "width": width})
        found = [{"image_id": number} | note for note in _annotate(numbered)]
        _write_voc(folder / f"{name}.xml", images[-1], found)
        annotations += found
    coco = {
        "images": images,
        "annotations": [{"id": number} | note for number, note in enumerate(annotations, start=1)],
        "categories": [{"id": number, "name": name} for number, name in enumerate(_CLASSES)],
    }
    (folder / "coco.json").write_text(json.dumps(coco), encoding="utf-8")
    return folder


def _find_coins(photo: np.ndarray) -> np.ndarray:
    """0 on the background, and a number of its own on each coin."""
    from scipy import ndimage

    background = ndimage.grey_opening(ndimage.median_filter(photo, 3), size=(75, 75))
    bright = ndimage.binary_fill_holes(photo.astype(int) - background > 40)
    return ndimage.label(ndimage.binary_opening(bright, iterations=4))[0]


def _annotate(numbered: np.ndarray) -> list[dict[str, Any]]:
    """COCO's class, box and outline for each object, from left to right."""
    from skimage import measure

    notes = []
    regions = [region for region in measure.regionprops(numbered) if region.area > _SPECK]
    for region in sorted(regions, key=lambda region: region.bbox[1]):
        top, left, bottom, right = region.bbox
        [contour] = measure.find_contours(numbered == region.label)
        # A contour counts from the centre of the first pixel, and COCO from its corner.
        outline = measure.approximate_polygon(contour, tolerance=0.8)[:-1, ::-1] + 0.5
        notes.append(
            {
                "category_id": int(region.area > _LARGE),
                "bbox": [left, top, right - left, bottom - top],
                "segmentation": [outline.ravel().tolist()],
                "area": int(region.area),
                "iscrowd": 0,
            }
        )
    return notes


def _write_voc(path: Path, image: dict[str, Any], notes: list[dict[str, Any]]) -> None:
    root = ElementTree.Element("annotation")
    ElementTree.SubElement(root, "filename").text = image["file_name"]
    size = ElementTree.SubElement(root, "size")
    for side in ("width", "height"):
        ElementTree.SubElement(size, side).text = str(image[side])
    for note in notes:
        found = ElementTree.SubElement(root, "object")
        ElementTree.SubElement(found, "name").text = _CLASSES[note["category_id"]]
        box = ElementTree.SubElement(found, "bndbox")
        x, y, width, height = note["bbox"]
        # VOC numbers pixels from 1, and names the last one that is inside the box.
        corners = {"xmin": x + 1, "ymin": y + 1, "xmax": x + width, "ymax": y + height}
        for name, value in corners.items():
            ElementTree.SubElement(box, name).text = str(value)
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="unicode")
