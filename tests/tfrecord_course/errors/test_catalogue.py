import re
import runpy
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup

from tfrecord_course import errors
from tfrecord_course.errors._phrases import spellings, squeeze, strength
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
    "windows-runtime": "needs Windows",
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


def test_no_wording_only_lengthens_another_to_win_the_ranking():
    for entry in ENTRIES:
        for phrase in entry.also:
            others = tuple(other for other in entry.phrases if other is not phrase)
            texts = [squeeze(text.replace("…", "§")) for text in spellings(phrase)]
            assert not all(strength(others, text) for text in texts), (entry.name, phrase)


def test_the_page_is_up_to_date(monkeypatch):
    # tests/notebooks/test_links.py follows its links, which are the entries' sections.
    monkeypatch.syspath_prepend(ROOT / "tools")
    tool = runpy.run_path(str(ROOT / "tools/errors_page.py"))
    assert nbformat.read(tool["PAGE"], 4) == tool["notebook"](), "Run tools/errors_page.py."


def test_the_page_gives_a_conditional_cause_with_the_wordings_that_select_it():
    # tests/notebooks/test_errors_page.py finds each cause below its own message, in JupyterLab.
    texts = "\n\n".join(errors.page()).split("\n### ")[1:]
    for entry, text in zip(ENTRIES, texts, strict=True):
        items = [squeeze(line[2:]) for line in text.splitlines() if line.startswith("- ")]
        for cause in entry.causes:
            ending = squeeze(f"{cause.cause} **Fix:** {cause.fix}")
            [condition] = [item.removesuffix(ending) for item in items if item.endswith(ending)]
            assert bool(condition) == bool(cause.only), entry.name
            wordings = [wording for phrase in cause.only for wording in spellings(phrase)]
            assert all(squeeze(wording) in condition for wording in wordings), entry.name


def test_the_index_links_to_each_kind_on_the_page(monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda data, raw: shown.append(data))
    messages.index()
    links = BeautifulSoup(shown[0]["text/html"], "html.parser").select("a")
    cells = nbformat.read(course.ROOT / "reference/errors.ipynb", 4).cells
    assert {cell.cell_type for cell in cells} == {"markdown"}
    kinds = [cell.source.splitlines()[0][3:] for cell in cells if cell.source.startswith("## ")]
    assert [link.text for link in links] == kinds
    assert links[0]["href"] == "reference/errors.ipynb#Python-and-the-notebook"
