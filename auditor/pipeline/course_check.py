"""Tries a course file before any student is graded: the staff's own solution must pass every case."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from auditor.course.model import Assignment, Course, FunctionSpec
from auditor.course.plugins import describe_error
from auditor.course.solutions import patience, run_reference
from auditor.course.staff import read_staff_files, read_tree
from auditor.discovery.candidates import loadable_files
from auditor.functions.solution import data_named_in
from auditor.pipeline.request import Correction, Request
from auditor.pipeline.session import open_session
from auditor.runtimes.languages import language_of
from auditor.sandbox.workspace import workspace
from reference_impls.common.abilities import Describable, Fallible, Generative
from reference_impls.common.errors import InputError
from reference_impls.common.task import Case, Task, Verdict
from reference_impls.common.text import quote
from reference_impls.declared.comparison import STREAM
from reference_impls.functions.comparison import Tolerance
from reference_impls.functions.function import Function
from reference_impls.functions.task import FunctionsTask
from rules.lab import Experiment, NotChecked
from rules.subject import Subject

_SOLUTION_FOLDERS = (".", "solution", "solutions", "staff", "reference")
_SLOW_SHARE = 0.5  # of the CPU limit: a solution that takes more leaves students no room
_SMALL_CASES = 10
_SMALLER_CASES = 3  # of each small case
_NONSENSE = {"빈 출력": b"", "뜻 없는 출력": b"no such answer\n"}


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
            checked.mistakes += [text for spec in assignment.functions for text in _function_mistakes(task, spec)]
            checked.warnings += _function_warnings(task, assignment.functions)
        checked.warnings += _fragility(task, cases[0], _output_names(assignment, task, cases[0]))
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
    """Check a task against its own promises, with no submission, also on the inputs that it makes itself."""
    extra = [] if assignment.built_in else [task.tiny(), *(probe.case for probe in task.probes())]
    if isinstance(task, Generative) and not assignment.built_in:
        for case in map(task.small_case, range(_SMALL_CASES)):
            extra += [case, *islice(task.smaller(case), _SMALLER_CASES)]
    for case in (*cases, *{case.id: case for case in extra if case not in cases}.values()):
        if not assignment.declared:
            yield from _rejection("참조 구현", case, task.judge(case, task.solve(case)))
        elif assignment.reference:
            # Answers that the reference command made are compared with a second run of it, which must give the same.
            written = run_reference(assignment, case, patience(request.course))
            outputs = {name: written[path] for name, path in task.collect(case, written).items()}
            yield from _rejection("reference 명령", case, task.judge(case, outputs))
    if not assignment.built_in and not assignment.tests:
        yield from _leniency(task, cases, _output_names(assignment, task, cases[0]))
        yield from _unstable_generator(task, request.prepare(assignment, {})[0])
        yield from _inseparable_variants(task)


def _rejection(who: str, case: Case, verdict: Verdict) -> Iterator[str]:
    """Yield a mistake if the staff's own result is not judged right."""
    if verdict.quality != "right":
        examples = "".join(f"\n      {example}" for flaw in verdict.errors[:1] for example in flaw.examples)
        yield f"{quote(case.id)} 케이스에서 {who}의 결과가 맞는 답으로 판정되지 않는다. {verdict.summary}{examples}"


def _leniency(task: Task, cases: Sequence[Case], names: Sequence[str]) -> Iterator[str]:
    """Yield a mistake for each kind of nonsense that passes every case."""
    for label, nonsense in _NONSENSE.items():
        outputs = dict.fromkeys(names, nonsense)
        with suppress(NotChecked):  # `_fragility` tells of this
            if all(task.judge(case, outputs).quality == "right" for case in cases):
                yield f"{label}도 모든 케이스에서 맞는 답으로 판정된다."
        if isinstance(task, Describable):
            task.describe(cases[0], outputs)


def _fragility(task: Task, case: Case, names: Sequence[str]) -> Iterator[str]:
    """Yield a warning if the checker fails on nonsense, since a student who writes some will be held for the TA."""
    for label, nonsense in _NONSENSE.items():
        try:
            task.judge(case, dict.fromkeys(names, nonsense))
        except NotChecked as error:
            yield f"{label}을 주면 {error.reason} 이런 출력을 낸 학생은 점수 없이 보류된다."
            return


def _unstable_generator(task: Task, again: Task) -> Iterator[str]:
    """`again` is a second copy of the task, which remembers nothing of the first."""
    if isinstance(task, Generative) and isinstance(again, Generative):
        seeds = (1, _SMALL_CASES - 1)
        if any(task.small_case(seed).inputs != again.small_case(seed).inputs for seed in seeds):
            yield "같은 시드로 만든 입력이 만들 때마다 다르다."


def _inseparable_variants(task: Task) -> Iterator[str]:
    if not isinstance(task, Fallible):
        return
    cases = task.separating_cases()
    seen = {"참조 구현": [task.solve(case) for case in cases]}
    for variant in task.variants():
        outputs = [variant.solve(case) for case in cases]
        for other, theirs in seen.items():
            if not any(map(task.distance, cases, outputs, theirs)):
                yield f"`separating_cases`의 어느 입력으로도 둘을 가릴 수 없다: {quote(variant.id)}, {other}"
        seen[quote(variant.id)] = outputs


def _function_mistakes(task: FunctionsTask, spec: FunctionSpec) -> Iterator[str]:
    """A call that tests for an exception may break `requires`, and no other may."""
    function = task.functions[spec.name]
    answered = [one for one in function.listed if "raised" not in one.answer and spec.requires]
    verdicts = task.solution.ask(spec.name, "valid", [one.call for one in answered])
    for one, verdict in zip(answered, verdicts, strict=True):
        if "raised" in verdict:
            said = quote(f"{verdict['raised'][0]}: {verdict['message']}")
            yield f"{quote(one.text)} 호출에서 requires 식이 오류를 낸다: {said}"
        elif not verdict["value"]:
            yield f"{quote(one.text)} 호출이 requires 식을 만족하지 않는다."
    if not any(one.answer.get(key) not in (None, "", {}) for one in function.listed for key in one.answer):
        yield f"{quote(spec.name)} 함수는 돌려주는 것도, 바꾸는 것도, 출력하는 것도 없어 빈 함수가 만점을 받는다."


def _function_warnings(task: FunctionsTask, specs: tuple[FunctionSpec, ...]) -> Iterator[str]:
    for spec in specs:
        yield from (f"{quote(spec.name)} 함수: {text}" for text in _remarks(task.functions[spec.name], spec))
    open_ended = [quote(spec.name) for spec in specs if not spec.requires and not task.functions[spec.name].samples]
    if open_ended:
        yield f"requires 항목이 없는 함수({', '.join(open_ended)})는 새로 만든 입력으로 감점하지 않는다."


def _remarks(function: Function, spec: FunctionSpec) -> Iterator[str]:
    if function.samples:
        repeats = min(one.call["repeats"] for one in function.listed if "repeats" in one.call)
        yield f"결과가 무작위여서 {repeats:,}번씩 호출해 분포로 비교한다."
    elif spec.requires and not function.more:
        yield "requires 식에 맞는 입력을 새로 만들지 못해, 적은 호출로만 채점한다."
    if spec.tolerance is None and function.tolerance != Tolerance():
        yield f"풀이가 수렴할 때까지 반복하므로 {function.tolerance.absolute:g}까지의 차이를 인정한다(tolerance 항목)."
    for one in function.listed:
        if "raised" in one.answer:
            yield f"{quote(one.text)} 호출은 {quote(one.answer['raised'][0])} 예외를 내야 맞는 것으로 친다."
    returning = (one for one in function.listed if one.answer.get("value") is not None)
    changed = {one.call["names"][int(number)] for one in returning for number in one.answer["changed"]}
    for name in sorted(changed - set(spec.changes)):
        yield f"풀이가 {quote(name)} 인자를 제자리에서 바꾼다. 학생도 바꾸어야 한다면 changes 항목에 적는다."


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
    files, corrections = read_tree(path), {}
    if path.is_file():
        files |= read_staff_files(path.parent, (), [[path.name]], "").private
        if assignment.functions:  # with the data that its definitions read, as a student would hand that in
            data = data_named_in(path.parent, [files[path.name].decode(errors="replace")])
            files = {**data, **assignment.staff.solution, **files}
        corrections[assignment.id] = Correction(entry=path.name)
    own = replace(request, only=(assignment.id,), corrections=corrections)
    with workspace(files) as space, open_session(space.root, own) as session:
        yield session.subject(assignment.id)
        session.workshop.close()


def _run_mistakes(subject: Subject, case: Case, limit: float) -> Iterator[str]:
    run = subject.lab.run(Experiment(case), limit)
    if run.ok:
        yield from _rejection("풀이", case, subject.task.judge(case, run.outputs))
    elif run.ending == "timed-out":
        yield f"{quote(case.id)} 케이스에서 풀이가 제한 시간 안에 끝나지 않는다."
    else:
        said = run.stderr.strip().splitlines()
        yield f"{quote(case.id)} 케이스에서 풀이가 오류로 끝난다: {quote(said[-1] if said else run.ending)}."
    if run.ok and run.cpu > limit * _SLOW_SHARE:
        yield f"{quote(case.id)} 케이스에서 풀이도 CPU {run.cpu:.1f}초를 쓴다. `limits.case_cpu` 값을 늘려야 한다."


def _unlisted_tests(subject: Subject, cases: Sequence[Case]) -> Iterator[str]:
    """Compare the tests that pytest really collects with those that were found by reading the file."""
    listing = replace(cases[0], args=(cases[0].args[0], "--list"), secret=True)  # so it has all tests
    collected = Counter(subject.lab.run(Experiment(listing)).stdout.split())
    whole = {case.id for case in cases}
    parts = Counter(case.id.partition("-")[0] for case in cases)
    for name, count in collected.items():
        if name not in whole and parts[name] != count:
            yield f"pytest가 찾는 테스트({quote(name)})가 케이스에서 빠진다. 테스트 파일에 함수로 직접 정의해야 한다."
