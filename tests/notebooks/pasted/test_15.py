"""Lesson 15's code on other data, and what it says that no cell of it shows."""

import importlib.util
import io
import os
import re
import struct
import subprocess
import sys
import tarfile
from collections.abc import Sequence

import grain
import keras
import nbformat
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

from tfrecord_course.lessons import course, exercises

PAYLOADS = [b"payload %03d;" % number * 20 for number in range(50)]
SOURCES = [cell.source for cell in nbformat.read(course.select(["15"])[0], as_version=4).cells]


def write(path, payloads, compression=""):
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for payload in payloads:
            writer.write(payload)
    return str(path)


@pytest.fixture
def record_file(paste):
    return paste("15", "find_offsets", "read_at", "RecordFile", os=os, struct=struct).RecordFile


@pytest.mark.parametrize("payloads", [[], [b""], [b"a", b"", bytes(70_001), b"z\0"]], ids=len)
def test_a_record_file_gives_every_payload(payloads, record_file, tmp_path):
    source = record_file(write(tmp_path / "file", payloads))
    assert len(source) == len(payloads) and list(source) == payloads


@pytest.mark.parametrize("compression", ["GZIP", "ZLIB"])
@pytest.mark.parametrize("size", [1, 700_000])  # GZIP's first bytes read as a length of 559,903
def test_a_compressed_file_is_refused(compression, size, record_file, tmp_path):
    path = write(tmp_path / "file", [np.random.default_rng(0).bytes(size)], compression)
    with pytest.raises(ValueError, match="file is compressed"):
        record_file(path)


def test_a_file_cut_inside_any_frame_is_refused(record_file, tmp_path):
    path = write(tmp_path / "file", [b"one", b"two"])
    for size in range(37, 19, -1):
        os.truncate(path, size)
        with pytest.raises(ValueError, match="cut short"):
            record_file(path)


def test_tensorflow_does_not_notice_a_cut_inside_a_header(tmp_path):
    path = write(tmp_path / "file", [b"one", b"two"])
    os.truncate(path, 19 + 5)
    assert list(tf.data.TFRecordDataset(path).as_numpy_iterator()) == [b"one"]


def test_grain_gives_each_epoch_a_new_order_and_reads_only_500_records_ahead(paste):
    read = []

    def id_of(number):
        read.append(number)
        return number

    batches = paste("15", "training_batches", grain=grain, Sequence=Sequence, id_of=id_of)
    found = list(batches.training_batches(list(range(11)), 2))
    first, second = np.concatenate(found).reshape(2, 11).tolist()
    assert [len(batch) for batch in found] == [4] * 5 + [2]
    assert first != second and sorted(first) == sorted(second) == list(range(11))

    reader, restarted = (iter(batches.training_batches(range(50_000), 1)) for _ in range(2))
    read.clear()
    next(reader)
    state, following = reader.get_state(), next(reader)
    reader.close()
    assert len(read) <= 500 + 8
    restarted.set_state(state)
    assert next(restarted).tolist() == following.tolist()
    restarted.close()


def test_the_solution_for_any_step_never_builds_the_whole_order():
    numbers = exercises.find("15.3").solution(10**11, 10**12, 7)
    assert len(set(numbers)) == 7 and max(numbers) > 10**9


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="PyTorch is no dependency")
def test_the_pytorch_script_runs_as_pasted_without_tensorflow(tmp_path):
    def encode(number):
        example = tf.train.Example()
        png = tf.io.encode_png(np.full([5, 7, 3], number % 256, np.uint8)).numpy()
        example.features.feature["image"].bytes_list.value.append(png)
        example.features.feature["label"].int64_list.value.append(number)
        return example.SerializeToString()

    write(tmp_path / "digits.tfrecord", map(encode, range(600)))
    [script] = re.findall(r"(?s)```python\n(.*?)```", "".join(SOURCES))
    proof = """\
    images, labels = map(torch.cat, zip(*loader))
    assert sorted(labels.tolist()) == list(range(600)) != labels.tolist()
    assert (images[:, 0, 0, 0] == labels % 256).all()
    assert next(iter(loader))[1].tolist() != labels[:256].tolist()
"""
    (tmp_path / "script.py").write_text(script + proof)
    (tmp_path / "tensorflow.py").write_text("raise ImportError('There is no TensorFlow here.')")
    run = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    assert re.findall(rb"Size\(\[(\d+), 5, 7, 3", run.stdout) == [b"256", b"256", b"88"]


@pytest.mark.parametrize(("num_bytes", "cached"), [(0, False), (1000, True)])
def test_tfds_caches_by_the_size_that_it_is_told(num_bytes, cached, tmp_path):
    import tensorflow_datasets as tfds

    def store(number):
        example = tf.train.Example()
        example.features.feature["id"].int64_list.value.append(number)
        write(tmp_path / "one-test.tfrecord-00000-of-00001", [example.SerializeToString()])

    store(1)
    tfds.folder_dataset.write_metadata(
        data_dir=tmp_path,
        features=tfds.features.FeaturesDict({"id": np.int64}),
        split_infos=[tfds.core.SplitInfo("test", [1], num_bytes=num_bytes)],
        check_data=False,
    )
    dataset = tfds.builder_from_directory(tmp_path).as_dataset(split="test")
    assert [row["id"] for row in dataset] == [1]
    store(2)
    assert [row["id"] for row in dataset] == [1 if cached else 2]


def test_an_unseeded_shuffle_resumes_only_the_current_epoch(tmp_path):
    first, second = (iter(tf.data.Dataset.range(30).shuffle(30).repeat(2)) for _ in range(2))
    next(first)
    tf.train.Checkpoint(data=second).read(tf.train.Checkpoint(data=first).write(tmp_path / "at"))
    unbroken, resumed = list(map(int, first)), list(map(int, second))
    assert unbroken[:29] == resumed[:29] and unbroken[29:] != resumed[29:]


def test_a_cache_goes_into_the_checkpoint(tmp_path):
    def checkpoint_bytes(dataset, name):
        iterator = iter(dataset.map(tf.size).repeat())  # so that what is read ahead is small
        for _ in range(25):
            next(iterator)
        tf.train.Checkpoint(data=iterator).write(tmp_path / name)
        return sum(file.stat().st_size for file in tmp_path.glob(f"{name}.*"))

    options = tf.data.Options()
    options.experimental_optimization.apply_default_optimizations = False
    noise = tf.data.Dataset.range(20).map(lambda n: tf.random.stateless_uniform([2500], [n, 0]))
    noise = noise.with_options(options)
    assert checkpoint_bytes(noise, "plain") < 100_000 < checkpoint_bytes(noise.cache(), "cached")


def test_a_random_keras_layer_cannot_be_saved(tmp_path):
    flip = keras.layers.RandomFlip(seed=0)
    iterator = iter(tf.data.Dataset.from_tensors(tf.zeros([2, 2, 1])).map(flip))
    with pytest.raises(tf.errors.FailedPreconditionError, match="is stateful"):
        tf.train.Checkpoint(data=iterator).write(tmp_path / "at")


def test_a_resumed_loop_ends_with_the_weights_of_an_unbroken_one(paste, tmp_path):
    resumable = paste("15", "resumable").resumable
    rows = tuple(np.random.default_rng(0).normal(size=(2, 11, 3)).astype(np.float32))

    def start(folder, seed, crash_at=None):
        keras.utils.set_random_seed(seed)
        layers = [keras.layers.Dropout(0.3), keras.layers.Dense(3)]
        model = keras.Sequential([keras.Input([3]), *layers])
        model.compile("adam", "mse")
        real_step = model.train_on_batch

        def step(*batch):
            if int(model.optimizer.iterations) == crash_at:
                raise ConnectionError
            real_step(*batch)

        model.train_on_batch = step
        keras.utils.set_random_seed(0)
        batches = tf.data.Dataset.from_tensor_slices(rows).shuffle(11, seed=0).batch(4).repeat(3)
        resumable(model, batches, str(tmp_path / folder), every=2)
        return model

    unbroken = start("unbroken", seed=0)
    with pytest.raises(ConnectionError):
        start("broken", seed=0, crash_at=5)
    resumed = start("broken", seed=1)
    assert int(resumed.optimizer.iterations) == 9
    for got, expected in zip(resumed.get_weights(), unbroken.get_weights(), strict=True):
        np.testing.assert_allclose(got, expected, atol=1e-6)


def test_it_says_why_it_leaves_out_array_record_on_windows(capsys):
    [cell] = [source for source in SOURCES if "ArrayRecordWriter" in source]
    exec(cell, {"sys": type("Windows", (), {"platform": "win32"})})
    assert "no current build for Windows" in capsys.readouterr().out


def changed(data):
    assert b"payload 007" in data
    return data.replace(b"payload 007", b"pAyload 007", 1)


def test_array_record_notices_a_changed_byte_and_a_lost_end(tmp_path):
    module = pytest.importorskip("array_record.python.array_record_module")
    path = tmp_path / "file"
    writer = module.ArrayRecordWriter(str(path), "group_size:1,uncompressed")
    for payload in PAYLOADS:
        writer.write(payload)
    writer.close()
    whole = path.read_bytes()
    assert module.ArrayRecordReader(str(path)).read([7]) == [PAYLOADS[7]]
    for damaged in (changed(whole), whole[:-100]):
        path.write_bytes(damaged)
        with pytest.raises(RuntimeError, match="Corrupted"):
            module.ArrayRecordReader(str(path)).read([7])


@pytest.mark.parametrize("checksums", [False, True])
def test_parquet_notices_a_lost_end_and_only_with_checksums_a_changed_byte(checksums):
    file, table = io.BytesIO(), pa.table({"payload": PAYLOADS})
    pq.write_table(table, file, compression="none", write_page_checksum=checksums)

    def read(data):
        return pq.read_table(io.BytesIO(data), page_checksum_verification=True, use_threads=False)

    with pytest.raises(pa.ArrowInvalid):
        read(file.getvalue()[:-100])
    if checksums:
        with pytest.raises(OSError, match="CRC"):
            read(changed(file.getvalue()))
    else:
        assert read(changed(file.getvalue())) != table


def test_tar_notices_neither_a_changed_byte_nor_an_end_lost_between_files():
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for number, payload in enumerate(PAYLOADS):
            member = tarfile.TarInfo(str(number))
            member.size = len(payload)
            archive.addfile(member, io.BytesIO(payload))
    with tarfile.open(fileobj=io.BytesIO(changed(file.getvalue())[: 10 * 1024])) as archive:
        found = [archive.extractfile(member).read() for member in archive]
    assert len(found) == 10 and found[7] != PAYLOADS[7]
