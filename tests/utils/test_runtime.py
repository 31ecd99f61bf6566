"""setup(). The GPUs here are stand-ins: FakeConfig imitates TensorFlow's rules for them."""

import importlib.metadata
import logging
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf
from matplotlib import font_manager

import utils
from tfrecord_course.errors.logs import describe_error
from utils import runtime


class FakeConfig:
    def __init__(self, cards, started=False):
        self.cards, self.visible, self.started, self.growing = cards, cards, started, set()
        self.experimental = self

    def list_physical_devices(self, kind):
        return self.cards

    def get_visible_devices(self, kind):
        return self.visible

    def get_device_details(self, card):
        return {"device_name": card}

    def set_visible_devices(self, cards, kind):
        if self.started:
            raise RuntimeError("Visible devices cannot be modified after being initialized")
        self.visible = cards

    def set_memory_growth(self, card, enable):
        if self.started and card not in self.growing:
            raise RuntimeError("Physical devices cannot be modified after being initialized")
        self.growing.add(card)


def choose(config, gpu):
    return runtime._choose_gpus(SimpleNamespace(config=config), runtime._wanted_gpus(gpu))


@pytest.mark.parametrize(("gpu", "used"), [("auto", ["A", "B"]), ([1], ["B"]), (False, [])])
def test_chosen_cards_are_visible_and_grow_and_a_second_call_is_harmless(gpu, used):
    config = FakeConfig(["A", "B"])
    first = choose(config, gpu)
    assert config.visible == used and config.growing == set(used) and first[1] == []
    config.started = True
    assert choose(config, gpu) == choose(config, "auto") == first


def test_a_late_choice_says_to_restart():
    with pytest.raises(RuntimeError, match="too late.*Restart the kernel"):
        choose(FakeConfig(["A"], started=True), False)
    names, notes = choose(FakeConfig(["A"], started=True), "auto")
    assert names == ["GPU 0 (A)"] and "too late to turn on memory growth" in notes[0]


def test_a_missing_gpu_is_named_with_the_variable_that_hides_it():
    with pytest.raises(ValueError, match="no GPU 3.*CUDA_VISIBLE_DEVICES='-1'"):
        utils.setup(gpu=[3])
    assert os.environ["CUDA_VISIBLE_DEVICES"] == "-1"


@pytest.mark.parametrize(
    "bad", [{"gpu": 0}, {"gpu": True}, {"gpu": "0"}, {"gpu": [-1]}, {"seed": 1.5}]
)
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        utils.setup(**bad)


@pytest.mark.parametrize(
    ("listing", "mask", "said"),
    [
        (
            "GPU 0: Tesla T4 (UUID: GPU-1)",
            None,
            "NVIDIA card (Tesla T4) that TensorFlow cannot use",
        ),
        ("GPU 0: Tesla T4 (UUID: GPU-1)", None, "TensorFlow said: libcudnn.so.9 is missing"),
        ("GPU 0: Tesla T4 (UUID: GPU-1)", "-1", "hides this machine's GPU"),
        ("Driver/library version mismatch", None, "driver is not working"),
    ],
)
def test_an_unusable_card_is_explained(listing, mask, said, monkeypatch, capsys):
    monkeypatch.setattr(
        subprocess, "run", lambda *a, **k: SimpleNamespace(stdout=listing, stderr="")
    )
    monkeypatch.setattr(runtime, "_start_tensorflow", lambda: ["libcudnn.so.9 is missing"])
    if mask is None:
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    utils.setup()
    assert said in capsys.readouterr().out


def test_an_unknown_start_up_warning_is_shown(monkeypatch, capsys):
    monkeypatch.setattr(
        runtime, "_start_tensorflow", lambda: ["failed call to cuInit", "disk is odd"]
    )
    utils.setup(gpu=False)
    report = capsys.readouterr().out
    assert "disk is odd" in report and "cuInit" not in report


def test_a_gpu_is_told_to_multiply_as_exactly_as_a_cpu():
    tf.config.experimental.enable_tensor_float_32_execution(True)
    utils.setup()
    assert not tf.config.experimental.tensor_float_32_execution_enabled()


def test_only_versions_older_than_a_hosted_notebooks_are_remarked_on(monkeypatch, capsys):
    pins = (Path(__file__).parents[2] / "constraints-hosted.txt").read_text().splitlines()
    versions = dict(pin.split("==") for pin in pins if not pin.startswith("#"))
    versions |= {"numpy": "2.0.2", "pyarrow": "18.1.0"}  # Kaggle's
    assert all(versions[name].startswith(f"{a}.{b}.") for name, (a, b) in runtime._OLDEST.items())
    real = importlib.metadata.version
    monkeypatch.setattr(
        importlib.metadata, "version", lambda name: versions.get(name) or real(f"no-{name}")
    )
    utils.setup()
    assert "tested on" not in capsys.readouterr().out

    versions |= {"keras": "3.9.2", "numpy": "2.10.0rc1", "tensorflow": None}
    utils.setup()
    [note] = [line for line in capsys.readouterr().out.splitlines() if "tested on" in line]
    assert note.startswith("This is keras 3.9.2, and the lessons are tested on 3.13 and later.")


def test_a_slow_font_cache_is_not_announced_and_a_missing_font_is(monkeypatch, caplog):
    def at_once(seconds, announce):
        return SimpleNamespace(start=announce, cancel=lambda: None)

    def logged():
        caplog.clear()
        with monkeypatch.context() as patch:
            patch.setattr(threading, "Timer", at_once)
            patch.setattr(font_manager, "findSystemFonts", lambda *_, **__: [])
            font_manager.FontManager()
        return caplog.text

    monkeypatch.setattr(logging.getLogger(font_manager.__name__), "filters", [])
    assert "font cache" in logged()
    utils.setup()
    assert logged() == ""
    font_manager.findfont("No Such Font")
    assert "No Such Font" in caplog.text


def test_a_second_call_reseeds_and_keeps_the_scratch_folder():
    def draw(seed):
        return utils.setup(seed=seed), float(tf.random.uniform([])), np.random.random()

    assert draw(1) == draw(1) != draw(0)


def test_a_new_process_is_quiet_keeps_real_warnings_and_cleans_up():
    program = """
import sys, utils
assert "tensorflow" not in sys.modules
print(utils.setup())
import tensorflow as tf
tf.constant(1) + 1
print("noise ends", file=sys.stderr, flush=True)
list(tf.data.Dataset.range(9).cache().take(2))
"""
    environment = {k: v for k, v in os.environ.items() if k != "TF_CPP_MIN_LOG_LEVEL"}
    result = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, env=environment
    )
    noise, _, later = result.stderr.partition("noise ends")
    assert result.returncode == 0 and noise == ""
    assert "did not fully read the dataset being cached" in later
    assert not os.path.exists(result.stdout.splitlines()[-1])


@pytest.mark.parametrize(
    ("platform", "user", "has_shared", "parent", "warns"),
    [
        ("win32", "José", True, "ProgramData", False),
        ("win32", "José", False, "José", True),
        ("win32", "Ann", True, "Ann", False),
        ("linux", "José", True, "José", False),
    ],
)
def test_the_scratch_folder_is_one_that_tensorflow_can_open(
    platform, user, has_shared, parent, warns, tmp_path, monkeypatch, capsys
):
    for name in [user, "ProgramData"] if has_shared else [user]:
        (tmp_path / name).mkdir()
    monkeypatch.setenv("PROGRAMDATA", str(tmp_path / "ProgramData"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / user))
    monkeypatch.setattr(runtime, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(runtime, "_scratch", runtime._scratch.__wrapped__)
    scratch = utils.setup()
    assert scratch.is_relative_to(tmp_path / parent)
    assert Path(tempfile.mkdtemp()).parent == scratch.parent  # as the checker's folders are made
    assert describe_error(OSError(str(scratch / "a"))) == "OSError: scratch/a"
    assert ("set the variable TEMP" in capsys.readouterr().out) == warns
