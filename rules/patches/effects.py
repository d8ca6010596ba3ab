"""What a patch does: to the runs that show a fault where there are any, else to the program's result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from reference_impls.common.task import Files
from reference_impls.common.text import quote
from rules.experiments.settings import screen, telling
from rules.experiments.symptom import (
    Sighting,
    Symptom,
    explains,
    failures,
    outcome,
    patience,
    score,
    symptom_of,
    varying,
)
from rules.finding import SEVERITIES, Evidence, Finding
from rules.lab import Conditions, Experiment, Run
from rules.rule import all_rules
from rules.subject import Subject, Trial

_QUALITIES = ("missing", "wrong", "collapsed", "weak", "right")
_FASTER = 1.5  # a smaller ratio of CPU times is within a loaded machine's noise
_MEASURABLE_CPU = 1.0
_AFFORDABLE = 4  # a run is made only if the budget holds this many of it
_MOST_UNEXPLAINED = 3


@dataclass(frozen=True)
class Effect:
    """`cured` are the findings that the patch made go away, and which its fault therefore explains."""

    status: Literal["verified", "no-effect", "ineffective", "harmful"]
    text: str
    evidence: tuple[Evidence, ...]
    cured: tuple[Finding, ...] = ()


def measure(subject: Subject, finding: Finding, patch: Files) -> Effect | None:
    """None if no run can tell. Raises `NotChecked` when the budget is spent."""
    known = [
        finding,
        *(other for other in subject.findings.values() if other.cause == finding.id or explains(finding, other)),
    ]
    effects = [_on_symptom(symptom, patch, shown) for shown in known if (symptom := symptom_of(subject, shown))]
    if effects:
        return _unless_harmful(subject, patch, _together(effects))
    verification = all_rules()[finding.rule].verification
    if verification == "symptom":
        return None
    if verification in _OWN_EXPERIMENTS:
        return _OWN_EXPERIMENTS[verification](subject, patch) if subject.working else None
    if cures := [effect for effect in _on_unexplained(subject, patch) if effect.cured]:
        return _unless_harmful(subject, patch, _together(cures))
    return _on_result(subject, patch) if subject.working else None


def _on_unexplained(subject: Subject, patch: Files) -> Iterator[Effect]:
    """The patch on the cheap failures that nothing explains yet, the gravest first."""
    # A rule with a fix of its own has found its cause already.
    unexplained = [other for other in failures(subject) if other.cause is None and not all_rules()[other.rule].fix]
    unexplained.sort(key=lambda other: SEVERITIES.index(other.severity))
    for other in unexplained[:_MOST_UNEXPLAINED]:
        symptom = symptom_of(subject, other)
        if symptom and symptom.cost * _AFFORDABLE <= subject.lab.remaining:
            yield _on_symptom(symptom, patch, other)


def _on_symptom(symptom: Symptom, patch: Files, shown: Finding | None = None) -> Effect:
    before, after = symptom.now, symptom.look(patch=patch)
    evidence = (
        *(run.evidence("고치기 전") for run in before.runs),
        *(run.evidence("패치를 적용한 뒤") for run in after.runs),
    )
    text = f"{symptom.setting}으로 실행하면 고치기 전에는 {before.text} 고친 뒤에는 {after.text}"
    if after.present is False:
        return Effect("verified", text, evidence, (shown,) if shown else ())
    breaks = all(run.ok for run in before.runs) and any(run.ending == "crashed" for run in after.runs)
    return Effect("harmful" if breaks else "ineffective", text, evidence)


def _together(effects: list[Effect]) -> Effect:
    best = next((effect for effect in effects if effect.status == "verified"), effects[0])
    return replace(best, cured=tuple(finding for effect in effects for finding in effect.cured))


def _unless_harmful(subject: Subject, patch: Files, effect: Effect) -> Effect:
    """A cure must leave a working case working."""
    if effect.status != "verified" or not subject.working:
        return effect
    before = screen(subject)
    after = _patched(subject, before, patch)
    if _rank(after) >= _rank(before):
        return effect
    text = f"{effect.text} 그러나 {quote(before.case.id)} 케이스는 고친 뒤에 {outcome(subject, after)}"
    return Effect("harmful", text, (*effect.evidence, after.run.evidence("패치를 적용한 뒤")))


def _on_order(subject: Subject, patch: Files) -> Effect | None:
    first = _affordable(subject).run
    second = subject.lab.spend(replace(first.experiment, conditions=Conditions(hash_seed=1)), first.cpu)
    symptom = Symptom(subject, (first, second), varying)
    if symptom.now.present is None:
        return None
    effect = _on_symptom(symptom, patch)
    if symptom.now.present or effect.status != "verified":
        return _unless_harmful(subject, patch, effect)
    text = f"{quote(first.experiment.case.id)} 케이스에서는 고치기 전에도 뒤에도 두 해시 시드의 결과가 같다."
    return Effect("no-effect", text, effect.evidence)


def _on_leftover(subject: Subject, patch: Files) -> Effect | None:
    """Every run starts in a fresh folder, so appending shows only if the last run's output is put there."""
    clean = screen(subject)

    def read(_: Subject, trials: Sequence[Trial]) -> Sighting:
        run = trials[0].run
        kept = run.outputs != clean.run.outputs
        text = "지난 실행의 결과 파일에 덧붙여 쓴다." if kept else "지난 결과 파일이 있어도 같은 결과를 쓴다."
        return Sighting(kept if run.ok else None, text if run.ok else outcome(subject, trials[0]), (run,))

    case = replace(clean.case, inputs={**clean.case.inputs, **clean.run.written})
    symptom = Symptom(subject, (subject.lab.spend(Experiment(case), clean.run.cpu),), read)
    return _on_symptom(symptom, patch) if symptom.now.present else None


_OWN_EXPERIMENTS = {"hash-seeds": _on_order, "leftover-output": _on_leftover}


def _on_result(subject: Subject, patch: Files) -> Effect | None:
    before = _affordable(subject)
    after = _patched(subject, before, patch)
    if after.run.ending == "timed-out":
        return None
    case, evidence = (
        f"{quote(before.case.id)} 케이스",
        (before.run.evidence("고치기 전"), after.run.evidence("패치를 적용한 뒤")),
    )
    change = f"{case}에서 고치기 전에는 {outcome(subject, before)} 고친 뒤에는 {outcome(subject, after)}"
    if _rank(after) != _rank(before):
        return Effect("verified" if _rank(after) > _rank(before) else "harmful", change, evidence)
    if not subject.task.distance(before.case, before.run.outputs, after.run.outputs):
        if before.run.cpu > max(after.run.cpu * _FASTER, after.run.cpu + _MEASURABLE_CPU):
            times = f"{before.run.cpu:.1f}초에서 {after.run.cpu:.1f}초로"
            return Effect("verified", f"{case}의 결과는 그대로이고 CPU 시간은 {times} 줄었다.", evidence)
        text = f"{case}의 결과 파일에는 측정되는 차이가 없다({score(subject, after)})."
        return Effect("no-effect", text + _printed_change(before.run, after.run), evidence)
    gain, noise = _value(subject, after) - _value(subject, before), _noise(subject, before)
    if abs(gain) <= noise:
        within = f"차이가 시드에 따른 변동 폭({noise:.2g}) 안에 있어" if noise else "점수가 같아"
        return Effect("no-effect", f"{change} {within} 측정되는 효과는 없다.", evidence)
    return Effect("verified" if gain > 0 else "ineffective", change, evidence)


def _printed_change(before: Run, after: Run) -> str:
    lines = zip(before.stdout.splitlines(), after.stdout.splitlines(), strict=False)
    old, new = next(((old, new) for old, new in lines if old != new), ("", ""))
    change = f" 화면 출력은 달라졌지만({quote(old, 60)} → {quote(new, 60)}), 시간처럼 실행마다 다른 값일 수 있다."
    return change if old != new else ""


def _noise(subject: Subject, trial: Trial) -> float:
    """The range of the unpatched program's score over three seeds, if it draws random numbers."""
    if not any(subject.found("unseeded-rng")):
        return 0
    seeds = (Conditions(python_seed=seed, numpy_seed=seed, torch_seed=seed) for seed in (1, 2))
    runs = (subject.lab.spend(Experiment(trial.case, conditions=seed), trial.run.cpu) for seed in seeds)
    values = [_value(subject, other) for other in (trial, *map(subject.judged, runs)) if other.produced]
    return max(values) - min(values)


def _affordable(subject: Subject) -> Trial:
    """A course case or, for a slow program, the tiny input."""
    trial = telling(subject)
    return trial if trial.run.cpu * _AFFORDABLE <= subject.lab.remaining else screen(subject)


def _patched(subject: Subject, trial: Trial, patch: Files) -> Trial:
    run = subject.lab.spend(replace(trial.run.experiment, patch=patch), trial.run.cpu, patience(subject, trial.run))
    return subject.judged(run)


def _rank(trial: Trial) -> int:
    return _QUALITIES.index(trial.verdict.quality) if trial.produced else 0


def _value(subject: Subject, trial: Trial) -> float:
    """The headline score, signed so that more is better."""
    value = trial.verdict.metrics.get(subject.task.metric, 0)
    return value if subject.task.higher_is_better else -value
