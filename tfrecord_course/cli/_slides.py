"""slides: present a notebook in the browser, without a kernel or the internet."""

import argparse
import webbrowser
from pathlib import Path

from tfrecord_course.cli import _terminal
from tfrecord_course.lessons import course


def _notebooks(name: str) -> list[Path]:
    """A path means that very file, and never the course's notebook of the same name."""
    path = Path(name)
    if path.suffix == ".ipynb" and (path.exists() or path.name != name):
        return [path]
    return course.select([name])


def _slides(arguments: argparse.Namespace) -> int:
    sources = _notebooks(arguments.name)
    from tfrecord_course.classroom.publishing import deck

    targets = [arguments.out / f"{source.stem}.slides.html" for source in sources]
    for source, target in zip(sources, targets, strict=True):
        html = deck(source)
        arguments.out.mkdir(parents=True, exist_ok=True)
        target.write_text(html, encoding="utf-8")
        _terminal.say([f"The slides are in {target}."])
    print("The space bar goes on, the left arrow goes back, and F fills the screen.", flush=True)
    if not arguments.no_browser:
        webbrowser.open(targets[0].resolve().as_uri())
    return 0


def add(commands: argparse._SubParsersAction) -> None:
    slides = commands.add_parser("slides", help="present a lesson, without the internet")
    slides.add_argument("name", metavar="NAME", help="such as 04, or the path of your own notebook")
    slides.add_argument(
        "--out",
        metavar="DIR",
        type=Path,
        default=Path("workspace", "slides"),
        help="default: %(default)s",
    )
    slides.add_argument("--no-browser", action="store_true", help="only write the file")
    slides.set_defaults(act=_slides)
