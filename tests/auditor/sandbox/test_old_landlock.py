import subprocess
import sys

import pytest

from auditor.sandbox.choose import obstacle

# Confines itself as on a kernel whose Landlock knows nothing of truncation.
SCRIPT = """
import os, sys
import py_landlock
for name, module in list(sys.modules.items()):
    if name.startswith("py_landlock") and hasattr(module, "get_abi_version"):
        module.get_abi_version = lambda: 2
from auditor.sandbox.landlock import confine
from auditor.sandbox.plan import Plan

readable, own = sys.argv[1:]
plan = Plan()
plan.landlock, plan.writable, plan.streams = [readable], [own], [os.devnull] * 3
confine(plan)
for shorten in (lambda: os.truncate(readable, 0), lambda: os.open(readable, os.O_RDONLY | os.O_TRUNC)):
    try:
        shorten()
    except PermissionError:
        pass
for text in ("first", "last"):
    with open(own + "/result", "w") as file:
        file.write(text)
"""


def test_an_outside_file_cannot_be_truncated_and_an_own_one_can(tmp_path):
    if obstacle("landlock"):
        pytest.skip("Landlock does not work here")
    (tmp_path / "own").mkdir()
    (tmp_path / "outside").write_text("kept")
    subprocess.run([sys.executable, "-c", SCRIPT, tmp_path / "outside", tmp_path / "own"], check=True)
    assert ((tmp_path / "outside").read_text(), (tmp_path / "own/result").read_text()) == ("kept", "last")
