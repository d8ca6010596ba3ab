"""Cython's expression nodes as Python's."""

import ast
from collections.abc import Callable
from typing import Any, TypeVar

Node = TypeVar("Node", bound=ast.AST)
OPERATORS: dict[str, Any] = {
    "+": ast.Add, "-": ast.Sub, "*": ast.Mult, "/": ast.Div, "//": ast.FloorDiv, "%": ast.Mod, "**": ast.Pow,
    "@": ast.MatMult, "&": ast.BitAnd, "|": ast.BitOr, "^": ast.BitXor, "<<": ast.LShift, ">>": ast.RShift,
    "==": ast.Eq, "!=": ast.NotEq, "<": ast.Lt, "<=": ast.LtE, ">": ast.Gt, ">=": ast.GtE, "and": ast.And,
    "in": ast.In, "not_in": ast.NotIn, "is": ast.Is, "is_not": ast.IsNot, "or": ast.Or,
}  # fmt: skip


def kind(node: Any) -> str:
    return type(node).__name__.removesuffix("Node")


def children(node: Any) -> list[Any]:
    values = (getattr(node, name, None) for name in node.child_attrs or ())
    return [child for value in values for child in (value if isinstance(value, list) else [value]) if child]


def located(node: Node, origin: Any) -> Node:
    """Gives `node` a position. Cython places an operation at its operator, where Python places it at its start."""
    if not hasattr(node, "lineno"):
        parts = [
            (child.lineno, child.col_offset)
            for child in ast.iter_child_nodes(node)
            if isinstance(child, ast.expr) and hasattr(child, "lineno")
        ]
        line, column = min([origin.pos[1:], *parts])
        last = max([line, *(getattr(child, "end_lineno", None) or 0 for child in ast.iter_child_nodes(node))])
        vars(node).update(lineno=line, col_offset=column, end_lineno=last, end_col_offset=column)
    return node


def expression(node: Any) -> ast.expr:
    convert = _EXPRESSIONS.get(kind(node), _binary if hasattr(node, "operand2") else _other)
    return located(convert(node), node)


def stored(node: Any) -> ast.expr:
    """An assignment's target."""
    pending = [target := expression(node)]
    for part in pending:
        vars(part)["ctx"] = ast.Store()
        pending += [part.value] if isinstance(part, ast.Starred) else getattr(part, "elts", [])
    return target


def signature(node: Any) -> ast.arguments:
    result = ast.arguments([], [], None, [], [], None, [])
    for argument in node.args:
        declarator = argument.declarator
        while hasattr(declarator, "base"):
            declarator = declarator.base
        name = declarator.name or getattr(argument.base_type, "name", "_")  # an untyped name is parsed as a type
        default = argument.default and expression(argument.default)
        (result.kwonlyargs if argument.kw_only else result.args).append(located(ast.arg(str(name)), argument))
        if argument.kw_only or default:
            (result.kw_defaults if argument.kw_only else result.defaults).append(default)
    stars = (getattr(node, name, None) for name in ("star_arg", "starstar_arg"))
    result.vararg, result.kwarg = (located(ast.arg(str(star.name)), star) if star else None for star in stars)
    return result


def _all(nodes: list[Any]) -> list[ast.expr]:
    return [expression(node) for node in nodes]


def _other(node: Any) -> ast.expr:
    """What no rule asks about becomes an opaque call, so that the names inside it still count as read."""
    inner = [*children(node), *([node.mult_factor] if getattr(node, "mult_factor", None) else [])]
    return ast.Call(ast.Constant(...), _all(inner), [])


def _binary(node: Any) -> ast.expr:
    left, operator, right = expression(node.operand1), OPERATORS[node.operator](), expression(node.operand2)
    if isinstance(operator, ast.boolop):
        return ast.BoolOp(operator, [left, right])
    if not isinstance(operator, ast.cmpop):
        return ast.BinOp(left, operator, right)
    comparison = ast.Compare(left, [operator], [right])
    while node := node.cascade:
        comparison.ops.append(OPERATORS[node.operator]())
        comparison.comparators.append(expression(node.operand2))
    return comparison


def _call(node: Any) -> ast.expr:
    def keywords(group: Any) -> list[ast.keyword]:
        if kind(group) != "Dict":
            return [ast.keyword(None, expression(group))] if group else []
        return [ast.keyword(str(item.key.value), expression(item.value)) for item in group.key_value_pairs]

    given = expression(node.positional_args)
    arguments: list[ast.expr] = given.elts if isinstance(given, ast.Tuple) else [ast.Starred(given, ast.Load())]
    return ast.Call(expression(node.function), arguments, keywords(node.keyword_args))


def _comprehension(node: Any) -> ast.expr:
    clauses: list[ast.comprehension] = []
    inner = node.loop
    while kind(inner) in ("ForInStat", "IfStat"):
        if kind(inner) == "IfStat":
            inner = inner.if_clauses[0]
            clauses[-1].ifs.append(expression(inner.condition))
        else:
            clauses.append(ast.comprehension(stored(inner.target), expression(inner.iterator.sequence), [], 0))
        inner = inner.body
    if kind(node) == "GeneratorExpression":
        return ast.GeneratorExp(expression(getattr(inner.expr, "arg", inner.expr)), clauses)
    if kind(inner) == "DictComprehensionAppend":
        item = inner.dict_item
        return ast.DictComp(expression(item.key), expression(item.value), clauses)
    return (ast.SetComp if node.type.name == "set" else ast.ListComp)(expression(inner.expr), clauses)


def _slice(node: Any) -> ast.Slice:
    bounds = (getattr(node, name, None) for name in ("start", "stop", "step"))
    return ast.Slice(*(expression(bound) if bound and kind(bound) != "None" else None for bound in bounds))


def _number(node: Any) -> ast.expr:
    return ast.Constant(float(node.value) if kind(node) == "Float" else node.compile_time_value(None))


_EXPRESSIONS: dict[str, Callable[[Any], ast.expr]] = {
    "Name": lambda node: ast.Name(str(node.name), ast.Load()),
    "Int": _number,
    "Float": _number,
    "Bool": lambda node: ast.Constant(bool(node.value)),
    "None": lambda node: ast.Constant(None),
    "Unicode": lambda node: ast.Constant(str(node.value)),
    "Attribute": lambda node: ast.Attribute(expression(node.obj), str(node.attribute), ast.Load()),
    "Index": lambda node: ast.Subscript(expression(node.base), expression(node.index), ast.Load()),
    "SliceIndex": lambda node: ast.Subscript(expression(node.base), _slice(node), ast.Load()),
    "Slice": _slice,
    "Tuple": lambda node: ast.Tuple(_all(node.args), ast.Load()),
    "List": lambda node: ast.List(_all(node.args), ast.Load()),
    "Set": lambda node: ast.Set(_all(node.args)),
    "Dict": lambda node: ast.Dict(
        [expression(item.key) for item in node.key_value_pairs], _all([item.value for item in node.key_value_pairs])
    ),
    "StarredUnpacking": lambda node: ast.Starred(expression(node.target), ast.Load()),
    "SimpleCall": lambda node: ast.Call(expression(node.function), _all(node.args), []),
    "GeneralCall": _call,
    "UnaryMinus": lambda node: ast.UnaryOp(ast.USub(), expression(node.operand)),
    "Not": lambda node: ast.UnaryOp(ast.Not(), expression(node.operand)),
    "Typecast": lambda node: expression(node.operand),
    "CondExpr": lambda node: ast.IfExp(*_all([node.condition, node.true_val, node.false_val])),
    "Lambda": lambda node: ast.Lambda(signature(node), expression(node.result_expr)),
    "Comprehension": _comprehension,
    "GeneratorExpression": _comprehension,
}
