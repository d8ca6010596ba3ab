"""Which other fault a failure without a cause is pointed at."""

import pytest

from reports.student.issues import Review
from reports.student.wording import action_of
from rules.finding import Fix, Place
from tests.support.records import finding, record, wrong_result


@pytest.mark.parametrize(("status", "is_pointed_at"), [("partial", True), ("verified", False)])
def test_a_fault_whose_verified_patch_leaves_the_failure_is_not_its_suspect(status, is_pointed_at):
    failure = wrong_result()
    other = finding("critical", "located-fault", path="main.py", line=3, reason="틀렸다.", fix=Fix("", status))
    review = Review(record([failure, other]))
    (issue,) = (issue for issue in review.faults("A1") if issue.lead.id == failure.id)
    assert ("main.py:3" in action_of(review, issue)) == is_pointed_at


def first_step(failure, *others):
    review = Review(record([failure, *others]))
    (issue,) = (issue for issue in review.faults("A1") if issue.lead.id == failure.id)
    return action_of(review, issue)


def test_a_failure_is_not_pointed_at_its_own_place():
    step = first_step(wrong_result(path="main.py", line=3), finding(path="main.py", line=3))
    assert step.startswith("원인은 아직 모른다. 같은 줄의 다른 지적을 먼저")


def test_an_edge_input_that_a_partial_patch_leaves_failing_has_another_cause():
    other = finding("major", "located-fault", path="main.py", line=3, reason="틀렸다.", fix=Fix("", "partial"))
    assert "main.py:3" not in first_step(finding("major", "edge-crash", scope="required"), other)


def test_a_fault_whose_patch_changed_nothing_is_suspected_last():
    idle = finding("critical", path="main.py", line=3, fix=Fix("", "no-effect"))
    assert "main.py:9" in first_step(wrong_result(), idle, finding(path="main.py", line=9))


@pytest.mark.parametrize("rule", ["endless-loop", "lost-assignment"])
def test_an_error_is_followed_from_its_own_line_and_not_from_another_card(rule):
    crash = finding("critical", "run-failure", scope="result", path="main.py", line=3)
    assert "지적을 먼저" not in first_step(crash, finding(rule=rule, path="main.py", line=3))


def test_a_slight_fault_that_was_only_read_is_no_suspect():
    assert "main.py:9" not in first_step(wrong_result(), finding("minor", basis="read", path="main.py", line=9))


def test_a_patch_is_not_cleared_of_a_failure_that_was_found_after_the_search():
    other = finding("major", "located-fault", path="main.py", line=3, reason="틀렸다.", fix=Fix("", "verified"))
    assert "main.py:3" in first_step(finding("major", "wrong-result", proposed=True), other)


@pytest.mark.parametrize(("read_at", "is_pointed_at"), [(9, True), (8, False)])
def test_a_value_that_is_lost_on_the_way_to_the_line_of_an_error_is_its_suspect(read_at, is_pointed_at):
    crash = finding("major", "edge-crash", scope="required", path="main.py", line=9)
    lost = finding("minor", basis="read", path="main.py", line=3, related=(Place("main.py", read_at),))
    review = Review(record([crash, lost], theme="wiring"))
    (issue,) = (issue for issue in review.faults("A1") if issue.lead.id == crash.id)
    assert ("main.py:3" in action_of(review, issue)) == is_pointed_at
