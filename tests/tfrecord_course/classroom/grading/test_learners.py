"""Whose each file is, and what a zip may hold."""

import io
import zipfile

import pytest

from tfrecord_course.classroom.grading import _archives, _learners


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def entries_of(tmp_path, source):
    if isinstance(source, bytes):
        (tmp_path / "in.zip").write_bytes(source)
        source = tmp_path / "in.zip"
    (tmp_path / "scratch").mkdir()
    return _archives.Unpacker(tmp_path / "scratch").entries(source)


def owners(entries, is_zip):
    learners, _ = _learners.sort_out(entries, is_zip)
    return {x.name: [str(own) for entry, own in x.files.items() if entry.path] for x in learners}


CANVAS = ["a_88301_456_02_writing.ipynb", "b_late_7_458_Lesson 1-1.ipynb"]
MOODLE = ["Zoë A_41_assignsubmission_file_/x.ipynb", "B_42_assignsubmission_file/w/x.ipynb"]
FROM_CANVAS = {"a": ["02_writing.ipynb"], "b": ["Lesson 1-1.ipynb"]}
FROM_MOODLE = {"Zoë A": ["x.ipynb"], "B": ["w/x.ipynb"]}


@pytest.mark.parametrize("as_zip", [False, True])
@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (CANVAS, FROM_CANVAS),
        ([f"submissions/{name}" for name in CANVAS], FROM_CANVAS),
        ([f"week 1/download/{name}" for name in CANVAS], FROM_CANVAS),
        ([f"submissions (1)/{CANVAS[0]}"], {"a": ["02_writing.ipynb"]}),
        (
            ["LATE_12_34_01_2_x.ipynb", "_13_35_x.ipynb"],
            {"12": ["01_2_x.ipynb"], "13": ["x.ipynb"]},
        ),
        (
            ["LATE_anon_aB3dE_456_x_1_2_y.ipynb", "anon_12345_457_x.ipynb"],
            {"anon_aB3dE": ["x_1_2_y.ipynb"], "anon_12345": ["x.ipynb"]},
        ),
        (["a_1_5_x.ipynb", "a_2_6_x.ipynb"], {"a (1)": ["x.ipynb"], "a (2)": ["x.ipynb"]}),
        (MOODLE, FROM_MOODLE),
        ([f"TF101-Week 1-77/{name}" for name in MOODLE], FROM_MOODLE),
        (
            ["A_1_assignsubmission_file_x_1_2_y.ipynb", "A_1_assignsubmission_onlinetext_t.html"],
            {"A": ["x_1_2_y.ipynb", "t.html"]},
        ),
        (["Zoe\u0308/x.ipynb", "__MACOSX/._x.ipynb"], {"Zoë": ["x.ipynb"]}),
        (
            ["a/hw_01_2_x.ipynb", "a/hw_02_2_x.ipynb", "b/x.ipynb", "template.ipynb"],
            {"a": ["hw_01_2_x.ipynb", "hw_02_2_x.ipynb"], "b": ["x.ipynb"]},
        ),
        (
            ["a/01_features.ipynb", "a/02_writing.ipynb"],
            {"a": ["01_features.ipynb", "02_writing.ipynb"]},
        ),
        (["a.ipynb", "b.ipynb.txt", "c.ipynb.pdf"], {"a": ["a.ipynb"], "b": ["b.ipynb.txt"]}),
        (["01_features.ipynb"], {}),
    ],
)
def test_layouts(tmp_path, names, expected, as_zip):
    source = zipped(dict.fromkeys(names, "{}"))
    if not as_zip:
        zipfile.ZipFile(io.BytesIO(source)).extractall(source := tmp_path / "in")
    assert owners(entries_of(tmp_path, source), as_zip) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"class/a/x.ipynb": "", "class/b/x.ipynb": ""}, {"a": ["x.ipynb"], "b": ["x.ipynb"]}),
        ({"a\\x.ipynb": "", "b/": ""}, {"a": ["x.ipynb"], "b": []}),
        ({"a.ZIP": zipped({"w/x.ipynb": ""})}, {"a": ["w/x.ipynb"]}),
        (
            {"a_1_2_w.zip": zipped({"x.ipynb": "", "y.ipynb": ""})},
            {"a": ["w.zip/x.ipynb", "w.zip/y.ipynb"]},
        ),
        ({"A_1_assignsubmission_file/w.zip": zipped({"x.ipynb": ""})}, {"A": ["w.zip/x.ipynb"]}),
        ({"submissions.zip": zipped(dict.fromkeys(CANVAS, ""))}, FROM_CANVAS),
    ],
)
def test_layouts_of_zips(tmp_path, files, expected):
    assert owners(entries_of(tmp_path, zipped(files)), True) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_accents_in_a_zip_that_does_not_declare_its_encoding(tmp_path, encoding):
    name = "Zoë".encode(encoding)
    source = zipped({"Q" * len(name) + "/x.ipynb": ""}).replace(b"Q" * len(name), name)
    assert list(owners(entries_of(tmp_path, source), True)) == ["Zoë"]


def problems(entries):
    return {entry.name: entry.problem for entry in entries if entry.problem}


def test_a_zip_writes_only_in_its_temporary_folder(tmp_path):
    names = ["../out.ipynb", "a\\..\\..\\out.ipynb", f"{tmp_path}/out.ipynb"]
    entries = entries_of(tmp_path, zipped(dict.fromkeys(names, "x")))
    assert list(problems(entries).values()) == ["its name leads out of the zip"] * 2
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["0", "in.zip", "scratch"]


def test_one_learners_bad_zip_costs_the_others_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(_archives, "MOST_FILES", 20)
    monkeypatch.setattr(_archives, "MOST_BYTES", 20_000)
    monkeypatch.setattr(_archives, "LARGEST_FILE", 9_000)
    stored = io.BytesIO()
    with zipfile.ZipFile(stored, "w") as archive:
        archive.writestr("x.ipynb", "intact")
    locked = bytearray(stored.getvalue())
    locked[locked.index(b"PK\1\2") + 8] |= 1
    files = {
        "many.zip": zipped({str(n): "" for n in range(21)}),
        "bulky.zip": zipped({str(n): bytes(8_000) for n in range(3)}),
        "large.zip": zipped({"x.ipynb": bytes(9_001)}),
        "deep.zip": zipped({"b.zip": zipped({"c.zip": zipped({"x.ipynb": ""})})}),
        "cut.zip": zipped({"x.ipynb": ""})[:-9],
        "flipped.zip": stored.getvalue().replace(b"intact", b"broken"),
        "locked.zip": bytes(locked),
        "good.zip": zipped({"x.ipynb": "", **{f".venv/{n}": "" for n in range(30)}}),
    }
    entries = entries_of(tmp_path, zipped(files))
    expected = {
        "many.zip": "it holds 21 files",
        "bulky.zip": "the limits are",
        "large.zip/x.ipynb": "it is over",
        "deep.zip/b.zip/c.zip": "only 3 deep",
        "cut.zip": "not a usable zip",
        "flipped.zip/x.ipynb": "cannot be unpacked",
        "locked.zip/x.ipynb": "password",
        "good.zip/.venv": "hidden",
    }
    assert problems(entries).keys() == expected.keys()
    assert all(expected[name] in why for name, why in problems(entries).items())
    assert [entry.name for entry in entries if entry.path] == ["good.zip/x.ipynb"]


def test_an_outermost_zip_past_a_limit_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(_archives, "MOST_FILES", 2)
    with pytest.raises(ValueError, match="it holds 3 files"):
        entries_of(tmp_path, zipped(dict.fromkeys("abc", "")))
    assert list((tmp_path / "scratch").iterdir()) == []


def test_the_zips_together_have_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(_archives, "MOST_FILES", 2)
    inner = zipped(dict.fromkeys("ab", ""))
    with pytest.raises(OSError, match="Grade the class in parts"):
        entries_of(tmp_path, zipped({"a.zip": inner, "b.zip": inner}))


def test_a_learners_links_lead_nowhere(tmp_path):
    (tmp_path / "in/a").mkdir(parents=True)
    (tmp_path / "in/a/up").symlink_to(tmp_path / "in")
    (tmp_path / "in/a/self").symlink_to("self")
    (tmp_path / "notes.txt").touch()
    (tmp_path / "in/a/notes").symlink_to(tmp_path / "notes.txt")
    assert problems(entries_of(tmp_path, tmp_path / "in")).keys() == {"a/notes", "a/self", "a/up"}
