"""records.write_parts. Functions are nested, since no worker can import this file."""

import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import nbformat
import psutil
import pyarrow as pa
import pytest
import tensorflow as tf
from distributed import Client, LocalCluster
from nbclient import NotebookClient

from tfrecord_course import records
from tfrecord_course.records import _provenance

PARTS = [300, 0, 5, 5, 120]


def expected(parts):
    return [b"%d/%d" % (number, part) for part in parts for number in range(part)]


def maker(before=lambda part: None, midway=lambda part: None):
    def make(part):
        before(part)
        for number in range(part):
            if number == part // 2:
                midway(part)
            yield b"%d/%d" % (number, part)

    return make


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def neighbours(out):
    return [name for name in os.listdir(out.parent) if name.startswith(f".{out.name}.")]


@pytest.fixture
def out(tmp_path):
    records.write_shards([b"earlier"], tmp_path / "run[1] é")
    return tmp_path / "run[1] é"


@pytest.fixture
def threads():
    with ThreadPoolExecutor(2) as pool:
        yield pool


def listening():
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    running = [process for process in processes if process.status() != psutil.STATUS_ZOMBIE]
    sockets = [socket for process in running for socket in process.net_connections()]
    return {socket.laddr for socket in sockets if socket.status == psutil.CONN_LISTEN}


@pytest.fixture(scope="module")
def cluster():
    before = listening()
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, security=True, **options) as cluster, Client(cluster) as client:
        assert {address.ip for address in listening() - before} == {"127.0.0.1"}
        yield client.get_executor(pure=False)


def test_every_executor_gives_the_same_bytes_and_tensorflow_reads_them(tmp_path, threads, cluster):
    options = {"compression": "GZIP", "shard_bytes": 2000}
    for name, executor in {"local": None, "threads": threads, "dask": cluster}.items():
        files = records.write_parts(maker(), iter(PARTS), tmp_path / name, executor, **options)
        assert contents(tmp_path / name) == contents(tmp_path / "local")
        assert neighbours(tmp_path / name) == [f".{name}.tfrecord-course-lock"]
    assert [path.name for path in files] == [f"part-0000{i}-of-00008.tfrecord" for i in range(8)]
    dataset = tf.data.TFRecordDataset(list(map(str, files)), "GZIP")
    assert list(dataset.as_numpy_iterator()) == expected(PARTS)
    assert records.verify(tmp_path / "dask") == sum(PARTS)


def test_one_part_gives_what_write_shards_gives(tmp_path, threads):
    for size in (0, 300):
        records.write_parts(maker(), [size], tmp_path / "a", threads, shard_bytes=2000)
        records.write_shards(expected([size]), tmp_path / "b", shard_bytes=2000)
        assert contents(tmp_path / "a") == contents(tmp_path / "b")
    with pytest.raises(ValueError, match="no records"):
        records.write_parts(maker(), [0, 0], tmp_path / "a", threads)


def test_a_task_that_runs_twice_at_once_counts_once(out):
    class Twice(ThreadPoolExecutor):
        def submit(self, function, *arguments):
            copies = [ThreadPoolExecutor.submit(self, function, *arguments) for _ in range(2)]
            assert [copy.exception() for copy in copies] == [None, None]
            return copies[1]

    def make(part):
        mark = os.urandom(8)
        for _ in range(3):
            time.sleep(0.01)
            yield bytes([part]) + mark

    with Twice(2) as pool:
        records.write_parts(make, range(4), out, pool, shard_bytes=1)
    payloads = list(records.read(out))
    assert [payload[0] for payload in payloads] == sorted([*range(4)] * 3)
    assert len(set(payloads)) == 4  # no part mixes two runs


def dying_once(mark):
    def midway(part):
        if part == 120 and not mark.exists():
            mark.touch()
            psutil.Process().kill()

    return maker(midway=midway)


def test_dask_runs_a_killed_workers_part_again(out, cluster):
    records.write_parts(dying_once(out.parent / "died"), PARTS, out, cluster)
    assert (out.parent / "died").exists()
    assert list(records.read(out)) == expected(PARTS)


def test_a_killed_local_worker_is_reported_and_the_write_resumed(out):
    make = dying_once(out.parent / "died")
    with pytest.raises(RuntimeError, match=r"died during part 4 \(120\)\. .*\n1 part"):
        records.write_parts(make, PARTS, out, workers=1)
    assert list(records.read(out)) == [b"earlier"]
    records.write_parts(make, PARTS, out, workers=1, resume=True)
    assert list(records.read(out)) == expected(PARTS)


def failing():
    class Awkward(Exception):
        __module__ = "__main__"  # or pickle would make a worker import this file, and TensorFlow

        def __init__(self, row, column):
            super().__init__(f"row {row} has no {column}")

    def midway(part):
        if part == 300:
            raise Awkward(7, "label")
        if part == 120:
            sys.exit("stop")

    return maker(midway=midway)


def flaky(folder):
    """Leaves a mark for each part that it makes, and fails on two until `mended` exists."""

    def before(part):
        (folder / f"{part}.made").touch()
        if part in (300, 120) and not (folder / "mended").exists():
            raise ConnectionError

    return maker(before)


def mend(folder):
    (folder / "mended").touch()
    for path in folder.glob("*.made"):
        path.unlink()


def made(folder):
    return {int(path.stem) for path in folder.glob("*.made")}


@pytest.mark.parametrize("executor", [None, "threads", "cluster"])
def test_failing_parts_are_named_and_change_nothing(out, executor, request):
    with pytest.raises(RuntimeError) as caught:
        records.write_parts(failing(), PARTS, out, executor and request.getfixturevalue(executor))
    assert str(caught.value).splitlines()[:2] == [
        "part 0 (300) failed: Awkward: row 7 has no label",
        "part 4 (120) failed: SystemExit: stop",
    ]
    assert "in midway" in str(caught.getrepr(style="native"))
    assert list(records.read(out.parent)) == [b"earlier"]


@pytest.mark.parametrize(
    ("parts", "options", "again"),
    [
        (PARTS, {"resume": True}, {300, 120}),
        ([5, 7, 0, 5], {"resume": True}, {7}),
        ([5], {"resume": True}, set()),
        (PARTS, {}, set(PARTS)),
        (PARTS, {"resume": True, "compression": "ZLIB"}, set(PARTS)),
    ],
)
def test_finished_parts_are_kept_only_when_asked_and_fitting(out, threads, parts, options, again):
    with pytest.raises(RuntimeError, match="resume=True"):
        records.write_parts(flaky(out.parent), PARTS, out, threads)
    mend(out.parent)
    records.write_parts(flaky(out.parent), parts, out, threads, **options)
    assert made(out.parent) == again
    assert list(records.read(out)) == expected(parts)
    assert neighbours(out) == [f".{out.name}.tfrecord-course-lock"]


def test_a_kept_part_that_lost_bytes_is_made_again(out, threads):
    with pytest.raises(RuntimeError):
        records.write_parts(flaky(out.parent), [5, 6, 300], out, threads)
    cut, lost = out.parent.glob(".*-parts/*/0.partial")
    cut.write_bytes(b"")
    lost.unlink()
    mend(out.parent)
    records.write_parts(flaky(out.parent), [5, 6, 300], out, threads, resume=True)
    assert list(records.read(out)) == expected([5, 6, 300])


def test_a_file_that_arrives_during_the_write_costs_no_part(out, threads):
    make = maker(lambda part: (out / "notes.txt").touch())
    with pytest.raises(FileExistsError, match="notes.txt"):
        records.write_parts(make, PARTS, out, threads)
    (out / "notes.txt").unlink()
    records.write_parts(make, PARTS, out, threads, resume=True)  # one more run would be refused
    assert list(records.read(out)) == expected(PARTS)


MAKE = """
import dataclasses, enum
WORD, KINDS = b"global", {"a", "b", "c"}
class Colour(enum.Enum):
    RED = b"member"
def helper(end=b"default"):
    return b"helper" + end
@dataclasses.dataclass
class Reader:
    def read(self):
        return b"method"
def make(part):
    open(LOG, "a").close()
    yield b"code" + WORD + helper() + Reader().read() + Colour.RED.value + bytes(len(KINDS) // part)
"""


@pytest.mark.parametrize("edit", ["code", "global", "member", "default", "helper", "method", None])
def test_no_part_is_kept_if_anything_in_make_has_changed(out, threads, edit):
    def define(source, cell):
        scope = {"__name__": "__main__", "LOG": str(out.parent / "log")}
        exec(compile(source, cell, "exec"), scope)
        return scope["make"]

    (out.parent / "log").touch()
    with pytest.raises(RuntimeError):
        records.write_parts(define(MAKE, "cell 1"), [1, 0], out, threads)
    (out.parent / "log").unlink()
    make = define("# a comment\n" + MAKE.replace(f'b"{edit}"', 'b"NEW"'), "cell 2")
    records.write_parts(make, [1], out, threads, resume=True)
    assert (out.parent / "log").exists() == (b"NEW" in next(records.read(out))) == bool(edit)


@pytest.mark.parametrize("way", ["opened", "listed", "file", "folder", "global", "many", "module"])
def test_only_the_part_whose_input_has_changed_is_made_again(out, threads, way, monkeypatch):
    data = out.parent / "data"
    for name in "ab":
        (data / name).mkdir(parents=True)
        (data / name / "rec_input.py").write_text("old = 1")
    one = str(data / "a/rec_input.py")
    many = [one, *(data / f"{number}.txt" for number in range(100))]
    for path in many[1:]:
        path.touch()
    monkeypatch.syspath_prepend(data / "a")
    monkeypatch.setattr(_provenance, "_modules", {})

    def native(path):  # Python does not see this open
        return pa.OSFile(str(path)).read()

    read, parts = {
        "opened": (lambda name: (data / name / "rec_input.py").read_bytes(), "ab"),
        "listed": (lambda name: str(len(os.listdir(data / name))).encode(), "ab"),
        "file": (lambda part: native(part["at"]), [{"at": p} for p in sorted(data.glob("*/*"))]),
        "folder": (lambda folder: native(folder / "rec_input.py"), [data / "a", data / "b"]),
        "global": (lambda name: native(one), "a"),
        "many": (lambda name: native(many[0]), "a"),
        "module": (lambda name: __import__("rec_input").__name__.encode(), "a"),
    }[way]

    def make(part):
        yield os.urandom(8) + read(part or 1 / 0)

    with pytest.raises(RuntimeError):
        records.write_parts(make, [*parts, None], out, threads)
    before = b"".join(path.read_bytes() for path in out.parent.glob(".*-parts/*/0.partial"))
    (data / "a" / ("more" if way == "listed" else "rec_input.py")).write_text("new = 22")
    records.write_parts(make, list(parts), out, threads, resume=True)
    sys.modules.pop("rec_input", None)
    assert [payload in before for payload in records.read(out)] == [False, True][: len(parts)]


def test_an_interrupt_stops_an_endless_part_and_keeps_a_finished_one(out):
    def make(part):
        while part == "endless" and not (out.parent / "mended").exists():
            (out.parent / "begun").touch()
            yield bytes(300_000)
            time.sleep(0.01)
        yield b"new" if (out.parent / "mended").exists() else b"kept"

    class Interrupted(ThreadPoolExecutor):
        def submit(self, function, task):
            if "last" not in task.label:
                return super().submit(function, task)
            while not (out.parent / "begun").exists():
                time.sleep(0.01)
            raise KeyboardInterrupt

    with Interrupted(1) as pool, pytest.raises(KeyboardInterrupt):
        records.write_parts(make, ["first", "endless", "last"], out, pool)
    mend(out.parent)
    with ThreadPoolExecutor(1) as pool:
        records.write_parts(make, ["first", "endless"], out, pool, resume=True)
    assert list(records.read(out)) == [b"kept", b"new"]


def test_a_worker_without_the_shared_folder_says_so(out):
    class Elsewhere(ThreadPoolExecutor):
        def submit(self, function, task):
            shutil.rmtree(task.home.parent)
            return super().submit(function, task)

    with Elsewhere() as pool, pytest.raises(RuntimeError, match="shared file system"):
        records.write_parts(maker(), [1], out, pool)


def test_bad_arguments(out, threads):
    lock = threading.Lock()
    for kind, text, make, parts in [
        (TypeError, "must be a list", maker(), "*.csv"),
        (TypeError, "have an order", maker(), {1, 2}),
        (ValueError, "no parts", maker(), []),
        (TypeError, "must be a function", maker()(1), [1]),
        (TypeError, "make cannot be sent", lambda part: [lock], [1]),
        (TypeError, "part 1 .* cannot be sent", maker(), [1, lock]),
        (RuntimeError, "part 0 .*Record 1 is of type str", lambda part: [b"a", "b"], [1]),
        (RuntimeError, "So did 95 more", lambda part: 1 / 0, range(100)),
    ]:
        with pytest.raises(kind, match=text):
            records.write_parts(make, parts, out, threads)
    with pytest.raises(ValueError, match="workers"):
        records.write_parts(maker(), [1], out, threads, workers=2)
    assert list(records.read(out)) == [b"earlier"]


CELL = """
import dataclasses, os, sys
from tfrecord_course import records

@dataclasses.dataclass
class Span:
    stop: int

def make(span):
    assert not hasattr(sys, "mark")  # which a fork would inherit
    yield from (b"%d" % number for number in range(span.stop))

sys.mark = True
records.write_parts(make, [Span(1), Span(2)], "out")
"""


def test_a_function_from_a_notebook_runs_in_processes_that_are_not_forks(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)])
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert list(records.read(tmp_path / "out")) == [b"0", b"0", b"1"]


def script(folder, source):
    (folder / "job.py").write_text(source)
    return subprocess.run([sys.executable, "job.py"], cwd=folder, capture_output=True, text=True)


def test_a_script_without_a_main_guard_is_told(tmp_path):
    assert 'under `if __name__ == "__main__":`' in script(tmp_path, CELL).stderr
    with pytest.raises(records.RecordError, match="has not finished"):
        records.verify(tmp_path / "out")


KILLED = """
import dataclasses, os, pathlib, psutil, time
from tfrecord_course import records

@dataclasses.dataclass
class Job:
    name: str

def make(job):
    yield b"%s %d" % (job.name.encode(), pathlib.Path("died").exists())
    if job.name == "b" and not pathlib.Path("died").exists():
        pathlib.Path("died").touch()
        psutil.Process().parent().kill()
        time.sleep(60)
        pathlib.Path("outlived").touch()

if __name__ == "__main__":
    records.write_parts(make, [Job("a"), Job("b")], "out", workers=1, resume=True)
"""


def test_a_killed_caller_takes_its_workers_along_and_a_new_one_resumes(tmp_path):
    assert script(tmp_path, KILLED).returncode != 0  # returns once no process holds its pipes
    assert not (tmp_path / "outlived").exists()
    assert not (tmp_path / "out").exists()
    assert script(tmp_path, "# edited\n" + KILLED).returncode == 0
    assert list(records.read(tmp_path / "out")) == [b"a 0", b"b 1"]
