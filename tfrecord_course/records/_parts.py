"""Write the parts of one dataset side by side, on any executor, and publish them together.

A task writes into a folder of its own, and renames that to its part's name when it is done. The
rename succeeds once, so a part is whole and from one task, however often it was started.
"""

import functools
import json
import multiprocessing
import os
import reprlib
import shutil
import threading
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle

from tfrecord_course.records import _provenance, files, manifest, staging
from tfrecord_course.records.paths import PathLike
from tfrecord_course.records.progress import Progress
from tfrecord_course.records.writing import SHARD_BYTES, Output, runs, staged

Part = TypeVar("Part")

_ENTRIES = "shards.json"
_INPUTS = "inputs.json"
_MOST_PROCESSES = 61  # that a ProcessPoolExecutor may have on Windows


@dataclass(frozen=True)
class _Task:
    """All that a worker needs to write one part."""

    label: str
    make: bytes  # pickled by value, since no other process can import a notebook's functions
    part: bytes
    home: Path  # where the finished part goes
    attempts: Path  # this call's own folder: once it is gone, its tasks stop
    compression: str
    shard_bytes: int
    named: _provenance.Stamps = field(compare=False)  # the files that `make` names


def write_parts(
    make: Callable[[Part], Iterable[bytes]],
    parts: Iterable[Part],
    out_dir: PathLike,
    executor: Executor | None = None,
    *,
    workers: int | None = None,
    resume: bool = False,
    compression: str = "",
    shard_bytes: int = SHARD_BYTES,
) -> list[Path]:
    """Write the payloads of `make(part)` for each part, in order, with one task a part.

    Without an `executor`, the tasks run in `workers` new processes, by default one for each core.
    `resume` keeps the parts that an earlier call finished before it failed, if `make`, the part
    and the files that it read are all unchanged.
    """
    if isinstance(parts, str | bytes | os.PathLike | set | frozenset):
        raise TypeError(f"parts must be a list, or have an order as one does, not {_brief(parts)}.")
    if not callable(make):
        raise TypeError(f"make must be a function that takes a part, not {_brief(make)}.")
    if workers is not None and (executor is not None or workers < 1):
        raise ValueError("workers must be at least 1, and cannot be given with an executor.")
    parts = list(parts)
    if not parts:
        raise ValueError("There are no parts. If a glob made the list, check the pattern.")
    with staged(out_dir, compression, shard_bytes) as output:
        store = manifest.store_of_parts(output.target)
        tasks = _plan(make, parts, output, store)
        if store.exists() and not resume:
            shutil.rmtree(store)
        stamp = functools.cache(files.stamp)
        _run([task for task in tasks if not _is_finished(task, stamp)], executor, workers, store)
        staging.check_replaceable(output.target)  # while a refusal still leaves the parts whole
        _gather(tasks, output)
        shutil.rmtree(store, ignore_errors=True)  # a task's second run may still be writing there
    return output.files


def _brief(value: Any) -> str:
    shortener = reprlib.Repr()
    shortener.maxstring = shortener.maxother = 200
    return shortener.repr(value)


def _pickled(value: Any, name: str) -> bytes:
    try:
        return cloudpickle.dumps(value)
    except Exception as error:
        raise TypeError(
            f"{name} cannot be sent to a worker ({error}). "
            "Open files, connections and datasets inside make, and let a part name them."
        ) from error


def _plan(make: Any, parts: list[Any], output: Output, store: Path) -> list[_Task]:
    maker, attempts = _pickled(make, "make"), store / f"attempts-{uuid.uuid4().hex}"
    options = output.compression, output.shard_bytes
    origin = _provenance.Origin(make, options, output.target)
    seen: Counter[str] = Counter()
    tasks = []
    for number, part in enumerate(parts):
        label = f"part {number} ({_brief(part)})"
        pickled = _pickled(part, label)
        # Named by value, so that a finished part is still found when the list has been edited.
        token = origin.token(part)
        seen[token] += 1
        home = store / f"{token}-{seen[token]}"
        tasks.append(_Task(label, maker, pickled, home, attempts, *options, origin.files))
    return tasks


def _entries(task: _Task) -> dict[Path, dict[str, Any]]:
    """A finished part's files, each with its entry for the manifest."""
    entries = json.loads((task.home / _ENTRIES).read_bytes())
    return {task.home / f"{number}.partial": entry for number, entry in enumerate(entries)}


def _is_finished(task: _Task, stamp: Callable[[str], str | None]) -> bool:
    """Whether a part is there, whole, and made from files that are still the same."""
    try:
        inputs = json.loads((task.home / _INPUTS).read_bytes())
        return all(stamp(path) == then for path, then in inputs.items()) and all(
            path.stat().st_size == entry["bytes"] for path, entry in _entries(task).items()
        )
    except (FileNotFoundError, ValueError):
        return False


def _run(tasks: list[_Task], executor: Executor | None, workers: int | None, store: Path) -> None:
    """Run every task, even after one has failed, so that a second call has the least to do."""
    if not tasks:
        return
    for remains in [*store.glob("attempts-*"), *(task.home for task in tasks)]:
        shutil.rmtree(remains, ignore_errors=True)
    tasks[0].attempts.mkdir(parents=True)
    futures: dict[Future[None], _Task] = {}
    errors: dict[_Task, BaseException] = {}
    with ExitStack() as stack:
        pool = executor or stack.enter_context(_local_pool(workers, len(tasks)))
        stack.callback(shutil.rmtree, tasks[0].attempts, ignore_errors=True)
        progress = stack.enter_context(Progress("parts", len(tasks)))
        for task in tasks:
            try:
                future = pool.submit(_write_part, task)
            except BrokenExecutor as error:
                errors[task] = error
                continue
            futures[future] = task
            stack.callback(future.cancel)
        for future in as_completed(futures):
            try:
                future.result()
            except Exception as error:
                errors[futures[future]] = error
                progress.set_postfix(failed=len(errors), refresh=False)
            progress.update()
        if failed := {task: errors[task] for task in tasks if task in errors}:
            raise RuntimeError(_explain(failed, store)) from next(iter(failed.values()))


def _local_pool(workers: int | None, tasks: int) -> Executor:
    from dask.system import CPU_COUNT  # unlike os.cpu_count, it knows a container's limit

    # A fork would copy the locks of TensorFlow's threads without the threads, and could hang.
    spawn = multiprocessing.get_context("spawn")
    count = min(workers or min(CPU_COUNT, _MOST_PROCESSES), tasks)
    return ProcessPoolExecutor(count, spawn, initializer=_end_with_parent)


def _end_with_parent() -> None:
    """A pool's workers would wait for ever for a parent that was killed."""

    def watch(parent: Any) -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, args=[multiprocessing.parent_process()], daemon=True).start()


def _explain(failed: dict[_Task, BaseException], store: Path) -> str:
    lost = [task for task, error in failed.items() if isinstance(error, BrokenExecutor)]
    causes = [
        f"{task.label} failed: {str(error) or type(error).__name__}"
        for task, error in failed.items()
        if not isinstance(error, BrokenExecutor)
    ]
    lines = causes[:5] + ([f"So did {len(causes) - 5:,} more."] if len(causes) > 5 else [])
    if begun := [task.label for task in lost if any(task.attempts.glob(f"{task.home.name}.*"))]:
        lines.append(
            f"A worker died during {' or '.join(begun)}. It crashed or was killed, perhaps for "
            "lack of memory."
        )
    elif lost:
        lines.append(
            "A worker died outside any part. Each new process imports your script, so it must be "
            'a file, with its work under `if __name__ == "__main__":`.'
        )
    lines.append(
        f"{len(failed):,} part(s) are unfinished, so nothing was published, and any earlier output "
        f"is intact. Call again with resume=True to keep the finished ones, which are in {store}. "
        "A part is made again if make or its input has changed."
    )
    return "\n".join(lines)


def _write_part(task: _Task) -> None:
    """Run on a worker."""
    folder = task.attempts / f"{task.home.name}.{uuid.uuid4().hex}"
    if not task.attempts.is_dir():
        raise FileNotFoundError(
            f"the worker cannot see {task.attempts.parent}. Every worker must have the output's "
            "folder at the same path, on a shared file system."
        )
    folder.mkdir()
    try:
        output = Output(task.home, task.home, folder, task.compression, task.shard_bytes)
        with _provenance.watching(task.named) as inputs:
            output.write(_while_wanted(task))
        (folder / _INPUTS).write_text(json.dumps(inputs))
        (folder / _ENTRIES).write_text(json.dumps(output.shards))
        try:
            staging.rename(folder, task.home)
        except OSError:
            if not task.home.exists():  # if it does, another run of this task came first
                raise
    except (Exception, SystemExit) as error:
        # Not every exception survives pickling, and one that does not can break the whole pool.
        raise RuntimeError(f"{type(error).__name__}: {error}") from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _while_wanted(task: _Task) -> Iterator[list[bytes]]:
    """The part's payloads in runs. An executor cannot cancel a task that has begun."""
    make, part = cloudpickle.loads(task.make), cloudpickle.loads(task.part)
    for run in runs(make(part)):
        if not task.attempts.is_dir():
            raise InterruptedError("the call that wanted this part has ended.")
        yield run


def _gather(tasks: list[_Task], output: Output) -> None:
    """Move the parts' shards into the output as one series, leaving out the empty ones."""
    made = [item for task in tasks for item in _entries(task).items()]
    for path, entry in [item for item in made if item[1]["records"]] or made[:1]:
        staging.rename(path, output.folder / f"{len(output.shards)}.partial")
        output.shards.append(entry)
    output.name_series(0, "part")
