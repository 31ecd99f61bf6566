import json
import re
import runpy
import tomllib
from pathlib import Path

import pytest

from tfrecord_course import errors
from tfrecord_course.lessons import course
from utils import messages

ROOT = Path(__file__).parents[3]
ENTRIES = [entry for kind in errors.kinds() for entry in kind.entries]
# Messages that no quick test can bring about on every machine.
NOT_PROVOKED = {
    "end-notice": "only older versions log it",
    "old-keras": "only older versions raise it",
    "old-batch-size": "only older versions raise it",
    "only-a-path": "only older versions raise it",
    "old-module-attribute": "only Python 2 raises it",
    "training-notice": "only older versions log it",
    "several-workers": "only older versions log it",
    "input-output-error": "needs a faulty disk",
    "other-reader": "comes from another package",
    "image-not-read": "comes from another package",
    "not-thread-safe": "comes from another package",
    "old-internals": "only older versions raise it",
    "crash": "ends the process",
    "kernel-died": "ends the process",
    "killed": "ends the process",
    "cloud-storage": "needs a cloud account",
    "gpu-libraries": "needs a GPU",
    "wrong-device": "needs a GPU",
    "background-notice": "comes by chance",
    "auto-shard": "needs several workers",
    "filling-the-buffer": "comes after ten seconds",
    "large-allocation": "depends on the machine's free memory",
}


def test_every_entry_has_a_test_of_its_name():
    source = "".join(path.read_text("utf-8") for path in Path(__file__).parent.glob("test_*.py"))
    tested = re.findall(r"def test_(silent_\w+|\w+(?=\(\s*known))", source)
    names = [name.replace("_", "-") for name in tested] + list(NOT_PROVOKED)
    assert sorted(names) == sorted(entry.name for entry in ENTRIES)


def test_every_entry_is_complete():
    for entry in ENTRIES:
        assert bool(entry.message) != bool(entry.symptom and entry.words), entry.name
        assert any(not cause.only for cause in entry.causes), entry.name
        for phrase in (entry.message, *entry.also):
            assert not phrase.startswith("…"), entry.name
        for cause in entry.causes:
            for text in (cause.cause, cause.fix):
                assert text.endswith(".") and text.count("`") % 2 == 0, entry.name


@pytest.mark.parametrize("name", NOT_PROVOKED)
def test_a_line_that_is_not_provoked_is_still_found(name):
    [entry] = [entry for entry in ENTRIES if entry.name == name]
    [found] = errors.explain(f"tensorflow/python/lib/io: {entry.message}").entries
    assert found.name == name


def test_every_section_exists():
    table = tomllib.loads((ROOT / "tfrecord_course/errors/sections.toml").read_text("utf-8"))
    assert table.keys() == {entry.name for entry in ENTRIES if entry.section}
    missing = []
    for name, (notebook, heading) in table.items():
        cells = json.loads((course.ROOT / f"{notebook}.ipynb").read_text("utf-8"))["cells"]
        prose = "\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "markdown")
        if heading not in re.findall(r"(?m)^#+ (.*)", prose):
            missing.append((name, notebook, heading))
    assert not missing


def test_every_description_belongs_to_an_entry():
    table = tomllib.loads((ROOT / "tfrecord_course/errors/descriptions.toml").read_text("utf-8"))
    assert table.keys() == {entry.name for entry in ENTRIES if entry.descriptions}


def test_the_page_is_up_to_date():
    tool = runpy.run_path(str(ROOT / "tools/errors_page.py"))
    assert tool["PAGE"].read_text("utf-8") == tool["text"](), "Run tools/errors_page.py."


def test_the_index_is_folded_complete_and_small(monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda data, raw: shown.append(data))
    messages.index()
    html = shown[0]["text/html"]
    assert html.count("<details>") == html.count("</details>") == len(errors.kinds())
    assert html.count("<dt>") == len(ENTRIES)
    assert html.count("Fix:") == sum(len(entry.causes) for entry in ENTRIES)
    assert "&lt;NOT CONVERTIBLE" in html
    assert len(html.encode()) < 250_000  # half of what a whole lesson may weigh
