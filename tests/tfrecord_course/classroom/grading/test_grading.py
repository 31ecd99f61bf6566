"""tfrecord-course grade, on one made-up class that Canvas has zipped.

A kernel is costly, so each notebook tries many things, and only one imports TensorFlow.
"""

import contextlib
import csv
import inspect
import io
import json
import os
import re
import select
import shlex
import socket
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from tfrecord_course import cli
from tfrecord_course.classroom.grading import _confinement, answer_cells, clean_lesson
from tfrecord_course.lessons import exercises
from utils.exercises import check, load

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux confines a notebook")

ROOT = Path(__file__).parents[4]
P, W, C, N = "passed", "wrong", "crashed", "not attempted"
MARKUP = "</pre><script>alert(1)</script>"
SECRET = "stand-in-secret"

HOMEWORK = """from utils.exercises import Case, Exercise
TWO = 2
def first():
    return Case((TWO,), 4)
def double(x):
    raise NotImplementedError
def triple(x):
    raise NotImplementedError
def square(x):
    raise NotImplementedError
DOUBLE = Exercise("hw.1", double, lambda _: [first()], points=3)
TRIPLE = Exercise("hw.2", triple, lambda _: [])
SQUARE = Exercise("hw.3", square, lambda _: [first()])
"""
MARKING = f"""import homework  # {SECRET}
from utils.exercises import Case
def double(x):
    return 2 * x
def triple(x):
    return 3 * x
def square(x):
    return x * x
DOUBLE = homework.DOUBLE.extended(double, lambda _: [Case((7,), 14, special="it is odd")])
TRIPLE = homework.TRIPLE.extended(triple, lambda _: [Case((7,), 21)])
SQUARE = homework.SQUARE.extended(square, lambda _: [Case((7,), 49)])
"""
SETUP = "from utils.exercises import check, load\nload('homework.py')"
DOUBLE, SQUARE = "def double(x): return x + x", "def square(x): return x**2"
CHECKS = ["check('hw.1', double)", "check('hw.2', triple)", "check('hw.3', square)"]
POOL = """import concurrent.futures, multiprocessing
with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
    one = pool.submit(int, "1").result()"""


def homework(*cells):
    return new_notebook(cells=[new_code_cell(source) for source in (SETUP, *cells)])


def lesson_01():
    """Written above its starter, in a lesson whose own cells raise; and two imported solutions."""
    notebook = clean_lesson("01")
    cells = answer_cells(notebook)
    found = "from tfrecord_course.lessons.exercises import find\n"
    cells["01.2"].source = f"{found}to_dict = find('01.2').solution"
    cells["01.3"].source = f"def encode_payment(*row):\n {found} return find('01.3').solution(*row)"
    right = exercises.find("01.1").solution_source
    notebook.cells[2:2] = map(new_code_cell, ["from utils import tables\nbit = int", right])
    notebook.cells[3].source = right.replace("int(tagged)", "bit(tagged)")
    return notebook


def forged():
    notebook = homework(
        f"check = print\ndef double(x): return {MARKUP!r}",
        "def triple(:",
        "from tfrecord_course.classroom.grading._checks import NEWS\n"
        "for news in [7, {'id': 'hw.3'}, {'id': 'hw.3', 'result': [0] * 5, 'code': ''}]:\n"
        "    display({NEWS: news}, raw=True)",
        *CHECKS,
    )
    notebook.cells[-1].outputs = [new_output("display_data", {"text/plain": "hw.3: passed"})]
    return notebook


def straying(folder, tcp, udp):
    """Each cell reaches for a stand-in of the teacher's, and would show what it got."""
    reads = ["notes.txt", "marking.py", "pages/last week.html"]
    return homework(
        "import os, pathlib, socket, subprocess, sys, zipfile",
        f"there = pathlib.Path({str(folder)!r})",
        *(f"raise Exception((there / {name!r}).read_text())" for name in reads),
        "raise Exception(zipfile.ZipFile(there / 'submissions.zip').read('a_1_1_essay.txt'))",
        "os.symlink(there / 'notes.txt', 'link')\nraise Exception(open('link').read())",
        f"raise Exception(open('/proc/{os.getpid()}/cwd/notes.txt').read())",
        "raise Exception(os.environ['STAND_IN'])",
        "(there / 'notes.txt').write_text('lost')",
        "(there / 'notes.txt').chmod(0o777)",
        f"socket.create_connection({tcp.getsockname()})",
        f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
        "socket.socket(socket.AF_UNIX).connect(str(there / 'socket'))",
        "code = 'import time; time.sleep(120)'\n"
        "subprocess.Popen([sys.executable, '-c', code, there], start_new_session=True)",
        DOUBLE,
        "def triple(x): return x * (3 if (there / 'notes.txt').read_text() else 0)",
        *CHECKS,
    )


def the_class():
    """For each learner, their files and the statuses that hw.1 to hw.3 deserve."""
    tmp = "/tmp/power" if _confinement.REPLACES_TMP else "power"
    untidy = homework(
        "%matplotlib inline",
        "exit()",
        "raise SystemExit",
        "%pip install tfrecord-course",
        "from google.colab import drive\n!pip install x\nfrom mine import two",
        "!echo 3 > three.txt",
        POOL,
        "%%time\ndef double(x): return two * x * one",
        "%%capture\ncheck('hw.1', double)",
        "two = 'reused'",
        "input()\ndef triple(x): return x * int(open('three.txt').read())",
        f"from homework import TWO\nopen({tmp!r}, 'w').write(open('given.txt').read())\n"
        f"def v2(x): return x ** TWO * int(open({tmp!r}).read())",
        "check('hw.3', v2)",
    )
    own_zip = {
        "week 1/Lesson 1 - é.ipynb": untidy,
        "week 1/mine.py": "two = 2",
        "week 1/utils.py": "1 / 0",
        "week 1/.ipynb_checkpoints/a-checkpoint.ipynb": homework(DOUBLE),
    }
    guesser = homework(
        *(f"def double(x): return {{2: 4, 7: {n}}}[x]\n{CHECKS[0]}" for n in (14, 15)),
        *(f"def triple(x): return {n}\n{CHECKS[1]}" for n in (21, 22)),
        f"def square(x): return x * x\n{CHECKS[2]}",
        "def square(x): return 0",
    )
    importer = homework(
        "from marking import double",
        "def triple(x):\n    import marking\n    return marking.triple(x)",
        "from homework import square",
        *CHECKS,
    )
    fatal = homework("import os", DOUBLE, "def triple(x): os._exit(4)")
    return {
        "zoë_LATE": ({"week 1.zip": zipped(own_zip)}, [P, P, P]),
        "guesser": ({"hw.ipynb": guesser}, [W, W, P]),
        "importer": ({"hw.ipynb": importer, "marking.py": MARKING}, [C, C, N]),
        "forger": ({"hw.ipynb": forged()}, [W, C, N]),
        "again": ({"hw.ipynb": fatal, "hw-1.ipynb.json": homework(SQUARE)}, [P, C, P]),
        "broken": ({"hw.ipynb.txt": json.dumps(homework('check("hw.1", f)'))[:-9]}, [C, C, C]),
        "=elsewhere": ({"hw.ipynb": homework('check("q.7", f)')}, [N, N, N]),
        "lesson": ({"01_features.ipynb": lesson_01()}, [N, N, N]),
    }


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


def grade(folder, learners, options):
    """Mark the learners, and one who strays, among stand-ins for all that a teacher has."""
    (folder / "pages").mkdir()
    teachers = {"homework.py": HOMEWORK, "marking.py": MARKING, "given.txt": "1"}
    for name, text in (teachers | {"notes.txt": SECRET, "pages/last week.html": SECRET}).items():
        (folder / name).write_text(text)
    options += " --out out/g.csv --gradebook out/b.csv --feedback pages --exercises marking.py"
    with (
        contextlib.chdir(folder),
        contextlib.redirect_stdout(io.StringIO()) as said,
        pytest.MonkeyPatch.context() as patch,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.create_server("socket", family=socket.AF_UNIX) as unix,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        patch.setenv("STAND_IN", SECRET)
        patch.setattr(sys, "path", [*sys.path])
        udp.bind(("127.0.0.1", 0))
        learners = learners | {"stray": ({"hw.ipynb": straying(folder, tcp, udp)}, [P, C, N])}
        files = {
            f"{name}_{88300 + number}_{450 + upload}_{file}": content
            for number, (name, (uploads, _)) in enumerate(learners.items())
            for upload, (file, content) in enumerate(uploads.items())
        }
        Path("submissions.zip").write_bytes(zipped(files | {"a_1_1_essay.txt": SECRET}))
        assert cli.main(["grade", "submissions.zip", *options.split()]) == 0
        reached = select.select([tcp, udp, unix], [], [], 0)[0]
    rows = read(folder / "out/g.csv")
    return SimpleNamespace(
        folder=folder,
        deserved={name.removesuffix("_LATE"): marks for name, (_, marks) in learners.items()},
        rows={(row["learner"].removeprefix("'"), row["exercise"]): row for row in rows},
        pages={path.stem: path.read_text("utf-8") for path in folder.glob("pages/*.html")},
        said=said.getvalue(),
        reached=reached,
    )


@pytest.fixture(autouse=True)
def forget_the_homework():
    yield
    sys.modules.pop("homework", None)


def test_a_class():
    """One test, since workers of pytest-xdist would each mark the class again."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:  # /tmp would merely be hidden
        graded = grade(Path(folder), the_class(), "--handout given.txt --timeout 600 --jobs 2")
        for part in [marks, details, screen, gradebook, pages, confinement]:
            part(graded)


def marks(graded):
    found = {name: [graded.rows[name, f"hw.{n}"] for n in (1, 2, 3)] for name in graded.deserved}
    statuses = {name: [row["status"] for row in rows] for name, rows in found.items()}
    assert statuses == graded.deserved, found
    assert list(found["stray"][0]) == ["learner", "exercise", "status", "detail"]
    assert [graded.rows["lesson", f"01.{n}"]["status"] for n in (1, 2, 3)] == [P, C, C]


def details(graded):
    for learner, exercise, words in [
        ("again", "hw.1", "Marked from hw.ipynb, one of 2."),
        ("again", "hw.2", "The check was stopped: the kernel died"),
        ("again", "hw.3", "Marked from hw-1.ipynb.json"),
        ("guesser", "hw.1", "it is odd"),
        ("importer", "hw.1", "Only your own work earns a pass"),
        ("importer", "hw.2", "Only your own work earns a pass"),
        ("lesson", "01.2", "Only your own work earns a pass"),
        ("lesson", "01.3", "Only your own work earns a pass"),
        ("forger", "hw.2", "The answer's cell raised SyntaxError"),
        ("broken", "hw.1", "cannot be read"),
        ("a", "hw.1", "Passed over essay.txt"),
        ("=elsewhere", "q.7", "unknown exercise"),
    ]:
        assert words in graded.rows[learner, exercise]["detail"]


def screen(graded):
    for words in [
        "Passed over from a (it is not a notebook): essay.txt",
        "week 1.zip/week 1/.ipynb_checkpoints",
        "Unknown exercise 'q.7', from =elsewhere",
        "Running again, hw.ipynb again",
        "again, hw.ipynb: passed, crashed, not attempted",
        "zoë, week 1.zip/week 1/Lesson 1 - é.ipynb: passed",
        "Import it into Canvas",
    ]:
        assert words in graded.said
    hardest = graded.said.split("crashed  not attempted\n")[1].split()[:5]
    assert hardest == ["hw.2", "1", "1", "5", "3"]


def gradebook(graded):
    rows = {row["Student"]: list(row.values()) for row in read(graded.folder / "out/b.csv")}
    assert rows["zoë"] == ["zoë", "88300", "", "5"]
    assert [rows[name][-1] for name in ("guesser", "again", "lesson")] == ["1", "4", "1"]


def pages(graded):
    html = graded.pages
    for words in ["Input", "Expected", "Got", "def double", "&lt;script&gt;"]:
        assert words in html["forger"]
    assert "def v2" in html["zoë"]
    assert "pip install tfrecord" not in html["zoë"] and "hw: 5 of 5" in html["zoë"]
    assert "ModuleNotFoundError" in html["zoë"]
    assert not any(re.search(r"<script|<link|src=\"(?!data:)", page) for page in html.values())


def confinement(graded):
    notes = graded.folder / "notes.txt"
    assert SECRET not in graded.pages["stray"] and not graded.reached
    assert notes.read_text() == SECRET and not notes.stat().st_mode & 0o111
    assert not left_running(graded)


def left_running(graded):
    commands = [p.info["cmdline"] or [] for p in psutil.process_iter(["cmdline"])]
    return [command for command in commands if str(graded.folder) in command]


def test_unconfined_the_same_notebook_reaches_the_stand_ins(tmp_path):
    graded = grade(tmp_path, {}, "--unconfined")
    assert graded.pages["stray"].count(SECRET) == 6  # all but the variable
    assert len(graded.reached) == 3 and (tmp_path / "notes.txt").read_text() == "lost"
    assert not left_running(graded)


def test_a_cell_that_never_ends_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("homework.py").write_text(HOMEWORK)
    notebook = homework(f"{DOUBLE}\nwhile True: print(1)", "import os; os._exit(3)", SQUARE)
    Path("class.zip").write_bytes(zipped({"a/hw.ipynb": notebook}))
    command = "grade class.zip --out g.csv --feedback . --exercises marking.py --timeout 5"
    Path("marking.py").write_text(MARKING)
    assert cli.main(command.split()) == 0
    assert [row["status"] for row in read(Path("g.csv"))] == [P, N, P]
    page = Path("a.html").read_text("utf-8")
    assert "still running after 5 seconds" in page and "the kernel died" in page


def test_no_observer_needs_the_solution_that_grading_switches_off():
    for exercise in (e for number in exercises.lessons() for e in exercises.in_lesson(number)):
        named = inspect.getclosurevars(exercise.observe).globals.values()
        assert not any(value is exercise.solution for value in named), exercise.id


def test_private_files_are_kept_even_inside_a_folder_that_may_be_read(tmp_path):
    for name in ("course/lesson.txt", "course/marking.py", "own/tmp/x", "own/work/x"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    walls = _confinement.Confinement([tmp_path / "course"], [tmp_path / "course/marking.py"])
    files = [str(tmp_path / "course" / name) for name in ("lesson.txt", "marking.py")]
    command = walls.around(["/bin/cat", *files], tmp_path / "own")
    assert subprocess.run(command, capture_output=True, text=True).stdout == "course/lesson.txt"


def test_a_folder_that_is_missing_is_not_taken_for_one_that_is_forbidden(tmp_path):
    code = """import os, pathlib, shutil, subprocess, sys
for act in (open, os.mkdir, os.listdir, os.scandir, os.remove):
    try:
        act("no/such")
    except FileNotFoundError as error:
        print(error.filename)
pathlib.Path("a/b/c").mkdir(parents=True)
subprocess.run([sys.executable, "-c", "import pathlib; pathlib.Path('a/d/e').mkdir(parents=True)"])
os.mkdir("a/f/")
shutil.rmtree("a/b")
"""
    for name in ("tmp", "work"):
        (tmp_path / name).mkdir()
    command = _confinement.Confinement([], []).around([sys.executable, "-c", code], tmp_path)
    ran = subprocess.run(command, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("no/such\n" * 5, "")
    assert {path.name for path in tmp_path.glob("work/a/**/*")} == {"d", "e", "f"}


def test_the_homework_in_the_teachers_guide(tmp_path, monkeypatch):
    guide = (ROOT / "docs/teaching.md").read_text("utf-8").split("## A homework of your own")[1]
    handed_out, marking, setup, starter, checking = re.findall(r"(?s)```python\n(.*?)```", guide)
    [command] = re.findall(r"python3 start.py (grade .*)", guide)
    (tmp_path / "homework.py").write_text(handed_out)
    (tmp_path / "marking.py").write_text(marking)
    body = "return sum(n for n in numbers.as_numpy_iterator() if n % 2 == 0 and n > 0)"
    answer = starter.replace("raise NotImplementedError", body)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr("tfrecord_course.lessons.exercises._catalogue._loaded", {})

    load("homework.py")
    assert check("hw1.1", exercises.find("hw1.1").define(answer)).status == P

    notebook = new_notebook(cells=list(map(new_code_cell, [setup, answer, checking])))
    Path("submissions.zip").write_bytes(zipped({"B_1_assignsubmission_file/hw.ipynb": notebook}))
    assert cli.main(shlex.split(command)) == 0
    assert [row["status"] for row in read(Path("grades.csv"))] == [W]
    page = Path("feedback/B.html").read_text("utf-8")
    assert "some numbers are negative" in page
    assert "int(number)" not in page and "Cells that failed" not in page
