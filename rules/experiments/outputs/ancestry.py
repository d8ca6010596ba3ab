"""Finding the earlier code that produced a committed output."""

from dataclasses import dataclass, replace

from rules.experiments.outputs.comparison import Comparison, gap
from rules.experiments.sampling import Sampler
from rules.history import Commit
from rules.lab import BudgetSpent, Experiment, Run, if_possible
from rules.numerics.bisection import bisect
from rules.subject import Subject

_MOST_COMMITS = 6


@dataclass(frozen=True)
class Ancestor:
    """`producer` gives the file. `successor` is the commit after which the code no longer does, where that is known."""

    producer: Commit
    run: Run
    successor: Commit | None = None


def ancestor(subject: Subject, sampler: Sampler, comparison: Comparison, experiment: Experiment) -> Ancestor | None:
    """Start with the code as it was when the file was last committed, and go back; then try the later versions."""
    history, output = subject.history, comparison.output
    code = list(history.touching(subject.sources))
    saved = history.touching(output.paths.values())
    if len(code) < 2 or not saved:
        return None
    timeline = [commit.id for commit in history.touching([*subject.sources, *output.paths.values()])]
    before = set(timeline[: timeline.index(saved[-1].id) + 1])
    order = [c for c in reversed(code[:-1]) if c.id in before] + [c for c in code[:-1] if c.id not in before]
    runs: dict[Commit, Run] = {}

    def differs(commit: Commit) -> bool | None:
        run = if_possible(lambda: sampler.run(replace(experiment, commit=commit.id)))
        if run is None or (distance := gap(subject.task, run, output.files)) is None:
            return None
        runs[commit] = run
        return distance > comparison.tolerance

    producer = next((commit for commit in order[:_MOST_COMMITS] if differs(commit) is False), None)
    if producer is None:
        return None
    try:
        boundary = bisect(code[code.index(producer) :], differs)
    except BudgetSpent:
        return Ancestor(producer, runs[producer])
    return Ancestor(producer, runs[producer], None if boundary.untested else boundary.first_bad)
