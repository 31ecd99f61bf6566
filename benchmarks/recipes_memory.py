"""How much each call's peak memory grows when its input is ten times the size."""

import argparse
import contextlib
import io
import multiprocessing
from collections import deque
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import psutil
from recipes_data import long_table, made_up_photos, made_up_table

import utils
from tfrecord_course import photos, records, tables

MOST_GROWTH = 1.5
# Each is given a folder of inputs. `load(image_size=)` reads what `write_photos` left.
# `read_table` and `write_table` are not here, since their table is in memory.
_CALLS: dict[str, Callable[[Path], Any]] = {
    "`convert`": lambda at: tables.convert(at / "table.csv", at / "out/table"),
    "`describe`": lambda at: records.describe(at / "rows"),
    "`read`": lambda at: deque(records.read(at / "rows"), maxlen=0),
    "`load`": lambda at: deque(records.load(at / "rows", 256), maxlen=0),
    "`write_photos`": lambda at: photos.write_photos(at / "photos", at / "out/photos"),
    "`load(image_size=)`": lambda at: deque(
        records.load(at / "out/photos", 32, (224, 224)), maxlen=0
    ),
}


def _peak(call: str, inputs: Path) -> int:
    """The most bytes that this process is seen to hold during a call."""
    if call.startswith("`load"):
        with contextlib.redirect_stdout(io.StringIO()):
            utils.setup(gpu=False)  # keeps TensorFlow's start quiet
    process, peak = psutil.Process(), 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(_CALLS[call], inputs)
        while not wait([running], timeout=0.005).done:
            peak = max(peak, process.memory_info().rss)
        running.result()
    return max(peak, process.memory_info().rss)


def growth(folder: Path, options: argparse.Namespace) -> dict[str, float]:
    """For each call, the ratio of its two peaks, each from a new process."""
    for name, rows in {"small": options.rows // 10, "large": options.rows}.items():
        (folder / name).mkdir(parents=True)
        long_table(rows).to_csv(folder / name / "table.csv", index=False)
        tables.write_table(made_up_table(2 * rows), folder / name / "rows")
        made_up_photos(folder / name / "photos", max(rows // 400, 1), (640, 480))
    spawn = multiprocessing.get_context("spawn")
    ratios = {}
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
        for call in _CALLS:
            small, large = pool.map(_peak, [call] * 2, [folder / "small", folder / "large"])
            ratios[call] = large / small
    return ratios
