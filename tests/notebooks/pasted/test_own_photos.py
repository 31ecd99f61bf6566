"""The quick start and the photo recipe, unedited, on folders that are not their sample."""

import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from PIL import Image, ImageOps

from tfrecord_course import records
from tfrecord_course.lessons.sample_files import save_photo
from tfrecord_course.pipelines import examine

COLOURS = {"=dark, $^$ 猫": (20, 30, 60), "light": (240, 220, 200)}


def picture(colour, number):
    noise = np.random.default_rng(number).integers(-15, 15, (20 + number, 50 - number, 3))
    return Image.fromarray((noise + colour).astype(np.uint8))


@pytest.fixture
def folders(tmp_path):
    """run[1]/, with a subfolder a class and the usual mess, and new/, partly in a subfolder."""
    for name, colour in COLOURS.items():
        (tmp_path / "run[1]" / name).mkdir(parents=True)
        for number in range(21):
            save_photo(picture(colour, number), tmp_path / "run[1]" / name / str(number), number)
    light = tmp_path / "run[1]/light"
    shutil.copy(light / "0.jpg", light / "0 copy.jpg")
    (light / "cut.jpg").write_bytes((light / "0.jpg").read_bytes()[:-100])
    (light / "Thumbs.db").write_bytes(bytes(64))
    (light / "._0.jpg").write_bytes(bytes(64))
    (tmp_path / "new/sub").mkdir(parents=True)
    dark, light = COLOURS.values()
    for name, colour in [("a.JPG", light), ("sub/b.png", dark), ("z.png", dark)]:
        picture(colour, 30).save(tmp_path / "new" / name)
    return {"source": "run[1]", "test": "new", "predictions": "out/answers.csv"}


ANSWERS = [["a.JPG", "light"], ["sub/b.png", "'=dark, $^$ 猫"], ["z.png", "'=dark, $^$ 猫"]]


def answers():
    table = pd.read_csv("out/answers.csv", keep_default_na=False)
    assert list(table) == ["file", "prediction"]
    return table.to_numpy().tolist()


@pytest.mark.filterwarnings("error:Glyph")
def test_the_quick_start_names_new_photos_and_what_it_left_out(run_here, folders, capsys):
    shutil.copytree("run[1]/light", "new/light", ignore=shutil.ignore_patterns("*copy*", "1*"))
    picture(COLOURS["light"], 31).save("new/light/fresh.png")
    ran = run_here("quick_start", **folders)
    assert [row for row in answers() if not row[0].startswith("light/")] == ANSWERS
    assert 1 <= len(ran.marked) < 9 and not {ran.new_photos[x] for x in ran.marked} & ran.learnt
    assert examine(ran.training, ran.validation, seconds=3600).findings == ()
    assert (len(ran.training_photos), len(ran.validation_photos)) == (34, 8)
    said = capsys.readouterr().out
    assert all(name in said for name in ["cut.jpg", "Thumbs.db", "0 copy.jpg"])
    assert "._0.jpg" not in said
    assert "are copies of training photos" in said and "in class folders: 100% right" in said


@pytest.mark.parametrize(
    ("names", "complaint"),
    [
        ([], "no folder at"),
        ([f"{n}.jpg" for n in range(9)], "a subfolder for each class"),
        ([f"{side}/{n}.jpg" for side in ("train", "Test") for n in range(4)], "name a split"),
        ([f"{s}/{c}/{n}.jpg" for s in ("train", "val") for c in "ab" for n in (0, 1)], "a split"),
        ([*(f"{c}/{n}.jpg" for c in "ab" for n in range(4)), "b/copy"], "in two classes"),
    ],
)
def test_the_quick_start_stops_at_a_folder_that_it_would_misread(run_here, names, complaint):
    for number, name in enumerate(names):
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        picture((99, 99, 99), 0 if "copy" in name else number).save(Path("in", name), "JPEG")
    with pytest.raises((ValueError, FileNotFoundError), match=complaint):
        run_here("quick_start", source="in")


@pytest.mark.parametrize("notebook", ["quick_start", "photos_to_records"])
def test_new_photos_may_not_lie_among_the_training_photos(run_here, folders, notebook):
    with pytest.raises(ValueError, match="test lies inside source"):
        run_here(notebook, source=".", test="new", out_dir="../shards")


@pytest.mark.parametrize("notebook", ["quick_start", "05"])
def test_small_jpeg_turns_shrinks_and_whitens_and_refuses_16_bits(paste, tmp_path, notebook):
    small_jpeg = paste(
        notebook, "small_jpeg", io=io, Image=Image, ImageOps=ImageOps, Path=Path
    ).small_jpeg
    save_photo(Image.new("RGB", (1000, 250)), tmp_path / "turned", 1)
    assert Image.open(io.BytesIO(small_jpeg(tmp_path / "turned.JPG"))).size == (128, 32)
    Image.new("LA", (1, 7)).save(tmp_path / "clear.png")
    assert np.min(Image.open(io.BytesIO(small_jpeg(tmp_path / "clear.png")))) == 255
    Image.fromarray(np.full((4, 4), 4000, np.uint16)).save(tmp_path / "scan.png")
    with pytest.raises(ValueError, match="8 bits"):
        small_jpeg(tmp_path / "scan.png")


def test_the_recipe_predicts_from_its_export(run_here, folders):
    ran = run_here("photos_to_records", out_dir="shards", side=12, epochs=8, **folders)
    assert answers() == ANSWERS
    assert ran.scores["the model"] == 1 > ran.scores["the baseline"]
    loaded = tf.saved_model.load("shards-model")
    served = loaded.serve([Path("new/a.JPG").read_bytes()])
    assert served["classes"][np.argmax(served["probabilities"])] == "light"


def test_the_recipe_learns_several_labels_from_scans_of_12_bits(run_here):
    halves = {"": (0, 0), "left": (1, 0), "right": (0, 1), "left;right": (1, 1)}
    rows = []
    for number, lit in enumerate([*halves.values()] * 21):
        noise = np.random.default_rng(number).integers(0, 30, (8, 8))
        folder = Path("new" if number < 4 else "in")
        folder.mkdir(exist_ok=True)
        scan = (np.repeat(lit, 4) * 200 + noise).astype(np.uint16)  # all black, in 8 bits
        Image.fromarray(scan).save(folder / f"{number}.png")
        rows += [] if number < 4 else [(f"{number}.png", *lit)]
    pd.DataFrame(rows, columns=["image", "left", "right"]).to_csv("labels.csv", index=False)
    paths = {"source": "in", "out_dir": "shards", "test": "new", "predictions": "out/answers.csv"}
    run_here("photos_to_records", labels="labels.csv", side=8, epochs=40, **paths)
    assert [prediction for _, prediction in answers()] == list(halves)


@pytest.mark.parametrize(
    ("source", "folds", "advice"), [("new/sub", 1, "`labels`"), ("run[1]", 1, "`folds`")]
)
def test_the_recipe_writes_records_and_says_what_is_left(
    run_here, folders, capsys, source, folds, advice
):
    run_here("photos_to_records", source=source, out_dir="shards", folds=folds)
    assert records.verify("shards") and advice in capsys.readouterr().out
    assert not Path("shards-model").exists()


def test_the_recipe_trains_a_head_on_a_pretrained_model(run_here, folders, real_resnet, capsys):
    ran = run_here(
        "photos_to_records", out_dir="shards", pretrained=real_resnet, side=64, **folders
    )
    assert answers() == ANSWERS
    assert ran.scores["the model"] == 1
    assert records.verify(ran.scratch / "training features") == len(ran.known)
    assert "from 0 to 255" in capsys.readouterr().out


def test_the_recipe_refuses_another_model_before_it_writes(run_here, folders):
    Path("vit").mkdir()
    Path("vit/config.json").write_text('{"model_type": "vit"}')
    with pytest.raises(ValueError, match="not a plain ResNet"):
        run_here("photos_to_records", out_dir="shards", pretrained="vit", **folders)
    assert not Path("shards").exists()
