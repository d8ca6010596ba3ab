"""Idioms of C, C++ and Java that add a test for a case which the program does not expect."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from rules.repair.edits import Edit, Kind
from rules.repair.languages.syntax import BINDING, LOOPS
from rules.repair.languages.variables import Program

NOTHING_CHOSEN = Kind("반복에서 아무것도 고르지 못해 변수가 처음 값 그대로인 경우를 처리하지 않는다.", 0.8, named=True)
NO_SCORE = Kind(NOTHING_CHOSEN.reason, 0.7, named=True)
NOT_FOUND = Kind(
    "호출한 함수가 아무것도 찾지 못해 -1이나 널을 돌려주는 경우를 처리하지 않는다.", 0.6, named=True, guard=True
)
ZERO_DIVISOR = Kind("{old} 계산에서 나누는 값이 0인 경우를 처리하지 않는다.", 0.7, named=True, guard=True)
PAST_THE_END = Kind("남은 원소가 없는데도 반복을 계속한다.", 0.7, named=True, guard=True, for_crash=True)

_CONSTANT = re.compile(r"-?[\d.]+[fFlL]?|null|nullptr|NULL")


def nothing_chosen(program: Program) -> Iterator[Edit]:
    """A loop looks for the best item and may find none. The function then ends as one of its earlier tests ends it."""
    for loop in program.nodes(*LOOPS):
        function = program.around(loop, "function")
        if function is None or program.role(loop.parent) != "block":
            continue
        branches = filter(None, (program.part(test, "consequence") for test in program.within(loop, "if")))
        targets = (node for branch in branches for node in program.within(branch) if program.is_target(node))
        chosen = {program.uses().get(node) for node in targets if program.operator(node.parent) == "="}
        for variable in (each for each in program.visible(loop) if each in chosen and program.is_local(each)):
            if variable.value and _CONSTANT.fullmatch(program.code(variable.value)):
                yield from _tests_of_start(program, function, loop, variable.name, variable.value)


def _tests_of_start(program: Program, function: Node, loop: Node, name: str, value: Node) -> Iterator[Edit]:
    """A best score that starts at zero cannot tell a score of zero from none, so it may also have to start lower."""
    start, lines = program.code(value), (program.line(loop.start_byte), program.line(value.start_byte))
    is_zero = not start.strip("0.fFlL")
    for ending in _endings(program, function, loop):
        kind = NO_SCORE if is_zero else NOTHING_CHOSEN
        yield replace(program.insert(loop, f"if ({name} == {start}) {ending}", kind), lines=lines)
        if is_zero:
            guard, lower = program.insert(loop, f"if ({name} == -1) {ending}", kind), program.replace(value, "-1", kind)
            yield replace(guard, splices=(*lower.splices, *guard.splices), lines=lines, new="")


def not_found(program: Program) -> Iterator[Edit]:
    """The result of a call is used at once, as an index or as an object."""
    for node in program.nodes("simple", "declaration"):
        function, after = program.around(node, "function"), program.code(node.next_named_sibling)
        found = re.fullmatch(r"[^=(]*?(\w+)\s*=[^=]*\);", program.code(node))
        if found and function and program.role(node.parent) == "block":
            nothing = "null" if program.grammar.is_java else "NULL"
            uses = {f"[{found[1]}]": "-1", f".get({found[1]})": "-1", f"{found[1]}.": nothing, f"{found[1]}->": nothing}
            for value in dict.fromkeys(value for use, value in uses.items() if use in after):
                tests = (f"if ({found[1]} == {value}) {ending}" for ending in _endings(program, function, node))
                yield from (program.insert(node, test, NOT_FOUND) for test in tests)


def _endings(program: Program, function: Node, place: Node) -> list[str]:
    """Return the ways in which a function's tests before a place end it, the nearest first."""
    earlier = (test for test in program.within(function, "if") if test.end_byte <= place.start_byte)
    branches = filter(None, (program.part(test, "consequence") for test in earlier))
    endings = [each for each in branches if "return" in map(program.role, program.statements(each)[-1:])]
    codes = ["return;" if program.code(each).strip("{}\t\n ") == "return;" else program.code(each) for each in endings]
    return list(dict.fromkeys(codes[::-1] + ["return;"] * (program.code(program.part(function, "type")) == "void")))


def zero_divisors(program: Program) -> Iterator[Edit]:
    for node in program.nodes("binary"):
        divisor = program.bare(program.sides(node)[1])
        if program.operator(node) in ("/", "%") and program.role(divisor) != "number":
            new = f"{program.operand(divisor, BINDING['<'])} == 0 ? 0 : {program.code(node)}"
            yield program.replace(node, new, ZERO_DIVISOR, binding=0)


def past_the_end(program: Program) -> Iterator[Edit]:
    for call in program.nodes("call"):
        holder, given = program.callee(call)[0], program.arguments(call)
        statement = program.around(call, "simple", "declaration")
        if program.called(call) in ("get", "at") and holder and len(given) == 1 and program.sort(given[0]) == "int":
            loop = program.around(call, *LOOPS)
            if statement and loop and program.role(statement.parent) == "block":
                first = program.statements(statement.parent or statement)[0]
                new = f"if ({program.operand(given[0], BINDING['<<'])} >= {program.code(holder)}.size()) break;"
                edit = program.insert(first, new, PAST_THE_END, after=False)
                yield replace(edit, lines=(program.line(call.start_byte),))


IDIOMS = (nothing_chosen, not_found, zero_divisors, past_the_end)
