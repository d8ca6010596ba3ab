"""From a record to its scores and grades. It reads only the record, so grading again changes nothing."""

from reports.grading import scheme1, scheme2
from reports.grading.adjustments import adjusted
from reports.grading.points import FULL as FULL
from reports.grading.points import Ledger, total
from reports.grading.standing import Standing, standing
from reports.record.model import AssignmentResult, Audit, Charge, Rubric
from reports.record.overrides import Overrides, decide


def grade(audit: Audit, overrides: Overrides | None = None) -> Audit:
    """The audit with its ledger, scores and grades. Without `overrides`, the decisions in the record stay."""
    audit = audit.model_copy(update={"decisions": decide(audit, overrides)})
    now = standing(audit)
    assignments = [_graded(audit, assignment, now) for assignment in audit.assignments]
    counted = [assignment for assignment in assignments if was_set(assignment)]
    scored = [(assignment.score, assignment.weight) for assignment in counted if assignment.score is not None]
    mean = None
    if scored and len(scored) == len(counted):
        mean = round(sum(score * weight for score, weight in scored) / sum(weight for _, weight in scored), 2)
    return audit.model_copy(update={"assignments": assignments, "score": mean, "grade": letter(audit.rubric, mean)})


def letter(rubric: Rubric, score: float | None) -> str | None:
    """The grade of a score."""
    if score is None:
        return None
    return max((least, name) for name, least in rubric.grades.items() if least <= score)[1]


def was_set(assignment: AssignmentResult) -> bool:
    """Whether it counts towards the total."""
    return not (assignment.optional and assignment.status == "absent" and assignment.score is None)


def is_wrong(assignment: AssignmentResult) -> bool:
    """Whether a required case did not come out right, or the result is charged as if one had not."""
    return scheme1.has_wrong_case(assignment) or any(c.kind in ("result", "no-algorithm") for c in assignment.charges)


def rubric_of(audit: Audit, assignment: AssignmentResult) -> Rubric:
    """Return the rubric by which an assignment is marked."""
    return scheme1.rubric_of(audit) if assignment.scheme == 1 else assignment.rubric or audit.rubric


def _graded(audit: Audit, assignment: AssignmentResult, now: Standing) -> AssignmentResult:
    ledger = _ledger(audit, assignment, now)
    charges, score = ledger.charges, ledger.score
    chosen = [d.override.score for d in audit.decisions if d.override.assignment == assignment.id]
    if (fixed := next((value for value in reversed(chosen) if value is not None), None)) is not None:
        rest = round(FULL - total(charges) - fixed, 2)
        charges, score = [*charges, Charge(finding=None, kind="override", points=rest)], fixed
    words = _hold_words(audit, assignment, ledger if score is None else Ledger([]))
    further, score = adjusted(audit, assignment, score)
    graded = {"charges": [*charges, *further], "score": score, "grade": letter(rubric_of(audit, assignment), score)}
    return assignment.model_copy(update=graded | words)


def _ledger(audit: Audit, assignment: AssignmentResult, now: Standing) -> Ledger:
    if assignment.status != "absent":
        ledger = scheme1.ledger if assignment.scheme == 1 else scheme2.ledger
        return ledger(audit, assignment, now)
    if assignment.optional:
        return Ledger([], is_held=True)
    return Ledger([Charge(finding=None, kind="absent", points=FULL - rubric_of(audit, assignment).absent_score)])


def _hold_words(audit: Audit, assignment: AssignmentResult, ledger: Ledger) -> dict[str, str]:
    """Say why the grade of a program that ran is held, and stop saying so once the TA has decided."""
    can_hold = any(one.verdict == "unknown" for one in assignment.observations) or (
        assignment.status in ("ran", "ran-adapted", "failed")
        and any(finding.holds and finding.assignment == assignment.id for finding in audit.findings)
    )
    return {"reason": ledger.reason, "remedy": ledger.remedy} if can_hold else {}
