"""processes.run: what it starts is cut off from the network, and always ends."""

import _thread
import os
import socket
import stat
import subprocess
import sys
import threading
import time

import cloudpickle
import psutil
import pytest

from tfrecord_course.lessons import processes

cloudpickle.register_pickle_by_value(sys.modules[__name__])


def run(*arguments, **options):
    # None of these functions opens a port, so they may also run where there is no namespace.
    return processes.run(*arguments, allow_open_ports=True, **options)


def sleeper(note):
    def sleep():
        note.with_suffix(".new").write_text(str(os.getpid()))
        note.with_suffix(".new").rename(note)
        time.sleep(600)

    return sleep


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("It did not happen within a minute.")


def ended(note):
    try:
        return psutil.Process(int(note.read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.skipif(not processes.can_isolate(), reason="this system has no network namespaces")
def test_a_job_has_a_network_of_its_own_with_only_loopback():
    def look():
        up = [name for name, stats in psutil.net_if_stats().items() if stats.isup]
        with socket.create_server(("127.0.0.1", 0)) as server:
            socket.create_connection(server.getsockname()).close()
        return up, os.readlink("/proc/self/ns/net")

    [(up, namespace)] = processes.run([look])
    assert up == ["lo"] and namespace != os.readlink("/proc/self/ns/net")


def test_without_isolation_nothing_starts_until_the_learner_opts_in(monkeypatch, tmp_path, capsys):
    refusal = "unshare: write failed /proc/self/uid_map: Operation not permitted"
    monkeypatch.setattr(processes._run, "_UNSHARE", [sys.executable, "-c", f"exit({refusal!r})"])
    monkeypatch.setattr(processes._run, "_obstacle", processes._run._obstacle.__wrapped__)
    assert not processes.can_isolate()
    assert processes.run([(tmp_path / "ran").touch]) == []
    said = capsys.readouterr().out
    assert "Skipped" in said and refusal in said and not (tmp_path / "ran").exists()
    note = tmp_path / "pid"
    assert run([lambda: wait_until(note.exists) or 1, lambda: 2], [sleeper(note)]) == [1, 2]
    assert ended(note)


def test_a_system_without_unshare_is_told_so(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "unshare command, which did not start" in processes._run._obstacle.__wrapped__()


def test_a_job_does_not_inherit_the_pipe_that_its_supervisor_waits_on():
    assert run([lambda: stat.S_ISFIFO(os.fstat(0).st_mode)]) == [False]


@pytest.mark.parametrize(
    ("fault", "said"), [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: os._exit(3), "died")]
)
def test_a_failed_job_is_reported_and_ends_the_rest(fault, said, tmp_path):
    note = tmp_path / "pid"
    with pytest.raises(RuntimeError, match=said):
        run([lambda: wait_until(note.exists) or fault(), sleeper(note)])
    assert ended(note)


def test_a_timeout_and_an_interrupt_end_everything(tmp_path):
    before, note = psutil.Process().children(), tmp_path / "pid"
    with pytest.raises(TimeoutError):
        run([sleeper(tmp_path / "other")], timeout=0.1)
    threading.Thread(target=lambda: wait_until(note.exists) or _thread.interrupt_main()).start()
    with pytest.raises(KeyboardInterrupt):
        run([sleeper(note)])
    assert ended(note) and psutil.Process().children() == before


def test_killing_the_kernel_ends_everything(tmp_path):
    note = tmp_path / "pid"
    (tmp_path / "job").write_bytes(cloudpickle.dumps(sleeper(note)))
    program = "from utils import processes as p; import pickle\n"
    program += "p.run([pickle.load(open('job', 'rb'))], allow_open_ports=True)"
    with subprocess.Popen(
        [sys.executable, "-c", program], cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)}
    ) as kernel:
        wait_until(note.exists)
        assert not ended(note)
        kernel.kill()
    wait_until(lambda: ended(note))
