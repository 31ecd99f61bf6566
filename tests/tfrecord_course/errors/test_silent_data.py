"""Each silent fault happens as its entry says, and its fix works."""

import io
import multiprocessing
import sys
import unicodedata
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image, ImageOps
from scipy.io import wavfile

from .kit import (
    Dataset,
    Fixed,
    X,
    first,
    floats,
    ints,
    model,
    parse,
    photo,
    read,
    record,
    sequence_record,
    slices,
    values,
    write,
)

NUMBERS = Dataset.range(100)


def test_silent_empty():
    assert read(tf.constant(tf.io.gfile.glob("*.tfrecord"), tf.string)) == []
    with tf.io.TFRecordWriter("open") as writer:
        writer.write(b"a")
        assert read("open") == []
    assert read("open") == [b"a"]
    assert values(NUMBERS.batch(101, drop_remainder=True)) == []


def test_silent_missing_records():
    for _ in range(3):
        write(count=1)
    assert len(read("data.tfrecord")) == 1
    data = bytearray(Path(write()).read_bytes())
    Path("cut").write_bytes(data[:60])
    assert len(read("cut")) == 2
    data[75] ^= 1
    Path("flipped").write_bytes(data)
    assert len(list(tf.data.TFRecordDataset("flipped").ignore_errors())) == 2


def test_silent_numbers():
    time = 1_710_001_801
    assert floats([time]).float_list.value != [time]
    assert ints([time]).int64_list.value == [time]
    stored = np.array([2**63 + 5], "uint64").astype("int64")
    assert stored < 0 and tf.bitcast(stored, tf.uint64).numpy().tolist() == [2**63 + 5]


def test_silent_zeros():
    assert np.array([b"a\0"])[0] == b"a"
    assert np.array([b"a\0"], object)[0] == b"a\0"


def test_silent_bytes_vary():
    a, b = record(a=ints([1])), record(b=ints([2]))
    examples = [tf.train.Example.FromString(payload) for payload in (a + b, b + a)]
    assert examples[0] == examples[1]
    assert len({example.SerializeToString(deterministic=True) for example in examples}) == 1


def test_silent_default():
    assert parse(record(mass=ints([5])), Mass=Fixed([], tf.int64, -1))["Mass"] == -1


def test_silent_lists_vanish():
    payload = sequence_record(steps=[ints([1])])
    assert not tf.train.Example.FromString(payload).features.feature
    assert "steps" in tf.train.SequenceExample.FromString(payload).feature_lists.feature_list


def test_silent_raw_dtype():
    assert tf.io.decode_raw(np.ones(2).tobytes(), tf.float32).shape == [4]
    assert tf.io.decode_raw(np.ones(2).tobytes(), tf.float64).numpy().tolist() == [1, 1]


def test_silent_step_lost():
    doubled = NUMBERS.map(lambda n: 2 * n)
    assert (values(NUMBERS)[1], values(doubled)[1]) == (1, 2)
    flip = keras.layers.RandomBrightness((0.5, 0.5))
    black = tf.zeros([2, 2, 3])
    assert np.max(flip(black, training=False)) == 0 and np.min(flip(black, training=True)) > 0


def test_silent_traced_once():
    calls = []

    def counted(n):
        calls.append(1)
        return n

    values(NUMBERS.map(counted))
    assert len(calls) == 1
    values(NUMBERS.map(lambda n: tf.numpy_function(counted, [n], tf.int64)))
    assert len(calls) == 1 + 100


def test_silent_poor_shuffle():
    assert max(first(NUMBERS.shuffle(5, seed=0).batch(10))) < 15
    assert np.ptp(first(NUMBERS.batch(10).shuffle(10, seed=0))) == 9
    assert len(set(values(NUMBERS.repeat(2).shuffle(200, seed=0).take(100)))) < 100
    frozen, fresh = NUMBERS.shuffle(100, seed=0).cache(), NUMBERS.cache().shuffle(100, seed=0)
    assert values(frozen) == values(frozen) and values(fresh) != values(fresh)


def test_silent_same_augmentation():
    assert len(set(values(NUMBERS.map(lambda _: np.random.rand())))) == 1
    tf.random.set_seed(0)
    seeded = NUMBERS.map(lambda _: tf.random.uniform([]))
    assert values(seeded) == values(seeded)
    seeds = Dataset.random(0, rerandomize_each_iteration=True).batch(2).take(5)
    fresh = seeds.map(lambda seed: tf.random.stateless_uniform([], seed))
    cached = fresh.cache()
    assert values(fresh) != values(fresh) and values(cached) == values(cached)


def test_silent_reshuffled():
    chosen = Dataset.range(1000).shuffle(1000, seed=1).take(5)
    assert values(chosen) != values(chosen)
    kept = Dataset.range(1000).shuffle(1000, seed=1, reshuffle_each_iteration=False).take(5)
    assert values(kept) == values(kept)


def test_silent_mispaired():
    apart = Dataset.zip(NUMBERS.shuffle(100, seed=1), NUMBERS.shuffle(100, seed=2))
    assert any(x != y for x, y in apart)
    assert all(x == y for x, y in Dataset.zip(NUMBERS, NUMBERS).shuffle(100))


def test_silent_pixels():
    image = tf.fill([2, 2, 3], np.uint8(51))
    late = tf.image.convert_image_dtype(tf.image.resize(image, [1, 1]), tf.float32)
    early = tf.image.resize(tf.image.convert_image_dtype(image, tf.float32), [1, 1])
    assert np.allclose(late, 51) and np.allclose(early, 0.2)
    assert np.all(tf.cast(early, tf.uint8) == 0)
    assert np.all(tf.image.convert_image_dtype(early, tf.uint8) == 51)


def test_silent_sideways():
    exif = Image.Exif()
    exif[274] = 6  # the orientation
    data = photo(exif=exif)
    assert tf.io.decode_jpeg(data).shape == [32, 48, 3]
    assert np.shape(ImageOps.exif_transpose(Image.open(io.BytesIO(data)))) == (48, 32, 3)


def test_silent_scrambled():
    image = np.arange(18, dtype="uint8").reshape(2, 3, 3)
    flat = tf.io.decode_raw(image.tobytes(), tf.uint8)
    assert not np.array_equal(tf.reshape(flat, [3, 2, 3])[1, 0], image[1, 0])
    assert np.array_equal(tf.reshape(flat, image.shape), image)


def test_silent_unreadable():
    dataset = tf.data.TFRecordDataset(write()).skip(7)
    assert "7" not in str(dataset)
    assert "value: 7" in str(tf.train.Example.FromString(first(dataset).numpy()))


def test_silent_repeated():
    assert [next(iter(NUMBERS)) for _ in range(2)] == [0, 0]
    iterator = iter(NUMBERS)
    assert [next(iterator) for _ in range(2)] == [0, 1]
    assert sorted(values(NUMBERS.shard(2, 0)) + values(NUMBERS.shard(2, 1))) == values(NUMBERS)


def test_silent_last_batch():
    assert [len(batch) for batch in NUMBERS.batch(40)] == [40, 40, 20]
    assert [len(batch) for batch in NUMBERS.batch(40, drop_remainder=True)] == [40, 40]


def test_silent_extra_axis():
    assert first(Dataset.from_tensors(X).batch(4)).shape == [1, 8, 3]
    assert first(slices(X).batch(4).batch(2)).shape == [2, 4, 3]
    assert first(slices(X).batch(4)).shape == [4, 3]
    for shape in ([1], []):
        assert parse(record(n=ints([5])), n=Fixed(shape, tf.int64))["n"].shape == shape


def test_silent_stale_cache():
    assert values(Dataset.range(2).cache("./old")) == [0, 1]
    assert values(Dataset.range(3).cache("./old")) == [0, 1]
    assert values(Dataset.range(3).cache("./new")) == [0, 1, 2]


def test_silent_runs_differ():
    def run(seed):
        tf.random.set_seed(seed)
        return values(NUMBERS.shuffle(100))

    assert run(1) == run(1) and run(None) != run(None)
    paths = [write("a"), write("b")]
    assert read(paths) == read("a") + read("b")
    assert read(paths, None, None, 2) != read(paths)


def test_silent_colours():
    pillows = np.array(Image.open(io.BytesIO(photo())), int)
    fast = np.abs(tf.io.decode_jpeg(photo()).numpy() - pillows)
    exact = np.abs(tf.io.decode_jpeg(photo(), dct_method="INTEGER_ACCURATE").numpy() - pillows)
    assert exact.mean() < fast.mean()


def test_silent_masks():
    mask = np.array([[[0], [4]]], "uint8")
    assert set(np.ravel(tf.image.resize(mask, [1, 4]))) > {0, 4}
    assert set(np.ravel(tf.image.resize(mask, [1, 4], method="nearest"))) == {0, 4}
    palette = photo("PNG", "P")
    numbers = np.array(Image.open(io.BytesIO(palette)))[..., None]
    assert not np.array_equal(tf.io.decode_png(palette, 1), numbers)
    assert np.array_equal(tf.io.decode_png(tf.io.encode_png(numbers)), numbers)
    crops = [tf.image.stateless_random_crop(numbers, [4, 4, 1], [1, 2]) for _ in range(2)]
    assert np.array_equal(*crops)
    both = np.concatenate([np.tri(8, dtype="float32")[None, ..., None]] * 2, axis=-1)
    turned = keras.layers.RandomRotation(0.3, interpolation="nearest", seed=1)(both, training=True)
    assert np.array_equal(turned[..., 0], turned[..., 1]) and set(np.unique(turned)) == {0, 1}
    assert not np.array_equal(turned, both)


def test_silent_class_numbers():
    for name in ("2", "10"):
        Path(name).mkdir()
        Path(name, "a.jpg").write_bytes(photo())
    load = keras.utils.image_dataset_from_directory
    assert load(".").class_names == ["10", "2"]
    assert load(".", class_names=["2", "10"]).class_names == ["2", "10"]


def test_silent_text_as_bytes():
    text = first(slices(["é"])).numpy()
    assert (str(text), text.decode()) == (r"b'\xc3\xa9'", "é")


def test_silent_unknown_shape():
    assert slices(X).batch(3).element_spec.shape.as_list() == [None, 3]
    assert slices(X).batch(3, drop_remainder=True).element_spec.shape == (3, 3)
    rows = slices(X).map(lambda x: tf.numpy_function(np.square, [x], tf.float32))
    assert rows.element_spec.shape.rank is None
    assert rows.map(lambda x: tf.ensure_shape(x, [3])).element_spec.shape == (3,)


def test_silent_window_targets():
    series = np.arange(5)
    windows = keras.utils.timeseries_dataset_from_array
    assert values(windows(series, series, 2).map(lambda x, y: y)) == [[0, 1, 2, 3]]
    x, y = first(windows(series[:-1], series[2:], 2))
    assert x.numpy().tolist() == [[0, 1], [1, 2], [2, 3]] and y.numpy().tolist() == [2, 3, 4]


def test_silent_reused_array():
    def rows(finish):
        row = np.zeros((1, 1), "float32")
        for n in range(3):
            row[:] = n
            yield (finish(row),)

    network = model(keras.layers.Identity(), shape=(1,))
    assert network.predict(rows(np.asarray), verbose=0)[0] != 0
    assert network.predict(rows(np.copy), verbose=0).ravel().tolist() == [0, 1, 2]


def test_silent_bit_depth():
    data = tf.io.encode_png(tf.constant([[[40_000]]], tf.uint16))
    assert tf.io.decode_png(data).numpy().item() < 256
    assert tf.io.decode_png(data, dtype=tf.uint16).numpy().item() == 40_000


def test_silent_csv_defaults():
    Path("a.csv").write_text("n\n" + "".join(f"{n}\n" for n in range(20)), encoding="utf-8")

    def numbers(**options):
        rows = tf.data.experimental.make_csv_dataset("a.csv", 5, **options).unbatch()
        return values(rows.map(lambda row: row["n"]).take(30))

    default = numbers(shuffle_seed=1)
    assert len(default) == 30 and default[:20] != list(range(20))
    assert numbers(shuffle=False, num_epochs=1) == list(range(20))


def test_silent_text_case():
    assert tf.strings.lower("ÉA").numpy().decode() == "Éa"
    assert tf.strings.lower("ÉA", encoding="utf-8").numpy().decode() == "éa"
    assert tf.strings.substr("éa", 0, 1).numpy() == "é".encode()[:1]
    assert tf.strings.substr("éa", 0, 1, unit="UTF8_CHAR").numpy().decode() == "é"


def test_silent_unknown_words():
    layer = keras.layers.TextVectorization(output_sequence_length=2)
    layer.adapt(["a cat"])
    assert layer(["the dog sleeps"]).numpy().tolist() == [[1, 1]]
    layer = keras.layers.TextVectorization()
    layer.adapt(["a cat", "the dog sleeps"])
    assert [n > 1 for n in layer(["the dog sleeps"]).numpy()[0]] == [True] * 3


def test_silent_boxes():
    def drawn(box):
        image = tf.image.draw_bounding_boxes(tf.zeros([1, 9, 9, 1]), [[box]], [[1.0]])
        return np.argwhere(image[0, :, :, 0]).max(axis=0).tolist()

    xmax, ymax = 1.0, 0.25
    assert drawn([0, 0, xmax, ymax]) == [8, 2]
    assert drawn([0, 0, ymax, xmax]) == [2, 8]


def test_silent_mixing():
    rare, usual = slices([1] * 10), slices([0] * 500)
    assert sum(values(Dataset.sample_from_datasets([rare, usual], seed=1).take(200))) == 10
    balanced = Dataset.sample_from_datasets([rare.repeat(), usual.repeat()], seed=1)
    assert 70 < sum(values(balanced.take(200))) < 130


def test_silent_short_windows():
    def windows(**options):
        return values(Dataset.range(3).window(2, shift=1, **options).flat_map(lambda w: w.batch(2)))

    assert windows() == [[0, 1], [1, 2], [2]]
    assert windows(drop_remainder=True) == [[0, 1], [1, 2]]
    pairs = slices(([1, 2], [3, 4])).window(2).flat_map(lambda *parts: Dataset.zip(parts).batch(2))
    assert [part.numpy().tolist() for part in first(pairs)] == [[1, 2], [3, 4]]
    rows = slices({"n": [1, 2]}).window(2).flat_map(lambda row: Dataset.zip(row).batch(2))
    assert first(rows)["n"].numpy().tolist() == [1, 2]


def test_silent_audio():
    wavfile.write("a.wav", 8000, np.array([16384, -32768], "int16"))
    sound, rate = tf.audio.decode_wav(tf.io.read_file("a.wav"), desired_channels=1)
    assert rate == 8000 and sound.numpy().ravel().tolist() == [0.5, -1]
    assert (wavfile.read("a.wav")[1] / 32768).tolist() == [0.5, -1]


@pytest.mark.skipif(sys.platform != "linux", reason="only there is forking the usual way")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_silent_shared_writer():
    def in_a_child(work):
        child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
        child.start()
        child.join(60)
        assert child.exitcode == 0

    def write_own():
        with tf.io.TFRecordWriter("own.tfrecord") as writer:
            writer.write(b"record")

    with tf.io.TFRecordWriter("shared.tfrecord") as shared:
        in_a_child(lambda: shared.write(b"record"))
    in_a_child(write_own)
    assert read("shared.tfrecord") == [] and read("own.tfrecord") == [b"record"]


def test_silent_new_shard():
    write("day-1")
    before = Dataset.list_files("day-*")
    write("day-2")
    assert (len(list(before)), len(list(Dataset.list_files("day-*")))) == (1, 2)


def test_silent_two_spellings():
    words = keras.layers.TextVectorization(vocabulary=["caf\u00e9"])
    texts = ["cafe\u0301", unicodedata.normalize("NFC", "cafe\u0301")]
    assert words(texts).numpy().tolist() == [[1], [2]]
