"""What the class overview and the desk list of each audit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import quote as in_url

from reports.grading.grade import is_wrong, was_set
from reports.layout.prose import sentence
from reports.record.model import AssignmentResult, CaseResult
from reports.record.overrides import target_of
from reports.staff.concerns import Concern, anchor_of, concerns_of, is_in_doubt
from reports.staff.evidence import OwnFault, own_faults
from reports.student.decisions import account
from reports.student.issues import Review
from reports.student.overview import key_verdict
from reports.student.words import grade_of
from rules.finding import ProbeResult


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
        return self.result.score is not None and any(c.kind == "late" and c.points for c in self.result.charges)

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
