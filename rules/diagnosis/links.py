"""The end of an audit: the links that reading alone shows join those that runs showed, and all are resolved."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from reference_impls.common.text import quote
from rules.diagnosis.resolver import resolve, with_causes
from rules.experiments.symptom import explains
from rules.finding import Finding, Link, Place
from rules.rule import SOURCE_PACKAGES, all_rules, rules_in
from rules.source.project import Project


def link(project: Project, order: Sequence[str], findings: Sequence[Finding], shown: Iterable[Link]) -> list[Finding]:
    """Return the findings with their causes, and with what a regression or a copy adds to them."""
    known = {finding.id: finding for finding in findings}
    known |= {finding.id: finding for finding in _dated(known)}
    causes = [finding for finding in findings if all_rules()[finding.rule].explains]
    links = [*shown, *(Link(f.id, cause.id, "same-line") for f in findings for cause in causes if explains(cause, f))]
    for result in list(_copies(project, order, known)):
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


def _copies(project: Project, order: Sequence[str], findings: Mapping[str, Finding]) -> Iterator[Finding | Link]:
    """Findings of one rule in the same code in several assignments: the first in `order` explains the later ones."""
    about_code = {rule.id for package in SOURCE_PACKAGES for rule in rules_in(package)}
    alike: dict[tuple[str, str, str], list[Finding]] = defaultdict(list)
    for finding in findings.values():
        if finding.rule in about_code and finding.assignment and (code := code_around(project, finding)):
            alike[finding.rule, finding.key, code].append(finding)
    for group in alike.values():
        if len({finding.assignment for finding in group}) > 1:
            # A side script never takes the charge.
            group.sort(key=lambda f: (f.scope == "hygiene", order.index(str(f.assignment)), f.path))
            yield from _noted(*group)


def code_around(project: Project, finding: Finding) -> str | None:
    """The function round a finding, or its statement outside any, without regard to layout and comments."""
    module = project.module(finding.path or "")
    if not module or finding.line is None or finding.cell is not None:
        return None
    on_line = (node for node in ast.walk(module.tree) if getattr(node, "lineno", None) == finding.line)
    if (node := next(on_line, None)) is None:
        return None
    function = node if isinstance(node, ast.FunctionDef) else module.function_of(node)
    return module.source(function or module.statement(node))


def _noted(first: Finding, *others: Finding) -> Iterator[Finding | Link]:
    later = [other for other in others if other.assignment != first.assignment and other.cause is None]
    if not later:
        return
    names = ", ".join(dict.fromkeys(str(other.assignment) for other in later))
    places = tuple(Place(str(other.path), other.line, f"{other.assignment} 과제에 있는 같은 코드") for other in later)
    detail = f"{first.detail} 같은 코드가 {names} 과제에도 그대로 있다."
    yield replace(first, detail=detail.strip(), related=(*first.related, *places))
    for other in later:
        same = f"{first.assignment} 과제의 {quote(first.path)} 파일과 같은 코드이므로 거기서 한 번만 센다."
        place = Place(str(first.path), first.line, f"{first.assignment} 과제에 있는 같은 코드")
        yield Link(other.id, first.id, "copy")
        yield replace(other, detail=f"{other.detail} {same}".strip(), related=(*other.related, place))
