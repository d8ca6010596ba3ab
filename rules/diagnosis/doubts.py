"""A fault that was seen in the code, and a failure that no patch explains, may be one. Then only one is charged."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from rules.diagnosis.edits import Edit, Kind, Splice
from rules.diagnosis.examples import Examples
from rules.diagnosis.runner import Example, Runner
from rules.experiments.probing import symptom
from rules.experiments.refutation import RESULT_THEMES
from rules.experiments.symptom import explains
from rules.finding import Finding, Result
from rules.patches.verification import patch_for
from rules.rule import all_rules
from rules.subject import Subject, Trial


def faults_in_code(subject: Subject) -> list[Finding]:
    """Return the findings that name a line which can make a result wrong, and that rest on no failing run."""
    rules = all_rules()
    return [
        finding
        for finding in subject.findings.values()
        if rules[finding.rule].theme in RESULT_THEMES and not rules[finding.rule].symptom
        if finding.line and not finding.proposed and finding.severity != "strength"
    ]


def same_fault_doubts(runner: Runner, examples: Examples, results: Sequence[Result]) -> list[Finding]:
    """Pair each unexplained failure with at most one fault that could have caused it."""
    subject = runner.subject
    latest = {**subject.findings, **{result.id: result for result in results if isinstance(result, Finding)}}
    pairs = ((one, other) for one in latest.values() for other in latest.values() if one is not other)
    linked = {f.id for one, other in pairs if other.cause == one.id or explains(one, other) for f in (one, other)}
    faults = [latest[fault.id] for fault in faults_in_code(subject)]
    faults = [fault for fault in faults if _is_charged(fault) and fault.id not in linked]
    doubts = []
    for name, trials in examples.shown_by.items():
        failure = latest[name]
        if not _is_serious(failure) or _has_cause(failure, latest.values()):
            continue
        near = [fault for fault in faults if fault.severity == "minor" and _share_function(subject, fault, failure)]
        if fault := next(_possible_causes(runner, examples, trials, [*filter(_is_serious, faults), *near]), None):
            faults.remove(fault)
            doubts.append(replace(fault, charged_with=failure.id))
    return doubts


def _has_cause(failure: Finding, findings: Iterable[Finding]) -> bool:
    return bool(failure.cause) or any(explains(other, failure) for other in findings)


def _is_charged(finding: Finding) -> bool:
    return finding.basis != "suspected" and finding.scope != "extra" and not finding.holds


def _is_serious(finding: Finding) -> bool:
    return _is_charged(finding) and finding.severity in ("critical", "major")


def _share_function(subject: Subject, fault: Finding, failure: Finding) -> bool:
    module = subject.project.module(fault.path or "") if fault.path == failure.path else None
    return module is not None and module.in_one_function(failure.line or 0, fault.line or 0)


def _possible_causes(
    runner: Runner, examples: Examples, trials: Sequence[Trial], faults: Sequence[Finding]
) -> Iterator[Finding]:
    """A fault is cleared if the failing run never reaches its line, or if its rule's patch does not change that run."""
    known = (examples.find(trial.case) for trial in trials)
    example = next(filter(None, known), None) or next(iter(runner.failing(examples.known)), None)
    for fault in faults:
        executed = runner.trail(example).lines if example else frozenset()
        is_reached = not executed or (fault.path, fault.line) in executed
        if is_reached and not (example and _patch_changes_nothing(runner, fault, example)):
            yield fault


def _patch_changes_nothing(runner: Runner, fault: Finding, example: Example) -> bool:
    patch = patch_for(runner.subject.project, fault)
    if not patch:
        return False
    edit = Edit(fault.path or "", (Splice(0, 0, fault.id),), Kind(fault.title, 1), (), files=patch)
    before, after = runner.trial(example), runner.trial(example, (edit,))
    return (before.run.outputs, symptom(before)) == (after.run.outputs, symptom(after))
