"""Each faulty pipeline gives its kind and no other, and each sound one gives none."""

import random

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from PIL import Image

from tfrecord_course import photos, records, tables
from tfrecord_course.pipelines import examine

Dataset = tf.data.Dataset
slices = Dataset.from_tensor_slices
COUNT = 240
RNG = np.random.default_rng(0)
X = RNG.random((COUNT, 4), dtype="float32")
SORTED = np.arange(COUNT) * 4 // COUNT
Y = RNG.permutation(SORTED)
IMAGES = RNG.integers(0, 256, (COUNT, 4, 4, 3), dtype="uint8")
MASKS = RNG.integers(0, 3, (COUNT, 4, 4, 1), dtype="uint8")
TOKENS = [RNG.integers(1, 999, size).tolist() for size in RNG.integers(3, 9, COUNT)]
COINS = RNG.integers(0, 2, (COUNT, 7)).astype("float32")
PAIR = tf.TensorSpec([4], tf.float32), tf.TensorSpec([], tf.int64)
FIRST, REST = slice(0, 160), slice(160, None)


def rows(part=FIRST, x=X, y=Y):
    return slices((x[part], y[part]))


def fed(dataset):
    return dataset.shuffle(COUNT).batch(16).prefetch(tf.data.AUTOTUNE)


def held(x=X, y=Y):
    return rows(REST, x, y).batch(16)


def jitter(x, y):
    return x + tf.random.normal([4], stddev=0.01), y


def with_seeds(dataset, renew=True):
    def noisy(row, seed):
        return row[0] + tf.random.stateless_normal([4], seed, stddev=0.01), row[1]

    seeds = Dataset.random(seed=1, rerandomize_each_iteration=renew).batch(2)
    return Dataset.zip(dataset, seeds).map(noisy)


def in_python(function):
    return lambda x, y: (tf.ensure_shape(tf.numpy_function(function, [x], tf.float32), [4]), y)


def generated(make):
    return Dataset.from_generator(make, output_signature=PAIR)


def split(dataset):
    return dataset.skip(60).batch(16), dataset.take(60).batch(16)


def ragged(part):
    return slices((tf.ragged.constant(TOKENS[part]), Y[part]))


def padded(dataset):
    return dataset.map(lambda x, y: (x, y)).padded_batch(16)


def sparse(part):
    return slices((tf.sparse.from_dense((X > -1)[part, :1] * np.eye(COUNT)[part]), Y[part]))


def named(part):
    return slices({"size": X[part, 0], "colour": X[part, 1:], "label": Y[part].astype(str)})


def scale(factor, shift=0.0):
    return lambda x, y: (tf.cast(x, tf.float32) * factor + shift, y)


def shuffled(values, **options):
    return slices(values).shuffle(COUNT, **options)


def flip_together(image, mask):
    both = tf.image.random_flip_left_right(tf.concat([image, mask], -1))
    return both[..., :3], both[..., 3:]


def by_hash():
    def side(x, y):
        return tf.strings.to_hash_bucket_fast(tf.strings.as_string(x[0]), 3) == 0

    everything = rows(slice(None)).shuffle(COUNT)
    return everything.filter(lambda *r: not side(*r)).batch(16), everything.filter(side).batch(16)


def one_use():
    generator = zip(X, Y, strict=True)
    return fed(generated(lambda: generator))


def self_shuffling():
    order = np.random.default_rng(0)
    return generated(lambda: ((X[i], Y[i]) for i in order.permutation(COUNT))).batch(16)


def mixup():
    def blend(one, other):
        share = tf.random.uniform([])
        labels = [tf.one_hot(row[1], 4) for row in (one, other)]
        return share * one[0] + (1 - share) * other[0], share * labels[0] + (1 - share) * labels[1]

    return Dataset.zip(rows().shuffle(COUNT), rows().shuffle(COUNT)).map(blend).batch(16), held()


def balanced():
    classes = [rows(k == SORTED, X, SORTED).shuffle(60).repeat() for k in range(4)]
    return Dataset.sample_from_datasets(classes).batch(16).take(20)


def with_layer(then=lambda dataset: dataset):
    layer = keras.layers.GaussianNoise(0.01)
    return fed(then(rows().map(lambda x, y: (layer(x, training=True), y))))


def from_index(values, part):
    return Dataset.range(len(Y[part])).map(
        lambda i: jitter(tf.gather(values[part], i), tf.gather(Y[part], i))
    )


def converted(divisor):
    def prepare(x, y):
        return tf.image.convert_image_dtype(tf.image.resize(x, [4, 4]), tf.float32) / divisor, y

    return fed(rows(x=IMAGES).map(prepare))


# fmt: off
FAULTY = {
    "leak": {
        "split after a shuffle": lambda: split(rows().shuffle(COUNT)),
        "the same, seeded and cached": lambda: tuple(
            fed(side.unbatch().cache()) for side in split(rows().shuffle(COUNT, seed=3))),
        "the same, of tiny numbers": lambda: split(slices(Y).shuffle(COUNT)),
        "the same, then augmented": lambda: split(rows().shuffle(COUNT).map(jitter)),
        "take with no skip": lambda: (fed(rows()).repeat(), rows().take(40).batch(8)),
        "overlapping dicts": lambda: (fed(named(slice(180))), named(REST).batch(16)),
        "ragged rows": lambda: (fed(ragged(slice(180))), ragged(REST).batch(7)),
        "sparse rows": lambda: (fed(sparse(slice(180))), sparse(REST).batch(7)),
        "padded to other lengths": lambda: (
            padded(ragged(slice(180)).shuffle(COUNT)), padded(ragged(REST))),
        "hidden by augmentation": lambda: (
            fed(rows(slice(180), IMAGES).map(lambda x, y: (x + tf.cast(tf.random.uniform(
                [4, 4, 3], 0, 9, tf.int32), tf.uint8), y))), held(IMAGES)),
    },
    "unmixed": {
        "small buffer": lambda: rows(y=SORTED).shuffle(8).batch(16),
        "one-hot labels": lambda: rows(y=np.eye(4)[SORTED]).shuffle(8).batch(16),
        "names": lambda: slices({"x": X, "label": SORTED.astype(str)}).shuffle(8).batch(16),
        "bare labels": lambda: slices(SORTED).shuffle(8).batch(16),
    },
    "fixed-order": {
        "no shuffle": lambda: rows().batch(16).repeat(),
        "no shuffle, with augmentation": lambda: with_seeds(rows()).batch(16),
        "batch first": lambda: rows().batch(16).shuffle(10),
        "shuffled once": lambda: shuffled((X, Y), reshuffle_each_iteration=False).batch(16),
        "cache after shuffle": lambda: rows().shuffle(COUNT).cache().map(jitter).batch(16),
        "cached batches": lambda: fed(rows()).cache().shuffle(10),
        "generator": lambda: generated(lambda: zip(X, Y, strict=True)).batch(16),
    },
    "frozen": {
        "cached seeds": lambda: fed(with_seeds(rows()).cache()),
        "cached operation": lambda: fed(rows().map(jitter).cache()),
        "cached layer": lambda: with_layer(Dataset.cache),
        "cached Python": lambda: fed(rows().map(in_python(
            lambda x: x * np.float32(random.random()))).cache()),
        "NumPy": lambda: fed(rows().map(lambda x, y: (x + np.random.randint(1, 7), y))),
        "a Generator": lambda: fed(rows().map(lambda x, y: (x * RNG.uniform(), y))),
        "Python's coin": lambda: fed(rows().map(
            lambda x, y: (x[::-1] if random.random() < 0.5 else x, y))),
        "global seed": lambda: tf.random.set_seed(0) or fed(rows().map(jitter, 2)),
        "seeds not renewed": lambda: fed(with_seeds(rows(), renew=False)).repeat(),
    },
    "mispaired": {
        "shuffled apart": lambda: tf.random.set_seed(0) or Dataset.zip(
            shuffled(X), shuffled(Y)).batch(16),
        "and then augmented": lambda: Dataset.zip(shuffled(X), slices(Y)).map(jitter).batch(16),
        "one shuffle, read twice": lambda: Dataset.zip(
            (both := shuffled((X, Y), seed=1)).map(lambda x, y: x), both.map(lambda x, y: y)),
        "masks": lambda: Dataset.zip(shuffled(IMAGES), shuffled(MASKS)).batch(16),
        "flipped apart": lambda: fed(rows(x=IMAGES, y=MASKS).map(
            lambda *pair: tuple(map(tf.image.random_flip_left_right, pair)))),
    },
    "shares": {"shuffle first": lambda: fed(rows().shuffle(COUNT).shard(2, 1))},
    "endless": {
        "repeat": lambda: (fed(rows()), held().repeat()),
        "behind a filter": lambda: (
            fed(rows()), rows(REST).repeat().filter(lambda x, y: x[0] > 0.1).batch(16)),
    },
    "empty": {
        "no files": lambda: fed(tf.data.TFRecordDataset([])).repeat(),
        "skipped": lambda: (fed(rows()), rows().skip(COUNT).batch(16)),
        "no full batch": lambda: rows().shuffle(COUNT).batch(COUNT, drop_remainder=True),
        "a generator for one use": one_use,
    },
    "lost": {"short batch": lambda: (fed(rows()), rows(REST).batch(32, drop_remainder=True))},
    "values": {
        "NaN": lambda: fed(rows().map(lambda x, y: (tf.math.log(x - 0.01), y))),
        "one set scaled": lambda: (fed(rows(x=IMAGES).map(scale(1 / 255))), held(IMAGES)),
        "one set centred": lambda: (
            fed(rows(x=IMAGES).map(scale(2 / 255, -1))), held(IMAGES).map(scale(1 / 255))),
        "one column scaled": lambda: (
            fed(named(FIRST).map(lambda r: r | {"size": r["size"] * 1000})), named(REST).batch(8)),
        "converted after resizing": lambda: converted(1),
        "sorted, then split": lambda: (fed(rows(y=SORTED)), held(y=SORTED)),
    },
}
SOUND = {
    "plain": lambda: (fed(rows()), held()),
    "endless training": lambda: (rows().shuffle(COUNT).repeat().batch(16), held()),
    "repeat first": lambda: (rows().repeat().shuffle(COUNT).batch(16), held()),
    "only full batches": lambda: rows().shuffle(COUNT).repeat().batch(50).map(
        lambda x, y: (tf.reshape(x, [50, 4]), y)),
    "repeated validation, cut off": lambda: (fed(rows()), held().repeat().take(5)),
    "shuffled validation": lambda: (fed(rows()), fed(rows(REST))),
    "one batch": lambda: rows().batch(COUNT),
    "seeded shuffle": lambda: (rows().shuffle(COUNT, seed=1).batch(16), held()),
    "split by hash": by_hash,
    "split of one order": lambda: (
        fed((once := shuffled((X, Y), reshuffle_each_iteration=False)).skip(60)),
        once.take(60).batch(16)),
    "split of a cached order": lambda: (
        fed((kept := shuffled((X, Y)).cache()).skip(60)), kept.take(60).batch(16)),
    "rows that repeat by nature": lambda: (fed(rows(x=COINS)), held(COINS)),
    "few kinds of row": lambda: (fed(rows(x=COINS[:, :2])), held(COINS[:, :2])),
    "one copy by accident": lambda: (fed(rows(slice(161))), held()),
    "equal indices into other data": lambda: (
        fed(from_index(X, FIRST)), from_index(X, REST).batch(16)),
    "sorted, fully shuffled": lambda: fed(rows(y=SORTED)),
    "a rare class": lambda: (fed(rows(y=np.arange(COUNT) < 3)), held(y=np.arange(COUNT) < 3)),
    "a rising target": lambda: (fed(rows(y=np.arange(COUNT))), held(y=np.arange(COUNT))),
    "a rising input": lambda: (fed(slices(np.arange(20.0, 900))), slices(np.arange(20.0))),
    "seeds under a global seed": lambda: tf.random.set_seed(0) or fed(with_seeds(rows().cache())),
    "global seed, shuffle first": lambda: tf.random.set_seed(0) or (
        rows().cache().shuffle(COUNT).map(jitter).batch(16)),
    "global seed, repeated": lambda: tf.random.set_seed(0) or fed(rows().map(jitter)).repeat(),
    "a fixed random projection": lambda: fed(rows().map(
        lambda x, y: (x * np.random.default_rng(3).random(4, "float32"), y))),
    "a Keras layer": with_layer,
    "NumPy for each row": lambda: fed(rows().map(in_python(
        lambda x: x * np.float32(np.random.uniform())))),
    "plain Python, cached": lambda: fed(rows().map(in_python(np.sqrt)).cache()),
    "a generator that shuffles": self_shuffling,
    "shuffled with one seed": lambda: Dataset.zip(
        shuffled(X, seed=1), shuffled(Y, seed=1)).batch(16),
    "flipped together": lambda: fed(rows(x=IMAGES, y=MASKS).map(flip_together)),
    "unpaired domains": lambda: Dataset.zip(shuffled(IMAGES), shuffled(255 - IMAGES)).batch(8),
    "noise as the target": lambda: fed(slices(X).map(lambda x: (x, tf.random.normal([2])))),
    "inputs with several labels": lambda: fed(rows(x=np.repeat(X, 2, axis=0))),
    "numbered rows": lambda: shuffled(X).enumerate().batch(16),
    "mixup": mixup,
    "balanced classes": balanced,
    "shard first": lambda: fed(rows().shard(2, 1)),
    "one seed for all workers": lambda: fed(rows().shuffle(COUNT, seed=7).shard(2, 0)),
    "parsed in batches": lambda: fed(rows().batch(64).map(scale(2)).unbatch()),
    "dicts": lambda: (fed(named(FIRST)), named(REST).batch(16)),
    "ragged": lambda: (fed(ragged(FIRST)), ragged(REST).batch(16)),
    "sparse": lambda: (fed(sparse(FIRST)), sparse(REST).batch(16)),
    "buckets": lambda: ragged(FIRST).map(lambda x, y: (x, tf.size(x))).shuffle(COUNT)
        .bucket_by_sequence_length(lambda x, y: y, [5, 7], [16] * 3),
    "windows": lambda: fed(slices(X).window(5, 1, drop_remainder=True).flat_map(
        lambda window: window.batch(5))),
    "both to 255": lambda: (fed(rows(x=IMAGES).map(scale(1))), held(IMAGES).map(scale(1))),
    "converted, then divided": lambda: converted(255),
    "a huge buffer, few rows": lambda: rows().filter(lambda x, y: y > 0).shuffle(10**9).batch(8),
}
# fmt: on


@pytest.fixture(autouse=True)
def no_global_seed():
    tf.random.set_seed(None)
    random.seed(0)
    yield
    tf.random.set_seed(0)


def kinds(train, validation=None):
    return {finding.kind for finding in examine(train, validation, seconds=3600).findings}


def kinds_of(build):
    built = build()
    return kinds(*built) if isinstance(built, tuple) else kinds(built)


@pytest.mark.parametrize(("kind", "name"), [(k, name) for k in FAULTY for name in FAULTY[k]])
def test_a_fault_is_found(kind, name):
    assert kinds_of(FAULTY[kind][name]) - {"slow"} == {kind}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_pipeline_is_clean(name):
    assert kinds_of(SOUND[name]) - {"slow"} == set()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for index in range(60):
        (folder / "ab"[index % 2]).mkdir(exist_ok=True)
        Image.fromarray(IMAGES[index]).save(folder / "ab"[index % 2] / f"{index}.png")
    return folder


def test_image_dataset_from_directory(folder):
    def subset(name, seed):
        return keras.utils.image_dataset_from_directory(
            folder, image_size=(4, 4), batch_size=8, validation_split=0.4, subset=name, seed=seed
        )

    assert kinds(subset("training", 1), subset("validation", 1)) - {"slow"} == set()
    assert kinds(subset("training", 1), subset("validation", 2)) - {"slow"} == {"leak"}


def test_records_load(folder, tmp_path):
    photos.write_photos(folder, tmp_path / "photos")
    assert kinds(records.load(tmp_path / "photos", 8, (4, 4), pairs=True, shuffle=60)) == set()
    tables.write_table(pd.DataFrame({"x": X[:, 0], "label": SORTED}), tmp_path / "table")
    assert kinds(records.load(tmp_path / "table", 16, shuffle=COUNT)) == set()
    assert kinds(records.load(tmp_path / "table", 16)) == {"fixed-order", "unmixed"}


def test_tfds(tmp_path):
    import tensorflow_datasets as tfds

    features = tfds.features.FeaturesDict(
        {"x": tfds.features.Tensor(shape=[4], dtype=np.float32), "label": np.int64}
    )
    with tf.io.TFRecordWriter(str(tmp_path / "made-train.tfrecord-00000-of-00001")) as writer:
        for x, y in zip(X, Y, strict=True):
            writer.write(features.serialize_example({"x": x, "label": y}))
    split = tfds.core.SplitInfo("train", [COUNT], num_bytes=0)
    tfds.folder_dataset.write_metadata(
        data_dir=tmp_path, features=features, split_infos=[split], check_data=False
    )
    load = tfds.builder_from_directory(tmp_path).as_dataset
    train = fed(load("train[:70%]", shuffle_files=True))
    assert kinds(train, load("train[70%:]").batch(16)) == set()
    assert kinds(train, load("train[50%:]").batch(16)) == {"leak"}
