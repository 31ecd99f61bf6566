"""`setup()`: devices, seeds, logging and a scratch folder."""

import atexit
import contextlib
import functools
import importlib.metadata
import logging
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from tfrecord_course.display import BLUE, ORANGE, Box
from tfrecord_course.errors.logs import SCRATCH_PREFIX, hide_pace_notices, native_log

_GpuChoice = Literal["auto", False] | Sequence[int]

_CUDA_TALK = re.compile(r"cuda|cuInit|cudnn|cublas|cufft|GPU|TensorRT", re.IGNORECASE)
_CPU_TALK = re.compile(r"oneDNN|CPU instructions|enable the following instructions")
# The oldest versions that the lessons are tested on: Colab's or Kaggle's.
_OLDEST = {
    "tensorflow": (2, 20),
    "keras": (3, 13),
    "numpy": (2, 0),
    "pandas": (2, 2),
    "protobuf": (5, 29),
    "pyarrow": (18, 1),
    "ipython": (7, 34),
}


def setup(gpu: _GpuChoice = "auto", seed: int = 0) -> Path:
    """Prepare TensorFlow, show a report, and return a scratch folder that lasts until exit.

    `gpu` is "auto" (whatever TensorFlow can use), False (CPU only) or a list of indices, counted
    among the cards that `CUDA_VISIBLE_DEVICES` allows.
    """
    wanted = _wanted_gpus(gpu)
    if type(seed) is not int or not 0 <= seed < 2**32:
        raise ValueError(f"seed must be a whole number from 0 to 2**32 - 1, not {seed!r}.")
    scratch = _scratch()
    scratch.mkdir(mode=0o700, exist_ok=True)
    # Levels 2 and 3 would also hide the warnings about corrupt records and partial caches.
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "1")
    os.environ.setdefault("KERAS_HOME", str(scratch / ".keras"))

    hide_pace_notices()
    logging.getLogger("matplotlib.font_manager").addFilter(_is_not_the_font_notice)
    log = _start_tensorflow()
    import keras
    import tensorflow as tf

    gpus, notes = _choose_gpus(tf, wanted)
    # By default, recent GPUs multiply with three digits, where the lessons compare five or more.
    tf.config.experimental.enable_tensor_float_32_execution(False)
    keras.utils.set_random_seed(seed)
    notes += _old_packages()
    if _is_misread(scratch):
        notes.append(
            f"On Windows, TensorFlow misreads the letters of {scratch.parent}. Make a folder such "
            "as C:\\temp, set the variable TEMP to it, and start JupyterLab again."
        )
    if wanted != [] and not tf.config.list_physical_devices("GPU"):
        notes += _unusable_card(log)
    notes += [line for line in log if not _CUDA_TALK.search(line) and not _CPU_TALK.search(line)]

    software = f"TensorFlow {tf.__version__}, Keras {keras.__version__}"
    devices = ", ".join([f"CPU ({os.cpu_count()} cores)", *(gpus or ["no GPU"])])
    rows = [
        ("Software", f"{software}, Python {platform.python_version()}"),
        ("Devices", devices),
        ("Seed", str(seed)),
    ]
    Box("Ready", ORANGE if notes else BLUE, rows, notes).show()
    return scratch


def _wanted_gpus(gpu: _GpuChoice) -> list[int] | None:
    if gpu == "auto":
        return None
    if gpu is False:
        return []
    if isinstance(gpu, list | tuple) and all(type(i) is int and i >= 0 for i in gpu):
        return list(dict.fromkeys(gpu))
    raise ValueError(f'gpu must be "auto", False or a list of indices such as [0], not {gpu!r}.')


def _is_not_the_font_notice(record: logging.LogRecord) -> bool:
    return "building the font cache" not in record.getMessage()


def _old_packages() -> list[str]:
    """A note for each package that is older than any the lessons are tested on."""
    notes = []
    for name, oldest in _OLDEST.items():
        try:
            version = importlib.metadata.version(name)
        except importlib.metadata.PackageNotFoundError:  # it has another name, as tf-nightly does
            continue
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < oldest:
            notes.append(
                f"This is {name} {version}, and the lessons are tested on {oldest[0]}.{oldest[1]} "
                f"and later. If a cell fails, run %pip install --upgrade {name} and restart."
            )
    return notes


@functools.cache
def _scratch() -> Path:
    # The temporary folder lies under the user's name. The checker and Keras write there too.
    if _is_misread(tempfile.gettempdir()):
        with contextlib.suppress(KeyError, OSError):  # the report then says what to do
            tempfile.tempdir = _folder_until_exit(os.environ["PROGRAMDATA"])
    return Path(_folder_until_exit())


def _folder_until_exit(parent: str | None = None) -> str:
    folder = tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=parent)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _is_misread(path: str | Path) -> bool:
    """On Windows, TensorFlow corrupts a path that has a letter outside ASCII."""
    return sys.platform == "win32" and not str(path).isascii()


@functools.cache
def _start_tensorflow() -> list[str]:
    """Import TensorFlow and look for devices; return what it logged meanwhile."""
    try:
        with native_log() as log:
            import tensorflow as tf

            tf.config.list_physical_devices()
    except Exception:
        print(*log, sep="\n", file=sys.stderr)
        raise
    return log


def _choose_gpus(tf: Any, wanted: list[int] | None) -> tuple[list[str], list[str]]:
    """Apply the choice; return the names of the GPUs in use, and notes for the report."""
    present = tf.config.list_physical_devices("GPU")
    if wanted and max(wanted) >= len(present):
        mask = os.environ.get("CUDA_VISIBLE_DEVICES")
        raise ValueError(
            f"There is no GPU {max(wanted)}: TensorFlow sees {len(present)} GPU(s)"
            + ("" if mask is None else f" with CUDA_VISIBLE_DEVICES={mask!r}")
            + '. Indices start at 0; gpu="auto" takes whatever is there.'
        )
    visible = tf.config.get_visible_devices("GPU")
    chosen = visible if wanted is None else [present[i] for i in wanted]
    if chosen != visible:
        try:
            tf.config.set_visible_devices(chosen, "GPU")
        except RuntimeError as error:
            raise RuntimeError(
                "It is too late to choose GPUs: TensorFlow fixed its devices at its first "
                "operation. Restart the kernel and call utils.setup() before anything else."
            ) from error
    names, notes = [], []
    for device in chosen:
        label = f"GPU {present.index(device)}"
        model = tf.config.experimental.get_device_details(device).get("device_name", "unnamed")
        names.append(f"{label} ({model})")
        try:
            tf.config.experimental.set_memory_growth(device, True)
        except (RuntimeError, ValueError):
            notes.append(
                f"It is too late to turn on memory growth for {label}, so TensorFlow may hold all "
                "of its memory. Restart the kernel and call utils.setup() before anything else."
            )
    return names, notes


def _unusable_card(log: list[str]) -> list[str]:
    """Explain an NVIDIA card that the driver lists and TensorFlow does not."""
    try:
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return []
    cards = re.findall(r"^GPU \d+: (.+?)(?: \(UUID.*)?$", listing.stdout, re.MULTILINE)
    mask = os.environ.get("CUDA_VISIBLE_DEVICES")
    if mask in ("", "-1"):
        return [f"CUDA_VISIBLE_DEVICES={mask!r} hides this machine's GPU."] if cards else []
    if not cards:
        said = (listing.stdout + listing.stderr).strip()
        return [f"The NVIDIA driver is not working. nvidia-smi says: {said}"] if said else []
    advice = "Install the CUDA libraries with: python3 start.py --gpu"
    if sys.platform == "win32":
        advice = "On Windows, TensorFlow reaches a GPU only under WSL2."
    if mask is not None:
        advice = f"Check CUDA_VISIBLE_DEVICES={mask!r}. {advice}"
    return [
        f"This machine has an NVIDIA card ({cards[0]}) that TensorFlow cannot use. "
        f"Every lesson also runs on the CPU. {advice}",
        *(f"TensorFlow said: {line}" for line in log if _CUDA_TALK.search(line)),
    ]
