import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.support import classes


def _heed_interrupts():
    """A test run that was started in the background passes on its deafness to Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.fixture
def room(tmp_path, monkeypatch):
    """A class in which `major` is a charged finding on line 1, and `minor` a proposed one on line 2."""
    plain = classes.finding_of

    def located(id, severity):
        proposed = severity == "minor"
        return replace(
            plain(id, severity), title=f"{severity} 결함", path=f"{id}.py", line=1 + proposed, proposed=proposed
        )

    monkeypatch.setattr(classes, "finding_of", located)
    return classes.Classroom(tmp_path, monkeypatch)


@pytest.fixture
def serve(room):
    """Start `auditor serve` on the class, and return its process and its address."""
    started = []

    def start():
        command = [sys.executable, "-m", "auditor", "serve", str(room.out), "--author", "조교"]
        started.append(
            subprocess.Popen(
                command, preexec_fn=_heed_interrupts, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8"
            )
        )
        return started[-1], next(line for line in started[-1].stdout if line.startswith("http")).strip()

    yield start
    for process in started:
        process.kill()
        process.communicate()  # the pipes close when its writer has ended too
