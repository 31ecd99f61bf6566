"""start.py, with the real pip and uv, on a tiny project and an index on loopback."""

import ctypes
import functools
import http.server
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import threading
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]

[project]
name = "tiny"
version = "1"
dependencies = ["course-base"]
optional-dependencies = { gpu = ["course-cuda"], test = ["course-tools"] }
"""
BACKEND = """
import shutil

def build_editable(folder, *_, **__):
    shutil.copy("tiny-1-py3-none-any.whl", folder)
    return "tiny-1-py3-none-any.whl"

build_wheel = build_editable
"""
NEEDS = """Provides-Extra: gpu
Provides-Extra: test
Requires-Dist: course-base
Requires-Dist: course-cuda; extra == "gpu"
Requires-Dist: course-tools; extra == "test"
"""


def wheel(folder, name, version=1, needs=""):
    folder.mkdir(parents=True, exist_ok=True)
    module = name.replace("-", "_")
    info = f"{module}-{version}.dist-info"
    files = {
        # Of another size in each version, or Python trusts bytecode from the same second.
        f"{module}.py": f"VERSION = {version}" + "\n" * version,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{file},,\n" for file in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(folder / f"{module}-{version}-py3-none-any.whl", "w") as archive:
        for file, text in files.items():
            archive.writestr(file, text)


@pytest.fixture
def index(tmp_path):
    """An index that only pip's configuration file names. `up = False` takes it away."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            server.clients.add(self.headers["User-Agent"].split("/")[0])
            if server.up:
                super().do_GET()
            else:
                self.send_error(404)

        def log_message(self, *_):
            pass

    for name in ("course-base", "course-cuda", "course-tools"):
        for version in (1, 2):
            wheel(tmp_path / "index" / name, name, version)
    handler = functools.partial(Handler, directory=tmp_path / "index")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.up, server.clients = True, set()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def start(tmp_path, index, monkeypatch):
    root = tmp_path / "my course"
    wheel(root, "tiny", needs=NEEDS)
    shutil.copy(ROOT / "start.py", root)
    (root / "pyproject.toml").write_text(PROJECT)
    (root / "backend.py").write_text(BACKEND)
    (root / "constraints.txt").write_text("course-base==1")
    spec = importlib.util.spec_from_file_location("start", root / "start.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)

    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    address = f"http://127.0.0.1:{index.server_port}/"
    blank = "extra-index-url =\nfind-links =\nproxy =\n"
    (tmp_path / "pip.conf").write_text(f"[install]\nindex-url = {address}\n{blank}")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    for name in ("PIP_NO_CACHE_DIR", "UV_NO_CACHE", "UV_NO_CONFIG"):
        monkeypatch.setenv(name, "1")

    def create(folder, **_):
        # It borrows pip and uv from this environment, which is quicker than installing them.
        venv.EnvBuilder(symlinks=os.name != "nt").create(folder)
        (module.site_packages() / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    # pip takes a second to start, and uv is here already.
    step, module.steps = module.step, []

    def quick_step(title, *arguments, **options):
        module.steps.append(title)
        return arguments[-1] == "uv" or step(title, *arguments, **options)

    monkeypatch.setattr(venv, "create", create)
    monkeypatch.setattr(module, "step", quick_step)
    monkeypatch.setattr(module, "pip_configuration", functools.cache(module.pip_configuration))
    return module


def installed(start, module):
    """The version that .venv imports, or None."""
    command = [start.PYTHON, "-Bc", f"import {module}; print({module}.VERSION)"]
    return json.loads(subprocess.run(command, capture_output=True).stdout or "null")


def test_uv_installs_the_pins_from_pips_index_and_only_when_something_changed(start, index, capfd):
    start.set_up(set())
    assert installed(start, "course_base") == 1 and index.clients == {"uv"}
    assert "course-base" not in "".join(capfd.readouterr())
    (start.VENV / "users-own-file").touch()
    start.set_up({"test"})
    start.steps.clear()
    start.set_up(set())
    start.set_up({"test"})
    assert start.steps == []
    (start.ROOT / "constraints.txt").write_text("course-base==2\ncourse-tools==1")
    start.set_up(set())
    assert (installed(start, "course_base"), installed(start, "course_tools")) == (2, 1)
    assert (start.VENV / "users-own-file").exists()


def test_a_failed_extra_is_forgotten_and_costs_nothing(start, index):
    start.set_up(set())
    index.up = False
    with pytest.raises(SystemExit, match="(?s)course-cuda.*The install failed.*still works"):
        start.set_up({"gpu"})
    start.steps.clear()
    start.set_up(set())
    assert start.steps == [] and installed(start, "course_base") == 1
    index.up = True
    start.set_up({"test"})
    assert (installed(start, "course_tools"), installed(start, "course_cuda")) == (2, None)


def test_a_failed_update_goes_on_with_the_old_packages_and_is_tried_again(start, index, capsys):
    start.set_up(set())
    (start.ROOT / "constraints.txt").write_text("course-base==2")
    index.up = False
    start.set_up(set())
    assert "Going on" in capsys.readouterr().out and installed(start, "course_base") == 1
    index.up = True
    start.set_up(set())
    assert installed(start, "course_base") == 2


def interrupt(start, monkeypatch, extras, damage):
    install = start.install

    def cut_short(extras):
        install(extras)
        damage()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(start, "install", cut_short)
        start.set_up(extras)


def test_half_a_package_is_installed_again(start, monkeypatch):
    start.set_up(set())
    interrupt(start, monkeypatch, {"gpu"}, (start.site_packages() / "course_cuda.py").unlink)
    assert (installed(start, "course_base"), installed(start, "course_cuda")) == (1, None)
    start.set_up({"gpu"})
    assert installed(start, "course_cuda") == 2


def test_half_an_update_is_not_taken_for_a_working_install(start, index, monkeypatch):
    start.set_up(set())
    (start.ROOT / "constraints.txt").write_text("course-base==2")
    interrupt(start, monkeypatch, set(), (start.site_packages() / "course_base.py").unlink)
    (start.ROOT / "constraints.txt").write_text("course-base==1")
    start.set_up(set())
    assert installed(start, "course_base") == 1


def test_a_failed_first_install_is_not_taken_for_done(start, monkeypatch):
    def fail(*_, **__):
        start.LOG.write_text("No space left on device")
        return False

    monkeypatch.setattr(start, "step", fail)
    for _ in range(2):
        with pytest.raises(SystemExit, match="(?s)No space left.*The install failed"):
            start.set_up(set())


def test_pip_takes_over_where_uv_fails(start, index, monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")
    start.set_up(set())
    assert installed(start, "course_base") == 1 and index.clients == {"pip"}


def test_a_wheelhouse_keeps_it_off_the_network(start, index):
    wheel(start.WHEELHOUSE, "course-base")
    start.set_up(set())
    assert installed(start, "course_base") == 1 and index.clients == set()
    assert not any("pip" in title for title in start.steps)


def test_the_packages_get_compiled_and_their_tests_do_not(start, monkeypatch):
    start.create_environment()
    (start.site_packages() / "tests").mkdir()
    (start.site_packages() / "tests/test_it.py").touch()
    started, popen = [], subprocess.Popen
    with monkeypatch.context() as patch:
        patch.setattr(
            subprocess, "Popen", lambda *a, **k: started.append(popen(*a, **k)) or started[-1]
        )
        start.set_up(set())
    started[-1].wait()
    compiled = {path.name.split(".")[0] for path in start.VENV.rglob("*.pyc")}
    assert compiled == {"course_base", "tiny"}


def test_pips_variables_outrank_its_files(start, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", "http://127.0.0.1/it's")
    monkeypatch.setenv("PIP_TRUSTED_HOST", "one two")
    start.create_environment()
    configuration = start.pip_configuration()
    assert configuration["index-url"] == "http://127.0.0.1/it's"
    assert configuration["trusted-host"] == "one two"


def test_progress_names_the_download_that_is_still_running(start):
    log = "Resolved 9 packages\nDownloading scipy (33.7MiB)\nDownloading tensorflow (546.2MiB)\n"
    log += " Downloaded scipy\n"
    assert start.progress(log) == "1 of 2 here, fetching tensorflow (546.2MiB)"
    assert start.progress(log + " Downloaded tensorflow\n") == ""


@pytest.mark.parametrize(
    ("source", "status"),
    [("x = 1\n", 0), ("import os\n", 1), ("x=1\n", 1), ("x: str = 1\n", 1)],
    ids=["clean", "rule", "layout", "type"],
)
def test_lint_fails_if_any_linter_does(start, source, status, tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text(
        '[tool.ruff]\ninclude = ["mine.py"]\n[tool.mypy]\nfiles = ["mine.py"]\n'
    )
    (tmp_path / "mine.py").write_text(source)
    monkeypatch.setattr(start, "ROOT", tmp_path)
    monkeypatch.setattr(start, "PYTHON", sys.executable)
    assert start.lint() == status


def test_somebody_elses_environment_is_set_aside(start):
    start.VENV.mkdir()
    (start.VENV / "precious").touch()
    start.create_environment()
    assert (start.ROOT / ".venv.old1/precious").exists()


@pytest.mark.parametrize("version", [(3, 10, 0), (3, 14, 0)])
def test_an_unsupported_python_is_named(start, version, monkeypatch):
    with (
        monkeypatch.context() as patch,
        pytest.raises(SystemExit, match="needs 3.11, 3.12 or 3.13"),
    ):
        patch.setattr(sys, "version_info", version)
        start.main([])
    assert not start.VENV.exists()


@pytest.mark.parametrize(
    ("version", "build", "libraries", "advice"),
    [
        ((3, 14, 0), "win-amd64", [], r"py -3\.13 start\.py"),
        ((3, 13, 0), "win-arm64", [], "Windows on ARM.*WSL2"),
        ((3, 13, 0), "win-amd64", [], r"Visual C\+\+ Redistributable"),
        ((3, 13, 0), "win-amd64", ["msvcp140.dll"], r"Visual C\+\+ Redistributable"),
        ((3, 13, 0), "win-amd64", ["msvcp140.dll", "msvcp140_1.dll"], "the install begins"),
    ],
)
def test_windows_is_told_what_it_lacks(start, monkeypatch, version, build, libraries, advice):
    def load(name):
        if name not in libraries:
            raise FileNotFoundError(name)

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=advice):
        patch.setattr(start, "set_up", lambda _: sys.exit("the install begins"))
        patch.setattr(sys, "platform", "win32")
        patch.setattr(sys, "version_info", version)
        patch.setattr(sysconfig, "get_platform", lambda: build)
        patch.setattr(ctypes, "CDLL", load)
        start.main([])
