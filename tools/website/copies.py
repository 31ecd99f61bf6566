"""What a reader can take away: each notebook as a handout, and each lesson as slides."""

import base64
import re
import shutil
from pathlib import Path
from typing import Any

from sphinx.errors import ConfigError

from tfrecord_course.classroom.publishing import deck, write_handouts

# Colab opens notebooks from a repository and not from a site, so site.yml pushes them to a branch.
BRANCH = "handouts"


def check_repository(app: Any, config: Any) -> None:
    """Accept a GitHub repository's address as a browser or `git clone` spells it."""
    config.repository = config.repository.rstrip("/").removesuffix(".git")
    if not re.fullmatch(r"(https://github\.com/[\w-]+/[\w.-]+)?", config.repository):
        raise ConfigError(
            f"TFRECORD_COURSE_REPOSITORY is {config.repository!r}. Colab opens notebooks from "
            "GitHub, so it must be https://github.com/OWNER/NAME, or not be set."
        )


def colab_folder(repository: str) -> str:
    """The address at which Colab opens the published handouts."""
    name = repository.removeprefix("https://github.com/")
    return f"https://colab.research.google.com/github/{name}/blob/{BRANCH}"


def write_copies(app: Any) -> None:
    """Write them before the pages, which link to them."""
    handouts, slides = Path(app.outdir, "handout"), Path(app.outdir, "slides")
    for folder in (handouts, slides):
        shutil.rmtree(folder, ignore_errors=True)
    if repository := app.config.repository:
        write_handouts(handouts, f"git+{repository}", colab_folder(repository))
    else:
        write_handouts(handouts)
    slides.mkdir()
    for lesson in app.srcdir.glob("notebooks/*.ipynb"):
        (slides / f"{lesson.stem}.html").write_text(deck(lesson), encoding="utf-8")


def add_links(app: Any, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Put the ways to run a page under its title."""
    repository = app.config.repository
    values = {
        "pathto": context["pathto"],
        "repository": repository,
        "colab": repository and colab_folder(repository),
        "wheel": next((path.name for path in Path(app.outdir).glob("handout/*.whl")), None),
    }
    if page == app.config.root_doc:
        after, box = "</p>", app.builder.templates.render("how-to-run.html", values)
    elif page.startswith("notebooks/"):
        name = page.removeprefix("notebooks/")
        # Inside the page, because from a disk a browser would display the file and not save it.
        handout = Path(app.outdir, f"handout/{name}.ipynb").read_bytes()
        values |= {
            "name": name,
            "handout": base64.b64encode(handout).decode(),
            "has_slides": Path(app.outdir, f"slides/{name}.html").exists(),
        }
        after, box = "</h1>", app.builder.templates.render("copies.html", values)
    else:
        return
    context["body"] = context["body"].replace(after, after + box, 1)


def pages_with_links(app: Any, environment: Any) -> list[str]:
    """Have these written in every build: a handout can change when its notebook has not."""
    return [app.config.root_doc, *(n for n in environment.found_docs if n.startswith("notebooks/"))]


def setup(app: Any) -> None:
    app.add_config_value("repository", "", "html")
    app.connect("config-inited", check_repository)
    app.connect("builder-inited", write_copies)
    app.connect("env-updated", pages_with_links)
    app.connect("html-page-context", add_links)
