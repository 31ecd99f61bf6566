"""course.toml is whole and consistent, and all that follows from it is up to date."""

import copy

import nbformat
import outline
import pytest

from tfrecord_course.lessons import course

ENTRIES = course.entries()


def test_it_lists_every_notebook_once():
    assert sorted(entry.path for entry in ENTRIES) == sorted(course.notebooks_in(course.ROOT))


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.name)
def test_a_notebook_holds_what_the_list_and_its_exercises_say(entry):
    notebook = nbformat.read(entry.path, as_version=4)
    again = copy.deepcopy(notebook)
    outline.fill(again, entry)
    assert again == notebook, "Run tools/refresh.py"
    assert all(minutes <= 60 for minutes in entry.parts)


@pytest.mark.parametrize("page", outline.PAGES, ids=lambda page: page.name)
def test_a_page_holds_the_lists_tables(page):
    text = page.read_text(encoding="utf-8")
    assert "<!-- course.toml: " in text and outline.filled(page) == text, "Run tools/refresh.py"


def parts(step):
    numbers = [step.part] if step.part else range(1, len(step.entry.parts) + 1)
    return {(step.entry.name, number) for number in numbers}


WAYS = {route.name: route.steps for route in course.routes()}
# The plans for a whole course follow each other.
WAYS["plans"] = [step for plan in course.plans() for meeting in plan.meetings for step in meeting]


@pytest.mark.parametrize("way", WAYS)
def test_nothing_comes_before_what_it_needs(way):
    taken = set()
    for step in WAYS[way]:
        assert all(parts(course.step(need)) <= taken for need in step.entry.needs), step
        taken |= parts(step)


def test_every_meeting_fits_its_time():
    for plan in course.plans():
        assert all(sum(s.minutes for s in meeting) <= plan.minutes for meeting in plan.meetings)


def test_the_short_routes_and_the_core_keep_their_lengths():
    hour, afternoon, _ = (sum(step.minutes for step in route.steps) for route in course.routes())
    core = sum(sum(entry.parts) for entry in ENTRIES if entry.is_lesson and entry.number < "07")
    assert hour <= 60 and afternoon <= 250 and core <= 500
