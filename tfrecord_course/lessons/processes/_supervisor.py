"""The parent of the processes that `processes.run` asks for: [--isolated] [FOLDER]"""

import multiprocessing
import os
import pickle
import socket
import struct
import sys
import threading
import traceback
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any


def _bring_up_loopback() -> None:
    if sys.platform == "linux":
        import fcntl

        set_flags, up = 0x8914, 0x1  # SIOCSIFFLAGS and IFF_UP
        with socket.socket() as handle:
            fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _child(task: Path) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        suffix, content = ".out", pickle.dumps(pickle.loads(task.read_bytes())())
    except Exception:
        suffix, content = ".error", traceback.format_exc().encode()
    # Named last, because the supervisor may end this process as soon as it sees the name.
    task.with_suffix(".partial").write_bytes(content)
    task.with_suffix(".partial").rename(task.with_suffix(suffix))
    # A finished job stays up, since its peers may still be talking to its server.
    threading.Event().wait()


def _take_stdin() -> int:
    """Move the input to a descriptor that no new program inherits.

    On Windows, a Python that starts on a pipe hangs for as long as another process waits on it.
    """
    private = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return private


def main(folder: Path) -> None:
    told_to_stop = threading.Thread(target=os.read, args=(_take_stdin(), 1), daemon=True)
    told_to_stop.start()
    if sys.platform == "linux":
        import tensorflow  # noqa: F401  (imported once and not yet started, so safe to fork)
    if not told_to_stop.is_alive():
        return
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    children = {task: context.Process(target=_child, args=[task]) for task in folder.glob("*.in")}
    jobs = {task: child for task, child in children.items() if task.name.startswith("job")}
    try:
        for child in children.values():
            child.start()
        while told_to_stop.is_alive() and not any(folder.glob("*.error")):
            running = [job for task, job in jobs.items() if not task.with_suffix(".out").exists()]
            if not running or wait([job.sentinel for job in running], timeout=0.05):
                break
    finally:
        for child in multiprocessing.active_children():
            child.kill()
            child.join()


if __name__ == "__main__":
    if "--isolated" in sys.argv:
        sys.argv.remove("--isolated")
        _bring_up_loopback()
    if sys.argv[1:]:
        main(Path(sys.argv[1]))
    os._exit(0)
