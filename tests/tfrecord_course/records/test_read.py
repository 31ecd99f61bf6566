"""records.read and records.index, on files that TensorFlow wrote."""

import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from tfrecord_course import records

PAYLOADS = [b"first", b"", b"x" * 40, b"last"]
OFFSETS = [0, 21, 37, 93, 113]


def write(path, payloads=PAYLOADS, compression=""):
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for payload in payloads:
            writer.write(payload)
    return path


def indexed(source, **options):
    return iter(records.index(source, **options))


def until_fault(reader, source, **options):
    seen = []
    with pytest.raises(records.RecordError) as caught:
        for payload in reader(source, **options):
            seen.append(payload)
    return seen, caught.value


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(shards=st.lists(st.lists(st.binary() | st.just(b"z" * 300_000), max_size=4), min_size=1))
def test_both_give_every_payload_in_order(tmp_path_factory, shards):
    folder = tmp_path_factory.mktemp("r")
    for number, payloads in enumerate(shards):
        write(folder / f"{number:03}.tfrecord", payloads)
    expected = sum(shards, [])
    index = records.index(folder)
    assert list(records.read(folder)) == expected
    assert len(index) == len(expected)
    assert [index[i] for i in range(-len(index), len(index))] == expected * 2


@pytest.mark.parametrize("compression", ["GZIP", "ZLIB"])
def test_a_compressed_shard_is_read_but_not_indexed_and_the_advice_works(tmp_path, compression):
    files = [write(tmp_path / "a"), write(tmp_path / "b", compression=compression)]
    assert list(records.read(files)) == PAYLOADS * 2
    with pytest.raises(
        records.RecordError, match=f"b: this shard is compressed with {compression}"
    ):
        records.index(files)
    records.write_shards(records.read(files), tmp_path / "plain")
    assert list(records.index(tmp_path / "plain")) == PAYLOADS * 2


@pytest.mark.parametrize("reader", [records.read, indexed])
def test_no_changed_byte_gets_through(tmp_path, reader):
    path = write(tmp_path / "a")
    sound = path.read_bytes()
    for position in range(len(sound)):
        path.write_bytes(sound[:position] + bytes([sound[position] ^ 4]) + sound[position + 1 :])
        record = sum(offset <= position for offset in OFFSETS) - 1
        seen, error = until_fault(reader, path)
        assert (error.path, error.record, error.offset) == (path, record, OFFSETS[record])
        refused_at_once = reader is indexed and position < OFFSETS[record] + 12
        assert seen == ([] if refused_at_once else PAYLOADS[:record])


@pytest.mark.parametrize("reader", [records.read, indexed])
def test_with_a_manifest_no_cut_gets_through(tmp_path, reader):
    (path,) = records.write_shards(PAYLOADS, tmp_path / "out")
    sound = path.read_bytes()
    for size in range(len(sound)):
        path.write_bytes(sound[:size])
        assert "cut" in str(until_fault(reader, path.parent)[1]).partition(": ")[2]
    path.unlink()
    assert "it is missing" in str(until_fault(reader, path.parent)[1])


@pytest.mark.parametrize("reader", [records.read, indexed])
def test_wrong_sources_are_named(tmp_path, reader):
    with pytest.raises(records.RecordError, match="no such file"):
        reader(tmp_path / "absent")
    (tmp_path / "a.csv").write_text("name,mass\nAda,3750\n")
    assert "this is text" in str(until_fault(reader, tmp_path / "a.csv")[1])
    _, error = until_fault(reader, write(tmp_path / "a"), max_record_bytes=39)
    assert (error.record, "over the limit" in str(error)) == (2, True)


def test_numbers_that_an_index_takes_and_refuses(tmp_path):
    index = records.index(write(tmp_path / "a"))
    assert index[np.uint8(3)] == index[np.int64(-1)] == b"last"
    for number in (4, -5):
        with pytest.raises(IndexError, match=f"no record {number} among 4"):
            index[number]
    with pytest.raises(TypeError, match="integer"):
        index[1.0]


def test_an_index_never_gives_another_files_record(tmp_path):
    records.write_shards([b"old"], tmp_path / "out")
    index = records.index(tmp_path / "out")
    records.write_shards([b"new"], tmp_path / "out")
    with pytest.raises(records.RecordError, match="changed since it was indexed"):
        index[0]


def test_an_index_is_pickled_moved_and_shared_by_threads(tmp_path, monkeypatch):
    payloads = [b"%d" % number for number in range(2000)]
    monkeypatch.chdir(tmp_path)
    index = records.index(write("a", payloads))
    monkeypatch.chdir(tmp_path.parent)
    copy = pickle.loads(pickle.dumps(index))
    assert repr(copy) == repr(index)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(copy.__getitem__, range(2000))) == payloads


FORKED = """
import os, sys
from tfrecord_course import records
index, expected = records.index(sys.argv[1]), list(records.read(sys.argv[1]))
assert index[0] == b"0" and "tensorflow" not in sys.modules
child = os.fork()
assert list(index) == expected
assert not child or os.waitpid(child, 0)[1] == 0
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
def test_both_sides_of_a_fork_use_one_index_without_tensorflow(tmp_path):
    path = write(tmp_path / "a", [b"%d" % number for number in range(5000)])
    subprocess.run([sys.executable, "-c", FORKED, path], check=True)


def test_neither_holds_the_payloads(tmp_path):
    path = write(tmp_path / "a", [bytes(10_000)] * 4000)
    tracemalloc.start()
    sizes = [sum(map(len, reader(path))) for reader in (records.read, records.index)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sizes == [40_000_000] * 2
    assert peak < 4_000_000
