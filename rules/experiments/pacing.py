"""Running a required case: one that cannot finish while we wait is not started, and a slow one gets a stand-in."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from reference_impls.common.marking import Sampleable
from reference_impls.common.task import Case, Task
from rules.lab import Experiment
from rules.subject import Slow, Timing, Trial

_BEYOND_DOUBT = 2  # times the wait: beyond this estimate, no larger sample is timed to make sure
_MEASURABLE = 1.5  # the least ratio of two times that shows growth, and not only the start-up
_STEEPEST = 2  # the power of the input's size that is assumed until the growth has been measured


@dataclass(frozen=True)
class Pacer:
    """`perform` runs an experiment within a CPU limit. `tiny` is the same program on the tiny input."""

    task: Task
    perform: Callable[[Experiment, float], Trial]
    tiny: Trial
    timing: Timing

    def run(self, case: Case) -> Trial | Slow:
        """Return the case's trial, with a stand-in if it is slow and a sample of it gives a result."""
        timed = self._timed_samples(case)
        estimate = estimate_cpu(timed, case)
        # A program can also hang on one input, so a sample that timed out condemns the case only with more evidence.
        is_stuck = bool(timed) and _timed_out(timed[-1]) and (len(timed) > 1 or _timed_out(self.tiny))
        whole = None
        if not is_stuck and (estimate is None or estimate <= self.timing.wait):
            whole = self.perform(Experiment(case), self._wait(self.timing.wait))
            if whole.run.cpu <= self.timing.limit and not _timed_out(whole):
                return whole
        if self.timing.is_cut_short and whole and _timed_out(whole):
            return Slow(case, self.tiny, (), None, whole) if self._samples(case) and self.tiny.produced else whole
        finished = [trial for trial in self._first_samples(case, timed) if trial.run.ok]
        stand_in = next((trial for trial in reversed(finished[:2]) if trial.produced), None)
        if whole and not (stand_in and (whole.produced or _timed_out(whole))):
            return whole
        stand_in = stand_in or (self.tiny if self.tiny.produced else timed[-1])
        return Slow(case, stand_in, tuple(finished), estimate, whole)

    def _wait(self, seconds: float) -> float:
        """A program that does not even finish the tiny input is not waited for beyond the limit."""
        is_hopeless = _timed_out(self.tiny) and isinstance(self.task, Sampleable)  # elsewhere that input is a real case
        return min(seconds, self.timing.limit) if is_hopeless else seconds

    def _samples(self, case: Case) -> Sequence[Case]:
        return self.task.samples(case) if isinstance(self.task, Sampleable) else ()

    def _timed_samples(self, case: Case) -> list[Trial]:
        """Run larger and larger samples, until it is clear whether the whole case is worth starting."""
        if not isinstance(self.task, Sampleable) or not self.task.time_follows_size or self._fits(self.tiny, case):
            return []
        trials: list[Trial] = []
        for sample in self._samples(case):
            trials.append(self.perform(Experiment(sample), self._wait(self.timing.wait / 2)))
            if not trials[-1].produced or self._fits(trials[-1], case):
                break
            estimate = estimate_cpu(trials, case)
            if estimate is not None and not self.timing.wait / 2 < estimate <= _BEYOND_DOUBT * self.timing.wait:
                break
        return trials

    def _fits(self, trial: Trial, case: Case) -> bool:
        """Whether the case would finish in time even if all of this run's time grew steeply."""
        return not _timed_out(trial) and trial.run.cpu * _ratio(case, trial.case) ** _STEEPEST <= self.timing.wait

    def _first_samples(self, case: Case, timed: Sequence[Trial]) -> list[Trial]:
        """Go on to the second sample, which is the first that is fit to stand in."""
        trials = list(timed)
        for sample in self._samples(case)[len(trials) : 2]:
            if not (trials and _timed_out(trials[-1])):
                trials.append(self.perform(Experiment(sample), self._wait(self.timing.wait / 2)))
        return trials


def estimate_cpu(trials: Sequence[Trial], case: Case) -> float | None:
    """Extend the last two finished samples to a case. The start-up is in both times, so the estimate errs low."""
    finished = [trial for trial in trials if trial.produced]
    if len(finished) < 2:
        return None
    small, large = finished[-2:]
    step, rest = _ratio(large.case, small.case), _ratio(case, large.case)
    if step <= 1 or large.run.cpu < _MEASURABLE * small.run.cpu or not small.run.cpu:
        return None
    by_line = large.run.cpu + (large.run.cpu - small.run.cpu) * (rest - 1) * step / (step - 1)
    exponent = min(math.log(large.run.cpu / small.run.cpu, step), _STEEPEST)
    return max(by_line, large.run.cpu * math.pow(rest, exponent))


def _timed_out(trial: Trial) -> bool:
    return trial.run.ending == "timed-out"


def _ratio(case: Case, other: Case) -> float:
    return max(case.size, 1) / max(other.size, 1)
