"""The published hook, installed by pre-commit from a local clone and run by `git commit`."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.repositories import git, write_tree

ROOT = Path(__file__).parents[3]
TYPO = "total = 0\nif input():\n    totla = 5\nprint(total)\n"
# pip builds and installs the clone with no index, and the dependencies are those of this test's own environment.
OFFLINE = {
    "PYTHONPATH": sysconfig.get_path("purelib"),
    "PIP_NO_INDEX": "1",
    "PIP_NO_DEPS": "1",
    "PIP_IGNORE_INSTALLED": "1",
    "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one the other way round
    "VIRTUALENV_NO_PERIODIC_UPDATE": "1",
}


def publish(folder):
    for package in ("auditor", "reports", "rules", "reference_impls"):
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, folder)
    git(folder, "init", "-q")
    git(folder, "add", ".")
    git(folder, "commit", "-q", "-m", "release")
    return git(folder, "rev-parse", "HEAD")


@pytest.mark.parametrize("settings", [OFFLINE, pytest.param({}, marks=pytest.mark.heavy)], ids=["offline", "full"])
def test_a_commit_is_refused_until_the_fault_is_mended(tmp_path, monkeypatch, settings):
    for name, value in (
        settings | {"PRE_COMMIT_HOME": str(tmp_path / "home"), "GIT_CONFIG_GLOBAL": os.devnull}
    ).items():
        monkeypatch.setenv(name, value)
    clone, student = tmp_path / "clone", tmp_path / "student"
    config = f"repos:\n- repo: {clone.as_posix()}\n  rev: '{publish(clone)}'\n  hooks:\n  - id: auditor\n"
    write_tree(student, {".pre-commit-config.yaml": config, "과제 1/main.py": TYPO})
    git(student, "init", "-q")
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=student, check=True)
    git(student, "add", ".")

    with pytest.raises(subprocess.CalledProcessError) as refused:
        git(student, "commit", "-m", "first")
    assert "main.py:3: " in refused.value.stderr
    assert "[lost-assignment]" in refused.value.stderr

    write_tree(student, {".pre-commit-config.yaml": config + "    args: [--fix]\n"})
    git(student, "add", ".")
    with pytest.raises(subprocess.CalledProcessError) as refused:
        git(student, "commit", "-m", "first")
    assert "files were modified by this hook" in refused.value.stderr

    git(student, "commit", "-a", "-m", "first")
    assert git(student, "show", "HEAD:과제 1/main.py") == TYPO.replace("totla", "total").strip()
