"""An assignment's task and cases, with real data where it can be had and generated data otherwise."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError

from auditor.cache.storage import digest
from auditor.course.checker import CheckerCommand
from auditor.course.data import files_of
from auditor.course.model import Assignment, CaseSpec
from auditor.course.plugins import task_of
from auditor.course.solutions import Generator, answer_refs
from auditor.course.staff import read_given
from auditor.sandbox.tiers import STREAM_LIMIT
from reference_impls.common.errors import InputError
from reference_impls.common.task import Case, Task
from reference_impls.declared.comparison import STREAM
from reference_impls.declared.judges import ByChecker, ByExample, ByLines, ByTest, ByValue, Judge
from reference_impls.declared.task import DeclaredTask, GeneratingTask, PractisingTask

Origin = Literal["course", "submission", "generated"]
_SEED = 0
_PRACTICE = TypeAdapter(tuple[Case, ...], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))


@dataclass(frozen=True)
class CourseCase:
    case: Case
    when: Literal["required", "budget", "asked"]
    origin: Origin
    points: float = 1
    hidden: bool = False


def keywords_of(assignment: Assignment) -> tuple[str, ...]:
    of_task = () if assignment.declared else task_of(assignment).keywords
    return (*of_task, *(word.lower() for word in assignment.keywords))


def prepare(
    assignment: Assignment, supplied: Mapping[str, bytes], own: Mapping[str, bytes]
) -> tuple[Task, list[CourseCase]]:
    """Return the task and its cases. `supplied` is the TA's data, and `own` the submission's copies of it."""
    found = [_found(assignment, spec, supplied, own) for spec in assignment.cases]
    if assignment.declared:
        cases = [case for case in found if case]
        if len(cases) < len(found):
            raise InputError(f"{assignment.id} 과제의 데이터를 찾지 못했다. `--data` 옵션으로 폴더를 지정해야 한다.")
        return _declared_task(assignment, cases), cases
    task, cases = task_of(assignment), []
    for spec, case in zip(assignment.cases, found, strict=True):
        if case is None or not (spec.inputs or spec.answers):
            generated = replace(task.generate(spec.id, spec.args, _SEED), secret=spec.hidden)
            case = CourseCase(generated, spec.when, "generated", spec.points, spec.hidden)
        cases.append(case)
    return task, cases


def _declared_task(assignment: Assignment, cases: list[CourseCase]) -> Task:
    for case in cases:
        if len(case.case.answers.get(STREAM, b"")) > STREAM_LIMIT:
            raise InputError(
                f"{assignment.id} 과제의 {case.case.id} 케이스는 기대하는 표준 출력이 {STREAM_LIMIT >> 20}MiB를 넘어 "
                "비교할 수 없다. 결과를 파일(outputs 항목)로 받아야 한다."
            )
    shown = [case.case for case in cases if case.when == "required" and not case.hidden]
    smallest = min(shown, key=lambda case: sum(map(len, case.inputs.values())))
    settings = [repr(assignment.compare), assignment.outputs, assignment.reference, assignment.generator]
    name = f"{assignment.task}@{digest([*settings, assignment.staff.version])}"
    parts = (name, _judge(assignment), assignment.outputs, keywords_of(assignment), smallest)
    if path := assignment.kit.practice:
        return PractisingTask(*parts, practice=load_practice(read_given(assignment.staff.folder / path)[""], path))
    if assignment.generator:
        return GeneratingTask(*parts, make=Generator(assignment, smallest))
    return DeclaredTask(*parts)


def _judge(assignment: Assignment) -> Judge:
    comparison = assignment.compare
    if assignment.tests:
        return ByTest()
    if assignment.kit.several_answers:
        return ByExample(comparison)
    if comparison.kind == "command":
        return ByChecker(CheckerCommand(comparison.run, assignment.staff))
    if comparison.kind == "metric":
        return ByValue(comparison, comparison.higher_is_better)
    return ByLines(comparison)


def _found(
    assignment: Assignment, spec: CaseSpec, supplied: Mapping[str, bytes], own: Mapping[str, bytes]
) -> CourseCase | None:
    sources: dict[Origin, Mapping[str, bytes]] = {"course": supplied, "submission": {**own, **supplied}}
    for origin, data in sources.items():
        inputs, answers = files_of(spec.inputs, data), files_of(answer_refs(assignment, spec), data)
        if inputs is not None and answers is not None:
            case = Case(spec.id, spec.args, inputs, answers, secret=spec.hidden)
            return CourseCase(case, spec.when, origin, spec.points, spec.hidden)
    return None


def dump_practice(cases: Iterable[Case]) -> bytes:
    """Return a kit's practice cases as one file. They carry their answers, so that no generator is needed."""
    return _PRACTICE.dump_json(tuple(cases), include={"__all__": {"id", "args", "inputs", "answers"}})


def load_practice(data: bytes, name: str) -> tuple[Case, ...]:
    try:
        return _PRACTICE.validate_json(data)
    except ValidationError as error:
        raise InputError(f"{name}: 키트의 연습 케이스 파일이 손상됐다. 키트를 다시 받는다.") from error
