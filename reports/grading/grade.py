"""From a record to its scores and grades. It reads only the record, so grading again changes nothing."""

from reports.grading import scheme1, scheme2
from reports.grading.adjustments import adjusted
from reports.grading.points import FULL as FULL
from reports.grading.points import Ledger, total
from reports.grading.standing import Standing, standing
from reports.record.model import AssignmentResult, Audit, Charge, Decision, Rubric
from reports.record.overrides import Overrides, applied, decide, said_about, subjects_of, target_of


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
    chosen = [said.score for said in said_about(audit, assignment.id)]
    if (fixed := next((value for value in reversed(chosen) if value is not None), None)) is not None:
        rest = round(FULL - total(charges) - fixed, 2)
        charges, score = [*charges, Charge(finding=None, kind="override", points=rest)], fixed
    words = _hold_words(audit, assignment, ledger if score is None else Ledger([]))
    further = adjusted(audit, assignment, score)
    hold = _doubt(audit, assignment) or further.reason
    score = None if score is None or further.is_held or hold else round(score - total(further.charges), 2)
    graded = {"score": score, "grade": letter(rubric_of(audit, assignment), score), "hold": hold}
    return assignment.model_copy(update={"charges": [*charges, *further.charges]} | graded | words)


def _doubt(audit: Audit, assignment: AssignmentResult) -> str:
    """Return why it is not certain which work counts, or what the TA has decided about it."""
    if assignment.hand_in and assignment.hand_in.doubt:
        return assignment.hand_in.doubt
    return awaits_decisions(audit, assignment)


def awaits_decisions(audit: Audit, assignment: AssignmentResult) -> str:
    """Return why the TA's decisions about an assignment are not certain, or nothing if they are."""
    own = [d for d in audit.decisions if d.disputed or d.lapsed or d.overtaken]
    own = [d for d in own if target_of(audit, d.override, d.covers) == assignment.id]
    if any(decision.disputed for decision in own):
        return "두 조교의 결정이 달라서 하나로 정할 때까지 점수를 보류한다."
    if any(awaits_review(audit, decision) for decision in own):
        return "앞선 제출물에 내린 조교의 결정을 다시 확인할 때까지 점수를 보류한다."
    if any(decision.overtaken and not decision.lapsed for decision in own):
        return "정해 둔 점수가 그 뒤의 결정을 가리므로, 조교가 그 점수를 다시 확인할 때까지 보류한다."
    return ""


def awaits_review(audit: Audit, decision: Decision) -> bool:
    """Say whether a lapsed decision would move the mark if it were made again, and has not been answered since.

    A manual item or a time that lapsed is simply missing, and holds the mark only as one that was never given does.
    """
    said = decision.override
    matters = {matter for matter in subjects_of(said) if matter[0] in ("finding", "score", "repair", "entry")}
    matters -= {matter for other in applied(audit) for matter in subjects_of(other.override)}
    return decision.lapsed and not decision.unmatched and bool(matters or said.adjust or said.bonus)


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
