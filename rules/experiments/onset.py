"""The commit since which an output varies, found by running earlier commits under the conditions that show it."""

from dataclasses import replace

from reference_impls.common.text import quote
from rules.experiments.repetition import compare_runs
from rules.finding import Finding
from rules.history import Commit
from rules.lab import BudgetSpent, Experiment, Run, if_possible
from rules.numerics.bisection import bisect
from rules.subject import Subject
from rules.variation import CONTROL, Effect, varied

_SHARE = 0.25  # of the budget that is left
_TRIES = 3  # a commit counts as steady only after this many changes of the conditions


def dated(subject: Subject, finding: Finding, effect: Effect[Run]) -> Finding:
    """The finding with its commit, or as it was if history and budget cannot single one out."""
    commits = subject.history.touching(subject.sources) if subject.history.complete else []
    search = _Search(subject, effect)
    try:
        # The audited files may be newer than the last commit.
        if not commits or not search.varies(commits[-1]):
            return finding
        boundary = bisect(commits, search.varies)
    except BudgetSpent:
        return finding
    if boundary.untested:
        return finding
    if boundary.last_good is None:
        return replace(finding, commit=boundary.first_bad.id)
    before = f"바로 앞의 {quote(boundary.last_good.id[:7])} 커밋에서는 같은 조건을 바꿔도 출력이 그대로였다."
    steady = search.steady[boundary.last_good.id].evidence("앞 커밋에서 조건을 바꾼 실행")
    return replace(
        finding, commit=boundary.first_bad.id, detail=f"{finding.detail} {before}", evidence=(*finding.evidence, steady)
    )


class _Search:
    def __init__(self, subject: Subject, effect: Effect[Run]) -> None:
        self._subject, self._effect = subject, effect
        self._floor = subject.lab.remaining * (1 - _SHARE)
        self.steady: dict[str, Run] = {}

    def varies(self, commit: Commit) -> bool | None:
        experiment = Experiment(self._effect.result.experiment.case, commit=commit.id, conditions=CONTROL)
        others = [self._effect.conditions, *(varied(self._effect.sources, n) for n in range(1, _TRIES + 1))]
        control = self._run(experiment)
        if control is None or not control.ok or not any(control.outputs.values()):
            return None
        for conditions in list(dict.fromkeys(others))[:_TRIES]:
            run = self._run(replace(experiment, conditions=conditions))
            if run is None:
                return None
            if compare_runs(self._subject, control, run):
                return True
            self.steady[commit.id] = run
        return False

    def _run(self, experiment: Experiment) -> Run | None:
        lab, estimate = self._subject.lab, self._effect.result.cpu
        if lab.remaining - estimate < self._floor:
            raise BudgetSpent("이력을 살필 예산이 모자랐다.")
        run = if_possible(lambda: lab.spend(experiment, estimate))
        return run if run and run.ending != "timed-out" else None
