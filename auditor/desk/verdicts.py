"""The TA's verdict on one student's fault: the decisions that make it up, and those that it replaces."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from auditor.desk.board import Student
from auditor.results.decisions import Entry, Made
from reference_impls.common.errors import InputError
from reports.record.model import Override
from reports.record.overrides import covered_by, says_only
from reports.staff.evidence import OwnFault, is_about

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
    name, audit, result = student.name, student.audit, student.result(fault.assignment)
    if verdict.adjust and not (verdict.words and result):
        raise InputError("점수를 더하거나 빼려면 이유를 적어야 한다. 학생의 보고서에 그대로 실린다.")
    reason = verdict.words or _USUAL_REASONS.get(verdict.choice, "")
    if verdict.choice == "comment":
        made = [Made.on(audit, Override(submission=name, finding=fault.lead.id, comment=reason))] if reason else []
    else:
        made = _about_findings(student, fault, verdict.choice, reason)
    if result and verdict.choice == "repair" and result.repaired:
        made.append(Made.on(audit, Override(submission=name, assignment=result.id, repair=True, reason=reason)))
    if result and verdict.adjust:
        made.append(
            Made.on(audit, Override(submission=name, assignment=result.id, adjust=verdict.adjust, reason=reason))
        )
    return made


def _about_findings(student: Student, fault: OwnFault, choice: str, reason: str) -> list[Made]:
    """One decision covers the whole card, its wrong result too, so that a severity prices the fault once."""
    lead, result = fault.lead, student.result(fault.assignment)
    is_priced = choice == "dismiss" or choice in SEVERITIES
    said: Mapping[str, Any] = (
        {"dismiss": True} if choice == "dismiss" else {"confirm": True, "severity": choice if is_priced else None}
    )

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
