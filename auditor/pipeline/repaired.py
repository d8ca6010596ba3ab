"""What a program would achieve under its verified patch. It becomes a mark only if the TA grants it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from reference_impls.common.task import Files
from rules.diagnosis.diagnose import diagnose
from rules.experiments import observed
from rules.finding import Finding, Link
from rules.lab import Experiment, Lab, NotChecked, Run
from rules.observation import CASES, Observation
from rules.subject import Subject, Trial

_RUN_AGAIN = (*CASES, "probe", "batch")
_QUICK_SECONDS = 5


@dataclass(frozen=True)
class _PatchedLab:
    """Meets `Lab`, and lays one patch under every experiment."""

    lab: Lab
    patch: Files
    remaining: float = 0

    def run(self, experiment: Experiment, cpu_limit: float | None = None) -> Run:
        return self.lab.run(replace(experiment, patch=self.patch), cpu_limit)

    def run_small(self, experiment: Experiment, cpu_limit: float) -> Run:
        return self.lab.run_small(replace(experiment, patch=self.patch), cpu_limit)

    def spend(self, experiment: Experiment, estimate: float = 0, cpu_limit: float | None = None) -> Run:
        return self.lab.spend(replace(experiment, patch=self.patch), estimate, cpu_limit)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.lab, name)


def repaired(subject: Subject) -> list[Observation]:
    """Make the cases, the probes and the batch again under the patch. Call it through `subject.derived`."""
    before = subject.observations
    fails_a_case = any(one.failed and one.kind in CASES for one in before.values())
    # Any patch can move a level, and the report forecasts the mark. That alone is worth only quick runs.
    is_quick = sum(trial.run.cpu for trial in subject.required) <= _QUICK_SECONDS
    if subject.slow or not (fails_a_case or (is_quick and any(one.level is not None for one in before.values()))):
        return []
    patch = subject.derived(diagnose).patch
    if not patch:
        return []
    lab = _PatchedLab(subject.lab, patch)

    def again(trial: Trial) -> Trial:
        run = lab.run(Experiment(trial.case), subject.marking.case_cpu)
        return Trial(run, subject.task.judge(trial.case, run.outputs))

    required = tuple(map(again, subject.required))
    mended = replace(subject, lab=lab, required=required, tiny=again(subject.tiny), _derived={})
    after = [*observed.required_cases(mended), *observed.unseen_cases(mended), *observed.small_inputs(mended)]
    after = [_told_as(one, before.get(one.id)) for one in after]
    cured = {one.id for one in after if one.id in before and before[one.id].failed and not one.failed}
    return [*after, *(one for one in before.values() if _stays(one, cured))]


def cured_links(subject: Subject) -> Iterator[Link]:
    """A diagnosis sees neither secret nor optional cases, so what its patch cures there is linked here."""
    passing = {one.id for one in subject.derived(repaired) if one.verdict == "passed"}
    secret = subject.found("hidden-failure", "unseen-failure")
    optional = (each for each in subject.found("wrong-result", "run-failure") if each.proposed and not each.cause)
    cured = [each for each in secret if passing and set(each.observed) <= passing]
    for finding in (*cured, *(each for each in optional if _passes_patched(subject, each))):
        yield from (Link(finding.id, cause.id) for cause in subject.derived(diagnose).causes[:1])


def _passes_patched(subject: Subject, finding: Finding) -> bool:
    """Run a finding's cases again under the patch, if the budget allows it."""
    patch = subject.derived(diagnose).patch
    runs = [run for each in finding.evidence if (run := subject.lab.recall(each.run))] if patch else []
    try:
        again = (subject.lab.spend(Experiment(run.experiment.case, patch=patch), run.cpu) for run in runs)
        return bool(runs) and all(subject.judged(run).is_right for run in again)
    except NotChecked:
        return False


def _told_as(one: Observation, before: Observation | None) -> Observation:
    return replace(one, finding=before.finding, rule=before.rule) if before and one.failed else one


def _stays(one: Observation, cured: set[str]) -> bool:
    """Say whether an observation that is not made again still holds. A static finding goes with what it caused."""
    if one.kind in (*_RUN_AGAIN, "time") or one.rule == "no-algorithm":
        return False
    return cured.isdisjoint(one.shown_by)
