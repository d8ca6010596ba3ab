from dataclasses import replace

import pytest

from auditor.lab.warm import library_imports
from rules.lab import Experiment
from tests.support.programs import APRIORI

PROGRAMS = {
    "unclosed file": "import sys\nout = open(sys.argv[3], 'w')\nout.write(open(sys.argv[2]).read())\nprint(__name__)",
    "crash": "def f():\n    return [][0]\nprint('before')\nf()",
    "syntax error": "def f(:",
    "exit message": "import atexit, sys\natexit.register(print, 'late')\nsys.exit('usage')",
    "unseeded draws": "import random\nprint(random.random(), random.Random().random(), list({'a', 'b', 'c'}))",
    "pool": "import multiprocessing\nif __name__ == '__main__':\n    print(multiprocessing.Pool(2).map(abs, [-1, -2]))",
}
LEAVES_STATE = """
import itertools, os, sys, tempfile, time
in_temporary = os.path.exists(tempfile.gettempdir() + "/left.txt")
print(hasattr(itertools, "mark"), os.listdir("."), os.listdir(".."), in_temporary, len(open(sys.argv[2]).read()))
sys.stdout.flush()
itertools.mark = 1
for path in ("left.txt", "../left.txt", tempfile.gettempdir() + "/left.txt", sys.argv[2]):
    open(path, "w").close()
if not os.fork():
    os.setsid()
    while True:
        open("from-daemon.txt", "w").close()
        time.sleep(0.001)
"""


@pytest.fixture
def subject(subject_of):
    return subject_of("A1", {"apriori.py": APRIORI})


def experiment(subject, source, **settings):
    return Experiment(subject.tiny.case, patch={"apriori.py": source.encode()}, **settings)


def test_a_warm_run_gives_what_a_cold_one_does_and_starts_no_sandbox_of_its_own(subject):
    for name, source in {"right": APRIORI, **PROGRAMS}.items():
        known = len(subject.lab.workshop.performed)
        warm = subject.lab.run_small(experiment(subject, source, repeat=1), 5)
        assert len(subject.lab.workshop.performed) == known, name
        cold = subject.lab.run(experiment(subject, source))
        for part in ("ending", "written", "outputs", "stdout", "failure"):
            assert getattr(warm, part) == getattr(cold, part), (name, part)


def test_nothing_passes_from_one_run_to_the_next(subject):
    first, second = (subject.lab.run_small(experiment(subject, LEAVES_STATE, repeat=n), 5) for n in (1, 2))
    assert first.ok and first.stdout.startswith("False") and second.stdout == first.stdout
    assert subject.lab.run_small(experiment(subject, APRIORI, repeat=3), 5).written == subject.tiny.run.written


def test_a_run_that_passes_a_limit_leaves_the_next_one_unharmed(subject):
    assert subject.lab.run_small(experiment(subject, "while True: pass"), 0.1).ending == "timed-out"
    assert subject.lab.run_small(experiment(subject, "while True: print('x' * 9999)"), 5).ending == "output-limit"
    assert subject.lab.run_small(experiment(subject, APRIORI, repeat=4), 5).outputs == subject.tiny.run.outputs


def test_a_trail_names_lines_and_types_and_a_run_is_remembered(subject):
    traced = experiment(subject, "def f(x):\n    return x\nif f(0):\n    f('a')\n", instruments=("trail",))
    run = subject.lab.run_small(traced, 5)
    assert run.readings["trail"]["lines"] == {"apriori.py": [1, 2, 3]}
    assert ["apriori.py", 1, "x", "int"] in run.readings["trail"]["types"]
    assert subject.lab.run_small(traced, 5) == run


def test_only_libraries_are_imported_beforehand():
    code = {"hw/main.py": b"import numpy as np, tree\nfrom . import x", "hw/tree.py": b"from pandas import read_csv"}
    assert library_imports(code, ("hw/main.py",)) == ["import numpy", "from pandas import read_csv"]


def shared(subject, source, repeat=0, limit=5):
    return subject.lab.run_small(experiment(subject, source, repeat=repeat, instruments=("warm_reuse",)), limit)


def test_runs_that_share_a_process_give_what_runs_of_their_own_do(subject):
    spoils = "import builtins, os, random, sys\nrandom.random()\nbuiltins.len = None\nos.mkdir('made')\n"
    spoils += "open(sys.argv[2], 'w').close()\nsys.setrecursionlimit(50)\nsys.stdout.close()"
    looks = "import os, sys\nprint(os.listdir('.'), len(open(sys.argv[2]).read()), sys.getrecursionlimit())"
    for name, source in {"spoils": spoils, "looks": looks, "right": APRIORI, **PROGRAMS}.items():
        if name != "pool":
            own, together = subject.lab.run_small(experiment(subject, source), 5), shared(subject, source)
            for part in ("ending", "written", "stdout", "failure"):
                assert getattr(own, part) == getattr(together, part), (name, part)


def test_a_shared_process_outlasts_an_endless_loop_and_never_serves_a_run_that_counts(subject):
    marks = "import itertools\nprint(hasattr(itertools, 'mark'))\nitertools.mark = 1"
    shared(subject, marks)
    assert shared(subject, "while True: pass", limit=0.02).ending == "timed-out"
    assert shared(subject, marks, repeat=1).stdout == "True\n"
    assert subject.lab.run_small(experiment(subject, marks), 5).stdout == "False\n"
    stubborn = "while True:\n    try:\n        while True: pass\n    except BaseException: pass"
    assert shared(subject, stubborn, limit=0.02).ending == "timed-out"
    assert shared(subject, marks, repeat=2).stdout == "False\n"


def test_a_run_that_may_be_shown_never_follows_a_secret_one_in_its_sandbox(subject):
    look = experiment(subject, "import os\nprint(os.getcwd().encode().hex())")
    secret = replace(look, case=replace(look.case, secret=True), repeat=1)
    first, hidden, last = (subject.lab.run_small(one, 5).stdout for one in (look, secret, replace(look, repeat=2)))
    assert first == hidden != last
