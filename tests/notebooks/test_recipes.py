"""The three recipes under papermill, on files that are not their samples."""

import datetime as dt

import nbformat
import openpyxl
import pandas as pd
import papermill
import pytest
import tensorflow as tf
from PIL import Image

from tfrecord_course import records, tables
from tfrecord_course.lessons import course


def run(name, folder, **parameters):
    """Execute a recipe in a folder, and return all the text that it shows."""
    recipe, result = course.ROOT / "recipes" / f"{name}.ipynb", folder / "report.ipynb"
    papermill.execute_notebook(recipe, result, parameters, cwd=str(folder), progress_bar=False)
    outputs = [o for cell in nbformat.read(result, 4).cells for o in cell.get("outputs", [])]
    return "\n".join(o.get("text") or o.data["text/plain"] for o in outputs)


def test_inspect_sequences_in_shards_of_mixed_compression(tmp_path):
    (tmp_path / "run[1]").mkdir()
    for compression, kind in [("", "int64_list"), ("ZLIB", "float_list")]:
        message = tf.train.SequenceExample()
        getattr(message.context.feature["$_id^$"], kind).value.append(1)
        message.feature_lists.feature_list["words"].feature.add().bytes_list.value.append(b"<b>")
        with tf.io.TFRecordWriter(str(tmp_path / "run[1]" / f"a{compression}"), compression) as out:
            out.write(message.SerializeToString())
    shown = run("inspect_records", tmp_path, source="run[1]")
    assert "conflicts between records" in shown
    assert "parse_single_sequence_example" in shown
    assert "Parsed 2 records" in shown
    assert "Parsed 1 batch" in shown


def test_a_workbook_with_options_as_the_command_line_gives_them(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["id", "day", "seen", "kg"],
        [None, None, None, "kg"],
        [str(2**64 - 1), "01/02/2024", dt.time(9, 30), 0.1],
        ["1", "03/04/2024", None, -999],
    ]:
        book.active.append(row)
    book.save(tmp_path / "my table.xlsx")
    options = {"skip": 2, "day_first": True, "missing": -999}
    shown = run("table_to_records", tmp_path, source="my table.xlsx", out_dir="run[1]", **options)
    assert f"id: [{2**64 - 1}, 1]" in shown
    assert "kg_missing: [0, 1]" in shown
    assert tables.read_back(tmp_path / "run[1]")["day"][0] == pd.Timestamp(2024, 2, 1)


def test_photos_with_several_labels_in_one_fold(tmp_path):
    (tmp_path / "in").mkdir()
    for number, mode in enumerate(["L", "RGBA", "RGB"]):
        Image.new(mode, (30, 10 + number)).save(tmp_path / "in" / f"{number}.PNG")
    (tmp_path / "l.csv").write_text("image;labels\n0;a b$^$\n1;a\n2;b$^$\nghost;a\n")
    options = {"labels": "l.csv", "label_separator": " ", "folds": 1}
    shown = run("photos_to_records", tmp_path, source="in", out_dir="out", **options)
    assert "ghost: label without a photo" in shown
    assert records.verify(tmp_path / "out") == 3


def test_paths_may_start_at_the_home_folder(tmp_path, monkeypatch):
    home = tmp_path / "home"
    (home / "in").mkdir(parents=True)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))
    for number in range(4):
        Image.new("RGB", (30, 10 + number)).save(home / "in" / f"{number}.jpg")
    (home / "l.csv").write_text("n,id,who,kind\n0,3,p,b\n1,2,p,b\n2,1,q,a\n3,0,q,a\n")
    options = {"name_column": "id", "groups": "who", "classes": ["b", "c", "a"], "folds": 2}
    shown = run(
        "photos_to_records", tmp_path, source="~/in", out_dir="~/out", labels="~/l.csv", **options
    )
    assert "0 = b, 1 = c, 2 = a" in shown
    assert "Parsed 4 records" in run("inspect_records", tmp_path, source="~/out/*.tfrecord")
    run("table_to_records", tmp_path, source="~/l.csv", out_dir="~/table")
    assert list(tables.read_back(home / "table")["id"]) == [3, 2, 1, 0]
    assert not (tmp_path / "~").exists()


def test_real_data_is_never_sent_to_the_scratch_folder(tmp_path):
    for name in ("table_to_records", "photos_to_records"):
        with pytest.raises(papermill.PapermillExecutionError, match="Set out_dir"):
            run(name, tmp_path, source="mine")
