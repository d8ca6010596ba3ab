"""What an edit may write at a place: the variables that have a value there, and the student's own expressions."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rules.memo import remembered
from rules.repair.catalogue.code import Code, by_rank
from rules.repair.catalogue.held import CODE, SIZED, TEXTS, Held, are_alike
from rules.repair.catalogue.reading import Spot
from rules.source.scopes import Variable
from rules.source.syntax import called, word_set

_MOST_VARIABLES, _MOST_EXPRESSIONS = 14, 8
_LONGEST = 40  # characters of an expression that is worth borrowing
_PURE = word_set("len sum min max abs int float ord str sorted set list tuple count index")
_UNREAD_WEIGHT = 2.0  # a value that nothing reads was probably meant for the faulty place
_DERIVED_WEIGHT = 0.6


class Value(NamedTuple):
    """`text` needs no parentheses as an operand. `weight` is 1 for the variable that is used nearest to the place."""

    text: str
    held: Held
    weight: float


def variables_at(code: Code, where: ast.AST, after: bool = False) -> list[Value]:
    """Return the variables and the attributes of `self` at a node, or just after a statement, the likeliest first."""
    return _variables(code, code.spot(where, after))


@remembered
def _variables(code: Code, spot: Spot) -> list[Value]:
    statement, found = spot.statement, []
    line = (spot.after and statement.end_lineno) or statement.lineno
    for name in code.names_at(spot, True):
        variable = spot.scope.lookup(name)
        if variable and not (held := code.types_in(variable, name)) & CODE:
            mentions = [*variable.reads, *(binding.node for binding in variable.bindings)]
            distance = min(abs(getattr(node, "lineno", 0) - line) for node in mentions)
            is_missed = not variable.reads or _should_end(code, statement, variable)
            found.append((variable.scope.frame is not spot.scope.frame, distance, name, held, is_missed))
    for name, uses in code.own_attributes(statement).items():
        distance, is_unread = min(abs(node.lineno - line) for node in uses), name not in code.module.attribute_reads
        found.append((False, distance, f"self.{name}", code.types(uses[0]), is_unread))
    values = [
        Value(name, held, _UNREAD_WEIGHT if is_missed else by_rank(rank))
        for rank, (_, _, name, held, is_missed) in enumerate(sorted(found, key=lambda row: row[:2]))
    ]
    return sorted(values, key=lambda value: -value.weight)[:_MOST_VARIABLES]


def _should_end(code: Code, loop: ast.stmt, variable: Variable) -> bool:
    """Say whether a `while` loop changes this variable, and none of those that its test reads."""
    stored = stored_in(loop) if isinstance(loop, ast.While) else set()
    return variable.name in stored and stored.isdisjoint(needs(code, vars(loop)["test"]))


def stored_in(statement: ast.stmt) -> set[str]:
    """Return the variables that are assigned anywhere in a statement."""
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}


def values_at(code: Code, where: ast.AST, after: bool = False) -> list[Value]:
    """Return those variables, the short expressions of the same function that can be read there, and their sizes."""
    return _values(code, code.spot(where, after))


@remembered
def _values(code: Code, spot: Spot) -> list[Value]:
    variables = _variables(code, spot)
    own = borrowable(code, spot, ast.Subscript, ast.Call, ast.BinOp, ast.Attribute)
    own = [node for node in own if code.types(node) and not code.types(node) & CODE][:_MOST_EXPRESSIONS]
    borrowed = [Value(code.operand(n), code.types(n), by_rank(r) * _DERIVED_WEIGHT) for r, n in enumerate(own)]
    sized = (value for value in (*variables, *borrowed) if value.held & (SIZED | TEXTS))
    sizes = [Value(f"len({each.text})", frozenset(("int",)), each.weight * _DERIVED_WEIGHT) for each in sized]
    best = {value.text: value for value in sorted([*variables, *sizes, *borrowed], key=lambda each: each.weight)}
    return sorted(best.values(), key=lambda value: -value.weight)


def borrowable(code: Code, spot: Spot, *types: type[ast.expr]) -> list[ast.expr]:
    """Return the expressions of a spot's function that change nothing and can be read there, nearest first."""
    known, own = set(code.names_at(spot, True)), _pure_expressions(code, code.module.function_of(spot.statement))
    found = [node for node in own if isinstance(node, types) and needs(code, node) <= known]
    found.sort(key=lambda node: abs(node.lineno - spot.statement.lineno))
    first = {code.text(node): node for node in reversed(found)}
    return [node for node in found if first[code.text(node)] is node]


@remembered
def _pure_expressions(code: Code, function: ast.AST | None) -> list[ast.expr]:
    return [node for node in code.sites if code.module.function_of(node) is function and _is_short_and_pure(code, node)]


def renamings(code: Code, node: ast.AST, variables: list[Value]) -> Iterator[tuple[list[ast.Name], Value]]:
    """Yield the mentions of each variable in some code, with each other variable that could take its place."""
    mentions = defaultdict(list)
    for part in ast.walk(node):
        if isinstance(part, ast.Name) and part.id in needs(code, node):
            mentions[part.id].append(part)
    for nodes in mentions.values():
        for value in variables:
            if value.text not in mentions and are_alike(value.held, code.types(nodes[0])):
                yield nodes, value


@remembered
def needs(code: Code, node: ast.AST) -> set[str]:
    """Return the variables that must have a value for some code to run."""
    variables = (code.module.variable(part) for part in ast.walk(node) if isinstance(part, ast.Name))
    return {
        variable.name
        for variable in variables
        if variable and variable.name != "self" and variable.bindings
        if variable.bindings[0].kind not in ("import", "function", "class")
    }


def _is_short_and_pure(code: Code, node: ast.expr) -> bool:
    calls = (called(part) for part in ast.walk(node) if isinstance(part, ast.Call))
    return len(code.text(node)) <= _LONGEST and all(name in _PURE or name.startswith("is") for name in calls)
