"""The ledger lines that follow the program's own: manual items, lateness, the TA's adjustments and bonuses.

They are worked out afresh from the program's score, in that order, so an appeal that is upheld later still counts.
"""

from collections.abc import Sequence

from reports.grading.lateness import lateness
from reports.grading.points import FULL, Ledger
from reports.layout.prose import number
from reports.record.model import AssignmentResult, Audit, Charge, ManualItem, Override
from reports.record.overrides import said_about

_DRAFT = "LMS에는 제출하지 않은 초안으로 남아 있다. 초안을 그대로 채점했다."


def adjusted(audit: Audit, assignment: AssignmentResult, score: float | None) -> Ledger:
    """Return the further ledger lines, given the program's score. They are held if that is, or a time is in doubt."""
    if score is None:
        return Ledger([], is_held=True)
    decisions = said_about(audit, assignment.id)
    lines = _manual_lines(assignment, decisions, score)
    late = lateness(audit, assignment, decisions, _less(score, lines))
    if unmarked_items(audit, assignment):
        return Ledger(lines, True, late.doubt)
    lines += filter(None, [late.line])
    if assignment.hand_in and assignment.hand_in.draft:
        lines.append(Charge(finding=None, kind="late", note=_DRAFT))
    # Additions come first, so that the order in which the TA decided does not matter at 0 points.
    changes = [(decision.adjust, decision.reason) for decision in decisions if decision.adjust is not None]
    changes.sort(key=lambda change: change[0] < 0)
    lines += [Charge(finding=None, kind="adjustment", points=-change, note=reason) for change, reason in changes]
    reached = _less(score, lines)
    if excess := round(reached - min(max(reached, 0), max(score, FULL)), 2):
        note = "조정한 점수는 0점과 100점 사이로 맞춘다."
        lines.append(Charge(finding=None, kind="adjustment", points=excess, note=note))
    lines += [Charge(finding=None, kind="bonus", points=-d.bonus, note=d.reason) for d in decisions if d.bonus]
    return Ledger(lines, bool(late.doubt), late.doubt)


def unmarked_items(audit: Audit, assignment: AssignmentResult) -> list[ManualItem]:
    """Return the manual items that the grade waits for. Those of a missing assignment earn nothing until marked."""
    if assignment.status == "absent":
        return []
    decisions = said_about(audit, assignment.id)
    return [item for item in assignment.manual if _points_given(item, decisions) is None]


def _less(score: float, lines: Sequence[Charge]) -> float:
    return round(score - sum(line.points for line in lines), 2)


def _points_given(item: ManualItem, decisions: Sequence[Override]) -> float | None:
    given = [d.points for d in decisions if d.item == item.id and d.points is not None and d.points <= item.points]
    return given[-1] if given else None


def _manual_lines(assignment: AssignmentResult, decisions: Sequence[Override], score: float) -> list[Charge]:
    lines = []
    manual = sum(item.points for item in assignment.manual)
    if returned := round((FULL - score) * manual / FULL, 2):
        note = f"프로그램의 배점은 {number(FULL - manual)}점이어서 위의 감점도 그 비율로 줄인다."
        lines.append(Charge(finding=None, kind="program-share", points=-returned, note=note))
    for item in assignment.manual:
        given = _points_given(item, decisions)
        if given is None and assignment.status != "absent":
            lines.append(Charge(finding=None, kind="manual", note=f"{item.title}: 조교가 아직 채점하지 않았다."))
        else:
            note = f"{item.title}: {number(item.points)}점 중 {number(given or 0)}점"
            lines.append(Charge(finding=None, kind="manual", points=round(item.points - (given or 0), 2), note=note))
    return lines
