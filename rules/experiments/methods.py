"""Whether a patch spoils what the first pass saw of the method: a formula, the split or the pruning."""

from dataclasses import dataclass, replace
from typing import cast

from reference_impls.common.task import Files
from rules.experiments.counting import stops_pruning
from rules.experiments.formulas import recognised_formulas
from rules.experiments.identification import identification
from rules.lab import Experiment, Lab, Run
from rules.subject import Subject


@dataclass(frozen=True)
class _PatchedLab:
    """Makes the runs that the method checks ask for, warm and under a patch."""

    subject: Subject
    patch: Files

    def run(self, experiment: Experiment, cpu_limit: float | None = None) -> Run:
        limit = cpu_limit or 3 * self.subject.small_limit
        return self.subject.lab.run_small(replace(experiment, patch=self.patch), limit)

    run_small = run


def broken_method(subject: Subject, patch: Files) -> str:
    """Say in Korean which method check the patched program fails and the program itself did not, or return ""."""
    if not subject.tiny.produced:
        return ""  # nothing was seen of the method, so a fault in it may be the student's own
    lab = _PatchedLab(subject, patch)
    patched = replace(subject, lab=cast("Lab", lab), _derived={})
    before, after = (each.derived(recognised_formulas) for each in (subject, patched))
    right = {(each.path, each.name) for each in before if not each.formula.error}
    for each in after:
        if each.formula.error and each.formula.error.serious and (each.path, each.name) in right:
            return f"패치를 적용하면 {each.formula.quantity} 계산이 정의와 달라진다."
    if stops_pruning(subject, patched):
        return "패치를 적용하면 가지치기가 꺼져서, 버릴 수 있는 후보를 모두 센다."
    was = subject.derived(identification)
    if was and was.traits and (now := patched.derived(identification)):
        known = {each.probe.case.id for each in was.shortcomings}
        for new in (each.probe for each in now.shortcomings if each.probe.asked and each.probe.case.id not in known):
            return f"패치를 적용하면 {new.title}."
    return ""
