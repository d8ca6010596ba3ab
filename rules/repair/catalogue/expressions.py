"""General small changes to expressions. Their reasons only say what changed."""

import ast
import builtins
from collections.abc import Iterator
from difflib import get_close_matches

import libcst as cst

from rules.repair.catalogue.code import INTEGERS, NUMBERS, SETS, SIZED, Code
from rules.repair.edits import Edit, Kind
from rules.source.syntax import called, integer

_INSTEAD = "{old} 자리에는 {new} 코드가 와야 한다."
BOUNDARY = Kind("{old} 비교가 양쪽 값이 같은 경우를 반대로 처리한다.", 0.95, named=True, often_lucky=True)
MISSPELT = Kind("{new} 이름을 써야 할 자리에 정의되지 않은 {old} 이름을 쓴다.", 1, named=True, for_crash=True)
OPPOSITE = Kind(_INSTEAD, 0.5)
OPERATOR = Kind(_INSTEAD, 0.4)
CONSTANT = Kind(_INSTEAD, 0.4)
OFF_BY_ONE = Kind("{new} 값이어야 할 자리에 하나 어긋난 {old} 값을 쓴다.", 0.33)
VARIABLE = Kind("{old} 변수가 아니라 {new} 변수를 써야 한다.", 0.3)
UNREAD = Kind(VARIABLE.reason, 0.55)
OTHER_TYPE = Kind(VARIABLE.reason, 0.25, for_crash=True)
FIXED_SIZE = Kind("{old} 값을 고정해 두어서 크기가 다른 입력에서는 맞지 않는다.", 0.35, named=True, often_lucky=True)
SURPLUS_TERM = Kind(_INSTEAD, 0.33, removes_code=True)
SHORTER = Kind(_INSTEAD, 0.28)
UNLIKELY = Kind(_INSTEAD, 0.18)

_Operators = dict[type, tuple[type, ...]]
_BOUNDARIES = {
    cst.LessThan: cst.LessThanEqual,
    cst.LessThanEqual: cst.LessThan,
    cst.GreaterThan: cst.GreaterThanEqual,
    cst.GreaterThanEqual: cst.GreaterThan,
}
_COMPARISONS: _Operators = {
    cst.LessThan: (cst.GreaterThan, cst.GreaterThanEqual, cst.Equal, cst.NotEqual),
    cst.LessThanEqual: (cst.GreaterThanEqual, cst.GreaterThan, cst.Equal, cst.NotEqual),
    cst.GreaterThan: (cst.LessThan, cst.LessThanEqual, cst.Equal, cst.NotEqual),
    cst.GreaterThanEqual: (cst.LessThanEqual, cst.LessThan, cst.Equal, cst.NotEqual),
    cst.Equal: (cst.NotEqual, cst.LessThanEqual, cst.GreaterThanEqual, cst.LessThan, cst.GreaterThan),
    cst.NotEqual: (cst.Equal, cst.LessThan, cst.GreaterThan, cst.LessThanEqual, cst.GreaterThanEqual),
    cst.In: (cst.NotIn,),
    cst.NotIn: (cst.In,),
    cst.Is: (cst.IsNot, cst.Equal),
    cst.IsNot: (cst.Is, cst.NotEqual),
}
_OPERATORS: _Operators = {
    cst.Add: (cst.Subtract, cst.Multiply),
    cst.Subtract: (cst.Add,),
    cst.Multiply: (cst.Divide, cst.Add, cst.Power),
    cst.Divide: (cst.Multiply, cst.FloorDivide),
    cst.FloorDivide: (cst.Modulo,),
    cst.Power: (cst.Multiply,),
    cst.BitXor: (cst.Power, cst.BitOr),
    cst.BitOr: (cst.BitAnd,),
    cst.BitAnd: (cst.BitOr,),
    cst.And: (cst.Or,),
    cst.Or: (cst.And,),
}
_RELATED = (
    ("min", "max"),
    ("argmin", "argmax"),
    ("idxmin", "idxmax"),
    ("any", "all"),
    ("floor", "ceil"),
    ("union", "intersection", "difference"),
    ("issubset", "issuperset"),
    ("append", "extend"),
    ("add", "update"),
    ("keys", "values", "items"),
    ("pop", "remove"),
    ("sum", "len"),
    ("list", "tuple", "set"),
    ("combinations", "permutations"),
)
_MOST_VARIABLES, _NEAREST = 10, 3


def operators(code: Code) -> Iterator[Edit]:
    for comparison in code.nodes(ast.Compare):
        syntax = code.syntax(comparison)
        if isinstance(syntax, cst.Comparison):
            yield from _comparisons(code, comparison, syntax)
    for node in code.nodes(ast.BinOp, ast.BoolOp):
        syntax = code.syntax(node)
        if isinstance(syntax, (cst.BinaryOperation, cst.BooleanOperation)):
            for other in _OPERATORS.get(type(syntax.operator), ()):
                yield from code.rewrite(OPERATOR, node, syntax.with_changes(operator=other()))
    for statement in code.nodes(ast.AugAssign):
        target, value = code.text(statement.target), code.text(statement.value)
        for sign in ("=", "+=", "-="):
            yield from code.replace(OPERATOR, statement, f"{target} {sign} {value}")
    for assignment in code.nodes(ast.Assign):
        variable = assignment.targets[0]
        can_grow = not isinstance(variable, ast.Tuple) and code.may_be(variable, NUMBERS | {"str", "list"})
        if can_grow and code.module.loops(assignment):
            yield from code.replace(SHORTER, assignment, f"{code.text(variable)} += {code.text(assignment.value)}")


def _comparisons(code: Code, node: ast.Compare, syntax: cst.Comparison) -> Iterator[Edit]:
    for part in syntax.comparisons:
        operator = type(part.operator)
        choices = [(OPPOSITE if rank == 0 else OPERATOR, other) for rank, other in enumerate(_COMPARISONS[operator])]
        if operator in _BOUNDARIES:
            choices.append((BOUNDARY, _BOUNDARIES[operator]))
        for kind, other in choices:
            changed = [each.with_changes(operator=other()) if each is part else each for each in syntax.comparisons]
            family = f"{operator.__name__} {other.__name__} {code.text(node.comparators[-1])}"
            yield from code.rewrite(kind, node, syntax.with_changes(comparisons=changed), family)


def constants(code: Code) -> Iterator[Edit]:
    for node in code.nodes(ast.Constant, ast.UnaryOp):
        value, parent = integer(node), code.module.parent(node)
        if isinstance(node, ast.Constant) and isinstance(node.value, bool):
            yield from code.replace(OPPOSITE, node, str(not node.value))
        elif value is not None and integer(parent) is None:
            if isinstance(parent, ast.Subscript) and value in (0, -1):
                yield from code.replace(OPPOSITE, node, str(-1 - value))
            for other in dict.fromkeys((value - 1, value + 1, 0)):
                yield from code.replace(CONSTANT if abs(other - value) == 1 else SHORTER, node, str(other))
            if abs(value) > 2:
                yield from _sizes(code, node)
        elif isinstance(node, ast.Constant) and isinstance(node.value, float):
            for number in (0.0, 1.0, node.value - 1, node.value + 1):
                yield from code.replace(SHORTER, node, repr(number))
        elif isinstance(node, ast.Constant) and node.value is None and isinstance(parent, ast.Return):
            for text in ("0", "[]"):
                yield from code.replace(CONSTANT, node, text)


def _sizes(code: Code, node: ast.expr) -> Iterator[Edit]:
    """A number that fits only the course's data may stand for the size of something."""
    around = code.module.lines[node.lineno - 1]
    for name in code.names(node, shared=True)[:12]:
        if code.types_of(name, node) & SIZED and f"len({name})" not in around:
            yield from code.replace(FIXED_SIZE, node, f"len({name})")
        elif code.types_of(name, node) & INTEGERS:
            yield from code.replace(UNLIKELY, node, name)


def off_by_one(code: Code) -> Iterator[Edit]:
    places: list[ast.expr | None] = []
    for call in code.calls("range", "xrange", "combinations", "insert", "pop"):
        places += call.args[1:] if called(call) == "combinations" else call.args[:2]
        if called(call) == "range" and len(call.args) == 1:
            yield from code.replace(SHORTER, call, f"range(1, {code.text(call.args[0])})")
    for part in code.module.nodes(ast.Slice):
        places += [part.lower, part.upper]
    places += [side for node in code.nodes(ast.Compare) for side in node.comparators if called(side) == "len"]
    places += [node.comparators[0] for node in code.nodes(ast.Compare) if called(node.left) == "len"]
    places += [node.slice for node in code.nodes(ast.Subscript) if code.types(node.slice) & INTEGERS]
    values = (statement.value for statement in code.results)
    places += [value for value in values if value and (called(value) == "len" or code.types(value) & INTEGERS)]
    for place in places:
        if place is not None and integer(place) is None and code.may_be(place, NUMBERS):
            for sign in "+-":
                yield from code.replace(OFF_BY_ONE, place, f"{code.text(place)} {sign} 1")


def conditions(code: Code) -> Iterator[Edit]:
    holders: list[ast.If | ast.While | ast.IfExp] = code.nodes(ast.If, ast.While, ast.IfExp)
    tests = [holder.test for holder in holders]
    tests += [test for loop in code.module.nodes(ast.comprehension) for test in loop.ifs]
    tests += [value for node in code.nodes(ast.BoolOp) for value in node.values]
    for test in tests:
        if not isinstance(test, (ast.Compare, ast.UnaryOp, ast.Constant)):
            yield from code.replace(OPPOSITE, test, f"not {code.operand(test)}")
    for negation in code.nodes(ast.UnaryOp):
        if integer(negation) is None:
            yield from code.replace(OPPOSITE, negation, code.text(negation.operand))
    for node in code.nodes(ast.BoolOp):
        word = " and " if isinstance(node.op, ast.And) else " or "
        for dropped in node.values:
            kept = [value for value in node.values if value is not dropped]
            texts = (code.operand(value) if isinstance(value, ast.BoolOp) else code.text(value) for value in kept)
            yield from code.replace(SHORTER, node, word.join(texts))
        yield from code.replace(UNLIKELY, node, word.join(map(code.operand, reversed(node.values))))


def terms(code: Code) -> Iterator[Edit]:
    for node in code.nodes(ast.BinOp):
        if isinstance(node.op, ast.Mod):
            continue
        left, right = code.operand(node.left), code.operand(node.right)
        yield from code.replace(SURPLUS_TERM if integer(node.right) == 1 else SHORTER, node, code.text(node.left))
        yield from code.replace(UNLIKELY, node, code.text(node.right))
        sign = {ast.Sub: "-", ast.Div: "/", ast.Add: "+"}.get(type(node.op))
        if sign and (sign != "+" or not code.may_be(node.left, NUMBERS) or isinstance(node.right, ast.List)):
            yield from code.replace(SHORTER, node, f"{right} {sign} {left}")
        if sign in ("+", "-") and isinstance(node.right, ast.BinOp) and isinstance(node.right.op, ast.Div):
            top, bottom = code.operand(node.right.left), code.operand(node.right.right)
            yield from code.replace(SHORTER, node, f"({code.text(node.left)} {sign} {top}) / {bottom}")
    for item in code.nodes(ast.Subscript):
        if isinstance(item.ctx, ast.Load):
            kind = SHORTER if isinstance(item.slice, ast.Slice) else UNLIKELY
            yield from code.replace(kind, item, code.text(item.value))
            if isinstance(item.slice, ast.Name):
                yield from code.replace(UNLIKELY, item, item.slice.id)
    for comparison in code.nodes(ast.Compare):
        sides = (comparison.left, comparison.comparators[0])
        if all(code.types(side) & {"tuple", "list"} for side in sides) or isinstance(sides[0], ast.Subscript):
            for index in (0, 1):
                if len(comparison.ops) == 1 and not code.types(sides[1]) & NUMBERS and integer(sides[1]) is None:
                    text = code.text(comparison).replace(code.text(sides[0]), f"{code.text(sides[0])}[{index}]", 1)
                    yield from code.replace(UNLIKELY, comparison, f"{text}[{index}]")


def functions(code: Code) -> Iterator[Edit]:
    for call in code.nodes(ast.Call):
        name, text = called(call), code.text(call.func)
        for other in (other for group in _RELATED if name in group for other in group if other != name):
            kind = UNLIKELY if name in ("len", "list", "tuple", "set") else OPPOSITE
            yield from code.replace(kind, call.func, text.removesuffix(name) + other)
        if len(call.args) == 1 and name not in ("len", "range", "str", "open", "print", "append", "write", "add"):
            yield from code.replace(UNLIKELY, call, code.text(call.args[0]))
        for first, second in zip(call.args, call.args[1:], strict=False):
            between = code.text(call).partition(code.text(first))[2].partition(code.text(second))[0]
            pair = f"{code.text(first)}{between}{code.text(second)}"
            swapped = code.text(call).replace(pair, f"{code.text(second)}{between}{code.text(first)}", 1)
            if name not in ("print", "open", "range", "isinstance", "round", "map", "max", "min"):
                yield from code.replace(SHORTER, call, swapped)
    for loop in code.nodes(ast.For):
        if code.types(loop.iter) & SIZED - SETS:
            yield from code.replace(UNLIKELY, loop.iter, f"range(len({code.text(loop.iter)}))")
        if called(loop.iter) == "len":
            yield from code.replace(OPPOSITE, loop.iter, f"range({code.text(loop.iter)})")
    for statement in code.nodes(ast.Return):
        if statement.value and code.types(statement.value) & SIZED:
            for form in ("list({})", "tuple({})", "{}[::-1]"):
                yield from code.replace(UNLIKELY, statement.value, form.format(code.text(statement.value)))


def variables(code: Code) -> Iterator[Edit]:
    for node in code.nodes(ast.Name):
        if not isinstance(node.ctx, ast.Load):
            continue
        if code.module.variable(node) is None and not hasattr(builtins, node.id):
            known = [*code.names(node, shared=True), *code.module.scope.variables, *dir(builtins)]
            for name in dict.fromkeys([*get_close_matches(node.id, known, 2), *code.names(node)[:_MOST_VARIABLES]]):
                yield from code.replace(MISSPELT, node, name)
        elif code.module.variable(node) and node.id != "self" and not _is_called_or_library(code, node):
            yield from _other_variables(code, node)


def _is_called_or_library(code: Code, node: ast.Name) -> bool:
    is_called = getattr(code.module.parent(node), "func", None) is node
    return bool(code.types(node) & {"module"}) or (is_called and bool(code.types(node) & {"function", "type"}))


def _other_variables(code: Code, node: ast.Name) -> Iterator[Edit]:
    """A variable that nothing reads is the likeliest, then one of the same type. A crash can come from any."""
    parent = code.module.parent(node)
    # Comparing a variable with itself only switches a branch on or off, which other edits do plainly.
    compared = [getattr(side, "id", "") for side in ast.iter_child_nodes(parent)] if type(parent) is ast.Compare else []
    others = [name for name in code.names(node, shared=True) if name != node.id and name not in compared]
    alike = [name for name in others if _are_alike(code.types(node), code.types_of(name, node))]
    scope = code.module.scope_of(node)
    for name in others[:_MOST_VARIABLES]:
        variable = scope.lookup(name)
        if variable and not variable.reads:
            yield from code.replace(UNREAD if name in alike else VARIABLE, node, name)
    for rank, name in enumerate(alike[:_MOST_VARIABLES]):
        yield from code.replace(VARIABLE if rank < _NEAREST else UNLIKELY, node, name)
    for name in others[:_MOST_VARIABLES]:
        if name not in alike:
            yield from code.replace(OTHER_TYPE, node, name)


def attributes(code: Code) -> Iterator[Edit]:
    stored: dict[ast.AST | None, list[str]] = {}
    for node in code.nodes(ast.Attribute):
        if isinstance(node.ctx, ast.Store) and getattr(node.value, "id", "") == "self":
            owner = next((outer for outer in code.module.ancestors(node) if isinstance(outer, ast.ClassDef)), None)
            stored.setdefault(owner, []).append(node.attr)
    known = list(dict.fromkeys(name for names in stored.values() for name in names))
    for node in code.nodes(ast.Attribute):
        siblings = [name for names in stored.values() if node.attr in names for name in names if name != node.attr]
        if not siblings and isinstance(node.ctx, ast.Store):
            siblings = known
        for name in get_close_matches(node.attr, list(dict.fromkeys(siblings)), 3, cutoff=0):
            yield from code.replace(UNLIKELY, node, f"{code.text(node.value)}.{name}")


def _are_alike(first: frozenset[str], second: frozenset[str]) -> bool:
    return bool(first & second) or any(first & group and second & group for group in (NUMBERS, SETS))


CHANGES = (operators, constants, off_by_one, conditions, terms, functions, variables, attributes)
