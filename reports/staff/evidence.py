"""Which students have the same fault. The desk and the overview both group by this, and no sentence enters into it.

Two faults are the same if they fail the same observations to the same degree, if one verified patch mends both, or if
one static rule found both. A fault's evidence comes from the record without the TA's decisions, so deciding moves
nobody from one group to another.
"""

import builtins
import keyword
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from reference_impls.common.text import quote
from reports.grading.standing import standing
from reports.record.model import Audit, Decision
from reports.record.overrides import applied
from reports.student.issues import Review
from rules.finding import Finding
from rules.observation import Observation
from rules.repair.diffs import hunks
from rules.rule import all_rules

_TOKEN = re.compile(r"\.\w+|\w+|\S")
_COMMON_NAMES = frozenset([*keyword.kwlist, *dir(builtins)])
_PARTICULAR = re.compile(r"`[^`]*` ?|\d[\d,.]*")  # a name from the code, or a measurement


@dataclass(frozen=True)
class OwnFault:
    """One student's fault: the findings of one card, as they were before any decision. The first heads the card."""

    submission: str
    findings: Sequence[Finding]
    evidence: frozenset[str]
    label: str
    cost: float
    is_certain: bool  # it is neither suspected nor dismissed
    is_decided: bool

    @property
    def lead(self) -> Finding:
        return self.findings[0]

    @property
    def assignment(self) -> str:
        return self.lead.assignment or ""

    @property
    def change(self) -> str:
        """The first line that its verified patch changes, as prose."""
        lines = next(filter(None, map(_changed_lines, self.findings)), [])
        old, new = (next((quote(text, 70) for sign, text in lines if sign == wanted), "") for wanted in "-+")
        return f"{old} → {new}" if old and new else f"{old} 삭제" if old else new and f"{new} 추가"


@dataclass(frozen=True)
class FaultGroup:
    """The same fault across the class. `key` is the same for as long as the class's records are."""

    key: str
    faults: Sequence[OwnFault]

    @cached_property
    def label(self) -> str:
        return common_label(fault.label for fault in self.faults)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(fault.submission for fault in self.faults))


def own_faults(review: Review) -> Iterator[OwnFault]:
    """Yield a submission's faults. A finding that holds the grade stands apart from the rest of its card."""
    audit, undecided = review.audit, review
    if any(decision.override.finding for decision in audit.decisions):
        undecided = Review(audit.model_copy(update={"decisions": []}))
    observations = {one.id: one for result in audit.assignments for one in result.observations}
    costs: dict[str | None, float] = defaultdict(float)
    for charge in (charge for result in audit.assignments for charge in result.charges):
        costs[charge.instead if charge.kind == "share" else charge.finding] += charge.points
    for issue in (issue for issue in undecided.issues if issue.lead.severity != "strength"):
        for holds in (True, False):
            if findings := [finding for finding in issue.findings if finding.holds == holds]:
                lead = findings[0]
                yield OwnFault(
                    submission=audit.submission.name,
                    findings=findings,
                    evidence=_evidence(findings, observations),
                    label=lead.title if lead.scope == "result" else label_of(audit, lead),
                    cost=round(sum(costs[finding.id] for finding in findings), 2),
                    is_certain=any(review.standing.certain(review.standing.findings[f.id]) for f in findings),
                    is_decided=any(is_about(decision, findings) for decision in applied(audit)),
                )


def is_about(decision: Decision, findings: Iterable[Finding]) -> bool:
    """Say whether a decision names one of these findings, or covers one or its observations."""
    ids = {id for finding in findings for id in (finding.id, *finding.observed)}
    return decision.override.finding in ids or not ids.isdisjoint(decision.covers)


def fault_groups(faults: Iterable[OwnFault]) -> list[FaultGroup]:
    """Join the faults that share any piece of evidence, directly or through another. The largest group comes first."""
    faults = list(faults)
    parents: dict[str, str] = {}

    def root(key: str) -> str:
        while key in parents:
            key = parents[key]
        return key

    for evidence in {fault.evidence for fault in faults}:
        first, *rest = sorted(set(map(root, evidence)))
        parents |= dict.fromkeys(rest, first)
    members = defaultdict(list)
    for fault in faults:
        members[root(min(fault.evidence))].append(fault)
    groups = (FaultGroup(key, own) for key, own in members.items())
    return sorted(groups, key=lambda group: (-len(group.faults), group.key))


def _evidence(findings: Sequence[Finding], observations: Mapping[str, Observation]) -> frozenset[str]:
    lead = findings[0]
    keys: list[object] = [patch for finding in findings if (patch := _patch_key(finding))]
    runs = [observations[id] for finding in findings for id in finding.observed if id in observations]
    runs = [one for one in runs if one.kind not in ("code", "effect")]  # their ids name the student's own file
    # Where required cases fail, what else fails with them depends on how the rest of the program is written.
    if runs := [one for one in runs if one.kind in ("course", "hidden")] or runs:
        keys.append(sorted({(one.id, one.quality or "", round(one.share, 2)) for one in runs}))
    rule = all_rules().get(lead.rule)
    if not runs or (rule and rule.check):
        keys.append(kind_of(lead))
    # Confirming means something else for a finding that holds the grade or is only suspected.
    return frozenset(repr((lead.assignment, lead.holds, lead.basis == "suspected", key)) for key in keys)


def _changed_lines(finding: Finding) -> list[tuple[str, str]]:
    if not (finding.fix and finding.fix.diff and finding.fix.status == "verified"):
        return []
    lines = (line for hunk in hunks(finding.fix.diff) for line in hunk.lines)
    return [(line[0], line[1:].partition("\n")[0].strip()) for line in lines if line[0] in "+-"]


def _patch_key(finding: Finding) -> list[str]:
    """Return the words of the changed lines, with each of the student's own names replaced by a number."""
    own: dict[str, str] = {}
    words = []
    for sign, text in _changed_lines(finding):
        for word in [sign, *_TOKEN.findall(text)]:
            is_own = word.isidentifier() and word not in _COMMON_NAMES
            words.append(own.setdefault(word, f"#{len(own)}") if is_own else word)
    return words


def kind_of(finding: Finding) -> tuple[str, str, str]:
    """Return a finding's assignment, its rule, and the key that tells apart the inputs on which runs went wrong.

    The key of one that was only read names the student's own variables, and is left out.
    """
    return finding.assignment or "", finding.rule, finding.key if _is_about_an_input(finding) else ""


def label_of(audit: Audit, finding: Finding) -> str:
    """Return words for a finding's kind: its title where that names the input, or else the rule's name."""
    if _is_about_an_input(finding) or finding.rule not in audit.rules:
        return finding.title
    return audit.rules[finding.rule].name


def common_label(labels: Iterable[str]) -> str:
    """Return one label for several: the commonest, without the names and numbers that not all of them have."""
    counts = Counter(labels)
    shared = set.intersection(*(set(_PARTICULAR.findall(label)) for label in counts))

    def general(match: re.Match[str]) -> str:
        if match[0] in shared:
            return match[0]
        return "" if match[0].startswith("`") else "N"

    generals = Counter(_PARTICULAR.sub(general, label) for label in counts.elements())
    label = generals.most_common(1)[0][0]
    return label if len(generals) == 1 else f"{label} (비슷한 경우 포함)"


def certain_faults(audit: Audit) -> list[Finding]:
    """Return the faults in assignments that are neither suspected nor dismissed."""
    now = standing(audit)
    return [f for f in now.findings.values() if f.assignment and now.certain(f)]


def _is_about_an_input(finding: Finding) -> bool:
    rule = all_rules().get(finding.rule)
    return bool(rule and not rule.check and finding.key and finding.scope != "result")
