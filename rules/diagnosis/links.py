"""One cause, one story: each finding that another explains points at it through `cause`, and is charged only there."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rules.diagnosis.copies import copies
from rules.experiments.symptom import explains
from rules.finding import Finding
from rules.history import History
from rules.rule import all_rules
from rules.source.project import Project


def link(project: Project, history: History, findings: Iterable[Finding]) -> Iterator[Finding]:
    """The findings that gained or lost a cause, a commit or a note on a copy. Every `cause` ends up at a root."""
    before = {finding.id: finding for finding in findings}
    linked = dict(before)
    for step in (_explained, _dated, lambda known: copies(project, history, known), _rooted):
        linked |= {finding.id: finding for finding in list(step(linked))}
    return (finding for finding in linked.values() if finding != before[finding.id])


def _explained(findings: dict[str, Finding]) -> Iterator[Finding]:
    causes = [finding for finding in findings.values() if all_rules()[finding.rule].explains]
    for effect in findings.values():
        cause = None if effect.cause in findings else next((c for c in causes if explains(c, effect)), None)
        if cause:
            yield replace(effect, cause=cause.id)


def _dated(findings: dict[str, Finding]) -> Iterator[Finding]:
    """A regression names the commit that brought the behaviour which it traced."""
    for regression in findings.values():
        traced = findings.get(regression.cause or "") if all_rules()[regression.rule].dates_cause else None
        if traced and regression.commit and not traced.commit:
            yield replace(traced, commit=regression.commit)


def _rooted(findings: dict[str, Finding]) -> Iterator[Finding]:
    for finding in findings.values():
        chain = [finding.id]
        while (cause := findings[chain[-1]].cause) in findings and cause not in chain:
            chain.append(str(cause))
        root = min(chain[chain.index(cause) :]) if cause in chain else chain[-1]  # a ring has no root, so choose one
        yield replace(finding, cause=None if root == finding.id else root)
