"""Tries a static rule's patch on small inputs, whatever the budget, since a mark may rest on its finding.

A patch that breaks the program is never advised. A finding that its own patch refutes becomes a note.
"""

import re
from dataclasses import replace

from reference_impls.common.abilities import Generative
from reference_impls.common.task import Case, Files
from reference_impls.common.text import quote
from rules.experiments.probing import outcome_of, probing
from rules.experiments.settings import settings
from rules.experiments.symptom import outcome, patience
from rules.finding import Finding, Fix
from rules.lab import Experiment, Run
from rules.rule import all_rules
from rules.subject import Subject, Trial

RESULT_THEMES = ("correctness", "wiring", "edges")  # of the rules whose faults can make a result wrong
_GENERATED = 4
_LARGEST_COURSE_CASE = 200 << 10
_NO_ADVICE = "이 줄만 그대로 고치면 맞던 결과가 틀린다. 이 줄로 하려던 일이 정말 필요한지부터 확인한다."


def refuted(subject: Subject, finding: Finding, patch: Files, diff: str) -> Finding | None:
    """Return the finding as it stands if its patch does harm or nothing at all, and otherwise None."""
    rule = all_rules()[finding.rule]
    is_explained = finding.cause or any(other.cause == finding.id for other in subject.findings.values())
    is_charged = finding.severity != "note" and finding.basis != "suspected" and finding.scope != "hygiene"
    can_refute = is_charged and rule.theme in RESULT_THEMES and rule.verification == "result" and not is_explained
    # A lost value may be an option's, and then it shows only when that option is given.
    can_refute = can_refute and not (rule.drops_value and subject.derived(settings))
    if subject.language != "python" or not subject.tiny.produced:
        return None
    pairs = []
    for case in _cases(subject) if can_refute else [subject.tiny.case]:
        before, after = _small(subject, case, {}), _small(subject, case, patch)
        if _breaks(subject, before, after) and (harm := _harm(subject, finding, after)):
            return replace(harm, severity="note") if can_refute else harm
        pairs.append((before.run, after.run))
    if not can_refute or not all(_is_same(subject, finding, *pair) for pair in pairs):
        return None
    if not _is_executed(subject, finding) or not _keeps_course_result(subject, patch):
        return None
    effect = f"입력 {len(pairs)}가지에서 고치기 전과 뒤의 결과가 바이트까지 같다."
    return replace(
        finding,
        severity="note",
        detail=f"{finding.detail} 이 줄은 실행되지만 고쳐도 결과가 달라지지 않아 감점하지 않는다.".strip(),
        fix=Fix(diff, "no-effect", effect),
    )


def without_advice(finding: Finding, effect: str) -> Finding:
    """Return a finding whose patch broke the program, with neither that patch nor the advice to make it."""
    return replace(finding, fix=Fix("", "harmful", effect), remedy=_NO_ADVICE)


def _cases(subject: Subject) -> list[Case]:
    task = subject.task
    generated = [task.small_case(seed) for seed in range(_GENERATED)] if isinstance(task, Generative) else []
    return [subject.tiny.case, *(probed.probe.case for probed in subject.derived(probing)), *generated]


def _small(subject: Subject, case: Case, patch: Files) -> Trial:
    return subject.judged(subject.lab.run_small(Experiment(case, patch=patch), patience(subject, subject.tiny.run)))


def _breaks(subject: Subject, before: Trial, after: Trial) -> bool:
    return outcome_of(subject, before) == "passed" and outcome_of(subject, after) != "passed"


def _harm(subject: Subject, finding: Finding, broken: Trial) -> Finding | None:
    """Repeat the broken run cold, so that it can be cited."""
    cold = subject.judged(subject.lab.run(broken.run.experiment))
    if outcome_of(subject, cold) == "passed":
        return None
    effect = f"고치기 전에는 맞던 {quote(cold.case.id)} 입력에서 고친 뒤에는 {outcome(subject, cold)}"
    return replace(without_advice(finding, effect), evidence=(*finding.evidence, cold.run.evidence("패치를 적용한 뒤")))


def _is_same(subject: Subject, finding: Finding, before: Run, after: Run) -> bool:
    """A printed time differs in every run, so it is left out unless the finding may be about that time."""
    if (before.ending, before.written) != (after.ending, after.written):
        return False
    if before.stdout == after.stdout:
        return True
    module = subject.project.module(finding.path or "")
    line = module.lines[(finding.line or 1) - 1] if module else ""
    if re.search(r"time|clock|start|elapsed", line, re.IGNORECASE):
        return False
    again = subject.lab.run_small(replace(before.experiment, repeat=1), patience(subject, subject.tiny.run))
    printed = [run.stdout.splitlines() for run in (before, again, after)]
    if len({len(lines) for lines in printed}) > 1:
        return False
    return all(first != second or first == patched for first, second, patched in zip(*printed, strict=True))


def _is_executed(subject: Subject, finding: Finding) -> bool:
    experiment = Experiment(subject.tiny.case, instruments=("trail",))
    run = subject.lab.run_small(experiment, patience(subject, subject.tiny.run))
    return finding.line in run.readings.get("trail", {}).get("lines", {}).get(finding.path, ())


def _keeps_course_result(subject: Subject, patch: Files) -> bool:
    """Some faults need more data to show, so the largest course case that is cheap to run has a say too."""
    sizes = {trial.case.id: sum(map(len, trial.case.inputs.values())) for trial in subject.required}
    cheap = [trial for trial in subject.required if sizes[trial.case.id] <= _LARGEST_COURSE_CASE]
    if not cheap:
        return all(trial.produced and trial.verdict.quality == "right" for trial in subject.required)
    before = max(cheap, key=lambda trial: sizes[trial.case.id]).run
    after = subject.lab.run(replace(before.experiment, patch=patch), patience(subject, before))
    return (before.ending, before.outputs) == (after.ending, after.outputs)
