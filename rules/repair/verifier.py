"""The one verifier. It compares runs without and with a patch, and alone says what a patch deserves to be called.

A patch is *verified* if it makes at least one run better, makes none worse, and passes every run that it aims at.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from reference_impls.common.text import quote
from rules.experiments.symptom import Symptom, input_name, outcome, score, score_change
from rules.finding import Evidence, FixStatus
from rules.lab import Run
from rules.repair.patch import Patch
from rules.repair.runner import Example, Runner
from rules.subject import Subject, Trial

Change = Literal["better", "worse", "different", "same"]

_QUALITIES = ("missing", "wrong", "collapsed", "weak", "right")
_TOLERANCE = 0.03  # the share by which a course case's score may fall


@dataclass(frozen=True)
class Comparison:
    """What a patch did to one experiment. `name` is the id of its case, observation or finding."""

    name: str
    change: Change
    passes: bool  # under the patch
    text: str = ""  # in Korean
    evidence: tuple[Evidence, ...] = ()
    after: Trial | None = None
    aimed_at: bool = True  # False where the patch need only do no harm
    fresh: bool = False  # whether the input is one that no proposer has seen


@dataclass(frozen=True)
class PatchCheck:
    """What a patch cures and breaks."""

    patch: Patch
    comparisons: tuple[Comparison, ...]

    @property
    def cures(self) -> list[Comparison]:
        return [each for each in self.comparisons if each.change == "better"]

    @property
    def breaks(self) -> list[Comparison]:
        return [each for each in self.comparisons if each.change == "worse"]

    @property
    def leaves(self) -> list[Comparison]:
        """The experiments that the patch aims at, and that fail under it."""
        return [each for each in self.comparisons if each.aimed_at and not each.passes]

    @property
    def fresh(self) -> list[Comparison]:
        """The experiments on fresh inputs, which all differ from each other and from those that were seen."""
        return [each for each in self.comparisons if each.fresh]

    @property
    def status(self) -> FixStatus:
        if self.breaks:
            return "harmful"
        if self.cures:
            return "partial" if self.leaves else "verified"
        return "ineffective" if self.leaves else "no-effect"


def verify(patch: Patch, comparisons: Iterable[Comparison], stop_at_failure: bool = False) -> PatchCheck:
    """Make the comparisons one by one, up to the first that the patch makes worse or, if asked, leaves failing."""
    made = []
    for comparison in comparisons:
        made.append(comparison)
        if comparison.change == "worse" or (stop_at_failure and comparison.aimed_at and not comparison.passes):
            break
    return PatchCheck(patch, tuple(made))


def on_small_input(runner: Runner, example: Example, patch: Patch, fresh: bool = False) -> Comparison:
    """Compare warm runs, which cannot be cited. A fresh input that passes is not run without the patch."""
    after, passes = runner.trial(example, patch.edits), runner.passes(example, patch.edits)
    change: Change
    if fresh and passes:
        change = "same"
    elif passes != runner.passes(example):
        change = "better" if passes else "worse"
    else:
        change = "same" if _ends_alike(runner.trial(example).run, after.run) else "different"
    text = f"{quote(example.case.id)} 입력에서 고친 뒤에는 {outcome(runner.subject, after)}"
    return Comparison(example.case.id, change, passes, text, after=after, fresh=fresh)


def on_case(subject: Subject, before: Trial, run: Run, noise: float = 0) -> Comparison:
    """Compare cold runs of a case. `noise` is by how much the score varies without any patch."""
    after, case = subject.judged(run), input_name(subject, before.case)
    change = _change(subject, before, after, noise)
    text = f"{case}에서 고치기 전에는 {outcome(subject, before)} 고친 뒤에는 {outcome(subject, after)}"
    if change == "same" and after.produced:
        text = f"{case}에서는 고친 뒤에도 판정과 점수가 같다({score(subject, after)})."
    elif "weak" in (before.quality, after.quality) and before.is_sound and after.is_sound:
        # A score near the bar can cross it by chance, so only the scores are told.
        text = f"{case}에서 고치기 전과 뒤의 점수는 {score_change(subject, before, after)}이다."
    if change == "different" and noise >= abs(merit(subject, after) - merit(subject, before)) > 0:
        text += f" 차이가 시드에 따른 변동 폭({noise:.2g}) 안에 있어 측정되는 효과는 없다."
    return Comparison(before.case.id, change, after.is_right, text, _cited([before.run], [run]), after)


def on_symptom(symptom: Symptom, patch: Patch, name: str = "") -> Comparison:
    """Compare the runs that show a fault, paid from the budget."""
    before, after = symptom.now, symptom.look(patch=patch.files)
    change: Change = "same"
    if before.present and after.present is False:
        change = "better"
    elif all(run.ok for run in before.runs) and any(run.ending == "crashed" for run in after.runs):
        change = "worse"
    text = f"{symptom.setting}으로 실행하면 고치기 전에는 {before.text} 고친 뒤에는 {after.text}"
    return Comparison(name, change, after.present is False, text, _cited(before.runs, after.runs))


def merit(subject: Subject, trial: Trial) -> float:
    """Return the headline score, signed so that more is better."""
    value = trial.verdict.metrics.get(subject.task.metric, 0)
    return value if subject.task.higher_is_better else -value


def _change(subject: Subject, before: Trial, after: Trial, noise: float) -> Change:
    task, case = subject.task, before.case
    if (before.quality, after.quality) == ("weak", "right"):
        # A score near the bar can cross it by chance, so a cure has to reach the reference's.
        reference = replace(before, verdict=task.judge(case, task.solve(case)))
        return "worse" if _falls(subject, reference, after) else "better"
    if "undecided" in (before.quality, after.quality):
        return "worse" if before.is_right or not after.produced else "different"
    old, new = (_QUALITIES.index(trial.quality) for trial in (before, after))
    if old != new:
        return "better" if new > old else "worse"
    if _ends_alike(before.run, after.run):
        return "same"
    gain = merit(subject, after) - merit(subject, before)
    if after.quality in ("missing", "wrong") or abs(gain) <= noise:
        is_same = after.produced and not task.distance(case, before.run.outputs, after.run.outputs)
        return "same" if is_same else "different"
    if gain > 0:
        return "better"
    return "worse" if _falls(subject, before, after) else "different"


def _falls(subject: Subject, before: Trial, after: Trial) -> bool:
    return merit(subject, before) - merit(subject, after) > _TOLERANCE * abs(merit(subject, before))


def _ends_alike(before: Run, after: Run) -> bool:
    return (before.ending, before.outputs) == (after.ending, after.outputs)


def _cited(before: Iterable[Run], after: Iterable[Run]) -> tuple[Evidence, ...]:
    return (*(run.evidence("고치기 전") for run in before), *(run.evidence("패치를 적용한 뒤") for run in after))
