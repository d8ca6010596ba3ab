"""What in an audit needs the TA, and what each answer would do to the score."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from reports.grading.adjustments import unmarked_items
from reports.grading.grade import awaits_decisions, grade, is_wrong, was_set
from reports.layout.prose import number, opening, sentence
from reports.record.model import AssignmentResult, Audit, Override
from reports.record.overrides import Overrides, applied, target_of
from reports.staff.fault_kinds import common_label, kind_of, label_of
from reports.student.decisions import account
from reports.student.issues import Issue, Review
from reports.student.overview import key_verdict
from reports.student.results import has_section
from reports.student.words import STATUSES

FAILED, HELD, MANUAL, STALE, PROPOSED = "감사 실패", "등급 보류", "조교 채점", "결정 재확인", "감점 제안"
ABSENT, WRONG, SUSPECTED = "제출물 없음", "틀린 결과", "의심"
UNCERTAIN = "제출 확인"
# Most urgent first, each with what the TA is to do.
ADVICE = {
    FAILED: "열 수 없었거나 도구가 멈춘 제출물이다. 원인을 없애고 다시 감사한다.",
    UNCERTAIN: "어느 제출물을 채점할지, 또는 언제 냈는지가 확실하지 않다. 제출물을 고르거나 제출 시각을 적는다.",
    HELD: "조교가 정하기 전에는 점수가 없다. 지적을 확인하거나 철회하고, 지적이 없으면 다시 감사하거나 점수를 정한다.",
    MANUAL: "조교가 매기는 항목이다. 매기기 전에는 점수가 없다.",
    STALE: "결정이 지금의 제출물이나 다른 결정과 맞지 않을 수 있다. 그대로 두거나 되돌린다.",
    PROPOSED: "추가 실험에서 나와 아직 감점하지 않았다. 확인하면 감점한다.",
    ABSENT: "프로그램을 놓친 것이라면 조정 파일의 `entry` 항목으로 지정하고 다시 감사한다.",
    WRONG: "점수가 가장 크게 깎이는 판정이므로 보내기 전에 한 번 읽어 본다.",
    SUSPECTED: "치명적일 수 있지만 확인하지 못해 감점하지 않았다.",
}
OPTIONAL = (ABSENT, WRONG, SUSPECTED)  # the marks stand without the TA's answer
_OPEN_CHARGES = {"held": HELD, "proposed": PROPOSED, "suspected": SUSPECTED}


@dataclass(frozen=True)
class Stakes:
    """An assignment's score now, and after each answer about a finding. None is a held score."""

    now: float | None
    confirmed: float | None
    dismissed: float | None


@dataclass(frozen=True)
class Concern:
    """One matter of one submission. Those of equal kind, assignment and `key` are listed together, under a `topic`."""

    kind: str
    submission: str
    text: str
    topic: str
    key: str
    assignment: str = ""
    anchor: str = ""  # in the student's report
    findings: tuple[str, ...] = ()  # all that one confirmation settles
    stakes: Stakes | None = None
    item: str = ""  # a manual item's id


@dataclass(frozen=True)
class Group:
    """The same matter across the class."""

    id: str
    kind: str
    assignment: str
    topic: str
    concerns: Sequence[Concern]


def failure(name: str, reason: str) -> Concern:
    """Return the concern about a submission that has no audit."""
    return Concern(FAILED, name, reason, "감사하지 못한 제출물", "")


def concerns_of(review: Review) -> Iterator[Concern]:
    """Yield all that one audit asks of the TA."""
    audit, name = review.audit, review.audit.submission.name
    for decision in audit.decisions:
        doubts = {
            "대상이 없는 결정": decision.unmatched,
            "결정한 뒤에 바뀐 제출물": decision.changed,
            "두 조교가 다르게 정한 결정": decision.disputed,
            "정해 둔 점수가 나중의 결정을 가린다": decision.overtaken,
        }
        if topic := next((text for text, holds in doubts.items() if holds), None):
            target = target_of(audit, decision.override, decision.covers)
            known = any(assignment.id == target for assignment in audit.assignments)
            yield Concern(STALE, name, account(decision), topic, topic, target if target and known else "", "points")
    for assignment in filter(was_set, audit.assignments):
        blank = Concern("", name, "", "", "", assignment.id, anchor_of(review, assignment))
        if _is_in_doubt(assignment) or (assignment.hold and not awaits_decisions(audit, assignment)):
            topic = opening(assignment.hold)
            yield replace(blank, kind=UNCERTAIN, text=assignment.hold, topic=topic, key=re.sub(r"`[^`]*`", "", topic))
        if not any(charge.kind == "override" for charge in assignment.charges) and not _is_in_doubt(assignment):
            yield from _about_program(review, assignment, blank)
        for item in unmarked_items(audit, assignment):
            topic = f"{item.title} ({number(item.points)}점)"
            yield replace(blank, kind=MANUAL, topic=topic, key=item.id, item=item.id)


def grouped(concerns: Iterable[Concern]) -> list[Group]:
    """Gather a class's concerns: the most urgent kind first, and within it the largest group."""
    alike = defaultdict(list)
    for concern in concerns:
        alike[concern.kind, concern.assignment, concern.key].append(concern)
    groups = []
    for (kind, assignment, key), members in alike.items():
        id = hashlib.sha256(json.dumps([kind, assignment, key]).encode()).hexdigest()[:10]
        topic = common_label(concern.topic for concern in members)
        groups.append(Group(id, kind, assignment, topic, members))
    return sorted(groups, key=lambda g: (list(ADVICE).index(g.kind), -len(g.concerns), g.assignment, g.topic))


def anchor_of(review: Review, assignment: AssignmentResult) -> str:
    """Return where the report speaks of an assignment. A missing program has no section of its own."""
    return f"assignment-{assignment.id}" if has_section(review, assignment) else "overview"


def to_confirm(review: Review, issue: Issue) -> tuple[str, ...]:
    """Return the findings that confirming an issue is about. A mere suspicion beside a proven fault is not one."""
    kinds = {"held", "proposed"}
    if issue.lead.basis == "suspected":
        kinds.add("suspected")
    if issue.lead.id in review.standing.dismissed:
        kinds.add("dismissed")
    waiting = [f.id for f in issue.findings if f.id in review.charges and review.charges[f.id].kind in kinds]
    return tuple(waiting or [issue.lead.id])


def to_dismiss(review: Review, issue: Issue) -> tuple[str, ...]:
    """Return the findings that dismissing an issue is about: those that hold the grade, or else all of them."""
    holding = [f.id for f in issue.findings if f.id in review.charges and review.charges[f.id].kind == "held"]
    return tuple(holding or [finding.id for finding in issue.findings])


def stakes_of(review: Review, issue: Issue) -> Stakes:
    """Grade the audit under each answer."""
    audit, name = review.audit, review.audit.submission.name
    assignment = next((result for result in audit.assignments if result.id == issue.lead.assignment), None)
    if assignment is None:
        return Stakes(None, None, None)
    confirmed = [Override(submission=name, finding=id, confirm=True, reason="-") for id in to_confirm(review, issue)]
    dismissed = [Override(submission=name, finding=id, dismiss=True, reason="-") for id in to_dismiss(review, issue)]
    return Stakes(*(_score_with(audit, assignment, answer) for answer in ([], confirmed, dismissed)))


def repaired_score(audit: Audit, assignment: AssignmentResult) -> float | None:
    """Return the score that granting the verified patch would give, if that is more than the present one."""
    if not assignment.repaired:
        return None
    grant = Override(submission=audit.submission.name, assignment=assignment.id, repair=True, reason="-")
    now, granted = _score_with(audit, assignment, []), _score_with(audit, assignment, [grant])
    return granted if now is not None and granted is not None and granted > now else None


def stakes_text(all_stakes: Iterable[Stakes | None]) -> str:
    """Say what confirming and dismissing would do, as a range where the submissions differ."""
    known = [stakes for stakes in all_stakes if stakes]
    answers = {"확인하면": [(s.now, s.confirmed) for s in known], "철회하면": [(s.now, s.dismissed) for s in known]}
    parts = [f"{answer} {text}" for answer, scores in answers.items() if (text := _outcome(scores))]
    if known and not parts:
        return "어느 쪽이든 점수는 그대로"
    return ", ".join(parts)


def _outcome(scores: Sequence[tuple[float | None, float | None]]) -> str:
    if released := [after for now, after in scores if now is None and after is not None]:
        return f"{_span(released)}점"
    changes = [after - now for now, after in scores if now is not None and after is not None]
    if not any(changes):
        return ""
    return f"{_span([abs(change) for change in changes])}점 {'감점' if sum(changes) < 0 else '회복'}"


def _span(values: Sequence[float]) -> str:
    low, high = number(round(min(values), 2)), number(round(max(values), 2))
    return low if low == high else f"{low}~{high}"


def _score_with(audit: Audit, assignment: AssignmentResult, further: Sequence[Override]) -> float | None:
    """Grade under further decisions. Manual items that are not marked yet count in full, so that a score shows."""
    assumed = [
        Override(submission=audit.submission.name, assignment=assignment.id, item=item.id, points=item.points)
        for item in unmarked_items(audit, assignment)
    ]
    if not assumed and not further:
        return assignment.score
    overrides = Overrides(overrides=(*(decision.override for decision in audit.decisions), *assumed, *further))
    return next(result.score for result in grade(audit, overrides).assignments if result.id == assignment.id)


def _about_program(review: Review, assignment: AssignmentResult, blank: Concern) -> Iterator[Concern]:
    audit = review.audit
    reason = " ".join(map(sentence, [assignment.reason, assignment.remedy])).strip()
    concerns = list(_about_findings(review, assignment, blank))
    if assignment.status == "absent":
        if not any(decision.override.assignment == assignment.id for decision in audit.decisions):
            yield replace(blank, kind=ABSENT, text=reason, topic="프로그램을 찾지 못했다")
    elif _is_held(audit, assignment) and all(concern.kind != HELD for concern in concerns):
        reason = reason or "결과를 판정하는 검사를 끝내지 못했다."
        topic = STATUSES[assignment.status] if assignment.status == "timed-out" else opening(reason)
        yield replace(blank, kind=HELD, text=reason, topic=topic, key=re.sub(r"`[^`]*`|[\d,.]+", "", topic))
    yield from concerns


def _is_in_doubt(assignment: AssignmentResult) -> bool:
    """Whether the class cannot say that this result is of the work which counts."""
    return bool(assignment.hand_in and assignment.hand_in.doubt)


def _is_held(audit: Audit, assignment: AssignmentResult) -> bool:
    """Whether the score waits for the program's sake, and not only for manual items, a time or a decision."""
    if assignment.hold:
        return assignment.status not in ("ran", "ran-adapted", "failed") or bool(assignment.reason)
    if assignment.score is None and unmarked_items(audit, assignment):
        return not any(charge.kind == "manual" for charge in assignment.charges)  # these follow a program's score
    return assignment.score is None


def _about_findings(review: Review, assignment: AssignmentResult, blank: Concern) -> Iterator[Concern]:
    answered = {d.override.finding for d in applied(review.audit) if d.override.confirm or d.override.severity}
    wrong = next((issue for issue in review.faults(assignment.id) if issue.wrong and is_wrong(assignment)), None)
    for issue in review.of(assignment.id):
        findings = to_confirm(review, issue)
        subject, charge = review.standing.findings[findings[0]], review.charges.get(findings[0])
        kind = _OPEN_CHARGES.get(charge.kind, "") if charge else ""
        if issue is wrong and kind != HELD and answered.isdisjoint(finding.id for finding in issue.findings):
            kind, subject, text = WRONG, issue.lead, key_verdict(review, assignment)
        elif kind in (HELD, PROPOSED) or (kind == SUSPECTED and subject.severity == "critical"):
            text = sentence(issue.title if subject is issue.lead else subject.title)
        else:
            continue
        topic, key = label_of(review.audit, subject), "/".join(kind_of(subject))
        stakes = stakes_of(review, issue)
        yield Concern(kind, blank.submission, text, topic, key, assignment.id, issue.lead.id, findings, stakes)
