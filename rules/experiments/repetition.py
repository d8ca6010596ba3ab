"""Whether an assignment's program repeats.

A charge rests on fixed runs: a study of a small input, and reruns of one required case if that study shows anything.
The budget only adds evidence.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from reference_impls.common.composite import Composite
from reference_impls.common.marking import HasTies
from reference_impls.common.task import Case
from rules.lab import BudgetSpent, Conditions, Experiment, NotChecked, Run
from rules.numerics.difference import Difference, is_noise
from rules.subject import Subject, Trial, largest
from rules.variation import CONTROL, SOURCES, Effect, Source, Variation, isolate, varied

TRACE = ("coverage", "draws")
Trace = Mapping[str, Any]  # the readings of those instruments
_OUTSIDE_PYTHON = ("addresses", "threads", "locale")  # what can be set without an agent in the interpreter
_LEAST_SECONDS = 10
_QUICK = 1.5  # CPU seconds; a slower case gets fewer rounds
_SHARE = 0.4  # of the budget that is left
_ISOLATION_RUNS = 6  # what it usually takes to name a cause
# A tie between two values falls the same way under half of all hash seeds.
_TINY_ROUNDS, _CONFIRMING_ROUNDS, _MOST_ROUNDS = 2, 3, 4


@dataclass(frozen=True)
class Study:
    """One case under varied conditions. It is not `isolated` if the budget showed a difference but not its cause."""

    case: Case
    variation: Variation[Run]
    isolated: bool = True

    @property
    def effects(self) -> list[Effect[Run]]:
        """What differs between plain reruns on one machine. One that has no single known cause has no sources."""
        witness = self.variation.witness
        if witness and not self.variation.causes:
            return [replace(witness, sources=())]
        return [effect for effect in self.variation.causes if not any(source.machine for source in effect.sources)]

    @property
    def difference(self) -> Difference:
        return max((effect.difference for effect in self.effects), default=Difference.IDENTICAL)


@dataclass(frozen=True)
class Repetition:
    """`courses` are the studies of required cases. `outweighed` says that one of them cleared the small input."""

    subject: Subject
    tried: tuple[Source, ...]
    tiny: Study | None
    courses: tuple[Study, ...]
    outweighed: bool

    @property
    def studies(self) -> list[Study]:
        return [*self.courses, *([self.tiny] if self.tiny else [])]

    @property
    def deciding(self) -> list[Study]:
        """Worst first. A required case that stayed steady under the same changes outweighs the small input."""
        return sorted(self.courses if self.outweighed else self.studies, key=lambda study: -study.difference)

    @property
    def difference(self) -> Difference:
        return self.deciding[0].difference

    @property
    def sources(self) -> tuple[Source, ...]:
        effects = (effect for study in self.deciding for effect in study.effects)
        return tuple(dict.fromkeys(source for effect in effects for source in effect.sources))

    @property
    def uncontrolled(self) -> bool:
        return any(study.isolated and not effect.sources for study in self.deciding for effect in study.effects)

    @cached_property
    def trace(self) -> Trace:
        """Lines and draws on the tiny input, or nothing where they cannot be had."""
        if self.subject.language != "python" or not self.tiny:
            return {}
        run = self.subject.lab.run(Experiment(self.tiny.case, instruments=TRACE))
        return run.readings if run.ok else {}


def fixed_repetition(subject: Subject) -> Repetition | None:
    """For `subject.derived`: the fixed runs alone. None if no second run of a small input could be made."""
    if isinstance(subject.task, Composite):  # one call speaks for no other function, and its text is not the program's
        return None
    tiny = _tiny_study(subject, _sources(subject))
    if tiny is None:
        return None
    confirming = _confirming_study(subject, tiny, [source for effect in tiny.effects for source in effect.sources])
    outweighed = confirming is not None and not confirming.variation.witness
    return Repetition(subject, _sources(subject), tiny, (confirming,) if confirming else (), outweighed)


def _sources(subject: Subject) -> tuple[Source, ...]:
    return tuple(source for source in SOURCES if subject.language == "python" or source.field in _OUTSIDE_PYTHON)


def repetition(subject: Subject) -> Repetition | None:
    """For `subject.derived`: the fixed runs, and as many reruns of the required cases as the budget allows."""
    if isinstance(subject.task, Composite):
        return None
    fixed = subject.derived(fixed_repetition) or Repetition(subject, _sources(subject), None, (), False)
    known = [source for effect in fixed.tiny.effects for source in effect.sources] if fixed.tiny else []
    sources, courses = fixed.tried, list(fixed.courses)
    floor = subject.lab.remaining * (1 - _SHARE)
    for trial in sorted(subject.working, key=lambda trial: trial.run.cpu):
        if any(trial.case == study.case for study in fixed.courses):
            continue
        affordable = int((subject.lab.remaining - floor) / max(trial.run.cpu, 0.05))
        if not affordable:
            break
        try:
            if known and affordable < _ISOLATION_RUNS:
                # One run shows on a dear case the size of what the tiny input has already traced to its sources.
                run = _observer(subject, trial, paid=True)(varied(known, 1), 0)
                courses.append(_compared(subject, trial, known, run, runs=2))
            else:
                rounds = _MOST_ROUNDS if trial.run.cpu < _QUICK else _TINY_ROUNDS
                courses.append(_course_study(subject, trial, sources, min(affordable, rounds)))
        except NotChecked:
            break
    return replace(fixed, courses=tuple(courses)) if fixed.tiny or courses else None


def compare_runs(subject: Subject, first: Run, second: Run) -> Difference:
    """Only the task's outputs count, since most programs print how long they took."""
    if first.ending != second.ending:
        return Difference.DIFFERENT
    if not first.ok or first.outputs == second.outputs:
        return Difference.IDENTICAL
    alike = first.outputs.keys() == second.outputs.keys()
    if alike and all(is_noise(data, second.outputs[name]) for name, data in first.outputs.items()):
        return Difference.FLOAT_NOISE
    same = subject.task.distance(first.experiment.case, first.outputs, second.outputs) == 0
    return Difference.SAME_MEANING if same else Difference.DIFFERENT


def _observer(subject: Subject, trial: Trial, paid: bool = False) -> Callable[[Conditions, int], Run]:
    """Return the function that reruns a trial: as a fixed run, or `paid` from the budget."""
    limit = min(_LEAST_SECONDS + 3 * trial.run.cpu, subject.marking.case_cpu)

    def observe(conditions: Conditions, repeat: int) -> Run:
        if (conditions, repeat) == (CONTROL, 0):
            return trial.run
        experiment = Experiment(trial.case, conditions=conditions, repeat=repeat)
        run = subject.lab.spend(experiment, trial.run.cpu) if paid else subject.lab.run(experiment, limit)
        if run.ending == "timed-out":
            raise NotChecked("다시 실행한 것이 제한 시간 안에 끝나지 않았다.")
        return run

    return observe


def _tiny_study(subject: Subject, sources: Sequence[Source]) -> Study | None:
    """Study the task's input with many ties, or else its tiny input."""
    if not subject.tiny.produced:
        return None
    trial = subject.tiny
    if isinstance(subject.task, HasTies):
        tied = subject.judged(subject.lab.run(Experiment(subject.task.tie_case())))
        trial = tied if tied.produced else trial
    observe = _observer(subject, trial)
    try:
        return Study(trial.case, isolate(observe, partial(compare_runs, subject), sources, rounds=_TINY_ROUNDS))
    except NotChecked:
        return None


def _confirming_study(subject: Subject, tiny: Study, known: Sequence[Source]) -> Study | None:
    """Rerun the largest required case under what changed the small input. A draw or float noise needs no such proof."""
    if not subject.working or tiny.difference in (Difference.IDENTICAL, Difference.FLOAT_NOISE):
        return None
    if not known or any(source.generator for source in known):
        return None
    trial = largest(subject.working)
    observe = _observer(subject, trial)
    try:
        for number in range(1, _CONFIRMING_ROUNDS + 1):
            study = _compared(subject, trial, known, observe(varied(known, number), 0), runs=number + 1)
            if study.variation.witness:
                break
    except NotChecked:
        return None
    return study


def _course_study(subject: Subject, trial: Trial, sources: Sequence[Source], rounds: int) -> Study:
    paid = _observer(subject, trial, paid=True)
    runs: list[Run] = []

    def observe(conditions: Conditions, repeat: int) -> Run:
        runs.append(paid(conditions, repeat))
        return runs[-1]

    try:
        return Study(trial.case, isolate(observe, partial(compare_runs, subject), sources, rounds=rounds))
    except BudgetSpent:
        effects = [Effect((), r.experiment.conditions, r, compare_runs(subject, trial.run, r)) for r in runs if r.ok]
        worst = max(effects, key=lambda effect: effect.difference)
        if not worst.difference:
            raise
        return Study(trial.case, Variation(trial.run, len(runs), runs[-1], worst), isolated=False)


def _compared(subject: Subject, trial: Trial, known: Sequence[Source], run: Run, runs: int) -> Study:
    """Return the study of a case whose last rerun had the `known` sources changed."""
    effect = Effect(tuple(known), run.experiment.conditions, run, compare_runs(subject, trial.run, run))
    steady = Variation(trial.run, runs, run)
    return Study(trial.case, replace(steady, witness=effect, causes=(effect,)) if effect.difference else steady)
