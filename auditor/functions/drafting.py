"""`auditor init --from`: a course file from the calls that a solution's own cells, doctests and tests make."""

import ast
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from auditor.course.model import FunctionSpec, Limits
from auditor.course.staff import StaffFiles, read_path, read_solution, read_tree
from auditor.functions.sheet import is_answer
from auditor.functions.solution import Permissions, StaffSolution, failure, has_tests, is_test_file
from auditor.lab.definitions import statements_of
from auditor.runtimes.languages import runtime_of
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reference_impls.functions.showing import show, show_call
from rules.handout import code_of

_MOST_CALLS = 5  # of one function
_SHORT_ARGUMENT, _LONGEST_CALL = 160, 3000  # characters


@dataclass
class Draft:
    """`left_out` says in Korean why a function of the solution is not graded."""

    text: str = ""
    functions: dict[str, list[str]] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    support: list[str] = field(default_factory=list)  # files beside the solution that a call names


def draft(solution: Path, course: Path, starter: Path | None, permissions: Permissions) -> Draft:
    """Run the solution in the sandbox, and return the course file that is to be saved at `course`."""
    if not solution.is_file() or runtime_of(solution.name) != "python":
        raise InputError(f"{solution}: 풀이는 .py 파일이나 .ipynb 노트북이어야 한다.")
    staff = read_solution(StaffFiles(starter=read_tree(starter) if starter else {}), solution, [], [])
    made = Draft()
    recorded = _recorded(staff, solution, permissions, made)
    for name, calls in recorded.items():
        if texts := _chosen(name, calls):
            made.functions[name] = texts
        else:
            made.left_out[name] = "호출의 인자가 너무 크거나 식으로 적을 수 없다"
    named = {value for calls in recorded.values() for call in calls for value in call["args"] if isinstance(value, str)}
    made.support = sorted(name for name in named if name in os.listdir(solution.parent) and name != solution.name)
    beside = {name + inner: data for name in made.support for inner, data in read_path(solution.parent / name).items()}
    texts = [text for texts in made.functions.values() for text in texts]
    _keep_answered(read_solution(replace(staff, beside=beside), solution, [], texts), permissions, made)
    if not made.functions:
        reasons = "".join(f" {quote(name)}: {reason}." for name, reason in made.left_out.items())
        raise InputError(f"{solution}: 채점할 호출을 찾지 못했다. 함수를 부르는 셀이나 doctest를 넣어야 한다.{reasons}")
    made.text = "\n".join(_lines(made, solution, course.resolve().parent, starter)) + "\n"
    return made


def _recorded(staff: StaffFiles, solution: Path, permissions: Permissions, made: Draft) -> dict[str, list[Any]]:
    """Return the calls of each function that is to be graded, in the order of the solution."""
    tests = {path.name: path.read_bytes() for path in sorted(solution.parent.glob("*.py")) if is_test_file(path.name)}
    asker = StaffSolution(replace(staff, solution={**staff.solution, **tests}), (), Limits(), permissions)
    defined = {one.node.name: one.node for one in asker.statements if isinstance(one.node, ast.FunctionDef)}
    names = [name for name in defined if not name.lower().startswith("test")]
    files = [*tests, *(["test__own.py"] if has_tests(asker.statements) else [])]
    order = {"step": "record", "functions": names, "tests": files, "modules": [solution.stem]}
    with closing(asker):
        [found] = asker.run(order, asker.statements, 1)
    if "raised" in found:
        raise failure(f"{solution}: 풀이를 실행하지 못했다", found)
    sources = [(path, data) for path, data in staff.starter.items() if runtime_of(path) == "python"]
    handed_out = (one.node for source in sources for one in statements_of(*source) if one.node)
    given = {getattr(node, "name", ""): node for node in handed_out}
    recorded = {}
    for name in (name for name in names if not name.startswith("_") and name != "main"):
        calls = [call for call in found["calls"] if call["function"] == name]
        if given and name not in given:
            made.left_out[name] = "배포할 코드에 없다"
        elif given and code_of(given[name]) == code_of(defined[name]):
            made.left_out[name] = "배포할 코드에 이미 구현되어 있다"
        elif not calls:
            made.left_out[name] = "호출하는 곳이 없거나 호출이 너무 오래 걸린다"
        elif not given and all(call["depth"] for call in calls):
            made.left_out[name] = "다른 함수 안에서만 불린다"
        else:
            recorded[name] = calls
    return recorded


def _chosen(name: str, calls: Sequence[Any]) -> list[str]:
    """The calls that the staff wrote come before those that another function made."""
    outermost = min(call["depth"] for call in calls)
    texts = []
    for call in (call for call in calls if call["depth"] == outermost):
        shown = zip(map(show, call["args"]), call["known_as"], strict=True)
        arguments = [text if len(text) <= _SHORT_ARGUMENT else known or text for text, known in shown]
        texts.append(show_call(name, call, arguments))
    usable = [text for text in dict.fromkeys(texts) if len(text) <= _LONGEST_CALL and _is_expression(text)]
    return usable[: 2 * _MOST_CALLS]


def _is_expression(text: str) -> bool:
    try:
        ast.parse(text, mode="eval")
    except SyntaxError:
        return False
    return True


def _keep_answered(staff: StaffFiles, permissions: Permissions, made: Draft) -> None:
    """Drop each call that the course file could not use, and each function that gives nothing to compare."""
    specs = tuple(FunctionSpec(name=name, calls=tuple(texts)) for name, texts in made.functions.items())
    with closing(StaffSolution(staff, specs, Limits(), permissions)) as asker:
        for spec in specs:
            read = zip(spec.calls, asker.ask(spec.name, "read", spec.calls), strict=True)
            fit = {text: call for text, call in read if "raised" not in call and not any(asker.unfit_arguments(call))}
            answers = zip(fit, asker.ask(spec.name, "plain", list(fit.values())), strict=True)
            kept = {text: answer for text, answer in answers if is_answer(answer)}
            made.functions[spec.name] = list(kept)[:_MOST_CALLS]
            if not any(a.get("value") is not None or a.get("changed") or a.get("printed") for a in kept.values()):
                del made.functions[spec.name]
                made.left_out[spec.name] = "견줄 결과가 없다" if kept else "호출을 과목 파일에 옮길 수 없다"


def _lines(made: Draft, solution: Path, folder: Path, starter: Path | None) -> Iterator[str]:
    def relative(path: Path) -> str:
        return Path(os.path.relpath(path.resolve(), folder)).as_posix()

    handed_out = starter if starter and starter.is_file() else solution
    yield f'name = {_toml(folder.name)}\n\n[[assignments]]\nid = "HW1"'
    yield f"title = {_toml(handed_out.stem)}"
    yield f"names = {_toml([handed_out.stem])}"
    yield f"solution = {_toml(relative(solution))}"
    if starter:
        yield f"starter = {_toml(relative(starter))}"
    if made.support:
        yield f"support = {_toml([relative(solution.parent / name) for name in made.support])}"
    for name, texts in made.functions.items():
        yield from ("[[assignments.functions]]", f"name = {_toml(name)}", f"calls = {_toml(texts)}")


def _toml(value: str | list[str]) -> str:
    """JSON's strings and lists of strings are also TOML's."""
    return json.dumps(value, ensure_ascii=False)
