"""The little that a class overview keeps of each audit, and what in it needs the TA."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote as in_url

from reference_impls.common.text import quote
from reports.narrative.decisions import account
from reports.narrative.issues import Review
from reports.narrative.overview import key_verdict
from reports.prose import sentence
from reports.record import AssignmentResult, Audit, CaseResult
from reports.rubric import is_wrong, was_set
from reports.words import grade_of
from rules.finding import ProbeResult

# Most urgent first.
CONCERNS = ("감사 실패", "등급 보류", "결정 재확인", "제출물 없음", "틀린 결과", "감점 제안", "의심")
FAILED, HELD, STALE, ABSENT, WRONG, PROPOSED, SUSPECTED = CONCERNS
_KEPT = {"id", "title", "status", "score", "metric", "metric_label", "higher_is_better"}


@dataclass(frozen=True)
class Concern:
    kind: str
    submission: str
    text: str
    assignment: str = ""
    anchor: str = ""

    @property
    def link(self) -> str:
        return "" if self.kind == FAILED else report_link(self.submission, self.anchor)


@dataclass(frozen=True)
class Mark:
    """One assignment of one submission. `faults` holds the rules that found something for certain."""

    result: AssignmentResult
    grade: str
    verdict: str
    case: CaseResult | None
    probes: dict[str, ProbeResult]
    faults: frozenset[str]


@dataclass(frozen=True)
class Summary:
    name: str
    score: float | None
    grade: str | None
    marks: dict[str, Mark]
    concerns: list[Concern]


def report_link(submission: str, anchor: str = "") -> str:
    return f"./{in_url(submission, safe='', errors='replace')}/report.html" + f"#{in_url(anchor)}" * bool(anchor)


def summarise(audit: Audit) -> Summary:
    review = Review(audit)
    marks = {assignment.id: _mark(review, assignment) for assignment in audit.assignments}
    return Summary(audit.submission.name, audit.score, audit.grade, marks, list(_concerns(review)))


def _mark(review: Review, assignment: AssignmentResult) -> Mark:
    case = next((case for case in reversed(assignment.cases) if case.required), None)
    findings = (finding for issue in review.faults(assignment.id) for finding in issue.findings)
    return Mark(
        result=AssignmentResult(**assignment.model_dump(include=_KEPT)),
        grade=grade_of(assignment),
        verdict=key_verdict(review, assignment),
        case=case and case.model_copy(update={"figures": []}),
        probes={probe.id: probe for probe in assignment.probes},
        faults=frozenset(finding.rule for finding in findings if review.standing.certain(finding)),
    )


def _concerns(review: Review) -> Iterator[Concern]:
    audit, name = review.audit, review.audit.submission.name
    for decision in audit.decisions:
        if decision.changed or decision.unmatched:
            yield Concern(STALE, name, account(decision), decision.override.assignment or "", "points")
    for assignment in filter(was_set, audit.assignments):
        if not any(charge.kind == "override" for charge in assignment.charges):
            yield from _about(review, assignment)


def _about(review: Review, assignment: AssignmentResult) -> Iterator[Concern]:
    name, anchor = review.audit.submission.name, f"assignment-{assignment.id}"
    reason = " ".join(map(sentence, [assignment.reason, assignment.remedy])).strip()
    if assignment.score is None:
        yield Concern(HELD, name, reason or "결과를 판정하는 검사를 끝내지 못했다.", assignment.id, anchor)
    elif assignment.status == "absent":
        yield Concern(ABSENT, name, reason, assignment.id, anchor)
    elif is_wrong(assignment) and any(issue.wrong for issue in review.faults(assignment.id)):
        yield Concern(WRONG, name, key_verdict(review, assignment), assignment.id, anchor)
    for issue in review.of(assignment.id):
        lead, charge = issue.lead, review.charges.get(issue.lead.id)
        kind = {"proposed": PROPOSED, "suspected": SUSPECTED}.get(charge.kind if charge else "")
        if kind == PROPOSED or (kind and lead.severity == "critical"):
            yield Concern(kind, name, f"{sentence(issue.title)} {quote(lead.id)}", assignment.id, lead.id)
