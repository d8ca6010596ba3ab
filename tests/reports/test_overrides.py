import unicodedata

import pytest

from reference_impls.common.errors import InputError
from reports.grading.grade import grade
from reports.record.overrides import Overrides, load_overrides
from reports.student.render import render_files
from tests.support.records import assignment, finding, overrides, record, wrong_result

FILE = '[[overrides]]\nsubmission = "김학생"\nassignment = "A1"\nscore = 80\nreason = "구두 설명으로 확인"\n'


def test_dismissing_a_cause_clears_its_consequences_but_not_a_wrong_result():
    cause = finding("critical")
    findings = [cause, finding(cause=cause.id), wrong_result(cause=cause.id)]
    audit = grade(record(findings, [assignment(quality="wrong")]), overrides({"finding": cause.id, "dismiss": True}))
    assert audit.score == 74
    assert sorted(charge.kind for charge in audit.assignments[0].charges) == ["dismissed", "dismissed", "result"]


def test_a_severity_covers_the_consequences_and_leaves_the_findings_as_found():
    cause = finding("critical")
    before = record([cause, finding("major", cause=cause.id)])
    after = grade(before, overrides({"finding": cause.id, "severity": "minor"}))
    assert (before.score, after.score) == (88, 99)
    assert after.findings == before.findings
    assert grade(after, Overrides()) == before


@pytest.mark.parametrize(("decision", "score"), [({"dismiss": True}, 100), ({"severity": "major"}, 95)])
def test_the_ta_can_lift_the_cap_of_a_wrong_result(decision, score):
    wrong = wrong_result()
    audit = record([wrong], [assignment(quality="wrong")])
    assert grade(audit, overrides({"finding": wrong.id} | decision)).score == score


@pytest.mark.parametrize("doubt", [{"proposed": True}, {"basis": "suspected"}])
def test_confirming_makes_a_charge(doubt):
    found = finding(**doubt)
    assert grade(record([found]), overrides({"finding": found.id, "confirm": True})).score == 95


def test_a_set_score_settles_a_held_grade_and_the_ledger_still_adds_up():
    audit = grade(record([finding()], [assignment(status="timed-out")]), overrides({"assignment": "A1", "score": 0}))
    assert (audit.score, audit.grade) == (0, "F")
    assert [(charge.kind, charge.points) for charge in audit.assignments[0].charges] == [
        ("charged", 5),
        ("override", 95),
    ]
    assert grade(audit) == audit


def test_another_students_overrides_stay_out_of_the_record():
    theirs = overrides({"submission": "lee", "assignment": "A1", "score": 1})
    assert grade(record(), theirs) == record()
    assert theirs.strangers(["kim"]) == ["lee"]


def test_a_decision_survives_a_new_audit_and_is_flagged_when_the_submission_changed():
    decided = overrides({"assignment": "A1", "score": 80})
    decisions = grade(record(), decided).decisions
    same = record(decisions=decisions)
    assert (same.score, same.decisions[0].changed) == (80, False)
    for given in (None, decided):
        changed = grade(record(fingerprint="b" * 32, decisions=decisions), given)
        assert (changed.score, changed.decisions[0].changed) == (None, True)
    assert "제출물이 바뀌었" in render_files(changed)["report.md"].decode()
    looked_again = overrides({"assignment": "A1", "score": 80, "fingerprint": "b" * 12})
    assert not grade(changed, looked_again).decisions[0].changed


@pytest.mark.parametrize(
    "target",
    [{"finding": "gone", "dismiss": True}, {"assignment": "A9", "score": 1}, {"assignment": "A1", "entry": "b.py"}],
)
def test_a_decision_that_cannot_apply_is_flagged(target):
    audit = grade(record(), overrides(target))
    assert (audit.score, audit.decisions[0].unmatched) == (100, True)


@pytest.mark.parametrize(
    "saved",
    [
        FILE.encode("cp949"),
        FILE.encode("utf-16"),
        FILE.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        unicodedata.normalize("NFD", FILE).encode(),
    ],
)
def test_the_file_as_people_save_it(tmp_path, saved):
    (tmp_path / "o.toml").write_bytes(saved)
    audit = grade(record(name="김학생"), load_overrides(tmp_path / "o.toml"))
    assert (audit.score, audit.decisions[0].override.reason) == (80, "구두 설명으로 확인")


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("score", "scor", r"overrides\[1\].scor"),
        ("80", "180", "score"),
        ("80", "nan", "score"),
        ("구두 설명으로 확인", " ", "reason"),
        ("assignment", "finding", "assignment 항목이 있어야"),
        ("score = 80", "dismiss = true", "finding 항목이 있어야"),
        ("score = 80", "", "하나는 있어야"),
        ("= 80", "80", "TOML"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, old, new, named):
    (tmp_path / "o.toml").write_text(FILE.replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=named):
        load_overrides(tmp_path / "o.toml")
