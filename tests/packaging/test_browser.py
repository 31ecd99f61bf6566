"""A learner's first minute, in a real JupyterLab and a real browser."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request

import nbformat
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tfrecord_course.classroom import grading
from tfrecord_course.lessons import course, exercises

BROWSER = next(
    filter(None, map(shutil.which, ["google-chrome", "chromium", "chromium-browser"])), None
)


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture
def lab(tmp_path, port):
    folders = ["JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTERLAB_WORKSPACES_DIR"]
    environment = os.environ | {name: str(tmp_path / name) for name in folders}
    command = [sys.executable, "-m", "tfrecord_course.cli", "lab", "--no-browser"]
    command += ["--port", str(port)]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        try:
            for _ in range(600):
                time.sleep(0.1)
                if list(tmp_path.glob("JUPYTER_RUNTIME_DIR/jpserver-*-open.html")):
                    break
            [details] = tmp_path.glob("JUPYTER_RUNTIME_DIR/jpserver-*.json")
            yield json.loads(details.read_text())
        finally:
            server.terminate()


def test_lab_listens_on_localhost_and_wants_its_token(lab, port):
    assert lab["port"] == port
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="403"):
        direct.open(lab["url"] + "api/contents")
    listing = json.load(direct.open(f"{lab['url']}api/contents?token={lab['token']}"))
    assert "01_features.ipynb" in [entry["name"] for entry in listing["content"]]
    sockets = psutil.Process(lab["pid"]).net_connections()
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


@pytest.mark.skipif(not BROWSER, reason="no Chromium or Chrome on the PATH")
def test_the_quick_start_opens_runs_and_reports(lab):
    stored = nbformat.read(course.ROOT / "quick_start.ipynb", as_version=4)
    shown = [output.get("data", {}) for cell in stored.cells for output in cell.get("outputs", [])]
    figures = sum("image/png" in data or "image/jpeg" in data for data in shown)
    assert figures > 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER)
        # Tall enough for the whole lesson: JupyterLab draws only the cells in view.
        page = browser.new_page(viewport={"width": 1300, "height": 20000})
        page.set_default_timeout(120_000)
        page.goto(f"{lab['url']}?token={lab['token']}")
        page.get_by_role("heading", name="Quick start").wait_for()
        page.get_by_text("| Idle").wait_for()
        outputs = page.locator(".jp-OutputArea-output")
        expect(outputs).to_have_count(0)

        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.get_by_text("Run All Cells", exact=True).click()

        expect(outputs.first).to_contain_text("ReadySoftwareTensorFlow 2.", timeout=120_000)
        expect(outputs.locator("img")).to_have_count(figures, timeout=120_000)
        expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
        expect(page.get_by_text("Jupyter news")).to_have_count(0)
        browser.close()


@pytest.mark.skipif(not BROWSER, reason="no Chromium or Chrome on the PATH")
def test_a_passed_answer_is_saved_without_being_asked(lab, tmp_path):
    path = tmp_path / "workspace/01_features.ipynb"
    lesson = nbformat.read(path, as_version=4)
    answer = grading.answer_cells(lesson)["01.2"]
    answer.source = exercises.find("01.2").solution_source
    set_up = next(cell for cell in lesson.cells if cell.cell_type == "code")
    lesson.cells = [set_up, answer, lesson.cells[lesson.cells.index(answer) + 1]]
    nbformat.write(lesson, path)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER)
        page = browser.new_page(viewport={"width": 1300, "height": 3000})
        page.set_default_timeout(120_000)
        page.goto(f"{lab['url']}lab/tree/{path.name}?token={lab['token']}")
        page.get_by_text("| Idle").wait_for()
        settings = f"{lab['url']}lab/api/settings/@jupyterlab/docmanager-extension:plugin"
        schema = page.request.get(f"{settings}?token={lab['token']}").json()["schema"]
        assert schema["properties"]["autosaveInterval"]["default"] == 3

        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.get_by_text("Run All Cells", exact=True).click()
        page.get_by_text("01.2: passed").wait_for()
        expect(page.locator(".lm-TabBar-tab.jp-mod-dirty")).to_have_count(0, timeout=120_000)
        browser.close()
    assert grading.progress(path.parent).states["01.2"] == "passed"
