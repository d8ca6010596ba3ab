"""The second pass over static fixes: what each does to the runs that show its fault, or else to the result."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from reference_impls.common.text import quote
from rules.experiments.settings import screen, telling
from rules.experiments.symptom import Sighting, Symptom, explains, failures, outcome, patience, symptom_of, varying
from rules.finding import SEVERITIES, Finding, Fix, Link, Result, Skip, Withdrawal
from rules.lab import Conditions, Experiment, NotChecked
from rules.repair.diffs import git_diff
from rules.repair.own_fixes import on_tiny_input, without_advice
from rules.repair.patch import Patch, own_fix
from rules.repair.runner import Example, Runner
from rules.repair.verifier import Comparison, PatchCheck, merit, on_case, on_symptom, verify
from rules.rule import all_rules
from rules.source.project import Project
from rules.subject import Subject, Trial

_FASTER = 1.5  # a smaller ratio of CPU times is within a loaded machine's noise
_MEASURABLE_CPU = 1.0
_AFFORDABLE = 4  # a run is made only if the budget holds this many of it
_MOST_UNEXPLAINED = 3


def attach_patches(project: Project, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Yield the findings that had no patch and whose rule has a clear fix, each with its patch, marked as not run."""
    for finding in findings:
        if finding.fix is None and (patch := own_fix(project, finding)):
            yield replace(finding, fix=Fix(git_diff(project.files, patch.files)))


def verify_fixes(subject: Subject) -> Iterator[Result]:
    """Run each fix to the program, the gravest finding's first: on the tiny input, then as far as the budget goes."""
    runner, tiny = Runner(subject), Example(subject.tiny.case, "probe")
    for finding in sorted(subject.findings.values(), key=lambda finding: SEVERITIES.index(finding.severity)):
        patch = None if finding.fix else own_fix(subject.project, finding)
        if not patch or patch.files.keys().isdisjoint(subject.sources):
            continue
        on_tiny = [on_tiny_input(runner, tiny, patch)] if subject.tiny.produced else []
        harm = [each for each in on_tiny if each.change == "worse"]
        try:
            check = verify(patch, chain(harm, _comparisons(subject, finding, patch)))
        except NotChecked as error:
            yield Skip(f"{quote(finding.id)} 수정안 검증", error.reason, error.remedy)
            continue
        if check.breaks:
            yield without_advice(finding, check.breaks[0])
        elif check.comparisons:
            yield from _concluded(runner, tiny, finding, check)


def _concluded(runner: Runner, tiny: Example, finding: Finding, check: PatchCheck) -> Iterator[Result]:
    subject, suspected = runner.subject, finding.basis == "suspected"
    told = (check.cures or check.comparisons)[0]
    is_about_result = all_rules()[finding.rule].theme in ("correctness", "wiring", "variation")
    is_doubted = suspected and is_about_result and check.status == "no-effect"
    if is_doubted and (finding.path, finding.line) in runner.trail(tiny).lines:
        yield Withdrawal(finding.id, told.text)
        return
    fix = Fix(git_diff(subject.project.files, check.patch.files), check.status, told.text)
    finding = replace(finding, fix=fix, evidence=tuple(dict.fromkeys((*finding.evidence, *told.evidence))))
    yield replace(finding, basis="proven", proposed=finding.proposed or suspected) if check.cures else finding
    yield from (Link(each.name, finding.id, "cured") for each in check.cures if each.name in subject.findings)


def _comparisons(subject: Subject, finding: Finding, patch: Patch) -> Iterator[Comparison]:
    """Yield nothing if no run can tell. Raises `NotChecked` when the budget is spent."""
    shown = [f for f in subject.findings.values() if finding.id in (f.id, f.cause) or explains(finding, f)]
    symptoms = {each.id: symptom for each in shown if (symptom := symptom_of(subject, each))}
    verification = all_rules()[finding.rule].verification
    if symptoms:
        yield from (on_symptom(symptom, patch, name) for name, symptom in symptoms.items())
    elif verification == "result" and (cures := list(_cured_failures(subject, patch))):
        yield from cures
    elif subject.working and verification == "result":
        yield from _on_result(subject, patch)
    elif subject.working and verification != "symptom":
        symptom = _two_hash_seeds(subject) if verification == "hash-seeds" else _leftover_output(subject)
        if symptom.now.present is not None:
            yield on_symptom(symptom, patch)


def _cured_failures(subject: Subject, patch: Patch) -> Iterator[Comparison]:
    """Try the cheap failures that have no line of their own to blame, the gravest first."""
    unexplained = [other for other in failures(subject) if other.cause is None and not all_rules()[other.rule].fix]
    for other in sorted(unexplained, key=lambda other: SEVERITIES.index(other.severity))[:_MOST_UNEXPLAINED]:
        symptom = symptom_of(subject, other)
        if symptom and symptom.cost * _AFFORDABLE <= subject.lab.remaining:
            comparison = on_symptom(symptom, patch, other.id)
            if comparison.passes:
                yield comparison


def _two_hash_seeds(subject: Subject) -> Symptom:
    first = _affordable(subject).run
    second = subject.lab.spend(replace(first.experiment, conditions=Conditions(hash_seed=1)), first.cpu)
    return Symptom(subject, (first, second), varying)


def _leftover_output(subject: Subject) -> Symptom:
    """Every run starts in a fresh folder, so appending shows only if the last run's output is put there."""
    clean = screen(subject)

    def read(_: Subject, trials: Sequence[Trial]) -> Sighting:
        run = trials[0].run
        kept = run.outputs != clean.run.outputs
        text = "지난 실행의 결과 파일에 덧붙여 쓴다." if kept else "지난 결과 파일이 있어도 같은 결과를 쓴다."
        return Sighting(kept if run.ok else None, text if run.ok else outcome(subject, trials[0]), (run,))

    case = replace(clean.case, inputs={**clean.case.inputs, **clean.run.written})
    return Symptom(subject, (subject.lab.spend(Experiment(case), clean.run.cpu),), read)


def _on_result(subject: Subject, patch: Patch) -> Iterator[Comparison]:
    before = _affordable(subject)
    old = before.run
    new = subject.lab.spend(replace(old.experiment, patch=patch.files), old.cpu, patience(subject, old))
    if new.ending == "timed-out":
        return
    noise = _noise(subject, before) if new.outputs != old.outputs else 0
    comparison = replace(on_case(subject, before, new, noise), aimed_at=False)
    if comparison.change == "same" and old.cpu > max(new.cpu * _FASTER, new.cpu + _MEASURABLE_CPU):
        times = f"{old.cpu:.1f}초에서 {new.cpu:.1f}초로"
        text = f"{quote(before.case.id)} 케이스의 결과는 그대로이고 CPU 시간은 {times} 줄었다."
        comparison = replace(comparison, change="better", text=text)
    elif comparison.change == "same" and old.stdout != new.stdout:
        text = f"{comparison.text} 화면 출력은 달라졌지만, 시간처럼 실행마다 다른 값일 수 있다."
        comparison = replace(comparison, text=text)
    yield comparison


def _noise(subject: Subject, trial: Trial) -> float:
    """Return the range of the unpatched program's score over three seeds, if it draws random numbers."""
    if not any(subject.found("unseeded-rng")):
        return 0
    seeds = (Conditions(python_seed=seed, numpy_seed=seed, torch_seed=seed) for seed in (1, 2))
    runs = (subject.lab.spend(Experiment(trial.case, conditions=seed), trial.run.cpu) for seed in seeds)
    values = [merit(subject, other) for other in (trial, *map(subject.judged, runs)) if other.produced]
    return max(values) - min(values)


def _affordable(subject: Subject) -> Trial:
    """Return a course case or, for a slow program, the tiny input."""
    trial = telling(subject)
    return trial if trial.run.cpu * _AFFORDABLE <= subject.lab.remaining else screen(subject)
