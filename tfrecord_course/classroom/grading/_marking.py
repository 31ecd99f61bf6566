"""Mark many notebooks at once, so that none can cost another its marks."""

import queue
import re
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path

import psutil
from tqdm import tqdm

from tfrecord_course.classroom.grading._shell import (
    Job,
    Mark,
    Report,
    has_failed,
    timed_out,
    untouched,
)
from tfrecord_course.classroom.grading._worker import Worker
from tfrecord_course.lessons.checker import Result

_MEMORY = 1.5e9  # what the hungriest lesson needs
_MOST_RUNS = 20  # of one notebook; each leaves out one more fatal step


def at_once() -> int:
    """One notebook a core, as far as the free memory allows."""
    from dask.system import CPU_COUNT  # unlike os.cpu_count, it knows a container's limit

    return max(1, min(CPU_COUNT, int(psutil.virtual_memory().available / _MEMORY)))


def mark_all(jobs: Sequence[tuple[str, Job]], width: int, scratch: Path) -> list[Report]:
    """A report for each (label, job), with a line on the screen as each is finished."""
    workers = [Worker(scratch / f"worker{number}") for number in range(min(width, len(jobs)))]
    idle: queue.LifoQueue[Worker] = queue.LifoQueue()
    for worker in workers:
        idle.put(worker)

    def mark(job: Job) -> tuple[Report, bool]:
        worker = idle.get()
        try:
            return _mark(job, worker)
        finally:
            idle.put(worker)

    reports: dict[int, Report] = {}
    again = []
    pool = ThreadPoolExecutor(width)
    bar = tqdm(total=len(jobs), unit="notebook", leave=False, disable=not sys.stderr.isatty())

    def finish(index: int, report: Report) -> None:
        reports[index] = report
        statuses = ", ".join(mark.result.status for mark in report.marks.values())
        bar.write(f"[{len(reports)}/{len(jobs)}] {jobs[index][0]}: {statuses}")
        bar.update()
        sys.stdout.flush()

    try:
        futures = {pool.submit(mark, job): index for index, (_, job) in enumerate(jobs)}
        for future in as_completed(futures):
            report, is_doubtful = future.result()
            if is_doubtful and len(workers) > 1:
                again.append(futures[future])
            else:
                finish(futures[future], report)
        for index in sorted(again):
            bar.write(f"Running {jobs[index][0]} again, with the machine to itself.")
            finish(index, mark(jobs[index][1])[0])
    finally:
        bar.close()
        pool.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.close()
        pool.shutdown()
    return [reports[index] for index in range(len(jobs))]


def _mark(job: Job, worker: Worker) -> tuple[Report, bool]:
    """The report, and whether a notebook that ran at the same time could be to blame for it."""
    submission = job.submission
    if submission.problem:
        return _crashed(job, submission.problem), False
    own = [cell.source for cell in submission.cells if submission.is_own(cell)]
    if not own:
        return Report({key: untouched(key) for key in submission.functions}), False
    while not isinstance(outcome := worker.run(job), Report):
        step, why = outcome
        job = replace(job, fatal={**job.fatal, step: why})
        if len(job.fatal) == _MOST_RUNS or step[0] < 0:
            return _crashed(job, f"The notebook could not be run to its end: {why}"), True
    failed = [m.result for m in outcome.marks.values() if has_failed(m.result)]
    # Notebooks share only time, memory and absolute paths.
    shares_a_path = any(re.search(r"""["'](/\w|[A-Za-z]:[\\/])""", source) for source in own)
    is_exposed = bool(job.fatal) or shares_a_path or any(map(timed_out, failed))
    return outcome, bool(failed) and is_exposed


def _crashed(job: Job, why: str) -> Report:
    return Report({key: Mark(Result(key, "crashed", why)) for key in job.submission.functions})
