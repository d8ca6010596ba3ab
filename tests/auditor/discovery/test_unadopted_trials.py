"""What the search tried and did not adopt never holds a mark."""

import pytest

from rules.lab import NotChecked
from tests.support.courses import run_cases, write_course

SETTINGS = """\
compare = { kind = "command", run = ["python3", "check.py"] }
newline = "crlf"
cases = [{ id = "twelve", inputs."-" = "twelve.txt" }]
"""
FILES = {
    "twelve.txt": "12\r\n",
    "check.py": """\
import json, sys
a, b = map(int, open(sys.argv[2] + "/stdout").read().split())
print(json.dumps({"score": int(a * b == 12)}))
""",
}


def graded(tmp_path, source):
    return run_cases(write_course(tmp_path, SETTINGS, FILES), tmp_path / "student", {"main.py": source})


def test_a_checker_that_fails_only_under_python_2_holds_nothing(tmp_path, python2):
    [trial] = graded(tmp_path, "n = int(input())\nprint(n, 2)\n").required
    assert (trial.verdict.quality, trial.run.outputs) == ("wrong", {"-": b"12 2\n"})


def test_a_checker_that_fails_only_under_another_call_holds_nothing(tmp_path):
    source = 'import sys\nprint("5 5" if b"\\r" in open(0, "rb").read() else f"{None}")\n'
    [trial] = graded(tmp_path, source).required
    assert (trial.verdict.quality, trial.run.outputs) == ("wrong", {"-": b"5 5\n"})


def test_a_checker_that_fails_under_the_dialect_which_the_program_needs_holds_the_mark(tmp_path, python2):
    with pytest.raises(NotChecked, match="채점기"):
        graded(tmp_path, "print({}.has_key(input()))\n")
