"""Which findings of different submissions are the same fault."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from reports.grading.standing import standing
from reports.record.model import Audit
from rules.finding import Finding
from rules.rule import all_rules

_PARTICULAR = re.compile(r"`[^`]*` ?|\d[\d,.]*")  # a name from the code, or a measurement


class FaultKind(NamedTuple):
    """A rule's findings in one assignment. `key` tells apart the inputs and experiments on which runs went wrong."""

    assignment: str
    rule: str
    key: str


def kind_of(finding: Finding) -> FaultKind:
    """Return a finding's kind. The key of one that was only read names the student's own variables, and is left out."""
    return FaultKind(finding.assignment or "", finding.rule, finding.key if _is_about_an_input(finding) else "")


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
