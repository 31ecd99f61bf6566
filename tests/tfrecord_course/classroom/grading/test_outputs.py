"""What grade writes, and what it refuses. These notebooks are untouched, so no kernel starts."""

import csv
import json
import re
import sys
from pathlib import Path

import pytest

from tfrecord_course import cli
from tfrecord_course.classroom.grading import _confinement, _outputs, _sheets, clean_lesson
from tfrecord_course.lessons import exercises

OWN = """import threading
from utils.exercises import Case, Exercise
LOCK = threading.Lock()
def double(x):
    return {} * x
DOUBLE = Exercise("hw.1", double, lambda _: {})
"""


@pytest.fixture
def hand_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def write(*names, number="01"):
        for name in names:
            Path("class", name).parent.mkdir(parents=True, exist_ok=True)
            Path("class", name).write_text(json.dumps(clean_lesson(number)))

    return write


def grade(arguments):
    return cli.main(["grade", *arguments.split(), "--unconfined"])


def everything():
    return {path.as_posix(): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("names", "rows", "said"),
    [
        (
            ["a_LATE_7_456_x.ipynb", "b/x.ipynb"],
            ["Student,ID,Section,Lesson 17", "a,7,,0", "b,,,0"],
            "into Canvas. Full marks are 12 points. Enter these by hand, since they have no id: b.",
        ),
        (
            ["Zoë A_41_assignsubmission_file/x.ipynb"],
            [
                "Identifier,Full name,Grade,Maximum Grade,Last modified (grade)",
                "Participant 41,Zoë A,0,12,-",
            ],
            "into Moodle",
        ),
        (
            ["LATE_anon_aB3dE_456_x.ipynb", "anon_12345_457_x.ipynb"],
            [
                "learner,id,lesson 17 (of 12),total (of 12),late",
                "anon_12345,,0,0,",
                "anon_aB3dE,,0,0,late",
            ],
            "No platform can import it",
        ),
    ],
)
def test_the_gradebook_suits_the_platform(hand_in, capsys, names, rows, said):
    hand_in(*names, number="17")
    assert grade("class --out g.csv --gradebook b.csv") == 0
    text = Path("b.csv").read_text("utf-8" if "Canvas" in said else "utf-8-sig")
    assert [",".join(row) for row in csv.reader(text.splitlines())] == rows
    assert said in capsys.readouterr().out


def test_the_teachers_guide_gives_the_projects_points():
    guide = (Path(__file__).parents[4] / "docs/teaching.md").read_text("utf-8")
    table = re.findall(r"(?m)^\| (17\.\d) [^|]*\| (\d+) \|", guide)
    assert dict(table) == {x.id: str(x.points) for x in exercises.in_lesson("17")}


@pytest.mark.parametrize(
    "name", ["=1+1", "+1", "-1", "@x", " =1", "\tx", "007", "1/2", "TRUE", "May 5"]
)
def test_names_stay_text_in_a_spreadsheet(name):
    assert _sheets.as_text(name) == f"'{name}" and _sheets.as_text("May") == "May"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("absent --out g.csv", "is not a folder"),
        ("mine.csv --out g.csv", "not a folder, or a usable zip"),
        ("pages --out g.csv", "one subfolder a learner"),
        ("class --out mine.csv", "another --out"),
        ("class --out pages", "another --out"),
        ("class --out g.csv --gradebook mine.csv", "another --gradebook"),
        ("class --out g.csv --gradebook ./g.csv", "a name of their own"),
        ("class --out g.csv --feedback pages", "another --feedback"),
        ("class --out g.csv --feedback mine.csv", "mine.csv is not a folder"),
        ("class --out g.csv --timeout 0", "at least 1"),
        ("class --out g.csv --jobs 0", "at least 1"),
        ("class --out g.csv --handout absent.csv", "--handout takes files"),
        ("class --out g.csv --exercises own.py --handout own.py", "hold no solution"),
        ("class --out g.csv --exercises absent.py", "no file of exercises"),
        ("class --out g.csv --exercises wrong.py", "a solution fails its own cases"),
        ("class --out g.csv --exercises empty.py", "hw.1 has no cases"),
        ("class --out g.csv --exercises locked.py", "cannot be copied"),
    ],
)
def test_bad_arguments_lose_nothing(hand_in, capsys, arguments, said):
    hand_in("a/hw.ipynb")
    Path("pages").mkdir()
    for name, text in {
        "mine.csv": "marks",
        "pages/a.html": "mine",
        "own.py": OWN.format(2, "[Case((2,), 4)]"),
        "wrong.py": OWN.format(3, "[Case((2,), 4)]"),
        "empty.py": OWN.format(2, "[]"),
        "locked.py": OWN.format(2, "LOCK and [Case((2,), 4)]"),
    }.items():
        Path(name).write_text(text)
    before = everything()
    assert grade(arguments) == 2
    assert said in capsys.readouterr().err and everything() == before


def test_where_nothing_can_confine_it_stops_and_names_the_flag(hand_in, capsys, monkeypatch):
    hand_in("a/hw.ipynb")
    failing = [sys.executable, "-c", "raise SystemExit('no Landlock')"]
    monkeypatch.setattr(_confinement.Confinement, "around", lambda *_: failing)
    assert cli.main(["grade", "class", "--out", "g.csv"]) == 2
    assert "--unconfined" in capsys.readouterr().err and not Path("g.csv").exists()


def test_a_second_run_replaces_its_own_files_until_one_is_changed(hand_in, monkeypatch, capsys):
    hand_in("a<b>/hw.ipynb", "a_b_/hw.ipynb")
    monkeypatch.chdir("class")
    command = ". --out g.csv --gradebook b.csv --feedback pages"
    assert grade(command) == grade(command) == 0
    assert "Passed over" not in capsys.readouterr().out
    assert sorted(path.name for path in Path().glob("*/*.html")) == ["a_b_.html", "a_b__.html"]
    assert "Feedback for a&lt;b&gt;" in Path("pages/a_b_.html").read_text("utf-8")
    for path in map(Path, ["g.csv", "b.csv", "pages/a_b_.html"]):
        ours = path.read_bytes()
        path.write_bytes(ours + b"1")
        before = everything()
        assert grade(command) == 2 and everything() == before
        assert f"{path} exists" in capsys.readouterr().err
        path.write_bytes(ours)


def test_a_file_that_is_changed_during_the_marking_is_kept(tmp_path):
    _outputs.write({tmp_path / "b.csv": "first"})
    (tmp_path / "b.csv").write_text("by hand")
    _outputs.write({tmp_path / "b.csv": "second"})
    assert [(tmp_path / n).read_text() for n in ("b.csv", "b-new.csv")] == ["by hand", "second"]
