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
LOG_OF_ZERO = Kind("{old} 계산에 0이 들어오는 경우를 처리하지 않는다.", 0.7, named=True, guard=True)
PAST_THE_END = Kind("남은 원소가 없는데도 반복을 계속한다.", 0.7, named=True, guard=True, for_crash=True)

_MOST_ENDINGS = 4


def nothing_chosen(program: Program) -> Iterator[Edit]:
    """A loop looks for the best item and may find none. The function then ends as one of its earlier tests ends it."""
    starts = program.constant_starts()
    for loop in (loop for loop in program.nodes(*LOOPS) if program.role(loop.parent) == "block"):
        branches = filter(None, (program.part(test, "consequence") for test in program.within(loop, "if")))
        targets = (node for branch in branches for node in program.within(branch) if program.is_target(node))
        chosen = {program.uses().get(node) for node in targets if program.operator(node.parent) == "="}
        for variable, value in starts:
            is_before = program.function_around(loop).start_byte < value.start_byte < loop.start_byte
            if is_before and variable in chosen and variable.is_seen_at(loop) and variable.sort != "bool":
                yield from _tests_of_start(program, loop, variable.name, value)


def _tests_of_start(program: Program, loop: Node, name: str, value: Node) -> Iterator[Edit]:
    """A best score that starts at zero cannot tell a score of zero from none, so it may also have to start lower."""
    start, lines = program.code(value), (program.line(loop.start_byte), program.line(value.start_byte))
    is_zero = not start.strip("0.fFlL")
    for ending in _endings(program, loop):
        kind = NO_SCORE if is_zero else NOTHING_CHOSEN
        yield replace(program.insert(loop, f"if ({name} == {start}) {ending}", kind), lines=lines)
        if is_zero:
            guard, lower = program.insert(loop, f"if ({name} == -1) {ending}", kind), program.replace(value, "-1", kind)
            yield replace(guard, splices=(*lower.splices, *guard.splices), lines=lines, new="")


def not_found(program: Program) -> Iterator[Edit]:
    """The result of a call is stored, and later used as a position or as an object."""
    for node in program.nodes("simple", "declaration"):
        found = re.fullmatch(r"[^=(]*?([\w.>-]+)\s*=[^=]*\);", program.code(node))
        if found is None or node.parent is None or program.role(node.parent) != "block" or "new " in found[0]:
            continue
        name, later = re.escape(found[1]), program.text[node.end_byte : node.parent.end_byte]
        member, nothing = (r"\.", "null") if program.grammar.is_java else ("->", "NULL")
        is_whole = program.values_at(node.next_named_sibling or node).get(found[1]) == "int"
        uses = {"-1": is_whole or re.search(rf"\[{name}\]", later), nothing: re.search(rf"\b{name}{member}", later)}
        for value in (value for value, is_used in uses.items() if is_used):
            for ending in _endings(program, node):
                yield program.insert(node, f"if ({found[1]} == {value}) {ending}", NOT_FOUND)


def _endings(program: Program, place: Node) -> list[str]:
    """Return the ways in which a function's tests before a place end it, the nearest first."""
    function = program.function_around(place)
    earlier = (test for test in program.within(function, "if") if test.end_byte <= place.start_byte)
    branches = (program.part(test, "consequence") for test in earlier)
    codes = [program.code(each) for each in branches if program.role(program.last_in(each)) == "return"]
    codes = ["return;" if code.strip("{}\t\n ") == "return;" else code for code in reversed(codes)]
    plain = ["return;"] if program.code(program.part(function, "type")) == "void" else []
    return list(dict.fromkeys(codes[:_MOST_ENDINGS] + plain))


def zeros(program: Program) -> Iterator[Edit]:
    for node in program.nodes("binary"):
        divisor = program.bare(program.sides(node)[1])
        if program.operator(node) in ("/", "%") and program.role(divisor) != "number":
            new = f"{program.operand(divisor, BINDING['<'])} == 0 ? 0 : {program.code(node)}"
            yield program.replace(node, new, ZERO_DIVISOR)
    for call in (call for call in program.nodes("call") if re.fullmatch(r"log\d*[fl]?", program.called(call))):
        for value in (value for value in program.arguments(call) if program.role(value) != "number"):
            new = f"{program.operand(value, BINDING['<<'])} > 0 ? {program.code(call)} : 0"
            yield program.replace(call, new, LOG_OF_ZERO, "0")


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


IDIOMS = (nothing_chosen, not_found, zeros, past_the_end)
