"""Runs inside a notebook's kernel, and notes what a lesson must not do."""

import os
import sys
import tempfile
import threading

import psutil

offences = []
threads_before = set(threading.enumerate())

# The scratch folder, and the caches that Python, Matplotlib and AutoGraph keep for themselves.
ALLOWED = (
    "tfrecord-course-",
    "__pycache__",
    "matplotlib",
    "__autograph_generated_file",
    "probe-source",  # filelock 3.32 tries out a temporary folder when it is imported
    "dask.crt",  # Dask hands its keys to OpenSSL through a private temporary folder
    "dask.pem",
    os.devnull,
)
# The kernel starts these to flush its output and to send a large figure.
KERNEL_THREADS = {"Timer", "GarbageCollectorThread"}


def runs_dask():
    """Lesson 16's cluster talks to itself, and its library keeps one idle thread and process."""
    return "distributed" in sys.modules and "job" in sys.modules


def is_dasks(event, arguments):
    host = {"socket.connect": lambda: arguments[1][0], "socket.getaddrinfo": lambda: arguments[0]}
    return runs_dask() and event in host and host[event]() == "127.0.0.1"


def watch(event, arguments):
    network = ("socket.connect", "socket.sendto", "socket.getaddrinfo", "urllib.Request")
    if event in network and not is_dasks(event, arguments):
        offences.append(f"used the network: {event}")
    if event == "open" and not isinstance(arguments[0], int):
        path = os.path.abspath(os.fsdecode(arguments[0]))
        temporary = tempfile.tempdir in (None, path, os.path.dirname(path))
        writing = arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if writing and not temporary and not any(part in path for part in ALLOWED):
            offences.append(f"wrote {path}")


def finish():
    threads, children = set(threading.enumerate()) - threads_before, psutil.Process().children()
    if runs_dask():
        threads = {thread for thread in threads if not thread.name.startswith("Dask-Offload")}
        children = [child for child in children if "resource_tracker" not in str(child.cmdline())]
    left = {type(thread).__name__ for thread in threads}
    offences.extend(f"left {name} running" for name in left - KERNEL_THREADS)
    offences.extend(f"left process {child.pid} running" for child in children)
    offences.extend(f"wrote {name}" for name in os.listdir())
    assert not offences, offences


sys.addaudithook(watch)
