"""lab: copy the notebooks to a learner's folder, and open JupyterLab there."""

import argparse
import json
import os
import tempfile
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path

from tfrecord_course.lessons import course

# Defaults of the page, which no option can set. A learner's own settings outrank them.
_PAGE_DEFAULTS = {
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false"},
    # Progress and grades are read from the saved file, and JupyterLab's own wait is two minutes.
    "@jupyterlab/docmanager-extension:plugin": {"autosaveInterval": 3},
}


def _copy_without_outputs(source: Path, target: Path) -> None:
    """Copy a notebook as if it had never run, so that no stored output answers its questions."""
    import nbformat

    notebook = nbformat.read(source, as_version=4)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    nbformat.write(notebook, target)


def _copy_notebooks(folder: Path) -> None:
    kept = 0
    for source in course.select():
        target = folder / source.relative_to(course.ROOT)
        if os.path.lexists(target):
            kept += 1
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        # Half a copy under the real name would be kept for ever as the learner's own file.
        partial = target.with_name(f".{target.name}.partial")
        _copy_without_outputs(source, partial)
        partial.replace(target)
    print(f"Your notebooks are in {folder}.", flush=True)
    if kept:
        print(f"{kept} were there already and are untouched. Delete one to get a fresh copy.")


def _folder_and_options(words: list[str], flags: Container[str]) -> tuple[Path, list[str]]:
    """The folder is the first word that is neither an option nor an option's value."""
    is_value = False
    for position, word in enumerate(words):
        is_option = word.startswith("-")
        if not is_option and not is_value:
            return Path(word), words[:position] + words[position + 1 :]
        is_value = is_option and "=" not in word and word.lstrip("-") not in flags
    return Path("workspace"), words


@contextmanager
def _page_defaults() -> Iterator[None]:
    """Put the defaults where this JupyterLab will look, and no other."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "labconfig", "default_setting_overrides.json")
        file.parent.mkdir()
        file.write_text(json.dumps(_PAGE_DEFAULTS), encoding="utf-8")
        folders = [os.environ.get("JUPYTER_CONFIG_PATH"), folder]
        os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, folders))
        yield


def _lab(arguments: argparse.Namespace) -> int:
    from jupyterlab.labapp import LabApp

    from tfrecord_course.classroom import grading

    folder, jupyter_options = _folder_and_options(arguments.unknown, LabApp.flags)
    # Not resolve(): it turns a mapped drive into a network path, which TensorFlow cannot open.
    folder = Path(os.path.abspath(folder))
    _copy_notebooks(folder)
    print(grading.progress(folder).line(), flush=True)
    options = [
        f"--ServerApp.root_dir={folder}",
        "--MappingKernelManager.transport_encryption=auto",
        f"--LabApp.default_url=/lab/tree/{course.select()[0].name}",
        # The course works offline, so JupyterLab should not look for news, updates or extensions.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    if not any(option.startswith(("--ip", "--ServerApp.ip")) for option in jupyter_options):
        options.append("--ServerApp.ip=127.0.0.1")
    if hasattr(os, "geteuid") and os.geteuid() == 0 and "--allow-root" not in jupyter_options:
        print("You are root, as is usual in a container, so the notebooks will run as root too.")
        options.append("--allow-root")
    with _page_defaults():
        LabApp.launch_instance(argv=options + jupyter_options)
    return 0


def add(commands: argparse._SubParsersAction) -> None:
    # DIR is not declared, since argparse would take the 9000 of "--port 9000" for it.
    lab = commands.add_parser(
        "lab",
        usage="%(prog)s [-h] [DIR] [OPTION ...]",
        help="copy the notebooks to a folder of your own and open JupyterLab",
        description="Copy the notebooks that DIR lacks (default: workspace), and open JupyterLab.",
        epilog="Other options go to JupyterLab, as in --port 9000 or --no-browser.",
    )
    lab.set_defaults(act=_lab)
