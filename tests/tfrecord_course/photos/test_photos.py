"""What is stored of a photo, and the folds that it goes into."""

import io
import json
import sys
import threading

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
import tifffile
from PIL import Image, ImageOps, PngImagePlugin

from tfrecord_course import photos, records
from utils import samples

CAT = Image.fromarray(samples.photos()["chelsea"]).resize((120, 80))
GREY = CAT.convert("L")


def encoded(image, form, **options):
    data = io.BytesIO()
    image.save(data, form, **options)
    return data.getvalue()


def fill(folder, files):
    """Write files from a dict of bytes, or a different small photo for each name in a list."""
    if isinstance(files, list):
        files = {
            n: encoded(Image.new("RGB", (4, 4), (i % 256, i // 256, 0)), "PNG")
            for i, n in enumerate(files)
        }
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def stored(out):
    rows = [
        {name: values[0] if len(values) == 1 else values for name, values in row.items()}
        for row in map(records.decode, records.read(out))
    ]
    return {row["image_name"].decode(): row for row in rows}


@pytest.fixture
def write(tmp_path):
    def write(files, table=None, **options):
        if isinstance(table, str):
            table = fill(tmp_path, {"labels.csv": table.encode()}) / "labels.csv"
        folder = fill(tmp_path / "in[1]", files)
        report = photos.write_photos(folder, tmp_path / "out", table, **options)
        assert records.verify(tmp_path / "out") == report.records
        return report, stored(tmp_path / "out")

    return write


def assert_looks_like(row, expected):
    pixels = tf.io.decode_image(row["image"], channels=3).numpy()
    assert row["image"][:2] in (b"\xff\xd8", b"\x89P")
    assert pixels.shape == (row["height"], row["width"], 3) == (expected.height, expected.width, 3)
    assert np.abs(pixels - np.asarray(expected.convert("RGB"), float)).mean() < 6


def half_clear():
    image, expected = CAT.convert("RGBA"), CAT.copy()
    image.paste((0, 0, 0, 0), (0, 0, 60, 80))
    expected.paste("white", (0, 0, 60, 80))
    return encoded(image, "PNG"), expected


FORMS = {
    "cmyk.jpg": (encoded(CAT.convert("CMYK"), "JPEG"), CAT),
    "grey.jpg": (encoded(GREY, "JPEG"), GREY),
    "progressive.JPG": (encoded(CAT, "JPEG", progressive=True), CAT),
    "two views.jpg": (encoded(CAT, "MPO", save_all=True, append_images=[GREY.copy()]), CAT),
    "palette.png": (encoded(CAT.quantize(), "PNG"), CAT),
    "grey with alpha.png": (encoded(CAT.convert("LA"), "PNG"), GREY),
    "alpha.png": half_clear(),
    "16.png": (encoded(Image.fromarray(np.asarray(GREY).astype("uint16") * 257), "PNG"), GREY),
    "16.tif": (encoded(Image.fromarray(np.asarray(GREY).astype("uint16") * 257), "TIFF"), GREY),
    "a.webp": (encoded(CAT, "WEBP"), CAT),
    "a.bmp": (encoded(CAT, "BMP"), CAT),
    "a.gif": (encoded(CAT, "GIF"), CAT),
    "thumbnail.tif": (encoded(CAT, "TIFF", save_all=True, append_images=[CAT.reduce(4)]), CAT),
    "really a png.jpg": (encoded(CAT, "PNG"), CAT),
    "고양이 é": (encoded(CAT, "JPEG"), CAT),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [None, 60, 512])
def test_every_form_of_photo_decodes_to_the_same_picture(write, size):
    junk = [".DS_Store", "._a.jpg", "Thumbs.db", "__MACOSX/a.jpg", ".cache/a.jpg", "notes.txt"]
    files = {name: data for name, (data, _) in FORMS.items()} | dict.fromkeys(junk, b"junk")
    threads = threading.active_count()
    report, rows = write(files, size=size)
    assert (len(rows), len(report.skipped), threading.active_count()) == (len(FORMS), 0, threads)
    for name, row in rows.items():
        expected = FORMS[name if name in FORMS else "고양이 é"][1]
        how = Image.Resampling.NEAREST if name in ("palette.png", "a.gif") else None
        assert_looks_like(row, expected.resize((60, 40), how) if size == 60 else expected)
        assert row["image"].startswith(b"\xff\xd8") == files[name].startswith(b"\xff\xd8")
        assert "label" not in row


@pytest.mark.parametrize("size", [None, 60])
@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_all_eight_orientations_end_upright(write, form, size):
    files = {}
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        files[str(orientation)] = encoded(CAT, form, exif=exif)
    for name, row in write(files, size=size)[1].items():
        expected = ImageOps.exif_transpose(Image.open(io.BytesIO(files[name])))
        expected.thumbnail((size or 999,) * 2)
        assert_looks_like(row, expected)
        assert 0x0112 not in Image.open(io.BytesIO(row["image"])).getexif()


def private():
    """Options that put the word "secret" into each place for metadata."""
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[0x8825] = {0x1B: b"secret", 2: (12.0, 34.0, 56.0)}  # the position
    text.add_text("Author", "secret")
    return dict(exif=exif, xmp=b"secret", comment=b"secret", icc_profile=b"secret", pnginfo=text)


@pytest.mark.parametrize("size", [None, 60])
def test_no_metadata_is_stored(write, size):
    files = {
        f"{form} {image.mode}": encoded(image, form, **private()) + b"secret"
        for form in ("JPEG", "PNG", "WEBP")
        for image in (CAT, GREY)
    }
    report, rows = write(files, size=size)
    assert len(rows) == 6
    assert "without its colour profile" in repr(report)
    for row in rows.values():
        image = Image.open(io.BytesIO(row["image"]))
        image.load()
        assert b"secret" not in row["image"]
        assert [key for key in image.info if not key.startswith("jfif")] == []


@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"keep_rgb": True}, {"restart_marker_blocks": 1}]
)
def test_stripping_a_jpeg_leaves_its_compressed_pixels(write, options):
    clean, comment = encoded(CAT, "JPEG", **options), b"\xff\xfe\0\x0a\xff\xd9secret"
    last_scan = clean.rindex(b"\xff\xda")
    thumbnail = b"\xff\xe0\0\x16JFIF\0\1\1\0\0\1\0\1\2\1secret"
    files = {
        "clean.jpg": clean,
        "tagged.jpg": encoded(CAT, "JPEG", **options, **private()) + encoded(GREY, "JPEG"),
        "comments.jpg": clean[:last_scan] + comment + clean[last_scan:-2] + comment + clean[-2:],
        "junk.jpg": clean.replace(b"\xff\xdb", b"secret\xff\xdb", 1),
        "thumbnail.jpg": clean[:2] + thumbnail + clean[20:] if b"JFIF" in clean else clean,
    }
    rows = write(files, size=120)[1]
    assert {name: row["image"] for name, row in rows.items()} == dict.fromkeys(files, clean)


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
def test_a_harmless_oddity_does_not_hide_a_cut(write, mode, progressive):
    whole = encoded(CAT.convert(mode), "JPEG", progressive=progressive)
    scan = whole.index(b"\xff\xda")
    last = scan + int.from_bytes(whole[scan + 2 : scan + 4])  # the scan's last coefficient
    odd = {"junk": whole.replace(b"\xff\xc4", b"junk\xff\xc4", 1)}
    if not progressive:
        odd["scan"] = whole[:last] + b"\0" + whole[last + 1 :]
    files = {f"whole {name}.jpg": data + b"a trailer \xff\xd9" for name, data in odd.items()}
    cuts = {f"cut {name}.jpg": data[:-700] + b"\xff\xd9" for name, data in odd.items()}
    cuts["cut at a scan.jpg"] = odd["junk"][: odd["junk"].rindex(b"\xff\xda")]
    with pytest.warns(UserWarning, match=f"Skipped {len(cuts)}"):
        assert write(files | cuts)[1].keys() == files.keys()


def pixels_of(row):
    return np.asarray(Image.open(io.BytesIO(row["image"])))


def test_a_lossless_photo_stays_lossless(write):
    files = {form: encoded(CAT, form, lossless=True) for form in ("PNG", "WEBP", "TIFF", "BMP")}
    for size, right in ((None, CAT), (60, CAT.resize((60, 40), Image.Resampling.BILINEAR))):
        rows = write(files, size=size)[1]
        np.testing.assert_array_equal([pixels_of(rows[form]) for form in files], [right] * 4)


def test_a_jpeg_that_decodes_just_short_of_the_size_still_gets_it(write):
    rows = write({"a.jpg": encoded(CAT.resize((960, 640)), "JPEG")}, size=123)[1]
    assert_looks_like(rows["a.jpg"], CAT.resize((123, 82)))


def mask_in(mode):
    numbers = np.zeros((90, 120), np.uint8)
    numbers[10:50, 13:71], numbers[41:77, 50:101] = 1, 7
    if mode in ("I;16", "I", "F"):
        return Image.fromarray(numbers.astype({"I;16": "u2", "I": "i4", "F": "f4"}[mode]) * 100)
    if mode == "1":
        return Image.fromarray(numbers > 0)
    mask = Image.fromarray(numbers)
    if mode == "P":
        mask.putpalette(bytes(range(255, 231, -1)))
    return mask if mode == "P" else mask.convert(mode)


@pytest.mark.parametrize("size", [None, 47])
def test_an_image_with_few_values_keeps_them(write, size):
    masks = {mode: mask_in(mode) for mode in ["1", "L", "P", "LA", "RGB", "RGBA", "I;16", "I", "F"]}
    files = {mode: encoded(m, "TIFF" if mode in ("I", "F") else "PNG") for mode, m in masks.items()}
    report, rows = write(files, size=size)
    assert ("nearest neighbour" in repr(report)) == bool(size)
    for mode, mask in masks.items():
        assert rows[mode]["width"] == (size or 120)
        np.testing.assert_array_equal(np.unique(pixels_of(rows[mode])), np.unique(mask))


def test_the_masks_option_settles_whether_values_blend(write):
    many = np.arange(0, 216, 2, np.uint8).reshape(9, 12).repeat(10, 0).repeat(10, 1)
    files = {"many": encoded(Image.fromarray(many), "PNG"), "few": encoded(mask_in("L"), "PNG")}
    assert len(np.unique(pixels_of(write(files, size=47, masks=False)[1]["few"]))) > 3
    files |= {"palette": encoded(mask_in("P"), "PNG"), "jpeg": encoded(GREY, "JPEG")}
    rows = write(files, size=47, masks=True, transform=lambda mask: np.asarray(mask)[::-1])[1]
    np.testing.assert_array_equal(np.unique(pixels_of(rows["many"])), np.unique(many))
    assert np.unique(pixels_of(rows["palette"])).tolist() == [0, 1, 7]
    assert rows["jpeg"]["image"].startswith(b"\x89PNG")


def test_transparency_is_white_and_its_alpha_is_kept(write):
    ink = np.zeros((16, 16, 4), np.uint8)
    ink[..., 3] = np.arange(256).reshape(16, 16)
    pixels = pixels_of(write({"a.png": encoded(Image.fromarray(ink), "PNG")})[1]["a.png"])
    np.testing.assert_array_equal(pixels, np.dstack([255 - ink[..., 3]] * 3 + [ink[..., 3]]))


def deep_tiff(values, **options):
    data = io.BytesIO()
    tifffile.imwrite(data, values, photometric="rgb", **options)
    return data.getvalue()


def test_sixteen_bits_are_kept_and_reach_the_model(write, tmp_path):
    colour = np.random.default_rng(0).integers(0, 4096, (12, 16, 3), np.uint16)
    grey, opaque = colour[..., :1], np.full((12, 16, 1), 65535, np.uint16)
    files = {
        "grey.png": tf.io.encode_png(grey).numpy(),
        "grey and alpha.png": tf.io.encode_png(np.dstack([grey, opaque])).numpy(),
        "grey, as fractions.tif": encoded(
            Image.fromarray(grey[..., 0] / np.float32(65535)), "TIFF"
        ),
        "colour.png": tf.io.encode_png(colour).numpy(),
        "alpha.png": tf.io.encode_png(np.dstack([colour, opaque])).numpy(),
        "little.tif": deep_tiff(colour, byteorder="<", rowsperstrip=5),
        "big.tif": deep_tiff(colour, byteorder=">"),
        "packed.tif": deep_tiff(colour, compression="zlib", predictor=True),
    }
    planes = deep_tiff(np.moveaxis(colour, 2, 0), planarconfig="separate")
    with pytest.warns(UserWarning, match="Skipped 1.*planes"):
        write(files | {"planes.tif": planes})
    assert json.loads((tmp_path / "out" / "manifest.json").read_text())["schema"]["bits"] == 16
    batch = next(records.load(tmp_path / "out", 8, image_size=(12, 16)).as_numpy_iterator())
    for name, pixels in zip(batch["image_name"], batch["image"], strict=True):
        right = grey.repeat(3, 2) if name.startswith(b"grey") else colour
        np.testing.assert_array_equal(np.rint(pixels * 257), right, err_msg=name.decode())
    with pytest.warns(UserWarning, match="Skipped 1"):
        rows = write({}, size=8)[1]
    for name in ("grey.png", "colour.png"):
        small = tf.io.decode_png(rows[name]["image"], dtype=tf.uint16).numpy()
        assert small.shape[:2] == (6, 8)
        assert abs(small.mean() - colour.mean()) < 200 and len(np.unique(small)) > 40
    with pytest.raises(ValueError, match="16 bits, and transform takes 8"):
        write({}, transform=ImageOps.mirror)


def test_a_transform(write, tmp_path):
    files = {"a.jpg": encoded(CAT, "JPEG")}
    for transform in (ImageOps.mirror, lambda image: np.asarray(image)[:, ::-1]):
        assert_looks_like(write(files, transform=transform)[1]["a.jpg"], ImageOps.mirror(CAT))
    with pytest.raises(ZeroDivisionError, match="failed on .*a.jpg"):
        write(files, transform=lambda image: 1 / 0)
    with pytest.raises(TypeError, match="uint8.*a.jpg"):
        write(files, transform=lambda image: np.asarray(image) / 255)
    assert records.verify(tmp_path / "out") == 1


@pytest.mark.parametrize("size", [None, 16])
def test_damaged_and_huge_photos_are_skipped_by_name(write, tmp_path, size):
    jpeg, png = encoded(CAT, "JPEG"), encoded(CAT, "PNG")
    bad = {
        "cut.jpg": (jpeg[:1500], "damaged"),
        "cut then closed.jpg": (jpeg[:1500] + b"\xff\xd9", "damaged"),
        "cut.png": (png[:5000], "damaged"),
        "empty.jpg": (b"", "empty"),
        "page.jpg": (b"<html>Not found</html>", "not an image"),
        "moving.gif": (encoded(CAT, "GIF", save_all=True, append_images=[GREY.copy()]), "frames"),
        "pages.tif": (encoded(CAT, "TIFF", save_all=True, append_images=[GREY.copy()]), "pages"),
        "raw.nef": (encoded(CAT, "TIFF"), "save it as"),
        "huge.png": (encoded(Image.new("1", (200, 200)), "PNG"), "max_pixels"),
    }
    files = {"good.jpg": jpeg} | {name: data for name, (data, _) in bad.items()}
    with pytest.warns(UserWarning, match="Skipped 9.*cut.jpg"):
        report, rows = write(files, size=size, max_pixels=10_000, max_skipped=9)
    assert list(rows) == ["good.jpg"]
    assert report.skipped["name"].tolist() == sorted(bad)
    assert all(bad[name][1] in reason for name, reason in report.skipped.to_numpy())
    manifest = json.loads((tmp_path / "out" / "manifest.json").read_text())
    assert manifest["schema"]["bits"] == 8
    assert manifest["schema"]["skipped"] == report.skipped.to_dict("records")


@pytest.mark.filterwarnings("ignore:Skipped")
def test_whatever_is_stored_from_corrupted_jpegs_decodes_in_tensorflow(write):
    rng, files = np.random.default_rng(0), {}
    for i in range(300):
        data = bytearray(encoded(CAT, "JPEG", progressive=i % 2))
        data[rng.integers(len(data))] = rng.choice([0, 255, rng.integers(256)])
        files[f"{i}.jpg"] = bytes(data)
    report, rows = write(files, size=None, max_pixels=100_000, max_skipped=300)
    assert len(rows) + len(report.skipped) == 300
    assert 0 < len(rows) < 300
    for row in rows.values():
        assert tf.io.decode_image(row["image"], channels=3).shape == (
            row["height"],
            row["width"],
            3,
        )


def labels_of(report, rows):
    def named(label):
        numbers = np.flatnonzero(label) if np.ndim(label) else [label]
        return "+".join(report.classes[number] for number in numbers)

    return {name: named(row["label"]) for name, row in rows.items()}


def test_labels_from_subfolders(write):
    with pytest.warns(UserWarning, match=r"stray.png \(no label"):
        report, rows = write(["10/a.png", "2/a.png", "2/b.png", "stray.png"])
    assert report.classes == ["2", "10"]
    assert labels_of(report, rows) == {"10/a.png": "10", "2/a.png": "2", "2/b.png": "2"}


@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        ("image,label\n01.png,cat\n02.png,dog\n03.png,cat\n", {}, ["cat", "dog", "cat"]),
        ("kind;id\npolar bear;01\nred fox;02\nowl;03\n", {}, ["polar bear", "red fox", "owl"]),
        ("path,label,size\nd\\x\\01.png,a,5\n./x/02.png,b,6\n03.PNG,c,7\n", {}, ["a", "b", "c"]),
        ("image,labels\n01,rust scab\n02,scab\n03,rust\n", {}, ["rust+scab", "scab", "rust"]),
        ("image,label\n01,a b\n02,b\n03,a\n", {}, ["a+b", "b", "a"]),
        ("image,label\n01,a b\n02,b\n03,a\n", {"multi_label": False}, ["a b", "b", "a"]),
        ("image,label\n01,a\n01,b\n02,b\n03,a\n", {"multi_label": True}, ["a+b", "b", "a"]),
        ("id,rust,scab\n01,1,1\n02,0,1\n03,0,0\n", {}, ["rust+scab", "scab", ""]),
        ("id,a,b\n01,1,0\n02,0,1\n03,1,0\n", {"multi_label": False}, ["a", "b", "a"]),
        ("id,site,ill\n01,p,0\n02,q,1\n03,p,1\n", {"label_columns": ["ill"]}, ["0", "1", "1"]),
        ("n,image,label\n03,01.png,a\n01,02.png,b\n02,03.png,c\n", {}, ["a", "b", "c"]),
        (pd.DataFrame({"y": [3, 1, 3], "file": ["01", "02", "03"]}), {}, ["3", "1", "3"]),
    ],
)
def test_labels_from_a_table(write, table, options, expected):
    names = ["x/01.png", "x/02.png", "x/03.png"]
    assert labels_of(*write(names, table, **options)) == dict(zip(names, expected, strict=True))


def test_photos_and_labels_that_do_not_pair_up_are_reported(write):
    names = ["e\u0301.png", "blank.png", "unlisted.png", "torn.png", "p/x.png", "q/x.png"]
    table = "image,label\né.png,a\nblank.png,\nghost.png,a\ntorn.png,a\ntorn.png,b\nx.png,a\n"
    with pytest.warns(UserWarning, match="Skipped 7"):
        report, rows = write(names, table)
    reasons = dict(report.skipped.to_numpy())
    assert len(rows) == 1
    assert reasons["blank.png"] == reasons["unlisted.png"] == reasons["p/x.png"] == "no label"
    assert reasons["ghost.png"] == "label without a photo"
    assert "disagree" in reasons["torn.png"]
    assert "fits 2 photos" in reasons["x.png"]


@pytest.mark.parametrize(
    ("names", "table", "options", "cause"),
    [
        (["a.png", "b.png"], "id,label\na,bear\nb,polar bear\n", {}, "multi_label="),
        (["a.png"], "id,site,kind\na,p,q\n", {}, "label_columns="),
        (["a.png"], "id,label\nz,cat\n", {}, "names any of the photos"),
        (["train/cat/a.png", "test/cat/a.png"], None, {}, "splits"),
        (["a.png", "b.png"], "a.png,cat\nb.png,dog\n", {}, "no header"),
        (["0.png", "1.png"], "row,id,label\n0,1,a\n1,0,b\n", {}, "could name the photos"),
        (["a.png"], None, {"folds": 2}, "too few"),
        (["a.png"], None, {"size": 0}, "size must be"),
        (["notes.txt"], None, {}, "no photos"),
    ],
)
def test_what_cannot_be_settled_is_an_error(write, tmp_path, names, table, options, cause):
    with pytest.raises(ValueError, match=cause):
        write(names, table, **options)
    assert not (tmp_path / "out").exists()


def test_folds_are_stratified_shuffled_and_repeatable(write, tmp_path):
    names = [
        f"{c}/{i}.png" for c, count in {"a": 61, "b": 22, "c": 3}.items() for i in range(count)
    ]
    report, rows = write(names, folds=5)
    counted = pd.crosstab([n[0] for n in rows], np.array([row["fold"] for row in rows.values()]))
    assert counted.to_numpy().tolist() == report.balance.iloc[:-1].to_numpy().tolist()
    assert (np.ptp(report.balance.to_numpy(), axis=1) <= 1).all()
    loaded = next(iter(records.load(tmp_path / "out", 99, folds=[1, 3])))["image_name"].numpy()
    assert set(loaded) == {n.encode() for n in rows if rows[n]["fold"] in (1, 3)}
    first = [name[0] for name in rows if rows[name]["fold"] == 0]
    assert first not in (sorted(first), sorted(first, reverse=True))
    assert list(write(names, folds=5)[1]) == list(rows) != list(write(names, folds=5, seed=1)[1])
    with pytest.raises(ValueError, match="folds must be among"):
        records.load(tmp_path / "out", 1, folds=[5])


def test_multi_label_folds_are_balanced(write):
    flags = np.random.default_rng(0).random((400, 5)) < [0.5, 0.3, 0.1, 0.05, 0.02]
    table = pd.DataFrame(flags, columns=list("abcde")).assign(
        image=[f"{i}.png" for i in range(400)]
    )
    report, rows = write(table["image"].tolist(), table, folds=4)
    counts = np.array([sum(r["label"] for r in rows.values() if r["fold"] == f) for f in range(4)])
    assert counts.T.tolist() == report.balance.iloc[:-1].to_numpy().tolist()
    assert np.ptp(report.balance.to_numpy(), axis=1).max() <= 2


@pytest.mark.parametrize("size", [None, 20])
def test_copies_that_differ_only_in_metadata_share_a_fold(write, size):
    turned = Image.Exif()
    turned[0x0112] = 6
    files = {}
    for n in range(6):
        photo = CAT.rotate(10 * n)
        jpeg = encoded(photo, "JPEG")
        files |= {
            f"{n}.jpg": jpeg,
            f"{n} rated.jpg": encoded(photo, "JPEG", comment="five stars") + b"a trailer",
            f"{n} odd.jpg": jpeg.replace(b"\xff\xdb", b"junk\xff\xdb", 1),
            f"{n} turned.jpg": encoded(photo, "JPEG", exif=turned),
        }
    report, rows = write(files, size=size, folds=3)
    assert report.duplicates == [[f"{n} odd.jpg", f"{n} rated.jpg", f"{n}.jpg"] for n in range(6)]
    assert len({(name[0], row["fold"]) for name, row in rows.items()}) == 6
    assert report.balance.iloc[-1].tolist() == [8, 8, 8]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such names and links")
def test_a_name_that_is_not_unicode_and_links_that_lead_nowhere(write, tmp_path):
    folder = fill(tmp_path / "in[1]", ["a/caf\udce9.png"])
    (folder / "a" / "loop").symlink_to(folder)
    (folder / "a" / "<b>.png").symlink_to("absent")
    with pytest.warns(UserWarning, match="cannot be opened"):
        report, rows = write([], class_level=1)
    assert list(rows) == ["a/caf\\xe9.png"]
    assert "&lt;b&gt;.png" in report._repr_html_()
