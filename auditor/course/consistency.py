"""Mistakes in a course file that show only beside its tasks. They stop a run before it starts."""

from auditor.course.model import Assignment, CaseSpec, Course
from auditor.course.plugins import task_of
from reference_impls.common.errors import InputError
from reference_impls.common.lines import number
from reference_impls.common.task import Task


def check_cases(course: Course) -> None:
    """Raise `InputError` for a case that its task could not read."""
    for assignment in course.assignments:
        if not assignment.declared:
            for spec in assignment.cases:
                _check_case(assignment, task_of(assignment), spec)


def _check_case(assignment: Assignment, task: Task, spec: CaseSpec) -> None:
    where = f"과목 파일의 {assignment.id} 과제, {spec.id} 케이스"
    if len(spec.args) < len(task.parameters):
        names = " ".join(parameter.words[0].upper() if parameter.words else "?" for parameter in task.parameters)
        raise InputError(f"{where}: args 항목에 인자가 {len(task.parameters)}개({names}) 있어야 한다.")
    for argument, parameter in zip(spec.args, task.parameters, strict=False):
        if parameter.role == "number" and number(argument) is None:
            raise InputError(f"{where}: 수가 와야 할 자리에 다른 인자가 있다: {argument}")
        given = any(name == argument or name.startswith(f"{argument}/") for name in spec.inputs)
        if parameter.role == "input" and not given and (spec.inputs or spec.answers):
            raise InputError(f"{where}: 인자로 준 입력 파일이 inputs 항목에 없다: {argument}")
