"""Mark a class, from what was handed in to the sheets and the feedback."""

import asyncio
import os
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from tfrecord_course.classroom.grading import (
    _feedback,
    _learners,
    _lessons,
    _marks,
    _outputs,
    _sheets,
    _teachers,
)
from tfrecord_course.classroom.grading._archives import Entry, Unpacker
from tfrecord_course.classroom.grading._confinement import Confinement
from tfrecord_course.classroom.grading._submissions import Work, collect
from tfrecord_course.errors.logs import native_log
from tfrecord_course.lessons import exercises

_MOST_NAMES = 5  # in a line about files that are passed over; notebooks are always named


def grade(
    folder: Path,
    out: Path,
    timeout: int = 60,
    *,
    feedback: Path | None = None,
    gradebook: Path | None = None,
    exercises_file: Path | None = None,
    handouts: Sequence[Path] = (),
    jobs: int | None = None,
    confined: bool = True,
) -> None:
    """Mark a folder or a zip. Only lessons that someone handed in get rows."""
    # nbclient is slow to import, and each learner's kernel imports this package.
    from tfrecord_course.classroom.grading import _marking, _running

    if timeout < 1:
        raise ValueError(f"--timeout must be at least 1 second, not {timeout}.")
    if jobs is not None and jobs < 1:
        raise ValueError(f"--jobs must be at least 1, not {jobs}.")
    outputs = [path.resolve() for path in (out, gradebook, feedback) if path]
    if len(set(outputs)) < len(outputs):
        raise ValueError("--out, --gradebook and --feedback each need a name of their own.")
    _outputs.require_writable(out, "--out")
    if gradebook:
        _outputs.require_writable(gradebook, "--gradebook")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "1")
    with native_log():
        homework = _teachers.read(exercises_file.resolve()) if exercises_file else _teachers.NONE
    for path in handouts:
        if not path.is_file() or path.resolve() in homework.private:
            raise ValueError(f"--handout takes files that hold no solution, which {path} is not.")
    handed_out = [*homework.handed_out, *(path.absolute() for path in handouts)]
    known = _lessons.of_course() + _lessons.of_teacher(homework.exercises)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        ledgers = [path.with_name(_outputs.LEDGER) for path in outputs if path.name]
        entries = Unpacker(scratch, outputs + ledgers).entries(folder)
        learners, strays = _learners.sort_out(entries, zipped=folder.is_file())
        works = [collect(learner, known) for learner in learners]
        _tell_what_is_left_out(works, strays)
        labels = {x: f"{work.learner.name}, {x.name}" for work in works for x in work.submissions}
        lessons = [lesson for lesson in known if any(lesson in x.lessons for x in labels)]
        if not lessons:
            raise ValueError(
                f"No notebook in {folder} holds a known exercise. It needs a download from Canvas "
                "or Moodle, or one subfolder a learner; and --exercises for exercises of your own."
            )
        pages = _feedback.paths(feedback, learners) if feedback else []
        for page in pages:
            _outputs.require_writable(page, "--feedback")
        private = [folder.resolve(), scratch, *outputs, *homework.private]
        confinement = Confinement(handed_out, private) if confined else None
        if confinement:
            confinement.require(scratch / "trial")

        print(f"Learners: {len(learners)}. Notebooks: {len(labels)}.", flush=True)
        own = {exercise.id: exercise for exercise in homework.exercises}
        with native_log():
            marked = {k: own.get(k) or exercises.find(k) for x in lessons for k in x.functions}
        copies = {path.name: path for path in handed_out}
        stand_ins = homework.stand_ins(scratch)
        terms = _running.Terms(timeout, marked, homework.sealed, copies, stand_ins, confinement)
        reports = asyncio.run(_marking.mark_all(labels, terms, jobs or _marking.at_once(lessons)))

    everyone = [_marks.combine(work, marked, reports) for work in works]
    files = {out: _sheets.sheet(everyone)}
    if gradebook:
        files[gradebook] = _sheets.gradebook(everyone, lessons)
    files |= {path: _feedback.page(x, lessons) for path, x in zip(pages, everyone, strict=False)}
    _sheets.summarise(everyone, lessons)
    _outputs.write(files)
    print(f"The grades are in {out}.")
    if gradebook:
        print(f"The gradebook is in {gradebook}. {_sheets.destination(everyone, lessons)}")
    if feedback:
        print(f"The feedback pages are in {feedback}.")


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
