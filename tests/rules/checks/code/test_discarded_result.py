import pytest

from rules.checks.code.discarded_result import check
from rules.source.project import Project

OPENING = 'import sys\nask = sys.stdin.readline\nsource = open("scores.txt")\nlines = list(source)\nline = "a b"\n'


def found(statement):
    return list(check(Project({"main.py": f"{OPENING}{statement}\nprint(line, lines)\n".encode()})))


@pytest.mark.parametrize(
    "statement",
    ["source.readline().split()", "next(source).strip()", "input().strip()", "ask().rstrip()", "lines.pop(0).strip()"],
)
def test_a_statement_that_skips_a_line_of_input_is_not_idle(statement):
    assert found(statement) == []


def test_the_same_call_on_a_value_that_was_read_earlier_is():
    assert [finding.line for finding in found("line.split()")] == [6]
