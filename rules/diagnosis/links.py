"""The end of an audit: the links that reading alone shows join those that runs showed, and all are resolved."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from rules.diagnosis.copies import copies
from rules.diagnosis.resolver import resolve, with_causes
from rules.experiments.symptom import explains
from rules.finding import Finding, Link
from rules.rule import all_rules
from rules.source.project import Project


def link(project: Project, order: Sequence[str], findings: Sequence[Finding], shown: Iterable[Link]) -> list[Finding]:
    """Return the findings with their causes, and with what a regression or a copy adds to them."""
    known = {finding.id: finding for finding in findings}
    known |= {finding.id: finding for finding in _dated(known)}
    causes = [finding for finding in findings if all_rules()[finding.rule].explains]
    links = [*shown, *(Link(f.id, cause.id, "same-line") for f in findings for cause in causes if explains(cause, f))]
    for result in list(copies(project, order, known)):
        if isinstance(result, Link):
            links.append(result)
        else:
            known[result.id] = result
    return with_causes(known.values(), resolve(list(known.values()), links))


def _dated(findings: dict[str, Finding]) -> Iterator[Finding]:
    """A regression names the commit that brought the behaviour which it traced."""
    for regression in findings.values():
        traced = findings.get(regression.cause or "") if all_rules()[regression.rule].dates_cause else None
        if traced and regression.commit and not traced.commit:
            yield replace(traced, commit=regression.commit)
