"""An Estimator keeps to the devices that were chosen. The GPUs here are stand-ins."""

import subprocess
import sys

import pytest
import tensorflow as tf
from tensorflow.python.eager import context

import utils
from tfrecord_course.lessons import estimator


def session_config(tmp_path, **settings):
    api = estimator.load()
    built = api.Estimator(lambda features: None, str(tmp_path), api.RunConfig(**settings))
    return built.config.session_config


@pytest.fixture
def two_cards(monkeypatch):
    """TensorFlow's real book-keeping, before its first operation, with two cards written in."""
    estimator.load()
    fresh = context.Context()
    cards = [context.PhysicalDevice(f"/physical_device:GPU:{i}", "GPU") for i in range(2)]
    fresh._physical_devices = fresh.list_physical_devices() + cards
    fresh._visible_device_list = list(fresh._physical_devices)
    fresh._memory_growth_map = dict.fromkeys(cards)
    monkeypatch.setattr(context, "context", lambda: fresh)
    monkeypatch.setattr(tf.config.experimental, "get_device_details", lambda card: {})
    monkeypatch.setattr("keras.utils.set_random_seed", lambda seed: None)


@pytest.mark.parametrize(
    ("gpu", "count", "cards"), [("auto", 2, "0,1"), ([1], 1, "1"), (False, 0, "")]
)
def test_its_sessions_get_the_cards_that_setup_chose(gpu, count, cards, two_cards, tmp_path):
    utils.setup(gpu=gpu)
    config = session_config(tmp_path)
    assert dict(config.device_count) == {"CPU": 1, "GPU": count}
    assert config.gpu_options.visible_device_list == cards
    assert config.gpu_options.allow_growth == bool(count)
    assert config.allow_soft_placement


def test_a_session_config_of_ones_own_is_left_alone(tmp_path):
    own = tf.compat.v1.ConfigProto(device_count={"CPU": 3})
    assert session_config(tmp_path, session_config=own) == own


def test_a_real_session_has_the_logical_devices(tmp_path):
    program = """
import tensorflow as tf
from tfrecord_course.lessons.estimator import load

[cpu] = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)

class Look(load().SessionRunHook):
    def after_create_session(self, session, _):
        print(*(device.name[-5:] for device in session.list_devices()))

def model_fn(features, mode):
    step = tf.compat.v1.train.get_global_step().assign_add(1)
    return load().EstimatorSpec(mode, loss=features, train_op=step)

load().Estimator(model_fn, "run").train(lambda: tf.constant(1.0), hooks=[Look()], steps=1)
"""
    command = [sys.executable, "-c", program]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout.split() == ["CPU:0", "CPU:1"], result.stderr
