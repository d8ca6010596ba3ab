"""Which fixes `--fix` may make, and that a seed makes a program repeat."""

import json

import pytest

from rules.examples import example_files
from rules.repair.fixes import fixed_files, risk_of
from rules.source.project import Project
from rules.static import run_static

DRAW = "import random\nprint(random.random())\n"
UNSAFE = {
    "a file that gathers runs": ("append-output", 'open("all.csv", "a").write("1")'),
    "a name in another style": ("undefined-name", "SCORE = 5\nprint(score.total())"),
    "a slip that a handler hides": ("undefined-name", "values = 1\ntry:\n    print(valeus)\nexcept Exception:\n    0"),
    "None in a set": ("set-order", 'open("o", "w").write(",".join(map(str, {"a", None})))'),
    "an unknown member": ("set-order", 'import m\ns = {"a"}\ns.add(m.x)\nopen("o", "w").write(",".join(s))'),
    "a dropped result": ("discarded-result", "x = [2, 1]\nsorted(x)\nprint(x)"),
    "a constant that resets": ("missing-global", "n = 1\ndef f():\n    n = 0\ndef g():\n    return n\nf()\ng()"),
    "a seed in every worker": ("unseeded-rng", "import multiprocessing\n" + DRAW),
    "a random file name": ("unseeded-rng", "import random\nn = random.randint(0, 9)\nopen(f'{n}.txt', 'w')"),
    "a generator made per call": ("unseeded-rng", "import random\ndef f():\n    return random.Random().random()\nf()"),
}
SAFE = {
    "a plain slip": ("undefined-name", "values = 1\nprint(valeus)"),
    "a set of words": ("set-order", 'open("o", "w").write(",".join(set(input().split())))'),
    "a counter that crashes": ("missing-global", "n = 0\ndef f():\n    n += 1\nf()"),
    "a seed": ("unseeded-rng", DRAW),
}


def fix(rule, example):
    project = Project(example_files(example))
    (found,) = (found for found in run_static(project) if found.rule == rule)
    files = fixed_files(project, found)
    return files, risk_of(found, files)


@pytest.mark.parametrize(("rule", "source"), UNSAFE.values(), ids=UNSAFE)
def test_unsafe(rule, source):
    files, risk = fix(rule, source)
    assert files
    assert risk


@pytest.mark.parametrize(("rule", "source"), SAFE.values(), ids=SAFE)
def test_safe(rule, source):
    files, risk = fix(rule, source)
    assert files
    assert not risk


@pytest.mark.parametrize(
    "source",
    [
        "import random as r\nvalue = r.random()",
        "from random import random\nvalue = random()",
        "from random import *\nvalue = random()",
        "import numpy as np\nvalue = np.random.rand()",
        "import numpy as np\nvalue = np.random.default_rng().random()",
        "from numpy import random\ndef f():\n    return random.rand()\nvalue = f()",
    ],
)
def test_a_seeded_program_repeats(source):
    files, _ = fix("unseeded-rng", source)
    first, second = {}, {}
    exec(files["main.py"], first)
    exec(files["main.py"], second)
    assert first["value"] == second["value"]


def test_the_seed_goes_into_the_script_and_not_its_library():
    library = "import random\ndef draw():\n    return random.random()\n"
    files, _ = fix("unseeded-rng", {"lib.py": library, "main.py": "import lib\nprint(lib.draw())\n"})
    assert files == {"main.py": b"import lib\nimport random\nrandom.seed(0)\nprint(lib.draw())\n"}


def test_a_file_that_is_still_read_is_not_closed():
    assert fix("discarded-result", "file = open('a')\nfile.close\nprint(file.read())")[0] == {}


def test_a_notebook_that_colab_saved_on_one_line_stays_so():
    def saved(code):
        return json.dumps({"cells": [{"cell_type": "code", "source": code}]}, separators=(",", ":"))

    files, _ = fix("undefined-name", {"a.ipynb": saved("values = 1\nprint(valeus)")})
    assert files == {"a.ipynb": saved("values = 1\nprint(values)").encode()}


def test_a_call_that_works_through_its_argument_gets_no_edit():
    source = "def grow(seen):\n    seen.add(1)\n    return seen\nseen = set()\nseen.union(grow(seen))\nprint(seen)"
    assert fix("discarded-result", source)[0] == {}
