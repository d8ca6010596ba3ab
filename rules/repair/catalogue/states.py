"""Idioms for items that are marked as they are visited, and for two branches that should do the same work."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from rules.repair.catalogue.code import Code
from rules.repair.edits import Edit, Kind
from rules.source.syntax import integer, last_name, receiver

_LEFT_OUT = "{old} 조건이 먼저 다른 표시를 받은 항목을 빠뜨려서, 그 항목은 나중에 다시 만나도 처리되지 않는다."
OTHER_MARK = Kind(_LEFT_OUT, 1, named=True)
OTHER_RECORD = Kind(_LEFT_OUT, 0.7, named=True)
MISSING_TWIN = Kind("같은 일을 하는 다른 분기에는 있는 {new} 문장이 이 분기에는 빠져 있다.", 0.8, named=True)


def overlooked_marks(code: Code) -> Iterator[Edit]:
    """`label == UNSEEN`, where an item that is already marked as something else should count too."""
    marks = _marks(code)
    for node in code.nodes(ast.Compare):
        wanted, operator = node.comparators[0], node.ops[0]
        if len(node.ops) > 1 or not _is_mark(wanted):
            continue
        others = [mark for _, mark in marks.get(_record(node.left), ()) if mark != code.text(wanted)]
        for other in dict.fromkeys(others):
            pair = f"({code.text(wanted)}, {other})"
            if isinstance(operator, (ast.Eq, ast.Is)):
                yield from code.replace(OTHER_MARK, node, f"{code.text(node.left)} in {pair}")
            elif isinstance(operator, (ast.NotEq, ast.IsNot)):
                yield from code.replace(OTHER_MARK, node, f"{code.text(node.left)} not in {pair}")


def overlooked_records(code: Code) -> Iterator[Edit]:
    """`not visited[p]`, where an item that another record lists should count too."""
    marks = _marks(code)
    holders = (receiver(call) for call in code.calls("append", "add") if _in_branch(code, call))
    lists = {code.text(holder) for holder in holders if holder}
    for branch in code.nodes(ast.If):
        item, record = _tested_item(branch.test)
        if item is None or not code.module.loops(branch):
            continue
        name = code.text(item)
        tests = [(f"{name} in {holder}", f"{name} not in {holder}") for holder in sorted(lists) if holder != record]
        for target, mark in (pair for key, pairs in marks.items() if key != record for pair in pairs):
            if isinstance(target, ast.Subscript):
                place = f"{code.text(target.value)}[{name}]"
            elif isinstance(target.value, ast.Subscript):
                place = f"{code.text(target.value.value)}[{name}].{target.attr}"
            else:
                place = f"{name}.{target.attr}"
            tests.append((f"{place} == {mark}", f"{place} != {mark}"))
        for holds, fails in list(dict.fromkeys(tests))[:8]:
            if isinstance(branch.body[-1], ast.Continue):
                yield from code.replace(OTHER_RECORD, branch.test, f"{code.operand(branch.test)} and {fails}")
            else:
                yield from code.replace(OTHER_RECORD, branch.test, f"{code.text(branch.test)} or {holds}")


def missing_twins(code: Code) -> Iterator[Edit]:
    """One statement stands in two blocks, and only one of them has the statement that goes with it."""
    places: dict[tuple[object, str], list[tuple[list[ast.stmt], int]]] = defaultdict(list)
    for block in code.blocks:
        for index, statement in enumerate(block):
            if isinstance(statement, (ast.Assign, ast.AugAssign, ast.Expr)):
                places[code.module.function_of(statement), code.module.source(statement)].append((block, index))
    for twins in places.values():
        for block, index in twins[:4]:
            present = {code.module.source(statement) for statement in block}
            neighbours = (near for other, at in twins[:4] for near in other[max(at - 1, 0) : at + 3])
            for near in neighbours:
                if isinstance(near, (ast.Assign, ast.AugAssign, ast.Expr)) and code.module.source(near) not in present:
                    yield from code.append(MISSING_TWIN, block[index], code.text(near))


def _marks(code: Code) -> dict[str, list[tuple[ast.Attribute | ast.Subscript, str]]]:
    """Return the constants that are stored for single items, each with its target, by the record that holds them."""
    marks = defaultdict(list)
    for statement in code.nodes(ast.Assign):
        target = statement.targets[0]
        if isinstance(target, (ast.Attribute, ast.Subscript)) and _is_mark(statement.value):
            marks[_record(target)].append((target, code.text(statement.value)))
    return marks


def _is_mark(node: ast.expr) -> bool:
    name = last_name(node)
    return isinstance(node, ast.Constant) or integer(node) is not None or name.isupper() or "noise" in name.lower()


def _record(node: ast.expr) -> str:
    """Return `label` for `label[i]`, `self.label[i]` and `points[i].label`, and `3` for `points[i][3]`."""
    if isinstance(node, ast.Subscript):
        return repr(node.slice.value) if isinstance(node.slice, ast.Constant) else _record(node.value)
    return last_name(node)


def _tested_item(test: ast.expr) -> tuple[ast.expr | None, str]:
    """Return the item whose mark a test reads, and the record that it reads."""
    if isinstance(test, ast.UnaryOp):
        return _tested_item(test.operand)
    if isinstance(test, ast.Compare) and isinstance(test.ops[0], (ast.In, ast.NotIn)):
        return test.left, ast.unparse(test.comparators[0])
    if isinstance(test, ast.Compare):
        return _tested_item(test.left) if _is_mark(test.comparators[0]) else (None, "")
    if isinstance(test, ast.Attribute):
        return test.value.slice if isinstance(test.value, ast.Subscript) else test.value, test.attr
    if isinstance(test, ast.Subscript) and not isinstance(test.slice, (ast.Slice, ast.Constant)):
        return test.slice, _record(test)
    return None, ""


def _in_branch(code: Code, call: ast.Call) -> bool:
    """Say whether a call is made only under some condition inside a loop."""
    return isinstance(code.module.parent(code.module.statement(call)), ast.If) and bool(code.module.loops(call))


EDITS = (overlooked_marks, overlooked_records, missing_twins)
