"""The agent inside real interpreters: this one, and the oldest of Python 2 and 3 that pyenv has."""

import os
import subprocess
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

import pytest

from auditor.lab import instrumentation
from auditor.sandbox.workspace import workspace
from rules.lab import Conditions

VERSIONS = Path(os.environ.get("PYENV_ROOT", "~/.pyenv")).expanduser() / "versions"
OLD = [path for series in ("2.7", "3.6") for path in sorted(VERSIONS.glob(f"{series}.*/bin/python"))[:1]]
PINNED = Conditions()
every_python = pytest.mark.parametrize("python", [sys.executable, *OLD], ids=lambda path: Path(path).parts[-3])


def run(source, conditions=PINNED, instruments=(), python=sys.executable, files=None):
    with workspace({"main.py": textwrap.dedent(source).lstrip("\n").encode(), **(files or {})}) as space:
        variables = instrumentation.prepare(space.path, space.root, conditions, instruments)
        done = subprocess.run([python, "main.py"], cwd=space.root, env=variables, capture_output=True, text=True)
        assert done.stderr == ""
        return done.stdout.splitlines(), instrumentation.collect(space.path)


@every_python
def test_unseeded_and_clock_seeded_draws_follow_our_seed_and_the_programs_own_seed_wins(python):
    source = """
        import random, time
        print(random.random())
        print(random.Random().random())
        random.seed(time.time())
        print(random.random())
        random.seed(5)
        print(random.random())
    """
    first, again, other = (run(source, replace(PINNED, python_seed=seed), python=python)[0] for seed in (0, 0, 1))
    assert first == again
    assert [a == b for a, b in zip(first, other, strict=True)] == [False, False, False, True]
    assert len(set(first)) == 4


def test_numpy_generators_follow_our_seed():
    source = """
        import numpy as np
        for generator in np.random, np.random.default_rng(), np.random.RandomState(), np.random.default_rng(3):
            print(generator.random())
    """
    first, again, other = (run(source, replace(PINNED, numpy_seed=seed))[0] for seed in (0, 0, 1))
    assert first == again
    assert [a == b for a, b in zip(first, other, strict=True)] == [False, False, False, True]


def test_forked_workers_draw_apart_and_repeat():
    source = """
        import os, random
        for _ in range(2):
            if not os.fork():
                print(random.random(), flush=True)
                os._exit(0)
            os.wait()
    """
    first = run(source)[0]
    assert len(set(first)) == 2
    assert run(source)[0] == first


@every_python
def test_clock_and_listing(python):
    source = """
        import datetime, glob, time
        print(" ".join(glob.glob("*.txt")))
        print(datetime.datetime.now().year)
        print(time.strftime("%Y"))
    """
    files = dict.fromkeys(("b.txt", "a.txt"), b"")
    plain = run(source, python=python, files=files)[0]
    moved = run(source, replace(PINNED, listing=1, clock=800 * 86400), python=python, files=files)[0]
    assert (plain[0], moved[0]) == ("a.txt b.txt", "b.txt a.txt")
    assert moved[1] == moved[2]
    assert int(moved[1]) - int(plain[1]) in (2, 3)


@every_python
def test_coverage_and_draws(python):
    source = """
        import random
        import helper
        if helper.coin() > 2:
            print("never")
        random.seed(1)
        random.shuffle([1, 2, 3])
    """
    helper = b"import random\ndef coin():\n    return random.random()\n"
    _, seen = run(source, instruments=("coverage", "draws"), python=python, files={"helper.py": helper})
    assert seen["coverage"] == {"helper.py": [1, 2, 3], "main.py": [1, 2, 3, 5, 6]}
    assert seen["draws"] == [
        {"generator": "python", "path": "helper.py", "line": 3, "seeded": False},
        {"generator": "python", "path": "main.py", "line": 6, "seeded": True},
    ]


@every_python
def test_the_profile_finds_the_hot_line(python):
    source = """
        import os
        def hot():
            while os.times()[0] < 0.2: sum(range(50000))
        hot()
    """
    hottest, *rest = run(source, instruments=("profile",), python=python)[1]["profile"]
    assert (hottest["path"], hottest["line"]) == ("main.py", 3)
    assert [(row["line"], row["within"] > 0.9) for row in rest if row["line"] == 4] == [(4, True)]


def test_a_namesake_of_a_library_is_left_alone():
    assert run("import torch; print(torch.mine)", files={"torch.py": b"mine = 1"})[0] == ["1"]


def test_a_log_that_the_program_spoiled_is_left_out():
    source = "import os; open(os.environ['AUDITOR_AGENT'] + '/draws.jsonl', 'a').write('[[]]\\n')"
    assert run(source, instruments=("coverage", "draws"))[1].keys() == {"coverage"}
