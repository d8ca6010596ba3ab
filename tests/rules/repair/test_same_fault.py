"""A static finding is free only where a charged failure is the same fault."""

import pytest

from rules.observation import Observation
from rules.repair.same_fault import shown_by
from tests.support.records import finding


def is_shown(rule, other_rule, kind, other_line=3, effect=None, caused=False):
    static = finding(rule=rule, path="a.py", line=3)
    other = finding(rule=other_rule, path="a.py", line=other_line, cause=static.id if caused else None)
    own = Observation(id=static.id, assignment="A1", kind="code", case=static.id, verdict="failed", finding=static.id)
    seen = [own, Observation(id="x", assignment="A1", kind=kind, case="x", verdict="failed", finding=other.id)]
    if effect is not None:
        seen.append(Observation(assignment="A1", kind="effect", case=static.id, verdict="failed", cures=effect))
    return shown_by(own, seen, {static.id: static, other.id: other}) == ("x",)


@pytest.mark.parametrize(
    ("rule", "other", "kind", "options"),
    [
        ("undefined-name", "run-failure", "course", {}),
        ("lost-assignment", "edge-wrong", "probe", {"other_line": None, "effect": ("x",)}),
        ("hardcoded-path", "interface-deviation", "form", {"other_line": 9, "caused": True}),
        ("range-misses-first", "wrong-formula", "method", {}),
        ("scan-in-loop", "too-slow", "time", {"other_line": None}),
        ("set-order", "unstable-output", "repeat", {"other_line": 9, "effect": ()}),
    ],
)
def test_one_fault_seen_by_reading_and_by_running(rule, other, kind, options):
    assert is_shown(rule, other, kind, **options)


@pytest.mark.parametrize(
    ("rule", "other", "kind", "options"),
    [
        ("endless-loop", "run-failure", "course", {}),
        ("undefined-name", "run-failure", "course", {"other_line": 9}),
        ("append-output", "interface-deviation", "form", {}),
        ("append-output", "hardcoded-path", "code", {}),
        ("append-output", "unstable-output", "repeat", {}),
        ("set-order", "output-format", "form", {"effect": ()}),
    ],
)
def test_two_faults_that_only_share_a_line_or_a_theme(rule, other, kind, options):
    assert not is_shown(rule, other, kind, **options)
