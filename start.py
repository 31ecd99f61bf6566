#!/usr/bin/env python3
"""Set up the course in .venv if needed, then hand over.

python3 start.py              open the lessons in JupyterLab
python3 start.py test [ARGS]  run the tests; ARGS go to pytest, and -m quick picks the quick ones
python3 start.py lint         check the style and the types
python3 start.py ARGS         run tfrecord-course ARGS, such as: lab --port 9000
python3 start.py site         build the course as a static site, in site/
python3 start.py --gpu ...    install the CUDA libraries too (Linux and WSL2)
python3 start.py --download   save every package in wheelhouse/, for installing offline
"""

# Standard library only, in syntax that an old Python 3 can read far enough to be told it is old.
import ast
import ctypes
import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import time
import venv
from pathlib import Path
from typing import Any

# On Windows, resolve() turns a mapped drive into a network path, which TensorFlow cannot open.
ROOT = Path(os.path.abspath(__file__) if os.name == "nt" else os.path.realpath(__file__)).parent
VENV = ROOT / ".venv"
STATE = VENV / "tfrecord-course.json"
LOG = VENV / "install.log"
WHEELHOUSE = ROOT / "wheelhouse"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# uv reads none of pip's configuration: pip's option, uv's variable, and what separates its items.
UV_VARIABLES = [
    ("index-url", "UV_DEFAULT_INDEX", ""),
    ("extra-index-url", "UV_INDEX", " "),
    ("find-links", "UV_FIND_LINKS", ","),
    ("trusted-host", "UV_INSECURE_HOST", " "),
    ("cert", "SSL_CERT_FILE", ""),
    ("client-cert", "SSL_CLIENT_CERT", ""),
    ("proxy", "HTTP_PROXY", ""),
    ("proxy", "HTTPS_PROXY", ""),
]
# pip trusts the system's certificates, and looks for each pinned version in every index.
LIKE_PIP = ["--system-certs", "--index-strategy", "unsafe-best-match"]
TRUE_TO_PIP = ("1", "true", "yes", "on", "y", "t")
NEVER_IMPORTED = r"site-packages.*[\\/]tests[\\/]"


def require_supported_python() -> None:
    """Stop, with the reason, where TensorFlow has no build."""
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        newest = "py -3.13" if sys.platform == "win32" else "python3.13"
        sys.exit(
            f"This is Python {platform.python_version()}, and the course needs 3.11, 3.12 or 3.13. "
            f"Install one of those and start with it, for example: {newest} start.py"
        )
    if sys.maxsize < 2**32:
        sys.exit("This Python is 32-bit, and TensorFlow needs a 64-bit one.")
    if sys.platform == "darwin" and platform.machine() != "arm64":
        sys.exit("On macOS, TensorFlow needs Apple silicon and a Python that is built for arm64.")
    if sysconfig.get_platform() == "win-arm64":
        sys.exit("TensorFlow has no build for Windows on ARM. Run the course in WSL2, or on Colab.")


def require_cpp_runtime() -> None:
    """Stop before the long install, where TensorFlow would then fail to import."""
    if sys.platform == "win32":
        try:
            for library in ("msvcp140.dll", "msvcp140_1.dll"):
                ctypes.CDLL(library)
        except OSError:
            sys.exit(
                "TensorFlow needs Microsoft's Visual C++ Redistributable, which is missing here. "
                "Install https://aka.ms/vs/17/release/vc_redist.x64.exe and start again."
            )


def read_state() -> "dict[str, Any]":
    """What is known about .venv.

    "extras" and "fingerprint" describe the last install that finished. "before" is there only if a
    later one did not, and lists the packages that it found.
    """
    try:
        return dict(json.loads(STATE.read_text(encoding="utf-8")))
    except (OSError, ValueError):
        return {}


def write_state(state: "dict[str, Any]") -> None:
    """Replace the state in one step, since half of it would read as a broken .venv."""
    partial = STATE.with_suffix(".partial")
    partial.write_text(json.dumps(state), encoding="utf-8")
    partial.replace(STATE)


def create_environment() -> None:
    """Make an empty .venv, without deleting one that somebody else made."""
    if VENV.exists() and not STATE.exists():
        names = (ROOT / f".venv.old{number}" for number in range(1, 1000))
        aside = next(name for name in names if not name.exists())
        VENV.rename(aside)
        print(f"start.py did not make this .venv, so it is now {aside.name}.")
    shutil.rmtree(VENV, ignore_errors=True)
    VENV.mkdir(exist_ok=True)
    write_state({})
    try:
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    except (subprocess.CalledProcessError, SystemExit):
        sys.exit("Python could not create .venv. On Debian or Ubuntu, install python3-venv.")
    write_state({"folder": str(ROOT)})


def progress(log: str) -> str:
    """How far uv's downloads have come. It announces only the large ones."""
    sizes = dict(re.findall(r"(?m)^Downloading (\S+) (\(.+iB\))", log))
    done = re.findall(r"(?m)^ *Downloaded (\S+)", log)
    waiting = [name for name in sizes if name not in done]
    if not waiting:
        return ""
    return f"{len(done)} of {len(sizes)} here, fetching {waiting[0]} {sizes[waiting[0]]}"


def step(title: str, *arguments: str, settings: "dict[str, str] | None" = None) -> bool:
    """Run a module in .venv behind one line of progress, and return whether it succeeded."""
    command = [str(PYTHON), "-P", "-m", *arguments]
    environment = {**os.environ, **(settings or {})}
    began = time.monotonic()

    def show(news: str, end: str = "") -> None:
        width = shutil.get_terminal_size().columns - 1
        line = f"{title}: {time.monotonic() - began:.0f} s  {news}"
        print(f"\r{line[:width]:{width}}", end=end, flush=True)

    if not sys.stdout.isatty():
        print(title, flush=True)
    with LOG.open("wb") as log:
        process = subprocess.Popen(command, cwd=ROOT, env=environment, stdout=log, stderr=log)
    while process.poll() is None:
        if sys.stdout.isatty():
            show(progress(read_log()))
        time.sleep(0.2)
    if sys.stdout.isatty():
        show("", end="\n")
    return process.returncode == 0


def read_log() -> str:
    """What the latest step has printed."""
    return LOG.read_text(encoding="utf-8", errors="replace")


def failure() -> str:
    """The end of the log, and what to do about it."""
    cause = "the network and the free disk space"
    if WHEELHOUSE.is_dir():
        cause = "that wheelhouse/ was made for this system and Python version (or remove it)"
    said = "\n".join(read_log().splitlines()[-12:])
    return f"\n{said}\n\nThe install failed; all of pip's log is in {LOG}. Check {cause}."


def pip_configuration() -> "dict[str, str]":
    """The options that `pip install` takes from its files and variables."""
    listing = subprocess.check_output([str(PYTHON), "-X", "utf8", "-m", "pip", "config", "list"])
    found = re.findall(r"(?m)^(\S+)\.([\w-]+)=(.+)$", listing.decode())
    return {
        name: ast.literal_eval(value)
        for wanted in ("global", "install", ":env:")  # from the weakest to the strongest
        for section, name, value in found
        if section == wanted
    }


def install(extras: "set[str]") -> bool:
    """Install with uv, from where pip would. Both fetch everything before they change anything."""
    options = ["--constraint", "constraints.txt"]
    if WHEELHOUSE.is_dir():
        options += ["--no-index", "--find-links", WHEELHOUSE.name]
    pip = ["pip", "install", "--disable-pip-version-check", "--no-input", *options]
    if not step("Fetching the installer", *pip, "uv"):
        return False
    configuration = pip_configuration()
    if not WHEELHOUSE.is_dir() and configuration.get("no-index", "").lower() in TRUE_TO_PIP:
        options.append("--no-index")
    # Variables and not arguments, which other users can see: an address may hold a password.
    settings = {
        variable: separator.join(configuration[name].split()) if separator else configuration[name]
        for name, variable, separator in UV_VARIABLES
        if configuration.get(name)
    }
    uv = ["uv", "pip", "install", "--python", str(PYTHON), *LIKE_PIP, *options]
    project = ["--editable", target(extras)]
    if step("Installing the packages", *uv, *project, settings=settings):
        return True
    # pip has ways to reach an index, and to trust it, that uv lacks.
    forget_unfinished_packages()
    return step("That failed. Trying again with pip, which is slower", *pip, *project)


def target(extras: "set[str]") -> str:
    """The project with its extras, as pip spells it."""
    return ".[{}]".format(",".join(sorted(extras))) if extras else "."


def site_packages() -> Path:
    """Where .venv keeps its packages. Its Python need not be the version that runs this file."""
    pattern = "Lib/site-packages" if os.name == "nt" else "lib/python*/site-packages"
    return next(VENV.glob(pattern))


def packages() -> "set[str]":
    """The folders that say which of the course's packages .venv holds, in which versions."""
    names = {path.name for path in site_packages().glob("*.dist-info")}
    return {name for name in names if not name.startswith("uv-")}


def forget_unfinished_packages() -> None:
    """Have what an unfinished install wrote installed again: half a package looks like a whole."""
    for name in packages() - set(read_state()["before"]):
        shutil.rmtree(site_packages() / name)


def compile_meanwhile() -> None:
    """Compile on one core while the learner reads. uv leaves that to each first import."""
    command = [str(PYTHON), "-P", "-m", "compileall", "-x", NEVER_IMPORTED, str(site_packages())]
    subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def works(state: "dict[str, Any]") -> bool:
    """Whether an install has finished, and no later one has taken a package away."""
    return "fingerprint" in state and set(state.get("before", [])) <= packages()


def set_up(extras: "set[str]") -> None:
    """Bring .venv up to date. A failure leaves what worked before, and its extras are forgotten."""
    if read_state().get("folder") != str(ROOT) or not PYTHON.exists():
        print("Creating the course's own Python environment in .venv", flush=True)
        create_environment()
    state = read_state()
    pins = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    wanted = {
        "folder": str(ROOT),
        "extras": sorted(extras | set(state.get("extras", []))),
        "fingerprint": hashlib.sha256(pins).hexdigest(),
    }
    if works(state) and all(state[key] == wanted[key] for key in wanted):
        return
    state.setdefault("before", sorted(packages()))
    write_state(state)
    forget_unfinished_packages()
    if install(set(wanted["extras"])):
        write_state(wanted)
        compile_meanwhile()
    elif not works(state):
        sys.exit(failure())
    elif extras:
        python = "py" if sys.platform == "win32" else "python3"
        sys.exit(f"{failure()}\nWhat was installed before still works: {python} start.py")
    else:
        print(f"{failure()}\nGoing on with the old packages. A new lesson may need newer ones.")


def download(extras: "set[str]") -> None:
    """Fill wheelhouse/. It gets its name last, so that half a download is never used."""
    if WHEELHOUSE.exists():
        sys.exit("wheelhouse/ exists already. Remove it to download everything again.")
    set_up(set())
    partial = ROOT / "wheelhouse.partial"
    options = ["--no-input", "--constraint", "constraints.txt", "--wheel-dir", partial.name]
    wanted = ["setuptools", target(extras | {"test"})]
    if not step("Filling wheelhouse/", "pip", "wheel", *options, *wanted):
        sys.exit(failure())
    for own in partial.glob("tfrecord_course-*"):
        own.unlink()
    partial.rename(WHEELHOUSE)
    print("Done. Copy this folder, without .venv, to each laptop and run start.py there.")


def lint() -> int:
    """Run every linter, and fail if any does."""
    linters = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]]
    failed = [subprocess.call([str(PYTHON), "-P", "-m", *linter], cwd=ROOT) for linter in linters]
    return int(any(failed))


def main(arguments: "list[str]") -> int:
    """Do what the arguments ask, and return the exit status."""
    if arguments in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    require_supported_python()
    require_cpp_runtime()
    extras = {"gpu"} if "--gpu" in arguments else set()
    arguments = [argument for argument in arguments if argument != "--gpu"]
    if extras and platform.system() != "Linux":
        sys.exit("--gpu needs Linux or WSL2: TensorFlow has no CUDA build for this system.")
    if arguments == ["--download"]:
        download(extras)
        return 0
    if arguments == ["lint"]:
        set_up(extras | {"test"})
        return lint()
    if arguments[:1] == ["test"]:
        set_up(extras | {"test"})
        os.chdir(ROOT)
        command = ["pytest", "-n", "auto", "--maxprocesses=4", "--dist=worksteal", *arguments[1:]]
    elif arguments == ["site"]:
        set_up(extras | {"site"})
        os.chdir(ROOT)
        command = ["sphinx", "-W", "-c", "docs", ".", "site"]
    else:
        set_up(extras)
        command = ["tfrecord_course.cli", *(arguments or ["lab"])]
    # -P: a utils.py in the current folder must not stand in for ours.
    command = [str(PYTHON), "-P", "-m", *command]
    sys.stdout.flush()
    if os.name != "nt":
        os.execv(command[0], command)
    return subprocess.call(command)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("\nInterrupted. Run the same command to start again.")
