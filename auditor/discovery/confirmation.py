"""Settling on a program, an environment and a call, by running them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from auditor.course.checker import CheckerFailed
from auditor.course.model import Assignment
from auditor.discovery.adaptation import Adapter
from auditor.discovery.search import BEST, Search, falls_short, merit, origin_of
from auditor.lab.call import Call
from auditor.lab.function_lab import lab_for
from auditor.lab.program_lab import Program, signature
from auditor.lab.prompts import Prompts
from auditor.lab.workshop import Workshop
from reference_impls.common.lines import NOTHING_WRITTEN
from reference_impls.common.marking import Sampleable
from reference_impls.common.task import Case, Task
from reference_impls.common.text import quote
from rules.experiments.pacing import Pacer
from rules.lab import Experiment, NotChecked
from rules.subject import Slow, Timing, Trial

_TINY_PATIENCE = 2  # times the probe limit
_RETRY_PATIENCE, _RETRY_GRACE = 5, 5.0  # another way of running may take so many times as long, and seconds more


@dataclass(frozen=True)
class Confirmed:
    program: Program
    tiny: Trial
    required: tuple[Trial, ...] = ()
    slow: tuple[Slow, ...] = ()  # the required cases for which `required` holds a stand-in


@dataclass(frozen=True)
class Confirmer:
    workshop: Workshop
    assignment: Assignment
    task: Task
    course_files: frozenset[str]
    timing: Timing

    def solves_tiny(self, entry: str) -> bool:
        """Whether a file solves the tiny input at the first try."""
        try:
            return merit(self._trial(self._program(entry), self.task.tiny(), self._tiny_limit)) == BEST
        except NotChecked:
            return False

    def on_tiny(self, entry: str, call: Call | None = None) -> Confirmed:
        """The best way to run one candidate on the tiny input. A call that the TA gave is not searched further."""
        program = self._program(entry, call)
        return Confirmed(*self._improve(program, self.task.tiny(), self._tiny_limit, keep_arguments=call is not None))

    def on_required(self, confirmed: Confirmed, cases: Sequence[Case]) -> Confirmed:
        """Run the required cases. One that fails gets its own search, which is kept if the cases fare better."""
        best = self._paced(confirmed, cases)
        failed = list(filter(falls_short, best.required))
        # A program with prompts may have a fault too, and only a case that it gets right shows what they cost.
        prompted = [trial for trial in failed[1:] if self._adapter(best.program.entry).prompts(trial)]
        for trial in (*failed[:1], *prompted):
            if (better := self._searched_on(trial, best, cases)) is not best:
                best = better
                break
        if self.assignment.driver:
            best = self._without_debugging(best, cases)
        for trial in best.required:
            if not trial.run.ok and (answers := self._adapter(best.program.entry).needs_answers(trial)):
                raise NotChecked(
                    f"결과를 쓰기 전에 정답 파일({quote(answers)})을 여는데, 샌드박스에는 정답을 넣지 않는다.",
                    "정답을 읽는 부분이 결과에 영향을 주는지 조교가 확인하고 점수를 정한다.",
                )
        return best

    def _searched_on(self, failed: Trial, best: Confirmed, cases: Sequence[Case]) -> Confirmed:
        """Return a way of running that cures one failed case and suits them all better, or else `best` itself."""
        working = any(trial.produced for trial in (best.tiny, *best.required))
        # Other arguments did not cure this very crash on the tiny input, and here each try could take minutes.
        known = bool(failed.run.failure) and signature(failed.run) == signature(best.tiny.run)
        case = self._cheapest_like(best.program, failed)
        other, _ = self._improve(best.program, case, self.timing.wait, working or known, best.tiny)
        return best if other == best.program else self._better(best, other, cases)

    def _without_debugging(self, best: Confirmed, cases: Sequence[Case]) -> Confirmed:
        """What a function prints gets into a driver's output. It stays if any case is the better for it."""
        program = best.program
        for kind in self._adapter(program.entry).printed:
            if kind >= Prompts.IN_FUNCTIONS and any(map(falls_short, best.required)):
                quiet = self._better(best, replace(program, call=replace(program.call, prompts=kind)), cases)
                if all(merit(now) >= merit(before) for now, before in zip(quiet.required, best.required, strict=True)):
                    best = quiet
        return best

    def _cheapest_like(self, program: Program, failed: Trial) -> Case:
        """Return a sample on which the program crashes just as on the case, or else the case."""
        samples = self.task.samples(failed.case) if isinstance(self.task, Sampleable) and failed.run.failure else ()
        for sample in samples[1:2]:
            if signature(self._trial(program, sample, self.timing.wait).run) == signature(failed.run):
                return sample
        return failed.case

    def _better(self, best: Confirmed, other: Program, cases: Sequence[Case]) -> Confirmed:
        """Return the other way of running the program, if the cases fare better under it."""
        try:
            retried = self._paced(Confirmed(other, self._trial(other, self.task.tiny(), self._tiny_limit)), cases)
        except CheckerFailed:
            return best
        return retried if sum(map(merit, retried.required)) > sum(map(merit, best.required)) else best

    def _paced(self, confirmed: Confirmed, cases: Sequence[Case]) -> Confirmed:
        """Run each case, and a sample of it where the program is slow."""
        pacer = Pacer(self.task, partial(self._perform, confirmed.program), confirmed.tiny, self.timing)
        results = [pacer.run(case) for case in cases]
        required = tuple(result.stand_in if isinstance(result, Slow) else result for result in results)
        return replace(confirmed, required=required, slow=tuple(r for r in results if isinstance(r, Slow)))

    def _improve(
        self, program: Program, case: Case, limit: float, keep_arguments: bool, tiny: Trial | None = None
    ) -> tuple[Program, Trial]:
        """Search on one case. If the program ended on `tiny`, a way of running that hangs there gets no further."""

        def attempt(other: Program) -> Trial:
            nonlocal limit
            if tiny and tiny.run.ending != "timed-out":
                small = self._trial(other, tiny.case, min(limit, self._tiny_limit))
                if small.run.ending == "timed-out":
                    return small
            trial = self._trial(other, case, limit)
            if trial.produced:  # it did all its work, so another call that takes far longer only hangs
                limit = min(limit, _RETRY_GRACE + _RETRY_PATIENCE * trial.run.cpu)
            return trial

        return Search(self.workshop, self._adapter(program.entry), attempt).best(program, keep_arguments)

    @property
    def _tiny_limit(self) -> float:
        return min(self.workshop.limits.probe_cpu * _TINY_PATIENCE, self.timing.wait)

    def _program(self, entry: str, call: Call | None = None) -> Program:
        """The program in the environment of its own time."""
        runtime = next(self.workshop.runtimes.candidates(*origin_of(self.workshop, self.assignment, entry)))
        call = call or self._adapter(entry).first()
        return Program(self.assignment, self.task, entry, runtime, call, self.timing.wait)

    def _trial(self, program: Program, case: Case, limit: float) -> Trial:
        return self._perform(program, Experiment(case), limit)

    def _perform(self, program: Program, experiment: Experiment, limit: float) -> Trial:
        run = lab_for(self.workshop, program).run(experiment, limit)
        verdict = self.task.judge(experiment.case, run.outputs)
        # What is printed stands for the result only if some of it reads as one.
        chatter = program.call.from_stdout and verdict.quality == "wrong" and not verdict.metrics.get(self.task.metric)
        return Trial(run, NOTHING_WRITTEN if chatter else verdict)

    def _adapter(self, entry: str) -> Adapter:
        return Adapter(self.workshop.project, entry, self.task.parameters, self.course_files)
