"""Findings and observations as they stand after the TA's decisions, each of which reaches only what it covered."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from reports.record.model import Audit, ChargeKind, Decision, faults_of
from reports.record.overrides import applied
from rules.diagnosis.resolver import with_causes
from rules.finding import SEVERITIES, Finding, Severity
from rules.observation import CASES, Observation

FAULTS = ("critical", "major", "minor")


@dataclass(frozen=True)
class Standing:
    """`findings` have the TA's severities and confirmations; the record itself keeps what the rules said."""

    findings: Mapping[str, Finding]
    dismissed: frozenset[str]
    lowered: frozenset[str] = frozenset()  # the findings that the TA made less severe

    def lineage(self, finding: Finding) -> list[Finding]:
        """The finding, and then the root of its fault if that is another."""
        return [finding, self.findings[finding.cause]] if finding.cause else [finding]

    def certain(self, finding: Finding) -> bool:
        """Whether it is a fault that the report may state as a fact."""
        return finding.severity in FAULTS and finding.basis != "suspected" and finding.id not in self.dismissed


def standing(audit: Audit) -> Standing:
    """Apply the decisions about findings."""
    original = {finding.id: finding for finding in with_causes(audit.findings, faults_of(audit))}
    by_observations = {assignment.id for assignment in audit.assignments if assignment.scheme > 1}
    decisions = [decision for decision in applied(audit) if decision.override.finding]
    findings, dismissed = {}, set()
    for finding in original.values():
        if finding.assignment in by_observations:
            about = [decision for decision in decisions if _covers(decision, finding)]
        else:
            # A decision about a cause covers its consequences too, except a wrong result, which needs its own.
            inherits = finding.scope != "result" and finding.severity in FAULTS
            sources = [finding.cause, finding.id] if inherits else [finding.id]
            about = [d for source in sources for d in decisions if d.override.finding == source]
        for override in (decision.override for decision in about):
            if override.dismiss:
                dismissed.add(finding.id)
            elif override.confirm or override.severity:
                dismissed.discard(finding.id)
            if override.severity:
                finding = _with_severity(finding, override.severity)
            if override.confirm and override.finding == finding.id:
                basis = "read" if finding.basis == "suspected" else finding.basis
                finding = replace(finding, proposed=False, holds=False, basis=basis, charged_with=None)
        findings[finding.id] = finding
    rank = SEVERITIES.index
    lowered = (name for name, finding in findings.items() if rank(finding.severity) > rank(original[name].severity))
    return Standing(findings, frozenset(dismissed), frozenset(lowered))


def _covers(decision: Decision, finding: Finding) -> bool:
    """A finding that now reports more failures than the TA saw still stands."""
    if finding.id == decision.override.finding and not finding.observed:
        return True
    return finding.severity in FAULTS and set(finding.observed or [finding.id]) <= set(decision.covers)


def excuse(finding: Finding, now: Standing) -> ChargeKind | None:
    """Return why a fault costs nothing as it stands, if there is such a reason."""
    if finding.id in now.dismissed:
        return "dismissed"
    if finding.holds:
        return "held"
    if finding.basis == "suspected":
        return "suspected"
    if finding.scope == "hygiene":
        return "hygiene"
    return "proposed" if finding.proposed else None


def _with_severity(finding: Finding, severity: Severity) -> Finding:
    """A severity prices a finding that held the grade, and anything less than critical lifts a wrong result's cap."""
    if severity == "critical" and not finding.holds:
        return replace(finding, severity=severity)
    scope = "required" if finding.scope == "result" else finding.scope
    return replace(finding, severity=severity, scope=scope, holds=False, voids=False)


@dataclass(frozen=True)
class Ruled:
    """In `observations`, a failure that the TA dismissed or priced has passed.

    Each group in `priced` is the failures to which one decision gave a severity. They carry that severity.
    """

    observations: list[Observation]
    priced: list[list[Observation]]
    confirmed: frozenset[str]


def ruled(audit: Audit, observations: Sequence[Observation]) -> Ruled:
    """Apply the decisions in their order, so that the later one holds."""
    decisions = [(decision.override, set(decision.covers)) for decision in applied(audit)]
    standing, confirmed = [], set()
    priced: dict[str | None, list[Observation]] = defaultdict(list)
    for observation in observations:
        about = [said for said, ids in decisions if observation.id in ids and observation.verdict != "passed"]
        about = [said for said in about if said.dismiss or said.confirm or said.severity]
        pricing = next((said for said in reversed(about) if said.severity), None)
        is_result = observation.failed and observation.kind in (*CASES, "origin")
        if observation.verdict == "unknown" and observation.kind != "origin":
            pass  # no word about a finding tells how a run would have ended
        elif about and about[-1].dismiss:
            observation = _passed(observation)
        elif pricing and not (is_result and pricing.severity == "critical"):
            if pricing.severity and pricing.severity != "note":
                priced[pricing.finding].append(replace(observation, severity=pricing.severity))
            observation = _passed(observation)
        elif any(said.confirm and said.finding == observation.finding for said in about):
            confirmed.add(observation.id)
            observation = replace(observation, verdict="failed")
        standing.append(observation)
    return Ruled(standing, list(priced.values()), frozenset(confirmed))


def _passed(observation: Observation) -> Observation:
    return replace(observation, verdict="passed", quality="right", share=1, awarded=None, level=None)
