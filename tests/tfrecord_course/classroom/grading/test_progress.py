"""tfrecord-course progress, and the line that lab prints."""

import shutil
import subprocess
import sys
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
    (tmp_path / "cut.ipynb").write_text("{")
    assert cli.main(["progress", str(tmp_path)]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[:3] == [
        "01_features 3 of 3",
        "02_writing 0 of 3 not begun",
        "03_parsing 1 of 3 03.2 wrong, 03.3 not checked",
    ]
    total = sum(len(answer_cells(nbformat.read(path, 4))) for path in course.select())
    assert "cut.ipynb cannot be read as a notebook." in lines
    assert lines[-1] == f"4 of {total} exercises passed. Go on with 03.2 in mine.ipynb."


def test_the_way_on_leads_to_the_next_lesson_then_back_to_a_gap_and_then_ends(tmp_path):
    def finish(number):
        passed = dict.fromkeys(answer_cells(clean_lesson(number)), "passed")
        save(tmp_path / f"{number}.ipynb", number, passed)
        return progress(tmp_path).line()

    assert finish("02").endswith("Go on with 03.1 in 03_parsing.ipynb.")
    numbers = [lesson.number for lesson in progress(tmp_path).lessons]
    assert finish(numbers[-1]).endswith("Go on with 01.1 in 01_features.ipynb.")
    assert [finish(number) for number in numbers][-1].startswith("All ")


def test_a_folder_without_notebooks(tmp_path, capsys):
    assert cli.main(["progress", str(tmp_path / "absent")]) == 2
    assert "There are no notebooks in" in capsys.readouterr().err


def test_lab_says_it_in_a_line_without_tensorflow(tmp_path):
    code = "import sys\nfrom utils import cli\ntry: cli.main(['lab', '--version'])\n"
    code += "finally: print('tensorflow' in sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert "exercises passed. Start with 00_setup.ipynb.\n" in run.stdout
    assert run.stdout.endswith("False\n")
