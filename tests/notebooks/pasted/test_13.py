"""Lesson 13's functions, on photos, boxes and masks of other shapes."""

import json
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import keras
import numpy as np
import pytest
import tensorflow as tf
from PIL import ExifTags, Image, ImageOps
from skimage.draw import polygon2mask

NAMES = ["CORNERS", "BOX_KEYS", "LABEL_KEY", "MASK_KEY", "by_photo", "from_coco", "coco_objects"]
NAMES += ["voc_objects", "to_mask", "add_photo", "encode", "write_coco", "parse"]
NAMES += ["parse_with_masks", "resize", "flip", "seen_from", "area", "crop", "augment"]
NAMES += ["box_faults", "faults", "audit", "to_pair"]
# x, y, width, height, as fractions of the photo. An object's pixels hold 60 times its label.
PLACES = {"a": (0, 0, 0.25, 0.3), "b": (0.4, 0.35, 0.3, 0.3), "c": (0.8, 0.7, 0.2, 0.3)}


@pytest.fixture
def lesson(paste):
    spec = {
        f"image/object/bbox/{corner}": tf.io.RaggedFeature(tf.float32)
        for corner in ("ymin", "xmin", "ymax", "xmax")
    }
    spec["image/object/class/label"] = tf.io.RaggedFeature(tf.int64)
    spec["image/encoded"] = tf.io.FixedLenFeature([], tf.string)
    tools = (Iterator, Path, polygon2mask)
    modules = {"json": json, "ElementTree": ElementTree, "Image": Image, "ExifTags": ExifTags}
    scope = modules | {tool.__name__: tool for tool in tools}
    return paste("13", *NAMES, LABELS={"a": 1, "b": 2, "c": 3}, spec=spec, **scope)


def note(name, x, y, across, down):
    outline = [x, y, x + across, y, x + across, y + down, x, y + down]
    box = [x, y, across, down]
    return {"id": 5, "category_id": ord(name), "bbox": box, "segmentation": [outline]}


@pytest.fixture
def path(lesson, tmp_path):
    """Four PNG photos of odd sizes and several modes. The last has a crowd, and no object."""
    coco = {"images": [], "annotations": []}
    coco["categories"] = [{"id": ord(name), "name": name} for name in PLACES]
    photos = [(37, 101, "RGB", "abc"), (83, 45, "L", "cb"), (51, 51, "RGBA", "b"), (9, 7, "L", "")]
    for number, (height, width, mode, names) in enumerate(photos):
        pixels = np.zeros((height, width), np.uint8)
        for name in names:
            x, y, across, down = (
                (np.array(PLACES[name]) * ([width, height] * 2)).astype(int).tolist()
            )
            pixels[y : y + down, x : x + across] = 60 * ("abc".index(name) + 1)
            coco["annotations"].append(note(name, x, y, across, down) | {"image_id": number})
        Image.fromarray(pixels).convert(mode).save(tmp_path / f"{number}.png")
        entry = {"id": number, "file_name": f"{number}.png", "height": height, "width": width}
        coco["images"].append(entry)
    crowd = {"image_id": 3, "iscrowd": 1, "segmentation": {"counts": [63], "size": [9, 7]}}
    coco["annotations"].append(note("a", 0, 0, 7, 9) | crowd)
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    lesson.write_coco(tmp_path, str(tmp_path / "records"))
    return str(tmp_path / "records")


def seeded(scenes):
    seeds = tf.data.Dataset.random(seed=1, rerandomize_each_iteration=True).batch(2)
    return tf.data.Dataset.zip(scenes, seeds)


def box_of(mask):
    rows, columns = np.nonzero(mask)
    return np.array([rows.min(), columns.min(), rows.max() + 1, columns.max() + 1]) / (
        2 * mask.shape
    )


def assert_together(scene):
    """Each mask is exactly its object's pixels, and each box exactly surrounds its mask."""
    objects = (scene[key] for key in ("boxes", "labels", "masks"))
    for box, label, mask in zip(*objects, strict=True):
        np.testing.assert_array_equal(mask[:, :, 0] == 1, scene["image"][:, :, 0] == 60 * label)
        np.testing.assert_allclose(box, box_of(mask[:, :, 0]), atol=1e-5)


def test_a_coco_folder_comes_back_whole_and_without_its_crowd(lesson, path):
    scenes = list(tf.data.TFRecordDataset(path).map(lesson.parse_with_masks).as_numpy_iterator())
    assert [scene["labels"].tolist() for scene in scenes] == [[1, 2, 3], [3, 2], [2], []]
    assert scenes[3]["masks"].shape == (0, 9, 7, 1)
    for scene in scenes:
        assert_together(scene)


def test_a_random_crop_and_a_flip_in_map_keep_pixels_boxes_and_masks_together(lesson, path):
    def change(scene, seed):
        margins = tf.random.stateless_uniform([4], seed, 0, 0.4)
        return lesson.flip(lesson.crop(scene, tf.concat([margins[:2], 1 - margins[2:]], 0)))

    scenes = tf.data.TFRecordDataset(path).map(lesson.parse_with_masks).repeat(10)
    changed = list(seeded(scenes).map(change).as_numpy_iterator())
    assert 30 <= sum(len(scene["labels"]) for scene in changed) < 60
    for scene in changed:
        assert_together(scene)


@pytest.mark.parametrize("size", [(480, 640), (427, 640), (375, 500), (1080, 1920), (1, 3)])
def test_a_crop_to_the_photos_edge_paints_no_border(lesson, size):
    scene = {"image": tf.ones([*size, 3]), "boxes": tf.zeros([0, 4]), "labels": tf.zeros([0])}
    assert lesson.resize(lesson.crop(scene, [0.2, 0.4, 1.0, 1.0]))["image"].numpy().min() == 1


def test_augmented_batches_are_new_in_each_epoch_and_masks_stay_in_their_boxes(lesson, path):
    scenes = tf.data.TFRecordDataset(path).map(lesson.parse_with_masks)
    batches = seeded(scenes).map(lesson.augment).padded_batch(3)
    (full, short), (again, _) = (list(batches.as_numpy_iterator()) for _ in range(2))
    assert not np.array_equal(full["image"], again["image"])
    real = full["labels"] != 0
    for box, mask in zip(full["boxes"][real], full["masks"][real], strict=True):
        np.testing.assert_allclose(box, box_of(mask[:, :, 0]), atol=1 / 96)
    np.testing.assert_array_equal(lesson.to_pair(short)[1], np.zeros([1, 96, 96, 1]))
    np.testing.assert_array_equal(lesson.to_pair(full)[1], full["masks"].sum(axis=1))


def test_boxes_move_in_the_same_way_without_masks(lesson, path):
    records = tf.data.TFRecordDataset(path)
    plain, masked = (
        seeded(records.map(parse)).map(lesson.augment)
        for parse in (lesson.parse, lesson.parse_with_masks)
    )
    for one, other in zip(plain, masked, strict=True):
        assert "masks" not in one and np.array_equal(one["boxes"], other["boxes"])


def test_a_crop_can_keep_slivers(lesson, path):
    scene = lesson.parse_with_masks(next(iter(tf.data.TFRecordDataset(path))))
    window = [0.2, 0.2, 1.0, 1.0]
    assert lesson.crop(scene, window)["labels"].numpy().tolist() == [2, 3]
    assert lesson.crop(scene, window, least=0.0)["labels"].numpy().tolist() == [1, 2, 3]


def test_a_mask_has_the_area_of_its_outlines(lesson):
    pieces = note("a", 2, 3, 10, 10)["segmentation"] + note("a", 15, 0, 9, 2)["segmentation"]
    assert lesson.to_mask({"segmentation": pieces}, 20, 18).sum() == 10 * 10 + 3 * 2


@pytest.mark.parametrize("outlines", [[], None, {"counts": "x", "size": [4, 4]}])
def test_an_annotation_without_an_outline_is_refused(lesson, outlines):
    with pytest.raises(ValueError, match="Annotation 5 has no outline"):
        lesson.to_mask({"id": 5, "segmentation": outlines}, 4, 4)


@pytest.mark.parametrize("orientation", [2, 3, 6, 8])
def test_a_turned_photo_is_refused_until_the_advice_is_followed(lesson, tmp_path, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.new("RGB", (8, 8)).save(tmp_path / "phone.jpg", exif=exif)
    image = {"file_name": "phone.jpg", "height": 8, "width": 8}
    with pytest.raises(ValueError, match=r"EXIF turns .*phone\.jpg"):
        lesson.encode(tmp_path, image, [], [], [])
    with Image.open(tmp_path / "phone.jpg") as photo:
        upright = ImageOps.exif_transpose(photo)
    upright.save(tmp_path / "phone.jpg")
    assert not list(lesson.faults(lesson.encode(tmp_path, image, [], [], []), True))


def test_voc_with_and_without_objects(lesson):
    size = "<size><width>50</width><height>20</height></size>"
    corners = "<xmin>1</xmin><ymin>6.0</ymin><xmax>50</xmax><ymax>10</ymax>"
    found = f"<object><name>c</name><bndbox>{corners}</bndbox></object>"
    empty, one = (ElementTree.fromstring(f"<a>{size}{part}</a>") for part in ("", found))
    assert lesson.voc_objects(empty) == ([], [])
    assert lesson.voc_objects(one) == ([[0.25, 0, 0.5, 1]], [3])


def first_example(path):
    return tf.train.Example.FromString(next(iter(tf.data.TFRecordDataset(path))).numpy())


@pytest.mark.parametrize(
    ("key", "values", "fault"),
    [
        ("image/encoded", [], "photo or its size is missing"),
        ("image/encoded", [b"junk"], "does not decode"),
        ("image/height", [101], "a picture is [37, 101], and not [101, 101]"),
        ("image/object/mask", [], "0 mask(s)"),
        ("image/object/class/label", [1, 2], "2 label(s)"),
        ("image/object/class/label", [0, 1, 2], "below 1"),
        ("image/object/bbox/xmax", [1 / 101, 0.7, 1], "under two pixels"),
        ("image/object/bbox/xmax", [0.25, float("nan"), 1], "outside"),
    ],
)
def test_the_check_names_each_fault(lesson, path, key, values, fault):
    example = first_example(path)
    feature = example.features.feature[key]
    getattr(feature, feature.WhichOneof("kind")).value[:] = values
    assert fault in "\n".join(lesson.faults(example, True))


def test_the_audit_counts_boxes_and_approves_no_file_without_any(lesson, path, capsys):
    lesson.audit(path, with_masks=True)
    assert capsys.readouterr().out == "6 boxes seen\n"
    example = first_example(path)
    for key in [*lesson.BOX_KEYS, lesson.LABEL_KEY]:
        del example.features.feature[key]
    with tf.io.TFRecordWriter(path) as writer:
        writer.write(example.SerializeToString())
        writer.write(b"")
    lesson.audit(path, with_masks=False)
    assert capsys.readouterr().out.splitlines() == [
        "record 1 (): the photo or its size is missing",
        "No boxes! Check the keys.",
    ]


def test_a_lost_mask_stops_the_parser(lesson, path):
    example = first_example(path)
    example.features.feature[lesson.MASK_KEY].bytes_list.value.pop()
    records = tf.data.Dataset.from_tensors(example.SerializeToString())
    with pytest.raises(tf.errors.InvalidArgumentError, match="mask count"):
        list(records.map(lesson.parse_with_masks))


def test_keras_pads_labels_with_minus_one():
    boxes = {"boxes": np.ones([1, 1, 4]), "labels": np.array([[2]])}
    scene = {"images": np.zeros([1, 4, 4, 3]), "bounding_boxes": boxes}
    padded = keras.layers.MaxNumBoundingBoxes(2, bounding_box_format="yxyx")(scene)[
        "bounding_boxes"
    ]
    assert np.array_equal(padded["labels"], [[2, -1]])
