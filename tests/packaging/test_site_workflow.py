"""The site's workflow replaces the branch `handouts` only if it made all of it."""

import subprocess
import tempfile
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / ".github/workflows/push_handouts.sh"


def git(folder, *arguments):
    command = ["git", "-c", "user.name=teacher", "-c", "user.email=", "-C", folder, *arguments]
    return subprocess.check_output(command, text=True).strip()


def publish(repository, version):
    folder = Path(tempfile.mkdtemp(dir=repository.parent))
    (folder / "lesson.ipynb").write_text(version)
    command = ["bash", SCRIPT, folder, repository, version]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init", "--quiet", "--bare", "course.git")
    return tmp_path / "course.git"


def test_its_own_branch_is_made_and_replaced(repository):
    for version in ("first", "second"):
        assert publish(repository, version).returncode == 0
        assert git(repository, "show", "handouts:lesson.ipynb") == version


@pytest.mark.parametrize("parents", [[], ["-p", "handouts"]], ids=["made", "added to"])
def test_a_teachers_branch_is_left_alone(repository, parents):
    publish(repository, "first")
    theirs = git(repository, "commit-tree", *parents, "-m", "Handouts for May", "handouts^{tree}")
    git(repository, "update-ref", "refs/heads/handouts", theirs)
    result = publish(repository, "second")
    assert result.returncode == 1 and "did not make" in result.stderr
    assert git(repository, "rev-parse", "handouts") == theirs
