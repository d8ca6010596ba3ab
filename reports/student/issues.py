"""Findings gathered as a reader meets them: one issue for a cause with its consequences, or for a run of repeats."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from reports.grading.standing import standing
from reports.record.model import Audit, Charge, RuleText, faults_of
from rules.finding import SEVERITIES, Finding

_WEIGHTS = {"critical": 12, "major": 5, "minor": 1}
_SERIOUS_REPEATS = 3  # fewer serious findings of one rule each keep their own headline


@dataclass(frozen=True)
class Issue:
    """`linked` share the lead's cause; `repeats` are other findings of its rule."""

    lead: Finding
    linked: tuple[Finding, ...] = ()
    repeats: tuple[Finding, ...] = ()

    @property
    def findings(self) -> tuple[Finding, ...]:
        return (self.lead, *self.linked, *self.repeats)

    @property
    def title(self) -> str:
        return self.lead.title.rstrip(".") + (f" (외 {len(self.repeats)}건)" if self.repeats else "")

    @property
    def evidence_anchor(self) -> str:
        """Its anchor in the appendix. In the report that is the id of its lead."""
        return f"evidence-{self.lead.id}"

    @property
    def weight(self) -> int:
        """How much it matters to a reader, whatever the course charges."""
        return _WEIGHTS.get(self.lead.severity, 0)

    @property
    def wrong(self) -> bool:
        return any(finding.scope == "result" for finding in self.findings)


class Review:
    """An audit arranged for reading."""

    def __init__(self, audit: Audit) -> None:
        self.audit, self.standing = audit, standing(audit)
        self.charges: dict[str, Charge] = {c.finding: c for a in audit.assignments for c in a.charges if c.finding}
        self._assignments = {assignment.id for assignment in audit.assignments}
        self._roots = {name: fault.id for fault in faults_of(audit) for name in fault.findings}
        self.issues = sorted(self._grouped(self._families()), key=self._rank)
        self.anchors = {finding.id: issue.lead.id for issue in self.issues for finding in issue.findings}

    def of(self, assignment: str | None) -> list[Issue]:
        """Return an assignment's issues, or with None the repository's, worst first."""
        return [issue for issue in self.issues if self._home(issue.lead) == assignment]

    def faults(self, assignment: str | None = None) -> list[Issue]:
        """Return the issues that may be stated as facts, in one assignment or in all."""
        issues = self.of(assignment) if assignment else self.issues
        return [issue for issue in issues if self.standing.certain(issue.lead)]

    def strengths(self, assignment: str | None) -> list[Issue]:
        shown = (issue for issue in self.of(assignment) if issue.lead.id not in self.standing.dismissed)
        return [issue for issue in shown if issue.lead.severity == "strength"]

    def rule(self, finding: Finding) -> RuleText:
        unknown = RuleText(name=finding.rule, why="", remedy="", theme="correctness", minutes=10)
        return self.audit.rules.get(finding.rule, unknown)

    def lines(self, issue: Issue) -> list[Charge]:
        """Return the issue's own ledger lines, and the one for the share of wrong results that it reports."""
        ids = {finding.id for finding in issue.findings}
        charges = (charge for assignment in self.audit.assignments for charge in assignment.charges)
        return [charge for charge in charges if (charge.instead if charge.kind == "share" else charge.finding) in ids]

    def cost(self, issue: Issue) -> float:
        """Return the points that the issue costs."""
        return round(sum(charge.points for charge in self.lines(issue)), 2)

    def origin(self, issue: Issue) -> Finding | None:
        """Return the same cause in the assignment where it first appeared, if that is another."""
        root = self.standing.findings[self._roots[issue.lead.id]]
        return root if self._home(root) != self._home(issue.lead) else None

    def _home(self, finding: Finding) -> str | None:
        return finding.assignment if finding.assignment in self._assignments else None

    def _doubt(self, finding: Finding) -> int:
        return 2 if finding.id in self.standing.dismissed else int(finding.basis == "suspected")

    def _families(self) -> list[Issue]:
        """Return an issue for each fault in each assignment. Praise and what was dismissed stand alone."""
        families: dict[object, list[Finding]] = defaultdict(list)
        for finding in self.standing.findings.values():
            alone = finding.severity == "strength" or finding.id in self.standing.dismissed
            families[finding.id if alone else (self._home(finding), self._roots[finding.id])].append(finding)
        for family in families.values():
            family.sort(key=lambda f: (self._doubt(f), SEVERITIES.index(f.severity), self._roots[f.id] != f.id))
        return [Issue(family[0], tuple(family[1:])) for family in families.values()]

    def _grouped(self, issues: Sequence[Issue]) -> list[Issue]:
        alike: dict[object, list[Issue]] = defaultdict(list)
        for issue in sorted(issues, key=self._rank):
            lead = issue.lead
            has_own_story = issue.linked or lead.reason or lead.counterexample or lead.severity == "strength"
            apart = lead.id if has_own_story else None
            alike[self._home(lead), lead.rule, lead.severity, self._doubt(lead), lead.proposed, apart].append(issue)
        grouped = []
        for first, *rest in alike.values():
            if first.lead.severity in ("critical", "major") and len(rest) + 1 < _SERIOUS_REPEATS:
                grouped += [first, *rest]
            else:
                grouped.append(replace(first, repeats=tuple(issue.lead for issue in rest)))
        return grouped

    def _rank(self, issue: Issue) -> tuple[float, ...]:
        lead = issue.lead
        standing = (self._doubt(lead), not issue.wrong, SEVERITIES.index(lead.severity), lead.scope == "hygiene")
        return *standing, -self.cost(issue), -len(issue.linked), lead.basis != "proven", lead.cell is not None


def as_told(review: Review) -> Review:
    """Return the review that a student reads. Where no course applies it has no assignments, until one is scored."""
    audit = review.audit
    if audit.settings.ungraded and audit.assignments and all(a.score is None for a in audit.assignments):
        return Review(audit.model_copy(update={"assignments": []}))
    return review
