"""tfrecord-course handout. test_wheel.py compares its wheel with pip's, and grades a handout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from unittest import mock

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from tfrecord_course import cli
from tfrecord_course.lessons import course

LINKS = (
    "## Read on, then\n\n[Back](../01_one.ipynb#Three-lists), [out](https://example.org/a.ipynb)"
)
URL = "git+https://example.org/course"


@pytest.fixture(autouse=True)
def small_course(tmp_path, monkeypatch):
    root = tmp_path / "course"
    (root / "recipes").mkdir(parents=True)
    cells = [
        new_markdown_cell(LINKS),
        new_code_cell("# Makes up data.\nx = 1", metadata={"jupyter": {"source_hidden": True}}),
        new_code_cell("print(x)", execution_count=2, outputs=[new_output("stream", text="1\n")]),
    ]
    for name in ("01_one", "recipes/two"):
        nbformat.write(new_notebook(cells=cells), root / f"{name}.ipynb")
    nbformat.write(new_notebook(), root / "answers.ipynb")
    (root / "course.toml").write_text(
        'notebook = [{name = "01_one", title = "One"}, {name = "recipes/two", title = "Two"}]'
    )
    entries = [course.Entry(name, name) for name in ("01_one", "recipes/two")]
    monkeypatch.setattr(course, "entries", lambda: entries)
    monkeypatch.setattr(course, "ROOT", root)


def hand_out(folder, *options):
    assert cli.main(["handout", str(folder), *options]) == 0
    notebook = nbformat.read(folder / "recipes/two.ipynb", as_version=4)
    nbformat.validate(notebook)
    return notebook.cells


def test_the_first_cell_installs_the_wheel_once_and_says_what_is_missing(tmp_path):
    cell = hand_out(tmp_path / "out")[0].source
    [wheel] = (tmp_path / "out").glob("*.whl")
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if "answers.ipynb" in name]
    venv.create(tmp_path / "env", with_pip=True, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars=dict.fromkeys(["base", "platbase"], tmp_path / "env"))
    python = shutil.which("python", path=paths["scripts"])

    def run(folder, code=cell):
        offline = os.environ | {"PIP_NO_INDEX": "1", "PIP_NO_DEPS": "1"}
        command = [python, "-I", "-c", code]
        return subprocess.run(command, cwd=folder, env=offline, capture_output=True, text=True)

    assert f"FileNotFoundError: Upload {wheel.name}" in run(tmp_path).stderr
    (tmp_path / wheel.name).write_bytes(wheel.read_bytes()[:1000])
    assert "RuntimeError: The install failed. pip says:" in run(tmp_path).stderr

    then = "\nfrom tfrecord_course.lessons import course\nprint(course.select()[0].name)"
    installed = run(tmp_path / "out/recipes", cell + then)
    assert installed.stdout.splitlines()[1:] == ["The course is installed.", "01_one.ipynb"]
    again = run(tmp_path)
    assert (again.returncode, again.stdout) == (0, "")


def test_a_url_reaches_pip_as_it_is(tmp_path):
    url = "https://example.org/{a}'\"$(b)\\/course.whl"
    cell = hand_out(tmp_path / "out", "--install-from", url)[0].source
    assert not list(tmp_path.rglob("*.whl"))
    with (
        mock.patch("importlib.util.find_spec", return_value=None),
        mock.patch("subprocess.run", return_value=mock.Mock(returncode=0)) as pip,
    ):
        exec(cell, {})
    assert pip.call_args.args == ([sys.executable, "-m", "pip", "install", "--quiet", url],)


def test_outputs_are_gone_and_folded_code_is_a_form(tmp_path):
    _, _, folded, plain = hand_out(tmp_path / "out", "--install-from", URL)
    assert (folded.source, folded.metadata.cellView) == ("# @title Makes up data.\nx = 1", "form")
    assert (plain.source, plain.outputs, plain.execution_count) == ("print(x)", [], None)


@pytest.mark.parametrize(
    ("options", "link"),
    [
        ([], "Back (`01_one.ipynb`, “Three lists”)"),
        (
            ["--links-to", "https://example.org/x/"],
            "[Back](https://example.org/x/01_one.ipynb#Three-lists)",
        ),
    ],
)
def test_a_link_to_a_neighbour_gets_a_whole_address_or_none(tmp_path, options, link):
    prose = hand_out(tmp_path / "out", "--install-from", URL, *options)[1].source
    assert prose.endswith(f"{link}, [out](https://example.org/a.ipynb)")
    assert prose.startswith('<a name="Read-on,-then"></a>')


def test_in_colab_a_link_leads_to_the_id_of_a_headings_cell(tmp_path):
    target = new_notebook(cells=[new_markdown_cell("## Three lists")])
    nbformat.write(target, course.ROOT / "01_one.ipynb")
    colab = "https://colab.research.google.com/github/a/b/blob/handouts"
    prose = hand_out(tmp_path / "out", "--install-from", URL, "--links-to", colab)[1].source
    heading = nbformat.read(tmp_path / "out/01_one.ipynb", as_version=4).cells[1]
    assert f"({colab}/01_one.ipynb#scrollTo={heading.metadata.id})" in prose


def test_the_real_lessons_name_colabs_menu_and_link_to_cells_that_exist(tmp_path, monkeypatch):
    monkeypatch.undo()
    colab = "https://colab.research.google.com/github/a/b/blob/handouts/"
    out = tmp_path / "out"
    assert cli.main(["handout", str(out), "--install-from", URL, "--links-to", colab]) == 0
    handouts = {p.relative_to(out).as_posix(): nbformat.read(p, 4) for p in out.rglob("*.ipynb")}
    prose = "\n".join(cell.source for handout in handouts.values() for cell in handout.cells)
    assert prose.count("Run All Above") == prose.count("Runtime ▸ Run before") > 0
    links = re.findall(rf"\[([^]]*)\]\({re.escape(colab)}([^#)]+)#scrollTo=(\w+)\)", prose)
    cells = {(name, c.metadata.get("id")) for name, h in handouts.items() for c in h.cells}
    assert links and [text for text, *cell in links if tuple(cell) not in cells] == []


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--install-from=tfrecord-course", "on no package index"),
        ("--install-from=--index-url=https://example.org", "not a URL"),
        ("--install-from=", "not a URL"),
        ("--install-from=https://example.org/course", "put git+ in front"),
        ("--links-to=here", "not the address of a folder"),
    ],
)
def test_a_bad_address_is_refused(tmp_path, capsys, option, cause):
    assert cli.main(["handout", str(tmp_path / "out"), option]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_somebodys_work_is_never_overwritten(tmp_path, capsys):
    mine = tmp_path / "out/recipes/two.ipynb"
    mine.parent.mkdir(parents=True)
    mine.write_text("my work")
    assert cli.main(["handout", str(tmp_path / "out")]) == 2
    assert "Nothing was written" in capsys.readouterr().err
    assert list((tmp_path / "out").rglob("*.*")) == [mine]
    assert mine.read_text() == "my work"
