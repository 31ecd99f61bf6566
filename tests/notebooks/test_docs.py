"""The site builds, and shows what the notebooks hold."""

import base64
import contextlib
import io
import os
import re
import runpy
import shutil
import subprocess
import sys
import traceback
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
import tensorflow as tf
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from sphinx.errors import ConfigError

from tfrecord_course.lessons import course, exercises

ROOT = Path(__file__).parents[2]
BROWSER = next(
    filter(None, map(shutil.which, ["google-chrome", "chromium", "chromium-browser"])), None
)
ALT = {"png": 'A "black" square: <b>x</b> & y', "jpeg": "The same square, as a JPEG"}
QUESTION = """## A question

<details><summary>One record</summary>

**No.** It is a `batch`.

</details>
"""


README = """# Home

It has [photos](docs/photos.md) in it.

| Page | Holds |
| --- | --- |
| [Set-up](docs/setup.md) | a sentence that needs some room on a phone |
| [Photos](docs/photos.md) | a_name_that_is_too_long_to_break_anywhere_at_all |

| One | Two | Three |
| --- | --- | --- |
| [Changes](CHANGELOG.md) | words that would be squeezed into a column | some_other_long_name |

And `a_name_in_code_that_is_too_long_to_break_anywhere_at_all`.
"""
REPOSITORY = "https://github.com/OWNER/NAME"
PROVOKED = {
    "Cannot batch tensors with different shapes": lambda numbers: list(
        numbers.map(lambda n: tf.range(n)).batch(4)
    ),
    "'SymbolicTensor' object has no attribute 'numpy'": lambda numbers: numbers.map(
        lambda n: n.numpy()
    ),
    # The lessons print these two whole, so they hold more of the traceback than the entries do.
    "corrupted record at 0": lambda _: list(tf.data.TFRecordDataset(__file__)),
    "Feature: … is required but could not be found": lambda _: tf.io.parse_single_example(
        b"", {"label": tf.io.FixedLenFeature([], tf.int64)}
    ),
    "Could not parse example input": lambda _: tf.io.parse_single_example(
        b"text", {"n": tf.io.FixedLenFeature([], tf.int64)}
    ),
}


def build(source, site, repository=""):
    command = [sys.executable, "-m", "sphinx", "-qW", "-c", ROOT / "docs", source, site]
    environment = os.environ | {"TFRECORD_COURSE_REPOSITORY": repository}
    result = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def browser():
    if not BROWSER:
        pytest.skip("no Chromium or Chrome on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@contextlib.contextmanager
def offline_page(browser, path):
    viewport = {"width": 1280 - 17, "height": 800}  # a scroll bar
    with browser.new_page(viewport=viewport, offline=True) as page:
        page.set_default_timeout(120_000)
        page.goto(path.as_uri())
        yield page


def search(page, words):
    """The results' links, for words typed into the sidebar's search."""
    page.locator(".search-button-field:visible").click()
    page.locator("dialog input[name=q]").fill(words)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    page.locator("#found:not(:empty)", has_text=".").wait_for()
    return page.locator("#results a")


def follow(page, result):
    """Open a result, and wait until its match is marked and in view. Return the marked text."""
    result.click()
    marked = page.wait_for_function(
        """() => {
          const [range] = CSS.highlights.get("match") ?? [];
          const box = range?.getBoundingClientRect();
          return box?.top > 0 && box.bottom < innerHeight && range.toString();
        }"""
    )
    return marked.json_value()


def figure(kind):
    picture, mime = io.BytesIO(), f"image/{kind}"
    Image.new("L", (8, 8)).save(picture, kind)
    data = {mime: base64.b64encode(picture.getvalue()).decode()}
    return new_output("display_data", data, metadata={mime: {"alt": ALT[kind]}})


@pytest.fixture(scope="module")
def small_site(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    for folder in ("notebooks/reference", "docs"):
        (root / folder).mkdir(parents=True)
    (root / "README.md").write_text(README)
    (root / "CHANGELOG.md").write_text("# Changes")
    for name in ("photos", "setup"):
        (root / f"docs/{name}.md").write_text(f"# {name}")
    filler = "Nothing to see.\n\n" * 60
    (root / "docs/data.md").write_text(f"# data\n\n{filler}## Far\n\n{filler}Lost the plot at 7.\n")
    cells = [
        new_code_cell("draw()", metadata={"tags": ["remove-input"]}, outputs=[*map(figure, ALT)]),
        new_code_cell("eighty_folded = " + "1 + " * 15 + "1000", metadata={"tags": ["hide-input"]}),
        new_code_cell("eighty = " + "1 + " * 17 + "100"),
        new_markdown_cell(QUESTION),
        new_code_cell("def to_dict(example): ...", metadata={"exercise": "01.2"}),
        new_code_cell(
            'check("01.2", to_dict)', outputs=[new_output("stream", text="not attempted")]
        ),
    ]
    metadata = {"language_info": {"name": "python", "pygments_lexer": "ipython3"}}
    for name in ("01_features", "00b_primer", "00_setup", "quick_start", "reference/glossary"):
        notebook = new_notebook(cells=[new_markdown_cell(f"# {name}"), *cells], metadata=metadata)
        nbformat.write(notebook, root / f"notebooks/{name}.ipynb")
    build(root, root / "site", f"{REPOSITORY}.git")
    return root / "site"


@pytest.fixture
def page(browser, small_site):
    with offline_page(browser, small_site / "notebooks/00_setup.html") as page:
        yield page


def test_the_sidebar_follows_the_list_of_lessons_then_the_readme_and_then_the_alphabet(page):
    entries = page.locator(".bd-docs-nav a").all_inner_texts()
    assert entries == [
        "Home",
        "quick_start",
        "00_setup",
        "00b_primer",
        "01_features",
        "reference/glossary",
        "setup",
        "photos",
        "Changes",
        "data",
    ]


def test_each_figure_has_its_own_alt_text(page):
    images = page.locator(".cell_output img").all()
    assert [image.get_attribute("alt") for image in images] == list(ALT.values())


def test_folded_code_and_answers_open_and_drawing_calls_are_gone(page):
    expect(page.get_by_text("draw()")).to_have_count(0)
    for label, inside in {"Show the code": "eighty_folded", "One record": "It is a batch"}.items():
        expect(page.get_by_text(inside)).to_be_hidden()
        page.get_by_text(label).click()
        expect(page.get_by_text(inside)).to_be_visible()


def test_80_columns_fit_on_one_line_on_a_laptop(page):
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    folded, plain = page.locator(".cell_input pre", has_text="eighty").all()
    for code in (plain, folded):
        assert len(code.inner_text().splitlines()[0]) == 80
        tokens = code.locator("span:not(:empty)")
        first, last, box = (part.bounding_box() for part in (tokens.first, tokens.last, code))
        assert last["y"] == first["y"]
        assert last["x"] + last["width"] <= box["x"] + box["width"]


def test_hints_and_the_solution_are_folded_in_place_of_the_verdict(page):
    exercise = exercises.find("01.2")
    expect(page.get_by_text("not attempted")).to_have_count(0)
    for label, text in {"Hint 1": exercise.hints[0], "Solution": exercise.solution_source}.items():
        inside = page.locator(f"summary:text-is('{label}') + *")
        expect(inside).to_be_hidden()
        page.get_by_text(label, exact=True).click()
        assert inside.inner_text().strip() == text.strip()


def test_a_page_leads_to_its_handout_here_and_in_colab(page):
    address = "https://colab.research.google.com/github/OWNER/NAME/blob/handouts/00_setup.ipynb"
    expect(page.get_by_role("link", name="Open in Colab")).to_have_attribute("href", address)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the notebook").click()
    assert download.value.suggested_filename == "00_setup.ipynb"
    handout = nbformat.read(download.value.path(), as_version=4)
    assert f"git+{REPOSITORY}'" in handout.cells[0].source
    page.get_by_role("link", name="How to run it").click()
    expect(page.locator("#how-to-run")).to_contain_text(f"git clone {REPOSITORY},")


def test_a_repository_that_colab_cannot_open_is_refused():
    check = runpy.run_path(str(ROOT / "tools/website/copies.py"))["check_repository"]
    with pytest.raises(ConfigError, match="must be https://github.com/OWNER/NAME"):
        check(None, SimpleNamespace(repository="https://example.org/course"))


def test_a_pasted_message_is_found_far_down_its_section(page):
    results = search(page, "PlotError: Lost the plot at 12345 [Op:Read]")
    expect(results).to_have_text(["Far"])
    assert follow(page, results) == "Lost the plot at"
    expect(search(page, "<img src=x> unheard")).to_have_count(0)


def test_on_a_phone_code_scrolls_figures_enlarge_and_cells_have_room(page, small_site):
    page.set_viewport_size({"width": 375, "height": 800})
    code = page.locator(".cell_input pre", has_text="eighty = ")
    assert code.evaluate("it => (it.scrollLeft = 100, it.scrollLeft)") == 100
    page.get_by_alt_text(ALT["jpeg"]).click()
    assert page.locator("dialog img").bounding_box()["width"] > 2 * 375
    page.get_by_role("button", name="Close", exact=True).click()
    expect(page.locator("dialog img")).to_have_count(0)
    page.goto((small_site / "index.html").as_uri())
    assert page.get_by_role("cell", name="squeezed").bounding_box()["width"] >= 200
    of_two = page.get_by_role("cell", name="a sentence").bounding_box()
    assert of_two["width"] >= 200 and of_two["x"] + of_two["width"] <= 375
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_the_dark_theme_does_not_dim_a_photograph(page):
    page.emulate_media(color_scheme="dark")
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    expect(page.get_by_alt_text(ALT["jpeg"])).to_have_css("filter", "none")


def test_the_site_builds_without_a_warning_and_is_read_and_searched_offline(browser, tmp_path):
    site = tmp_path / "site"
    build(ROOT, site)
    lesson = (site / "notebooks/01_features.html").read_text(encoding="utf-8")
    for part in ("copybutton.js", "_images/", "<summary>Solution", "02_writing"):
        assert part in lesson
    assert "Open in Colab" not in lesson
    for path in course.select():
        name = path.relative_to(course.ROOT)
        html = (site / "notebooks" / name).with_suffix(".html").read_text(encoding="utf-8")
        assert f'download="{name.name}"' in html

    pages = {page: page.read_text(encoding="utf-8") for page in site.rglob("*.html")}
    identifiers = {page: set(re.findall(r'id="([^"]*)"', html)) for page, html in pages.items()}
    for page, html in pages.items():
        if "_static" in page.parts:
            continue
        assert not re.search(r'<(script|link|img)[^>]*(src|href)="(https?:)?//', html), page
        text = re.sub(r"(?s)<script>.*?</script>", "", html)
        for name, anchor in re.findall(r'<a [^>]*href="(?!https:|data:)([^"#]*)#?([^"]*)"', text):
            target = (page.parent / name).resolve() if name else page
            assert target.exists(), (page, name)
            assert not anchor or anchor in identifiers[target], (page, name, anchor)

    with offline_page(browser, site / "search.html") as page:

        def results(words):
            page.evaluate("document.getElementById('found').textContent = ''")
            page.locator("form.search input").fill(words.replace("\n", " "))  # as a paste does
            page.locator("#found:not(:empty)").wait_for()
            return page.locator("#results a")

        for name in ("tf.data.Dataset.interleave", "dataset.cache"):
            best = results(name).first
            assert name.split(".")[-1] in best.inner_text().lower()
            assert re.match(r"notebooks/\d", best.get_attribute("href"))
        for message, provoke in PROVOKED.items():
            with pytest.raises((tf.errors.OpError, AttributeError)) as caught:
                provoke(tf.data.Dataset.range(4))
            found = results("".join(traceback.format_exception(caught.value)))
            assert found.first.inner_text() == message

        page.set_viewport_size({"width": 375, "height": 800})
        wording = "Failed to create a NewWriteableFile"  # behind a fold
        assert follow(page, results(wording).first) == wording
        assert page.url.endswith("#notfounderror-no-such-file-or-directory")
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 375
