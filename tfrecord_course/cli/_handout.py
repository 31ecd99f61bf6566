"""handout: write notebooks that install the course themselves on a hosted service."""

import argparse
from pathlib import Path

from tfrecord_course.cli import _terminal


def _handout(arguments: argparse.Namespace) -> int:
    from tfrecord_course.classroom.publishing import write_handouts

    written = write_handouts(arguments.folder, arguments.install_from, arguments.links_to)
    notebooks = sum(path.suffix == ".ipynb" for path in written)
    lines = [f"{notebooks} notebooks are in {arguments.folder}."]
    if arguments.install_from:
        lines.append(f"Their first cell installs the course from {arguments.install_from}")
    else:
        lines.append(f"Hand out {written[0].name} too: learners upload it with a notebook.")
    _terminal.say(lines)
    return 0


def add(commands: argparse._SubParsersAction) -> None:
    handout = commands.add_parser(
        "handout", help="write notebooks that install the course themselves, as in Colab"
    )
    handout.add_argument("folder", metavar="DIR", type=Path)
    handout.add_argument(
        "--install-from",
        metavar="URL",
        help="a wheel's URL, or git+ and a repository's; default: a wheel beside the notebooks",
    )
    handout.add_argument(
        "--links-to",
        metavar="URL",
        help="the address at which DIR's notebooks will open; default: links become file names",
    )
    handout.set_defaults(act=_handout)
