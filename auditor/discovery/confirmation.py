"""Settling on a program, an environment and a call, by running them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain

from auditor.course.model import Assignment
from auditor.discovery.adaptation import Adapter
from auditor.lab.call import Call
from auditor.lab.program_lab import Program, ProgramLab, signature
from auditor.lab.workshop import Workshop
from auditor.runtimes.languages import sources_of
from auditor.runtimes.runtime import Runtime
from reference_impls.common.lines import NOTHING_WRITTEN
from reference_impls.common.task import Case, Task
from reference_impls.common.text import quote
from rules.lab import Experiment, NotChecked
from rules.subject import Trial

_MOST_CALLS = 14
_TINY_PATIENCE = 2  # times the probe limit
_RANKS = {"missing": 0, "wrong": 2, "collapsed": 3, "weak": 3, "right": 3}
_BEST = 3


@dataclass(frozen=True)
class Confirmed:
    program: Program
    tiny: Trial
    required: tuple[Trial, ...] = ()


def merit(trial: Trial) -> int:
    """Orders runs by how far the program got."""
    return _RANKS[trial.verdict.quality] if trial.run.ok else 0


@dataclass(frozen=True)
class Confirmer:
    workshop: Workshop
    assignment: Assignment
    task: Task
    course_files: frozenset[str]

    def solves_tiny(self, entry: str) -> bool:
        """Whether a file solves the tiny input at the first try."""
        try:
            return merit(self._trial(self._program(entry), self.task.tiny(), self._tiny_limit)) == _BEST
        except NotChecked:
            return False

    def on_tiny(self, entry: str, call: Call | None = None) -> Confirmed:
        """The best way to run one candidate on the tiny input. A call that the TA gave is not searched further."""
        program = self._program(entry, call)
        return Confirmed(*self._improve(program, self.task.tiny(), self._tiny_limit, keep_arguments=call is not None))

    def on_required(self, confirmed: Confirmed, cases: Sequence[Case]) -> Confirmed:
        """Run the required cases. One that fails gets its own search, which is kept if the cases fare better."""
        limit, program = self.workshop.limits.case_cpu, confirmed.program
        trials = [self._trial(program, case, limit) for case in cases]
        failed = [trial for trial in trials if merit(trial) < _BEST and trial.run.ending != "timed-out"]
        if failed:
            working = any(trial.produced for trial in (confirmed.tiny, *trials))
            # Other arguments did not cure this very crash on the tiny input, and here each try could take minutes.
            known = bool(failed[0].run.failure) and signature(failed[0].run) == signature(confirmed.tiny.run)
            other, _ = self._improve(program, failed[0].case, limit, keep_arguments=working or known)
            retried = [self._trial(other, case, limit) for case in cases]
            if sum(map(merit, retried)) > sum(map(merit, trials)):
                program, trials = other, retried
        for trial in trials:
            if not trial.run.ok and (answers := self._adapter(program.entry).needs_answers(trial)):
                raise NotChecked(
                    f"결과를 쓰기 전에 정답 파일({quote(answers)})을 여는데, 샌드박스에는 정답을 넣지 않는다.",
                    "정답을 읽는 부분이 결과에 영향을 주는지 조교가 확인하고 점수를 정한다.",
                )
        tiny = self._trial(program, self.task.tiny(), self._tiny_limit)
        return Confirmed(program, tiny, tuple(trials))

    def _improve(self, program: Program, case: Case, limit: float, keep_arguments: bool) -> tuple[Program, Trial]:
        """Try other calls, and after a crash other environments, since a commit's date may not be the code's."""
        best = self._search(program, case, limit, keep_arguments)
        if best[1].run.ending not in ("crashed", "build-failed"):
            return best
        try:
            for runtime in self._runtimes(program.entry):
                if runtime.environment != program.runtime.environment:
                    other = self._search(replace(best[0], runtime=runtime), case, limit, keep_arguments=True)
                    if other[1].produced:
                        return other
        except NotChecked:
            pass
        return best

    def _search(self, program: Program, case: Case, limit: float, keep_arguments: bool) -> tuple[Program, Trial]:
        adapter = self._adapter(program.entry)
        first = self._trial(program, case, limit)
        tried = {program.call: first}
        guesses = adapter.guesses(program.call, first)
        guesses = (
            c for c in guesses if not keep_arguments or (c.args, c.stdin) == (program.call.args, program.call.stdin)
        )
        pending: Iterator[Call] = chain(adapter.mended(program.call, first), guesses)
        mended = program.call  # as far as supplying what was missing gets, which is where the program's own fault is
        while (
            max(map(merit, tried.values())) < _BEST and len(tried) < _MOST_CALLS and first.run.ending != "build-failed"
        ):
            call = next((call for call in pending if call not in tried), None)
            if call is None:
                break
            trial = tried[call] = self._trial(replace(program, call=call), case, limit)
            if call in adapter.mended(mended, tried[mended]) and trial.run.stderr != tried[mended].run.stderr:
                mended = call
            pending = chain(adapter.mended(call, trial), pending)
            if trial.run.ending == "timed-out" and not call.unix_newlines:
                break
        call = max(tried, key=lambda call: (merit(tried[call]), call == mended))
        return replace(program, call=call), tried[call]

    @property
    def _tiny_limit(self) -> float:
        return self.workshop.limits.probe_cpu * _TINY_PATIENCE

    def _program(self, entry: str, call: Call | None = None) -> Program:
        runtime = next(self._runtimes(entry))
        return Program(self.assignment, self.task, entry, runtime, call or self._adapter(entry).first())

    def _trial(self, program: Program, case: Case, limit: float) -> Trial:
        run = ProgramLab(self.workshop, program).run(Experiment(case), limit)
        verdict = self.task.judge(case, run.outputs)
        # What is printed stands for the result only if some of it reads as one.
        chatter = program.call.from_stdout and verdict.quality == "wrong" and not verdict.metrics.get(self.task.metric)
        return Trial(run, NOTHING_WRITTEN if chatter else verdict)

    def _adapter(self, entry: str) -> Adapter:
        return Adapter(self.workshop.project, entry, self.task.parameters, self.course_files)

    def _runtimes(self, entry: str) -> Iterator[Runtime]:
        project = self.workshop.project
        commits = self.workshop.history.touching(sources_of(project, entry))
        written = max((date.fromisoformat(commit.date[:10]) for commit in commits), default=None)
        return iter(self.workshop.runtimes.candidates(project, entry, written))
