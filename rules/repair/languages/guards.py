"""Idioms of C, C++ and Java that add a test for a case which the program does not expect."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from rules.repair.edits import Edit, Kind
from rules.repair.languages.syntax import BINDING, LOOPS
from rules.repair.languages.variables import Program

NOTHING_CHOSEN = Kind(
    "반복에서 아무것도 고르지 못해 {old} 변수가 처음 값 그대로인 경우를 처리하지 않는다.", 0.8, named=True
)
ZERO_DIVISOR = Kind("{old} 계산에서 나누는 값이 0인 경우를 처리하지 않는다.", 0.7, named=True, guard=True)
PAST_THE_END = Kind("{old} 원소가 없는데도 반복을 계속한다.", 0.7, named=True, guard=True, for_crash=True)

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
            start = program.code(variable.value)
            for ending in _endings(program, function, loop) if _CONSTANT.fullmatch(start) else ():
                edit = program.insert(loop, f"if ({variable.name} == {start}) {ending}", NOTHING_CHOSEN)
                yield replace(
                    edit, lines=(program.line(variable.declarator.start_byte), *edit.lines), old=variable.name
                )


def _endings(program: Program, function: Node, loop: Node) -> list[str]:
    earlier = (test for test in program.within(function, "if") if test.end_byte <= loop.start_byte)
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
                yield replace(edit, lines=(program.line(call.start_byte),), old=program.code(call))


IDIOMS = (nothing_chosen, zero_divisors, past_the_end)
