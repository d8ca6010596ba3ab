"""Watches one small run, and holds its intermediate values to the contracts: the task's, and those of every task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reference_impls.common.abilities import Contracted, Fallible, Variant
from reference_impls.common.history import Breach, Step
from reference_impls.common.task import Case, Files
from rules.experiments.contrast import misused_argument
from rules.experiments.history import watch
from rules.experiments.lost_rows import ignored_rows, lost_row
from rules.experiments.methods import broken_method
from rules.lab import Experiment
from rules.subject import Subject, Trial

Line = tuple[str, int]
_MOST_CURED = 2


@dataclass(frozen=True)
class Departure:
    """A `Breach` without the history behind it. Lines are those of the files as the run had them."""

    contract: str
    path: str
    line: int | None  # None where only the function is known
    function: str  # empty outside any function
    start: int  # the function's first line
    mistake: str
    observed: str
    remedy: str
    also: tuple[Line, ...]
    is_endless: bool


def departures(subject: Subject, trial: Trial, variant: Variant | None = None) -> Sequence[Departure]:
    """Return one departure for each contract that a run breaks. `variant` is the one that the program follows."""
    known, key = subject.derived(_remembered), (trial.run.key, variant and variant.id)
    if key not in known:
        first: dict[str, Departure] = {}
        for each in map(_departure, _breaches(subject, trial, variant)):
            if each.line or each.function:
                first.setdefault(each.contract, each)
        known[key] = list(first.values())
    return known[key]


def suspect_lines(subject: Subject, trial: Trial) -> list[Line]:
    """Return the lines at which a failing run first goes wrong, for a search to try first."""
    return [line for each in departures(subject, trial) if each.line for line in ((each.path, each.line), *each.also)]


def objection(subject: Subject, patch: Files, cured: Sequence[Trial]) -> str:
    """Say in Korean what contract or method check a patch breaks, or return "" if it keeps them all.

    `cured` are failing runs of the unpatched program, on small inputs that pass under the patch. If these broke
    contracts, it must mend one. On the task's own inputs, none may be broken that the program kept before.
    """
    task = subject.task
    if subject.language != "python":
        return ""
    if isinstance(task, Contracted):
        for before in sorted(cured, key=lambda trial: trial.case.size)[:_MOST_CURED]:
            broken = {each.contract for each in departures(subject, before)}
            left = departures(subject, _run(subject, before.case, patch)) if broken else ()
            if left and broken <= {each.contract for each in left}:
                return f"패치를 적용하면 증상만 가려질 뿐, 여전히 {left[0].mistake}"
        for case in task.contract_cases():
            after = _run(subject, case, patch)
            if now := departures(subject, after):
                before = _run(subject, case, {})
                broken = {each.contract for each in departures(subject, before)}
                # A crash hides whatever lies behind it.
                if before.run.ok and (new := next((each for each in now if each.contract not in broken), None)):
                    return f"패치를 적용하면 {new.mistake}"
    return broken_method(subject, patch)


def _run(subject: Subject, case: Case, patch: Files) -> Trial:
    experiment = Experiment(case, patch=patch, instruments=("no_plots",))
    return subject.judged(subject.lab.run_small(experiment, subject.small_limit))


def _remembered(subject: Subject) -> dict[object, Sequence[Departure]]:
    return {}


def _breaches(subject: Subject, trial: Trial, variant: Variant | None) -> Iterator[Breach]:
    task, run = subject.task, trial.run
    rows = list(ignored_rows(subject, trial))
    is_worth_watching = isinstance(task, (Contracted, Fallible)) or rows
    seen = watch(subject, run.experiment) if is_worth_watching and run.ending in ("ok", "crashed") else None
    # A run that the watch itself changed shows nothing.
    if seen is None or seen[0].failure_mode != trial.failure_mode:
        return
    watched, history = seen
    outputs = watched.run.outputs if run.ok else {}
    found = list(task.breaches(trial.case, outputs, history)) if isinstance(task, Contracted) else []
    if lost := next(filter(None, (lost_row(row, history) for row in rows)), None):
        found = [lost]  # every later value is off for want of that row
    if not found and not trial.is_sound:
        found += filter(None, [misused_argument(subject, trial, history, variant)])
    yield from found


def _departure(breach: Breach) -> Departure:
    at = breach.at
    activation, line = (at.activation, at.line) if isinstance(at, Step) else (at, None)
    function = "" if activation.function == "<module>" else activation.function
    texts, also = (breach.mistake, breach.observed, breach.remedy), tuple(step.place for step in breach.also)
    return Departure(breach.contract, activation.path, line, function, activation.line, *texts, also, breach.is_endless)
