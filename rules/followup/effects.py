"""What a patch does: to the runs that show a fault where there are any, else to the program's result."""

from dataclasses import dataclass, replace
from typing import Literal

from reference_impls.task import Files
from reference_impls.text import quote
from rules.finding import Evidence, Finding
from rules.followup.links import explains
from rules.lab import Conditions, Experiment
from rules.methods.settings import telling
from rules.methods.symptom import FAILURES, Symptom, outcome, score, symptom_of, varying
from rules.subject import Subject, Trial

_QUALITIES = ("missing", "wrong", "collapsed", "weak", "right")
_FASTER = 1.5  # a smaller ratio of CPU times is within a loaded machine's noise
_MEASURABLE_CPU = 1.0


@dataclass(frozen=True)
class Effect:
    """`cured` are the findings that the patch made go away, and which its fault therefore explains."""

    status: Literal["verified", "no-effect", "ineffective"]
    text: str
    evidence: tuple[Evidence, ...]
    cured: tuple[Finding, ...] = ()


def measure(subject: Subject, finding: Finding, patch: Files) -> Effect | None:
    """None if no run can tell. Raises `NotChecked` when the budget is spent."""
    others = list(subject.findings.values())
    known = [finding, *(other for other in others if other.cause == finding.id or explains(finding, other))]
    effects = [_on_symptom(symptom, patch, shown) for shown in known if (symptom := symptom_of(subject, shown))]
    if effects:
        return _unless_harmful(subject, patch, _together(effects))
    if finding.rule == "set-order":
        return _on_order(subject, patch)
    unexplained = [other for other in others if other.rule in FAILURES and other.cause is None and not other.fix]
    tried = (_on_symptom(s, patch, other) for other in unexplained[:3] if (s := symptom_of(subject, other)))
    if cures := [effect for effect in tried if effect.cured]:
        return _unless_harmful(subject, patch, _together(cures))
    return _on_result(subject, patch) if subject.working else None


def _on_symptom(symptom: Symptom, patch: Files, shown: Finding | None = None) -> Effect:
    before, after = symptom.now, symptom.look(patch=patch)
    evidence = tuple(run.evidence("패치를 적용한 뒤") for run in after.runs)
    text = f"고치기 전: {before.text} 고친 뒤: {after.text}"
    if after.present is False:
        return Effect("verified", text, evidence, (shown,) if shown else ())
    return Effect("ineffective", text, evidence)


def _together(effects: list[Effect]) -> Effect:
    best = next((effect for effect in effects if effect.status == "verified"), effects[0])
    return replace(best, cured=tuple(finding for effect in effects for finding in effect.cured))


def _unless_harmful(subject: Subject, patch: Files, effect: Effect) -> Effect:
    """A cure must leave a working case working."""
    if effect.status != "verified" or not subject.working:
        return effect
    before = min(subject.working, key=lambda trial: trial.run.cpu)
    after = _patched(subject, before, patch)
    if _rank(after) >= _rank(before):
        return effect
    text = f"{effect.text} 그러나 {quote(before.case.id)} 케이스는 고친 뒤에 {outcome(subject, after)}"
    return Effect("ineffective", text, (*effect.evidence, after.run.evidence("패치를 적용한 뒤")))


def _on_order(subject: Subject, patch: Files) -> Effect | None:
    if not subject.working:
        return None
    first = telling(subject).run
    second = subject.lab.spend(replace(first.experiment, conditions=Conditions(hash_seed=1)), first.cpu)
    symptom = Symptom(subject, (first, second), varying)
    if symptom.now.present is None:
        return None
    effect = _on_symptom(symptom, patch)
    if symptom.now.present or effect.status != "verified":
        return _unless_harmful(subject, patch, effect)
    text = f"{quote(first.experiment.case.id)} 케이스에서는 고치기 전에도 뒤에도 두 해시 시드의 결과가 같다."
    return Effect("no-effect", text, effect.evidence)


def _on_result(subject: Subject, patch: Files) -> Effect | None:
    before = telling(subject)
    after = _patched(subject, before, patch)
    if after.run.ending == "timed-out":
        return None
    case, evidence = f"{quote(before.case.id)} 케이스", (after.run.evidence("패치를 적용한 뒤"),)
    change = f"{case}에서 고치기 전: {outcome(subject, before)} 고친 뒤: {outcome(subject, after)}"
    if _rank(after) != _rank(before):
        return Effect("verified" if _rank(after) > _rank(before) else "ineffective", change, evidence)
    if not subject.task.distance(before.case, before.run.outputs, after.run.outputs):
        if before.run.cpu > max(after.run.cpu * _FASTER, after.run.cpu + _MEASURABLE_CPU):
            times = f"{before.run.cpu:.1f}초에서 {after.run.cpu:.1f}초로"
            return Effect("verified", f"{case}의 결과는 그대로이고 CPU 시간은 {times} 줄었다.", evidence)
        return Effect("no-effect", f"{case}의 결과 파일에는 측정되는 차이가 없다({score(subject, after)}).", evidence)
    gain, noise = _value(subject, after) - _value(subject, before), _noise(subject, before)
    if abs(gain) <= noise:
        within = f"차이가 시드에 따른 변동 폭({noise:.2g}) 안에 있어" if noise else "점수가 같아"
        return Effect("no-effect", f"{change} {within} 측정되는 효과는 없다.", evidence)
    return Effect("verified" if gain > 0 else "ineffective", change, evidence)


def _noise(subject: Subject, trial: Trial) -> float:
    """The range of the unpatched program's score over three seeds, if it draws random numbers."""
    if not any(subject.found("unseeded-rng")):
        return 0
    seeds = (Conditions(python_seed=seed, numpy_seed=seed, torch_seed=seed) for seed in (1, 2))
    runs = (subject.lab.spend(Experiment(trial.case, conditions=seed), trial.run.cpu) for seed in seeds)
    values = [_value(subject, other) for other in (trial, *map(subject.judged, runs)) if other.produced]
    return max(values) - min(values)


def _patched(subject: Subject, trial: Trial, patch: Files) -> Trial:
    return subject.judged(subject.lab.spend(replace(trial.run.experiment, patch=patch), trial.run.cpu))


def _rank(trial: Trial) -> int:
    return _QUALITIES.index(trial.verdict.quality) if trial.produced else 0


def _value(subject: Subject, trial: Trial) -> float:
    """The headline score, signed so that more is better."""
    value = trial.verdict.metrics.get(subject.task.metric, 0)
    return value if subject.task.higher_is_better else -value
