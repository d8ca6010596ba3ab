"""Marks from observations. Every figure here can be worked out by hand from docs/rubric.md."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reports.grading.grade import grade
from reports.grading.points import shared
from reports.record.model import Audit, Rubric, Settings, dump_audit
from reports.student.issues import Review
from reports.student.render import render_files
from reports.student.wording import price_of
from rules.finding import Fix
from rules.observation import Observation
from tests.support.invariants import problems_of
from tests.support.records import assignment, finding, overrides, record


def seen(kind, case="c", verdict="failed", **fields):
    usual = {"assignment": "A1", "rule": f"rule-{kind}-{case}"}
    return Observation(kind=kind, case=case, verdict=verdict, **usual | fields)


def right(case="c", kind="course", **fields):
    return seen(kind, case, "passed", share=1, quality="right", **fields)


def wrong(share=0, case="c", kind="course", quality="wrong", **fields):
    return seen(kind, case, share=share, quality=quality, **{"severity": "critical"} | fields)


def static(name, severity="major", **fields):
    return seen("code", name, id=name, severity=severity, **fields)


def told(observations):
    """Give each failure a finding of its own, as the first pass does."""
    findings, tied = [], []
    for one in observations:
        if one.verdict != "passed" and one.kind != "effect":
            scope = "result" if one.kind in ("course", "origin") else "required"
            name = one.id if one.kind == "code" else f"f-{one.id.replace('/', '-')}"
            fields = {"id": name, "scope": scope, "observed": (one.id,), "assignment": one.assignment}
            findings.append(finding(one.severity, one.rule, holds=one.verdict == "unknown", **fields))
            one = replace(one, finding=name)
        tied.append(one)
    return tied, findings


def marked(*observations, others=(), repaired=(), **rubric):
    tied, findings = told(observations)
    result = assignment(scheme=2, observations=tied, repaired=list(repaired), rubric=Rubric(**rubric))
    return record([*findings, *others], [result])


def score(*observations, **rubric):
    return marked(*observations, **rubric).score


def decided(audit, *entries):
    return grade(audit, overrides(*entries)).score


def test_marks_rise_from_no_algorithm_through_attempts_to_better_results():
    stub = seen("origin", "stub")
    assert score(wrong(), stub) == 10
    assert [score(wrong(share)) for share in (0, 0.5, 0.9995)] == [30, 59, 88]
    assert [score(right(level=level)) for level in (0.9, 1, 1.3)] == [95.5, 97, 100]


def test_no_result_at_all_starts_from_the_lower_cap():
    assert score(wrong(quality="missing"), right("new", "unseen")) == 40


def test_a_case_counts_by_its_points_and_the_unseen_ones_by_their_weight():
    cases = [wrong(weight=3), right("h", "hidden"), wrong(0.5, "u1", "unseen"), right("u2", "unseen")]
    assert score(*cases, wrong_cap=100, attempt_score=0) == 50
    assert score(*cases, wrong_cap=100, attempt_score=0, unseen_weight=0) == 25


def test_a_model_that_loses_to_the_simple_baseline_is_well_below_one_that_beats_it_and_has_no_cliff():
    def model(level):
        share = min(level / 0.8, 1)
        return score(wrong(share, quality="weak", level=level) if share < 1 else right(level=level))

    assert [model(level) for level in (0, 0.4, 0.79, 0.8)] == [30, 62, 93.3, 94]


def test_a_case_that_cannot_show_a_level_does_not_make_up_for_a_weak_one():
    weak = wrong(0.5, quality="weak", level=0.4)
    assert score(weak, right("small"), right("new", "unseen")) == score(weak)


def test_by_cases_only_the_required_cases_count():
    rest = [wrong(0, "u", "unseen"), seen("probe"), static("s"), seen("batch", verdict="unknown")]
    assert score(right("a"), right("b"), wrong(0.9), *rest, marking="cases") == 66.67
    assert score(right(), wrong(0.5, "b", awarded=0.5), marking="cases") == 75
    assert score(wrong(quality="missing"), seen("origin"), marking="cases") == 0
    assert score(right(), seen("origin"), marking="cases") == 10


def test_one_kind_of_failure_costs_most_and_further_kinds_less_up_to_a_cap():
    def failing(kinds):
        return score(right(), *(seen("probe", f"p{n}", topic=f"t{n}") for n in range(kinds)))

    assert [failing(kinds) for kinds in range(6)] == [100, 88, 82, 76, 76, 76]
    assert score(right(), *(seen("batch", f"b{n}", topic="generated") for n in range(9))) == 88
    assert score(right(), seen("probe", asked=False)) == 98


def test_a_failure_like_a_charged_case_costs_nothing_more():
    case = wrong(0.5, signature=("missing", "support"))
    assert score(case, seen("probe", signature=("missing",))) == score(case)
    assert score(case, seen("probe", signature=("extra",))) == score(case) - 12


def test_failing_an_unseen_case_too_earns_no_more():
    probe = seen("probe", signature=("missing",))
    slightly = wrong(0.98, "new", "unseen", signature=("missing",))
    assert score(right(), slightly) == 99.5 and score(right(), slightly, probe) == score(right(), probe) == 88


def test_failures_like_a_dismissed_case_go_free_with_it_however_they_are_grouped():
    audit = marked(wrong(0.5, signature=("missing",)), seen("batch", signature=("missing",)))
    assert decided(audit, {"finding": audit.findings[0].id, "dismiss": True}) == 100


def test_time_is_charged_gradually():
    def taking(seconds):
        return score(right(), seen("time", seconds=seconds, usual_seconds=10))

    assert [taking(seconds) for seconds in (10.1, 16, 40, 160, 600)] == [100, 98, 94, 88, 88]


def test_a_static_finding_costs_more_than_the_minor_price_only_where_a_run_showed_its_effect():
    assert score(right(), static("s")) == 97
    assert score(right(), static("s"), seen("effect", "s")) == 88
    assert score(right(), static("s"), seen("effect", "s", "passed")) == 100
    assert score(right(), static("s"), rules={"rule-code-s": 7}) == 93


@pytest.mark.parametrize(
    ("finding_fields", "probe_fields", "effects"),
    [
        ({}, {}, [seen("effect", "s", cures=("A1/probe/c",))]),
        ({"shown_by": ("A1/probe/c",)}, {}, []),
        ({"lines": ("a.py:3",)}, {"lines": ("a.py:9", "a.py:3")}, []),
        ({"topic": "variation"}, {"topic": "variation"}, []),
    ],
)
def test_a_static_finding_is_free_where_a_run_is_charged_for_it(finding_fields, probe_fields, effects):
    assert score(right(), seen("probe", **probe_fields), static("s", **finding_fields), *effects) == 88


def test_copied_code_is_charged_in_the_earlier_assignment_alone():
    results, findings = [], []
    for name in ("A1", "A2"):
        tied, own = told([right(assignment=name), static(f"s{name}", assignment=name, signature=("same",))])
        results.append(assignment(name, scheme=2, observations=tied, rubric=Rubric()))
        findings += own
    assert [result.score for result in record(findings, results).assignments] == [97, 100]


def test_the_caps_bind_and_an_attempt_stays_above_a_stub():
    methods = [seen("method", f"m{n}", severity="major") for n in range(5)]
    assert (score(right(), *methods), score(wrong(), *methods)) == (60, 20)
    assert score(right(), *(replace(one, asked=False) for one in methods)) == 88
    assert score(right(), *(replace(one, rule="one") for one in methods)) == 76


def test_what_is_not_known_is_held_with_its_reason_until_the_ta_sets_a_score():
    audit = marked(seen("course", verdict="unknown", reason="너무 느리다.", remedy="기다린다."))
    assert (audit.score, audit.assignments[0].reason) == (None, "너무 느리다.")
    assert decided(audit, {"finding": audit.findings[0].id, "dismiss": True}) is None
    assert decided(audit, {"assignment": "A1", "score": 70}) == 70
    assert "아직 판정하지 못했다" in render_files(audit)["report.md"].decode()


@pytest.mark.parametrize(
    ("decision", "then"), [({"confirm": True}, 10), ({"dismiss": True}, 30), ({"severity": "minor"}, 27)]
)
def test_a_doubt_about_the_origin_holds_the_mark_until_the_ta_decides(decision, then):
    audit = marked(wrong(), seen("origin", verdict="unknown"))
    assert audit.score is None
    assert decided(audit, {"finding": audit.findings[1].id} | decision) == then


@pytest.mark.parametrize(
    ("decision", "then"),
    [({"dismiss": True}, 100), ({"severity": "major"}, 88), ({"severity": "note"}, 100), ({"confirm": True}, 59)],
)
def test_the_ta_can_lift_a_wrong_result(decision, then):
    audit = marked(wrong(0.5))
    assert decided(audit, {"finding": audit.findings[0].id} | decision) == then


def test_a_finding_of_the_second_pass_costs_nothing_unless_it_is_proposed_and_the_ta_confirms_it():
    cause, proposal = finding("critical"), finding("major", proposed=True)
    audit = marked(right(), others=[cause, proposal])
    assert audit.score == decided(audit, {"finding": cause.id, "confirm": True}) == 100
    assert decided(audit, {"finding": proposal.id, "confirm": True}) == 88


def test_a_patch_changes_a_mark_only_by_the_tas_grant():
    grant = {"assignment": "A1", "repair": True}
    audit = marked(wrong(), repaired=[right(level=1)])
    assert (audit.score, decided(audit, grant), decided(audit, grant, grant | {"repair": False})) == (30, 81, 30)
    assert decided(marked(wrong(), repaired=[right()], wrong_cap=60), grant) == 60
    assert decided(marked(wrong(0.9995), repaired=[right(level=1)]), grant) == 88


def test_a_grant_releases_the_mark_of_an_unfinished_run_unless_the_patched_one_is_unfinished_too():
    grant, unfinished = {"assignment": "A1", "repair": True}, seen("course", verdict="unknown")
    audit = marked(unfinished, repaired=[right()])
    assert (audit.score, decided(audit, grant)) == (None, 84)
    assert decided(marked(unfinished, repaired=[unfinished]), grant) is None
    assert grade(marked(wrong()), overrides(grant)).decisions[0].unmatched


def test_a_rubric_is_by_cases_for_a_declared_assignment_unless_a_scoring_key_is_set():
    def marking(course, own=None, is_declared=True):
        return Rubric(**course).for_assignment(own or {}, is_declared).marking

    assert marking({}) == marking({"grades": {"P": 0}}) == "cases"
    assert marking({"wrong_cap": 100, "attempt_score": 0, "no_algorithm_score": 0}) == "cases"
    assert marking({}, is_declared=False) == marking({"minor": 1}) == marking({}, {"major": 5}) == "rubric"
    assert Rubric(minor=1, major=3).for_assignment({"major": 5}, True).model_dump(include={"minor", "major"}) == {
        "minor": 1,
        "major": 5,
    }


@given(st.integers(0, 10_000), st.lists(st.floats(0, 50), min_size=1, max_size=6))
def test_shares_add_up_exactly(hundredths, weights):
    shares = shared(hundredths / 100, weights)
    assert round(sum(shares), 2) == hundredths / 100 and min(shares) >= 0


@st.composite
def observations(draw):
    kinds = ["course", "hidden", "unseen", "probe", "batch", "method", "form", "repeat", "code"]
    found = [right("always")]
    for number, kind in enumerate(draw(st.lists(st.sampled_from(kinds), max_size=8))):
        fields = {
            "severity": draw(st.sampled_from(["critical", "major", "minor"])),
            "asked": draw(st.booleans()),
            "signature": tuple(draw(st.sets(st.sampled_from("abc")))),
            "topic": draw(st.sampled_from(["", "x", "y"])),
            "share": draw(st.floats(0, 0.99)),
            "quality": draw(st.sampled_from(["wrong", "weak", "missing"])),
        }
        found.append(seen(kind, f"n{number}", **fields))
    return found


@settings(max_examples=120, deadline=None)
@given(observations(), st.sampled_from(["rubric", "cases"]), st.data())
def test_no_patch_grouping_or_budget_changes_a_total(found, marking, data):
    plain = marked(*found, marking=marking)
    # All that a second pass can do: add findings, patch and link any of them, spend a budget and try a repair.
    added = [finding(data.draw(st.sampled_from(["critical", "minor"])), proposed=n % 2 == 0) for n in range(3)]
    everything = [*plain.findings, *added]
    causes = st.sampled_from([None, *(one.id for one in everything)])
    fixes = st.sampled_from([None, Fix("", "verified"), Fix("", "partial")])
    explained = [replace(one, cause=data.draw(causes), fix=data.draw(fixes)) for one in everything]
    result = plain.assignments[0].model_copy(update={"repaired": [right()], "budget_spent": 60})
    budget = Settings(version="1", course="과목", budget=data.draw(st.floats(0, 600)), ran=True)
    full = record(explained, [result], settings=budget)
    assert full.score == plain.score and 0 <= full.score <= 100
    review = Review(full)
    assert round(100 - sum(map(review.cost, review.issues)), 2) == full.score
    assert grade(Audit.model_validate_json(dump_audit(full))) == full


def test_the_report_accounts_for_every_point():
    audit = marked(
        wrong(0.5), seen("probe"), seen("probe", "d"), seen("time", seconds=40, usual_seconds=10), static("s")
    )
    assert audit.score == 32 and not problems_of(audit)


@pytest.mark.parametrize("common", [{"lines": ("main.py:3",)}, {"topic": "again"}])
def test_an_earlier_records_finding_that_only_overlaps_a_charged_one_is_not_said_to_share_its_cause(common):
    audit = marked(right(), seen("form", **common), static("other", **common))
    review = Review(audit)
    (issue,) = (issue for issue in review.issues if issue.lead.id == "other")
    assert review.cost(issue) == 0 and price_of(review, issue).startswith("다른 지적과 겹쳐")
    assert not any("원인이 같".encode() in page for page in render_files(audit).values())
