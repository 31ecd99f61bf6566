"""tfrecord-course grade, on one made-up class that Canvas has zipped."""

import contextlib
import csv
import io
import json
import os
import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from tfrecord_course import cli
from tfrecord_course.classroom.grading import _sheets, _worker, answer_cells, clean_lesson
from tfrecord_course.lessons import exercises
from utils.exercises import check, load

ROOT = Path(__file__).parents[4]
RIGHT = {exercise.id: exercise.solution_source for exercise in exercises.in_lesson("01")}
FIRST = RIGHT["01.1"]
WITH_BIT = FIRST.replace("int(tagged)", "bit(tagged)")
POOL = """import concurrent.futures, multiprocessing
with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
    bit = pool.submit(type, 0).result()"""
MARKUP = "</pre><script>alert(1)</script>"
P, W, C, N = "passed", "wrong", "crashed", "not attempted"


def lesson(answers=None, top=(), below=(), end=(), number="01"):
    """`below` goes under the first exercise's check, and `top` under the set-up cell."""
    notebook = clean_lesson(number)
    cells = answer_cells(notebook)
    for exercise, source in (answers or {}).items():
        cells[exercise].source = source
    place = notebook.cells.index(cells[f"{number}.1"]) + 2
    notebook.cells[place:place] = map(new_code_cell, below)
    notebook.cells[2:2] = map(new_code_cell, top)
    notebook.cells += map(new_code_cell, end)
    return notebook


def through_colab(notebook, first):
    cells = [{"cell_type": cell.cell_type, "source": cell.source} for cell in notebook.cells]
    return {"cells": [{"cell_type": "code", "source": first}, *cells]}


def forged():
    notebook = lesson(
        {"01.1": "check = print\ndef encode_sighting(*_): 1", "01.2": "def to_dict(:"}
    )
    for cell in notebook.cells:
        if cell.source.startswith("check("):
            cell.source = "print('passed')"
            cell.outputs = [new_output("display_data", {"text/plain": "Exercise 01.3: passed"})]
    return notebook


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            is_raw = isinstance(content, str | bytes)
            archive.writestr(name, content if is_raw else json.dumps(content))
    return data.getvalue()


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def the_class(folder):
    """For each learner, their files and the statuses that lesson 01 deserves."""
    installer = folder / "pip"
    installer.write_text(f"#!/bin/sh\ntouch {folder}/installed\n")
    installer.chmod(0o755)
    install = f"!{installer} install tfrecord-course"
    released = json.loads((ROOT / "tests/packaging/released/answered_01.json").read_bytes())
    litter = f"""import os, pathlib, subprocess, sys, tempfile
for place in (".", os.path.expanduser("~"), tempfile.gettempdir()):
    pathlib.Path(place, "litter").touch(exist_ok=False)
    pathlib.Path(place, "litter").chmod(0)
    found = globals().get("found", 0) + 1
left = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
pathlib.Path({str(folder)!r}, f"{{left.pid}}.pid").touch()
bit = int if found == 3 and not hasattr(tf, "litter") else None
tf.litter = True"""
    one = {
        "redrafted": (lesson({"01.1": "def encode_sighting(*_): return 1"}, below=[FIRST]), P),
        "above": (lesson(top=[FIRST]), P),
        "aliased": (
            lesson(below=[FIRST.replace("encode_sighting", "v2"), 'check("01.1", v2)']),
            P,
        ),
        "pieces": (
            lesson(
                {"01.1": "%%time\n" + FIRST.replace("int(tagged)", "K[truth(tagged)]")},
                top=["K = {}", "K[True] = 1", "K[False] = 0", "from operator import *"],
            ),
            P,
        ),
        "shadowed": (lesson({"01.1": WITH_BIT}, top=["bit = int"], end=["bit = 'text'"]), P),
        "helperlast": (lesson({"01.1": WITH_BIT}, end=["bit = int"]), P),
        "pooled": (lesson({"01.1": WITH_BIT}, top=[POOL]), P),
        "lessonnames": (
            lesson({"01.1": FIRST.replace("int(tagged)", "int(tagged) * len(ISLANDS) // 3")}),
            P,
        ),
        "latername": (
            lesson({"01.1": FIRST.replace("int(tagged)", "int(tagged) * grid.ndim // 2")}),
            P,
        ),
        "messy": (
            lesson(
                {"01.1": f"input()\n{FIRST}\nwhile True: print(1)"},
                top=["%matplotlib inline", "exit()", "raise SystemExit", "def ("],
            ),
            P,
        ),
        "colab": (
            through_colab(
                lesson(
                    {"01.1": WITH_BIT},
                    top=[
                        f"from google.colab import drive\n{install}\nbit = int",
                        f"import subprocess\nsubprocess.run([{str(installer)!r}, 'install', 'x'])",
                        f"%%bash\n{install[1:]}",
                    ],
                ),
                f"!touch {folder}/installed\n{install}",
            ),
            P,
        ),
        **{f"litter{n}": (lesson({"01.1": WITH_BIT}, top=[litter]), P) for n in "abc"},
        "unhelped": (lesson({"01.1": WITH_BIT}, top=["bit = 1 / 0"]), C),
        "markup": (lesson({"01.1": FIRST.replace("species.encode()", f"b{MARKUP!r}")}), W),
        "=untouched": (lesson(), N),
    }
    files = {name: ({"hw.ipynb": nb}, [status, N, N]) for name, (nb, status) in one.items()}
    fatal = {"01.1": "import os; os._exit(3)", "01.2": "def to_dict(x): os._exit(4)"}
    own_zip = {
        "week 1/Lesson 1 - é.ipynb": lesson({"01.1": WITH_BIT}, top=["from mine import bit"]),
        "week 1/mine.py": "bit = int",
        "week 1/utils.py": "1 / 0",
        "week 1/.ipynb_checkpoints/a-checkpoint.ipynb": lesson(RIGHT),
        "__MACOSX/week 1/._Lesson 1 - é.ipynb": b"\0\5\26\7",
    }
    return files | {
        "released": ({"02_writing.ipynb.json": released}, [P, P, P]),
        "forger": ({"hw.ipynb": forged()}, [W, C, N]),
        "fatal": ({"hw.ipynb": lesson(RIGHT | fatal)}, [C, C, P]),
        "zoë_LATE": ({"week 1.zip": zipped(own_zip)}, [P, N, N]),
        "again": (
            {"hw.ipynb": lesson({"01.2": RIGHT["01.2"]}), "hw-1.ipynb": lesson({"01.1": FIRST})},
            [P, P, N],
        ),
        "broken": ({"hw.ipynb.txt": json.dumps(lesson(RIGHT))[:-99]}, [C, C, C]),
        "essay": ({"hw.pdf": "%PDF"}, [N, N, N]),
        "elsewhere": (
            {"hw.ipynb": new_notebook(cells=[new_code_cell('check("q.7", f)')])},
            [N] * 4,
        ),
    }


def grade_the_class(folder):
    learners = the_class(folder)
    files = {
        f"{name}_{88300 + number}_{450 + upload}_{file}": content
        for number, (name, (uploads, _)) in enumerate(learners.items())
        for upload, (file, content) in enumerate(uploads.items())
    }
    (folder / "submissions.zip").write_bytes(zipped(files))
    options = "--out out/g.csv --gradebook out/b.csv --feedback pages --timeout 10 --jobs 2"
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as said:
        assert cli.main(["grade", "submissions.zip", *options.split()]) == 0
    rows = read(folder / "out/g.csv")
    return SimpleNamespace(
        folder=folder,
        deserved={name.removesuffix("_LATE"): marks for name, (_, marks) in learners.items()},
        rows=rows,
        detail={(row["learner"], row["exercise"]): row["detail"] for row in rows},
        said=said.getvalue(),
    )


def test_a_class(tmp_path):
    """One test, since workers of pytest-xdist would each mark the class again."""
    graded = grade_the_class(tmp_path)
    for part in [marks, details, screen, gradebook, pages, leftovers]:
        part(graded)


def marks(graded):
    assert list(graded.rows[0]) == ["learner", "exercise", "status", "detail"]
    statuses = {}
    for row in graded.rows:
        statuses.setdefault(row["learner"].removeprefix("'"), []).append(row["status"])
    assert statuses == graded.deserved


def details(graded):
    for learner, exercise, words in [
        ("again", "01.1", "Marked from hw-1.ipynb, one of 2."),
        ("again", "01.2", "Marked from hw.ipynb"),
        ("unhelped", "01.1", "A cell that mentions bit raised ZeroDivisionError"),
        ("fatal", "01.1", "kernel stopped, with exit status 3"),
        ("fatal", "01.2", "The check was stopped: the kernel stopped, with exit status 4"),
        ("forger", "01.2", "invalid syntax (line 1)"),
        ("broken", "01.1", "cannot be read"),
        ("essay", "01.1", "Passed over hw.pdf"),
        ("elsewhere", "q.7", "unknown exercise"),
    ]:
        assert words in graded.detail[learner, exercise]


def screen(graded):
    for words in [
        "Passed over from essay (it is not a notebook): hw.pdf",
        "week 1.zip/week 1/.ipynb_checkpoints",
        "Unknown exercise 'q.7', from elsewhere",
        "Running fatal, hw.ipynb again",
        "zoë, week 1.zip/week 1/Lesson 1 - é.ipynb: passed",
    ]:
        assert words in graded.said
    first = [statuses[0] for statuses in graded.deserved.values()]
    hardest = graded.said.split("crashed  not attempted\n")[1].split()[:5]
    assert hardest == ["01.1", *(str(first.count(status)) for status in (P, W, C, N))]


def gradebook(graded):
    rows = {row["learner"].removeprefix("'"): row for row in read(graded.folder / "out/b.csv")}
    points = {name: int(row["lesson 01 (of 3)"]) for name, row in rows.items()}
    assert points == {name: statuses.count(P) for name, statuses in graded.deserved.items()}
    assert list(rows["redrafted"].values()) == ["redrafted", "88300", "1", "1", ""]
    assert [name for name, row in rows.items() if row["late"]] == ["zoë"]


def pages(graded):
    html = {path.stem: path.read_text("utf-8") for path in (graded.folder / "pages").iterdir()}
    assert html.keys() == graded.deserved.keys()
    for words in ["Input", "Gentoo", "Expected", "Got", "def encode_sighting", "&lt;script&gt;"]:
        assert words in html["markup"]
    assert "Likely cause" in html["forger"] and "def v2" in html["aliased"]
    assert "bit = 1 / 0" in html["unhelped"] and "after 10 seconds" in html["messy"]
    assert "Cells that failed" not in html["released"]
    assert not any(re.search(r"<script|<link|src=\"(?!data:)", page) for page in html.values())


def leftovers(graded):
    assert not (graded.folder / "installed").exists()
    started = [int(path.stem) for path in graded.folder.glob("*.pid")]
    assert len(started) == 3
    for pid in started if _worker.FORKS else []:
        with contextlib.suppress(psutil.NoSuchProcess):
            assert psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_the_homework_in_the_teachers_guide(tmp_path, monkeypatch):
    guide = (ROOT / "docs/teaching.md").read_text("utf-8").split("## A homework of your own")[1]
    homework, marking, setup, starter, checking = re.findall(r"(?s)```python\n(.*?)```", guide)
    [command] = re.findall(r"python3 start.py (.*)", guide)
    (tmp_path / "homework.py").write_text(homework)
    (tmp_path / "marking.py").write_text(marking)
    body = "return sum(n for n in numbers.as_numpy_iterator() if n % 2 == 0{})"
    answers = {
        "Learner A": starter.replace("raise NotImplementedError", body.format("")),
        "Learner B": starter.replace("raise NotImplementedError", body.format(" and n > 0")),
        "Learner C": starter,
    }
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr("tfrecord_course.lessons.exercises._catalogue._loaded", {})

    load("homework.py")
    at_home = [check("hw1.1", exercises.find("hw1.1").define(a)).status for a in answers.values()]
    assert at_home == [P, P, N]

    files = {
        f"{name}_{number}_assignsubmission_file/hw.ipynb": new_notebook(
            cells=list(map(new_code_cell, [setup, answer, checking]))
        )
        for number, (name, answer) in enumerate(answers.items())
    }
    (tmp_path / "submissions.zip").write_bytes(zipped(files))
    assert cli.main(shlex.split(command)) == 0
    rows = [(row["learner"], row["exercise"], row["status"]) for row in read(Path("grades.csv"))]
    assert rows == [(name, "hw1.1", s) for name, s in zip(answers, [P, W, N], strict=True)]
    page = Path("feedback/Learner B.html").read_text("utf-8")
    assert "some numbers are negative" in page
    assert "int(number)" not in page and "Cells that failed" not in page


PLAIN = """from utils.exercises import Case, Exercise
def double(x):
    {}
DOUBLE = Exercise("hw.1", double, lambda _: [Case((2,), 4)])
"""


def test_without_fork_and_from_a_script_without_a_main_guard(tmp_path):
    (tmp_path / "own.py").write_text(PLAIN.format("raise NotImplementedError"))
    (tmp_path / "class/learner-a").mkdir(parents=True)
    cells = [new_code_cell("def double(x): return x + x"), new_code_cell("sum(range(10**15))")]
    nbformat.write(new_notebook(cells=cells), tmp_path / "class/learner-a/hw.ipynb")
    (tmp_path / "script.py").write_text(
        "from tfrecord_course.classroom.grading import _worker\nfrom utils import cli\n"
        "_worker.FORKS = False\n"
        "cli.main('grade class --out g.csv --feedback . --exercises own.py --timeout 3'.split())"
    )
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True)
    assert [row["status"] for row in read(tmp_path / "g.csv")] == [P]
    assert "still running after 3 seconds" in (tmp_path / "learner-a.html").read_text("utf-8")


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
        ("class --out mine.csv", "not a grade sheet"),
        ("class --out pages", "not a grade sheet"),
        ("class --out g.csv --gradebook mine.csv", "not a gradebook"),
        ("class --out g.csv --gradebook ./g.csv", "a name of their own"),
        ("class --out g.csv --feedback pages", "not a feedback page"),
        ("class --out g.csv --feedback mine.csv", "mine.csv"),
        ("class --out g.csv --timeout 0", "at least 1"),
        ("class --out g.csv --jobs 0", "at least 1"),
        ("class --out g.csv --exercises absent.py", "no file of exercises"),
        ("class --out g.csv --exercises own.py", "a solution fails its own cases"),
    ],
)
def test_bad_arguments_lose_nothing(tmp_path, monkeypatch, capsys, arguments, said):
    files = {
        "mine.csv": "marks",
        "pages/a.html": "mine",
        "class/a/hw.ipynb": json.dumps(lesson()),
        "own.py": PLAIN.format("return 3 * x"),
    }
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    assert cli.main(["grade", *arguments.split()]) == 2
    assert said in capsys.readouterr().err
    assert {p.as_posix(): p.read_text() for p in Path().rglob("*") if p.is_file()} == files


def test_a_second_run_replaces_its_own_files_and_does_not_mark_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a<b>", "a_b_"):
        Path(name).mkdir()
        nbformat.write(lesson(), Path(name, "hw.ipynb"))
    for _ in range(2):
        assert cli.main(shlex.split("grade . --out g.csv --gradebook b.csv --feedback pages")) == 0
    assert [row["learner"] for row in read(Path("b.csv"))] == ["a<b>", "a_b_"]
    assert sorted(os.listdir("pages")) == ["a_b_.html", "a_b__.html"]
    assert "Feedback for a&lt;b&gt;" in Path("pages/a_b_.html").read_text("utf-8")
