"""Whether a program behaves the same in today's environment, and which library changed it."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from rules.documents.dependencies import spelling
from rules.experiments.repetition import compare_runs, repetition
from rules.lab import BudgetSpent, Era, Experiment, NotChecked, Run, Upgrade
from rules.numerics.difference import Difference
from rules.numerics.intervals import CONFIRMING_LEVEL, CONFIRMING_RUNS, REFUTING_LEVEL, Interval, Sample
from rules.subject import Subject, Trial
from rules.variation import reseeded

Outcome = Literal["fails", "differs", "unclear", "within-spread", "same"]  # worst first
_SHARE = 0.25  # of the budget that is left
_MOST_UPGRADES = 3
_LIBRARY_FRAME = re.compile(r'File "[^"]*/site-packages/(\w+)')


@dataclass(frozen=True)
class Comparison:
    """One case, then and now. `interval` is the spread of scores over seeds, for a program that varies by itself."""

    then: Trial
    now: Trial
    difference: Difference
    outcome: Outcome
    interval: Interval | None = None


@dataclass(frozen=True)
class Blame:
    """With a `run`, upgrading this library alone to `version` brought the change. Without, the error points at it."""

    library: str
    version: str = ""
    run: Run | None = None


def comparisons(subject: Subject) -> list[Comparison]:
    """Worst first: the required cases that the budget pays for, or else the tiny input, which is free."""
    floor, found = subject.lab.remaining * (1 - _SHARE), []
    tiny = _compare(subject, subject.tiny, floor) if subject.tiny.produced else None
    for trial in sorted(subject.working, key=lambda trial: trial.run.cpu):
        try:
            if trial.run.cpu <= subject.lab.remaining - floor:
                found.append(_compare(subject, trial, floor))
        except BudgetSpent:
            break
        if found and found[-1].outcome == "fails":
            break
    return sorted(found or filter(None, [tiny]), key=lambda comparison: get_args(Outcome).index(comparison.outcome))


def blame(subject: Subject, drift: Comparison) -> Blame | None:
    """Upgrade one library at a time in the old environment, starting with those that the error points at."""
    then, now = subject.lab.environment("period"), subject.lab.environment("current")
    libraries = {name: package for name, package in _libraries(subject, then) if then[package] != now.get(package)}
    named = [libraries[name] for name in _named_by(subject, drift.now.run) if name in libraries]
    failure = drift.now.run.failure
    if not libraries or (failure and failure.kind in ("SyntaxError", "TabError")):
        return Blame(subject.language)
    culprits = []
    for library in list(dict.fromkeys([*named, *libraries.values()]))[:_MOST_UPGRADES]:
        try:
            upgraded = subject.lab.environment(Upgrade(library))
            moved = {name for name in then if upgraded.get(name) != then[name]}
            if library not in moved or subject.language in moved:
                continue
            if _alike(subject, run := _run(subject, drift.then, Upgrade(library)), drift):
                culprits.append((len(moved), Blame(library, upgraded[library], run)))
        except NotChecked:
            continue
    # An upgrade may drag others along, so the one that changed least has the best claim.
    return min(culprits, key=lambda pair: pair[0])[1] if culprits else next(map(Blame, named), None)


def _compare(subject: Subject, then: Trial, floor: float) -> Comparison:
    now = subject.judged(_run(subject, then, "current"))
    difference = compare_runs(subject, then.run, now.run)
    if not now.produced:
        return Comparison(then, now, difference, "unclear" if now.run.ending == "timed-out" else "fails")
    if difference < Difference.DIFFERENT:
        return Comparison(then, now, difference, "same")
    own = subject.derived(repetition)
    if own and own.difference < Difference.DIFFERENT and any(study.case == then.case for study in own.studies):
        return Comparison(then, now, difference, "differs")
    # One seed gives other draws and another hash order on another Python, which is no drift.
    sample, score = _sample(subject, then, floor), now.verdict.metrics.get(subject.task.metric)
    if sample is None or score is None:
        return Comparison(then, now, difference, "unclear")
    interval = sample.interval(CONFIRMING_LEVEL)
    if interval.holds(score):
        return Comparison(then, now, difference, "within-spread", interval)
    beyond = sample.spread and not sample.interval(REFUTING_LEVEL).holds(score)
    return Comparison(then, now, difference, "differs" if beyond else "unclear", interval)


def _sample(subject: Subject, trial: Trial, floor: float) -> Sample | None:
    if trial is subject.tiny or trial.run.cpu * (CONFIRMING_RUNS - 1) > subject.lab.remaining - floor:
        return None
    experiments = (Experiment(trial.case, conditions=reseeded(number)) for number in range(1, CONFIRMING_RUNS))
    trials = [trial, *(subject.judged(subject.lab.spend(experiment)) for experiment in experiments)]
    scores = [each.verdict.metrics.get(subject.task.metric) for each in trials]
    return None if None in scores else Sample.of([score for score in scores if score is not None])


def _run(subject: Subject, trial: Trial, era: Era) -> Run:
    experiment = Experiment(trial.case, era=era)
    return subject.lab.run(experiment) if trial is subject.tiny else subject.lab.spend(experiment, trial.run.cpu)


def _alike(subject: Subject, run: Run, drift: Comparison) -> bool:
    """Whether a run departs from the old behaviour in the way that today's does."""
    today = drift.now.run
    if drift.outcome == "fails":
        places = [each.failure and each.failure.place for each in (run, today)]
        return run.ending == today.ending and not run.ok and places[0] == places[1]
    return run.ok and compare_runs(subject, run, today) < Difference.DIFFERENT


def _libraries(subject: Subject, installed: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each library that the program imports, with the name of its package."""
    for name in sorted({*subject.project.external_imports(subject.entry), "Cython"}):
        yield from ((name, package) for package in installed if re.fullmatch(spelling(name), package))


def _named_by(subject: Subject, run: Run) -> list[str]:
    """The modules that the message names, then those in the traceback, then those used on the failing line."""
    if run.failure is None:
        return []
    names = re.findall(r"\w+", run.failure.message) + _LIBRARY_FRAME.findall(run.stderr)
    place = run.failure.place
    module = place and subject.project.module(place.path)
    if place and module and place.line and place.line <= len(module.lines):
        words = set(re.findall(r"\w+", module.lines[place.line - 1]))
        aliases = (alias for node in module.nodes(ast.Import) for alias in node.names)
        names += [alias.name.partition(".")[0] for alias in aliases if (alias.asname or alias.name) in words]
    return names
