"""A student's own program on a system without a sandbox, tried here with the seam switched off."""

import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

from auditor import api
from auditor.sandbox.job import Job, Limits
from auditor.sandbox.portable import Portable
from auditor.sandbox.workspace import workspace
from tests.support.courses import write_course
from tests.support.repositories import write_tree

# Starts the auditor as on a system that has none of the modules, calls and signals that Windows lacks.
ELSEWHERE = """
import os, signal, subprocess, sys
import filelock, psutil
from auditor.sandbox import host
host.is_linux = lambda: False
sys.modules.update(fcntl=None, resource=None, py_landlock=None)
for name in ("mkfifo", "killpg", "sysconf", "symlink", "setsid"):
    delattr(os, name)
for name in ("SIGVTALRM", "SIGALRM", "SIGXCPU", "SIGPROF", "SIGCHLD", "setitimer"):
    delattr(signal, name)
from auditor.cli import main
sys.exit(main(sys.argv[1:]))
"""
PAIRS = [(4, 3), (9, 2), (1, 7), (5, 6)]
SETTINGS = 'names = ["total"]\n' + "".join(
    f'[[assignments.cases]]\nid = "c{a}"\ninputs."-" = "{a}.in"\nanswers."-" = "{a}.out"\n' for a, _ in PAIRS
)
STAFF = {f"{a}.in": f"{a} {b}\n" for a, b in PAIRS} | {f"{a}.out": f"{a + b}\n" for a, b in PAIRS}
SLIP = "a, b = map(int, input().split())\nprint(a - b)\n"


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_slip_gets_its_line_and_patch_without_anything_of_linuxs(tmp_path):
    course, work = write_course(tmp_path, SETTINGS, STAFF), write_tree(tmp_path / "work", {"total.py": SLIP})
    command = [sys.executable, "-c", ELSEWHERE, "audit", work, "--course", course, "--out", tmp_path / "out"]
    env = os.environ | {"AUDITOR_CACHE": str(tmp_path / "cache")}
    subprocess.run([*command, "--budget", "0", "--no-sandbox"], env=env, check=True)
    record = api.load(tmp_path / "out")
    [fault] = [found for found in record["findings"] if found["rule"] == "located-fault"]
    assert (record["settings"]["sandbox"], fault["line"], fault["fix"]["status"]) == ("none", 2, "verified")


def test_consent_is_asked_once_for_a_folder_and_never_for_a_class(tmp_path, monkeypatch, capsys):
    settings = 'names = ["total"]\ncases = [{ id = "one", inputs."-" = "one.txt", answers."-" = "out.txt" }]\n'
    course = write_course(tmp_path, settings, {"one.txt": "4 3\n", "out.txt": "1\n"})
    write_tree(tmp_path / "class/work", {"total.py": SLIP})
    monkeypatch.setattr("auditor.sandbox.choose.is_linux", lambda: False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))

    def score(command, path, stdin):
        monkeypatch.setattr(sys, "stdin", stdin)
        out = tmp_path / f"out{len(list(tmp_path.iterdir()))}"
        options = ["--course", str(course), "--out", str(out), "--marks-only"]
        api.main([command, str(tmp_path / path), *options, *(["--jobs", "1"] if command == "cohort" else [])])
        records = list(out.glob("**/audit.json"))
        return api.load(records[0])["score"] if records else None

    assert score("audit", "class/work", io.StringIO("y\n")) is None
    assert score("audit", "class/work", Terminal("\n")) is None
    assert score("audit", "class/work", Terminal("y\n")) == 100
    assert capsys.readouterr().err.count("[y/N]") == 2
    assert score("audit", "class/work", io.StringIO()) == 100
    score("cohort", "class", terminal := Terminal("y\n"))
    assert terminal.read() == "y\n"


@pytest.mark.parametrize(
    ("source", "ending"),
    [
        ("while True: pass", "timed-out"),
        ("import time; time.sleep(60)", "timed-out"),
        ("import time; held = b'x' * (96 << 20); time.sleep(60)", "out-of-memory"),
        ("import time; print('x' * (2 << 20)); time.sleep(60)", "output-limit"),
        ("raise SystemExit(3)", "crashed"),
    ],
)
def test_the_limits_still_hold(source, ending):
    limits = Limits(cpu=0.3, wall=0.5 if ending == "timed-out" else 30, memory=64 << 20, output=1 << 20)
    with workspace({}) as space:
        job = Job((str(Path(sys.executable).resolve()), "-S", "-c", source), space.path, space.root, limits)
        assert Portable().run(job).ending == ending
