"""Which bindings of a variable can reach one of its reads."""

import ast
from bisect import bisect_right
from typing import NamedTuple

from rules.source.module import Module
from rules.source.scopes import Binding, Variable, position

Position = tuple[int, int]
_REPLACING = ("assign", "unpack", "loop", "with")


class Span(NamedTuple):
    """The stretch of a variable's own function in which what is done to it counts."""

    start: Position = (0, 0)
    stop: Position = (1 << 30, 0)

    def holds(self, at: Position) -> bool:
        return self.start <= at < self.stop


def effective(module: Module, binding: Binding) -> Position:
    """A binding takes effect after its value has been worked out."""
    value = binding.value if binding.kind != "parameter" else None
    if value and isinstance(statement := module.statement(binding.node), ast.Assign):
        return _end(statement)
    return _end(value) if value else position(binding.node)


def is_own(module: Module, variable: Variable, node: ast.AST) -> bool:
    """Whether `node` runs in the variable's own function, where the order of the text is the order of events."""
    return module.scope_of(node).frame is variable.scope


def reaching(module: Module, variable: Variable, read: ast.Name, timeline: list[tuple[Position, Binding]]) -> Span:
    """From the last binding that must have run before `read`, up to the first that cannot have."""
    outer = [read, *module.ancestors(read)]
    before = bisect_right(timeline, position(read), key=lambda entry: entry[0])
    earlier = (timeline[index] for index in range(before - 1, -1, -1))
    start, last = next(((at, b) for at, b in earlier if _dominates(module, b, outer)), ((0, 0), None))
    loops = [loop for loop in module.loops(read) if not (last and module.contains(loop, last.node))]
    after = bisect_right(timeline, _end(loops[-1]), key=lambda entry: entry[0]) if loops else before
    return Span(start, timeline[after][0]) if after < len(timeline) else Span(start)


def _dominates(module: Module, binding: Binding, outer: list[ast.AST]) -> bool:
    if binding.kind not in _REPLACING:
        return False
    statement = module.statement(binding.node)
    if binding.kind == "loop":
        return statement in outer
    owner = module.parent(statement)
    while isinstance(owner, ast.With) and owner not in outer:
        statement, owner = owner, module.parent(owner)
    if owner not in outer:
        return False
    branch, body = outer[outer.index(owner) - 1], getattr(owner, "body", ())
    return (statement in body) == (branch in body)


def _end(node: ast.AST) -> Position:
    line, column = position(node)
    return getattr(node, "end_lineno", None) or line, getattr(node, "end_col_offset", None) or column
