"""Small questions about single nodes."""

import ast
import re
from typing import TypeGuard, TypeVar

Node = TypeVar("Node", bound=ast.AST)


def last_name(node: ast.AST | None) -> str:
    """`c` for `a.b.c`, `a` for `a`, and nothing for other expressions."""
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def method_name(node: ast.AST | None) -> str:
    """`split` for `x.split(...)`, and nothing if the node is no method call."""
    return node.func.attr if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) else ""


def called(node: ast.AST | None) -> str:
    """Return the last name of the function that a node calls, or nothing if it is no call."""
    return last_name(node.func) if isinstance(node, ast.Call) else ""


def is_call(node: ast.AST | None, *names: str) -> TypeGuard[ast.Call]:
    """Whether the node calls a function or method that is spelt with one of these names."""
    return called(node) in names


def receiver(node: ast.AST | None) -> ast.expr | None:
    """Return `x` of the call `x.method()`."""
    return node.func.value if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) else None


def integer(node: ast.AST | None) -> int | None:
    """Return the value of a whole-number literal, which may be negative."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        inner = integer(node.operand)
        return None if inner is None else -inner
    return node.value if isinstance(node, ast.Constant) and type(node.value) is int else None


def argument(call: ast.Call, index: int | None, *keywords: str) -> ast.expr | None:
    """The argument at a position, or under one of these keywords."""
    if index is not None and index < len(call.args):
        return call.args[index]
    return next((keyword.value for keyword in call.keywords if keyword.arg in keywords), None)


def literal(node: ast.AST | None) -> object:
    """The value of a literal, or None if the node is not one."""
    if isinstance(node, ast.Constant):
        return node.value
    if not isinstance(node, (ast.UnaryOp, ast.Tuple, ast.List, ast.Set, ast.Dict)):
        return None
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError, RecursionError):
        return None


def is_ellipsis(node: ast.AST | None) -> bool:
    """Whether the node is `...`."""
    return isinstance(node, ast.Constant) and node.value is ...


def is_none(node: ast.AST | None) -> bool:
    """Whether the node is `None` written out."""
    return isinstance(node, ast.Constant) and node.value is None


def is_ordering(node: ast.AST) -> TypeGuard[ast.Compare]:
    """Whether the node compares with `<`, `<=`, `>` or `>=`."""
    return isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.Lt, ast.LtE, ast.Gt, ast.GtE))


def inside(node: ast.AST, *types: type[Node]) -> list[Node]:
    """The nodes of these types in a node, itself included, from the outside in."""
    return [part for part in ast.walk(node) if isinstance(part, types)]


def root_of(node: ast.AST) -> ast.AST:
    """`a` for `a.b[c].d`."""
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        node = node.value
    return node


def container_of(node: ast.expr) -> ast.expr:
    """`a.b` for `a.b[c][d]`."""
    while isinstance(node, ast.Subscript):
        node = node.value
    return node


def word_set(text: str) -> frozenset[str]:
    """The names in a list that is written with spaces between them."""
    return frozenset(text.split())


def words(name: str) -> list[str]:
    """The lower-case words of an identifier in any naming style, without digits."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
