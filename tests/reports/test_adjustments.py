import pytest

from reports.grading.grade import grade
from reports.record.model import HandInTime, LatePolicy, ManualItem
from reports.student.render import render_files
from rules.history import Commit
from tests.support.records import assignment, finding, overrides, record

DUE = "2026-04-20T23:59:00+09:00"
REPORT = ManualItem(id="report", title="보고서", points=20)
FAULT = finding()  # costs 5


def graded(*decisions, status="ran", late=None, **fields):
    result = assignment(status=status, due=DUE, late=LatePolicy(**{"per_day": 10} | (late or {})), **fields)
    commits = {"c" * 40: Commit("c" * 40, "2026-04-22T01:00:00+00:00", "fix")}
    decided = [decision if "finding" in decision else {"assignment": "A1"} | decision for decision in decisions]
    audit = grade(record([FAULT], [result], commits=commits), overrides(*decided))
    [result] = audit.assignments
    assert result.score is None or result.score == round(100 - sum(line.points for line in result.charges), 2)
    assert grade(audit) == audit
    return audit


@pytest.mark.parametrize(
    ("at", "late", "score"),
    [
        ("2026-04-20T23:59:59+09:00", {}, 95),
        ("2026-04-20T15:00:00+00:00", {}, 85),
        ("2026-04-21T23:59:30+09:00", {}, 85),
        ("2026-04-22T00:00:00+09:00", {}, 75),
        ("2026-04-21T00:09:00+09:00", {"grace_minutes": 10}, 95),
        ("2026-04-22T00:00:00+09:00", {"unit": "percent"}, 76),
        ("2026-04-30T00:00:00+09:00", {"most": 30}, 65),
        ("2026-04-22T00:00:00+09:00", {"zero_after_days": 1}, 0),
        ("2027-01-01T00:00:00+09:00", {}, 0),
    ],
)
def test_the_late_policy(at, late, score):
    assert graded(late=late, hand_in=HandInTime(at=at)).score == score


@pytest.mark.parametrize(
    ("fields", "score", "grounds"),
    [
        ({"hand_in": HandInTime(at="2026-04-21T10:00+09:00"), "commits": ["c" * 40]}, 85, "LMS에 기록된"),
        ({"hand_in": HandInTime(late=True)}, 85, "LMS가 지각으로"),
        ({"commits": ["c" * 40]}, 75, "마지막으로 고친 커밋"),
        ({}, 95, "제출 시각을 알 수 없어"),
    ],
)
def test_the_report_says_where_the_time_came_from(fields, score, grounds):
    audit = graded(**fields)
    assert audit.score == score and grounds in render_files(audit)["report.md"].decode()


def test_the_platforms_word_outranks_commits_and_the_tas_outranks_both():
    assert graded(hand_in=HandInTime(late=False), commits=["c" * 40]).score == 95
    assert graded({"submitted": "2026-04-23T12:00+09:00"}, hand_in=HandInTime(late=True)).score == 65
    assert graded({"due": "2026-04-21T23:59+09:00"}, commits=["c" * 40]).score == 85
    assert graded({"due": "2026-04-21T23:59+09:00"}, hand_in=HandInTime(late=True)).score == 95


def test_every_line_composes_with_a_later_appeal():
    fields = {"manual": [REPORT], "hand_in": HandInTime(late=True), "late": {"unit": "percent"}}
    decisions = [{"item": "report", "points": 15}, {"adjust": -3}, {"bonus": 2}]
    assert graded(*decisions, **fields).score == round((95 * 0.8 + 15) * 0.9 - 3 + 2, 2)
    assert graded(*decisions, {"finding": FAULT.id, "dismiss": True}, **fields).score == (80 + 15) * 0.9 - 3 + 2


def test_a_grade_waits_for_its_manual_items_unless_nothing_was_handed_in():
    assert graded(manual=[REPORT]).score is None
    too_many = graded({"item": "report", "points": 21}, manual=[REPORT])
    assert too_many.score is None and too_many.decisions[0].unmatched
    assert graded(status="absent", manual=[REPORT]).score == 0
    assert graded({"item": "report", "points": 12}, status="absent", manual=[REPORT]).score == 12


def test_only_a_bonus_passes_100_and_nothing_settles_a_held_grade_but_a_score():
    assert [graded(decision).score for decision in ({"adjust": 9}, {"adjust": -99}, {"bonus": 9})] == [100, 0, 104]
    assert graded({"bonus": 5}, status="timed-out").score is None
    assert graded({"score": 80}, status="timed-out", hand_in=HandInTime(late=True)).score == 70


@pytest.mark.parametrize(
    ("known", "late", "score"),
    [
        ({"late": True}, {}, None),
        ({"late": True}, {"most": 10}, 85),
        ({"late": True}, {"most": 10, "grace_minutes": 5}, None),
        ({"late": True, "extended_to": "2026-04-25T23:59+09:00"}, {"most": 10}, None),
        ({"late": True}, {"per_day": 0}, 95),
        ({"committed": "2026-04-20T10:00+09:00"}, {}, 95),
        ({"committed": "2026-04-21T10:00+09:00"}, {}, None),
        ({}, {}, None),
        ({}, {"per_day": 0}, 95),
    ],
)
def test_a_mark_is_held_if_its_penalty_rests_on_a_guess(known, late, score):
    audit = graded(late=late, hand_in=HandInTime(strict=True, **known))
    assert audit.score == score and bool(audit.assignments[0].hold) == (score is None)
