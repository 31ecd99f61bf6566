"""Make the real Estimator importable on a TensorFlow that no longer ships it."""

import functools
import importlib
import sys
import types
from typing import Any


@functools.cache
def load() -> Any:
    """Return what used to be `tf.estimator`, from the unmodified tensorflow-estimator 2.15 package.

    Training, evaluation, prediction and export work. `train_distribute` and TPUs do not.
    Unless it is given a `session_config`, an Estimator uses the devices that `setup` chose.
    """
    import tensorflow.python.distribute as distribute
    from tensorflow.python.util import tf_export

    # 1. Estimator registers its public names in a table from which its entry was removed.
    tf_export.ESTIMATOR_API_NAME = "estimator"
    for table, suffix in ((tf_export.API_ATTRS, ""), (tf_export.API_ATTRS_V1, "_v1")):
        table["estimator"] = tf_export._Attributes(
            f"_estimator_api_names{suffix}", f"_estimator_api_constants{suffix}"
        )

    # 2. It asks a deleted module whether to hand training to a distribution coordinator.
    training = _empty_module("tensorflow.python.distribute.estimator_training")
    training.should_run_distribute_coordinator = lambda config: False
    distribute.estimator_training = training

    # 3. It imports its TPU support, which needs more of TensorFlow's deleted internals.
    _empty_module("tensorflow_estimator._api.v1.estimator.tpu")
    _empty_module("tensorflow_estimator.python.estimator.api._v1.estimator.tpu")

    api = importlib.import_module("tensorflow_estimator.python.estimator.api._v2.estimator")
    _keep_to_the_chosen_devices()
    return api


def _keep_to_the_chosen_devices() -> None:
    """An Estimator's sessions ignore `tf.config`: they would take every GPU, and all its memory."""
    from tensorflow.python.eager import context
    from tensorflow_estimator.python.estimator import run_config

    original = run_config.get_default_session_config

    def with_devices() -> Any:
        config, chosen = original(), context.context().config
        config.device_count.update(chosen.device_count)
        config.gpu_options.CopyFrom(chosen.gpu_options)
        return config

    run_config.get_default_session_config = with_devices


def _empty_module(name: str) -> Any:
    return sys.modules.setdefault(name, types.ModuleType(name))
