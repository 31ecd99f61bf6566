"""The manifest is a public format, so docs/recipes.md names each key that is written."""

import json
import re
from pathlib import Path

import pandas as pd
from PIL import Image

from tfrecord_course import photos, tables

PAGE = Path(__file__).parents[3] / "docs/recipes.md"


def keys(value):
    if isinstance(value, list):
        return {key for item in value for key in keys(item)}
    if not isinstance(value, dict):
        return set()
    # The keys of "features" are the user's own names.
    inner = [list(v.values()) if key == "features" else v for key, v in value.items()]
    return set(value) | keys(inner)


def test_every_key_is_documented(tmp_path):
    times = pd.date_range("2024-01-01", periods=2, tz="UTC")
    columns = {"a": [[1], None], "b": pd.Categorical(["x", "y"]), "c": [0.1, None]}
    tables.write_table(pd.DataFrame(columns, times), tmp_path / "frame")
    (tmp_path / "t.csv").write_text("id;mass;day\n1;1,5;13.01.2024\n")
    tables.convert(tmp_path / "t.csv", tmp_path / "text", text=["id"], missing=[-999])
    (tmp_path / "in").mkdir()
    Image.new("RGB", (4, 4)).save(tmp_path / "in/a.jpg")
    photos.write_photos(tmp_path / "in", tmp_path / "photos")

    written = keys([json.loads(path.read_text()) for path in tmp_path.glob("*/manifest.json")])
    assert {"day_first", "freq", "categories", "gap", "bits"} <= written
    section = PAGE.read_text("utf-8").split("## The manifest")[1]
    assert written - set(re.findall(r'[`".](\w+)[`"]', section)) == set()
