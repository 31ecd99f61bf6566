"""A kernel for one notebook, through nbclient, with folders and an environment of its own."""

import asyncio
import os
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError
from nbformat.v4 import new_code_cell, new_notebook

from tfrecord_course.classroom.grading._checks import NEWS
from tfrecord_course.classroom.grading._confinement import Confinement

_GRACE = 10  # seconds in which an interrupted cell has to stop


class Lost(Exception):
    """The kernel has died, or cannot be interrupted."""


class Kernel(NotebookClient):
    """Runs a cell at a time, and keeps of its output only what `_checks` sends."""

    async def run(self, source: str, seconds: float) -> tuple[list[Any], bool]:
        """What was sent, and whether the cell had to be interrupted."""
        self.news: list[Any] = []
        self.nb.cells, self.timeout = [new_code_cell(source)], round(seconds)
        replies = []
        self.on_cell_executed = lambda execute_reply, **_: replies.append(execute_reply)
        try:
            await self.async_execute_cell(self.nb.cells[0], 0)
        except CellTimeoutError:
            raise Lost(f"it was still running after {seconds:g} seconds.") from None
        except Exception:  # also for a message that nbclient cannot send or read
            if (task := asyncio.current_task()) and task.cancelling():  # nbclient mistakes Ctrl-C
                raise asyncio.CancelledError from None
            raise Lost("the kernel died.") from None
        return self.news, any("out_of_time" in reply["content"] for reply in replies)

    def output(self, outs: Any, msg: dict[str, Any], display_id: Any, cell_index: int) -> None:
        if NEWS in msg["content"].get("data", {}):
            self.news.append(msg["content"]["data"][NEWS])


@asynccontextmanager
async def start(
    files: Mapping[str, Path], confinement: Confinement | None
) -> AsyncIterator[Kernel]:
    """A kernel whose working folder has copies of the files. All that it starts ends with it."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        _furnish(folder, files)
        manager = _manager(folder, confinement)
        kernel = Kernel(
            new_notebook(),
            manager,
            allow_errors=True,
            interrupt_on_timeout=True,
            error_on_timeout={"out_of_time": True},
            iopub_timeout=_GRACE,
            raise_on_iopub_timeout=True,
            startup_timeout=300,
        )
        kernel.log.disabled = True  # what it would log goes into the marks
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        await kernel.async_start_new_kernel(cwd=folder / "work", env=_environment(folder), **quiet)
        first = psutil.Process(manager.provisioner.pid)  # type: ignore[union-attr]
        try:
            try:
                await kernel.async_start_new_kernel_client()
            except RuntimeError as error:
                raise OSError(f"Grading could not start a kernel: {error}.") from error
            yield kernel
        finally:
            with suppress(psutil.Error):
                for process in first.children(recursive=True):
                    with suppress(psutil.Error):
                        process.kill()
            if kernel.kc:
                kernel.kc.stop_channels()
            if manager.has_kernel:
                await manager.shutdown_kernel()


def _furnish(folder: Path, files: Mapping[str, Path]) -> None:
    for name in ("home", "tmp", "work"):
        (folder / name).mkdir()
    for name, source in files.items():
        target = folder / "work" / name
        if target.is_relative_to(folder):  # not so for "C:" on Windows
            with suppress(OSError):  # a name that this system refuses costs only code that opens it
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)


def _manager(folder: Path, confinement: Confinement | None) -> AsyncKernelManager:
    manager = AsyncKernelManager(
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),  # this Python, and no other
        connection_file=str(folder / "kernel.json"),
    )
    if sys.platform != "win32":  # sockets in the folder, since there is no network
        manager.transport, manager.ip = "ipc", str(folder / "socket")
    command = [sys.executable, "-P", "-m", "ipykernel_launcher", "-f", manager.connection_file]
    command += ["--HistoryManager.enabled=False", "--InteractiveShellApp.ignore_cwd=True"]
    assert manager.kernel_spec
    manager.kernel_spec.argv = confinement.around(command, folder) if confinement else command
    # A signal would reach only the confined kernel's parent.
    manager.kernel_spec.interrupt_mode = "message" if confinement else "signal"
    return manager


def _environment(folder: Path) -> dict[str, str]:
    needed = {k: os.environ[k] for k in ("LD_LIBRARY_PATH", "SYSTEMROOT") if k in os.environ}
    return needed | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "HOME": str(folder / "home"),
        "USERPROFILE": str(folder / "home"),
        "TMPDIR": str(folder / "tmp"),
        "PYTHONUSERBASE": site.getuserbase(),  # which would otherwise move with HOME
        "MPLBACKEND": "agg",
        "CUDA_VISIBLE_DEVICES": "-1",  # notebooks would compete for a card's memory
    }
