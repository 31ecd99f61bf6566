"""Run functions as processes of their own, cut off from the network, and always end them."""

import functools
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cloudpickle

from tfrecord_course.display import ORANGE, Box
from tfrecord_course.errors.logs import SCRATCH_PREFIX

_UNSHARE = ["unshare", "--map-root-user", "--net"]
_SUPERVISOR = [sys.executable, "-P", "-m", "tfrecord_course.lessons.processes._supervisor"]


@functools.cache
def _obstacle() -> str | None:
    """Why this system offers no network namespace, or None if it does."""
    command = [*_UNSHARE, *_SUPERVISOR, "--isolated"]
    try:
        trial = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except OSError as error:
        return f"It takes Linux's unshare command, which did not start: {error.strerror}."
    if trial.returncode == 0:
        return None
    return (
        f'The system said: "{trial.stderr.strip()}". Ubuntu 24.04 and most containers forbid '
        'private networks by default: see Troubleshooting, on the page "Setting up".'
    )


def can_isolate() -> bool:
    """Whether this system offers a network namespace in which only loopback exists."""
    return _obstacle() is None


def run(
    jobs: Sequence[Callable[[], Any]],
    servers: Sequence[Callable[[], Any]] = (),
    *,
    allow_open_ports: bool = False,
    timeout: float = 600,
) -> list[Any]:
    """Start each function in a process; return the jobs' results, and end the servers.

    The processes share a new, empty working folder.
    Where the processes cannot be isolated, nothing starts and the result is empty, unless
    `allow_open_ports` is True. TensorFlow's servers listen on every interface, without a password.
    """
    obstacle = _obstacle()
    if obstacle and allow_open_ports is not True:
        reason = (
            "This system cannot hide these servers from the network, and you have not opted in."
        )
        Box("Skipped", ORANGE, notes=[reason, obstacle]).show()
        return []
    command = _SUPERVISOR if obstacle else [*_UNSHARE, *_SUPERVISOR, "--isolated"]
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        for kind, functions in (("job", jobs), ("server", servers)):
            for index, function in enumerate(functions):
                (folder / f"{kind}{index}.in").write_bytes(cloudpickle.dumps(function))
        _supervise([*command, name], folder, timeout)
        for failure in folder.glob("*.error"):
            raise RuntimeError(f"{failure.stem} failed:\n{failure.read_text(encoding='utf-8')}")
        results = [folder / f"job{index}.out" for index in range(len(jobs))]
        if not all(result.exists() for result in results):
            log = (folder / "log").read_text(encoding="utf-8", errors="replace")
            raise RuntimeError(f"A process died without a result. The log ends:\n{log[-1500:]}")
        return [pickle.loads(result.read_bytes()) for result in results]


def _supervise(command: list[str], folder: Path, timeout: float) -> None:
    # The processes share one machine, so none of them may claim its GPU.
    settings = {"CUDA_VISIBLE_DEVICES": "-1", "no_grpc_proxy": "localhost", "TMPDIR": str(folder)}
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=os.environ | settings,
            cwd=folder,
            start_new_session=True,
        ) as supervisor,
    ):
        try:
            deadline = time.monotonic() + timeout
            # Not wait(timeout), which on Windows does not notice an interrupt.
            while supervisor.poll() is None:
                if time.monotonic() > deadline:
                    raise TimeoutError(f"The jobs were still running after {timeout:g} seconds.")
                time.sleep(0.05)
        finally:
            # The end of its input tells the supervisor to stop. It sees that if we are killed, too.
            assert supervisor.stdin
            supervisor.stdin.close()
            supervisor.wait()
