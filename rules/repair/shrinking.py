"""The smallest input that fails in the same way."""

from collections.abc import Callable

from reference_impls.common.abilities import Generative
from rules.repair.edits import Chain
from rules.repair.runner import Example, Runner

_MOST_RUNS, _LEAST_RUNS = 50, 8
_MOST_WORK = 120


def shrunk(
    runner: Runner,
    example: Example,
    chain: Chain = (),
    also: Callable[[Example], bool] = lambda example: True,
    most_runs: int = _MOST_RUNS,
) -> Example:
    """Take the task's simpler inputs for as long as one fails alike under `chain`, and passes the test `also`."""
    task, trial = runner.subject.task, runner.trial(example, chain)
    # A score says little on less data, and each run that hangs takes its whole limit.
    is_score = trial.produced and trial.verdict.quality != "wrong"
    if not isinstance(task, Generative) or is_score or trial.run.ending == "timed-out":
        return example
    wanted, runs, started, skipped = set(trial.failure_mode), 0, runner.work, 0
    while True:
        for index, case in enumerate(task.smaller(example.case)):
            if index < skipped:
                continue
            runs += 1
            if not runner.has_time or runs > most_runs or (runs > _LEAST_RUNS and runner.work - started > _MOST_WORK):
                return example
            smaller = Example(case, "shrunk")
            other = runner.trial(smaller, chain, short_limit=True)
            if not runner.is_right(smaller, other) and set(other.failure_mode) <= wanted and also(smaller):
                # The reductions that have just failed would mostly fail again.
                example, skipped = smaller, index * 2 // 3
                break
        else:
            if not skipped:
                return example
            skipped = 0
