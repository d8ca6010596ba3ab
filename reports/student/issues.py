"""Findings gathered as a reader meets them: one issue for a cause with its consequences, or for a run of repeats."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from reference_impls.common.text import quote
from reports.grading.standing import standing
from reports.record.model import Audit, Charge, Decision, RuleText
from reports.student.series import Series
from rules.finding import SEVERITIES, Finding

_WEIGHTS = {"critical": 12, "major": 5, "minor": 1}
_SERIOUS_REPEATS = 3  # fewer serious findings of one rule each keep their own headline
KEPT_FROM_STUDENTS = ("hidden-failure", "unseen-failure")
# These rules report that the program fails, and not why.
CRASHES = {"run-failure", "edge-crash"}
_POOR_RESULTS = {"wrong-result", "edge-wrong", "weak-result", "baseline-collapse", "unseen-failure", "hidden-failure"}
SYMPTOMS = CRASHES | _POOR_RESULTS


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
    def unattempted(self) -> str:
        """A sentence that names all of its functions, if it tells of several that were not attempted."""
        if self.lead.rule != "not-attempted" or not self.repeats:
            return ""
        names = ", ".join(sorted(quote(finding.key) for finding in (self.lead, *self.repeats)))
        return f"{names} 함수를 시도하지 않았다."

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

    @property
    def verified(self) -> Finding | None:
        """The first of its causes and symptoms whose patch was verified."""
        return next((f for f in (self.lead, *self.linked) if f.fix and f.fix.status == "verified"), None)

    @property
    def commit(self) -> str | None:
        """The commit that brought it, if that is known."""
        return next((finding.commit for finding in (self.lead, *self.linked) if finding.commit), None)

    @property
    def is_hidden(self) -> bool:
        """Whether it tells only of cases that the student cannot run."""
        return all(finding.rule in KEPT_FROM_STUDENTS for finding in self.findings)


class Review:
    """An audit arranged for reading."""

    def __init__(self, audit: Audit) -> None:
        self.audit, self.standing = audit, standing(audit)
        self.charges: dict[str, Charge] = {c.finding: c for a in audit.assignments for c in a.charges if c.finding}
        self.held = {assignment.id for assignment in audit.assignments if assignment.score is None}
        self._observations = [one for assignment in audit.assignments for one in assignment.observations]
        self.issues = sorted(self._grouped(self._families()), key=self._rank)
        self.anchors = {finding.id: issue.lead.id for issue in self.issues for finding in issue.findings}

    def of(self, assignment: str | None) -> list[Issue]:
        """Return an assignment's issues, or with None the repository's, worst first."""
        return [issue for issue in self.issues if self._home(issue.lead) == assignment]

    def tiers(self, assignment: str | None) -> tuple[list[Issue], list[Issue], list[Issue]]:
        """Return the issues that are told in full, briefly and as notes. This is the order of every page."""
        issues = [issue for issue in self.of(assignment) if issue.lead.severity != "strength"]
        full = [issue for issue in issues if self._is_told_in_full(issue)]
        lesser = [issue for issue in issues if issue not in full and self._is_told_briefly(issue)]
        return full, lesser, [issue for issue in issues if issue not in full and issue not in lesser]

    @cached_property
    def series(self) -> Series:
        """The patches of the findings that are neither in doubt nor dismissed."""
        homes = [*(assignment.id for assignment in self.audit.assignments), None]
        told = (f for home in homes for tier in self.tiers(home) for issue in tier for f in issue.findings)
        return Series(list(self.standing.findings.values()), [finding for finding in told if not self._doubt(finding)])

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

    def is_unfinished(self, issue: Issue) -> bool:
        """Say whether the issue reports something that the mark still waits for."""
        return any(one.verdict == "unknown" and one.id in issue.lead.observed for one in self._observations)

    def fix_mattered(self, finding: Finding) -> bool:
        """Say whether a static finding's own fix changed a result in the first pass. Reruns test variation instead."""
        has_effect = any(one.kind == "effect" and one.case == finding.id and one.failed for one in self._observations)
        return has_effect and self.rule(finding).theme != "variation"

    def decisions_on(self, issue: Issue) -> Iterator[Decision]:
        """Yield those that name one of its findings, and those whose own finding is gone but which cover one."""
        ids = {id for finding in issue.findings for id in (finding.id, *finding.observed)}
        for decision in self.audit.decisions:
            named = decision.override.finding
            if named in ids or (named not in self.standing.findings and not ids.isdisjoint(decision.covers)):
                yield decision

    def origin(self, issue: Issue) -> Finding | None:
        """Return the same cause in the assignment where it first appeared, if that is another."""
        root = self.standing.lineage(issue.lead)[-1]
        return root if self._home(root) != self._home(issue.lead) else None

    def _is_told_in_full(self, issue: Issue) -> bool:
        if not self.standing.certain(issue.lead):
            return False
        if issue.wrong or issue.lead.holds or (self.cost(issue) and any(f.counterexample for f in issue.findings)):
            return True
        return issue.lead.severity != "minor" and self.origin(issue) is None

    def _is_told_briefly(self, issue: Issue) -> bool:
        is_decided = any(self.decisions_on(issue))
        return self.standing.certain(issue.lead) or is_decided or issue.lead.holds or bool(self.cost(issue))

    def _home(self, finding: Finding) -> str | None:
        return finding.assignment if self.audit.result(finding.assignment) else None

    def _doubt(self, finding: Finding) -> int:
        return 2 if finding.id in self.standing.dismissed else int(finding.basis == "suspected")

    def _families(self) -> list[Issue]:
        """Return an issue for each fault in each assignment. Praise and what was dismissed stand alone."""
        families: dict[object, list[Finding]] = defaultdict(list)
        for finding in self.standing.findings.values():
            alone = finding.severity == "strength" or finding.id in self.standing.dismissed
            families[finding.id if alone else (self._home(finding), finding.cause or finding.id)].append(finding)

        def place(finding: Finding) -> tuple[int, ...]:
            """A failure that the student cannot see heads a card only if it is alone or holds all of its weight."""
            is_kept = finding.rule in KEPT_FROM_STUDENTS
            return self._doubt(finding), SEVERITIES.index(finding.severity), is_kept, bool(finding.cause)

        for family in families.values():
            family.sort(key=place)
        return [Issue(family[0], tuple(family[1:])) for family in families.values()]

    def _grouped(self, issues: Sequence[Issue]) -> list[Issue]:
        alike: dict[object, list[Issue]] = defaultdict(list)
        for issue in sorted(issues, key=self._rank):
            lead = issue.lead
            has_own_story = issue.linked or lead.reason or lead.counterexample or lead.rule in SYMPTOMS
            apart = lead.id if has_own_story or lead.severity == "strength" else None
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
        return (
            *standing,
            issue.is_hidden,
            -self.cost(issue),
            -len(issue.linked),
            lead.basis != "proven",
            lead.cell is not None,
        )


def as_told(audit: Audit) -> Review:
    """Return the review that a student reads. Where no course applies it has no assignments, until one is scored."""
    if audit.settings.ungraded and all(assignment.score is None for assignment in audit.assignments):
        audit = audit.model_copy(update={"assignments": []})
    return Review(audit)
