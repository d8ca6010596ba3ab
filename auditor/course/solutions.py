"""The course's `reference` and `generator` commands. They meet nothing of a student's, so they run as the TA."""

import shlex
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from auditor.course.data import files_of
from auditor.course.model import Assignment, CaseSpec, Course
from auditor.course.staff import read_path
from auditor.sandbox.workspace import workspace
from reference_impls.common.errors import InputError
from reference_impls.common.task import Case
from reference_impls.declared.comparison import STREAM
from rules.lab import NotChecked
from rules.memo import remembered

_PATIENCE = 3  # times the CPU limit of a case, in seconds on the clock
_SMALL_CASE_SECONDS = 60


def answer_refs(assignment: Assignment, case: CaseSpec) -> Mapping[str, str]:
    """Return a case's answers by output name: those that it lists, else those that the reference command writes."""
    if case.answers or not assignment.reference:
        return case.answers
    return {name: f"reference:{assignment.id}/{case.id}/{name}" for name in assignment.outputs or (STREAM,)}


def reference_answers(course: Course, assignments: Iterable[Assignment], data: Mapping[str, bytes]) -> dict[str, bytes]:
    """Run the reference command on each case that lists no answers. The keys are those of `answer_refs`."""
    answers: dict[str, bytes] = {}
    for assignment in assignments:
        for spec in assignment.cases:
            inputs = files_of(spec.inputs, data)
            if assignment.reference and not spec.answers and inputs is not None:
                outputs = run_reference(assignment, Case(spec.id, spec.args, inputs), patience(course))
                answers |= {ref: outputs[name] for name, ref in answer_refs(assignment, spec).items()}
    return answers


def patience(course: Course) -> float:
    """Return the seconds that the reference command may take on one of the course's cases."""
    return course.limits.case_cpu * _PATIENCE


def run_reference(assignment: Assignment, case: Case, seconds: float) -> dict[str, bytes]:
    """Return the reference command's outputs for a case. A command that fails raises `InputError`."""
    failed = f"{assignment.id} 과제의 reference 명령이 {case.id} 케이스에서 실패했다"
    files = _run(assignment, assignment.reference, case, seconds, failed)
    if missing := [name for name in assignment.outputs if name not in files]:
        raise InputError(f"{failed}: outputs 항목의 파일을 쓰지 않았다({', '.join(missing)}).")
    return files


@dataclass
class Generator:
    """Makes cases shaped like `model` with the generator command, and their answers with the reference command."""

    assignment: Assignment
    model: Case

    @remembered
    def __call__(self, case_id: str, seed: int, size: int) -> Case:
        """A command that fails raises `NotChecked`, so that no student pays for it."""
        try:
            case = self._unanswered(case_id, seed, size)
            files = run_reference(self.assignment, case, _SMALL_CASE_SECONDS) if self.assignment.reference else {}
        except InputError as error:
            raise NotChecked(str(error), "조교가 `auditor init --check` 명령으로 과목 파일을 확인한다.") from error
        names = self.assignment.outputs or tuple(self.model.answers) or (STREAM,)
        return replace(case, answers={name: files[name] for name in names if name in files})

    def _unanswered(self, case_id: str, seed: int, size: int) -> Case:
        """What the generator prints is the standard input, or else the only input file, or else the arguments."""
        failed = f"{self.assignment.id} 과제의 generator 명령이 시드 {seed}, 크기 {size}에서 실패했다"
        order = Case(case_id, (str(seed), str(size)), {})
        files = _run(self.assignment, self.assignment.generator, order, _SMALL_CASE_SECONDS, failed)
        printed = files.pop(STREAM)
        if STREAM in self.model.inputs:
            return Case(case_id, self.model.args, {**files, STREAM: printed})
        if files:
            return Case(case_id, self.model.args, files)
        if len(self.model.inputs) > 1:
            raise InputError(f"{failed}: 입력 파일({', '.join(self.model.inputs)})을 쓰지 않았다.")
        if self.model.inputs:
            return Case(case_id, self.model.args, dict.fromkeys(self.model.inputs, printed))
        try:
            return Case(case_id, tuple(shlex.split(printed.decode())), {})
        except ValueError as error:
            raise InputError(f"{failed}: 출력을 명령행 인자로 읽을 수 없다.") from error


def _run(assignment: Assignment, command: Sequence[str], case: Case, seconds: float, failed: str) -> dict[str, bytes]:
    """Run a command in a folder that holds the inputs. Return its standard output and all the files there."""
    home = assignment.staff.on_disk()
    words = [str(home / word) if word in assignment.staff.private else word for word in command] + list(case.args)
    files = dict(case.inputs)
    stdin = files.pop(STREAM, b"")
    with workspace(files) as space:
        try:
            done = subprocess.run(words, cwd=space.root, input=stdin, capture_output=True, timeout=seconds)
        except OSError as error:
            raise InputError(f"{failed}: 프로그램({command[0]})이 없거나 실행할 수 없다.") from error
        except subprocess.TimeoutExpired as error:
            raise InputError(f"{failed}: {error.timeout:g}초 안에 끝나지 않았다.") from error
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().splitlines()
            raise InputError(f"{failed}: {said[-1] if said else f'종료 코드 {done.returncode}'}")
        files = {path.removeprefix("/"): data for path, data in read_path(space.root).items()}
    return {**files, STREAM: done.stdout}
