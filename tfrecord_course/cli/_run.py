"""run: execute notebooks with papermill."""

import argparse
import logging
import sys
import time
from pathlib import Path

from tfrecord_course.lessons import course


def _run(arguments: argparse.Namespace) -> int:
    import papermill

    names, out = arguments.names, arguments.out
    targets = {path: out / path.relative_to(course.ROOT) for path in course.select(names)}
    for target in targets.values():
        if target.exists() and b'"papermill": {' not in target.read_bytes():
            raise ValueError(f"{target} exists and no earlier run wrote it. Choose another --out.")
    logging.getLogger("papermill").setLevel(logging.ERROR)
    failed = 0
    for number, (source, target) in enumerate(targets.items(), start=1):
        target.parent.mkdir(parents=True, exist_ok=True)
        label, start = f"[{number}/{len(targets)}] {source.stem}", time.perf_counter()
        bar = {"desc": label, "leave": False} if sys.stderr.isatty() else False
        try:
            papermill.execute_notebook(
                source,
                target,
                kernel_name="python3",
                progress_bar=bar,
                extra_arguments=course.QUIET_KERNEL,
            )
            outcome = f"passed in {time.perf_counter() - start:.0f} s"
        except papermill.PapermillExecutionError as error:
            failed += 1
            outcome = f"FAILED in cell {error.exec_count}: {error.ename}: {error.evalue[:200]}"
        except RuntimeError as error:  # the kernel died, or never started
            failed += 1
            outcome = f"FAILED: {error}"
        print(f"{label}: {outcome}", flush=True)
    print(f"{len(targets) - failed} passed, {failed} failed. The executed notebooks are in {out}.")
    return int(failed > 0)


def add(commands: argparse._SubParsersAction) -> None:
    run = commands.add_parser("run", help="execute notebooks with papermill")
    run.add_argument("names", metavar="NAME", nargs="*", help="such as 03 or recipes; default: all")
    run.add_argument("--out", metavar="DIR", type=Path, required=True)
    run.set_defaults(act=_run)
