"""The little that a class overview keeps of each audit."""

from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from urllib.parse import quote as in_url

from reports.grading.grade import is_wrong
from reports.layout.blocks import Block, Diff, Paragraph
from reports.layout.listing import changed_lines
from reports.layout.prose import sentence
from reports.record.model import AssignmentResult, Audit, CaseResult
from reports.record.overrides import submission_of, target_of
from reports.staff.concerns import Concern, anchor_of, concerns_of
from reports.staff.fault_kinds import FaultKind, kind_of, label_of
from reports.student.decisions import account
from reports.student.issues import Review
from reports.student.overview import key_verdict
from reports.student.words import grade_of
from rules.finding import Excerpt, Finding, ProbeResult

_KEPT = {"id", "title", "status", "score", "metric", "metric_label", "higher_is_better"}


@dataclass(frozen=True)
class Fault:
    """A fault that is certain. `example` shows it for a lecture, and `clarity` says how well."""

    label: str
    anchor: str
    leads: bool  # it heads its card in the report
    example: tuple[Block, ...]
    clarity: int


@dataclass(frozen=True)
class Mark:
    """One assignment of one submission. A `troubled` one is held, wrong or late."""

    result: AssignmentResult
    grade: str
    verdict: str
    anchor: str
    troubled: bool
    fingerprint: str
    case: CaseResult | None
    probes: dict[str, ProbeResult]
    faults: dict[FaultKind, Fault]


@dataclass(frozen=True)
class Summary:
    """One submission. `decisions` pairs an assignment with the account of each decision in force."""

    name: str
    score: float | None = None
    grade: str | None = None
    marks: dict[str, Mark] = field(default_factory=dict)
    concerns: list[Concern] = field(default_factory=list)
    decisions: list[tuple[str, str]] = field(default_factory=list)


def report_link(submission: str, anchor: str = "") -> str:
    """Return the address of a report, from the class's folder."""
    link = f"./{in_url(submission, safe='', errors='replace')}/report.html"
    return f"{link}#{in_url(anchor)}" if anchor else link


def summarise(audit: Audit) -> Summary:
    """Keep what the overview and the desk list of one audit."""
    review = Review(audit)
    marks = {assignment.id: _mark(review, assignment) for assignment in audit.assignments}
    decisions = []
    for decision in audit.decisions:
        finding = review.standing.findings.get(decision.override.finding or "")
        text = f"{sentence(finding.title)} {account(decision)}" if finding else account(decision)
        decisions.append((target_of(audit, decision.override, decision.covers) or "", text))
    return Summary(audit.submission.name, audit.score, audit.grade, marks, list(concerns_of(review)), decisions)


def _mark(review: Review, assignment: AssignmentResult) -> Mark:
    case = next((case for case in reversed(assignment.cases) if case.required), None)
    faults: dict[FaultKind, Fault] = {}
    for issue in review.faults(assignment.id):
        for finding in filter(review.standing.certain, issue.findings):
            faults.setdefault(kind_of(finding), _fault(review, finding, issue.lead.id))
    notes = [charge.note for charge in assignment.charges if charge.kind in ("late", "manual") and charge.note]
    in_doubt = assignment.hand_in and assignment.hand_in.doubt
    verdict = assignment.hold if in_doubt else f"{key_verdict(review, assignment)} {assignment.hold}".strip()
    late = any(charge.kind == "late" and charge.points for charge in assignment.charges)
    return Mark(
        result=AssignmentResult(**assignment.model_dump(include=_KEPT)),
        grade=grade_of(assignment),
        verdict=" ".join([verdict, *map(sentence, notes)]),
        anchor=anchor_of(review, assignment),
        troubled=assignment.status != "absent" and (assignment.score is None or is_wrong(assignment) or late),
        fingerprint=submission_of(review.audit, assignment.id).fingerprint,
        case=case and case.model_copy(update={"figures": []}),
        probes={probe.id: probe for probe in assignment.probes},
        faults=faults,
    )


def _fault(review: Review, finding: Finding, anchor: str) -> Fault:
    """Make the example without the file's path, which often holds the student's name or number."""
    blocks: list[Block] = [Paragraph(finding.detail.partition("\n\n")[0] or sentence(finding.title))]
    for excerpt in finding.excerpts[:1]:
        blocks.append(replace(excerpt, path=f"example{PurePosixPath(excerpt.path).suffix}"))
    if shown := finding.counterexample:
        for title, files in (("입력", shown.inputs), ("나온 출력", shown.actual), ("맞는 출력", shown.expected)):
            blocks += [Excerpt(f"{title} {name}", 1, tuple(text.splitlines()[:12])) for name, text in files[:2] if text]
    if finding.fix and finding.fix.status == "verified":
        lines = [line for line in changed_lines(finding.fix.diff) if not line.startswith(("--- ", "+++ "))]
        blocks.append(Diff("\n".join(lines)))
    clarity = len(blocks)
    if why := review.rule(finding).why:
        blocks.append(Paragraph(why, "왜 중요한가"))
    if remedy := finding.remedy or review.rule(finding).remedy:
        blocks.append(Paragraph(remedy, "고치는 법"))
    return Fault(label_of(review.audit, finding), anchor, anchor == finding.id, tuple(blocks), clarity)
