"""A tf.data pipeline over a folder whose manifest has a schema."""

import math
from collections.abc import Iterable
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

from tfrecord_course.records import _pixels, manifest
from tfrecord_course.records._frames import RecordError
from tfrecord_course.records.paths import PathLike

_PARSE_BYTES = 1_000_000


def load(
    out_dir: PathLike,
    batch_size: int,
    image_size: tuple[int, int] | None = None,
    *,
    pairs: bool = False,
    shuffle: int = 0,
    seed: int | None = None,
    folds: Iterable[int] | None = None,
    dense: Iterable[str] | bool = False,
) -> Any:
    """A Dataset of batches, each a dict of tensors, from what `tables` or `photos` wrote.

    With `image_size`, a (height, width), "image" holds float32 pixels from 0 to 255 in three
    channels, stretched to that size. `pairs=True` then gives (pixels, labels), as `fit` wants.
    Records keep their order unless `shuffle`, the size of a buffer in records, is given.
    `folds` picks some of the folds of a folder of photos. `dense` names columns of lists or arrays
    to load in their own shape, and not as ragged tensors. True takes all that have one shape.
    """
    if isinstance(batch_size, bool) or batch_size < 1:
        raise ValueError(f"batch_size must be at least 1, not {batch_size!r}.")
    if (isinstance(shuffle, bool) and shuffle) or shuffle < 0:
        raise ValueError(f"shuffle is the size of a buffer, such as 10_000, not {shuffle!r}.")
    folder = Path(out_dir).expanduser().absolute()
    # Read first: if the folder is replaced between these two lines, the pipeline notices.
    version = (folder / manifest.NAME).read_bytes() if (folder / manifest.NAME).is_file() else b""
    contents = manifest.require(folder)
    schema, shards = contents["schema"], _shards(folder, contents["shards"], folds)
    size = _image_size(image_size, pairs, schema)
    at_once, photos_at_once = _pixels.parallelism(batch_size, size) if size else (1, 1)
    features = _features(schema, dense)

    import tensorflow as tf

    spec = {name: _spec(tf, feature) for name, feature in features.items()}
    checked = partial(_if_unchanged, tf, folder, version)

    def read(names: Any) -> Any:
        return tf.data.TFRecordDataset(names, contents["compression"], buffer_size=1 << 20)

    def parse(serialized: Any) -> Any:
        parsed = tf.io.parse_example(checked(serialized), spec)
        batch = {name: _decode(tf, parsed[name], features[name].get("decode")) for name in spec}
        if size:
            batch["image"] = _pixels.resized(tf, batch, size, photos_at_once)
        return (batch["image"], batch["label"]) if pairs else batch

    # The check before a shard is opened gives the clear message. The one in `parse` comes after
    # the records were read, so that none can slip through.
    names = tf.data.Dataset.from_tensor_slices([str(folder / shard["name"]) for shard in shards])
    if shuffle:
        names = names.shuffle(len(shards), seed).map(checked)
        dataset = names.interleave(read, cycle_length=min(len(shards), 16)).shuffle(shuffle, seed)
    else:
        dataset = read(names.map(checked))
    # Small records are parsed many batches at a time, which spreads the cost of each call.
    count, stored = (sum(shard[key] for shard in shards) for key in ("records", "bytes"))
    together = min(32, _PARSE_BYTES * count // max(stored * batch_size, 1))
    if size:
        dataset = dataset.batch(batch_size).map(parse, at_once, deterministic=True).prefetch(2)
    elif together > 1 and all(feature["shape"] is not None for feature in features.values()):
        dataset = dataset.batch(together * batch_size).map(parse).prefetch(2).rebatch(batch_size)
    else:
        dataset = dataset.batch(batch_size).map(parse).prefetch(8)
    if not _holds_encoded_data(schema):
        # The autotuner times every record, which costs more than parsing a small one.
        options = tf.data.Options()
        options.autotune.enabled = False
        dataset = dataset.with_options(options)
    batches = tf.data.experimental.assert_cardinality(-(-count // batch_size))
    return dataset.apply(batches)


def _shards(
    folder: Path, shards: list[dict[str, Any]], folds: Iterable[int] | None
) -> list[dict[str, Any]]:
    """The manifest's entries for these folds, if each file is there and has its size."""
    if folds is not None:
        wanted, known = set(folds), {shard["fold"] for shard in shards if "fold" in shard}
        if not wanted or not wanted <= known:
            raise ValueError(f"folds must be among {sorted(known)}, not {sorted(wanted)}.")
        shards = [shard for shard in shards if shard["fold"] in wanted]
    for shard in shards:
        path = folder / shard["name"]
        if not path.is_file():
            raise manifest.lost(path)
        if path.stat().st_size != shard["bytes"]:
            raise RecordError("the size differs from the manifest's. Run records.verify.", path)
    return shards


def _image_size(given: Any, pairs: bool, schema: dict[str, Any]) -> tuple[int, int] | None:
    if given is None and not pairs:
        return None
    if schema["kind"] != "photos":
        raise ValueError("image_size= and pairs= are for photos, and this folder holds a table.")
    sides = list(given) if isinstance(given, Iterable) else []
    if len(sides) != 2 or not all(isinstance(n, Integral) and int(n) >= 1 for n in sides):
        raise ValueError(f"image_size is (height, width), such as (224, 224), not {given!r}.")
    if pairs and "label" not in schema["features"]:
        raise ValueError(
            "pairs=True needs labels, and these photos have none. "
            'To predict, leave it out and add .map(lambda batch: batch["image"]).'
        )
    return int(sides[0]), int(sides[1])


def _if_unchanged(tf: Any, folder: Path, version: bytes, strings: Any) -> Any:
    """The same strings, if the folder's manifest is still the one that `load` saw."""
    # The path takes an empty piece of the input. A constant one might be read only once.
    nothing = tf.strings.substr(tf.reshape(strings, [-1])[0], 0, 0)
    current = tf.io.read_file(str(folder / manifest.NAME) + nothing)
    cause = f"{folder} was written again after records.load was called. Call it again."
    with tf.control_dependencies([tf.debugging.Assert(current == version, [cause])]):
        return tf.identity(strings)


def _features(schema: dict[str, Any], dense: Iterable[str] | bool) -> dict[str, Any]:
    """The schema's features, with a shape for each column that is to be dense."""
    features = dict(schema["features"])
    columns = schema.get("columns", [])
    shapes = {c["feature"]: c["shape"] for c in columns if all(c.get("shape", [0]))}
    if isinstance(dense, bool):
        dense = list(shapes) if dense else []
    for name in [dense] if isinstance(dense, str) else dense:
        if name not in shapes:
            raise ValueError(
                f"dense= names {name!r}, but the columns whose lists all have one shape, by the "
                f"manifest, are {list(shapes)}. Pad the lists, and write the table again."
            )
        feature = features[name] = features[name] | {"shape": shapes[name]}
        if name in (c["feature"] for c in columns if "missing" in c):
            text = "\0" * 8 if feature.get("decode") == "float64" else ""
            filler = text if feature["dtype"] == "string" else 0
            feature["default"] = [filler] * math.prod(shapes[name])
    return features


def _holds_encoded_data(schema: dict[str, Any]) -> bool:
    """Whether the caller will add a step that decodes photos or other bytes."""
    columns = schema.get("columns", [])
    return schema["kind"] != "table" or any(column["encoding"] == "bytes" for column in columns)


def _spec(tf: Any, feature: dict[str, Any]) -> Any:
    dtype = tf.as_dtype(feature["dtype"])
    if feature["shape"] is None:
        return tf.io.RaggedFeature(dtype, row_splits_dtype=tf.int64)
    return tf.io.FixedLenFeature(feature["shape"], dtype, feature.get("default"))


def _decode(tf: Any, values: Any, dtype: str | None) -> Any:
    if dtype is None:
        return values
    if isinstance(values, tf.RaggedTensor):
        return values.with_flat_values(_decode(tf, values.flat_values, dtype))
    if dtype == "uint64":
        return tf.bitcast(values, tf.uint64)
    return tf.reshape(tf.io.decode_raw(values, tf.float64), [-1, *values.shape[1:]])
