import errno
import hashlib
import json
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
import tensorflow as tf

from tfrecord_course import records
from tfrecord_course.records import staging

EARLIER = [b"earlier"] * 3


def read(files, compression=""):
    return list(tf.data.TFRecordDataset(list(map(str, files)), compression).as_numpy_iterator())


def lock_of(out):
    return out.with_name(f".{out.name}.tfrecord-course-lock")


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def out(tmp_path):
    records.write_shards(EARLIER, tmp_path / "run[1] é")
    return tmp_path / "run[1] é"


def run(code, out):
    header = "import os, sys, pathlib\nfrom tfrecord_course import records\nout = sys.argv[1]\n"
    return subprocess.run(
        [sys.executable, "-c", header + code, out], capture_output=True, text=True
    )


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_tensorflow_reads_what_was_written(tmp_path, compression):
    payloads = [b"", b"\0", b"y" * 9000, *(b"%d" % i for i in range(2000))]
    files = records.write_shards(
        iter(payloads), tmp_path / "o", compression=compression, shard_bytes=8000
    )
    assert read(files, compression) == payloads
    manifest = json.loads((tmp_path / "o" / "manifest.json").read_text())
    assert [s["name"] for s in manifest["shards"]] == [
        f"part-0000{i}-of-00007.tfrecord" for i in range(7)
    ]
    for shard, path in zip(manifest["shards"], files, strict=True):
        assert shard["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
        assert shard["bytes"] <= 8000 or shard["records"] == 1
    assert records.verify(tmp_path / "o") == manifest["records"] == len(payloads)


def test_a_second_write_replaces_the_first_and_may_read_it(out):
    def doubled():
        yield from (payload * 2 for payload in read(out.glob("*.tfrecord")))

    (out / ".DS_Store").touch()
    files = records.write_shards(doubled(), out, shard_bytes=1)
    assert read(files) == [b"earlierearlier"] * 3
    assert sorted(out.iterdir()) == [out / "manifest.json", *files]
    assert set(out.parent.iterdir()) == {out, lock_of(out)}


@pytest.mark.parametrize("name", ["notes.txt", "manifest.json", "a-00000-of-00001.tfrecord"])
def test_a_folder_that_we_did_not_write_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text('{"shards": []}')
    before = snapshot(tmp_path)
    with pytest.raises(FileExistsError, match=f"holds {name}"):
        records.write_shards(EARLIER, tmp_path)
    with pytest.raises(FileExistsError, match="is a file"):
        records.write_shards(EARLIER, tmp_path / name)
    assert snapshot(tmp_path) == before


def test_a_file_that_arrives_during_the_write_is_safe(out):
    def payloads():
        (out / "notes.txt").write_text("mine")
        yield b"new"

    with pytest.raises(FileExistsError, match="notes.txt"):
        records.write_shards(payloads(), out)
    assert (out / "notes.txt").read_text() == "mine"
    assert records.verify(out) == 3


def test_the_working_folder_is_not_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FileExistsError, match="working folder"):
        records.write_shards(EARLIER, ".")


def test_nothing_may_be_written_but_not_over_something(out, tmp_path):
    assert records.verify(records.write_shards([], tmp_path / "empty")) == 0
    with pytest.raises(ValueError, match="no records"):
        records.write_shards(iter([]), out)
    assert records.verify(out) == 3


def test_bad_arguments(out):
    with pytest.raises(TypeError, match="Record 1 is of type str"):
        records.write_shards([b"a", "b"], out)
    with pytest.raises(ValueError, match="compression must be"):
        records.write_shards(EARLIER, out, compression="gzip")
    with pytest.raises(records.RecordError, match="parser_source"):
        records.load(out, 4)


def test_two_writes_at_once(out):
    def payloads():
        yield b"first"
        with pytest.raises(FileExistsError, match="under way"):
            records.write_shards([b"second"], out)

    assert read(records.write_shards(payloads(), out)) == [b"first"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not delete an open file")
def test_a_writer_that_opened_the_lock_during_one_write_keeps_the_next_out(out):
    import fcntl

    with lock_of(out).open() as second:
        records.write_shards([b"first"], out)
        fcntl.flock(second, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with pytest.raises(FileExistsError, match="under way"):
            records.write_shards([b"third"], out)
    assert read(out.glob("*.tfrecord")) == [b"first"]


def test_checkpoints_and_hidden_files_are_carried_over_but_other_folders_refused(out):
    (out / ".ipynb_checkpoints").mkdir()
    mine = [out / ".ipynb_checkpoints" / "notes-checkpoint.ipynb", out / ".gitignore"]
    for path in mine:
        path.write_text("mine")
    assert read(records.write_shards([b"new"], out)) == [b"new"]
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    (out / ".git").mkdir()
    with pytest.raises(FileExistsError, match="holds .git,"):
        records.write_shards(EARLIER, out)


def test_an_interrupt_changes_nothing(out):
    def payloads():
        yield from [b"x" * 100_000] * 10
        raise KeyboardInterrupt

    before = snapshot(out.parent)
    with pytest.raises(KeyboardInterrupt):
        records.write_shards(payloads(), out, shard_bytes=200_000)
    assert snapshot(out.parent) == before


@pytest.mark.parametrize(("function", "calls"), [("fsync", 3), ("rename", 4)])
def test_a_full_disk_at_any_step_changes_nothing(out, monkeypatch, function, calls):
    before, real = snapshot(out.parent), getattr(os, function)
    for failing in range(calls):
        count = iter(range(100))

        def flaky(*arguments, count=count, failing=failing):
            if next(count) == failing:
                raise OSError(errno.ENOSPC, "No space left on device")
            return real(*arguments)

        monkeypatch.setattr(os, function, flaky)
        with pytest.raises(OSError, match="earlier output is intact"):
            records.write_shards([b"a", b"b"], out, shard_bytes=1)
        assert snapshot(out.parent) == before


@pytest.mark.parametrize("held", ["new", "run[1] é"])
def test_a_folder_that_a_scanner_holds_is_waited_for_and_then_kept(out, monkeypatch, held):
    real, refusals = os.rename, [1, 1]

    def rename(old, new):
        if Path(old).name == held and refusals and refusals.pop():
            raise PermissionError("Access is denied")
        real(old, new)

    monkeypatch.setattr(os, "rename", rename)
    monkeypatch.setattr(staging, "_WAITS", (0, 0))
    assert read(records.write_shards([b"second"], out)) == [b"second"]
    refusals += [1, 1, 1]
    kept = out.with_name(f".{out.name}.tfrecord-course-partial") / "new"
    with pytest.raises(PermissionError) as caught:
        records.write_shards([b"third"], out)
    assert f"whole, in {kept}" in caught.value.__notes__[0]
    assert [*records.read(out), *records.read(kept)] == [b"second", b"third"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on file size to set")
def test_a_write_that_the_system_refuses_changes_nothing(out):
    before = snapshot(out.parent)
    limit = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))\n"
    assert (
        "File too large" in run(limit + "records.write_shards([b'x' * 999] * 99, out)", out).stderr
    )
    assert snapshot(out.parent) == before


KILL_WHILE_WRITING = """
def payloads():
    yield from [b'x' * 100_000] * 10
    os._exit(9)
records.write_shards(payloads(), out, shard_bytes=200_000)
"""
KILL_AT_RENAME = """
real, count = os.rename, iter(range(9))
os.rename = lambda *paths: os._exit(9) if next(count) == {} else real(*paths)
records.write_shards([b'a', b'b'], out, shard_bytes=1)
"""


@pytest.mark.parametrize(
    "code", [KILL_WHILE_WRITING, *map(KILL_AT_RENAME.format, [0, 1])], ids=["writing", "0", "1"]
)
def test_a_kill_leaves_nothing_that_passes_for_complete(out, code):
    assert run(code, out).returncode == 9
    assert read(out.glob("*.tfrecord")) == EARLIER
    assert records.verify(out.parent) == 3
    (leftover,) = set(out.parent.iterdir()) - {out, lock_of(out)}
    with pytest.raises(records.RecordError, match="never finished|missing"):
        records.verify(leftover)
    records.write_shards([b"next"], out)
    assert set(out.parent.iterdir()) == {out, lock_of(out)}


def test_a_kill_between_the_last_two_renames_loses_nothing(out):
    assert run(KILL_AT_RENAME.format(3), out).returncode == 9
    with pytest.raises(records.RecordError, match="earlier output is in") as caught:
        records.verify(out)
    assert records.verify(Path(str(caught.value).split(" is in ")[1].rstrip("."))) == 3
    with pytest.raises(TypeError):
        records.write_shards(["even a write that fails puts it back"], out)
    assert read(out.glob("*.tfrecord")) == EARLIER


def test_memory_does_not_follow_the_size(tmp_path):
    payload = tf.train.Example(
        features={"feature": {"a": {"bytes_list": {"value": [bytes(9999)]}}}}
    )
    tracemalloc.start()
    records.write_shards(
        (payload.SerializeToString() for _ in range(4000)), tmp_path / "o", compression="GZIP"
    )
    counts = records.verify(tmp_path / "o"), records.describe(tmp_path / "o").records
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert counts == (4000, 4000)
    assert peak < 8_000_000  # of 40 MB


def test_long_work_shows_progress_and_short_work_does_not(tmp_path, capsys, monkeypatch):
    records.write_shards(EARLIER, tmp_path / "short")
    assert capsys.readouterr().err == ""
    clock = iter(range(0, 10**6, 10))
    monkeypatch.setattr("tqdm.std.time", lambda: next(clock))
    records.write_shards(EARLIER, tmp_path / "long")
    assert "records" in capsys.readouterr().err


def test_the_paths_keep_the_name_that_was_given(tmp_path):
    # As a mapped drive's letter stands for a share, whose own path TensorFlow cannot open.
    (tmp_path / "share").mkdir()
    (tmp_path / "Z").symlink_to(tmp_path / "share")
    [path] = records.write_shards([b"a"], tmp_path / "Z/out")
    assert path.parent == tmp_path / "Z/out" and list(records.read(path)) == [b"a"]
