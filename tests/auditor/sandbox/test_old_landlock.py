import subprocess
import sys

import pytest

from auditor.sandbox.choose import obstacle

# Supervises one run as on a kernel whose Landlock knows nothing of truncation or of signals.
SUPERVISOR = """
import os, signal, sys
from pathlib import Path
import py_landlock
for name, module in list(sys.modules.items()):
    if name.startswith("py_landlock") and hasattr(module, "get_abi_version"):
        module.get_abi_version = lambda: 2
from auditor.sandbox import supervisor, system, tiers
from auditor.sandbox.job import Job, Limits

folder, python = Path(sys.argv[1]), Path(sys.executable).resolve()
argv = str(python), "-S", "-c", sys.argv[2], str(folder / "outside")
plan = tiers._plan(Job(argv, folder / "own", folder / "own", Limits(cpu=5, wall=10)), folder)
plan.landlock = list(map(str, system.readable_paths([python.parents[1], folder / "outside"])))
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
sys.exit(supervisor._run(plan, os.getppid())[1])
"""
PROGRAM = """
import os, sys
os.kill(os.getpid(), 0)
outside = sys.argv[1]
for attempt in ("os.truncate(outside, 0)", "os.open(outside, os.O_RDONLY | os.O_TRUNC)", "os.kill(os.getppid(), 0)"):
    try:
        eval(attempt)
        sys.exit(3)
    except PermissionError:
        pass
for text in ("first", "last"):
    with open("result", "w") as file:
        file.write(text)
"""


def test_an_outside_file_is_not_truncated_nor_an_outside_process_signalled(tmp_path):
    if obstacle("landlock"):
        pytest.skip("Landlock does not work here")
    (tmp_path / "own").mkdir()
    (tmp_path / "outside").write_text("kept")
    subprocess.run([sys.executable, "-c", SUPERVISOR, tmp_path, PROGRAM], check=True)
    assert ((tmp_path / "outside").read_text(), (tmp_path / "own/result").read_text()) == ("kept", "last")
