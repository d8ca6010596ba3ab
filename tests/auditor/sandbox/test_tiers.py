import os
import signal
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from auditor.sandbox import choose
from auditor.sandbox.choose import CONTAINED, choose_sandbox, obstacle
from auditor.sandbox.job import Job, Limits
from auditor.sandbox.workspace import workspace
from reference_impls.common.errors import InputError
from rules.lab import NotChecked

PYTHON = Path(sys.executable).resolve()
ROOMY = Limits(cpu=10, wall=20)


@pytest.fixture(params=CONTAINED)
def sandbox(request):
    if reason := obstacle(request.param):
        pytest.skip(reason)
    return choose_sandbox(prefer=request.param)


def run(sandbox, *argv, limits=ROOMY, **settings):
    with workspace({}) as space:
        return sandbox.run(Job(argv, space.path, space.root, limits, readable=(PYTHON.parents[1],), **settings))


def python(sandbox, source, **settings):
    return run(sandbox, str(PYTHON), "-S", "-c", source, **settings)


def marked(mark):
    return [process for process in psutil.process_iter(["cmdline"]) if mark in (process.info["cmdline"] or ())]


def wait_until(condition):
    while not condition():
        time.sleep(0.02)


def test_streams_and_exit_codes(sandbox):
    outcome = run(sandbox, "/bin/sh", "-c", "cat; echo oops >&2; exit 7", stdin=b"given")
    assert (outcome.ending, outcome.exit_code, outcome.stdout, outcome.stderr) == ("crashed", 7, b"given", b"oops\n")
    assert run(sandbox, "/bin/sh", "-c", "kill -SEGV $$").exit_code == 128 + signal.SIGSEGV


def test_the_users_variables_stay_outside(sandbox, monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "private")
    seen = run(sandbox, "env", env={"GIVEN": "yes"}).stdout
    assert b"GIVEN=yes" in seen
    assert b"COURSE_TOKEN" not in seen


def test_a_missing_program_is_our_failure_and_spoils_no_later_run(sandbox):
    with pytest.raises(NotChecked, match="no-such-program"):
        run(sandbox, "/usr/bin/no-such-program")
    assert run(sandbox, "true").ending == "ok"


def test_a_run_is_not_charged_for_the_one_before(sandbox):
    greedy = python(sandbox, "held = b'x' * (80 << 20)")
    assert run(sandbox, "true").memory < 80 << 20 < greedy.memory


@pytest.mark.parametrize("start", ["work()", "import threading; threading.Thread(target=work).start()"])
def test_time_spent_computing_is_not_wall_time(sandbox, start):
    source = f"import time\ndef work():\n    while time.process_time() < 0.4: pass\n{start}"
    assert python(sandbox, source, limits=Limits(cpu=10, wall=0.15)).ending == "ok"


def test_a_pool_of_workers_runs(sandbox):
    source = "import multiprocessing as m; print(m.get_context('fork').Pool(2).map(abs, [-1, -2]))"
    assert python(sandbox, source).stdout == b"[1, 2]\n"


def test_threads_get_their_own_answers(sandbox):
    with ThreadPoolExecutor(3) as pool:
        heard = list(pool.map(lambda number: run(sandbox, "echo", str(number)).stdout, range(9)))
    assert heard == [b"%d\n" % number for number in range(9)]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_run_ends_with_the_auditor(sandbox, tmp_path, how):
    mark = uuid.uuid4().hex
    script = f"""
import pathlib, signal
from auditor.sandbox.choose import choose_sandbox
from auditor.sandbox.job import Job, Limits
signal.signal(signal.SIGINT, signal.default_int_handler)
here = pathlib.Path({str(tmp_path)!r})
argv = ("/bin/sh", "-c", "touch started; sleep 60; true", {mark!r})
choose_sandbox(prefer={sandbox.tier!r}).run(Job(argv, here, here, Limits(60, 60)))
"""
    variables = os.environ | {"TMPDIR": str(tmp_path), "PYTHONPATH": str(Path(choose.__file__).parents[2])}
    with subprocess.Popen([sys.executable, "-c", script], env=variables, stderr=subprocess.DEVNULL) as auditor:
        wait_until(lambda: (tmp_path / "started").exists() or auditor.poll() is not None)
        left = marked(mark)
        auditor.send_signal(how)
    assert left
    psutil.wait_procs(left, timeout=30)
    assert not marked(mark)


def test_without_a_tier_nothing_runs_unless_allowed(monkeypatch):
    monkeypatch.delenv("AUDITOR_SANDBOX", raising=False)
    monkeypatch.setattr(choose, "obstacle", lambda tier: "막혀 있다.")
    with pytest.raises(NotChecked) as refusal:
        choose_sandbox()
    assert "--no-sandbox" in refusal.value.remedy
    assert choose_sandbox(allow_uncontained=True).tier == "none"


def test_an_unknown_tier_is_bad_input(monkeypatch):
    monkeypatch.setenv("AUDITOR_SANDBOX", "none")
    with pytest.raises(InputError, match="AUDITOR_SANDBOX"):
        choose_sandbox()
