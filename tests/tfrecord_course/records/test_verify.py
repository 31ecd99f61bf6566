"""Record files are written here by TensorFlow, so that our reader is not its own witness."""

import gzip
import struct
import sys
import tracemalloc
import zlib

import pytest
import tensorflow as tf
from google_crc32c import value as crc32c
from hypothesis import given, settings
from hypothesis import strategies as st

from tfrecord_course import records

PAYLOADS = [b"first", b"", b"x" * 300, b"last"]
OFFSETS = [0, 21, 37, 353, 373]


def write(path, payloads=PAYLOADS, compression=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for payload in payloads:
            writer.write(payload)
    return path


def error_of(source, **options):
    with pytest.raises(records.RecordError) as caught:
        records.verify(source, **options)
    return caught.value


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(sizes=st.lists(st.integers(0, 50) | st.integers(250_000, 600_000), min_size=1, max_size=6))
def test_counts_and_compression_come_from_the_bytes(tmp_path_factory, compression, sizes):
    path = write(tmp_path_factory.mktemp("r") / "a.gz", [b"z" * n for n in sizes], compression)
    assert records.verify(path) == len(sizes)
    assert records.describe(path).compression == compression


@pytest.mark.parametrize("length", [0x8B1F, 0x088B1F, 0x9C78])
def test_a_length_that_looks_like_a_compression_signature(tmp_path, length):
    assert records.describe(write(tmp_path / "a", [b"x" * length])).compression == ""


def test_every_changed_byte_is_located(tmp_path):
    path = write(tmp_path / "a.tfrecord")
    sound = path.read_bytes()
    for position in range(len(sound)):
        path.write_bytes(sound[:position] + bytes([sound[position] ^ 4]) + sound[position + 1 :])
        error = error_of(path)
        record = sum(offset <= position for offset in OFFSETS) - 1
        assert (error.path, error.record, error.offset) == (path, record, OFFSETS[record])
        assert f"a.tfrecord, record {record}, offset {OFFSETS[record]}: " in str(error)


def test_damage_far_into_a_file_is_located(tmp_path):
    path = write(tmp_path / "a", [b"x" * 984] * 1000)
    data = bytearray(path.read_bytes())
    data[777_500] ^= 1
    path.write_bytes(data)
    error = error_of(path)
    assert (error.record, error.offset) == (777, 777_000)


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_every_cut_that_can_be_seen_is_seen(tmp_path, compression):
    path = write(tmp_path / "a", compression=compression)
    sound = path.read_bytes()
    for size in range(1, len(sound)):
        path.write_bytes(sound[:size])
        if not compression and size in OFFSETS:
            assert records.verify(path) == OFFSETS.index(size)
        else:
            assert "cut short" in str(error_of(path))


def test_joined_gzip_is_whole_and_joined_zlib_is_not(tmp_path):
    plain = write(tmp_path / "a").read_bytes()
    (tmp_path / "g").write_bytes(gzip.compress(plain) * 2)
    (tmp_path / "z").write_bytes(zlib.compress(plain) * 2)
    assert records.verify(tmp_path / "g") == 8
    assert "joined" in str(error_of(tmp_path / "z"))


def test_a_wrong_gzip_checksum(tmp_path):
    data = bytearray(gzip.compress(write(tmp_path / "a").read_bytes()))
    data[-6] ^= 1
    (tmp_path / "g").write_bytes(data)
    assert "GZIP stream is damaged" in str(error_of(tmp_path / "g"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"name,age\nAda,36\n", "CSV"),
        (b"a,b\n1,2\n", "CSV"),
        (b"80,90\n1,2\n3,4\n5,6\n", "CSV"),  # "80" is also a ZLIB header
        ("name,age\nAda,36\n".encode("utf-16"), "CSV"),
        (gzip.compress(b"name,age\nAda,36\n", mtime=0), "CSV"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "git lfs pull"),
        (b"<!DOCTYPE html><p>Not found", "web page"),
        (b"PK\x03\x04" + bytes(30), "zip"),
    ],
    ids=range(8),
)
def test_other_files_are_named(tmp_path, content, cause):
    (tmp_path / "a.tfrecord").write_bytes(content)
    assert cause in str(error_of(tmp_path / "a.tfrecord"))


def test_sources_that_hold_nothing(tmp_path):
    assert "no such file" in str(error_of(tmp_path / "absent.tfrecord"))
    assert "no file matches" in str(error_of(tmp_path / "*.tfrecord"))
    assert "holds no record files" in str(error_of(tmp_path))
    assert "list of files is empty" in str(error_of([]))
    assert "not a local path" in str(error_of("gs://bucket/a.tfrecord"))


@pytest.mark.parametrize(("length", "cause"), [(2**40, "over the limit"), (2**29, "cut short")])
def test_a_claimed_length_is_never_allocated(tmp_path, length, cause):
    packed = struct.pack("<Q", length)
    crc = crc32c(packed)
    masked = (((crc >> 15) | (crc << 17)) + 0xA282EAD8) & 0xFFFFFFFF
    (tmp_path / "a").write_bytes(packed + struct.pack("<I", masked) + bytes(100))
    tracemalloc.start()
    error = error_of(tmp_path / "a")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert cause in str(error)
    assert peak < 5_000_000


def test_the_limit_is_an_option(tmp_path):
    path = write(tmp_path / "a")
    assert records.verify(path, max_record_bytes=300) == 4
    assert error_of(path, max_record_bytes=299).record == 2


@pytest.mark.filterwarnings("error")
def test_files_folders_globs_and_lists(tmp_path):
    first, second = (write(tmp_path / "run[1]" / f"part-{i}") for i in range(2))
    write(tmp_path / "run1" / "part-0", [b"decoy"])
    folder = first.parent
    for name in ("_SUCCESS", "dataset_info.json", "part-0.idx", ".part-0.crc"):
        (folder / name).write_text("not records")
    (folder / "manifest.json").write_text('{"written_by": "another program"}')
    for source in (folder, str(folder), folder / "part-*", [first, str(second), first]):
        assert records.verify(source) == 8
    assert records.verify(tmp_path) == 9
    second.write_bytes(b"\xff" * 40)
    assert error_of(folder).path == second


@pytest.mark.parametrize("names", [("train.bin", "val.bin"), ("train", "val"), ("a.dat", "b.gz")])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: bytes(12) + data[12:],
        lambda data: b"text over the header" + data[20:],
        lambda data: data[:5],
        lambda data: b"",
        lambda data: gzip.compress(data)[:10] + b"\xff" * 20,
        lambda data: b"version https://git-lfs.github.com/spec/v1\n",
    ],
    ids=["zeroed", "overwritten", "cut", "empty", "gzip", "pointer"],
)
def test_a_file_that_may_be_a_damaged_shard_is_an_error(tmp_path, names, damage):
    sound, other = write(tmp_path / names[0]), tmp_path / names[1]
    other.write_bytes(damage(sound.read_bytes()))
    for source in (tmp_path, tmp_path / "*"):
        error = error_of(source)
        assert (error.path, "damaged shard" in str(error)) == (other, True)
    assert records.verify(tmp_path / f"{sound.name[0]}*") == 4
    sound.unlink()
    assert other.name in str(error_of(tmp_path))


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
def test_links_are_followed_and_no_file_is_read_twice(tmp_path, monkeypatch):
    path, folder = write(tmp_path / "d/a/x.tfrecord"), tmp_path / "d"
    write(tmp_path / "elsewhere/y.tfrecord")
    write(tmp_path / "not asked for.tfrecord")
    for name, target in {"b": "../elsewhere", "latest": "a", "a/loop": "..", "up": ".."}.items():
        (folder / name).symlink_to(target)
    assert records.verify(folder) == 8
    monkeypatch.chdir(folder)
    assert records.verify([path, "a/x.tfrecord", "a/../a", "latest/x*"]) == 4
    (folder / "unmounted").symlink_to("../gone")
    assert "unmounted: this is a broken link" in str(error_of(folder))


@pytest.mark.parametrize("work", ["_temporary/0", "_staging", "beam-temp-part-9f"])
def test_unfinished_work_is_not_counted_unless_it_is_named(tmp_path, work):
    write(tmp_path / "part-0")
    write(tmp_path / work / "part-1")
    for source in (tmp_path, tmp_path / "*", tmp_path / "**/part-*"):
        found = records.describe(source)
        assert (found.records, "unfinished work" in found.notes[0]) == (4, True)
    assert records.verify(tmp_path / work) == records.verify(tmp_path / work / "*") == 4


def test_records_below_a_manifest_must_be_asked_for(shards):
    more = write(shards[0].parent / "more/a.tfrecord")
    assert error_of(shards[0].parent).path == more
    assert records.verify(shards[0].parent / "*.tfrecord") == 30
    assert records.verify(shards[0].parent / "**/*.tfrecord") == 34


@pytest.mark.parametrize("name", ["a-{:05}-of-00003", "a.tfrecord-{0}-of-3-8{0}f.gz"])
@pytest.mark.parametrize("first", [0, 1])
def test_an_incomplete_series_is_a_fault(tmp_path, name, first):
    one, lost, last = (write(tmp_path / "d" / name.format(first + n)) for n in range(3))
    write(tmp_path / "other" / lost.name)
    assert records.verify(one.parent) == 12
    assert "and 2 of them were read" in records.describe([one, last]).notes[0]
    lost.unlink()
    lost.with_name(f"{lost.name}.txt").write_text("an index")
    for source in (one.parent, one.parent / "a*", [one, last]):
        for call in (records.verify, records.describe, records.read, records.index):
            with pytest.raises(records.RecordError, match=f"missing is 0*{first + 1}.*partial="):
                call(source)
        assert records.verify(source, partial=True) == 8
    assert records.verify(one) == 4


def test_reading_never_mixes_two_versions_of_a_folder(shards):
    payloads = records.read(shards[0].parent)
    assert next(payloads) == b"0000"
    records.write_shards([b"news"] * 30, shards[0].parent, shard_bytes=200)
    with pytest.raises(records.RecordError, match="written again"):
        for payload in payloads:
            assert payload != b"news"


@pytest.fixture
def shards(tmp_path):
    return records.write_shards([b"%04d" % i for i in range(30)], tmp_path / "out", shard_bytes=200)


def test_the_manifest_reveals_a_lost_shard(shards):
    shards[1].unlink()
    for source in (shards[0].parent, shards[0].parent / "*.tfrecord", shards):
        assert "missing" in str(error_of(source))
    assert records.verify(shards[0]) == 10
    assert records.verify(shards[0].parent, partial=True) == 20


def test_the_manifest_reveals_a_cut_at_a_boundary(shards):
    shards[1].write_bytes(shards[1].read_bytes()[:60])
    for source in (shards[1], shards[1].parent):
        error = error_of(source)
        assert (error.record, error.offset, "boundary" in str(error)) == (3, 60, True)


def test_the_manifest_reveals_a_swapped_or_extra_shard(shards):
    shards[1].write_bytes(shards[0].read_bytes())
    assert "checksum" in str(error_of(shards[0].parent))
    write(shards[0].with_name("extra.tfrecord"))
    assert "does not list" in str(error_of(shards[0].parent))


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: text.replace('"version": 1', '"version": 2'), "Upgrade"),
        (lambda text: text[:90], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: text.replace("sha256", "sum"), "damaged"),
        (lambda text: text.replace('"part-', '"../part-'), "damaged"),
    ],
)
def test_a_manifest_that_cannot_be_used(shards, edit, cause):
    manifest = shards[0].with_name("manifest.json")
    manifest.write_text(edit(manifest.read_text()))
    assert cause in str(error_of(manifest.parent))
