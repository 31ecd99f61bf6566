"""The ResNet loader: on a real model if the hub answers, and on small made-up ones."""

import json

import numpy as np
import pytest
import skimage.data
import tensorflow as tf
from safetensors.numpy import load_file, save_file

from tfrecord_course.photos import resnet

TIMM = {
    "architecture": "resnet26",
    "pretrained_cfg": {"input_size": [3, 32, 32], "mean": [0.5] * 3, "std": [0.25] * 3},
}


def made_up(folder, config=TIMM):
    """A bottleneck ResNet of four channels, under timm's names or those of transformers."""
    units = [("conv1", "bn1", "embedder.embedder", (4, 3, 7, 7))]
    for stage in range(4):
        ours, theirs = f"layer{stage + 1}.0", f"encoder.stages.{stage}.layers.0"
        down = f"{ours}.downsample"
        units += [(f"{down}.0", f"{down}.1", f"{theirs}.shortcut", (4, 4, 1, 1))]
        for step, size in enumerate([1, 3, 1]):
            names = f"{ours}.conv{step + 1}", f"{ours}.bn{step + 1}", f"{theirs}.layer.{step}"
            units += [(*names, (4, 4, size, size))]
    rng, weights = np.random.default_rng(0), {}
    for conv, norm, other, shape in units:
        if "model_type" in config:
            conv, norm = f"resnet.{other}.convolution", f"resnet.{other}.normalization"
        weights[f"{conv}.weight"] = rng.normal(0.1, 0.2, shape).astype("float32")
        for part in ("weight", "bias", "running_mean", "running_var"):
            weights[f"{norm}.{part}"] = rng.uniform(0.5, 1, 4).astype("float32")
    folder.mkdir()
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    wants = {"size": {"shortest_edge": 32}, "image_mean": [0.5] * 3, "image_std": [0.25] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(wants))
    return folder


def test_a_real_one_knows_a_cat_and_a_coffee_only_at_the_right_scale(real_resnet):
    loaded = resnet.load(real_resnet)
    last = load_file(resnet._file(real_resnet, "model.safetensors"))
    photos = skimage.data.chelsea(), skimage.data.coffee()
    raw = np.stack([tf.image.resize(photo, [loaded.side] * 2, antialias=True) for photo in photos])

    def probabilities(pixels):
        logits = loaded.body(pixels).numpy() @ last["fc.weight"].T + last["fc.bias"]
        return tf.nn.softmax(logits).numpy()[[0, 1], [285, 967]]  # Egyptian cat, espresso

    assert probabilities((raw / 255 - loaded.mean) / loaded.deviation).min() > 0.8
    assert probabilities(raw).max() < 0.1
    assert loaded.side == 224 and not loaded.body.trainable_weights


def test_both_libraries_names_give_one_model(tmp_path):
    one = resnet.load(made_up(tmp_path / "timm"))
    other = resnet.load(made_up(tmp_path / "other", {"model_type": "resnet"}))
    pixels = np.random.default_rng(1).normal(size=(2, 33, 47, 3))
    features = one.body(pixels).numpy()
    assert np.array_equal(features, other.body(pixels)) and not np.allclose(*features)
    assert (one.side, other.side, other.deviation.tolist()) == (32, 32, [0.25] * 3)


@pytest.mark.parametrize(
    "config",
    [
        {"model_type": "vit"},
        {"model_type": "resnet", "downsample_in_bottleneck": True},
        TIMM | {"architecture": "resnetblur50"},
        {},
    ],
)
def test_another_model_is_refused_before_its_weights_are_fetched(tmp_path, config):
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(ValueError, match="not a plain ResNet.*timm/resnet18"):
        resnet.load(tmp_path)


def test_a_missing_or_damaged_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="has no config.json"):
        resnet.load(tmp_path)
    folder = made_up(tmp_path / "cut")
    weights = folder / "model.safetensors"
    whole = weights.read_bytes()
    save_file({k: v for k, v in load_file(weights).items() if "layer4" not in k}, weights)
    for content in (weights.read_bytes(), whole[:-9]):
        weights.write_bytes(content)
        with pytest.raises(ValueError, match="does not hold a whole ResNet"):
            resnet.load(folder)
    (folder / "config.json").write_text("<html>")
    with pytest.raises(ValueError, match="config.json .* is damaged"):
        resnet.load(folder)


@pytest.mark.parametrize("name", ["timm/resnet34.a1_in1k", "./no/such/folder"])
def test_without_a_connection_the_error_says_what_to_do(name, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(ConnectionError, match="not a folder.*To work offline"):
        resnet.load(name)
