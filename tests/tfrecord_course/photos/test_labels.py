"""Folders and tables as people bring them: the right labels, or an error that names the cause."""

import base64
import io
import json
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tfrecord_course import photos, records

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:.*has no name")

PETS = ["cat/1.jpg", "cat/2.jpg", "dog/1.jpg", "dog/2.jpg"]
FOUR = ["0.jpg", "1.jpg", "2.jpg", "3.jpg"]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Image.Image):
        content.save(path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def noise(seed, side=8):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (side, side, 3), np.uint8))


def stored(folder="out"):
    rows = map(records.decode, records.read(folder))
    return {row["image_name"][0].decode(): row for row in rows}


def schema(folder="out"):
    return json.loads(Path(folder, "manifest.json").read_text())["schema"]


def write(names, table=None, **options):
    for seed, name in enumerate(names):
        put(f"in/{name}", noise(seed))
    labels = put("labels.csv", table) if isinstance(table, str) else table
    return photos.write_photos("in", "out", labels, **options)


def labelled(names, table=None, **options):
    """Each stored photo's classes, joined by +, in the order of `names`."""
    classes, rows = write(names, table, **options).classes, stored()
    labels = [rows[name]["label"] for name in names if name in rows]
    numbers = map(np.flatnonzero, labels) if schema()["features"]["label"]["shape"] else labels
    return ["+".join(classes[number] for number in row) for row in numbers]


def column(cells, header="label"):
    return pd.DataFrame({"image": FOUR[: len(cells)], header: cells})


@pytest.mark.parametrize("wrapper", ["", "archive/", "a/b/"])
@pytest.mark.parametrize("splits", [("seg_train", "seg_test"), ("학습", "검증"), ("1", "2")])
def test_splits_of_any_name_are_refused_until_an_option_settles_them(wrapper, splits):
    names = [f"{wrapper}{split}/{pet}" for split in splits for pet in PETS]
    with pytest.raises(ValueError, match=f"{splits[0]}.*'cat', 'dog'.*class_level"):
        write(names)
    right = ["cat", "cat", "dog", "dog"] * 2
    assert labelled(names, class_level=2 + wrapper.count("/")) == right
    assert labelled(names, classes=["dog", "cat"]) == right


@pytest.mark.parametrize("form", ["Pets/{}/{}", "x/x/{}/{}", "train/{}/{}", "{}/images/{}"])
def test_a_folder_that_all_photos_share_is_no_class(form):
    names = [form.format(*pet.split("/")) for pet in PETS]
    assert labelled(names) == ["cat", "cat", "dog", "dog"]


@pytest.mark.parametrize(
    ("names", "cause", "options", "classes"),
    [
        (["fit/cat/1.jpg", "fit/dog/1.jpg", "new/1.jpg"], "'cat'", {"class_level": 1}, "fit new"),
        (["mon/cat/1.jpg", "tue/dog/1.jpg"], "'cat', 'dog'", {"class_level": 2}, "cat dog"),
        (["cat/1.jpg", "cat/old/2.jpg", "dog/1.jpg"], "'old'", {"class_level": 1}, "cat dog"),
        (["train/1.jpg", "test/2.jpg", "more/3.jpg"], "may be splits", {"class_level": 0}, ""),
        (["images/1.jpg", "images/2.jpg"], "wrapper", {"class_level": 0}, ""),
        (["a_b/1.jpg", "A B/2.jpg"], "only in spelling", {"classes": ["a_b", "A B"]}, "a_b A B"),
    ],
)
def test_doubtful_folders_are_refused_until_an_option_settles_them(names, cause, options, classes):
    with pytest.raises(ValueError, match=f"{cause}.*{min(options)}"):
        write(names)
    assert not Path("out").exists()
    assert " ".join(write(names, **options).classes) == classes


def mask(seed, side):
    return noise(seed, side).convert("L").point(lambda value: value // 128)


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("size", [None, 12])
def test_masks_beside_their_photos_are_no_class(suffix, size):
    for number in range(4):
        put(f"in/images/{number}.{suffix}", noise(number, 16))
        put(f"in/truth/{number}.png", mask(number, 16))
    put("in/images/without a mask.jpg", noise(9, 16))
    with pytest.raises(ValueError, match=f"'truth/0.png'.*'images/0.{suffix}'.*class_level"):
        write([], size=size)
    assert not Path("out").exists()
    assert write([], size=size, class_level=1).classes == ["images", "truth"]


@pytest.mark.parametrize(
    ("name", "picture", "side"), [("{}", noise, 16), ("{}", mask, 20), ("drawn {}", mask, 16)]
)
def test_classes_may_share_their_files_names_or_have_few_values(name, picture, side):
    for number in range(4):
        put(f"in/cat/{number}.png", noise(number, 16))
        put(f"in/dog/{name.format(number)}.png", picture(number + 4, side))
    assert write([]).classes == ["cat", "dog"]


def test_plain_and_doubled_folders_raise_no_doubt():
    put("in/README.txt", "Pets, version 1.2.3.4, from 2024-01-02 10:20:30.")
    put("in/about.json", '{"title": "Pets", "id": 1}')
    assert labelled(["cat/cat/1.jpg", "dog/1.jpg"]) == ["cat", "dog"]
    assert write([], class_level=0).classes == []


def test_a_folder_without_photos_is_no_class_but_one_of_damaged_photos_is():
    put("in/about/licence.pdf", "%PDF")
    put("in/code/deep/train.py", "print()")
    put("in/bird/cut.jpg", b"")
    with pytest.warns(UserWarning, match="Skipped 1.*cut.jpg"):
        assert write(PETS).classes == ["bird", "cat", "dog"]


def test_classes_fixes_the_numbers():
    assert write(PETS, classes=["dog", "bird", "cat"]).classes == ["dog", "bird", "cat"]
    assert [stored()[name]["label"][0] for name in PETS] == [2, 2, 0, 0]
    with pytest.raises(ValueError, match="labelled 'dog'.*only 'cat'"):
        write(PETS, classes=["cat"])


def test_classes_orders_numbers_and_columns_of_flags():
    write(FOUR, column([7, 2, 2, 0]), classes=range(10))
    assert [stored()[name]["label"][0] for name in FOUR] == [7, 2, 2, 0]
    write(FOUR, "id,a,b\n0,1,0\n1,1,1\n2,0,0\n3,0,1\n", classes=["b", "c", "a"])
    assert stored()["0.jpg"]["label"].tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"classes": "cat"}, "must be a list"),
        ({"classes": {"cat", "dog"}}, "in the order"),
        ({"classes": ["cat", "cat"]}, "each class once"),
        ({"class_level": 3}, "that many folders deep"),
        ({"groups": "patient"}, "need a table"),
        ({"table": "id,label\ncat/1,a\n", "groups": "patient"}, "the columns are"),
        ({"table": "id,label\ncat/1,a\n", "name_column": ["id"]}, "one column"),
        ({"table": "id,label\ncat/1,a\n", "class_level": 1}, "leave out labels"),
        ({"label_separator": ""}, "some text"),
        ({"masks": "yes"}, "True or False"),
        ({"max_skipped": 0.5}, "whole number"),
    ],
)
def test_options_that_make_no_sense(options, cause):
    with pytest.raises(ValueError, match=cause):
        write(PETS, **options)


@pytest.mark.parametrize("index_name", [None, "row"])
@pytest.mark.parametrize("lost", [None, 0, 20])
@pytest.mark.parametrize("shuffled", [False, True])
def test_row_numbers_never_pass_for_names(index_name, lost, shuffled):
    ids = np.random.default_rng(0).permutation(20) + 1
    table = pd.DataFrame({"id": ids, "label": np.where(ids % 2, "odd", "even")})
    table = (table.sort_values("id") if shuffled else table).rename_axis(index_name).to_csv()
    names = [f"{n}.jpg" for n in range(21) if n != lost]
    with pytest.raises(ValueError, match="name_column="):
        write(names, table)
    with pytest.warns(UserWarning, match="Skipped") if lost != 0 else warnings.catch_warnings():
        found = labelled(names, table, name_column="id")
    assert found == ["odd" if n % 2 else "even" for n in range(1, 21) if n != lost]


@pytest.mark.parametrize(
    "table",
    [
        ",id,label\n0,img_3,a\n1,img_2,a\n2,img_1,b\n3,img_0,b\n",
        "row,id,label\n0,3,a\n1,3,a\n2,2,b\n3,2,b\n",
    ],
)
def test_numbers_that_fit_better_than_the_real_names_are_refused(table):
    with pytest.raises(ValueError, match="'id' fits .*name_column="):
        write(FOUR, table)


@pytest.mark.parametrize(
    "table",
    [
        ",file,kind\n0,3.jpg,b\n1,2.jpg,b\n2,1.jpg,a\n3,0.jpg,a\n",
        "id,label\n0,a\n1,a\n2,b\n3,b\n",
        "file,kind,\n0.jpg,a,\n1.jpg,a,\n2.jpg,b,\n3.jpg,b,\n",
        pd.DataFrame({"kind": list("aabb")}, index=FOUR),
        pd.DataFrame({"id": [3, 2, 1, 0], "kind": list("bbaa")}).set_index("id"),
        pd.DataFrame({"id": [3, 2, 1, 0], "kind": pd.Categorical(list("bbaa"))}),
        "file,label\nin/0.jpg,a\nin/1.jpg,a\nin/2.jpg,b\nin/3.jpg,b\n",
        pd.DataFrame({"id": [3.0, 2.0, 1.0, 0.0], "kind": list("bbaa")}),
        pd.DataFrame({"file": [*FOUR, "file"], "label": [*"aabb", "label"]}),
        pd.DataFrame({"file": FOUR, "mark": ["x", "", "x", ""], "label": list("aabb")}),
    ],
    ids=range(10),
)
def test_names_that_the_structure_shows(table):
    assert labelled(FOUR, table) == list("aabb")


def test_rows_of_another_folder_label_nothing():
    with pytest.warns(UserWarning, match="Skipped 3"):
        table = "file,label\nin/0.jpg,a\ntest/0.jpg,b\ntest/1.jpg,b\n"
        assert labelled(FOUR[:2], table, multi_label=True) == ["a"]
    with pytest.raises(ValueError, match="several folders"):
        write(FOUR[:2], "file,label\ntrain/0.jpg,a\ntest/1.jpg,b\n")
    Path("test").mkdir()
    with pytest.raises(ValueError, match="another folder, 'test/'"):
        write(FOUR[:2], "file,label\ntest/0.jpg,a\ntest/1.jpg,b\n")


@pytest.mark.parametrize("separator", [",", ", ", "|", " | ", ";", "/", "+", "&", "、", "\n", "::"])
def test_any_separator_is_found(separator):
    table = column([f"polar bear{separator}sea_lion", "polar bear", "sea_lion", "t-shirt"])
    right = ["polar bear+sea_lion", "polar bear", "sea_lion", "t-shirt"]
    assert labelled(FOUR, table) == labelled(FOUR, table, multi_label=True) == right
    assert labelled(FOUR, table, multi_label=False) == list(table["label"])


@pytest.mark.parametrize("form", [list, tuple, np.array, json.dumps, repr])
def test_lists_in_cells(form):
    cells = [form(cell) for cell in (["polar bear", "owl"], ["owl"], [], ["a, b"])]
    assert labelled(FOUR, column(cells)) == ["owl+polar bear", "owl", "", "a, b"]


@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        (["a|b", "c|d"], "|"),
        (["a|b", "b|c"], "|"),
        (["a b", "b c"], " "),
        (["a and b", "a", "b"], " and "),
        (["a|b", "a;b", "a", "b"], "|"),
    ],
)
def test_a_separator_that_is_not_proven_is_refused(cells, separator):
    names = FOUR[: len(cells)]
    with pytest.raises(ValueError, match="label_separator="):
        write(names, column(cells))
    assert labelled(names, column(cells), label_separator=separator)[0] == "a+b"


@pytest.mark.parametrize(
    "cells",
    [
        ["Apple___scab", "Apple___healthy", "Corn___healthy", "Corn___healthy"],
        ["t-shirt", "shirt", "ankle boot", "shirt"],
        ["non_cancer", "cancer", "cancer", "cancer"],
        ["고양이", "बिल्ली", "A+", "A+"],
        ["1", "2", "3", "1"],
        ["23", "-1", "67", "23"],
        ["a-b", "a", "b", "b_c"],
    ],
)
def test_names_with_marks_in_them_stay_whole(cells):
    assert labelled(FOUR, column(cells)) == cells


def test_spaces_that_may_be_part_of_a_name_are_refused():
    bears = column(["polar bear", "brown bear"], "labels")
    with pytest.raises(ValueError, match="'brown bear' could be one label or several"):
        write(FOUR[:2], bears)
    assert labelled(FOUR[:2], bears, classes=bears["labels"]) == ["polar bear", "brown bear"]
    rows = "id,label\n0,polar bear\n0,owl\n1,owl\n"
    assert labelled(FOUR[:2], rows, multi_label=True) == ["owl+polar bear", "owl"]


@pytest.mark.parametrize(
    "cells",
    [
        [0.5, 1.25, 10.5, -3.0],
        [0.5, 0.5, 1, 1],
        ["(1, 2, 30, 40)", "(5, 6, 70, 80)"],
        [[0.1, 0.2, 0.3, 0.4]],
        ['[{"x": 1, "y": 2, "width": 3, "height": 4}]', "[]"],
        ["[0, 1, 0]", "[1, 0, 0]"],
    ],
)
def test_what_is_not_a_class_is_refused(cells):
    with pytest.raises(ValueError, match="'target' holds.*only classes"):
        write(FOUR[: len(cells)], column(cells, "target"))


@pytest.mark.parametrize("cells", [[0.5, 0.5, 1.0, 1.0], ["a", "NA", "?", "a"], list("a+a-")])
def test_what_may_not_be_a_class_is_refused_until_classes_lists_it(cells):
    table = column(cells, "target")
    with pytest.raises(ValueError, match="'target'.*classes="):
        write(FOUR, table)
    assert labelled(FOUR, table, classes=table["target"].unique()) == list(map(str, cells))


def test_the_notes_say_when_a_number_is_not_its_label():
    assert "position" in write(FOUR, column([1, 2, 2, 7])).notes[0]
    assert write(FOUR, column([0, 1, 1, 0])).notes == []


def test_captions_are_refused():
    names = [f"{n}.jpg" for n in range(12)]
    with pytest.raises(ValueError, match="few rows share"):
        write(names, pd.DataFrame({"file": names, "note": list("abcdefghijkl")}))


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("id,a,b,held\n0,1,0,True\n1,1,1,False\n2,1,0,False\n3,0,1,True\n", "'held' may be"),
        ("id,a,b,held\n0,1,0,1\n1,0,1,0\n2,1,0,0\n3,0,1,1\n", "'held' may be"),
        ("id,a,b\n0,1,\n1,0,1\n2,,0\n3,1,1\n", "blanks in 2 row"),
        ("id,target,tank\n0,1,0\n1,0,1\n2,0,0\n3,1,0\n", "'tank' too"),
        ("file,label,second\n0.jpg,a,b\n1.jpg,b,\n", "'second' too"),
        ("id,label\n0,1 2 30 40\n1,5 6 70 80\n", "'1 2 30 40' could be"),
        ("id;target\n0;0,5\n1;1,25\n2;10,5\n3;3\n", "'0,5' could be one label or several"),
    ],
)
def test_doubtful_tables_are_refused(table, cause):
    with pytest.raises(ValueError, match=cause):
        write(FOUR, table)


def test_a_table_of_splits_for_folders_of_classes_is_refused():
    with pytest.raises(ValueError, match="'part' sorts the photos one way"):
        write(PETS, pd.DataFrame({"file": PETS, "part": list("abab")}))


def test_the_report_names_unused_columns_and_files():
    others = ["0.xml", "boxes.mat", "labels/1.txt"]
    for name in others:
        put(f"in/{name}", "0 0.5 0.5 0.2 0.2")
    report = write(FOUR[:2], column(["cat", "dog"], "class").assign(xmin=1, ymin=2))
    assert (report.unused_columns, report.unused_files) == (["xmin", "ymin"], others)
    assert all(name in repr(report) for name in ["xmin", "ymin", *others])


def test_skipping_more_than_five_photos_and_a_tenth_is_an_error():
    names = [f"{n}.jpg" for n in range(70)]
    table = pd.DataFrame({"file": names, "label": ["a", "b"] * 35})
    with pytest.raises(ValueError, match="6 of the 8 photos.*max_skipped=.*\n'2.jpg'.*: no label"):
        write(names[:8], table[:2])
    assert not Path("out").exists()
    with pytest.warns(UserWarning, match="Skipped 5"):
        assert write([], table[:3]).records == 3
    with pytest.warns(UserWarning, match="Skipped 7"):
        assert write(names, table[:63]).records == 63
    put("in/0.jpg", b"")
    with pytest.raises(ValueError, match="8 of the 70 photos.*\n'0.jpg': empty file"):
        write([], table[:63])
    assert len(stored()) == 63
    with pytest.warns(UserWarning, match="Skipped 8"):
        assert write([], table[:63], max_skipped=8).records == 62


def test_the_table_and_the_output_may_be_inside_the_folder():
    write(FOUR[:1])
    table = put("in/labels.csv", "id,label\n0.jpg,a\n")
    for _ in range(2):
        assert photos.write_photos("in", "in/records", table).records == 1


def test_identical_photos_with_different_labels_are_all_left_out():
    put("in/cat/copy.jpg", noise(0))
    put("in/dog/copy.jpg", Path("in/cat/copy.jpg").read_bytes() + b"a trailer")
    with pytest.warns(UserWarning, match="Skipped 3.*identical to dog/copy.jpg"):
        report = write(PETS)
    assert list(report.skipped["name"]) == ["cat/1.jpg", "cat/copy.jpg", "dog/copy.jpg"]
    assert (sorted(stored()), report.duplicates) == (PETS[1:], [])


def test_a_group_stays_in_one_fold_and_copies_join_groups():
    names = [f"{n}.jpg" for n in range(24)]
    put("in/copy.jpg", noise(0))
    rows = [(name, f"p{n // 3}", "ab"[n % 2]) for n, name in enumerate(names)]
    table = pd.DataFrame([*rows, ("copy.jpg", "p7", "a")], columns=["file", "patient", "kind"])
    for seed in range(3):
        write(names, table, folds=3, groups="patient", seed=seed)
        folds = table["file"].map({name: row["fold"][0] for name, row in stored().items()})
        assert folds.groupby(table["patient"].replace("p7", "p0")).nunique().max() == 1
        assert folds.nunique() == 3
    with pytest.raises(ValueError, match=r"7 group\(s\) can be used, too few for 8"):
        write(names, table, folds=8, groups="patient")
    with pytest.raises(ValueError, match="no group for '0.jpg'"):
        write(names, table.replace("p0", ""), groups="patient")


def test_the_report_shows_photos_beside_their_labels():
    for number, colour in enumerate(["red"] * 3 + ["blue"]):
        put(f"in/{number}.jpg", Image.new("RGB", (300 + number, 200), colour))
    report = write([], column(['"red"'] * 3 + ["<blue"]))
    shown = re.findall(r'base64,([^"]*)" alt="[^"]+"[^>]*><b>(.*?)</b>', report._repr_html_())
    pixels = [Image.open(io.BytesIO(base64.b64decode(d))).getpixel((0, 0)) for d, _ in shown]
    found = [(np.argmax(pixel), label) for pixel, (_, label) in zip(pixels, shown, strict=True)]
    assert found == [(0, "&quot;red&quot;")] * 3 + [(2, "&lt;blue")]


def test_the_report_shows_whole_names_beside_its_bars():
    long = "a class whose name goes on and on, number "
    cells = [f"{long}1", f"{long}2", "<猫>", "<猫>"]
    page = write(FOUR, column(cells), multi_label=False)._repr_html_()
    bars = re.findall(r'>([^<]+)</span><span><span [^>]*width:(\d+)%"></span> (\d+)', page)
    assert bars == [("&lt;猫&gt;", "80", "2"), (cells[0], "40", "1"), (cells[1], "40", "1")]


def train(table=None, **options):
    """Write a training set of a bird, a cat and a dog, beside "out"."""
    for seed, name in enumerate(["bird/a.jpg", "cat/b.jpg", "dog/c.jpg"], 100):
        put(f"training photos/{name}", noise(seed))
    photos.write_photos("training photos", "train", table and put("train.csv", table), **options)


SEVERAL = "file,label\na.jpg,bird\nb.jpg,cat\nc.jpg,cat|dog\n"


def test_like_keeps_the_numbers_of_a_set_that_lacks_a_class():
    train()
    with pytest.raises(ValueError, match=r"'cat', 'dog'.*'bird'.*like='.*train'.*like=False"):
        write(PETS)
    assert not Path("out").exists()
    assert write(PETS, like=False).classes == ["cat", "dog"]
    assert write(PETS, like="train").classes == ["bird", "cat", "dog"]
    assert [stored()[name]["label"].tolist() for name in PETS] == [[1], [1], [2], [2]]
    assert schema()["features"] == schema("train")["features"]


@pytest.mark.parametrize(
    ("table", "right"),
    [
        (None, ["cat", "cat", "dog", "dog"]),
        ("file,label\ncat/1,cat\ncat/2,cat\ndog/1,dog\ndog/2,dog\n", ["cat", "cat", "dog", "dog"]),
        (
            "file,label\ncat/1,bird dog\ncat/2,cat\ndog/1,cat\ndog/2,cat\n",
            ["bird+dog", *["cat"] * 3],
        ),
        (pd.DataFrame({"f": PETS, "note": "x", "dog": 1, "cat": 0, "bird": 1}), ["bird+dog"] * 4),
    ],
    ids=range(4),
)
def test_like_keeps_several_labels_for_each_photo(table, right):
    train(SEVERAL, label_separator="|")
    assert labelled(PETS, table, like="train") == right
    assert schema()["features"]["label"]["shape"] == [3]


def test_the_same_classes_in_another_shape_are_refused_beside_each_other():
    train(SEVERAL, label_separator="|")
    with pytest.raises(ValueError, match="one for each.*any number for each.*like="):
        write([*PETS, "bird/1.jpg"])


def test_other_classes_and_the_output_that_is_replaced_are_no_obstacle():
    train()
    assert write(["ant/1.jpg", "bee/1.jpg"]).classes == ["ant", "bee"]
    put("in/fly/1.jpg", noise(9))
    assert write([]).classes == ["ant", "bee", "fly"]


def test_like_gives_a_flat_folder_the_classes_and_no_label():
    train(SEVERAL, label_separator="|")
    assert write(FOUR, like="train").classes == ["bird", "cat", "dog"]
    assert "label" not in schema()["features"] | stored()["0.jpg"]
    photos.write_photos("training photos", "third", like="out")
    assert schema("third")["features"] == schema("train")["features"]


@pytest.mark.parametrize(
    ("names", "options", "cause"),
    [
        (["cat/1.jpg", "fox/2.jpg"], {}, "'fox/2.jpg': labelled 'fox'.*like='train'"),
        (["unsorted/1.jpg"], {}, "'unsorted/1.jpg'.*class_level=0"),
        (FOUR[:2], {"table": "id,label\n0,cat\n1,cat|dog\n"}, "'1.jpg': labelled 'cat.dog'"),
        (FOUR[:2], {"table": "f,bird,cat,dog,fox\n0.jpg,1,0,0,0\n1.jpg,0,0,0,1\n"}, "'1.jpg'.*fox"),
        (PETS, {"classes": ["cat", "dog"]}, "Leave out classes"),
        (PETS, {"multi_label": True}, "Leave out classes"),
    ],
)
def test_what_does_not_fit_like_is_refused(names, options, cause):
    train()
    with pytest.raises(ValueError, match=cause):
        write(names, like="train", **options)
