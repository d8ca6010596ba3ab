"""The ledger lines that follow the program's own: manual items, lateness, the TA's adjustments and bonuses.

They are worked out afresh from the program's score, in that order, so an appeal that is upheld later still counts.
"""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta

from reference_impls.common.text import quote
from reports.grading.points import FULL
from reports.layout.prose import number
from reports.record.model import AssignmentResult, Audit, Charge, HandIn, LatePolicy, ManualItem, Override

_DAY = timedelta(days=1)


def adjusted(audit: Audit, assignment: AssignmentResult, score: float | None) -> tuple[list[Charge], float | None]:
    """Return the further ledger lines and the final score, given the program's. A held score stays held."""
    if score is None:
        return [], None
    decisions = [decision.override for decision in audit.decisions if decision.override.assignment == assignment.id]
    lines = _manual_lines(assignment, decisions, score)
    if unmarked_items(audit, assignment):
        return lines, None
    lines += _late_lines(audit, assignment, decisions, _less(score, lines))
    # Additions come first, so that the order in which the TA decided does not matter at 0 points.
    changes = [(decision.adjust, decision.reason) for decision in decisions if decision.adjust is not None]
    changes.sort(key=lambda change: change[0] < 0)
    lines += [Charge(finding=None, kind="adjustment", points=-change, note=reason) for change, reason in changes]
    reached = _less(score, lines)
    if excess := round(reached - min(max(reached, 0), max(score, FULL)), 2):
        note = "조정한 점수는 0점과 100점 사이로 맞춘다."
        lines.append(Charge(finding=None, kind="adjustment", points=excess, note=note))
    lines += [Charge(finding=None, kind="bonus", points=-d.bonus, note=d.reason) for d in decisions if d.bonus]
    return lines, _less(score, lines)


def unmarked_items(audit: Audit, assignment: AssignmentResult) -> list[ManualItem]:
    """Return the manual items that the grade waits for. Those of a missing assignment earn nothing until marked."""
    if assignment.status == "absent":
        return []
    decisions = [decision.override for decision in audit.decisions if decision.override.assignment == assignment.id]
    return [item for item in assignment.manual if _points_given(item, decisions) is None]


def moment_text(moment: str) -> str:
    """Return a saved time as a reader expects it."""
    return datetime.fromisoformat(moment).strftime("%Y-%m-%d %H:%M")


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


def _late_lines(
    audit: Audit, assignment: AssignmentResult, decisions: Sequence[Override], earned: float
) -> list[Charge]:
    hand_in = assignment.hand_in or HandIn()
    extension = next((d.due for d in reversed(decisions) if d.due), hand_in.extended_to)
    due = extension or assignment.due
    if due is None or assignment.status == "absent":
        return []
    deadline = datetime.fromisoformat(due)
    named = f"{'연장한 기한' if extension else '기한'}({moment_text(due)})"
    known = _time_handed_in(audit, assignment, decisions)
    if known is None:
        return _untimed_lines(assignment.late, hand_in, named, bool(extension), earned)
    moment, source = known
    # A deadline of 23:59 lasts to the end of that minute.
    overdue = moment.replace(second=0, microsecond=0) - deadline
    if overdue <= timedelta(minutes=assignment.late.grace_minutes):
        return []
    days = math.ceil(overdue / _DAY)
    note = f"{named}보다 {days}일 늦었다. 근거는 {source}({moment.astimezone(deadline.tzinfo):%Y-%m-%d %H:%M})이다."
    return [Charge(finding=None, kind="late", points=_penalty(assignment.late, days, earned), note=note)]


def _untimed_lines(policy: LatePolicy, hand_in: HandIn, named: str, extended: bool, earned: float) -> list[Charge]:
    """Without a time, only the one day that the platform's late mark proves is charged."""
    if hand_in.late is False:
        return []
    if hand_in.late and not extended:
        note = f"LMS가 지각으로 표시했다. 제출 시각은 알 수 없어 {named}보다 1일 늦은 것으로 쳤다."
        return [Charge(finding=None, kind="late", points=_penalty(policy, 1, earned), note=note)]
    return [Charge(finding=None, kind="late", note=f"제출 시각을 알 수 없어 {named} 안에 낸 것으로 쳤다.")]


def _time_handed_in(
    audit: Audit, assignment: AssignmentResult, decisions: Sequence[Override]
) -> tuple[datetime, str] | None:
    """Return the time and its source. The TA's word comes first, and commits count only if the platform is silent."""
    if stated := next((d.submitted for d in reversed(decisions) if d.submitted), None):
        return datetime.fromisoformat(stated), "조교가 확인한 제출 시각"
    hand_in = assignment.hand_in or HandIn()
    if hand_in.at:
        return datetime.fromisoformat(hand_in.at), "LMS에 기록된 제출 시각"
    commits = [audit.commits[name] for name in assignment.commits if name in audit.commits]
    if hand_in.late is not None or not commits:
        return None
    last = max(commits, key=lambda commit: datetime.fromisoformat(commit.date))
    return datetime.fromisoformat(last.date), f"프로그램을 마지막으로 고친 커밋 {quote(last.id[:7])}의 작성 시각"


def _penalty(policy: LatePolicy, days: int, earned: float) -> float:
    if policy.zero_after_days is not None and days > policy.zero_after_days:
        return earned
    amount = min(policy.per_day * days, policy.most)
    if policy.unit == "percent":
        amount = earned * amount / FULL
    return round(min(amount, earned), 2)
