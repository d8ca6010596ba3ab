"""From what the TA sent to the decisions that it means."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import ValidationError
from werkzeug.datastructures import MultiDict

from auditor.desk.board import Board
from auditor.results.deciding import CHOSEN, made_now
from auditor.results.decisions import Made
from reference_impls.common.errors import InputError
from reports.grading.lateness import in_course_zone
from reports.layout.prose import number
from reports.record.complaints import complaint
from reports.record.model import AssignmentResult, Audit, Override
from reports.record.overrides import submission_of
from reports.staff.concerns import to_confirm, to_dismiss
from reports.student.issues import Issue, Review

Form = MultiDict[str, str]
USUAL_REASONS = {"confirm": "조교가 코드와 증거를 읽고 확인했다", "dismiss": "조교가 코드를 읽고 철회했다"}
_AMOUNTS = ("score", "adjust", "bonus")


@dataclass(frozen=True)
class Target:
    """What a form is about, with the submission's fingerprint and the ids of its decisions on the page."""

    name: str
    assignment: str
    finding: str
    fingerprint: str
    shown: str = ""

    def encoded(self) -> str:
        return json.dumps([self.name, self.assignment, self.finding, self.fingerprint, self.shown])


def decisions_from(form: Form, board: Board) -> tuple[list[Made], list[str]]:
    """Return the decisions for the form's target and, if it says so, for the others that it lists. All or none.

    With them come the ids of the earlier decisions that the page knew of.
    """
    own = _target(form.get("target", ""))
    others = [_target(text) for text in form.getlist("other")] if form.get("all") else []
    made = []
    for target in [own, *others]:
        if target.name not in board.students:
            raise InputError(f"{target.name}: 분반에 없는 제출물이다.")
        audit = board.students[target.name].audit
        if submission_of(audit, target.assignment).fingerprint != target.fingerprint:
            raise InputError(f"{target.name}: 화면을 연 뒤에 제출물이 바뀌었다. 새 제출물을 보고 다시 정한다.")
        spared = form.getlist("spare") if target is own else []
        try:
            overrides = [Override(submission=target.name, **fields) for fields in _fields(form, audit, target, spared)]
        except ValidationError as error:
            raise InputError(complaint(error)) from error
        made += [made_now(board.folder, o) if o.hand_in else Made.on(audit, o) for o in overrides]
    if not made:
        raise InputError("정할 지적이 하나도 남지 않았다.")
    return made, [id for target in (own, *others) for id in target.shown.split()]


def issue_with(review: Review, finding: str) -> Issue | None:
    """Return the issue that a finding is a part of."""
    return next((issue for issue in review.issues if issue.lead.id == review.anchors.get(finding)), None)


def cell_label(cell: int | str) -> str:
    """Return the words that open a comment on a line of a notebook, where the line's number counts within its cell."""
    return f"({cell}번 셀)"


def _target(text: str) -> Target:
    try:
        return Target(*map(str, json.loads(text)))
    except (ValueError, TypeError) as error:
        raise InputError("결정의 대상이 없는 요청이다.") from error


def _fields(form: Form, audit: Audit, target: Target, spared: list[str]) -> list[dict[str, Any]]:
    action, words = form.get("action", ""), form.get("words", "").replace("\r\n", "\n").strip()
    if action == "comment":
        return [_comment(form, audit, target, words)]
    if action in USUAL_REASONS:
        review = Review(audit)
        issue = _issue(review, target)
        findings = to_confirm(review, issue) if action == "confirm" else to_dismiss(review, issue)
        fields: dict[str, Any] = {action: True, "reason": words or USUAL_REASONS[action]}
        if action == "confirm" and form.get("severity"):
            fields["severity"] = form["severity"]
        return [fields | {"finding": finding} for finding in findings if finding not in spared]
    assignment = next((result for result in audit.assignments if result.id == target.assignment), None)
    if assignment is None:
        raise InputError(f"{target.name}: 그런 과제가 없다.")
    return [{"assignment": assignment.id} | _about_assignment(form, action, assignment, words)]


def _issue(review: Review, target: Target) -> Issue:
    if issue := issue_with(review, target.finding):
        return issue
    raise InputError(f"{target.name}: 이 지적은 지금의 감사에 없다.")


def _comment(form: Form, audit: Audit, target: Target, words: str) -> dict[str, Any]:
    if not words:
        raise InputError("의견을 적어야 한다.")
    if target.finding:
        return {"finding": _issue(Review(audit), target).lead.id, "comment": words}
    fields: dict[str, Any] = {"assignment": target.assignment or None, "comment": words}
    if path := form.get("path"):
        fields |= {"path": path, "line": form.get("line") or None}
    if cell := form.get("cell"):
        fields["comment"] = f"{cell_label(cell)} {words}"
    return fields


def _about_assignment(form: Form, action: str, assignment: AssignmentResult, words: str) -> dict[str, Any]:
    if action == "repair":
        if not assignment.repaired:
            raise InputError("이 과제에는 검증한 수정이 없다.")
        return {"repair": True, "reason": words or "조교가 수정안을 읽고 작은 실수로 판단했다"}
    value = form.get("value", "").strip()
    if not value:
        raise InputError("값을 적어야 한다.")
    if action == "hand_in":
        return {"hand_in": value, "reason": words or CHOSEN}
    if action == "item":
        item = next((item for item in assignment.manual if item.id == form.get("item")), None)
        if item is None:
            raise InputError("이 과제에 그런 채점 항목이 없다.")
        if not 0 <= _amount(value) <= item.points:
            raise InputError(f"{item.title}: 0점부터 {number(item.points)}점까지 줄 수 있다.")
        return {"item": item.id, "points": _amount(value), "comment": words}
    if not words:
        raise InputError("이유를 적어야 한다. 학생의 보고서에 그대로 실린다.")
    if action in _AMOUNTS:
        return {action: _amount(value), "reason": words}
    if action in ("due", "submitted") and assignment.due:
        try:
            moment = datetime.fromisoformat(value)
        except ValueError as error:
            raise InputError("시각은 2026-04-20T23:59 꼴로 적는다.") from error
        return {action: in_course_zone(moment, assignment.due, assignment.late), "reason": words}
    raise InputError("알 수 없는 결정이다.")


def _amount(value: str) -> float:
    try:
        return float(value)
    except ValueError as error:
        raise InputError(f"숫자가 아니다: {value}") from error
