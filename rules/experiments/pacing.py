"""Running a required case within its limit: a run that cannot finish is not started, and a sample is judged instead."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from reference_impls.common.marking import Sampleable
from reference_impls.common.task import Case, Task
from rules.lab import Experiment
from rules.subject import Slow, Trial

_HOPELESS = 1.5  # times the limit: an estimate beyond this cannot be the error of timing or of extrapolation
_BEYOND_DOUBT = 4  # times the limit: beyond this, no larger sample is timed to make sure
_MEASURABLE = 1.5  # the least ratio of two times that shows growth, and not only the start-up
_STEEPEST = 2  # the power of the input's size that is assumed until the growth has been measured


@dataclass(frozen=True)
class Pacer:
    """`perform` runs an experiment within `limit` CPU seconds. `tiny` is the same program on the tiny input."""

    task: Task
    perform: Callable[[Experiment], Trial]
    tiny: Trial
    limit: float
    profiled: bool = False  # whether the smallest sample is profiled, which spares a slow program one more run

    def run(self, case: Case) -> Trial | Slow:
        """Return the case's trial, or what stands in for it. Either has timed out only if nothing finishes."""
        timed = self._timed_samples(case)
        estimate = estimate_cpu(timed, case)
        # A program can also hang on one input, so a sample that timed out condemns the case only with more evidence.
        stuck = bool(timed) and _timed_out(timed[-1]) and (len(timed) > 1 or _timed_out(self.tiny))
        whole = None
        if not stuck and (estimate is None or estimate <= _HOPELESS * self.limit):
            whole = self.perform(Experiment(case))
            if not _timed_out(whole):
                return whole
        finished = [trial for trial in self._judged_samples(case, timed) if trial.run.ok]
        stand_in = _stand_in(finished) or self.tiny
        if not stand_in.produced:
            return whole or Slow(case, timed[-1], (), None, self.limit)
        if estimate is not None and estimate < self.limit:
            estimate = None
        return Slow(case, stand_in, tuple(finished), estimate, self.limit, whole.run if whole else None)

    def _samples(self, case: Case) -> Sequence[Case]:
        return self.task.samples(case) if isinstance(self.task, Sampleable) else ()

    def _timed_samples(self, case: Case) -> list[Trial]:
        """Run larger and larger samples, until it is clear whether the whole case is worth starting."""
        if not isinstance(self.task, Sampleable) or not self.task.time_follows_size or self._fits(self.tiny, case):
            return []
        trials: list[Trial] = []
        for sample in self._samples(case):
            instruments = ("profile",) if self.profiled and not trials else ()
            trials.append(self.perform(Experiment(sample, instruments=instruments)))
            if not trials[-1].produced or self._fits(trials[-1], case):
                break
            estimate = estimate_cpu(trials, case)
            if estimate is not None and not self.limit / 2 < estimate <= _BEYOND_DOUBT * self.limit:
                break
        return trials

    def _fits(self, trial: Trial, case: Case) -> bool:
        """Whether the case would finish in time even if all of this run's time grew steeply."""
        return not _timed_out(trial) and trial.run.cpu * _ratio(case, trial.case) ** _STEEPEST <= self.limit

    def _judged_samples(self, case: Case, timed: Sequence[Trial]) -> list[Trial]:
        """Go on to the second sample, and further while the result is poor, since learning needs enough data."""
        trials = list(timed)
        for sample in self._samples(case)[len(trials) :]:
            if trials and _timed_out(trials[-1]):
                break
            poor = bool(trials) and trials[-1].verdict.quality in ("weak", "collapsed")
            if len(trials) >= 2 and not (poor and (estimate_cpu(trials, sample) or 0) <= self.limit):
                break
            trials.append(self.perform(Experiment(sample)))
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


def _stand_in(finished: Sequence[Trial]) -> Trial | None:
    """Prefer the first right sample that is fit to be judged, so that a faster machine judges the same one."""
    produced = [trial for trial in finished if trial.produced]
    right = [trial for trial in produced[1:] if trial.verdict.quality == "right"]
    return right[0] if right else next(reversed(produced), None)


def _timed_out(trial: Trial) -> bool:
    return trial.run.ending == "timed-out"


def _ratio(case: Case, other: Case) -> float:
    sizes = [max(sum(map(len, one.inputs.values())), 1) for one in (case, other)]
    return sizes[0] / sizes[1]
