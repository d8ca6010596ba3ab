"""Running one call again and again as its author would have, within a share of the budget."""

import math
from collections.abc import Iterator
from dataclasses import replace

from reference_impls.common.task import Case
from rules.experiments.repetition import repetition
from rules.lab import BudgetSpent, Experiment, Run
from rules.numerics.difference import Difference
from rules.subject import Subject
from rules.variation import reseeded


class Sampler:
    """Runs that were made before are free, and are given even when the share is spent."""

    def __init__(self, subject: Subject, share: float) -> None:
        self._subject = subject
        self._floor = subject.lab.remaining * (1 - share)
        self._costs = [(trial.case.inputs, trial.run.cpu) for trial in subject.working]

    @property
    def varies(self) -> bool | None:
        """Whether plain reruns were seen to give another result. None if that could not be examined."""
        known = self._subject.derived(repetition)
        return known.difference is Difference.DIFFERENT if known else None

    def affords(self, case: Case, runs: int = 1) -> bool:
        return self._estimate(case) * runs <= self._subject.lab.remaining - self._floor

    def run(self, experiment: Experiment, *, pay: bool = True) -> Run:
        """Raises `BudgetSpent` if the run is new and cannot be paid for."""
        case = experiment.case
        free = (trial.run for trial in self._subject.required if trial.run.experiment == experiment)
        if known := next(free, None):
            return known
        run = self._subject.lab.spend(experiment, self._estimate(case) if pay and self.affords(case) else math.inf)
        if run.ok and not experiment.options and all(inputs != case.inputs for inputs, _ in self._costs):
            self._costs.append((case.inputs, run.cpu))
        return run

    def reruns(self, experiment: Experiment, count: int, *, pay: bool = True) -> Iterator[Run]:
        """The experiment, then the same under other seeds. It stops early where the budget does."""
        for number in range(count):
            try:
                yield self.run(self._rerun(experiment, number), pay=pay)
            except BudgetSpent:
                return

    def missing(self, experiment: Experiment, count: int) -> int:
        """How many of the first `count` reruns have yet to be paid for."""
        return count - len(list(self.reruns(experiment, count, pay=False)))

    def _rerun(self, experiment: Experiment, number: int) -> Experiment:
        if not number:
            return experiment
        known = self._subject.derived(repetition)
        others = {source.field for source in known.sources} if known else set()
        if self._subject.language != "python":
            return replace(experiment, conditions=replace(experiment.conditions, addresses=number), repeat=number)
        addresses, clock = (number if name in others else 0 for name in ("addresses", "clock"))
        return replace(experiment, conditions=replace(reseeded(number), addresses=addresses, clock=clock))

    def _estimate(self, case: Case) -> float:
        """A run on the same data, or else on less data: most programs are quadratic in their input."""
        if known := [cpu for inputs, cpu in self._costs if inputs == case.inputs]:
            return known[0]
        linear = self._subject.estimate(case)
        return linear * max(linear / max([trial.run.cpu for trial in self._subject.working] or [math.inf]), 1)
