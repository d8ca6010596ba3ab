"""Idioms for arithmetic: thresholds, rounding, division and numbers that are still text."""

import ast
from collections.abc import Iterator

from rules.repair.catalogue.code import Code
from rules.repair.catalogue.held import ARRAYS, FLOATS, NUMBERS, TEXTS
from rules.repair.edits import Edit, Kind
from rules.source.syntax import called, integer, receiver

_FLOAT_ERROR = "부동소수점 오차 때문에 기준값과 정확히 같아야 할 값이 기준에서 아주 조금 벗어난다."
INEXACT_PRODUCT = Kind(_FLOAT_ERROR, 0.8, named=True, often_lucky=True, harmless=True)
INEXACT_COMPARISON = Kind(_FLOAT_ERROR, 0.7, named=True, often_lucky=True, harmless=True)
ROUNDING = Kind("{old} 식이 값을 올리거나 버려서, 그 값을 쓰는 비교나 계산이 어긋난다.", 1, named=True)
ROUNDING_AND_ERROR = Kind(ROUNDING.reason, 0.75, named=True)  # after the error alone, which `ceil` may magnify
INTEGER_DIVISION = Kind("{old} 식은 정수 나눗셈이어서 소수 부분을 버린다.", 1, named=True)
ZERO_DIVISION = Kind("{old} 식의 분모가 0이 되는 경우를 따로 처리하지 않는다.", 0.6, named=True)
LOG_OF_ZERO = Kind("{old} 식에 0이 들어오는 경우를 따로 처리하지 않는다.", 0.6, named=True)
STILL_TEXT = Kind("{old} 값을 숫자로 바꾸지 않고 문자열인 채로 쓴다.", 0.8, named=True)
WHOLE_ONLY = Kind("{old} 식은 소수점이 있는 값을 받지 못한다.", 0.6, named=True)
SCALE = Kind("{old} 값에서 비율과 백분율이 섞여 크기가 100배 어긋난다.", 0.35, named=True, often_lucky=True)
SQUARED = Kind("{old} 비교의 한쪽만 제곱한 값이다.", 0.3, named=True, often_lucky=True)

_ROUNDERS = ("int", "round", "floor", "ceil", "trunc", "around", "rint")
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


def inexact_thresholds(code: Code) -> Iterator[Edit]:
    for node in code.nodes(ast.BinOp):
        is_whole_term = not isinstance(code.module.parent(node), ast.BinOp)
        if isinstance(node.op, (ast.Mult, ast.Div)) and is_whole_term and _is_numeric(code, node):
            factors = sorted(name.id for name in ast.walk(node) if isinstance(name, ast.Name))
            yield from code.replace(INEXACT_PRODUCT, node, f"round({code.text(node)}, 9)", " ".join(factors))
    for comparison, left, right in _orderings(code):
        if code.may_be(left, FLOATS) or code.may_be(right, FLOATS):
            # Values that are equal but for the error must go the way that equal values go now.
            sign = "-" if isinstance(comparison.ops[0], (ast.GtE, ast.Lt)) else "+"
            yield from code.replace(INEXACT_COMPARISON, right, f"{code.text(right)} {sign} 1e-9")


def rounding(code: Code) -> Iterator[Edit]:
    for call in code.calls(*_ROUNDERS, "float"):
        value = _formatted(call.args[0]) if called(call) == "float" and call.args else None
        if called(call) != "float" and call.args and code.may_be(call.args[0], NUMBERS | ARRAYS):
            value = call.args[0]
        if value is not None and (called(call) != "int" or not isinstance(value, (ast.Subscript, ast.Call))):
            yield from code.replace(ROUNDING, call, code.text(value), called(call))
            yield from code.replace(ROUNDING_AND_ERROR, call, f"round({code.text(value)}, 9)", f"{called(call)} 9")
            if len(call.args) == 2 and integer(call.args[1]) in (0, 1):
                yield from code.replace(ROUNDING, call, f"round({code.text(value)}, 2)", "two places")
    for node in code.nodes(ast.BinOp):
        left, right = code.operand(node.left), code.operand(node.right)
        if isinstance(node.op, ast.FloorDiv) and not code.module.python2:
            yield from code.replace(INTEGER_DIVISION, node, code.text(node).replace("//", "/"))
        elif isinstance(node.op, (ast.Div, ast.FloorDiv)) and not code.module.python3:
            yield from code.replace(INTEGER_DIVISION, node, f"1.0 * {left} / {right}", "float")


def zero_guards(code: Code) -> Iterator[Edit]:
    for node in code.nodes(ast.BinOp):
        if isinstance(node.op, (ast.Div, ast.FloorDiv)) and not isinstance(node.right, ast.Constant):
            guarded = f"{code.text(node)} if {code.operand(node.right)} != 0 else 0"
            yield from code.replace(ZERO_DIVISION, node, guarded, code.text(node.right))
    for statement in code.nodes(ast.AugAssign):
        if isinstance(statement.op, ast.Div):
            guarded = code.under(f"if {code.operand(statement.value)} != 0", code.text(statement))
            yield from code.restate(ZERO_DIVISION, [statement], guarded)
    for call in code.calls("log", "log2", "log10"):
        if call.args and not isinstance(call.args[0], ast.Constant):
            guarded = f"{code.text(call)} if {code.operand(call.args[0])} > 0 else 0"
            yield from code.replace(LOG_OF_ZERO, call, guarded, "0")


def conversions(code: Code) -> Iterator[Edit]:
    for node in code.nodes(ast.Subscript):
        is_argument = code.text(code.value_of(node.value)).endswith("argv") and not isinstance(node.slice, ast.Slice)
        if is_argument and called(code.module.parent(node)) not in ("int", "float", "open"):
            for number in ("int", "float"):
                yield from code.replace(STILL_TEXT, node, f"{number}({code.text(node)})")
    for _, left, right in _orderings(code, numeric=False):
        for side in (left, right):
            if code.types(side) & TEXTS:
                yield from code.replace(STILL_TEXT, side, f"float({code.text(side)})")
    for call in code.calls("int"):
        if len(call.args) == 1 and isinstance(call.args[0], (ast.Name, ast.Subscript, ast.Attribute)):
            yield from code.replace(WHOLE_ONLY, call, f"float({code.text(call.args[0])})")


def scales(code: Code) -> Iterator[Edit]:
    for statement in code.results:
        value = statement.value
        if value and any(isinstance(part, ast.BinOp) and isinstance(part.op, ast.Div) for part in ast.walk(value)):
            yield from code.replace(SCALE, value, f"{code.text(value)} * 100", "percent")
        if value and called(value) in ("int", "float") and "argv" in code.text(value):
            yield from code.replace(SCALE, value, f"{code.text(value)} / 100.0")
    for comparison, left, right in _orderings(code):
        if code.may_be(left, FLOATS) and isinstance(right, (ast.Name, ast.Attribute)):
            yield from code.replace(SQUARED, comparison, f"{code.text(comparison)} ** 2")


def _orderings(code: Code, numeric: bool = True) -> Iterator[tuple[ast.Compare, ast.expr, ast.expr]]:
    for node in code.nodes(ast.Compare):
        sides = node.left, node.comparators[0]
        is_ordering = len(node.ops) == 1 and isinstance(node.ops[0], _ORDERINGS)
        if is_ordering and (not numeric or all(code.may_be(side, NUMBERS) for side in sides)):
            yield node, *sides


def _is_numeric(code: Code, node: ast.BinOp) -> bool:
    sides = (node.left, node.right)
    return all(code.may_be(side, NUMBERS) and not isinstance(side, (ast.List, ast.Tuple)) for side in sides)


def _formatted(node: ast.expr) -> ast.expr | None:
    """Return the number that an expression writes out to so many places."""
    if isinstance(node, ast.Call) and called(node) == "format" and node.args:
        return node.args[0] if receiver(node) is None or len(node.args) == 1 else None
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod) and isinstance(node.left, ast.Constant):
        return node.right
    if isinstance(node, ast.JoinedStr) and len(node.values) == 1 and isinstance(node.values[0], ast.FormattedValue):
        return node.values[0].value
    return None


EDITS = (rounding, inexact_thresholds, zero_guards, conversions, scales)
