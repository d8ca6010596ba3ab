"""General small changes to the statements of C, C++ and Java."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from tree_sitter import Node

from rules.repair.catalogue.code import joined
from rules.repair.edits import Edit, Kind, Splice
from rules.repair.languages.expressions import INSTEAD
from rules.repair.languages.syntax import JUMPS, LOOPS
from rules.repair.languages.variables import NUMERIC, Program

SURPLUS = Kind("{old} 문장은 없어야 한다.", 0.5, removes_code=True)
SURPLUS_PAIR = Kind("{old} 문장과 그다음 문장은 없어야 한다.", 0.2, removes_code=True)
ALWAYS = Kind("{old} 조건을 따지지 않고 언제나 실행해야 한다.", 0.4, removes_code=True)
OTHER_KEYWORD = Kind(INSTEAD, 0.3)
MISPLACED = Kind("{old} 문장이 있어야 할 곳과 다른 곳에 있다.", 0.28)
MISSING = Kind("{new} 문장이 빠져 있다.", 0.2)
NOT_RESET = Kind("반복할 때마다 값을 되돌리는 {new} 문장이 없어서 앞의 값이 남는다.", 0.35)

_MOST_COPIES = 6


def all_statements(program: Program) -> list[Node]:
    statements = program.nodes("simple", "if", *LOOPS, *JUMPS)
    return [node for node in statements if program.around(node, "block") and program.code(node) != ";"]


def deletions(program: Program) -> Iterator[Edit]:
    """A statement too many, two in a row, or the test around one."""
    for node in all_statements(program):
        is_result = program.role(node) == "return" and program.role(node.parent and node.parent.parent) == "function"
        if not is_result:
            yield program.delete(node, SURPLUS)
        if (after := node.next_named_sibling) and program.role(node) == program.role(after) == "simple":
            yield joined([program.delete(each, SURPLUS_PAIR) for each in (node, after)])
    for node in program.nodes("if"):
        test, then, otherwise = program.condition(node), program.part(node, "consequence"), program.otherwise(node)
        if then is None:
            continue
        inner = program.statements(then)
        edit = program.replace(node, program.code(inner[0] if len(inner) == 1 else then), ALWAYS)
        yield replace(edit, lines=(program.line(node.start_byte),), old=program.code(test))
        if otherwise:
            line, old = program.line(otherwise.start_byte), f"else {program.code(otherwise)}"
            yield Edit(program.path, (Splice(then.end_byte, node.end_byte, ""),), SURPLUS, (line,), old)


def keywords(program: Program) -> Iterator[Edit]:
    """`break` for `continue`, `if` for `while`, and an `else` too many or too few."""
    for node in program.nodes("break", "continue"):
        if program.around(node, *LOOPS):
            yield program.replace(node, "break;" if program.role(node) == "continue" else "continue;", OTHER_KEYWORD)
    for node in program.nodes("if", "while"):
        word, otherwise = node.children[0], program.otherwise(node)
        if otherwise is None:
            yield program.replace(word, "while" if program.role(node) == "if" else "if", OTHER_KEYWORD)
        before = node.prev_named_sibling
        is_listed = program.role(node.parent) == "block"
        are_tests = program.role(node) == program.role(before) == "if"
        if is_listed and are_tests and before and not program.otherwise(before):
            start, end = before.end_byte - 1, word.end_byte  # it joins two statements, so it takes in both
            splice = Splice(start, end, program.text[start : word.start_byte] + "else if")
            yield Edit(program.path, (splice,), OTHER_KEYWORD, (program.line(end),), "if", "else if")


def moves(program: Program) -> Iterator[Edit]:
    """A statement changes places with the next, leaves the end of a body, or enters the body before it."""
    for block in program.nodes("block"):
        for first, second in pairwise(program.statements(block)):
            roles = program.role(first), program.role(second)
            if roles[0] in ("simple", "if") and roles[1] in ("simple", "if"):
                yield _moved(program, first, second)
            if roles[0] in LOOPS and roles[1] == "simple" and (last := program.last_in(program.last_body(first))):
                yield _moved(program, second, last)
            if roles[0] == "simple" and roles[1] in LOOPS and (body := program.part(second, "body")):
                yield from (_moved(program, first, head, after=False) for head in program.statements(body)[:1])
    for node in program.nodes("if", *LOOPS):
        last = program.last_in(program.last_body(node))
        if last and program.role(last) in ("simple", "return", "if") and program.role(last.parent) == "block":
            yield _moved(program, last, node)


def _moved(program: Program, statement: Node, beside: Node, after: bool = True) -> Edit:
    gone = program.delete(statement, MISPLACED)
    added = program.insert(beside, program.code(statement), MISPLACED, after)
    return replace(gone, splices=tuple(sorted((*gone.splices, *added.splices))))


def additions(program: Program) -> Iterator[Edit]:
    """A `break` after a match, a value that is not reset, or an assignment that another branch has."""
    for node in program.nodes("if"):
        last, function = program.last_in(program.part(node, "consequence")), program.function_around(node)
        if last is None or program.role(last) in JUMPS:
            continue
        if program.around(node, *LOOPS):
            yield program.insert(last, "break;", MISSING)
        own = {program.code(each) for each in program.within(node, "simple")}
        short = (each for each in program.within(function, "simple") if _assigns(program, each))
        copies = sorted(short, key=lambda each: abs(each.start_byte - node.start_byte))
        for new in [code for code in dict.fromkeys(map(program.code, copies)) if code not in own][:_MOST_COPIES]:
            yield program.insert(last, new, MISSING)
    for loop in program.nodes(*LOOPS):
        changed = program.changed_in(program.part(loop, "body") or loop)
        for variable in (each for each in program.visible(loop) if each in changed and program.is_local(each)):
            is_constant = program.role(variable.value) in ("number", "boolean", "string")
            start = program.code(variable.value) if is_constant else "0" if variable.sort in NUMERIC else ""
            if start and program.around(loop, *LOOPS):
                yield program.insert(loop, f"{variable.name} = {start};", NOT_RESET, after=False)


def _assigns(program: Program, statement: Node) -> bool:
    return any(program.role(part) in ("assignment", "step") for part in program.parts(statement))


CHANGES = (deletions, keywords, moves, additions)
