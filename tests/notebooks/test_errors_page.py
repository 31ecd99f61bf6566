"""From an error to its cause, in a learner's copy, in a real JupyterLab and a real browser."""

import json
import os
import re
import shutil
import subprocess
import sys
import time

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect, sync_playwright

from tfrecord_course import errors

BROWSER = next(
    filter(None, map(shutil.which, ["google-chrome", "chromium", "chromium-browser"])), None
)
ENTRIES = [entry for kind in errors.kinds() for entry in kind.entries]
# Each message, the text of the list that comes next, and whether that is drawn just below it.
AS_DRAWN = """(headings) => headings.map((heading) => {
  const causes = heading.nextElementSibling;
  const gap = causes.getBoundingClientRect().top - heading.getBoundingClientRect().bottom;
  return [heading.textContent.replace("¶", ""), causes.textContent, gap >= 0 && gap < 40];
})"""


@pytest.fixture
def lab(tmp_path):
    folders = ["JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR"]
    folders += ["JUPYTERLAB_WORKSPACES_DIR", "JUPYTERLAB_SETTINGS_DIR"]
    environment = os.environ | {name: str(tmp_path / name) for name in folders}
    command = [sys.executable, "-m", "tfrecord_course.cli", "lab", "--no-browser", "--port=0"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        try:
            while server.poll() is None and not list(tmp_path.glob("*/jpserver-*-open.html")):
                time.sleep(0.1)
            [details] = tmp_path.glob("*/jpserver-*.json")
            yield json.loads(details.read_text())
        finally:
            server.terminate()


@pytest.mark.skipif(not BROWSER, reason="no Chromium or Chrome on the PATH")
def test_explain_leads_to_a_lesson_and_the_page_has_each_message_with_its_causes(lab, tmp_path):
    sources = [
        "from utils import explain, messages\nimport sys\n"
        "sys.last_value = ValueError('Cannot batch tensors with different shapes')",
        "explain()",
        "messages.index()",
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    own = new_notebook(cells=[new_code_cell(source) for source in sources], metadata=kernel)
    nbformat.write(own, tmp_path / "workspace/recipes/own.ipynb")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER)
        page = browser.new_page(viewport={"width": 1200, "height": 1000})
        page.set_default_timeout(120_000)
        page.goto(f"{lab['url']}lab/tree/recipes/own.ipynb?token={lab['token']}")
        page.get_by_text("| Idle").wait_for()
        # On a busy machine, one automatic save can overtake another.
        page.add_locator_handler(page.locator(".jp-Dialog .jp-mod-warn"), lambda it: it.click())
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.get_by_text("Run All Cells", exact=True).click()

        section = next(entry.section for entry in ENTRIES if entry.name == "uneven-batch")
        for heading in (section.heading, "Parsing records"):
            page.locator(".lm-TabBar-tab", has_text="own.ipynb").click()
            page.locator(".jp-OutputArea a[href*='/files/']", has_text=heading).click()
            shown = page.locator(".jp-MarkdownCell :is(h2, h3):visible", has_text=heading)
            expect(shown.first).to_be_in_viewport(timeout=120_000)

        title = page.locator("h1", has_text="Errors and their causes")
        headings = page.locator(".jp-NotebookPanel", has=title).locator(".jp-MarkdownCell h3")
        expect(headings).to_have_count(len(ENTRIES), timeout=120_000)
        for theme in ("Light", "Dark"):
            for item in ("Settings", "Theme", "JupyterLab Dark") if theme == "Dark" else ():
                labels = page.locator(".lm-MenuBar-itemLabel, .lm-Menu-itemLabel")
                labels.filter(has_text=re.compile(f"^{item}$")).click()
            page.locator(f"[data-jp-theme-name='JupyterLab {theme}']").wait_for(state="attached")
            drawn = headings.evaluate_all(AS_DRAWN)
            for entry, (message, causes, is_below) in zip(ENTRIES, drawn, strict=True):
                assert message == (entry.message or entry.symptom) and is_below
                assert causes.count("Fix:") == len(entry.causes), message
                assert all(cause.cause.replace("`", "") in causes for cause in entry.causes)
        browser.close()
