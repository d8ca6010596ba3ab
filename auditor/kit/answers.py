"""The cases and the calls of a kit, each with an answer that students may see, and how the kit judges an output."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property

from auditor.course.model import Assignment
from auditor.course.solutions import patience, run_reference
from auditor.functions.sheet import dump_sheet
from auditor.functions.transcript import Recording, identity
from auditor.pipeline.course_check import solution_of, solved_by
from auditor.pipeline.request import Request
from reference_impls.common.abilities import Generative
from reference_impls.common.task import Case, Files, Task
from reference_impls.declared.comparison import STREAM
from reference_impls.functions.function import Function
from reference_impls.functions.task import FunctionsTask, weighted_cases
from rules.lab import Experiment
from rules.subject import Subject

PRACTICE_CASES = 150  # enough for a diagnosis to search on some, and to try its patch on a hundred others
_LARGEST_PRACTICE = 16 << 10


def shares_checker(assignment: Assignment) -> bool:
    return assignment.compare.kind == "command" and "checker" in assignment.public


def has_several_answers(assignment: Assignment) -> bool:
    """Say whether the staff accept outputs that the kit cannot tell from wrong ones."""
    if assignment.compare.kind == "command":
        return not shares_checker(assignment)
    return not (assignment.declared or assignment.built_in or "compare" in assignment.model_fields_set)


class Answering:
    """Gives cases the answers that go into the kit. `stack` keeps the solution's session open."""

    def __init__(self, request: Request, assignment: Assignment, task: Task, stack: ExitStack) -> None:
        self._request, self._assignment, self._task, self._stack = request, assignment, task, stack

    def answered(self, case: Case) -> Case:
        """A checker's own `answers` may be hints that solve the case, so they stay behind with it."""
        if self._assignment.built_in or (self._assignment.declared and not has_several_answers(self._assignment)):
            return case
        outputs = self._outputs(case)
        is_right = bool(outputs) and self._task.judge(case, outputs).quality == "right"
        return replace(case, answers=outputs if is_right else {})

    def practice(self, secrets: Sequence[Case]) -> list[Case]:
        """Return small cases from public seeds. One that happens to be a hidden case is left out."""
        content: Callable[[Case], object] = lambda case: (case.args, tuple(case.inputs.values()))  # noqa: E731
        distinct = {content(case): case for case in self._small_cases() if case.size <= _LARGEST_PRACTICE}
        hidden = set(map(content, secrets))
        return [self.answered(case) for key, case in distinct.items() if key not in hidden]

    def _small_cases(self) -> Iterator[Case]:
        if not self._assignment.built_in:  # whose own task is in every student's hands
            yield from (probe.case for probe in self._task.probes() if probe.asked)
            if isinstance(self._task, Generative):
                yield from map(self._task.small_case, range(PRACTICE_CASES))

    def _outputs(self, case: Case) -> Files:
        assignment = self._assignment
        if not assignment.declared:
            return self._task.solve(case)
        if assignment.reference:
            written = run_reference(assignment, case, patience(self._request.course))
            return {name: written[name] for name in assignment.outputs or (STREAM,)}
        if self._solution is None:
            return {}
        run = self._solution.lab.run(Experiment(case), self._solution.marking.timing.limit)
        return run.outputs if run.ok else {}

    @cached_property
    def _solution(self) -> Subject | None:
        path = solution_of(self._request.course, self._assignment)
        return self._stack.enter_context(solved_by(self._request, self._assignment, path)) if path else None


def public_functions(task: FunctionsTask) -> dict[str, Function]:
    """Return the functions that students may know of, with their public calls."""
    shown = {name: function for name, function in task.functions.items() if not function.is_hidden}
    return {
        name: replace(
            function,
            listed=tuple(one for one in function.listed if not one.hidden),
            helpers=tuple(helper for helper in function.helpers if helper in shown),
        )
        for name, function in shown.items()
    }


def sheet_and_transcript(task: FunctionsTask, functions: Mapping[str, Function]) -> tuple[bytes, bytes]:
    """Ask the solution all that a check of these functions will ask, but for anything about a hidden call."""
    hidden = {identity(name, one.call) for name, f in task.functions.items() for one in f.listed if one.hidden}
    recording = Recording(task.solution, hidden)
    public = FunctionsTask(task.name, functions, recording)
    for name, function in functions.items():
        cases, part = [case for case, _ in weighted_cases(function)], public.part(name)
        if isinstance(part, Generative):
            cases += map(part.small_case, range(PRACTICE_CASES))
        if function.helpers:
            for case in cases:
                public.helper_table(case, function.helpers, None)
    return dump_sheet(functions.values()), recording.dump()
