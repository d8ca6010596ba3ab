"""Whether an assignment's program repeats: always tried on the tiny input, and on required cases from the budget."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from reference_impls.common.task import Case
from rules.experiments.culprits import TRACE, Trace
from rules.experiments.variation import CONTROL, SOURCES, Effect, Source, Variation, isolate, varied
from rules.lab import BudgetSpent, Conditions, Experiment, NotChecked, Run
from rules.numerics.difference import Difference, is_noise
from rules.subject import Subject, Trial

_OUTSIDE_PYTHON = ("addresses", "threads", "locale")  # what can be set without an agent in the interpreter
_SHARE = 0.4  # of the budget that is left
_ISOLATION_RUNS = 6  # what it usually takes to name a cause
_TINY_ROUNDS, _MOST_ROUNDS = 2, 4  # a tie between two values falls the same way under half of all hash seeds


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
    """`courses` are the studies of required cases. `complete` says that each had all its rounds."""

    subject: Subject
    tried: tuple[Source, ...]
    tiny: Study | None
    courses: tuple[Study, ...]
    complete: bool

    @property
    def studies(self) -> list[Study]:
        return [*self.courses, *([self.tiny] if self.tiny else [])]

    @property
    def deciding(self) -> list[Study]:
        """Worst first. Required cases that were steady throughout outweigh the tiny input."""
        cleared = self.complete and not any(study.variation.witness for study in self.courses)
        return sorted(self.courses if cleared else self.studies, key=lambda study: -study.difference)

    @property
    def case(self) -> Case:
        return self.deciding[0].case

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
        return run.observations if run.ok else {}


def repetition(subject: Subject) -> Repetition | None:
    """For `subject.derived`. None if the program gives no result, or no second run could be made."""
    python = subject.language == "python"
    sources = tuple(source for source in SOURCES if python or source.field in _OUTSIDE_PYTHON)
    tiny = _tiny_study(subject, sources)
    known = [source for effect in tiny.effects for source in effect.sources] if tiny else []
    floor = subject.lab.remaining * (1 - _SHARE)
    courses, thorough = [], 0
    for trial in sorted(subject.working, key=lambda trial: trial.run.cpu):
        affordable = int((subject.lab.remaining - floor) / max(trial.run.cpu, 0.05))
        try:
            if known and affordable < _ISOLATION_RUNS:
                courses.append(_measure(subject, trial, known, affordable))
            elif affordable:
                courses.append(_course_study(subject, trial, sources, min(affordable, _MOST_ROUNDS)))
                thorough += affordable >= _MOST_ROUNDS
        except NotChecked:
            break
    complete = thorough == len(subject.required)
    return Repetition(subject, sources, tiny, tuple(courses), complete) if tiny or courses else None


def compare_runs(subject: Subject, first: Run, second: Run) -> Difference:
    """Only the task's outputs count, since most programs print how long they took."""
    if first.ending != second.ending:
        return Difference.DIFFERENT
    if not first.ok or first.outputs == second.outputs:
        return Difference.IDENTICAL
    if subject.task.distance(first.experiment.case, first.outputs, second.outputs) == 0:
        return Difference.SAME_MEANING
    alike = first.outputs.keys() == second.outputs.keys()
    noise = alike and all(is_noise(data, second.outputs[name]) for name, data in first.outputs.items())
    return Difference.FLOAT_NOISE if noise else Difference.DIFFERENT


def _observer(trial: Trial, perform: Callable[[Experiment], Run]) -> Callable[[Conditions, int], Run]:
    def observe(conditions: Conditions, repeat: int) -> Run:
        if (conditions, repeat) == (CONTROL, 0):
            return trial.run
        run = perform(Experiment(trial.case, conditions=conditions, repeat=repeat))
        if run.ending == "timed-out":
            raise NotChecked("다시 실행한 것이 제한 시간 안에 끝나지 않았다.")
        return run

    return observe


def _tiny_study(subject: Subject, sources: Sequence[Source]) -> Study | None:
    if not subject.tiny.produced:
        return None
    observe = _observer(subject.tiny, subject.lab.run)
    try:
        return Study(subject.tiny.case, isolate(observe, partial(compare_runs, subject), sources, rounds=_TINY_ROUNDS))
    except NotChecked:
        return None


def _course_study(subject: Subject, trial: Trial, sources: Sequence[Source], rounds: int) -> Study:
    paid = _observer(trial, partial(subject.lab.spend, estimate=trial.run.cpu))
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


def _measure(subject: Subject, trial: Trial, known: Sequence[Source], affordable: int) -> Study:
    """One run, to show on a dear case the size of what the tiny input has already traced to its sources."""
    if not affordable:
        raise BudgetSpent("필수 케이스를 한 번 더 실행할 예산이 없다.")
    conditions = varied(known, 1)
    run = _observer(trial, partial(subject.lab.spend, estimate=trial.run.cpu))(conditions, 0)
    effect = Effect(tuple(known), conditions, run, compare_runs(subject, trial.run, run))
    steady = Variation(trial.run, 2, run)
    return Study(trial.case, replace(steady, witness=effect, causes=(effect,)) if effect.difference else steady)
