"""Idioms for a case that the program forgot: a missing key, an index past the end, something empty, no choice."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from rules.repair.catalogue.code import Code
from rules.repair.catalogue.held import INTEGERS, MAPPINGS, SEQUENCES, SIZED, TEXTS
from rules.repair.catalogue.reading import SIMPLE
from rules.repair.catalogue.values import stored_in
from rules.repair.edits import Edit, Kind
from rules.source.scopes import Variable
from rules.source.syntax import called, integer, literal, receiver

_ABSENT = "{old} 코드는 찾는 항목이 언제나 있다고 가정하는데, 없는 입력이 있다."
MISSING_ITEM = Kind(_ABSENT, 1, named=True, for_crash=True, guard=True)
MISSING_KEY = Kind(_ABSENT, 0.7, named=True, for_crash=True, guard=True)
SKIPPED_LOOKUP = Kind(_ABSENT, 0.5, named=True, for_crash=True, guard=True)
PAST_THE_END = Kind("실제로 있는 개수보다 많이 반복해서 목록의 끝을 넘어간다.", 0.9, named=True, skips=True)
EMPTY = Kind("이 줄이 쓰는 목록이 비어 있는 경우를 따로 처리하지 않는다.", 0.6, named=True, for_crash=True, skips=True)
EMPTY_ARGUMENT = Kind("비어 있는 값을 받는 경우를 따로 처리하지 않는다.", 0.3, named=True, skips=True)
BLANK_LINE = Kind("파일 끝의 줄바꿈 뒤에 생기는 빈 줄까지 자료로 읽는다.", 0.7, named=True)
NOTHING_CHOSEN = Kind(
    "어느 점수도 처음 값인 {old} 값보다 낫지 않으면 반복에서 아무것도 고르지 못한다.", 1.1, named=True
)

_DEFAULTS = ("0", "[]", "{}")


def removals(code: Code) -> Iterator[Edit]:
    for call in code.calls("pop"):
        if len(call.args) == 1:
            yield from code.add_argument(MISSING_ITEM, call, "None")
    for call in code.calls("drop"):
        yield from code.add_argument(MISSING_ITEM, call, "errors='ignore'")
    statements: list[ast.Expr | ast.Delete] = [*code.nodes(ast.Expr), *code.nodes(ast.Delete)]
    for statement in statements:
        target = statement.value if isinstance(statement, ast.Expr) else statement.targets[0]
        holder, item = None, None
        if isinstance(target, ast.Call) and called(target) == "remove" and target.args:
            holder, item = receiver(target), target.args[0]
        elif isinstance(target, ast.Subscript):
            holder, item = target.value, target.slice
        if holder and item:
            guarded = code.under(f"if {code.operand(item)} in {code.operand(holder)}", code.text(statement))
            yield from code.restate(MISSING_ITEM, [statement], guarded)


def lookups(code: Code) -> Iterator[Edit]:
    for node in code.nodes(ast.Subscript):
        if isinstance(node.slice, (ast.Slice, ast.Tuple)) or not code.may_be(node.value, MAPPINGS):
            continue
        holder, key, statement = code.operand(node.value), code.text(node.slice), code.module.statement(node)
        if isinstance(statement, ast.AugAssign) and statement.target is node and isinstance(statement.op, ast.Add):
            counted = f"{holder}[{key}] = {holder}.get({key}, 0) + {code.operand(statement.value)}"
            yield from code.replace(MISSING_ITEM, statement, counted)
        if not isinstance(node.ctx, ast.Load) or isinstance(node.slice, ast.Constant):
            continue
        parent = code.module.parent(node)
        if isinstance(parent, ast.Attribute) and parent.attr in ("append", "add"):
            empty = "[]" if parent.attr == "append" else "set()"
            yield from code.replace(MISSING_ITEM, node, f"{holder}.setdefault({key}, {empty})")
        for default in (*_DEFAULTS, f"next(iter({holder}.values()))"):
            yield from code.replace(MISSING_KEY, node, f"{holder}.get({key}, {default})", f"{holder} {default}")
        if isinstance(statement, (ast.Expr, ast.AugAssign, ast.Assign, ast.For)):
            guarded = code.under(f"if {key} in {holder}", code.block_text([statement]))
            yield from code.restate(SKIPPED_LOOKUP, [statement], guarded)


def counted_loops(code: Code) -> Iterator[Edit]:
    """A loop over so many items, where there may be fewer."""
    for loop in code.nodes(ast.For):
        if not (isinstance(loop.iter, ast.Call) and called(loop.iter) in ("range", "xrange") and loop.iter.args):
            continue
        count = loop.iter.args[:2][-1]
        if "len(" in code.text(count):
            continue
        indexed = (
            node.value
            for node in ast.walk(loop)
            if isinstance(node, ast.Subscript) and code.text(node.slice) == code.text(loop.target)
        )
        outer = [name for name in code.names(loop) if code.types_of(name, loop) & SIZED]
        used = [node.id for node in ast.walk(loop) if isinstance(node, ast.Name) and node.id in outer]
        for holder in list(dict.fromkeys([*map(code.text, indexed), *used]))[:3]:
            yield from code.replace(PAST_THE_END, count, f"min({code.text(count)}, len({holder}))")
    for node in code.nodes(ast.Subscript):
        loops = [loop for loop in code.module.loops(node) if isinstance(loop, (ast.For, ast.While))]
        is_counter = isinstance(node.slice, (ast.Name, ast.BinOp)) and code.may_be(node.slice, INTEGERS)
        if loops and is_counter and code.may_be(node.value, SEQUENCES):
            within = f"{code.text(node.slice)} < len({code.text(node.value)})"
            kind = Kind(PAST_THE_END.reason, 0.6, named=True, for_crash=True, skips=True)
            if isinstance(loops[0], ast.While) and code.module.contains(loops[0].test, node):
                yield from code.replace(kind, loops[0].test, f"{within} and {code.operand(loops[0].test)}")
            else:
                stop = code.under(f"if {within.replace(' < len(', ' >= len(')}", "break")
                yield from code.insert(kind, code.module.statement(node), stop)


def empty_values(code: Code) -> Iterator[Edit]:
    for node, holder in _needing_items(code):
        statement, test = code.module.statement(node), f"len({code.text(holder)}) == 0"
        if called(node) in ("max", "min") and isinstance(node, ast.Call) and not code.module.python2:
            yield from code.add_argument(EMPTY, node, "default=0")
        if isinstance(statement, (ast.If, ast.While)) and code.module.contains(statement.test, node):
            condition = code.operand(statement.test)
            yield from code.replace(EMPTY, statement.test, f"{test} or {code.text(statement.test)}")
            yield from code.replace(EMPTY, statement.test, f"len({code.text(holder)}) > 0 and {condition}")
        if isinstance(statement, SIMPLE):
            guarded = code.under(f"if len({code.text(holder)}) > 0", code.text(statement))
            yield from code.restate(EMPTY, [statement], guarded)
        for way_out in _ways_out(code, statement, holder):
            yield from code.insert(EMPTY, statement, code.under(f"if {test}", way_out))


def empty_arguments(code: Code) -> Iterator[Edit]:
    for function in code.nodes(ast.FunctionDef):
        first = next((statement for statement in function.body if not code.is_docstring(statement)), None)
        for parameter in function.args.args:
            if first and code.types_of(parameter.arg, first) & SIZED:
                for value in ("0", "[]"):
                    guard = code.under(f"if len({parameter.arg}) == 0", f"return {value}")
                    yield from code.insert(EMPTY_ARGUMENT, first, guard)


def best_scores(code: Code) -> Iterator[Edit]:
    """A loop keeps the best score so far, and starts from one that every score may fail to beat."""
    for branch in code.nodes(ast.If):
        test = branch.test
        if not (isinstance(test, ast.Compare) and isinstance(test.ops[0], (ast.Lt, ast.Gt))):
            continue
        sides = (test.left, test.comparators[0])
        lower, higher = sides if isinstance(test.ops[0], ast.Lt) else reversed(sides)
        for best, start in ((lower, 'float("-inf")'), (higher, 'float("inf")')):
            variable = code.module.variable(best)
            if variable and variable.name in stored_in(branch) and code.module.loops(branch):
                for value in _first_numbers(code, variable):
                    edits = code.replace(NOTHING_CHOSEN, value, start)
                    yield from (replace(edit, anchor=branch.lineno) for edit in edits)


def _first_numbers(code: Code, variable: Variable) -> Iterator[ast.expr]:
    """Yield the numbers that are assigned to a variable, alone or as one of several."""
    for assignment in code.nodes(ast.Assign):
        targets, values = (getattr(side, "elts", [side]) for side in (assignment.targets[0], assignment.value))
        for target, value in zip(targets, values, strict=False):
            if code.module.variable(target) is variable and type(literal(value)) in (int, float):
                yield value


def blank_lines(code: Code) -> Iterator[Edit]:
    for call in code.calls("split"):
        text = receiver(call)
        if text and len(call.args) == 1 and getattr(call.args[0], "value", None) in ("\n", "\r\n"):
            yield from code.replace(BLANK_LINE, call, f"{code.text(text)}.splitlines()")
    for loop in code.nodes(ast.For):
        splits = any(called(node) == "split" for node in ast.walk(loop.body[0]))
        if splits and code.types(loop.target) & TEXTS:
            skip = code.under(f"if not {code.text(loop.target)}.strip()", "continue")
            yield from code.insert(BLANK_LINE, loop.body[0], skip)


def _needing_items(code: Code) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Yield each expression that fails if some collection is empty, with that collection."""
    for node in code.nodes(ast.Subscript):
        if integer(node.slice) in (0, -1) or "len(" in code.text(node.slice):
            yield node, node.value
    for call in code.calls("max", "min", "argmax", "argmin", "idxmax", "choice", "pop", "popleft", "concat"):
        holder = call.args[0] if len(call.args) == 1 and called(call) != "pop" else receiver(call)
        if holder and not isinstance(holder, ast.GeneratorExp):
            yield call, holder
    for division in code.nodes(ast.BinOp):
        if isinstance(division.right, ast.Call) and called(division.right) == "len" and division.right.args:
            yield division, division.right.args[0]


def _ways_out(code: Code, statement: ast.stmt, holder: ast.expr) -> list[str]:
    """Return the statements with which the code could leave an empty collection alone."""
    ways = ["continue", "break"] if code.module.loops(statement) else []
    if function := code.module.function_of(statement):
        returns = [code.text(node) for node in ast.walk(function) if isinstance(node, ast.Return)]
        ways += [*returns[-3:], "return 0", f"return {code.text(holder)}", "return []"]
    return list(dict.fromkeys(ways))


EDITS = (removals, lookups, counted_loops, empty_values, empty_arguments, best_scores, blank_lines)
