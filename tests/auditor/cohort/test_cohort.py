import json
import os
import random
import signal
import subprocess
import sys
import time

import psutil
import pytest

from auditor.cli import main
from tests.support.repositories import commit_trees, write_tree, zipped
from tests.support.word_count import COURSE, RIGHT, UNORDERED, WRONG

NAMES = ("clone", "folder", "upload")


@pytest.fixture
def submissions(tmp_path):
    folder = tmp_path / "class"
    commit_trees(folder / "clone", [{"wordcount.py": RIGHT}])
    write_tree(folder, {"folder/wordcount.py": WRONG, "broken.zip": "not a zip"})
    zipped(folder / "upload.zip", {"hw/wordcount.py": UNORDERED})
    return folder


def command(folder, out, *options):
    return ["cohort", str(folder), "--out", str(out), "--course", str(COURSE), "--budget", "0", *map(str, options)]


def start(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", *map(str, arguments)], stderr=subprocess.PIPE, text=True, **options)


def scores(out):
    return {path.parent.name: json.loads(path.read_bytes())["score"] for path in out.glob("*/audit.json")}


def assert_graded(out):
    found = scores(out)
    assert found["clone"] == 100 >= found["upload"] > 74 >= found["folder"]
    assert "손상된" in (out / "index.html").read_text()


def wait_for(condition):
    for _ in range(12_000):
        if found := condition():
            return found
        time.sleep(0.01)
    raise AssertionError("it never happened")


def test_a_bad_submission_stops_nothing_and_only_what_changed_is_redone(submissions, tmp_path, capsys):
    out = tmp_path / "out"
    assert main(command(submissions, out, "--jobs", 1)) == 0
    assert_graded(out)
    untouched = (out / "clone/audit.json").stat().st_mtime_ns
    write_tree(submissions, {"folder/wordcount.py": RIGHT})
    overrides = '[[overrides]]\nsubmission = "upload"\nassignment = "HW1"\nscore = 81\nreason = "지각"\n'
    write_tree(tmp_path, {"overrides.toml": overrides})
    assert main(command(submissions, out, "--jobs", 1, "--overrides", tmp_path / "overrides.toml")) == 0
    assert "그중 2개는 바뀐 것이 없어" in capsys.readouterr().out
    assert scores(out) == {"clone": 100, "folder": 100, "upload": 81}
    assert (out / "clone/audit.json").stat().st_mtime_ns == untouched


def test_a_dying_worker_loses_no_submission(submissions, tmp_path):
    cohort = start("auditor", *command(submissions, tmp_path / "out", "--jobs", 1))
    children = psutil.Process(cohort.pid).children
    cohort.stderr.readline()
    wait_for(lambda: [child for child in children() if "spawn_main" in " ".join(child.cmdline())])[0].kill()
    cohort.communicate()
    assert cohort.returncode == 0
    assert_graded(tmp_path / "out")


def test_kills_at_random_moments_and_two_runs_on_one_cache_change_no_grade(submissions, tmp_path):
    chance, environment = random.Random(7), os.environ | {"AUDITOR_CACHE": str(tmp_path / "cache")}
    for _ in range(2):
        cohort = start("auditor", *command(submissions, tmp_path / "killed", "--jobs", 1), env=environment)
        cohort.stderr.readline()
        time.sleep(chance.random())
        cohort.send_signal(signal.SIGKILL)
        cohort.communicate()  # returns only once the workers, which share its pipe, have gone too
        assert scores(tmp_path / "killed").keys() <= set(NAMES)
    outs = [tmp_path / "killed", tmp_path / "fresh"]
    for cohort in [start("auditor", *command(submissions, out, "--jobs", 1), env=environment) for out in outs]:
        cohort.communicate()
    assert_graded(outs[0])
    assert (outs[0] / "grades.csv").read_bytes() == (outs[1] / "grades.csv").read_bytes()


def test_a_dask_cluster_finishes_after_losing_a_worker(submissions, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": True}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        workers = {}
        try:
            for name in ("first", "second"):
                workers[name] = subprocess.Popen(
                    [
                        *(sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address),
                        *("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"),
                        *("--no-nanny", "--nthreads=1", f"--name={name}"),
                    ],
                    env=os.environ | {"AUDITOR_CACHE": str(tmp_path / name)},
                    stderr=subprocess.DEVNULL,
                )
            client.wait_for_workers(2, timeout=120)
            cohort = start("auditor", *command(submissions, tmp_path / "out", "--scheduler", cluster.scheduler_address))
            busy = wait_for(lambda: [name for name in workers if (tmp_path / name / "runs").exists()])
            workers[busy[0]].kill()
            cohort.communicate()
        finally:
            for worker in workers.values():
                worker.kill()
                worker.wait()
    assert cohort.returncode == 0
    assert_graded(tmp_path / "out")
