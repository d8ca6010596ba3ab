import random
from dataclasses import replace

import pytest
from pydantic import ValidationError

from reports.grading.grade import grade, letter
from reports.record.model import CaseResult, Override, Rubric
from reports.record.overrides import Overrides
from tests.support.records import assignment, finding, record, wrong_result


def ledger(audit, index=0):
    return {charge.finding: (charge.kind, charge.points) for charge in audit.assignments[index].charges}


def test_each_severity_has_its_price():
    audit = record([finding("critical"), finding("major"), finding("minor")])
    assert (audit.score, audit.grade) == (82, "B")


@pytest.mark.parametrize(
    "free",
    [
        {"basis": "suspected"},
        {"proposed": True},
        {"scope": "hygiene"},
        {"assignment": None},
        {"severity": "note"},
        {"severity": "strength"},
    ],
)
def test_what_costs_nothing(free):
    assert record([finding(**{"severity": "critical"} | free)]).score == 100


def test_by_default_a_major_fault_costs_a_grade_and_a_minor_extra_little():
    findings = [finding("major"), finding("minor"), finding("minor", scope="extra")]
    assert [record([each], rubric=Rubric()).score for each in findings] == [92, 98, 99]


def test_hiding_a_finding_from_the_hook_saves_no_points():
    assert record([finding(silenced=True)]).score == 95


def test_a_cause_is_charged_once_at_its_dearest_consequence():
    cause = finding("minor")
    effect, other = finding("major", cause=cause.id), finding("minor", cause=cause.id)
    assert ledger(record([cause, effect, other])) == {
        effect.id: ("charged", 5),
        cause.id: ("same-cause", 0),
        other.id: ("same-cause", 0),
    }


def test_a_fault_that_may_be_a_failures_cause_is_free_while_that_failure_is_charged():
    failure = finding("major")
    fault = finding("major", charged_with=failure.id)
    audit = record([failure, fault])
    assert ledger(audit) == {failure.id: ("charged", 5), fault.id: ("maybe-same-cause", 0)}

    def decided(**decision):
        override = Override(submission=audit.submission.name, reason="확인했다", **decision)
        return ledger(grade(audit, Overrides(overrides=[override])))

    assert decided(finding=failure.id, dismiss=True)[fault.id] == ("charged", 5)
    assert decided(finding=fault.id, confirm=True) == {failure.id: ("charged", 5), fault.id: ("charged", 5)}


def test_a_suspected_cause_does_not_excuse_a_proven_consequence():
    cause = finding("critical", basis="suspected")
    assert record([cause, finding("major", cause=cause.id)]).score == 95


def test_a_copied_fault_is_charged_where_it_first_appeared():
    first = finding(assignment="A2")
    audit = record([finding(cause=first.id), first], [assignment("A1"), assignment("A2")])
    assert [a.score for a in audit.assignments] == [100, 95]
    assert audit.assignments[0].charges[0].instead == first.id


def test_a_wrong_result_caps_the_score_even_when_its_cause_is_charged_elsewhere():
    first = finding(assignment="A1")
    audit = record(
        [first, wrong_result(assignment="A2", cause=first.id)], [assignment(), assignment("A2", quality="wrong")]
    )
    assert [a.score for a in audit.assignments] == [95, 74]


def test_the_cause_of_a_wrong_result_is_not_charged_on_top():
    typo = finding("critical")
    assert record([typo, wrong_result(cause=typo.id), wrong_result()], [assignment(quality="wrong")]).score == 74


def test_causes_that_name_each_other_or_nothing_are_charged_once():
    first, second = finding(), finding()
    circle = [replace(first, cause=second.id), replace(second, cause=first.id)]
    assert record([*circle, finding("minor", cause="gone")]).score == 94


def test_repeats_of_a_rule_stop_costing():
    audit = record([finding("minor", "unused-parameter") for _ in range(6)])
    assert sorted(ledger(audit).values()) == [("charged", 1)] * 2 + [("repeat", 0)] * 4


def test_extras_and_all_findings_have_their_caps():
    extras = [finding("major", scope="extra") for _ in range(4)]
    assert sorted(ledger(record(extras)).values()) == [("charged", 5)] * 2 + [("extra-capped", 0), ("extra-capped", 2)]
    assert record(extras + [finding("critical") for _ in range(5)]).score == 76


def test_no_result_at_all_is_worse_than_a_result_on_some_cases():
    some = [CaseResult(id="a", status="ran", quality="right"), CaseResult(id="b", status="failed")]
    assert record([wrong_result()], [assignment(status="failed", cases=some)]).score == 74
    assert record([wrong_result()], [assignment(status="failed")]).score == 50


@pytest.mark.parametrize("status", ["timed-out", "not-checked"])
def test_what_could_not_be_judged_has_no_grade_and_holds_the_total(status):
    audit = record([finding()], [assignment(status=status), assignment("A2")])
    assert [(a.score, a.grade) for a in audit.assignments] == [(None, None), (100, "A+")]
    assert (audit.score, audit.grade) == (None, None)


@pytest.mark.parametrize("quality", ["wrong", "collapsed"])
def test_a_wrong_case_that_no_finding_answers_for_is_held(quality):
    assert record([], [assignment(quality=quality)]).score is None


def test_only_an_assignment_that_was_set_is_missed():
    assert record([], [assignment(), assignment("A2", "absent", optional=True)]).score == 100
    assert record([], [assignment(weight=3), assignment("A2", "absent")]).score == 75
    assert record([], [assignment(status="absent", optional=True)]).score is None


def test_the_course_sets_prices_and_grades():
    rubric = Rubric(major=7.5, rules={"slow": 0}, grades={"P": 92.5, "NP": 0})
    audit = record([finding(), finding("critical", "slow")], rubric=rubric)
    assert (audit.score, audit.grade) == (92.5, "P")
    assert [letter(Rubric(), score) for score in (95, 94.99, 60, 59.99, 0)] == ["A+", "A", "D", "F", "F"]


@pytest.mark.parametrize(
    "written",
    [
        {"mayor": 3},
        {"major": -1},
        {"wrong_cap": 101},
        {"grades": {"A": 90}},
        {"grades": {"A": 0, "B": 0}},
        {"failed_cap": 90},
    ],
)
def test_a_rubric_that_makes_no_sense_is_refused(written):
    with pytest.raises(ValidationError):
        Rubric(**written)


def _some_findings(draw):
    findings = []
    for _ in range(draw.randrange(25)):
        findings.append(
            finding(
                draw.choice(["critical", "major", "minor", "note"]),
                draw.choice("abcdefgh"),
                basis=draw.choice(["proven", "proven", "read", "suspected"]),
                scope=draw.choice(["required", "required", "extra", "hygiene"]),
                assignment=draw.choice(["A1", "A2"]),
                cause=draw.choice([None, None, *(f.id for f in findings[-2:])]),
            )
        )
    return findings


def test_random_audits_keep_the_promises():
    draw, right, wrong = random.Random(7), [], []
    for _ in range(300):
        findings = _some_findings(draw)
        status, quality = draw.choice([("ran", "wrong"), ("ran", "collapsed"), ("failed", None)])
        cause = draw.choice([None, *(f.id for f in findings)])
        audit = record(
            [*findings, wrong_result(assignment="A2", cause=cause)], [assignment(), assignment("A2", status, quality)]
        )
        right.append(audit.assignments[0].score)
        wrong.append(audit.assignments[1].score)
        assert grade(audit) == audit
        assert grade(audit.model_copy(update={"findings": audit.findings[::-1]})).score == audit.score
        for result in audit.assignments:
            assert result.score == 100 - sum(charge.points for charge in result.charges)
            faults = [f.id for f in audit.findings if f.assignment == result.id and f.severity != "note"]
            assert sorted(charge.finding for charge in result.charges) == sorted(faults)
    assert (min(right), max(wrong)) == (76, 74)
