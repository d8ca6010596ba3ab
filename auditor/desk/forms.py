"""From what the TA sent to the one action that it means, tried on a draft of the class.

Announcing a form and saving it both call `try_out`. The first grades the draft, and the second writes its event.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import ValidationError
from werkzeug.datastructures import MultiDict

from auditor.desk.board import Board, Draft, Student, Target
from auditor.results.deciding import CHOSEN, keep, made_now
from auditor.results.decisions import Entry, Event, Made
from reference_impls.common.errors import InputError
from reports.grading.lateness import in_course_zone
from reports.layout.prose import number
from reports.record.complaints import complaint
from reports.record.model import AssignmentResult, Audit, Override
from reports.record.overrides import covered_by, said_about, says_only, subjects_of
from reports.staff.evidence import OwnFault, is_about
from reports.staff.summary import program_score
from reports.student.words import grade_of, points

Form = MultiDict[str, str]
Slot = tuple[str, str]  # a submission and an assignment
SEVERITIES = ("critical", "major", "minor", "note")
CONFIRMED, DISMISSED = "조교가 코드와 증거를 읽고 확인했다", "조교가 코드를 읽고 철회했다"
MENDED = "조교가 수정안을 읽고 작은 실수로 판단했다"
_USUAL_REASONS = {"confirm": CONFIRMED, **dict.fromkeys(SEVERITIES, CONFIRMED), "dismiss": DISMISSED, "repair": MENDED}


@dataclass(frozen=True)
class Verdict:
    """`choice` is `confirm`, a severity, `dismiss`, `repair`, or `comment` for none. `adjust` are further points."""

    choice: str = ""
    words: str = ""
    adjust: float | None = None


@dataclass(frozen=True)
class Tried:
    """An action that is in the `draft` and not yet saved. Running a program again as it is needs no `event`."""

    draft: Draft
    event: Event | None
    before: dict[str, Audit]
    slots: Sequence[Slot]  # that the form named
    reruns: Sequence[Slot]

    def told(self, audits: Mapping[str, Audit]) -> list[str]:
        """Say what each named mark, and any other that moves, was and is now. Equal changes share a line."""
        lines = defaultdict(list)
        for name, before in self.before.items():
            earlier, after = {result.id: mark_text(before, result) for result in before.assignments}, audits[name]
            for result in after.assignments:
                was, now = earlier.get(result.id, "없음"), mark_text(after, result)
                if (name, result.id) in self.slots or now != was:
                    lines[f"{result.id}: {was} → {now}"].append(name)
        return [f"{', '.join(names)} {change}" for change, names in lines.items()] or ["바뀌는 점수는 없다."]

    def announced(self) -> list[str]:
        if self.reruns:
            return ["점수는 샌드박스에서 다시 실행한 뒤에 나온다."]
        return self.told({name: self.draft.audit(name) for name in self.before})


def mark_text(audit: Audit, result: AssignmentResult) -> str:
    """Return a mark as the desk shows it everywhere. One that waits for manual items has what is known of it."""
    if (own := program_score(result)) is None:
        return points(result.score) or grade_of(result)
    added = sum((said.adjust or 0) + (said.bonus or 0) for said in said_about(audit, result.id))
    return f"{grade_of(result)}(프로그램 {points(own)}{f', 조정 {added:+g}점' if added else ''})"


def cell_label(cell: int | str) -> str:
    """Return the words that open a comment on a line of a notebook, where the line's number counts within its cell."""
    return f"({cell}번 셀)"


def try_out(form: Form, board: Board) -> Tried:
    """Do what a form says for all its students, or raise `InputError`. Nothing is saved."""
    targets = [_fresh(board, text) for text in dict.fromkeys([*form.getlist("target"), *form.getlist("other")])]
    draft, action = Draft(board.now), form.get("action", "")
    if not targets and action != "undo":
        raise InputError("결정의 대상이 없는 요청이다.")
    try:
        if action == "undo":
            event: Event | None = _undo(form, board, draft)
        elif action == "revise":
            event = _revise(form, board.students[targets[0].name], draft, board.author)
        elif action == "entry" and not form.get("value"):
            event = None
        else:
            event = _decide(form, board, targets, draft)
    except ValidationError as error:
        raise InputError(complaint(error)) from error
    slots = [(target.name, target.assignment) for target in targets]
    before = {target.name: board.students[target.name].audit for target in targets}
    return Tried(draft, event, before, slots, _reruns(board, draft, event) if event else slots)


def _fresh(board: Board, text: str) -> Target:
    """Return what a form named, unless that has changed since its page was made."""
    try:
        target = Target(*map(str, json.loads(text)))
    except (ValueError, TypeError) as error:
        raise InputError("결정의 대상이 없는 요청이다.") from error
    if target.name not in board.students:
        raise InputError(f"{target.name}: 분반에 없는 제출물이다.")
    now = board.students[target.name].target(target.assignment, target.finding)
    if now.fingerprint != target.fingerprint:
        raise InputError(f"{target.name}: 화면을 연 뒤에 제출물이 바뀌었다. 새 제출물을 보고 다시 정한다.")
    if now != target:
        raise InputError(
            f"{target.name}: 화면을 연 뒤에 결정이나 채점 결과가 바뀌었다. 지금의 점수를 보고 다시 정한다."
        )
    return target


def _undo(form: Form, board: Board, draft: Draft) -> Event:
    if not any(action.last.id == form.get("event") and action.can_reverse for action in board.actions()):
        raise InputError("그 사이에 이 결정을 되돌렸거나 나중 결정으로 바꿨다.")
    return draft.decisions.undo(form["event"], board.author)


def _revise(form: Form, student: Student, draft: Draft, author: str) -> Event:
    """Keep or drop some of one student's decisions."""
    word, *ids = form.get("value", "").split() or [""]
    entries = [entry for entry in draft.decisions.in_force(student.name) if entry.id in ids]
    if not entries or word not in ("keep", "drop"):
        raise InputError("그대로 두거나 거둘 결정을 골라야 한다.")
    if word == "keep":
        return keep(draft, entries, author)
    return draft.decisions.add([], author, draft.decisions.with_twins(entries))


def _decide(form: Form, board: Board, targets: Sequence[Target], draft: Draft) -> Event:
    words = " ".join(form.get("words", "").split())
    made: list[Made] = []
    replaced: list[Entry] = []
    for target in targets:
        student = board.students[target.name]
        if form.get("action") == "verdict":
            fault = student.fault(target.finding)
            if fault is None:
                raise InputError(f"{target.name}: 이 지적은 지금의 감사에 없다.")
            adjust = _amount(form["adjust"]) if form.get("adjust") else None
            made += made_for(student, fault, Verdict(form.get("choice", ""), words, adjust))
            replaced += entries_on(student, fault)
            continue
        result = student.audit.result(target.assignment)
        if result is None:
            raise InputError(f"{target.name}: 그런 과제가 없다.")
        said = Override(submission=target.name, assignment=result.id, **_fields(form, result, words))
        made.append(made_now(draft, said) if said.hand_in else Made.on(student.audit, said))
        if form.get("action") == "comment":
            replaced += comments_at(student, result.id, said.path, said.line, form.get("cell"))
    if not made and not replaced:
        raise InputError("의견을 적어야 한다.")
    return draft.decisions.add(made, board.author, draft.decisions.with_twins(replaced))


def comments_at(student: Student, id: str, path: str | None, line: int | None, cell: object = None) -> list[Entry]:
    """Return the plain comments at one place, or without a path on the whole assignment. A new one replaces them."""
    place, opening = (id, path, line), cell_label(str(cell)) if cell else ""
    own = (e for e in student.entries if (e.override.assignment, e.override.path, e.override.line) == place)
    plain = (e for e in own if not (subjects_of(e.override) or e.override.adjust or e.override.bonus))
    return [entry for entry in plain if entry.override.comment.startswith(opening)]


def _fields(form: Form, result: AssignmentResult, words: str) -> dict[str, Any]:
    action, value = form.get("action", ""), form.get("value", "").strip()
    if action == "comment":
        if not words:
            raise InputError("의견을 적어야 한다.")
        comment = f"{cell_label(form['cell'])} {words}" if form.get("cell") else words
        return {"comment": comment, "path": form.get("path") or None, "line": form.get("line") or None}
    if action == "repair":
        if not result.repaired:
            raise InputError("이 과제에는 검증한 수정이 없다.")
        return {"repair": True, "reason": words or MENDED}
    if not value:
        raise InputError("값을 적어야 한다.")
    if action == "hand_in":
        return {"hand_in": value, "reason": words or CHOSEN}
    if action == "entry":
        return {"entry": value, "call": form.get("call") or None, "reason": "조교가 제출물을 읽고 프로그램을 찾았다"}
    if action == "item":
        item = next((item for item in result.manual if item.id == form.get("item")), None)
        if item is None:
            raise InputError("이 과제에 그런 채점 항목이 없다.")
        return {"item": item.id, "points": _amount(value, 0, item.points), "comment": words}
    return _with_reason(action, value, result, words)


def _with_reason(action: str, value: str, result: AssignmentResult, words: str) -> dict[str, Any]:
    if not words:
        raise InputError("이유를 적어야 한다. 학생의 보고서에 그대로 실린다.")
    if action in ("adjust", "bonus") and result.score is None:
        raise InputError("보류 중인 점수에는 더하거나 뺄 수 없다. 점수를 먼저 정한다.")
    if action in ("score", "adjust", "bonus"):
        return {action: _amount(value, -100 if action == "adjust" else 0), "reason": words}
    if action in ("due", "submitted") and result.due:
        try:
            moment = datetime.fromisoformat(value)
        except ValueError as error:
            raise InputError("시각은 2026-04-20T23:59 꼴로 적는다.") from error
        return {action: in_course_zone(moment, result.due, result.late), "reason": words}
    raise InputError("알 수 없는 결정이다.")


def _amount(value: str, least: float = -100, most: float = 100) -> float:
    with suppress(ValueError):
        if least <= float(value) <= most:
            return float(value)
    raise InputError(f"점수는 {number(least)}부터 {number(most)}까지의 숫자로 적는다.")


def _reruns(board: Board, draft: Draft, event: Event) -> list[Slot]:
    """Return the programs that must run again, since the event names one or takes back the naming of one that ran."""

    def is_affected(entry: Entry) -> bool:
        result = board.students[entry.submission].audit.result(entry.override.assignment)
        has_run = result is not None and result.entry == entry.override.entry
        return entry.event.id == event.id or entry.id in (event.undone if has_run else event.restored)

    named = (e for e in draft.decisions.entries() if e.override.entry and e.submission in board.students)
    return list(dict.fromkeys((e.submission, e.override.assignment or "") for e in named if is_affected(e)))


def entries_on(student: Student, fault: OwnFault, with_lapsed: bool = True) -> list[Entry]:
    """Return all that is in force about a fault, with the points or the repair that came in the same words."""
    decisions = [(entry, decision) for entry, decision in student.decisions if with_lapsed or not decision.lapsed]
    own = [entry for entry, decision in decisions if entry.override.finding and is_about(decision, fault.findings)]
    given = {(entry.event.id, _words(entry)) for entry in own if not entry.event.file}
    beside = (e for e, _ in decisions if e.override.assignment == fault.assignment and (e.event.id, _words(e)) in given)
    return [*own, *(entry for entry in beside if says_only(entry.override, "adjust", "repair"))]


def verdict_on(student: Student, fault: OwnFault) -> Verdict:
    """Return the verdict that is applied now."""
    entries = entries_on(student, fault, with_lapsed=False)
    choice = "comment" if entries else ""
    for said in (entry.override for entry in entries):
        if said.dismiss or said.repair or said.severity:
            choice = said.severity or ("dismiss" if said.dismiss else "repair")
        elif said.confirm and choice in ("comment", "dismiss"):
            choice = "confirm"
    words = dict.fromkeys(words for words in map(_words, entries) if words not in _USUAL_REASONS.values())
    return Verdict(choice, " ".join(words), next((e.override.adjust for e in entries if e.override.adjust), None))


def made_for(student: Student, fault: OwnFault, verdict: Verdict) -> list[Made]:
    """Return the decisions of a verdict. With neither a choice nor words there are none, which clears the fault."""
    if verdict.choice not in (*_USUAL_REASONS, "comment"):
        raise InputError("판정을 골라야 한다.")
    result = student.audit.result(fault.assignment)
    if verdict.adjust and not (verdict.words and result):
        raise InputError("점수를 더하거나 빼려면 이유를 적어야 한다. 학생의 보고서에 그대로 실린다.")
    reason = verdict.words or _USUAL_REASONS.get(verdict.choice, "")

    def decision(**said: Any) -> Made:
        return Made.on(student.audit, Override(submission=student.name, **said))

    if verdict.choice == "comment":
        made = [decision(finding=fault.lead.id, comment=reason)] if reason else []
    else:
        made = _about_findings(student, fault, verdict.choice, reason)
    if result and verdict.choice == "repair" and result.repaired:
        made.append(decision(assignment=result.id, repair=True, reason=reason))
    if result and verdict.adjust:
        made.append(decision(assignment=result.id, adjust=verdict.adjust, reason=reason))
    return made


def _about_findings(student: Student, fault: OwnFault, choice: str, reason: str) -> list[Made]:
    """One decision covers the whole card, its wrong result too, so that a severity prices the fault once."""
    lead, result = fault.lead, student.audit.result(fault.assignment)
    is_priced = choice == "dismiss" or choice in SEVERITIES
    confirmed: Mapping[str, Any] = {"confirm": True, "severity": choice if is_priced else None}
    said = {"dismiss": True} if choice == "dismiss" else confirmed

    def about(finding: str, fields: Mapping[str, Any] = said) -> Override:
        return Override(submission=student.name, finding=finding, reason=reason, **fields)

    # A mere suspicion beside a proven fault is not confirmed with it.
    findings = [f for f in fault.findings if choice == "dismiss" or f.basis != "suspected" or lead.basis == "suspected"]
    if is_priced and not (result and result.scheme > 1):  # where nothing was observed, a decision reaches one finding
        return [Made.on(student.audit, about(finding.id)) for finding in findings]
    first = Made.on(student.audit, about(lead.id))
    if is_priced:
        covers = {id for finding in findings for id in covered_by(student.audit, about(finding.id))}
        first = first.model_copy(update={"covers": tuple(sorted(covers))})
    # A finding that waits for the TA is charged only by a decision that names it.
    waiting = [f for f in findings[1:] if choice != "dismiss" and (f.holds or f.proposed or f.basis == "suspected")]
    return [*(Made.on(student.audit, about(finding.id, {"confirm": True})) for finding in waiting), first]


def _words(entry: Entry) -> str:
    return entry.override.reason or entry.override.comment
