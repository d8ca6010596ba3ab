"""Severity and scope follow consequence, and keys survive edits."""

import pytest

from rules.examples import example_files
from rules.rule import rules_in
from rules.source.project import Project
from rules.static import run_static

SLIP = """
def cutoff(strict):
    threshold = 0.5
    if strict:
        threshlod = 0.9
    return threshold
"""
FLAG = """
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--trees", type=int, default=%d)
args = parser.parse_args()
estimator = "tree"
if args.trees > 1:
    estimtaor = "forest"
print(estimator)
"""


def results(example, entry="main.py", **settings):
    return run_static(Project(example_files(example), {"A1": entry}, **settings), rules_in("code"))


def weights(example):
    return [(found.rule, found.severity, found.scope, found.basis) for found in results(example)]


@pytest.mark.parametrize(
    ("example", "severity", "scope"),
    [
        (SLIP + "print(cutoff(True))", "critical", "required"),
        ({"main.py": "import lib\nlib.cutoff(True)", "lib.py": SLIP}, "critical", "required"),
        ({"main.py": "", "draft.py": SLIP + "print(cutoff(True))"}, "minor", "hygiene"),
        (SLIP, "minor", "hygiene"),
        (FLAG % 1, "critical", "extra"),
        (FLAG % 5, "critical", "required"),
    ],
    ids=["entry", "imported", "side-script", "never-called", "opt-in", "on-by-default"],
)
def test_the_same_slip_weighs_by_where_it_stands(example, severity, scope):
    assert weights(example) == [("lost-assignment", severity, scope, "read")]


def test_a_leftover_is_only_a_note():
    assert weights(SLIP.replace("threshlod", "spare") + "cutoff(1)") == [("unused-variable", "note", "hygiene", "read")]


def test_a_plural_is_only_suspected():
    source = SLIP.replace("threshlod", "thresholds").replace("0.9", "strict * 2") + "cutoff(1)"
    assert weights(source) == [("lost-assignment", "minor", "required", "suspected")]


@pytest.mark.parametrize(
    ("value", "severity", "scope"), [("time.time()", "minor", "extra"), ("len(time.tzname)", "major", "required")]
)
def test_a_stopwatch_weighs_less_than_data(value, severity, scope):
    source = f"import time\nmark = 0\ndef start():\n    mark = {value}\nstart()\nprint(mark)"
    assert weights(source) == [("missing-global", severity, scope, "read")]


@pytest.mark.parametrize(("body", "severity"), [("u[0] - u[0]", "major"), ("u[0] * u[0]", "minor")])
def test_an_unused_parameter_is_major_where_its_sibling_stands_in(body, severity):
    (found,) = results(f"def gap(u, v):\n    return {body}\ngap([1], [2])")
    assert (found.rule, found.severity) == ("unused-parameter", severity)


def test_a_syntax_error_counts_only_in_the_program():
    found = results({"main.py": "import lib", "lib.py": "def f(:", "draft.py": "def g(:"})
    assert [(one.path, one.severity) for one in found] == [("draft.py", "minor"), ("lib.py", "critical")]


def test_keys_survive_a_rename_of_the_file_and_edits_round_the_fault():
    (before,) = results({"old/a.py": SLIP}, "old/a.py")
    (after,) = results({"new/b.py": "import os\n" + SLIP.replace("0.9", "0.75").replace("strict", "hard")}, "new/b.py")
    assert before.key == after.key


def test_other_files_are_seen_but_not_reported():
    files = {"lib.py": SLIP, "main.py": "from lib import cutoff\ncutoff()"}
    assert [(found.rule, found.path) for found in results(files, focus=["main.py"])] == [("call-mismatch", "main.py")]


@pytest.mark.parametrize(
    "example",
    [
        {"main.py": "from lib import *\nprint(add)", "lib.py": "from .compiled import add"},
        {"main.py": "from lib import *\nprint(add)", "lib.py": "globals().update(add=1)"},
        "import numpy as np\na = np.zeros(3)\na.clip(0, 1, a)\nprint(a)",
        "counts = {1: 2}\nfor key in counts.keys():\n    del counts[key]\nprint counts",
        "class Box:\n    def size(self, unit):\n        return self.inner.size(unit)\nBox().size(1)",
        "import argparse\np = argparse.ArgumentParser()\np.add_argument('names', nargs='+')\n"
        "open(p.parse_args().names[0])",
    ],
)
def test_look_alikes_are_silent(example):
    assert weights(example) == []


@pytest.mark.parametrize(
    "source",
    [
        "def grow(seen):\n    seen.add(1)\n    return seen\nseen = set()\nseen.union(grow(seen))\nprint(seen)",
        "file = open('a')\nfile.close\nprint(file.read())",
    ],
    ids=["filled-in-place", "still-read"],
)
def test_a_dropped_result_that_does_no_harm_is_a_note(source):
    assert weights(source) == [("discarded-result", "note", "required", "read")]


@pytest.mark.parametrize(("signature", "severity"), [("rows, spare", "note"), ("rows, rate=0.1", "minor")])
def test_an_ignored_setting_weighs_more_than_a_leftover_parameter(signature, severity):
    (found,) = results(f"def total({signature}):\n    return sum(rows)\ntotal([1], 2)")
    assert (found.rule, found.severity) == ("unused-parameter", severity)
