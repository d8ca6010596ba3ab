from dataclasses import replace

import pytest

from reports.grading.grade import grade, is_wrong
from reports.record.model import Achievement, Audit, CaseMark, Rubric, dump_audit, load_audit
from reports.student.render import render_files
from tests.support.records import FIXTURES, assignment, finding, overrides, record, wrong_result


def mark(share=1, kind="course", level=None, points=1):
    return CaseMark(id="case", kind=kind, points=points, right=share == 1, share=share, level=level)


def graded(marks, answering=(), others=(), repaired=(), quality=None, **rubric):
    """A record whose `answering` findings report the marks that are not right, and are cured if it is `repaired`."""
    ids = [found.id for found in answering]
    achieved = Achievement(cases=marks, repaired=repaired, cured=ids if repaired else [], answering=ids)
    quality = quality or ("wrong" if any(found.scope == "result" for found in answering) else "right")
    return record([*answering, *others], [assignment(quality=quality, achievement=achieved)], rubric=Rubric(**rubric))


def passing(count, **rubric):
    return graded([mark(int(index < count)) for index in range(10)], [wrong_result()], **rubric)


def void(**fields):
    return finding("critical", **{"scope": "result", "voids": True} | fields)


def test_marks_rise_from_no_algorithm_through_attempts_and_a_slip_to_better_results():
    audits = [
        graded([mark(0)], [wrong_result()], [void()]),
        passing(0),
        passing(5),
        passing(9),
        graded([mark(0)], [wrong_result()], repaired=[mark()]),
        graded([mark(level=0.6)]),
        graded([mark(level=1)]),
        graded([mark(level=1.3)]),
    ]
    assert [audit.score for audit in audits] == [10, 40, 57, 70.6, 84, 91, 97, 100]
    for audit in audits:
        assert round(100 - sum(charge.points for charge in audit.assignments[0].charges), 2) == audit.score
        assert grade(Audit.model_validate_json(dump_audit(audit))) == audit
        assert f"{audit.score:g}점" in render_files(audit)["report.md"].decode()


def test_a_case_counts_by_its_points_and_the_unseen_ones_by_their_weight():
    marks = [mark(0, points=3), mark(1, "hidden"), mark(0.5, "unseen"), mark(1, "unseen")]
    proportional = {"wrong_cap": 100, "attempt_score": 0}
    assert graded(marks, [wrong_result()], **proportional).score == 50
    assert graded(marks, [wrong_result()], unseen_weight=0, **proportional).score == 25


def test_a_weak_result_lies_between_a_collapse_and_the_poorest_right_one():
    def weak(share):
        return graded([mark(share, level=share / 2)], [finding("critical")], quality="weak").score

    assert passing(0).score < weak(0.1) < weak(0.9) < graded([mark(level=0.5)]).score


def test_a_slip_pays_once_for_each_cause_and_gets_the_repaired_level():
    cause = finding("critical")
    one = [wrong_result(cause=cause.id), wrong_result(cause=cause.id)]
    assert graded([mark(0)], one, [cause], [mark(level=1)]).score == 81
    assert graded([mark(0)], [wrong_result(), wrong_result()], repaired=[mark()]).score == 68
    assert graded([mark(0.99)], [wrong_result(), wrong_result()], repaired=[mark()]).score == 73.7


def test_a_patch_that_fails_an_unseen_case_or_leaves_a_leak_is_no_slip():
    assert graded([mark(0)], [wrong_result()], repaired=[mark(), mark(0, "unseen")]).score == 40
    assert graded([mark(0)], [wrong_result()], [finding("critical", scope="result")], [mark()]).score == 40


def test_a_cap_that_the_course_sets_binds_a_slip_too():
    def slip(**rubric):
        return graded([mark(0)], [wrong_result()], repaired=[mark()], **rubric).score

    assert (slip(wrong_cap=60), slip(wrong_cap=60, cap_slips=False), slip(wrong_cap=90)) == (60, 84, 84)
    assert passing(9, wrong_cap=30, failed_cap=20).score == 30


def test_a_price_that_the_course_gives_a_rule_is_all_that_the_rule_costs():
    assert graded([mark()], others=[void(rule="label-leak")], rules={"label-leak": 20}).score == 80
    assert graded([mark(0.2)], [finding("critical", "weak-result")], rules={"weak-result": 5}).score == 95


def test_other_findings_never_take_an_attempt_below_no_algorithm():
    many = [finding("critical") for _ in range(4)]
    assert graded([mark(0)], [wrong_result()], many, findings_cap=60).score == 10
    assert graded([mark()], others=[void(), *many]).score == 10


@pytest.mark.parametrize(("decision", "score"), [({"dismiss": True}, 100), ({"severity": "major"}, 92)])
def test_the_ta_can_lift_a_wrong_or_void_result(decision, score):
    for audit in (passing(3), graded([mark()], others=[void()])):
        assert is_wrong(audit.assignments[0])
        assert grade(audit, overrides({"finding": audit.findings[0].id} | decision)).score == score


@pytest.mark.parametrize(
    ("decision", "score"), [({"confirm": True}, 10), ({"dismiss": True}, 100), ({"severity": "critical"}, 84)]
)
def test_a_finding_holds_the_grade_until_the_ta_decides(decision, score):
    library = replace(void(scope="required"), holds=True)
    held = graded([mark()], others=[library])
    assert held.score is None and library.title in held.assignments[0].reason
    decided = grade(held, overrides({"finding": library.id} | decision))
    assert (decided.score, decided.assignments[0].reason) == (score, "")


def test_a_record_without_case_marks_keeps_its_marks():
    saved = load_audit(FIXTURES / "audit-1.json")
    assert any(result.score not in (None, 100) for result in saved.assignments)
    assert [(a.score, a.charges) for a in grade(saved).assignments] == [(a.score, a.charges) for a in saved.assignments]
