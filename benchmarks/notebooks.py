"""Each notebook's time and peak memory, beside a notebook that only calls setup().

python benchmarks/notebooks.py [NAME...]
"""

import contextlib
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait

import nbformat
import psutil
from nbclient import NotebookClient
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

from tfrecord_course.lessons import course


def memory() -> int:
    """Bytes in use by the kernel and all that it started. On Linux, shared pages count once."""
    processes = psutil.Process().children(recursive=True)
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            # The finer measure is slow to take, and only matters among several processes.
            use = process.memory_full_info() if len(processes) > 1 else process.memory_info()
            total += getattr(use, "pss", use.rss)
    return total


def measure(notebook: NotebookNode) -> tuple[float, int]:
    """Seconds from starting the kernel to its end, and the highest memory seen meanwhile."""
    client = NotebookClient(notebook, kernel_name="python3", extra_arguments=course.QUIET_KERNEL)
    peak, start = 0, time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        running = pool.submit(client.execute, cwd=folder)
        while not wait([running], timeout=0.1).done:
            peak = max(peak, memory())
        running.result()
    return time.perf_counter() - start, peak


def main(names: list[str]) -> None:
    """Print a Markdown table."""
    empty = new_notebook(cells=[new_code_cell("import utils\nutils.setup()")])
    base, base_peak = sorted(measure(empty) for _ in range(3))[1]
    print("| Notebook | Seconds | Times `setup()` alone | Peak GB |\n| --- | ---: | ---: | ---: |")
    print(f"| `setup()` alone | {base:.1f} | 1.0 | {base_peak / 1e9:.2f} |")
    ratios = []
    for path in course.select(names):
        seconds, peak = measure(nbformat.read(path, as_version=4))
        ratios.append(seconds / base)
        print(f"| {path.stem} | {seconds:.1f} | {ratios[-1]:.1f} | {peak / 1e9:.2f} |", flush=True)
    print(f"| Mean | | {statistics.mean(ratios):.1f} | |")


if __name__ == "__main__":
    main(sys.argv[1:])
