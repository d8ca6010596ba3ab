"""Tries a course file before any student is graded: the staff's own solution must pass every case."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from auditor.course import task_check
from auditor.course.driven import loadable_files
from auditor.course.model import Assignment, Course
from auditor.course.plugins import describe_error
from auditor.course.staff import read_given, read_staff_files
from auditor.functions import advice
from auditor.functions.solution import data_named_in
from auditor.pipeline.request import Correction, Request
from auditor.pipeline.session import open_session
from auditor.runtimes.languages import language_of
from auditor.sandbox.workspace import scratch_folder
from reference_impls.common.errors import InputError
from reference_impls.common.task import Case, Task
from reference_impls.common.text import quote
from reference_impls.declared.comparison import STREAM
from reference_impls.functions.task import FunctionsTask
from rules.lab import Experiment, NotChecked, Run
from rules.subject import Subject

_SOLUTION_FOLDERS = (".", "solution", "solutions", "staff", "reference")
_SLOW_SHARE = 0.5  # of the CPU limit: a solution that takes more leaves students no room


@dataclass
class Checked:
    """What came of one assignment, in Korean. With no `solvers`, nothing was at hand to solve its cases."""

    assignment: Assignment
    solvers: list[str] = field(default_factory=list)
    mistakes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def check_assignment(request: Request, assignment: Assignment, solution: Path | None = None) -> Checked:
    """`solution` takes the place of the one that the course file names."""
    checked = Checked(assignment)
    try:
        task, prepared = request.prepare(assignment, {})
        cases = [case.case for case in prepared]
        if not assignment.declared or assignment.reference:
            checked.solvers.append("reference 명령" if assignment.declared else "참조 구현")
        # One by one, so that those already found are kept if a later step raises.
        for mistake in _task_mistakes(request, assignment, task, cases):
            checked.mistakes.append(mistake)
        if isinstance(task, FunctionsTask):
            checked.mistakes += [mistake for spec in assignment.functions for mistake in advice.mistakes(task, spec)]
            checked.warnings += advice.warnings(task, assignment.functions)
        checked.warnings += task_check.fragility(task, cases[0], _output_names(assignment, task, cases[0]))
        if solution := solution or solution_of(request.course, assignment):
            checked.solvers.append(f"풀이({quote(solution.name)})")
            for mistake in _solution_mistakes(request, assignment, solution, cases):
                checked.mistakes.append(mistake)
    except InputError as error:
        checked.mistakes.append(str(error))
    except NotChecked as error:
        checked.mistakes.append(error.reason)
    except Exception as error:
        if assignment.declared or assignment.built_in:
            raise
        checked.mistakes.append(f"task 코드에서 오류가 난다: {describe_error(error, assignment.staff)}")
    return checked


def _task_mistakes(request: Request, assignment: Assignment, task: Task, cases: Sequence[Case]) -> Iterator[str]:
    extra = [] if assignment.built_in else [case for case in task_check.small_cases(task) if case not in cases]
    who = "reference 명령" if assignment.declared else "참조 구현"
    for case in (*cases, *{case.id: case for case in extra}.values()):
        # Answers that the reference command made are compared with a second run of it, which must give the same.
        outputs = task_check.own_outputs(request.course, assignment, task, case)
        if outputs is not None:
            yield from task_check.rejection(who, case, task.judge(case, outputs))
    if not assignment.built_in and not assignment.tests:
        yield from task_check.leniency(task, cases, _output_names(assignment, task, cases[0]))
        yield from task_check.unstable_generator(task, request.prepare(assignment, {})[0])
        yield from task_check.inseparable_variants(task)


def _output_names(assignment: Assignment, task: Task, case: Case) -> tuple[str, ...]:
    return tuple(task.solve(case)) or assignment.outputs or (STREAM,)


def solution_of(course: Course, assignment: Assignment) -> Path | None:
    """Return the `solution` key's path, or else a program in one of the places where staff usually keep theirs."""
    if assignment.solution:
        return course.folder / assignment.solution
    stems = set(assignment.names)
    if len(course.assignments) == 1 and not assignment.reference:
        stems.add("solution")
    files = [file for folder in _SOLUTION_FOLDERS for file in sorted((course.folder / folder).glob("*.*"))]
    if assignment.driven:
        files = [file for file in files if loadable_files(assignment, [file.name])]
    return next((file for file in files if file.stem in stems and language_of(file.name)), None)


def _solution_mistakes(request: Request, assignment: Assignment, path: Path, cases: Sequence[Case]) -> Iterator[str]:
    with solved_by(request, assignment, path) as subject:
        for adaptation in subject.adaptations:
            if adaptation.deviates:
                yield f"풀이가 과목 파일에 적힌 대로는 실행되지 않는다. {adaptation.text}"
        for case in cases:
            yield from _run_mistakes(subject, case, subject.marking.timing.limit)
        if assignment.tests:
            yield from _unlisted_tests(subject, cases)


@contextmanager
def solved_by(request: Request, assignment: Assignment, path: Path) -> Iterator[Subject]:
    """Run the solution at `path` in the sandbox, exactly as a student's submission would be run."""
    files, corrections = read_given(path), {}
    if path.is_file():
        files = {path.name: files[""], **read_staff_files(path.parent, (), [[path.name]], "").private}
        if assignment.functions:  # with the data that its definitions read, as a student would hand that in
            files = {
                **data_named_in(path.parent, [files[path.name].decode(errors="replace")]),
                **assignment.staff.solution,
                **files,
            }
        corrections[assignment.id] = Correction(entry=path.name)
    with scratch_folder() as folder:
        for name, data in files.items():
            target = Path(folder, name.removeprefix("/"))
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)
        with open_session(folder, replace(request, only=(assignment.id,), corrections=corrections)) as session:
            yield session.subject(assignment.id)
            session.workshop.close()


def _run_mistakes(subject: Subject, case: Case, limit: float) -> Iterator[str]:
    run = subject.lab.run(Experiment(case), limit)
    if not run.ok:
        yield f"{quote(case.id)} 케이스에서 풀이가 {_how_it_failed(run)}."
        return
    yield from task_check.rejection("풀이", case, subject.task.judge(case, run.outputs))
    if run.cpu > limit * _SLOW_SHARE:
        yield f"{quote(case.id)} 케이스에서 풀이도 CPU {run.cpu:.1f}초를 쓴다. `limits.case_cpu` 값을 늘려야 한다."


def _how_it_failed(run: Run) -> str:
    if run.ending == "timed-out":
        return "제한 시간 안에 끝나지 않는다"
    said = run.stderr.strip().splitlines()
    return f"오류로 끝난다: {quote(said[-1] if said else run.ending)}"


def _unlisted_tests(subject: Subject, cases: Sequence[Case]) -> Iterator[str]:
    """Compare the tests that pytest really collects with those that were found by reading the file."""
    listing = replace(cases[0], args=(cases[0].args[0], "--list"), secret=True)  # so it has all tests
    collected = Counter(subject.lab.run(Experiment(listing)).stdout.split())
    whole = {case.id for case in cases}
    parts = Counter(case.id.partition("-")[0] for case in cases)
    for name, count in collected.items():
        if name not in whole and parts[name] != count:
            yield f"pytest가 찾는 테스트({quote(name)})가 케이스에서 빠진다. 테스트 파일에 함수로 직접 정의해야 한다."
