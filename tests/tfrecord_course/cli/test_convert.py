"""tfrecord-course convert."""

import gzip
import inspect
import json
import wave

import pandas as pd
import pytest
from PIL import Image

from tfrecord_course import cli, photos, records, tables
from tfrecord_course.cli import _convert


@pytest.fixture
def convert(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return cli.main(["convert", *arguments, "--out", "out"]), *capsys.readouterr()

    return run


@pytest.fixture
def pets(tmp_path):
    for number, name in enumerate(["cat/a.JPG", "cat/b.jpg", "dog/c.jpg", "dog/d.jpg"]):
        (tmp_path / "pets" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (600, 8), (200, 40 * number, 0)).save(tmp_path / "pets" / name)
    return tmp_path / "pets"


def schema(folder):
    return json.loads((folder / "out/manifest.json").read_text())["schema"]


@pytest.mark.parametrize("sources", [["in"], ["in/*.csv*"], ["in/a.csv", "in/b.csv.gz"]])
def test_several_tables(convert, tmp_path, sources):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.csv").write_text("name,mass\nAda,3750\nBo,3800\n")
    (tmp_path / "in/b.csv.gz").write_bytes(gzip.compress(b"name,mass\nCy,4100\n"))
    status, out, err = convert(*sources, "--compression", "gzip", "--shard-bytes", "1")
    assert (status, err) == (0, "")
    assert out.startswith("3 record(s) written to out, in 3 file(s)")
    assert tables.read_back("out")["mass"].tolist() == [3750, 3800, 4100]
    assert records.describe("out").compression == "GZIP"


def test_a_refusal_names_the_flag_that_settles_it(convert, tmp_path):
    (tmp_path / "a.csv").write_text("day,kg,id\n01/02/2024,-999,1\n03/04/2024,5,2\n")
    status, out, err = convert("a.csv")
    assert (status, out, "--day-first" in err) == (2, "", True)
    assert not (tmp_path / "out").exists()
    assert convert("a.csv", "--no-day-first", "--missing", "-999", "--text", "id")[0] == 0
    day, kg, name = tables.read_back("out").iloc[0]
    assert (day, pd.isna(kg), name) == (pd.Timestamp(2024, 1, 2), True, "1")
    assert convert("a.csv", "--text")[0] == 0
    assert tables.read_back("out").iloc[0].tolist() == ["01/02/2024", "-999", "1"]


def test_no_control_character_is_shown(convert, tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps({"a\x1b[2J": 1}))
    status, out, err = convert("a.jsonl")
    assert (status, err, r"a\x1b[2J" in out) == (0, "", True)
    assert out.replace("\n", "").isprintable()


def test_a_test_set_follows_its_training_set(convert, tmp_path):
    tables.write_table(pd.DataFrame({"zip": ["01234"]}), "train")
    (tmp_path / "test.csv").write_text("zip\n90210\n")
    status, _, err = convert("test.csv")
    assert (status, "--like" in err, "--no-like" in err) == (2, True, True)
    for flags, value in [(["--like", "train"], "90210"), (["--no-like"], 90210)]:
        assert convert("test.csv", *flags)[0] == 0
        assert tables.read_back("out")["zip"][0] == value


def test_a_folder_of_sound_files_is_called_that(convert, tmp_path):
    (tmp_path / "clips/yes").mkdir(parents=True)
    for name in "ab":
        with wave.open(f"clips/yes/{name}.wav", "wb") as clip:
            clip.setparams((1, 2, 8000, 0, "NONE", ""))
            clip.writeframes(bytes(200))
    status, _, err = convert("clips")
    assert (status, "a.wav: This is a sound file" in err, "UTF" in err) == (2, True, False)


@pytest.mark.parametrize(("flags", "width"), [([], 512), (["--size", "0", "--folds", "2"], 600)])
def test_photos_in_subfolders(convert, pets, flags, width):
    status, out, _ = convert("pets", *flags)
    assert (status, out.startswith("4 photo(s) written to out\n")) == (0, True)
    assert schema(pets.parent)["classes"] == ["cat", "dog"]
    assert records.describe("out").features["width"].max_value == width


@pytest.mark.filterwarnings("error")
def test_photos_get_an_earlier_sets_classes_and_a_skipped_one_is_named(convert, pets):
    photos.write_photos(pets, "train", classes=["bird", "cat", "dog"])
    (pets / "cat/cut.jpg").write_bytes(b"")
    status, out, _ = convert("pets", "--like", "train")
    assert (status, "cut.jpg" in out) == (0, True)
    assert schema(pets.parent)["classes"] == ["bird", "cat", "dog"]


def test_photos_beside_a_table_need_a_word(convert, pets):
    (pets / "l.csv").write_text("image,label\na.JPG,old\nb.jpg,young\nc.jpg,old\nd.jpg,young\n")
    status, _, err = convert("pets")
    assert (status, "--labels" in err, "--photos" in err) == (2, True, True)
    for flags, classes in [(["--photos"], "cat dog"), (["--labels", "pets/l.csv"], "old young")]:
        assert convert("pets", *flags)[0] == 0
        assert schema(pets.parent)["classes"] == classes.split()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.csv"], "no such file"),
        (["pets/cat", "pets/dog"], "one folder"),
        (["pets/cat/a.JPG", "pets/cat/b.jpg"], "one folder"),
        (["pets/cat/a.JPG"], "one folder"),
        (["pets", "--compression", "GZIP"], "--compression is for tables"),
        (["pets", "--sheet", "a", "--folds", "2"], "--sheet is for tables, and --folds for photos"),
        (["pets", "--folds", "0"], "folds must be"),
    ],
)
def test_bad_arguments(convert, pets, arguments, cause):
    status, out, err = convert(*arguments)
    assert (status, out, cause in err) == (2, "", True)
    assert not (pets.parent / "out").exists()


def test_every_option_of_the_library_has_a_flag():
    def options(function):
        return set(inspect.signature(function).parameters)

    others = {"path", "source", "folder", "out_dir", "options", "transform", "shard_bytes", "like"}
    for_tables = options(tables.read_table) | options(tables.convert)
    assert for_tables - others == _convert._TABLE_OPTIONS.keys()
    assert options(photos.write_photos) - others == _convert._PHOTO_OPTIONS.keys() - {"photos"}
