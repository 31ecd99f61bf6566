"""Mark a class, from what was handed in to the sheets and the feedback."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from tfrecord_course.classroom.grading import (
    _feedback,
    _learners,
    _lessons,
    _marking,
    _marks,
    _sheets,
)
from tfrecord_course.classroom.grading._archives import Entry, Unpacker
from tfrecord_course.classroom.grading._shell import Job
from tfrecord_course.classroom.grading._submissions import Work, collect
from tfrecord_course.errors.logs import native_log
from tfrecord_course.lessons import exercises
from tfrecord_course.lessons.checker import Exercise, judge

_MOST_NAMES = 5  # in a line about files that are passed over; notebooks are always named


def grade(
    folder: Path,
    out: Path,
    timeout: int = 60,
    *,
    feedback: Path | None = None,
    gradebook: Path | None = None,
    exercises_file: Path | None = None,
    jobs: int | None = None,
) -> None:
    """Mark a folder or a zip. Only lessons that someone handed in get rows."""
    if timeout < 1:
        raise ValueError(f"--timeout must be at least 1 second, not {timeout}.")
    if jobs is not None and jobs < 1:
        raise ValueError(f"--jobs must be at least 1, not {jobs}.")
    outputs = [path.resolve() for path in (out, gradebook, feedback) if path]
    if len(set(outputs)) < len(outputs):
        raise ValueError("--out, --gradebook and --feedback each need a name of their own.")
    _require_replaceable(out, _sheets.SHEET, "grade sheet", "--out")
    if gradebook:
        _require_replaceable(gradebook, _sheets.GRADEBOOK, "gradebook", "--gradebook")
    exercises_file = exercises_file.resolve() if exercises_file else None
    known = _lessons.of_course() + _lessons.of_teacher(_teachers(exercises_file))

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        entries = Unpacker(Path(scratch), outputs).entries(folder)
        learners, strays = _learners.sort_out(entries, zipped=folder.is_file())
        works = [collect(learner, known) for learner in learners]
        _tell_what_is_left_out(works, strays)
        handed_in = [(work, submission) for work in works for submission in work.submissions]
        lessons = [x for x in known if any(x in submission.lessons for _, submission in handed_in)]
        if not lessons:
            raise ValueError(
                f"No notebook in {folder} holds a known exercise. It needs a download from Canvas "
                "or Moodle, or one subfolder a learner; and --exercises for exercises of your own."
            )
        pages = _feedback.paths(feedback, learners) if feedback else []
        for page in pages:
            _require_replaceable(page, _feedback.PAGE, "feedback page", "--feedback")
        for parent in {path.parent for path in (out, gradebook, *pages) if path}:
            parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=parent).close()  # fail now, and not after the marking

        print(f"Learners: {len(learners)}. Notebooks: {len(handed_in)}.", flush=True)
        queue = [
            (f"{work.learner.name}, {submission.name}", Job(submission, timeout, exercises_file))
            for work, submission in handed_in
        ]
        reports = _marking.mark_all(queue, jobs or _marking.at_once(), Path(scratch))

    by_submission = {job.submission: r for (_, job), r in zip(queue, reports, strict=True)}
    everyone = [_marks.combine(work, lessons, by_submission) for work in works]
    _sheets.write_sheet(out, everyone)
    _sheets.summarise(everyone, lessons)
    print(f"The grades are in {out}.")
    if gradebook:
        _sheets.write_gradebook(gradebook, everyone, lessons)
        print(f"The gradebook is in {gradebook}.")
    if feedback:
        for page, marked in zip(pages, everyone, strict=True):
            _feedback.write(page, marked, lessons)
        print(f"The feedback pages are in {feedback}.")


def _require_replaceable(path: Path, start: str, kind: str, option: str) -> None:
    if not path.exists():
        return
    if not path.is_file() or not path.read_text("utf-8-sig", "replace").startswith(start):
        raise ValueError(
            f"{path} exists and is not a {kind} from an earlier run. Choose another {option}."
        )


def _teachers(path: Path | None) -> list[Exercise]:
    """A teacher's exercises, once each solution has passed: a wrong case would fail the class."""
    if path is None:
        return []
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "1")
    with native_log():
        found = exercises.in_file(path)
        results = [judge(e, e.solution) for e in found if e.has_solution]
    for result in results:
        if result.status != "passed":
            raise ValueError(f"In {path.name}, a solution fails its own cases.\n{result!r}")
    return found


def _tell_what_is_left_out(works: Sequence[Work], strays: Sequence[Entry]) -> None:
    files = defaultdict(list)
    for entry in strays:
        if entry.path or entry.problem:
            files["", entry.problem or "it is not in a learner's subfolder"].append(entry.name)
    for work in works:
        for name, why in work.passed_over:
            files[f" from {work.learner.name}", why].append(name)
    for (whose, why), names in files.items():
        shown = [n for i, n in enumerate(names) if i < _MOST_NAMES or _learners.is_notebook(n)]
        more = f" and {len(names) - len(shown)} more" if len(shown) < len(names) else ""
        print(f"Passed over{whose} ({why}): {', '.join(shown)}{more}")
    for key in sorted({key for work in works for key in work.unknown}):
        names = [work.learner.name for work in works if key in work.unknown]
        print(f"Unknown exercise {key!r}, from {', '.join(names)}. Is it in --exercises?")
    if len(works) == 1:
        numbers = [x.number for submission in works[0].submissions for x in submission.lessons]
        if len(set(numbers)) < len(numbers):
            name = works[0].learner.name
            print(f"All of {name} is taken for one learner. If it is a class, grade that folder.")
