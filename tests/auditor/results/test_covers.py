"""A decision stays with the findings and observations that the TA saw, whatever a later audit makes of them."""

import shutil
from dataclasses import replace

import pytest

from auditor.results.class_folder import ClassFolder
from auditor.results.exports import gather
from reports.record.model import Override, load_audit
from reports.record.overrides import covered_by
from rules.observation import Observation
from tests.support.classes import Classroom, save_decisions
from tests.support.records import finding, record, wrong_result

CASE = Observation(assignment="A1", kind="course", case="one", verdict="passed", share=1)
EMPTY, HUGE = (
    Observation(
        assignment="A1", kind="probe", case=case, verdict="failed", topic=case, signature=(case,), severity="major"
    )
    for case in ("empty", "huge")
)
CAUSE = finding(id="cause")
ON_EMPTY, ON_HUGE = (finding(id=one.case, observed=(one.id,)) for one in (EMPTY, HUGE))
DISMISS = Override(submission="kim", finding="cause", dismiss=True, reason="과제에 없는 입력이다")


@pytest.fixture
def room(tmp_path, monkeypatch):
    room = Classroom(tmp_path, monkeypatch)
    room.write({"in/kim/A1.py": "pass"})
    return room


def audit(room, *findings, scheme=2, options=()):
    """Audit again, with a search that ends in these findings."""
    observations = [CASE, EMPTY, HUGE] if scheme == 2 else []

    def amend(made):
        [result] = made.assignments
        result = result.model_copy(update={"scheme": scheme, "observations": observations})
        return made.model_copy(update={"assignments": [result], "findings": list(findings)})

    room.amend = amend
    assert room.cohort("in", "--only", "A1", "--budget", str(len(room.audits)), *options) == 0
    return load_audit(room.out / "kim")


def charged(audit):
    return {id for charge in audit.assignments[0].charges if charge.points for id in charge.observed}


def test_a_decision_covers_the_consequences_except_a_wrong_result():
    wrong = wrong_result(id="wrong", cause="cause", observed=(CASE.id,))
    findings = [CAUSE, wrong, replace(ON_EMPTY, cause="wrong"), ON_HUGE]
    assert covered_by(record(findings), DISMISS) == [EMPTY.id, "cause", "empty"]


@pytest.mark.parametrize("by_file", [False, True])
def test_a_later_search_neither_widens_nor_orphans_a_decision(room, by_file):
    assert charged(audit(room, CAUSE, replace(ON_EMPTY, cause="cause"), ON_HUGE)) == {EMPTY.id, HUGE.id}
    options = room.overrides('submission = "kim"; finding = "cause"; dismiss = true') if by_file else []
    if not by_file:
        save_decisions(ClassFolder.open(room.out), [DISMISS], "ta")
        (room.out / "kim/audit.json").unlink()  # the event alone must know
    wider = audit(room, CAUSE, replace(ON_EMPTY, cause="cause"), replace(ON_HUGE, cause="cause"), options=options)
    assert charged(wider) == {HUGE.id}
    renamed = audit(room, replace(ON_EMPTY, id="renamed"), ON_HUGE)
    assert charged(renamed) == {HUGE.id} and not renamed.decisions[0].unmatched
    assert "이 지적을 철회했다" in (room.out / "kim/report.md").read_text(encoding="utf-8")
    [comment] = gather(ClassFolder.open(room.out), "A1").comments.values()
    assert "이 지적을 철회했다" in comment


def test_what_a_decision_covers_outlives_undoing_merging_and_adoption(room):
    audit(room, CAUSE, replace(ON_EMPTY, cause="cause"), ON_HUGE)
    other = ClassFolder.open(shutil.copytree(room.out, room.root / "copy"))
    event = save_decisions(other, [DISMISS], "ta")
    audit(room, ON_EMPTY, ON_HUGE)
    folder = ClassFolder.open(room.out)
    folder.merge(other.root)
    undone = folder.decisions.undo(event.id, "ta")
    folder.refresh_after([undone])
    folder.refresh_after([folder.decisions.restore(undone.id, "ta")])
    assert charged(folder.audit("kim")) == {HUGE.id}
    shutil.rmtree(room.out / "_state")
    [adopted] = ClassFolder.open(room.out).decisions.in_force()
    assert EMPTY.id in adopted.made.covers


def test_a_decision_made_under_scheme_1_reaches_the_observations_of_its_findings(room):
    audit(room, CAUSE, replace(ON_EMPTY, cause="cause", observed=()), scheme=1)
    save_decisions(ClassFolder.open(room.out), [DISMISS], "ta")
    assert charged(audit(room, ON_EMPTY, ON_HUGE)) == {HUGE.id}


def test_a_decision_is_unmatched_once_nothing_that_it_covers_is_left(room):
    audit(room, CAUSE, ON_EMPTY, ON_HUGE)
    save_decisions(ClassFolder.open(room.out), [DISMISS], "ta")
    assert audit(room, ON_EMPTY, ON_HUGE).decisions[0].unmatched
