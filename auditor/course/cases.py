"""An assignment's task and cases, with real data where it can be had and generated data otherwise."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from auditor.course.model import Assignment, CaseSpec
from auditor.course.solutions import answer_refs
from reference_impls.common.errors import InputError
from reference_impls.common.task import Case, Task
from reference_impls.declared.task import DeclaredTask
from reference_impls.registry import load_task

Origin = Literal["course", "submission", "generated"]
_SEED = 0


@dataclass(frozen=True)
class CourseCase:
    case: Case
    when: Literal["required", "budget", "asked"]
    origin: Origin


def keywords_of(assignment: Assignment) -> tuple[str, ...]:
    built_in = () if assignment.task == "command" else load_task(assignment.task).keywords
    return (*built_in, *(word.lower() for word in assignment.keywords))


def prepare(
    assignment: Assignment, supplied: Mapping[str, bytes], own: Mapping[str, bytes]
) -> tuple[Task, list[CourseCase]]:
    """`supplied` is the TA's data and `own` the submission's copies of it."""
    found = [_found(assignment, spec, supplied, own) for spec in assignment.cases]
    if assignment.task == "command":
        cases = [case for case in found if case]
        if len(cases) < len(found):
            raise InputError(f"{assignment.id} 과제의 데이터를 찾지 못했다. `--data` 옵션으로 폴더를 지정해야 한다.")
        required = [case.case for case in cases if case.when == "required"]
        return DeclaredTask(assignment.compare, assignment.outputs, keywords_of(assignment), tuple(required)), cases
    task = load_task(assignment.task)
    return task, [
        case or CourseCase(task.generate(spec.id, spec.args, _SEED), spec.when, "generated")
        for spec, case in zip(assignment.cases, found, strict=True)
    ]


def _found(
    assignment: Assignment, spec: CaseSpec, supplied: Mapping[str, bytes], own: Mapping[str, bytes]
) -> CourseCase | None:
    answers = answer_refs(assignment, spec)
    refs, data = {*spec.inputs.values(), *answers.values()}, {**own, **supplied}
    if not refs <= data.keys():
        return None
    inputs, keys = ({name: data[ref] for name, ref in files.items()} for files in (spec.inputs, answers))
    return CourseCase(
        Case(spec.id, spec.args, inputs, keys), spec.when, "course" if refs <= supplied.keys() else "submission"
    )
