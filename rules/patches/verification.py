"""Patches for findings, and what running them shows."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from reference_impls.common.task import Files
from reference_impls.common.text import quote
from rules.experiments.dead_code import covered
from rules.experiments.refutation import refuted, without_advice
from rules.experiments.settings import attempt, screen
from rules.finding import SEVERITIES, Finding, Fix, Result, Skip, Withdrawal
from rules.lab import NotChecked
from rules.patches.apply import fixed_files
from rules.patches.diffs import git_diff
from rules.patches.effects import Effect, measure
from rules.rule import all_rules
from rules.source.project import Project
from rules.subject import Subject


def attach_patches(project: Project, findings: Iterable[Finding]) -> Iterator[Finding]:
    """The findings that had no patch and whose rule has a clear fix, each with its patch, marked as not run."""
    for finding in list(findings):
        if finding.fix is None and (patch := patch_for(project, finding)):
            yield replace(finding, fix=Fix(git_diff(project.files, patch)))


def patch_for(project: Project, finding: Finding) -> Files:
    """The new content of the files that the finding's fix changes. Code that cannot be rewritten gets no patch."""
    files = fixed_files(project, finding)
    return {} if isinstance(files, Skip) else files


def verify_fixes(subject: Subject) -> Iterator[Result]:
    """Run each patch to the program, the gravest finding's first: on small inputs, then as far as the budget goes."""
    for known in sorted(subject.findings.values(), key=lambda finding: SEVERITIES.index(finding.severity)):
        finding = subject.findings[known.id]
        patch = patch_for(subject.project, finding)
        if patch.keys().isdisjoint(subject.sources):
            continue
        diff = git_diff(subject.project.files, patch)
        try:
            if standing := refuted(subject, finding, patch, diff):
                yield standing
                continue
            effect = measure(subject, finding, patch)
        except NotChecked as error:
            yield Skip(f"{quote(finding.id)} 수정안 검증", error.reason, error.remedy)
            continue
        if effect:
            yield from _conclude(subject, finding, effect, diff)


def _conclude(subject: Subject, finding: Finding, effect: Effect, diff: str) -> Iterator[Result]:
    suspected = finding.basis == "suspected"
    if suspected and effect.status == "no-effect" and _is_refuted(subject, finding):
        yield Withdrawal(finding.id, effect.text)
        return
    evidence = tuple(dict.fromkeys((*finding.evidence, *effect.evidence)))
    finding = replace(finding, fix=Fix(diff, effect.status, effect.text), evidence=evidence)
    if effect.status == "harmful":
        finding = without_advice(finding, effect.text)
    if effect.status == "verified":
        finding = replace(finding, basis="proven", proposed=finding.proposed or suspected)
    yield finding
    yield from (replace(cured, cause=finding.id) for cured in effect.cured if cured.id != finding.id)


def _is_refuted(subject: Subject, finding: Finding) -> bool:
    """A fix without effect clears only a suspicion about the result, on a line that does run."""
    if all_rules()[finding.rule].theme not in ("correctness", "wiring", "variation"):
        return False
    try:
        return (finding.path, finding.line) in covered(attempt(subject, screen(subject), (), ("coverage",)).run)
    except NotChecked:
        return False
