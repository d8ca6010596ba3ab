import sys
from pathlib import Path

import pytest

from auditor.runtimes.interpreters import Interpreters


@pytest.fixture
def python2():
    if Interpreters().installed((2, 7)) is None:
        pytest.skip("Python 2.7 is not installed")


@pytest.fixture
def only_this_python(tmp_path, monkeypatch):
    folder = tmp_path / "pythons"
    folder.mkdir()
    (folder / f"python3.{sys.version_info[1]}").symlink_to(Path(sys.executable).resolve())
    monkeypatch.setenv("AUDITOR_PYTHONS", str(folder))
