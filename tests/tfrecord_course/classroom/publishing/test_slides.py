"""tfrecord-course slides, and a deck in a real browser with the network off."""

import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from playwright.sync_api import expect, sync_playwright

from tfrecord_course import cli
from tfrecord_course.classroom.publishing import with_hints
from tfrecord_course.lessons import course, exercises

BROWSER = next(
    filter(None, map(shutil.which, ["google-chrome", "chromium", "chromium-browser"])), None
)
SLIDE = {"slideshow": {"slide_type": "slide"}}
# Presses the space bar to the end, and lists the slides whose last line never came into view.
NEVER_SEEN = """() => {
  const unseen = new Set(Reveal.getSlides());
  for (let presses = 0; presses < 10 * Reveal.getTotalSlides(); presses++) {
    const slide = Reveal.getCurrentSlide();
    const edge = Math.min(innerHeight, slide.getBoundingClientRect().bottom);
    const fits = slide.lastElementChild.getBoundingClientRect().bottom < edge + 2;
    const waits = slide.querySelector(".fragment:not(.visible)");
    if (fits && !waits && slide.scrollWidth <= slide.clientWidth) unseen.delete(slide);
    document.dispatchEvent(new KeyboardEvent("keydown", { keyCode: 32 }));
  }
  return [...unseen].map((slide) => slide.textContent.trim().slice(0, 60));
}"""


@pytest.fixture
def present(tmp_path):
    if not BROWSER:
        pytest.skip("no Chromium or Chrome on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER)
        page = browser.new_page(viewport={"width": 1280, "height": 720}, offline=True)
        trouble = []
        page.on("requestfailed", lambda request: trouble.append(request.url))
        page.on("pageerror", lambda error: trouble.append(error))

        def present(name):
            assert cli.main(["slides", str(name), "--out", f"{tmp_path}/out", "--no-browser"]) == 0
            [deck] = (tmp_path / "out").iterdir()
            page.goto(deck.as_uri())
            page.wait_for_function("Reveal.isReady()")
            return page

        yield present
        browser.close()
    assert trouble == []


def test_a_lesson_is_shown_whole_with_its_folds_closed(present):
    page = present("04")
    expect(page.get_by_role("heading", name="04 · Pipelines")).to_be_visible()
    assert page.evaluate(NEVER_SEEN) == []

    cells = nbformat.read(course.select(["04"])[0], as_version=4).cells
    folded = [cell for cell in cells if "jupyter" in cell.metadata]
    assert page.locator("details.code:not([open])").count() == len(folded) > 0
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    alts = [
        about["alt"]
        for output in outputs
        for about in output.get("metadata", {}).values()
        if isinstance(about, dict) and "alt" in about
    ]
    assert [image.get_attribute("alt") for image in page.locator("img").all()] == alts != []

    solution = page.locator(".solution").first
    solution.evaluate("it => Reveal.slide(Reveal.getIndices(it.closest('section')).h, 0, 99)")
    expect(solution.locator("pre")).to_be_hidden()
    solution.get_by_text("Solution").click()
    assert (
        solution.locator("pre").inner_text().strip()
        == exercises.find("04.1").solution_source.strip()
    )


def test_an_output_waits_and_a_tall_slide_scrolls_before_the_next(present, tmp_path):
    printed = new_output("stream", text="<b>first</b>\n" + "line\n" * 60)
    cells = [
        new_code_cell("talk()", metadata=SLIDE, outputs=[printed]),
        new_markdown_cell("## The bottom"),
        new_markdown_cell("# The next\n\n[Back](#The-bottom)", metadata=SLIDE),
    ]
    nbformat.write(new_notebook(cells=cells), tmp_path / "04_pipelines.ipynb")
    page = present(tmp_path / "04_pipelines.ipynb")

    output = page.locator("pre", has_text="<b>first</b>")
    expect(output).to_be_hidden()
    page.keyboard.press("Space")
    expect(output).to_be_visible()
    expect(page.get_by_text("more below")).to_be_visible()
    assert page.evaluate(NEVER_SEEN) == []
    expect(page.get_by_role("heading", name="The next")).to_be_visible()
    page.get_by_role("link", name="Back").click()
    page.wait_for_function("Reveal.isFirstSlide()")


@pytest.mark.parametrize(
    "text", ["", "[]", "{}", '{"nbformat": 4, "cells": [1]}', '{"nbformat": 4}']
)
def test_what_is_no_notebook_is_refused(tmp_path, capsys, text):
    (tmp_path / "mine.ipynb").write_text(text)
    assert cli.main(["slides", f"{tmp_path}/mine.ipynb", "--out", f"{tmp_path}/out"]) == 2
    assert "mine.ipynb is not a notebook" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_missing_file_is_not_taken_for_the_lesson_of_its_name(tmp_path, capsys):
    assert cli.main(["slides", f"{tmp_path}/04_pipelines.ipynb", "--out", str(tmp_path)]) == 2
    assert "No such file" in capsys.readouterr().err


@pytest.mark.parametrize("number", exercises.lessons())
def test_every_exercise_gets_its_hints_and_solution(number):
    [path] = course.select([number])
    cells = with_hints(nbformat.read(path, as_version=4)).cells
    folds = [cell.source for cell in cells if cell.source.startswith('<details class="nudge"')]
    in_order = [exercises.find(c.metadata.exercise) for c in cells if "exercise" in c.metadata]
    assert len(in_order) == len(exercises.in_lesson(number))
    for exercise, fold in zip(in_order, folds, strict=True):
        assert fold.count("<details") == len(exercise.hints) + 1
        assert exercise.solution_source in fold
    assert ": not attempted" not in str([cell.get("outputs") for cell in cells])
