"""What an edit may write at a place: the variables that have a value there, and the student's own expressions."""

import ast
from typing import NamedTuple

from rules.repair.catalogue.code import Code, by_rank
from rules.repair.catalogue.held import CODE, SIZED, TEXTS, Held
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
    module, statement = code.module, code.module.statement(where)
    scope, line = module.scope_of(where), (after and statement.end_lineno) or statement.lineno
    key = "variables", scope, statement, after
    if key not in code.memo:
        found = []
        for name in code.names(where, shared=True, after=after):
            variable, held = scope.lookup(name), code.types_of(name, where)
            if variable and not held & CODE:
                mentions = [*variable.reads, *(binding.node for binding in variable.bindings)]
                distance = min(abs(getattr(node, "lineno", 0) - line) for node in mentions)
                is_missed = not variable.reads or _should_end(code, statement, variable)
                found.append((variable.scope.frame is not scope.frame, distance, name, held, is_missed))
        for name, uses in code.own_attributes(statement).items():
            distance, is_unread = min(abs(node.lineno - line) for node in uses), name not in module.attribute_reads
            found.append((False, distance, f"self.{name}", code.types(uses[0]), is_unread))
        values = [
            Value(name, held, _UNREAD_WEIGHT if is_missed else by_rank(rank))
            for rank, (_, _, name, held, is_missed) in enumerate(sorted(found, key=lambda row: row[:2]))
        ]
        code.memo[key] = sorted(values, key=lambda value: -value.weight)[:_MOST_VARIABLES]
    return list(code.memo[key])


def _should_end(code: Code, loop: ast.stmt, variable: Variable) -> bool:
    """Say whether a `while` loop changes this variable, and none of those that its test reads."""
    if not isinstance(loop, ast.While):
        return False
    stored = {node.id for node in ast.walk(loop) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return variable.name in stored and stored.isdisjoint(needs(code, loop.test))


def values_at(code: Code, where: ast.AST, after: bool = False) -> list[Value]:
    """Return those variables, their sizes, and the short expressions of the same function that can be read there."""
    statement = code.module.statement(where)
    key = "values", code.module.scope_of(where), statement, after
    if key not in code.memo:
        variables = variables_at(code, where, after)
        sized = (value for value in variables if value.held & (SIZED | TEXTS))
        sizes = [Value(f"len({each.text})", frozenset(("int",)), each.weight * _DERIVED_WEIGHT) for each in sized]
        own = borrowable(code, where, after, ast.Subscript, ast.Call, ast.BinOp, ast.Attribute)
        own = [node for node in own if code.types(node) and not code.types(node) & CODE][:_MOST_EXPRESSIONS]
        borrowed = [Value(code.operand(n), code.types(n), by_rank(r) * _DERIVED_WEIGHT) for r, n in enumerate(own)]
        best = {value.text: value for value in sorted([*variables, *sizes, *borrowed], key=lambda each: each.weight)}
        code.memo[key] = sorted(best.values(), key=lambda value: -value.weight)
    return list(code.memo[key])


def borrowable(code: Code, where: ast.AST, after: bool, *types: type[ast.expr]) -> list[ast.expr]:
    """Return the expressions of a node's function that change nothing and can be read at that node, nearest first."""
    module, line = code.module, code.module.statement(where).lineno
    key = "borrowable", module.function_of(where), types
    if key not in code.memo:
        nodes = (node for node in code.sites if isinstance(node, types) and module.function_of(node) is key[1])
        code.memo[key] = [(node, needs(code, node)) for node in nodes if _is_short_and_pure(code, node)]
    known = set(code.names(where, shared=True, after=after))
    found = sorted((node for node, names in code.memo[key] if names <= known), key=lambda n: abs(n.lineno - line))
    first = {code.text(node): node for node in reversed(found)}
    return [node for node in found if first[code.text(node)] is node]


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
