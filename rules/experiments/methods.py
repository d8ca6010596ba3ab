"""What runs show of the program's method: its formulas, the method that the task identifies, and what a patch spoils.

A formula is recognised from the numbers that a function returns in one run.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

from reference_impls.common.abilities import Call, Formula, Identifiable, Identity, Specimen, Watchable
from reference_impls.common.task import Case, Files
from rules.documents.document import Document, Line
from rules.documents.library import library
from rules.experiments.counting import stops_pruning
from rules.lab import Experiment, Lab, Run
from rules.subject import Subject


@dataclass(frozen=True)
class Recognised:
    """A function of the program, and what it computes."""

    path: str
    name: str
    formula: Formula
    run: Run


def recognised_formulas(subject: Subject) -> Sequence[Recognised]:
    """Return the functions that the task recognises. Call it through `subject.derived`."""
    task = subject.task
    if not isinstance(task, Watchable) or subject.language != "python" or not subject.tiny.produced:
        return []
    run = subject.lab.run(Experiment(task.watch_case(), instruments=("values",)), 3 * subject.small_limit)
    found = []
    for function in run.readings.get("values", ()):
        calls = [Call(tuple(c["arguments"]), c["value"], c["line"], c["variables"]) for c in function["calls"]]
        if formula := task.recognise(function["name"], calls):
            found.append(Recognised(function["path"], function["name"], formula, run))
    return found


_IN_USE = re.compile(
    r"사용|이용|채택|적용|활용|구현|기준으로|\b(use[sd]?|using|based on|adopt\w*|implement\w*|chose)\b", re.I
)
# A line that denies, compares, offers a choice or speaks of a plan makes no claim about the program as it runs.
_NO_CLAIM = re.compile(
    r"않|없|못|대신|보다|비교|수 있|려고|려 했|예정|면 |옵션|또는|혹은|"
    r"\b(not|no|never|instead|than|compar\w*|can|could|would|may|if|option\w*|or|tried|also|todo|future)\b|n't",
    re.I,
)


def identification(subject: Subject, in_full: Case | None = None) -> Identity | None:
    """Return the program's method, where the task can tell it. Call it through `subject.derived`."""
    task = subject.task
    if not isinstance(task, Identifiable) or not subject.tiny.produced:
        return None
    # Stored answers, a stub or a library's work is no method of the program's.
    if any(finding.voids for finding in subject.findings.values()):
        return None

    def run(case: Case) -> Files | None:
        perform = subject.lab.run if case == in_full else subject.lab.run_small
        ran = perform(Experiment(case), subject.small_limit)
        return ran.outputs if ran.ok else None

    formulas = [each.formula for each in subject.derived(recognised_formulas)]
    quantities = frozenset(formula.quantity for formula in formulas if not formula.error)
    # With a wrong formula, agreeing with some method on a few inputs is luck.
    if wrong := [formula.quantity for formula in formulas if formula.error and formula.error.serious]:
        return Identity(f"{', '.join(dict.fromkeys(wrong))} 계산이 정의와 다른 구현")
    return task.identify(Specimen(run, [(trial.case, trial.run.outputs) for trial in subject.working], quantities))


def mentions(subject: Subject, pattern: str) -> Iterator[tuple[Document, Line]]:
    """Yield the lines of the student's reports on this program in which a pattern occurs."""
    for document in library(subject.project).about(subject.entry):
        for line in document.lines:
            if re.search(pattern, line.text, re.I):
                yield document, line


def claims(subject: Subject, pattern: str) -> list[tuple[Document, Line]]:
    """Return the lines of prose which say plainly that the program uses what the pattern names."""
    return [
        (document, line)
        for document, line in mentions(subject, pattern)
        if line.style == "prose" and _IN_USE.search(line.text) and not _NO_CLAIM.search(line.text)
    ]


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
