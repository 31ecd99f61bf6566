"""A pretrained ResNet, from the Hugging Face hub or a folder, as plain Keras layers."""

import json
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers
from safetensors import SafetensorError
from safetensors.numpy import load_file

_SUGGESTION = 'Use a plain ResNet, such as "timm/resnet18.a1_in1k" or "microsoft/resnet-50".'
# Other variants have weights of the same names, and yet calculate something else.
_TIMM = r"resnet(18|26|34|50|101|152|200)|wide_resnet(50|101)_2"
_TRANSFORMERS = {
    "hidden_act": "relu",
    "downsample_in_first_stage": False,
    "downsample_in_bottleneck": False,
}


@dataclass(frozen=True)
class ResNet:
    """A frozen model from pixels to features, and what it expects of the pixels."""

    body: keras.Model
    side: int  # of the squares that it was trained on
    mean: np.ndarray  # of red, green and blue, from 0 to 1: subtract it,
    deviation: np.ndarray  # and then divide by this


def load(name: str | Path) -> ResNet:
    """Read a ResNet that timm or transformers saved. A name that is no folder is downloaded."""
    config = _settings(name, "config.json")
    is_plain = all(config.get(key, usual) == usual for key, usual in _TRANSFORMERS.items())
    if re.fullmatch(_TIMM, str(config.get("architecture"))):
        wants = config.get("pretrained_cfg", config)
        side, mean, deviation = wants["input_size"][-1], wants["mean"], wants["std"]
    elif config.get("model_type") == "resnet" and is_plain:
        wants = _settings(name, "preprocessor_config.json")
        side, mean, deviation = wants["size"], wants["image_mean"], wants["image_std"]
        side = min(side.values()) if isinstance(side, dict) else side
    else:
        kind = config.get("architecture") or config.get("model_type") or "unknown"
        raise ValueError(f"{name} is not a plain ResNet: its kind is {kind!r}. {_SUGGESTION}")
    try:
        weights = load_file(_file(name, "model.safetensors"))
        body = _build({_timm_name(key): value for key, value in weights.items()})
    except (KeyError, SafetensorError) as error:
        raise ValueError(f"{name} does not hold a whole ResNet: {error!r}.") from error
    return ResNet(body, side, np.array(mean, "float32"), np.array(deviation, "float32"))


def _settings(name: str | Path, file: str) -> dict[str, Any]:
    try:
        return dict(json.loads(_file(name, file).read_bytes()))
    except json.JSONDecodeError as error:
        raise ValueError(f"The {file} of {name} is damaged: {error}.") from error


def _file(name: str | Path, file: str) -> Path:
    if (folder := Path(name).expanduser()).is_dir():
        if not (folder / file).is_file():
            raise FileNotFoundError(f"The folder {name} has no {file}, so it holds no model.")
        return folder / file
    with warnings.catch_warnings(action="ignore"):  # tqdm would ask for a notebook's widgets
        from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(str(name), file))
    except (OSError, ValueError) as error:
        raise ConnectionError(
            f"{name} is not a folder, and its {file} could not be fetched from the Hugging Face "
            "hub. Check the name and the connection. To work offline, name a folder with the "
            f"model's files. {_SUGGESTION}"
        ) from error


def _timm_name(key: str) -> str:
    """transformers has other names for the same weights."""
    place = r"(?:stages\.(\d+)\.layers\.(\d+)\.(?:shortcut|layer\.(\d+))|embedder)"
    if not (match := re.search(rf"{place}\.(convolution|normalization)\.(\w+)$", key)):
        return key
    stage, block, step, kind, name = match.groups()
    start, is_norm = f"layer{int(stage) + 1}.{block}." if stage else "", kind == "normalization"
    if stage and not step:
        return f"{start}downsample.{int(is_norm)}.{name}"
    return f"{start}{'bn' if is_norm else 'conv'}{int(step or 0) + 1}.{name}"


def _build(weights: dict[str, np.ndarray]) -> keras.Model:
    def convolved(x: Any, conv: str, norm: str, stride: int) -> Any:
        kernel = weights[f"{conv}.weight"].transpose(2, 3, 1, 0)
        first = layers.Conv2D(kernel.shape[3], kernel.shape[0], stride, use_bias=False)
        second = layers.BatchNormalization(epsilon=1e-5)
        # With a stride, Keras's "same" would pad one side only.
        x = second(first(layers.ZeroPadding2D(kernel.shape[0] // 2)(x)))
        first.set_weights([kernel])
        parts = "weight", "bias", "running_mean", "running_var"
        second.set_weights([weights[f"{norm}.{part}"] for part in parts])
        return x

    pixels = keras.Input([None, None, 3])
    x = layers.ReLU()(convolved(pixels, "conv1", "bn1", 2))
    x = layers.MaxPool2D(3, 2)(layers.ZeroPadding2D(1)(x))
    steps = 3 if "layer1.0.conv3.weight" in weights else 2
    for stage in range(1, 5):
        blocks = {key.split(".")[1] for key in weights if key.startswith(f"layer{stage}.")}
        for block in range(max(len(blocks), 1)):
            at, stride = f"layer{stage}.{block}", 2 if stage > 1 and block == 0 else 1
            shortcut = x
            if f"{at}.downsample.0.weight" in weights:
                shortcut = convolved(x, f"{at}.downsample.0", f"{at}.downsample.1", stride)
            for step in range(1, steps + 1):
                own = stride if step == steps - 1 else 1  # the first of 3 by 3 has the stride
                x = convolved(x, f"{at}.conv{step}", f"{at}.bn{step}", own)
                x = layers.ReLU()(x + shortcut if step == steps else x)
    body = keras.Model(pixels, layers.GlobalAveragePooling2D()(x), name="resnet")
    body.trainable = False
    return body
