"""A first-pass experiment: whether a static finding matters, as its rule's own fix shows on fixed small inputs.

A mark rests on the answer, so the inputs are chosen by size and never by time, and none is kept from students.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain

from reference_impls.common.abilities import Generative
from reference_impls.common.marking import Sampleable
from rules.experiments.observed import public_failures
from rules.experiments.probing import probing
from rules.experiments.settings import settings
from rules.experiments.symptom import explains, patience
from rules.finding import Finding, Fix, Result
from rules.lab import Experiment
from rules.observation import CASES, Observation
from rules.repair.candidates import RESULT_THEMES
from rules.repair.diffs import git_diff
from rules.repair.patch import Patch, own_fix
from rules.repair.runner import Example, Runner
from rules.repair.verifier import Comparison, PatchCheck, on_case, on_small_input, verify
from rules.rule import all_rules
from rules.subject import Subject, Trial, largest

_GENERATED = 4
_FORMAT = "output-format"
_LARGEST_CASE = 200 << 10  # bytes of input
_NO_ADVICE = "이 줄만 그대로 고치면 맞던 결과가 틀린다. 이 줄로 하려던 일이 정말 필요한지부터 확인한다."


def try_own_fixes(subject: Subject) -> Iterator[Result]:
    """Yield an `effect` observation for each chargeable finding about which the runs can tell."""
    fixes = [(f, own_fix(subject.project, f)) for f in subject.findings.values() if _is_worth_trying(subject, f)]
    if not any(patch for _, patch in fixes):
        return
    runner, inputs = Runner(subject), _inputs(subject)
    failures = {name: trial for name, trial in public_failures(subject).items() if _is_small(trial)}
    for finding, patch in fixes:
        if patch:
            yield from _tried(runner, finding, patch, inputs, failures)


def without_advice(finding: Finding, harm: Comparison) -> Finding:
    """Return a finding whose fix broke the program, with neither that patch nor the advice to make it."""
    evidence = tuple(dict.fromkeys((*finding.evidence, *harm.evidence)))
    return replace(finding, fix=Fix("", "harmful", harm.text), remedy=_NO_ADVICE, evidence=evidence)


def on_tiny_input(runner: Runner, example: Example, patch: Patch) -> Comparison:
    """Compare warm runs. Harm counts only if cold runs show it too, since a finding will cite them."""
    comparison = on_small_input(runner, example, patch)
    if comparison.change == "worse":
        comparison = on_case(runner.subject, runner.cold(example), runner.cold(example, patch.edits).run)
    return replace(comparison, aimed_at=False)


def _is_worth_trying(subject: Subject, finding: Finding) -> bool:
    """A fix against chance or leftover files shows nothing in a single run."""
    rule = all_rules()[finding.rule]
    is_charged = finding.severity in ("critical", "major", "minor") and finding.basis != "suspected"
    can_show = bool(rule.fix) and rule.verification == "result" and finding.path in subject.sources
    return is_charged and can_show and finding.scope != "hygiene"


def _inputs(subject: Subject) -> list[Example]:
    task = subject.task
    if not _is_small(subject.tiny):
        return []
    cases = [subject.tiny.case]
    if subject.tiny.produced:
        cases += [probed.probe.case for probed in subject.derived(probing) if probed.trial.run.ending != "timed-out"]
        cases += [task.small_case(seed) for seed in range(_GENERATED)] if isinstance(task, Generative) else []
    return [Example(case, "probe") for case in cases]


def _is_small(trial: Trial) -> bool:
    """A run that never ended is left out too, as it would take its whole limit again for each fix."""
    return trial.case.size <= _LARGEST_CASE and trial.run.ending != "timed-out"


def _tried(
    runner: Runner, finding: Finding, patch: Patch, inputs: list[Example], failures: Mapping[str, Trial]
) -> Iterator[Result]:
    subject = runner.subject
    on_inputs = (on_tiny_input(runner, example, patch) for example in inputs)
    check = verify(patch, chain(_on_failures(runner, failures, patch), on_inputs))
    cases = [trial for trial in subject.graded if _is_small(trial)]
    if cases and _changes_nothing(check):  # some faults need more data to show
        check = verify(patch, (*check.comparisons, _on_course_case(subject, _with_more_data(subject), patch)))
    seen = Observation(assignment=subject.assignment, kind="effect", case=finding.id, verdict="passed")
    if retyped := _retyped(runner, check, inputs):
        # The result means the same, so the finding costs no more than it did. A flaw of format may be this very fault.
        if any(subject.found(_FORMAT)) and any(_flaws(before) - _flaws(after) for before, after in retyped):
            yield replace(seen, verdict="failed", cures=(subject.observation_id("form", _FORMAT),))
    elif not check.breaks and not _changes_nothing(check):
        cures = tuple(each.name for each in check.cures if each.passes and each.name in failures)
        yield replace(seen, verdict="failed", cures=cures)
    elif check.cures or not inputs or not _can_be_cleared(subject, finding):
        return
    elif check.breaks:
        yield seen
        yield replace(without_advice(finding, check.breaks[0]), severity="note")
    elif _is_idle(runner, finding, patch, inputs) and (cases or all(t.is_right for t in subject.graded)):
        effect = f"입력 {len({each.after.case.id for each in check.comparisons if each.after})}가지에서"
        fix = Fix(git_diff(subject.project.files, patch.files), "no-effect", f"{effect} 고치기 전과 뒤의 결과가 같다.")
        detail = f"{finding.detail} 이 줄은 실행되지만 고쳐도 결과가 달라지지 않아 감점하지 않는다."
        yield seen
        yield replace(finding, severity="note", detail=detail.strip(), fix=fix)


def _on_failures(runner: Runner, failures: Mapping[str, Trial], patch: Patch) -> Iterator[Comparison]:
    """Whole cases are dear, so they come last, the smallest first, and end with the first that the fix leaves."""
    subject = runner.subject
    cases = [name for name in failures if subject.observations[name].kind in CASES]
    for name in (name for name in failures if name not in cases):
        yield replace(on_small_input(runner, Example(failures[name].case, "probe"), patch), name=name)
    for name in sorted(cases, key=lambda name: failures[name].case.size):
        fails_alike = not subject.tiny.produced and subject.tiny.failure_mode == failures[name].failure_mode
        if fails_alike and not on_small_input(runner, Example(subject.tiny.case, "probe"), patch).passes:
            return
        comparison = _on_course_case(subject, failures[name], patch)
        yield replace(comparison, name=name)
        if not comparison.passes:
            return


def _on_course_case(subject: Subject, before: Trial, patch: Patch) -> Comparison:
    limit = patience(subject, before.run) if before.produced else subject.marking.case_cpu
    return on_case(subject, before, subject.lab.run(Experiment(before.case, patch=patch.files), limit))


def _with_more_data(subject: Subject) -> Trial:
    """Return the largest small course case, or a sample of it where that saves much time."""
    task, trial = subject.task, largest([trial for trial in subject.graded if _is_small(trial)])
    samples = task.samples(trial.case) if isinstance(task, Sampleable) and task.time_follows_size else ()
    if len(samples) < 2:
        return trial
    return subject.judged(subject.lab.run(Experiment(samples[1]), subject.marking.case_cpu))


def _changes_nothing(check: PatchCheck) -> bool:
    return all(each.change == "same" for each in check.comparisons)


def _retyped(runner: Runner, check: PatchCheck, inputs: list[Example]) -> list[tuple[Trial, Trial]]:
    """Return the runs before and after a fix that changes the text of some outputs, and the meaning of none."""
    task, examples, found = runner.subject.task, {example.case.id: example for example in inputs}, []
    for each in (each for each in check.comparisons if each.change != "same"):
        if each.change != "different" or not each.after or each.after.case.id not in examples:
            return []
        before, after = runner.trial(examples[each.after.case.id]), each.after
        if not (before.produced and after.produced) or task.distance(after.case, before.run.outputs, after.run.outputs):
            return []
        found.append((before, after))
    return found


def _flaws(trial: Trial) -> set[str]:
    return {flaw.kind for flaw in trial.verdict.format_flaws}


def _can_be_cleared(subject: Subject, finding: Finding) -> bool:
    """It cannot if a run failed at its line, or if it loses a value that may be an option's, which no input gives."""
    rule = all_rules()[finding.rule]
    if finding.cause or any(f.cause == finding.id or explains(finding, f) for f in subject.findings.values()):
        return False
    can_show = rule.theme in RESULT_THEMES and subject.tiny.produced
    return can_show and not (rule.drops_value and subject.derived(settings))


def _is_idle(runner: Runner, finding: Finding, patch: Patch, inputs: list[Example]) -> bool:
    """Say whether the line runs, and the fix changes nothing that is printed or written beside the result either."""
    if (finding.path, finding.line) not in runner.trail(inputs[0]).lines:
        return False
    module = runner.subject.project.module(finding.path or "")
    line = module.lines[(finding.line or 1) - 1] if module else ""
    is_about_time = re.search(r"time|clock|start|elapsed", line, re.IGNORECASE)
    for example in inputs:
        before, after = runner.trial(example).run, runner.trial(example, patch.edits).run
        if before.written != after.written:
            return False
        if before.stdout == after.stdout:
            continue
        # A printed time differs in every run, so a line that differs without the fix too is left out.
        again = runner.subject.lab.run_small(replace(before.experiment, repeat=1), patience(runner.subject, before))
        printed = [run.stdout.splitlines() for run in (before, again, after)]
        if is_about_time or len({len(lines) for lines in printed}) > 1:
            return False
        if any(first == second != patched for first, second, patched in zip(*printed, strict=True)):
            return False
    return True
