"""Imports run one way, and stay out of other folders' underscored names."""

import ast
import importlib.util
from pathlib import Path

import nbformat
import pytest
from IPython.core.inputtransformer2 import TransformerManager

ROOT = Path(__file__).parents[2]
OURS = ("utils", "tfrecord_course")
# From the bottom up. A folder may import those in the rows before its own.
LAYERS = [
    # For an engineer
    "display",
    "records errors",
    "tables pipelines",
    "photos",
    # For a learner
    "lessons.course lessons.estimator lessons.drawings lessons.processes lessons.sample_files",
    "lessons.checker",
    "lessons.exercises",
    # For a teacher
    "classroom.grading classroom.publishing",
    "cli",
]
HEIGHT = {
    f"tfrecord_course.{name}": row for row, names in enumerate(LAYERS) for name in names.split()
}
WINGS = ("tfrecord_course", "tfrecord_course.lessons", "tfrecord_course.classroom")


def reached(source, package):
    """The full name of all that some code imports of ours, or reaches through an import."""
    nodes = list(ast.walk(ast.parse(source)))
    names, bound = set(), {}
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                names.add(alias.name)
                top = alias.name.partition(".")[0]
                bound[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                names.add(f"{module}.{alias.name}")
                bound[alias.asname or alias.name] = f"{module}.{alias.name}"
    for node in nodes:
        if isinstance(node, ast.Attribute):
            first, _, rest = ast.unparse(node).partition(".")
            if first in bound:
                names.add(f"{bound[first]}.{rest}")
    return {name for name in names if name.partition(".")[0] in OURS}


def folder_of(name):
    """The folder or lone module that a name belongs to; a wing, if it goes no further."""
    folder, *parts = name.removesuffix(".__init__").split(".")
    while parts and folder in WINGS:
        folder += f".{parts.pop(0)}"
    return folder


def faults(path, source):
    """What breaks the rules in a file, whose path is given from the project's root."""
    path = Path(path)
    home = folder_of(".".join(path.with_suffix("").parts))
    is_machinery = path.parts[0] == "tfrecord_course"
    found = set()
    for name in reached(source, ".".join(path.parent.parts)):
        folder = folder_of(name)
        if folder == home:
            continue
        if any(part.startswith("_") and not part.endswith("__") for part in name.split(".")):
            found.add(f"{path}: {name} is private")
        if path.parent == Path("notebooks") and folder != "utils":
            found.add(f"{path}: a lesson imports only utils, not {folder}")
        if home == "utils" and folder.startswith(("tfrecord_course.cli", WINGS[2])):
            found.add(f"{path}: {folder} is not below utils")
        if is_machinery and (folder == "utils" or HEIGHT.get(folder, -1) >= HEIGHT.get(home, 0)):
            found.add(f"{path}: {folder} is not below {home}")
    return sorted(found)


def code_of(path):
    if path.suffix == ".py":
        return path.read_text(encoding="utf-8")
    cells = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    return "\n".join(map(TransformerManager().transform_cell, cells))


def code_in(folder):
    paths = [*(ROOT / folder).rglob("*.py"), *(ROOT / folder).rglob("*.ipynb")]
    return [path.relative_to(ROOT) for path in paths if ".ipynb_checkpoints" not in path.parts]


@pytest.mark.parametrize("folder", [*OURS, "notebooks", "benchmarks", "tools"])
def test_the_project_keeps_the_rules(folder):
    assert code_in(folder)
    assert [fault for path in code_in(folder) for fault in faults(path, code_of(ROOT / path))] == []


def test_every_folder_has_a_layer():
    names = (".".join(path.with_suffix("").parts) for path in code_in("tfrecord_course"))
    assert set(map(folder_of, names)) - {*HEIGHT, *WINGS} == set()


def test_the_tests_mirror_the_packages():
    folders = {path.parent.relative_to("tests") for path in code_in("tests")}
    strays = {folder for folder in folders if not (ROOT / folder / "__init__.py").exists()}
    assert {part for folder in strays for part in folder.parts[:1]} == {"notebooks", "packaging"}


def test_utils_can_be_read_in_one_sitting():
    assert sum(len(code_of(ROOT / path).splitlines()) for path in code_in("utils")) < 900


@pytest.mark.parametrize(
    ("path", "source", "fault"),
    [
        ("tfrecord_course/tables/a.py", "import tfrecord_course.records._frames as f", "private"),
        ("tfrecord_course/tables/a.py", "def f():\n    from ..records import _frames", "private"),
        ("tfrecord_course/tables/a.py", "from .. import records as r\nr._frames", "private"),
        ("tfrecord_course/lessons/exercises/a.py", "from ..checker import _judge", "private"),
        ("tfrecord_course/cli/a.py", "from utils.plots import bars", "not below"),
        ("tfrecord_course/records/__init__.py", "from .. import errors", "not below"),
        ("tfrecord_course/errors/a.py", "from ..lessons import course", "not below"),
        ("tfrecord_course/lessons/checker/a.py", "from .. import exercises", "not below"),
        ("tfrecord_course/lessons/course.py", "from ..classroom import grading", "not below"),
        ("tfrecord_course/lessons/__init__.py", "from . import course", "not below"),
        ("utils/a.py", "from tfrecord_course.classroom import grading", "not below"),
        ("notebooks/01_features.ipynb", "from tfrecord_course import records", "only utils"),
        ("notebooks/01_features.ipynb", "import utils\nutils.plots._bar_axes", "private"),
    ],
)
def test_every_rule_can_be_broken(path, source, fault):
    (found,) = faults(path, source)
    assert fault in found
