"""What the class overview and the desk list of each audit: its marks, and what in it needs the TA."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from urllib.parse import quote as in_url

from reports.grading.adjustments import unmarked_items
from reports.grading.grade import awaits_decisions, is_wrong, was_set
from reports.grading.points import FULL, total
from reports.layout.prose import number, opening, sentence
from reports.record.model import AssignmentResult, CaseResult, Decision
from reports.record.overrides import target_of
from reports.staff.evidence import FaultGroup, OwnFault, common_label, own_faults
from reports.student.decisions import account
from reports.student.issues import Review
from reports.student.overview import key_verdict
from reports.student.results import has_section
from reports.student.words import STATUSES, grade_of
from rules.finding import ProbeResult

_AFTER_THE_PROGRAM = ("program-share", "manual", "late", "adjustment", "bonus")


class Kind(Enum):
    """The most urgent first, each with its title and with what the TA is to do."""

    FAILED = "감사 실패", "열 수 없었거나 도구가 멈춘 제출물이다. 원인을 없애고 다시 감사한다."
    UNCERTAIN = (
        "제출 확인",
        "어느 제출물을 채점할지, 또는 언제 냈는지가 확실하지 않다. 제출물을 고르거나 시각을 적는다.",
    )
    STALE = "결정 재확인", "결정이 지금의 제출물이나 다른 결정과 맞지 않을 수 있다. 그대로 두거나 거둔다."
    HELD = "등급 보류", "지적을 확인하거나 철회한다. 지적이 없으면 프로그램을 지정해 다시 실행하거나 점수를 정한다."
    MANUAL = "조교 채점", "조교가 매기는 항목이다. 매기기 전에는 점수가 없다."
    PROPOSED = "감점 제안", "추가 실험에서 나와 아직 감점하지 않았다. 확인하면 감점한다."
    ABSENT = "제출물 없음", "프로그램을 놓친 것이라면 그 파일을 지정해 다시 실행한다."
    WRONG = "틀린 결과", "점수가 가장 크게 깎이는 판정이므로 보내기 전에 한 번 읽어 본다."
    SUSPECTED = "의심", "치명적일 수 있지만 확인하지 못해 감점하지 않았다."

    def __init__(self, title: str, advice: str) -> None:
        self.title, self.advice = title, advice

    @property
    def is_optional(self) -> bool:
        """Whether the marks stand without the TA's answer."""
        return self in (Kind.ABSENT, Kind.WRONG, Kind.SUSPECTED)


@dataclass(frozen=True)
class Concern:
    """One matter of one submission. Those about one fault, or else of one `key`, are listed together."""

    kind: Kind
    submission: str
    text: str = ""
    topic: str = ""
    key: str = ""
    assignment: str = ""
    anchor: str = ""  # in the student's report
    fault: OwnFault | None = None
    item: str = ""  # a manual item's id


@dataclass(frozen=True)
class Group:
    """The same matter across the class."""

    id: str
    kind: Kind
    assignment: str
    concerns: Sequence[Concern]

    @cached_property
    def topic(self) -> str:
        return common_label(concern.topic for concern in self.concerns)

    @property
    def change(self) -> str:
        """What mends the fault, which tells apart groups that fail in the same words."""
        return next(filter(None, (concern.fault.change for concern in self.concerns if concern.fault)), "")


@dataclass(frozen=True)
class Overlap:
    """Code that `students` share with each other, or with `others` outside the class. Identical files have no score.

    The similarity pass leaves it for the class's overview, which is rewritten without comparing any code.
    """

    students: list[str]
    others: list[str]
    path: str  # in the first student's submission
    score: float | None
    anchor: str  # in the similarity page


@dataclass(frozen=True)
class Mark:
    """One assignment of one submission."""

    review: Review
    result: AssignmentResult

    @property
    def grade(self) -> str:
        return grade_of(self.result)

    @property
    def anchor(self) -> str:
        return anchor_of(self.review, self.result)

    @property
    def verdict(self) -> str:
        result = self.result
        notes = [sentence(charge.note) for charge in result.charges if charge.kind in ("late", "manual")]
        parts = ["" if is_in_doubt(result) else key_verdict(self.review, result), result.hold, *notes]
        return " ".join(filter(None, parts))

    @property
    def is_held(self) -> bool:
        return self.result.score is None and was_set(self.result)

    @property
    def is_late(self) -> bool:
        return self.result.score is not None and self.result.has_late_penalty

    @property
    def is_troubled(self) -> bool:
        """Whether it is held, wrong or late."""
        return self.result.status != "absent" and (self.result.score is None or is_wrong(self.result) or self.is_late)

    @property
    def case(self) -> CaseResult | None:
        return next((case for case in reversed(self.result.cases) if case.required), None)

    @property
    def probes(self) -> dict[str, ProbeResult]:
        return {probe.id: probe for probe in self.result.probes}


@dataclass(frozen=True)
class Summary:
    """One submission. `decisions` pairs an assignment with the account of each decision in force."""

    name: str
    score: float | None = None
    grade: str | None = None
    marks: dict[str, Mark] = field(default_factory=dict)
    faults: Sequence[OwnFault] = ()
    concerns: Sequence[Concern] = ()
    decisions: Sequence[tuple[str, str]] = ()


def report_link(submission: str, anchor: str = "") -> str:
    """Return the address of a report, from the class's folder."""
    link = f"./{in_url(submission, safe='', errors='replace')}/report.html"
    return f"{link}#{in_url(anchor)}" if anchor else link


def summarise(review: Review) -> Summary:
    audit, decisions = review.audit, []
    marks = {assignment.id: Mark(review, assignment) for assignment in audit.assignments}
    for decision in audit.decisions:
        finding = review.standing.findings.get(decision.override.finding or "")
        text = f"{sentence(finding.title) if finding else ''} {account(decision, audit)}".strip()
        decisions.append((target_of(audit, decision.override, decision.covers) or "", text))
    faults = list(own_faults(review))
    concerns = list(concerns_of(review, faults))
    return Summary(audit.submission.name, audit.score, audit.grade, marks, faults, concerns, decisions)


def assignment_ids(summaries: Sequence[Summary]) -> list[str]:
    """Return the class's assignments, in the order of the fullest record."""
    return list(dict.fromkeys(name for s in sorted(summaries, key=lambda s: -len(s.marks)) for name in s.marks))


def failure(name: str, reason: str) -> Concern:
    """Return the concern about a submission that has no audit."""
    return Concern(Kind.FAILED, name, reason, "감사하지 못한 제출물")


def doubt_about(decision: Decision) -> str:
    """Return why a decision needs another look, if it does."""
    doubts = {
        "대상이 없는 결정": decision.unmatched,
        "두 조교가 다르게 정한 결정": decision.disputed,
        "결정한 뒤에 바뀐 제출물": decision.changed,
        "정해 둔 점수가 나중의 결정을 가린다": decision.overtaken,
    }
    return next((text for text, holds in doubts.items() if holds), "")


def concerns_of(review: Review, faults: Sequence[OwnFault]) -> Iterator[Concern]:
    """Yield all that one audit asks of the TA."""
    audit, name = review.audit, review.audit.submission.name
    stale = defaultdict(list)
    for decision in filter(doubt_about, audit.decisions):
        target = target_of(audit, decision.override, decision.covers)
        stale[target if target and audit.result(target) else "", doubt_about(decision)].append(account(decision, audit))
    for (id, topic), accounts in stale.items():
        yield Concern(Kind.STALE, name, " ".join(dict.fromkeys(accounts)), topic, topic, id)
    for assignment in filter(was_set, audit.assignments):
        blank = Concern(Kind.HELD, name, assignment=assignment.id, anchor=anchor_of(review, assignment))
        if is_in_doubt(assignment) or (assignment.hold and not awaits_decisions(audit, assignment)):
            topic = opening(assignment.hold)
            yield replace(blank, kind=Kind.UNCERTAIN, text=assignment.hold, topic=topic, key=_general(topic))
        if is_in_doubt(assignment):
            continue
        if not has_fixed_score(assignment):
            yield from _about_program(review, assignment, blank, [f for f in faults if f.assignment == assignment.id])
        for item in unmarked_items(audit, assignment):
            topic = f"{item.title} ({number(item.points)}점)"
            yield replace(blank, kind=Kind.MANUAL, topic=topic, key=item.id, item=item.id)


def grouped(concerns: Iterable[Concern], faults: Iterable[FaultGroup]) -> list[Group]:
    """Gather a class's concerns: the most urgent kind first, and within it the largest group."""
    keys = {fault.evidence: group.key for group in faults for fault in group.faults}
    alike = defaultdict(list)
    for concern in concerns:
        key = keys[concern.fault.evidence] if concern.fault else concern.key
        alike[concern.kind, concern.assignment, key].append(concern)
    groups = []
    for (kind, assignment, key), members in alike.items():
        id = hashlib.sha256(json.dumps([kind.name, assignment, key]).encode()).hexdigest()[:10]
        groups.append(Group(id, kind, assignment, members))
    order = list(Kind)
    return sorted(groups, key=lambda g: (order.index(g.kind), -len(g.concerns), g.assignment, g.concerns[0].submission))


def anchor_of(review: Review, assignment: AssignmentResult) -> str:
    """Return where the saved report speaks of an assignment. That of one in doubt may show another hand-in, or none."""
    return f"assignment-{assignment.id}" if has_section(review, assignment) and not is_in_doubt(assignment) else ""


def is_in_doubt(assignment: AssignmentResult) -> bool:
    """Whether the class cannot say that this result is of the work which counts."""
    return bool(assignment.hand_in and assignment.hand_in.doubt)


def has_fixed_score(assignment: AssignmentResult) -> bool:
    return any(charge.kind == "override" for charge in assignment.charges)


def program_score(assignment: AssignmentResult) -> float | None:
    """Return the program's own score, where the mark waits only for manual items. Their lines follow that score."""
    if assignment.score is not None or assignment.hold or all(c.kind != "manual" for c in assignment.charges):
        return None
    return round(FULL - total([charge for charge in assignment.charges if charge.kind not in _AFTER_THE_PROGRAM]), 2)


def is_held_for_its_program(assignment: AssignmentResult) -> bool:
    """Whether the score waits for the program's sake, and not only for manual items, a time or a decision."""
    if assignment.score is not None or has_fixed_score(assignment) or assignment.status == "absent":
        return False
    if assignment.hold:
        return assignment.status not in ("ran", "ran-adapted", "failed") or bool(assignment.reason)
    return program_score(assignment) is None


def _general(topic: str) -> str:
    return re.sub(r"`[^`]*`|[\d,.]+", "", topic)


def _about_program(
    review: Review, assignment: AssignmentResult, blank: Concern, faults: Sequence[OwnFault]
) -> Iterator[Concern]:
    kinds = [(fault, kind) for fault in faults if (kind := _kind_of(review, assignment, fault))]
    reason = sentence(assignment.reason)
    if assignment.status == "absent":
        if not any(decision.override.assignment == assignment.id for decision in review.audit.decisions):
            yield replace(blank, kind=Kind.ABSENT, text=reason, topic="프로그램을 찾지 못했다")
    elif is_held_for_its_program(assignment) and all(kind != Kind.HELD for _, kind in kinds):
        reason = reason or "결과를 판정하는 검사를 끝내지 못했다."
        topic = STATUSES[assignment.status] if assignment.status == "timed-out" else opening(reason)
        yield replace(blank, text=reason, topic=topic, key=_general(topic))
    for fault, kind in kinds:
        anchor = review.anchors[fault.lead.id]
        yield replace(blank, kind=kind, text=sentence(fault.lead.title), topic=fault.label, anchor=anchor, fault=fault)


def _kind_of(review: Review, assignment: AssignmentResult, fault: OwnFault) -> Kind | None:
    charges = {own.id: review.charges[own.id].kind for own in fault.findings if own.id in review.charges}
    is_result = any(finding.scope == "result" for finding in fault.findings)
    if "held" in charges.values():
        return Kind.HELD
    if is_result and is_wrong(assignment) and fault.is_certain and not fault.is_decided:
        return Kind.WRONG
    if "proposed" in charges.values():
        return Kind.PROPOSED
    return Kind.SUSPECTED if charges.get(fault.lead.id) == "suspected" and fault.lead.severity == "critical" else None


def among(overlaps: Iterable[Overlap], names: Collection[str]) -> list[Overlap]:
    """Return the overlaps without the students who have since left the class."""
    kept = (replace(one, students=[name for name in one.students if name in names]) for one in overlaps)
    return [overlap for overlap in kept if overlap.students and len(overlap.students) + len(overlap.others) > 1]
