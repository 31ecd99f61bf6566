"""What a source stands for, and which outputs belong together."""

import sys

import pytest

from tfrecord_course.records import RecordError, files, kin, writing


def put(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)


def names(found, root):
    return [path.relative_to(root).as_posix() for path in found.files]


def test_a_folder_gives_its_files_and_then_its_subfolders_without_clutter(tmp_path):
    wanted = ["_DSC1.jpg", "z.csv", "_other/a.csv", "a/b.csv", "a/a/c.csv"]
    put(tmp_path, *wanted, ".hidden", ".git/a", "_SUCCESS", "a/THUMBS.DB", "__MACOSX/a.csv")
    put(tmp_path, "_temporary/0/a.csv", "a/beam-temp-1f/a.csv", "out/part-0")
    for source in (tmp_path, tmp_path / "*", tmp_path / "**", str(tmp_path / "**/*")):
        found = files.find(source, leave_out=[tmp_path / "out"])
        assert names(found, tmp_path) == wanted
        assert found.unfinished == [tmp_path / "_temporary", tmp_path / "a/beam-temp-1f"]
    assert "_temporary" in found.notes[0]
    named = [tmp_path / "_temporary/*/*.csv", tmp_path / ".hidden"]
    assert names(files.find(named), tmp_path) == ["_temporary/0/a.csv", ".hidden"]


def test_a_name_that_exists_is_no_pattern(tmp_path):
    put(tmp_path, "a/run[1]/x.csv", "a/run[1]/x.txt", "a/run1/y.csv", "a/run2/z.csv")
    for source in ("a/run[1]/*.csv", "*/run[1]/x.csv", "**/x.csv"):
        assert names(files.find(tmp_path / source), tmp_path) == ["a/run[1]/x.csv"]
    assert names(files.find(tmp_path / "a/run[12]"), tmp_path) == ["a/run1/y.csv", "a/run2/z.csv"]


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
def test_links_are_followed_but_not_back(tmp_path):
    put(tmp_path, "d/a/x", "elsewhere/y", "not asked for")
    folder = tmp_path / "d"
    links = {"b": "../elsewhere", "latest": "a", "a/loop": "..", "up": "..", "gone": "../nothing"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    assert names(files.walk(folder), folder) == ["gone", "a/x", "b/y", "latest/x"]
    assert names(files.find(folder), folder) == ["gone", "a/x", "b/y"]
    assert names(files.find(folder / "**/[xy]"), folder) == ["a/x", "b/y"]


def test_a_source_without_files(tmp_path):
    for source, cause in {"a.csv": "no such", "*.csv": "no file matches", "": "no files"}.items():
        with pytest.raises(FileNotFoundError, match=cause):
            files.find(tmp_path / source)
    for source, cause in [([], "empty"), ("gs://a/b", "not a local path"), ("", "not a local")]:
        with pytest.raises(ValueError, match=cause):
            files.find(source)


def test_kin(tmp_path):
    for name, kind in {"train": "table", "test": "table", "cats": "photos", "raw": None}.items():
        with writing.staged(tmp_path / name) as output:
            output.add([[b"a"]])
            output.schema = kind and {"kind": kind, "name": name}
    put(tmp_path, "a.csv", "damaged/manifest.json", "damaged/a-00000-of-00001.tfrecord")
    train = {"kind": "table", "name": "train"}
    assert kin.beside(tmp_path / "test", "table") == {tmp_path / "train": train}
    assert kin.beside(tmp_path / "new/test", "table") == {}
    assert kin.schema_like(tmp_path / "train", "table") == train
    causes = {"cats": "holds photos", "raw": "no manifest", "a.csv": "a file", "x": "no such"}
    for name, cause in causes.items():
        with pytest.raises(RecordError, match=cause) as caught:
            kin.schema_like(tmp_path / name, "table")
        assert "like=" in str(caught.value)
    with pytest.raises(TypeError, match="not True"):
        kin.schema_like(True, "table")
