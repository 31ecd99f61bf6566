"""A process that imports TensorFlow once, and gives each notebook a fresh copy of itself."""

import gc
import importlib
import os
import pickle
import shutil
import signal
import site
import subprocess
import sys
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path

from tfrecord_course.classroom.grading import _shell
from tfrecord_course.classroom.grading._shell import Job, Report, Step

# Windows cannot fork, and macOS cannot do it safely. There, each notebook gets a new process.
FORKS = sys.platform == "linux"


class Worker:
    """The grader's end of the process. One thread at a time may call `run`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        folder.mkdir()

    def run(self, job: Job) -> Report | tuple[Step, str]:
        """The notebook's report; or the step at which its process ended, and why."""
        with tempfile.TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True) as name:
            folder = Path(name)
            _furnish(folder, job)
            status = self._send(folder)
            shutil.rmtree(self._folder / "tmp", ignore_errors=True)
            if (folder / "report").exists():
                return pickle.loads((folder / "report").read_bytes())
            if not (folder / "step").exists():
                said = (self._folder / "log").read_text(errors="replace")[-2000:]
                raise OSError(f"Grading could not start Python (exit status {status}).\n{said}")
            why = f"the kernel stopped, with exit status {status}."
            if (folder / "hung").stat().st_size:
                why = f"it was still running after {(folder / 'seconds').read_text()} seconds."
            return pickle.loads((folder / "step").read_bytes()), why

    def _send(self, folder: Path) -> int:
        (self._folder / "tmp").mkdir(exist_ok=True)
        if self._closed:
            raise OSError("Grading was stopped.")
        if self._process is None or self._process.poll() is not None:
            self._process = self._start()
        process = self._process
        assert process.stdin and process.stdout
        process.stdin.write(f"{folder.name}\n".encode())
        process.stdin.flush()
        if reply := process.stdout.readline():
            return int(reply)
        process.communicate()
        return process.returncode

    def _start(self) -> subprocess.Popen[bytes]:
        environment = os.environ | {
            "TMPDIR": str(self._folder / "tmp"),
            "KERAS_HOME": str(self._folder / "tmp/keras"),
            "IPYTHONDIR": str(self._folder / "tmp/ipython"),
            "PYTHONUSERBASE": site.getuserbase(),  # which would otherwise move with HOME
            "MPLBACKEND": "agg",
            "CUDA_VISIBLE_DEVICES": "-1",  # notebooks would compete for a card's memory
        }
        code = f"from {__name__} import serve; serve({FORKS})"
        with (self._folder / "log").open("wb") as log:
            return subprocess.Popen(
                [sys.executable, "-P", "-c", code],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self._folder,
                env=environment,
            )

    def close(self) -> None:
        """End the process, and the notebook that it may be running."""
        self._closed = True
        if process := self._process:
            process.terminate()
            process.wait()


def _furnish(folder: Path, job: Job) -> None:
    (folder / "job").write_bytes(pickle.dumps(job))
    (folder / "home/work").mkdir(parents=True)
    for name, source in job.submission.beside.items():
        target = folder / "home/work" / name
        if target.is_relative_to(folder):  # not so for "C:" on Windows
            with suppress(OSError):  # a name that this system refuses costs only code that opens it
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)


def serve(forks: bool) -> None:
    """The process's end: read the name of a job's folder, run the job, and reply with a status."""
    replies = os.dup(1)
    os.dup2(2, 1)
    # No operation may run here: TensorFlow's threads would not survive a fork.
    for module in ["tensorflow", "keras", "matplotlib.pyplot"] if forks else ["matplotlib.pyplot"]:
        importlib.import_module(module)
    gc.freeze()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for line in sys.stdin:
        folder = Path(line.strip()).resolve()
        child = os.fork() if forks else 0
        if child == 0:
            os.close(replies)
            if forks:
                os.setsid()
            _run_and_exit(folder)
        try:
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child, signal.SIGKILL)  # and so whatever the notebook left running
        os.write(replies, b"%d\n" % status)


def _run_and_exit(folder: Path) -> None:
    log = os.fdopen(os.dup(2), "w")
    try:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        job = pickle.loads((folder / "job").read_bytes())
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nowhere, stream)
        os.environ.update(HOME=str(folder / "home"), USERPROFILE=str(folder / "home"))
        os.chdir(folder / "home/work")
        (folder / "next").write_bytes(pickle.dumps(_shell.run(job, folder)))
        os.replace(folder / "next", folder / "report")
    except BaseException:
        traceback.print_exc(file=log)
        log.flush()
    finally:
        os._exit(1)  # a thread that the notebook left must not keep the process alive
