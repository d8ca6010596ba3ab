"""The answer sheet of an assignment of functions. It is worked out once for a class, and travels as plain data."""

import ast
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import lru_cache

from pydantic import TypeAdapter

from auditor.cache.memo import Memo
from auditor.cache.storage import digest
from auditor.course.cases import CourseCase
from auditor.course.model import Assignment, FunctionSpec, Limits
from auditor.course.staff import read_given
from auditor.functions.solution import Permissions, StaffSolution, failure
from auditor.functions.transcript import Transcript
from auditor.lab.definitions import Statement, needed
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reference_impls.functions.answers import Answer, Call
from reference_impls.functions.comparison import Tolerance
from reference_impls.functions.function import Answered, Function, Inputs, Solution
from reference_impls.functions.task import MORE, FunctionsTask, named_in, weighted_cases

_SHEET = TypeAdapter(list[Function])
_LARGEST_ANSWER = 1 << 20  # bytes
_STAFF_ERRORS = {"NameError", "ImportError", "OSError", "SyntaxError", "MemoryError", "RecursionError", "CannotCall"}
_LARGEST_THRESHOLD, _ROOM_BESIDE_THRESHOLD = 0.01, 10
_shared: dict[object, tuple[Solution, dict[str, Inputs]]] = {}  # by all the submissions that this process audits


def sheet_ref(assignment: Assignment) -> str:
    """Return the key of an assignment's sheet among the course's data."""
    return f"functions:{assignment.id}"


def answer_sheet(assignment: Assignment, limits: Limits, permissions: Permissions) -> bytes:
    """Ask the solution for every call. A call that it cannot answer raises `InputError`."""
    if assignment.kit.sheet:
        return read_given(assignment.staff.folder / assignment.kit.sheet)[""]
    with closing(StaffSolution(assignment.staff, assignment.functions, limits, permissions)) as solution:
        listed = {spec.name: _function(assignment, spec, solution) for spec in assignment.functions}
        functions = [replace(one, helpers=_helpers(one, listed, solution.statements)) for one in listed.values()]
        return dump_sheet(_with_more(one, solution) for one in functions)


def dump_sheet(functions: Iterable[Function]) -> bytes:
    return json.dumps(_SHEET.dump_python(list(functions))).encode()


@lru_cache(maxsize=8)
def read_sheet(sheet: bytes) -> dict[str, Function]:
    return {function.name: function for function in _SHEET.validate_python(json.loads(sheet))}


def prepare_functions(
    assignment: Assignment, data: Mapping[str, bytes], limits: Limits, permissions: Permissions
) -> tuple[FunctionsTask, list[CourseCase]]:
    """Return the task and its cases. The solution is started again only if a helper or a diagnosis needs it."""
    sheet = data[sheet_ref(assignment)]
    functions = read_sheet(sheet)
    helpers = {name: function.helpers for name, function in functions.items()}
    solution: Solution = StaffSolution(assignment.staff, assignment.functions, limits, permissions, helpers)
    if assignment.kit.sheet:
        solution = Transcript(assignment.staff.folder / assignment.kit.practice)
    key = digest(sheet), assignment.staff.folder, assignment.staff.version, repr(assignment), limits, permissions
    shared = _shared.setdefault(key, (solution, {}))
    keywords = tuple(word.lower() for word in assignment.keywords)
    task = FunctionsTask(f"functions@{digest(sheet)}", functions, *shared, keywords)
    weighted = (pair for function in functions.values() for pair in weighted_cases(function))
    return task, [CourseCase(case, "required", "course", points, case.secret) for case, points in weighted]


def _function(assignment: Assignment, spec: FunctionSpec, solution: StaffSolution) -> Function:
    where, texts = f"{assignment.id} 과제의 {spec.name} 함수", [text.strip() for text, _ in spec.listed]
    if not any(spec.name in one.binds for one in solution.statements):
        raise InputError(f"{where}가 풀이({assignment.solution})에 없다.")
    calls = solution.ask(spec.name, "read", texts)
    for text, call in zip(texts, calls, strict=True):
        if "raised" in call:
            raise failure(f"{where}: 풀이에서 {quote(text)} 호출의 인자를 만들지 못했다", call)
        if problem := next(solution.unfit_arguments(call), None):
            raise InputError(f"{where}: {quote(text)} 호출에 {problem}")
    statements = needed(solution.statements, [spec.name, *named_in(calls)])
    answers = solution.ask(spec.name, "listed", calls)
    seconds = solution.cpu
    for text, answer in zip(texts, answers, strict=True):
        if not is_answer(answer):
            raise failure(f"{where}: 풀이가 {quote(text)} 호출에 답하지 못했다", answer)
        if len(json.dumps(answer)) > _LARGEST_ANSWER:
            raise InputError(f"{where}: {quote(text)} 호출의 결과가 1MiB를 넘는다. 더 작은 인자를 주어야 한다.")
    if unknown := set(spec.changes) - {name for call in calls for name in call["names"]}:
        raise InputError(f"{where}: changes 항목에 인자의 이름이 아닌 것이 있다: {', '.join(sorted(unknown))}")
    if spec.requires:
        for verdict in solution.ask(spec.name, "valid", calls):
            if "NameError" in verdict.get("raised", ()):
                raise failure(f"{where}: requires 식을 계산하지 못했다", verdict)
    rows = zip(calls, answers, texts, spec.listed, strict=True)
    absolute = stopping_room(statements) if spec.tolerance is None else spec.tolerance
    return Function(
        name=spec.name,
        points=spec.points,
        listed=tuple(_answered(call, answer, text, hidden) for call, answer, text, (_, hidden) in rows),
        tolerance=Tolerance() if absolute is None else Tolerance(absolute),
        changes=spec.changes,
        spelt=tuple(sorted(_strings(statements) & {v for call in calls for v in call["args"] if isinstance(v, str)})),
        has_contract=bool(spec.requires),
        seconds=round(seconds, 1),
    )


def is_answer(answer: Answer) -> bool:
    """An exception is the answer only if a function of the solution met it, and not for want of a name or a file."""
    return "raised" not in answer or (bool(answer["line"]) and _STAFF_ERRORS.isdisjoint(answer["raised"]))


def _answered(call: Call, answer: Answer, text: str, hidden: bool) -> Answered:
    if "draws" in answer:
        call = {**call, "repeats": len(answer["draws"]), "seed": answer["seed"]}
    return Answered(call, {key: value for key, value in answer.items() if key not in ("line", "seed")}, text, hidden)


def _helpers(function: Function, graded: Mapping[str, Function], statements: Sequence[Statement]) -> tuple[str, ...]:
    """One that calls the function back would hand it its own answer, and one that samples has no answer to look up."""

    def reached(*names: str) -> set[str]:
        return {one.node.name for one in needed(statements, names) if isinstance(one.node, ast.FunctionDef)}

    passed = named_in([one.call for one in function.listed])
    used = sorted(reached(function.name, *passed) & graded.keys())
    return tuple(name for name in used if function.name not in reached(name) and not graded[name].samples)


def _with_more(function: Function, solution: StaffSolution) -> Function:
    """Generated calls count only where the course has said which arguments are valid."""
    if not function.has_contract:
        return function
    known, requires = Memo("sheets"), [spec.requires for spec in solution.specs]
    key = digest([repr(function), solution.staff.version, requires])
    if key not in known:
        known[key] = json.dumps([[one.call, one.answer] for one in Inputs(function, solution).first(MORE)])
    more = (Answered(call, answer, hidden=function.is_hidden) for call, answer in json.loads(known[key]))
    return replace(function, more=tuple(more))


def _strings(statements: Sequence[Statement]) -> set[str]:
    nodes = (node for one in statements if one.node for node in ast.walk(one.node))
    return {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def stopping_room(statements: Sequence[Statement]) -> float | None:
    """Return the tolerance of a solution that repeats a step until a difference falls below a threshold.

    Its own result is off by several times the threshold, and a right program may stop a step sooner or later.
    """
    nodes = [node for one in statements if one.node for node in ast.walk(one.node)]
    values = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
    for signature in (node for node in nodes if isinstance(node, ast.arguments)):
        values |= dict(zip((arg.arg for arg in reversed(signature.args)), reversed(signature.defaults), strict=False))
    thresholds = []
    for loop in (node for node in nodes if isinstance(node, ast.While | ast.For)):
        inside = list(ast.walk(loop))
        can_stop = isinstance(loop, ast.While) or any(isinstance(node, ast.Break | ast.Return) for node in inside)
        measures = any(word in ast.unparse(loop) for word in ("abs(", "norm(", "dist("))
        tests = (node for node in inside if isinstance(node, ast.Compare) and can_stop and measures)
        sides = (values.get(ast.unparse(side), side) for test in tests for side in (test.left, *test.comparators))
        numbers = (side.value for side in sides if isinstance(side, ast.Constant) and isinstance(side.value, float))
        thresholds += [number for number in numbers if 0 < number <= _LARGEST_THRESHOLD]
    return max(_ROOM_BESIDE_THRESHOLD * max(thresholds), Tolerance().absolute) if thresholds else None
