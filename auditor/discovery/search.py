"""The search for a call and an environment in which a program works, so that a failure that remains is its own.

A change that only hands the program what it asks for is kept as far as it helps. One that changes the question, such
as another unit or another dialect, is kept only if it makes the result right: it must never merely hide a crash.

A trial that is not adopted leaves no trace. So where the checker cannot judge a trial's output, the trial is dropped,
unless the program's own failure asked for that very change: then the result is unknown, and the mark is held.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain

from auditor.course.checker import CheckerFailed
from auditor.course.model import Assignment
from auditor.discovery.adaptation import Adapter, is_speculative, missing_package, missing_path
from auditor.lab.call import Call
from auditor.lab.harness import with_harness
from auditor.lab.program_lab import Program
from auditor.lab.workshop import Workshop
from auditor.runtimes import eras
from auditor.runtimes.languages import sources_of
from auditor.runtimes.needs import needs_of
from auditor.runtimes.python import PythonRuntime
from auditor.runtimes.resolver import not_installed
from auditor.runtimes.runtime import Runtime
from reference_impls.common.text import quote
from rules.experiments.staff_code import noted
from rules.lab import NotChecked
from rules.source.project import Project
from rules.subject import Trial

_MOST_CALLS = 14
_NEARLY_RIGHT = 0.1  # the distance from the reference's output
_RANKS = {"missing": 0, "wrong": 2, "collapsed": 3, "weak": 3, "right": 3, "undecided": 3}
BEST = 3
# What Python 3 says to a Python 2 program.
_OTHER_DIALECT = re.compile(
    r"no attribute '(has_key|iter(items|keys|values)|maxint|izip|imap)'"
    r"|'(dict_(keys|values|items)|map|filter|zip|range)'|name '(reduce|long|cmp|file|reload)' is not defined"
    r"|'cmp' is an invalid keyword"
)
# What a program meets when it calls something that its Python or its libraries have since removed.
_REMOVED = re.compile(
    r"module '[\w.]+' has no attribute|cannot import name|No module named '(imp|distutils)"
    r"|'(DataFrame|Series|\w*Index|numpy\.\w+)' object has no attribute|was removed in|Population must be a sequence"
)
_TOO_NEW = re.compile(r"SyntaxError|'type' object is not subscriptable|unexpected keyword|invalid keyword|for \|")

Attempt = tuple[Program, Trial]


def merit(trial: Trial) -> int:
    """Order runs by how far the program got."""
    return _RANKS[trial.verdict.quality] if trial.run.ok else 0


def falls_short(trial: Trial) -> bool:
    """Tell whether another way of running might do better. One that timed out is not tried again."""
    return merit(trial) < BEST and trial.run.ending != "timed-out"


def origin_of(workshop: Workshop, assignment: Assignment, entry: str) -> tuple[Project, str, date | None]:
    """Return what a runtime is chosen by: a tree, the file that starts in it, and the day of its last commit."""
    commits = workshop.history.touching(sources_of(workshop.project, entry))
    written = max((date.fromisoformat(commit.date[:10]) for commit in commits), default=None)
    return *with_harness(workshop.project, assignment, entry), written


@dataclass(frozen=True)
class Search:
    """`attempt` runs a program on the one case that is being searched on."""

    workshop: Workshop
    adapter: Adapter
    attempt: Callable[[Program], Trial]

    def best(self, program: Program, keep_arguments: bool) -> Attempt:
        """Try other calls, then other environments, then the other dialect of Python."""
        best = self._best_call(program, keep_arguments)
        if next(noted([best[1].run], "opened", program.entry), None):
            return best  # an older Python would merely not notice
        # One function that crashes says nothing of the file's age, unless it misses what a library has removed.
        is_telling = not program.assignment.functions or _says(best[1], _REMOVED)
        if best[1].run.ending in ("crashed", "build-failed") and is_telling:
            best = self._in_another_time(best) or best
        if falls_short(best[1]):
            best = self._in_other_dialect(best) or best
        return best

    def _in_another_time(self, failed: Attempt) -> Attempt | None:
        """A commit's date may not be the code's."""
        program, trial = failed
        runtimes = self.workshop.runtimes.candidates(*origin_of(self.workshop, program.assignment, program.entry))
        for runtime in chain(runtimes, self._older_runtimes(program, trial)):
            if runtime.environment.fingerprint != program.runtime.environment.fingerprint:
                other = self._best_call(replace(program, runtime=runtime), keep_arguments=True)
                if other[1].produced or _got_past(_REMOVED, trial, other[1]):
                    return other
        return None

    def _older_runtimes(self, program: Program, trial: Trial) -> Iterator[Runtime]:
        if _says(trial, _REMOVED):
            with suppress(NotChecked):  # `require_faithful` says so, if it still matters
                yield from _exact_runtimes(self.workshop, program)

    def _in_other_dialect(self, failed: Attempt) -> Attempt | None:
        program, trial = failed
        # In a course of today, a program that is right only under Python 2's `input` or division has a fault.
        if program.assignment.declared and not _says(trial, _OTHER_DIALECT):
            return None
        origin = origin_of(self.workshop, program.assignment, program.entry)
        try:
            runtime = self.workshop.runtimes.other_dialect(*origin, program.runtime)
        except NotChecked:
            if _says(trial, _OTHER_DIALECT):
                raise
            return None
        if runtime is None:
            return None
        other = self._best_call(replace(program, runtime=runtime), keep_arguments=True)
        return other if merit(other[1]) == BEST or _got_past(_OTHER_DIALECT, trial, other[1]) else None

    def _best_call(self, program: Program, keep_arguments: bool) -> Attempt:
        adapter, first = self.adapter, self.attempt(program)
        if first.run.ending == "build-failed":
            return program, first
        tried = {program.call: first}
        guesses = adapter.guesses(program.call, first)
        if keep_arguments:
            guesses = (call for call in guesses if (call.args, call.stdin) == (program.call.args, program.call.stdin))
        pending: Iterator[Call] = chain(adapter.mended(program.call, first), guesses)
        unjudged: set[Call] = set()
        mended = program.call  # as far as supplying what was missing gets, which is where the program's own fault is
        while max(map(merit, tried.values())) < BEST and len(tried) < _MOST_CALLS:
            call = next((call for call in pending if call not in tried and call not in unjudged), None)
            if call is None:
                break
            supplies = call in adapter.mended(mended, tried[mended]) and not is_speculative(call, mended, first.case)
            try:
                trial = tried[call] = self.attempt(replace(program, call=call))
            except CheckerFailed:
                if supplies and not tried[mended].produced:
                    raise
                unjudged.add(call)
                continue
            if supplies and trial.run.stderr != tried[mended].run.stderr:
                mended = call
                if call.relocations and merit(trial) < BEST and not keep_arguments:
                    pending = chain(adapter.guesses(call, trial), pending)
            pending = chain(adapter.mended(call, trial), pending)
            if trial.run.ending == "timed-out" and not call.unix_newlines:
                break
        allowed = [
            call
            for call, trial in tried.items()
            if not is_speculative(call, program.call, trial.case) or _justified(program, trial, tried[mended])
        ]
        call = max(allowed, key=lambda call: (merit(tried[call]), call == mended))
        return replace(program, call=call), tried[call]


def require_faithful(workshop: Workshop, program: Program, trials: Sequence[Trial]) -> None:
    """Raise `NotChecked` if the program failed in an environment that only stands in for its own."""
    runtime = program.runtime
    failed = list(filter(falls_short, trials))
    if not failed or not isinstance(runtime, PythonRuntime):
        return
    unlisted = needs_of(*with_harness(workshop.project, program.assignment, program.entry)).unlisted
    if lacked := [name for name in unlisted if any(missing_package(trial) == name for trial in failed)]:
        raise not_installed(lacked)
    if runtime.stand_in and runtime.environment.packages:
        raise NotChecked(
            f"작성 당시의 환경을 만들지 못해 Python {runtime.environment.version} 환경에서 대신 실행했는데 "
            "필수 케이스를 통과하지 못했다. 환경의 차이 때문일 수 있어 채점하지 않았다.",
            f"{runtime.stand_in} 환경을 갖춘 뒤 다시 감사하거나, 조교가 직접 확인하고 점수를 정한다.",
        )
    for trial in failed:
        if trial.run.failure and _says(trial, _REMOVED):
            try:
                list(_exact_runtimes(workshop, program))
            except NotChecked as lacking:
                raise NotChecked(
                    f"예전 버전에는 있던 기능 때문일 수 있는 오류({quote(trial.run.failure.message)})로 끝났는데, "
                    f"예전 환경에서 확인하지 못했다. {lacking.reason}",
                    lacking.remedy,
                ) from lacking


def _exact_runtimes(workshop: Workshop, program: Program) -> Iterator[Runtime]:
    """Yield the very Python of the commit's day and that of long ago, fetching them if need be."""
    project, start, written = origin_of(workshop, program.assignment, program.entry)
    for day in filter(None, (written, eras.LANDMARKS[-1])):
        yield workshop.runtimes.exactly_of(project, start, day)


def _justified(program: Program, speculative: Trial, plain: Trial) -> bool:
    """Tell whether a guess made the result right, or nearly right where it hides no crash."""
    if merit(speculative) == BEST:
        return True
    if not speculative.produced or not (plain.run.ok or missing_path(plain)):
        return False
    case, task = speculative.case, program.task
    return task.distance(case, speculative.run.outputs, task.solve(case)) <= _NEARLY_RIGHT


def _says(trial: Trial, symptom: re.Pattern[str]) -> bool:
    return bool(not trial.run.ok and trial.run.failure and symptom.search(trial.run.failure.message))


def _got_past(symptom: re.Pattern[str], first: Trial, older: Trial) -> bool:
    """Tell whether an older environment cured the symptom, so that whatever is wrong there is the program's own."""
    failure = older.run.failure
    too_old = failure and _TOO_NEW.search(f"{failure.kind}: {failure.message}")
    return _says(first, symptom) and not _says(older, symptom) and not too_old
