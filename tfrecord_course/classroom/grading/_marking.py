"""Mark many notebooks at once, so that none can cost another its marks."""

import asyncio
import sys
from collections.abc import Mapping, Sequence

import psutil
from tqdm import tqdm

from tfrecord_course.classroom.grading._lessons import Lesson
from tfrecord_course.classroom.grading._marks import Report
from tfrecord_course.classroom.grading._running import Run, Terms
from tfrecord_course.classroom.grading._submissions import Submission

_MEMORY = 2e9  # what a lesson may take
_MORE_MEMORY = {"16": 2.7e9}  # its workers import TensorFlow too


def at_once(lessons: Sequence[Lesson]) -> int:
    """One notebook a core, as far as the free memory allows."""
    from dask.system import CPU_COUNT  # unlike os.cpu_count, it knows a container's limit

    each = max(_MORE_MEMORY.get(lesson.number, _MEMORY) for lesson in lessons)
    return max(1, min(CPU_COUNT, int(psutil.virtual_memory().available / each)))


async def mark_all(
    labels: Mapping[Submission, str], terms: Terms, width: int
) -> dict[Submission, Report]:
    """A report for each submission, with a line on the screen as each is finished."""
    reports: dict[Submission, Report] = {}
    places = asyncio.Semaphore(width)
    bar = tqdm(total=len(labels), unit="notebook", leave=False, disable=not sys.stderr.isatty())

    async def mark(submission: Submission, is_alone: bool) -> None:
        async with places:
            report = await Run(submission, terms).report()
        if is_alone or not report.is_doubtful:
            reports[submission] = report
            statuses = ", ".join(mark.result.status for mark in report.marks.values())
            bar.write(f"[{len(reports)}/{len(labels)}] {labels[submission]}: {statuses}")
            bar.update()
            sys.stdout.flush()

    with bar:
        await asyncio.gather(*(mark(x, min(width, len(labels)) == 1) for x in labels))
        for submission in labels:
            if submission not in reports:
                bar.write(f"Running {labels[submission]} again, with the machine to itself.")
                await mark(submission, is_alone=True)
    return reports
