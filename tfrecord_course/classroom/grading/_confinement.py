"""What a notebook may reach. sandlock enforces it, with Linux's Landlock and seccomp.

As a script, this is the confined program's parent: POLICY PROGRAM [ARGUMENT ...]
"""

import json
import site
import subprocess
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from tfrecord_course.lessons import course

_SYSTEM = [
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/share"),
    *("/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache", "/etc/localtime"),
    *("/proc", "/sys/devices/system", "/sys/fs/cgroup", "/dev/urandom", "/dev/zero"),
]
_PACKAGE = Path(__file__).parents[2]
_COURSE = [_PACKAGE, _PACKAGE.with_name("utils"), course.ROOT]
_PYTHON = [sys.prefix, sys.base_prefix, site.getusersitepackages()]
# sandlock cannot start a Python that lies under a folder which it has replaced.
REPLACES_TMP = not any(Path(path).is_relative_to("/tmp") for path in _PYTHON[:2])


@dataclass(frozen=True)
class Confinement:
    """The teacher's files that a notebook may read, and those that it never may."""

    handed_out: Sequence[Path]
    private: Sequence[Path]

    def around(self, command: Sequence[str], folder: Path) -> list[str]:
        """The command, confined so that it writes only in `folder`, which also holds its /tmp."""
        wanted: list[str | Path] = [*_SYSTEM, *_PYTHON, *_COURSE, *self.handed_out]
        readable = [Path(path) for path in wanted if Path(path).exists()]
        own, through = {"/dev/shm": folder / "tmp", str(folder): folder}, {}
        if REPLACES_TMP:
            own["/tmp"] = folder / "tmp"
            through = {str(path): path for path in readable if path.is_relative_to("/tmp")}
        policy = {
            "chroot": "/",  # which enables the mounts, and guards permissions and dates too
            "cwd": folder / "work",
            "env": {"PYTHONPATH": Path(__file__).with_name("_startup")},
            "fs_mount": own,
            "fs_mount_ro": through,
            "fs_readable": readable,
            "fs_writable": [*own, "/dev/null"],
            "fs_denied": [x for x in self.private if any(map(x.is_relative_to, readable))],
        }
        return [sys.executable, "-P", __file__, json.dumps(policy, default=str), *command]

    def require(self, folder: Path) -> None:
        """Stop unless this system can run a confined Python."""
        why = "It takes Linux."
        if sys.platform == "linux":
            for name in ("tmp", "work"):
                (folder / name).mkdir(parents=True)
            command = self.around([sys.executable, "-c", ""], folder)
            trial = subprocess.run(command, capture_output=True, text=True, errors="replace")
            if trial.returncode == 0:
                return
            said = "".join(trial.stderr.splitlines()[-1:])
            why = f'It takes Linux 6.7 or later, with Landlock. The system said: "{said}"'
        raise OSError(
            f"This system cannot confine the learners' code. {why}\n"
            "If you trust them with your files and your network, add --unconfined."
        )


def _supervise(policy: str, *command: str) -> int:
    from sandlock import Protection, Sandbox, landlock_abi_version

    # Linux has had these only since 6.10 and 6.12.
    newer = [
        Protection.FS_IOCTL_DEV,
        Protection.SIGNAL_SCOPE,
        Protection.ABSTRACT_UNIX_SOCKET_SCOPE,
    ]
    # Before that, only this keeps a notebook from sockets such as the desktop's.
    refused = ["connect"] if landlock_abi_version() < 6 else []
    sandbox = Sandbox(**json.loads(policy), allow_degraded=newer, extra_deny_syscalls=refused)
    process = sandbox.popen(command)

    def end_with_the_grader() -> None:
        psutil.Process().parent().wait()
        process.kill()

    threading.Thread(target=end_with_the_grader, daemon=True).start()
    return process.wait().exit_code


if __name__ == "__main__":
    sys.exit(_supervise(*sys.argv[1:]))
