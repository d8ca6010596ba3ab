"""Finds the locals that hide an outer variable which the function meant to assign."""

import ast
from collections import defaultdict
from typing import NamedTuple

from rules.source.flow import reaching
from rules.source.module import Module
from rules.source.project import Project
from rules.source.scopes import FUNCTIONS, Variable, position
from rules.source.syntax import last_name
from rules.source.unread import assignments, is_placeholder, unread_variables
from rules.source.usage import Usage


class Shadowing(NamedTuple):
    """The locals that hide one outer variable. If it `crashes`, one of them is read before it has a value."""

    module: Module
    outer: Variable
    locals: list[Variable]
    crashes: bool

    @property
    def keyword(self) -> str:
        return "global" if self.outer.scope.kind == "module" else "nonlocal"

    @property
    def key(self) -> str:
        return f"{self.module.label(self.outer.bindings[0].node)}:{self.outer.name}"


def shadowings(project: Project) -> list[Shadowing]:
    unread = {variable for _, variable in project.derived(unread_variables)}
    found = []
    for module in project.checked:
        hidden: dict[Variable, list[tuple[Variable, bool]]] = defaultdict(list)
        for scope in module.scopes:
            if scope.parent is None or not isinstance(scope.node, FUNCTIONS):
                continue
            for local in scope.variables.values():
                outer = scope.parent.lookup(local.name) if local.bindings[0].kind in ("assign", "augment") else None
                if outer is None or outer.scope.kind == "class" or not _is_data(outer):
                    continue
                if (crashes := _needs_old_value(module, local)) or (
                    local in unread and _is_state(project, module, outer, local)
                ):
                    hidden[outer].append((local, crashes))
        for outer, pairs in hidden.items():
            pairs.sort(key=lambda pair: not pair[1])
            found.append(Shadowing(module, outer, [local for local, _ in pairs], pairs[0][1]))
    return found


def _is_data(variable: Variable) -> bool:
    return variable.bindings[0].kind in ("assign", "unpack", "parameter")


def _needs_old_value(module: Module, local: Variable) -> bool:
    """`count += 1` or `count = count + 1`, with no other way for the local to get its first value."""
    updates = {module.statement(read) for read in local.reads if module.scope_of(read) is local.scope}
    if all(binding.kind == "augment" or module.statement(binding.node) in updates for binding in local.bindings):
        return all(isinstance(module.parent(b.node), (ast.Assign, ast.AugAssign)) for b in local.bindings)
    first = local.reads[0] if local.reads else None
    return first is not None and module.scope_of(first) is local.scope and not reaching(module, first)


def is_shared(module: Module, outer: Variable) -> bool:
    """Whether a function other than its own reads a variable."""
    return any(module.scope_of(read).frame is not outer.scope for read in outer.reads)


def _is_leftover(local: Variable) -> bool:
    """A starting value, given unconditionally at the top of a function whose work is to return something."""
    function = local.scope.node
    assert isinstance(function, FUNCTIONS)
    starts = [node.targets[0] for node in function.body if isinstance(node, ast.Assign) and is_placeholder(node.value)]
    returns = any(isinstance(node, ast.Return) and node.value for node in ast.walk(function))
    return returns and all(binding.node in starts for binding in local.bindings)


def _is_state(project: Project, module: Module, outer: Variable, local: Variable) -> bool:
    """Whether the outer variable waits for this assignment, and does not merely share its name."""
    values = [binding.value for binding in outer.bindings]
    shared = is_shared(module, outer)
    given = [binding.value for binding in assignments(local) if binding.value]
    if all(last_name(getattr(value, "value", None)) == "self" for value in given):
        return False  # `rate = self.rate` is a shorthand
    if not shared and _is_leftover(local):
        return False
    if not (outer.reads or project.derived(Usage).is_exported(module, outer.name)) or not is_placeholder(values[0]):
        return False
    if len(values) > 1 or not isinstance(values[0], (ast.Constant, ast.UnaryOp)):
        return shared and position(outer.bindings[0].node) < position(local.scope.node)
    return set(map(module.source, given)) != {module.source(values[0])}
