from dataclasses import replace

from rules.diagnosis.links import link
from rules.finding import Finding
from rules.source.project import Project

TIMER = "started = 0\n\ndef begin():\n    started = 5\n"


def made(rule, **fields):
    return Finding(**{"rule": rule, "title": rule, "severity": "major", "basis": "read", "assignment": "A1", **fields})


def linked(findings, files=(), order=("A1", "A2")):
    project = Project({path: text.encode() for path, text in dict(files).items()})
    changed = {finding.id: finding for finding in link(project, order, findings, [])}
    return [changed.get(finding.id, finding) for finding in findings]


def test_a_story_has_one_root_and_the_regressions_commit():
    typo = made("lost-assignment")
    dead = made("dead-option", cause=typo.id)
    result = linked([typo, dead, made("regression", cause=dead.id, commit="abc")])
    assert [finding.cause for finding in result] == [None, typo.id, typo.id]
    assert result[1].commit == "abc"


def test_a_crash_is_explained_only_by_a_fault_on_its_own_line():
    call = made("call-mismatch", path="a.py", line=7)
    result = linked([call, made("run-failure", path="a.py", line=7), made("edge-crash", path="a.py", line=8)])
    assert [finding.cause for finding in result] == [None, call.id, None]


def test_a_withdrawn_cause_or_a_ring_never_hides_a_charge():
    first, second = made("edge-crash"), made("edge-wrong")
    result = linked([replace(first, cause=second.id), replace(second, cause=first.id), made("weak-result", cause="x")])
    assert [finding.cause for finding in result] == [None, first.id, None]


def timers():
    return [made("missing-global", key="k", assignment=name, path=f"{name}/t.py", line=4) for name in ("A1", "A2")]


def test_a_copy_is_told_under_the_assignment_that_comes_first_in_the_course():
    files = {"A1/t.py": TIMER.replace("= 5", "= 5  # now"), "A2/t.py": TIMER}
    copy, original = linked(timers(), files, order=("A2", "A1"))
    assert (copy.cause, original.cause) == (original.id, None)
    assert [place.path for place in original.related] == ["A1/t.py"]


def test_the_same_mistake_in_other_code_is_no_copy():
    findings = timers()
    assert linked(findings, {"A1/t.py": TIMER, "A2/t.py": TIMER.replace("5", "6")}) == findings
