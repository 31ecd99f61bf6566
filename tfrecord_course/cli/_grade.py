"""grade and progress: mark a class, and show one learner how far they have come."""

import argparse
from pathlib import Path


def _grade(arguments: argparse.Namespace) -> int:
    from tfrecord_course.classroom import grading

    grading.grade(
        arguments.folder,
        arguments.out,
        arguments.timeout,
        feedback=arguments.feedback,
        gradebook=arguments.gradebook,
        exercises_file=arguments.exercises,
        handouts=arguments.handout,
        jobs=arguments.jobs,
        confined=not arguments.unconfined,
    )
    return 0


def _progress(arguments: argparse.Namespace) -> int:
    from tfrecord_course.classroom import grading

    print(grading.progress(arguments.folder))
    return 0


def add(commands: argparse._SubParsersAction) -> None:
    grade = commands.add_parser(
        "grade",
        help="mark the exercises in learners' notebooks",
        epilog="Each notebook is kept from your files, from the others and from the network.",
    )
    grade.add_argument(
        "folder",
        metavar="DIR_OR_ZIP",
        type=Path,
        help="a download from Canvas or Moodle, or one subfolder a learner",
    )
    grade.add_argument(
        "--out",
        metavar="FILE.csv",
        type=Path,
        required=True,
        help="one row for each learner and exercise",
    )
    grade.add_argument("--feedback", metavar="DIR", type=Path, help="one HTML page a learner")
    grade.add_argument(
        "--gradebook",
        metavar="FILE.csv",
        type=Path,
        help="points, as Canvas or Moodle imports them",
    )
    grade.add_argument("--exercises", metavar="FILE.py", type=Path, help="exercises of your own")
    grade.add_argument(
        "--handout",
        metavar="FILE",
        type=Path,
        action="append",
        default=[],
        help="a file that learners were given, to put beside each notebook; repeat it for more",
    )
    grade.add_argument(
        "--timeout",
        metavar="SECONDS",
        type=int,
        default=60,
        help="for a learner's cell (default: 60)",
    )
    grade.add_argument(
        "--jobs", metavar="N", type=int, help="notebooks to run at once (default: one a core)"
    )
    grade.add_argument(
        "--unconfined",
        action="store_true",
        help="run the learners' code with your rights, where the system cannot confine it",
    )
    grade.set_defaults(act=_grade)

    progress = commands.add_parser(
        "progress", help="show what you have passed and where to go on, from your saved notebooks"
    )
    progress.add_argument("folder", metavar="DIR", nargs="?", type=Path, default=Path("workspace"))
    progress.set_defaults(act=_progress)
