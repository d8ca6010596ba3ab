"""Which other fault a failure without a cause is pointed at."""

import pytest

from reports.student.issues import Review
from reports.student.wording import action_of
from rules.finding import Fix
from tests.support.records import finding, record, wrong_result


@pytest.mark.parametrize(("status", "is_pointed_at"), [("partial", True), ("verified", False)])
def test_a_fault_whose_verified_patch_leaves_the_failure_is_not_its_suspect(status, is_pointed_at):
    failure = wrong_result()
    other = finding("critical", "located-fault", path="main.py", line=3, reason="틀렸다.", fix=Fix("", status))
    review = Review(record([failure, other]))
    (issue,) = (issue for issue in review.faults("A1") if issue.lead.id == failure.id)
    assert ("main.py:3" in action_of(review, issue)) == is_pointed_at
