"""Idioms for mixing up a collection, one of its items, and that item's position."""

import ast
from collections.abc import Iterator

from rules.repair.catalogue.code import Code
from rules.repair.catalogue.held import SIZED
from rules.repair.edits import Edit, Kind
from rules.source.syntax import called

ITEM_FOR_LIST = Kind("항목 하나인 {old} 값을 리스트처럼 이어 붙인다.", 0.9, named=True)
LOST_ORDER = Kind("{old} 식은 중복을 없애면서 원래 순서도 잃는다.", 0.6, named=True)
EMPTY_LIST_ONLY = Kind("{old} 비교는 한 가지 타입의 빈 값에만 참이 된다.", 0.6, named=True)
POSITION_FOR_ITEM = Kind("항목을 써야 할 자리에 그 위치인 {old} 값을 쓴다.", 0.3)
WHOLE_FOR_PART = Kind("{old} 자리에는 {new} 코드가 와야 한다.", 0.3, for_crash=True)
BRACKETS = Kind("{old} 메서드 호출에 소괄호가 아니라 대괄호를 쓴다.", 1, named=True, for_crash=True)
NEVER_READ = Kind("{new} 변수에 넣어야 할 값을 아무도 읽지 않는 {old} 변수에 넣는다.", 0.7, named=True)


def items(code: Code) -> Iterator[Edit]:
    additions: list[tuple[ast.expr, ast.expr]] = []
    additions += [(node.target, node.value) for node in code.nodes(ast.AugAssign) if isinstance(node.op, ast.Add)]
    additions += [(node.left, node.right) for node in code.nodes(ast.BinOp) if isinstance(node.op, ast.Add)]
    for holder, added in additions:
        if not code.types(holder) & {"list", "tuple"} or isinstance(added, (ast.List, ast.Tuple)):
            continue
        item = added.args[0] if isinstance(added, ast.Call) and len(added.args) == 1 else added
        form = "[{}]" if "list" in code.types(holder) else "({},)"
        yield from code.replace(ITEM_FOR_LIST, added, form.format(code.text(item)))
    for call in code.calls("list", "tuple"):
        if len(call.args) != 1:
            continue
        if isinstance(inner := call.args[0], ast.Call) and called(inner) == "set" and inner.args:
            values = code.operand(inner.args[0])
            yield from code.replace(LOST_ORDER, call, f"sorted(set({values}), key=list({values}).index)")
        elif isinstance(inner, ast.Name) and code.types(inner) - SIZED:
            yield from code.replace(ITEM_FOR_LIST, call, f"[{code.text(inner)}]")


def emptiness(code: Code) -> Iterator[Edit]:
    for node in code.nodes(ast.Compare):
        if code.text(node.comparators[0]) in ("[]", "()", "{}", "None") and code.types(node.left) & SIZED:
            sign = "==" if isinstance(node.ops[0], (ast.Eq, ast.Is)) else "!="
            yield from code.replace(EMPTY_LIST_ONLY, node, f"len({code.text(node.left)}) {sign} 0")


def positions(code: Code) -> Iterator[Edit]:
    for loop in code.nodes(ast.For):
        sizes = [node for node in ast.walk(loop.iter) if isinstance(node, ast.Call) and called(node) == "len"]
        if called(loop.iter) != "range" or not sizes or not sizes[0].args:
            continue
        holder, index = code.text(sizes[0].args[0]), code.text(loop.target)
        yield from code.replace(POSITION_FOR_ITEM, loop.iter, holder)
        for node in (node for statement in loop.body for node in ast.walk(statement)):
            is_compared = isinstance(code.module.parent(node), (ast.Compare, ast.Call))
            if isinstance(node, ast.Name) and node.id == index and is_compared:
                yield from code.replace(POSITION_FOR_ITEM, node, f"{holder}[{index}]")
    for comparison in code.nodes(ast.Compare):
        sides = comparison.left, comparison.comparators[0]
        wholes = [side for side in sides if code.types(side) & {"tuple", "list"}]
        for changed in ([[side] for side in wholes] + [wholes]) if wholes else ():
            for part in (0, 1):
                text = code.with_parts(comparison, {side: f"{code.operand(side)}[{part}]" for side in changed})
                yield from code.retype(WHOLE_FOR_PART, comparison, text)
    for item in code.nodes(ast.Subscript):
        if isinstance(item.value, ast.Attribute) and item.value.attr in ("pop", "append", "remove", "index", "count"):
            yield from code.replace(BRACKETS, item, f"{code.text(item.value)}({code.text(item.slice)})")


def targets(code: Code) -> Iterator[Edit]:
    for statement in code.nodes(ast.Assign):
        target = statement.targets[0]
        variable = code.module.variable(target)
        if variable and not variable.reads and not isinstance(code.module.parent(statement), ast.Module):
            for name in code.names(statement)[:4]:
                yield from code.replace(NEVER_READ, target, name)


IDIOMS = (items, emptiness, positions, targets)
