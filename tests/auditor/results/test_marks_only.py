"""`--marks-only` gives the marks now, leaves the explanations to a later run, and never takes any away."""

import pytest

from auditor import api
from auditor.cli import main
from reports.record.model import load_audit
from tests.support.classes import Classroom
from tests.support.records import finding

DIAGNOSIS = finding("note", id="diagnosis")
COHORT = ["cohort", "in", "--out", "out", "--course", "course.toml"]
AUDIT = ["audit", "in/kim", "--out", "out/kim", "--course", "course.toml"]


def by_depth(audit):
    """Only a full audit waits for the slow A1, and explains it."""
    if not audit.settings.marks_only:
        return audit.model_copy(update={"findings": [*audit.findings, DIAGNOSIS]})
    held = [a.model_copy(update={"status": "timed-out"}) if a.id == "A1" else a for a in audit.assignments]
    return audit.model_copy(update={"assignments": held})


@pytest.fixture
def room(tmp_path, monkeypatch):
    room = Classroom(tmp_path, monkeypatch)
    room.write({"in/kim/A1.py": "major", "in/kim/A2.py": "minor", "in/lee/A1.py": "pass"})
    room.course(top='seed = "ours"')  # or a lone audit and a class would mark different cases
    room.amend = by_depth
    return room


def is_explained(room):
    return DIAGNOSIS in load_audit(room.out / "kim").findings


@pytest.mark.parametrize("command", [COHORT, AUDIT])
def test_a_later_full_run_adds_what_was_left_out(room, capsys, command):
    assert main([*command, "--marks-only"]) == 0
    assert "점수만 매겼다" in capsys.readouterr().out and not (room.out / "similarity.html").exists()
    assert room.scores("kim") == {"A1": None, "A2": 98} and not is_explained(room)
    assert main(command) == 0
    assert room.scores("kim") == {"A1": 90, "A2": 98} and is_explained(room)
    said = capsys.readouterr().out
    assert "kim A1: 보류 → 90점" in said and "점수만 매겼다" not in said


@pytest.mark.parametrize("full", [COHORT, AUDIT])
@pytest.mark.parametrize("brief", [COHORT, AUDIT, [*COHORT, "--only", "A1"]])
def test_it_keeps_the_full_audit_of_an_unchanged_submission(room, full, brief):
    assert main(full) == main([*brief, "--marks-only"]) == 0
    assert room.scores("kim") == {"A1": 90, "A2": 98} and is_explained(room)


def test_it_keeps_one_assignments_full_audit_while_it_marks_another(room):
    assert main([*COHORT, "--only", "A1"]) == main([*COHORT, "--marks-only"]) == 0
    assert room.scores("kim") == {"A1": 90, "A2": 98} and is_explained(room)


@pytest.mark.parametrize("change", [{"in/kim/A1.py": "minor"}, {"answer.txt": "2"}])
def test_it_replaces_the_full_audit_of_another_submission_or_other_cases(room, change):
    assert main(COHORT) == 0
    room.write(change)
    assert main([*COHORT, "--marks-only"]) == 0
    assert room.scores("kim")["A1"] is None and not is_explained(room)


def test_it_audits_nobody_again_after_a_full_run_or_after_itself(room):
    assert main([*COHORT, "--marks-only", "--budget", "5"]) == main([*COHORT, "--marks-only"]) == 0
    assert len(room.audits) == 2
    assert main(COHORT) == main([*COHORT, "--marks-only"]) == 0
    assert len(room.audits) == 4


def test_the_library_takes_it_and_refuses_it_where_nothing_is_marked(room):
    assert api.audit("in/kim", "one", course="course.toml", marks_only=True)["settings"]["marks_only"]
    for options in ({"run": False}, {"no_course": True}):
        with pytest.raises(api.InputError, match="--marks-only"):
            api.audit("in/kim", "two", marks_only=True, **options)
