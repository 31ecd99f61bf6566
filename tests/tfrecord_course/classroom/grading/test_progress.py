"""tfrecord-course progress, and the line that lab prints."""

import re
import shutil
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

import nbformat
from nbformat.v4 import new_output

from tfrecord_course import cli
from tfrecord_course.classroom.grading import answer_cells, clean_lesson, progress
from tfrecord_course.lessons import course
from tfrecord_course.lessons.checker import Result

RELEASED = Path(__file__).parents[3] / "packaging/released/answered_01.json"


def save(path, number, verdicts):
    """A verdict of None is an answer that was edited, and never checked."""
    notebook = clean_lesson(number)
    for key, status in verdicts.items():
        cell = answer_cells(notebook)[key]
        cell.source += "\n    pass"
        if status:
            shown = new_output("display_data", {"text/plain": repr(Result(key, status, "Why."))})
            notebook.cells[notebook.cells.index(cell) + 1].outputs = [shown]
    nbformat.write(notebook, path)


def test_what_is_passed_what_is_open_and_where_to_go_on(tmp_path, capsys):
    shutil.copy(RELEASED, tmp_path / "old.ipynb")
    save(tmp_path / "01_features.ipynb", "01", {})
    save(tmp_path / "mine.ipynb", "03", {"03.1": "passed", "03.2": "wrong", "03.3": None})
    (tmp_path / "cut\x1b[2J.ipynb").write_text("{")
    assert cli.main(["progress", str(tmp_path)]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "01_features 3 of 3" in lines and "02_writing 0 of 3 not begun" in lines
    [third] = [line for line in lines if line.startswith("03_parsing 1 of ")]
    assert "03.2 wrong" in third and "03.3 not checked" in third
    stems = [line.partition(" ")[0] for line in lines if re.match(r"\w+ \d+ of ", line)]
    assert stems == [path.stem for path in course.select() if path.stem in stems]
    total = sum(len(answer_cells(nbformat.read(path, 4))) for path in course.select())
    assert "cut\ufffd[2J.ipynb cannot be read as a notebook." in lines
    assert lines[-1] == f"4 of {total} exercises passed. Go on with 02.1 in 02_writing.ipynb."


def test_the_way_on_leads_to_the_next_lesson_then_back_to_a_gap_and_then_ends(tmp_path):
    def pass_all(number):
        passed = dict.fromkeys(answer_cells(clean_lesson(number)), "passed")
        save(tmp_path / f"{number}.ipynb", number, passed)

    def finish(number):
        pass_all(number)
        return progress(tmp_path).line()

    assert finish("02").endswith("Go on with 03.1 in 03_parsing.ipynb.")
    save(tmp_path / "mine.ipynb", "03", {"03.1": "passed"})
    save(tmp_path / "ahead.ipynb", "13", {"13.1": "wrong"})
    assert progress(tmp_path).line().endswith(" in mine.ipynb.")
    lessons = progress(tmp_path).lessons
    numbers = [lesson.number for lesson in lessons]
    place = numbers.index("02")
    for number in numbers[place:]:
        pass_all(number)
    assert progress(tmp_path).line().endswith(f"{lessons[0].stem}.ipynb.")
    assert [finish(number) for number in numbers[:place]][-1].startswith("All ")


def test_a_folder_without_notebooks(tmp_path, capsys):
    assert cli.main(["progress", str(tmp_path / "absent")]) == 2
    assert "There are no notebooks in" in capsys.readouterr().err


def test_lab_says_it_in_a_line_without_tensorflow(tmp_path):
    code = "import sys\nfrom tfrecord_course import cli\ntry: cli.main(['lab', '--version'])\n"
    code += "finally: print('tensorflow' in sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert f"exercises passed. Start with {course.select()[0].name}.\n" in run.stdout
    assert run.stdout.endswith("False\n")


def test_a_try_far_ahead_does_not_lead_past_an_unfinished_lesson(tmp_path):
    save(tmp_path / "01_features.ipynb", "01", {"01.1": "wrong"})
    save(tmp_path / "ahead.ipynb", "13", {"13.1": "passed"})
    assert progress(tmp_path).line().endswith("Go on with 01.1 in 01_features.ipynb.")


def test_an_optional_part_waits_until_all_else_is_passed(tmp_path):
    def pass_required(number):
        lesson = clean_lesson(number)
        answers = answer_cells(lesson)
        above = list(takewhile(lambda c: not c.source.startswith("## Optional"), lesson.cells))
        required = [key for key, cell in answers.items() if cell in above]
        save(tmp_path / f"{number}.ipynb", number, dict.fromkeys(required, "passed"))
        return [key for key in answers if key not in required]

    optional = pass_required("02")
    assert progress(tmp_path).line().endswith("Go on with 03.1 in 03_parsing.ipynb.")
    assert f"{optional[0]} open (optional)" in str(progress(tmp_path))
    left = [key for lesson in progress(tmp_path).lessons for key in pass_required(lesson.number)]
    assert f"The rest are optional, from {left[0]} in " in progress(tmp_path).line()
