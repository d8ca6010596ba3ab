"""Variables that are given a value and never read, and the locals among them that hide an outer variable."""

import ast
from collections import defaultdict
from typing import NamedTuple

from rules.memo import remembered
from rules.source.module import Module
from rules.source.project import Project
from rules.source.scopes import FUNCTIONS, Binding, Variable, position
from rules.source.syntax import inside, last_name


@remembered
def unread_variables(module: Module) -> list[Variable]:
    """Those of the module and of its functions."""
    return [
        variable
        for scope in module.scopes
        if scope.kind in ("function", "module")
        for variable in scope.variables.values()
        if not variable.reads
        and _is_plain(variable.bindings)
        and not variable.name.startswith("_")
        and not module.is_reflected(scope, variable.name)
    ]


def _is_plain(bindings: list[Binding]) -> bool:
    """`view = array; view += 1` changes the array, so `+=` is idle only on a value that is the variable's own."""
    kinds = {binding.kind for binding in bindings}
    if not kinds <= {"assign", "declare", "augment"} or kinds == {"augment"}:
        return False
    return "augment" not in kinds or all(is_placeholder(b.value) for b in bindings if b.kind == "assign")


def is_placeholder(value: ast.AST | None) -> bool:
    """A constant or an empty container: a value that is there to be replaced or filled."""
    if isinstance(value, ast.UnaryOp):
        value = value.operand
    if isinstance(value, ast.Call):
        name = last_name(value.func)
        return name in ("float", "defaultdict") or (name in ("list", "dict", "set", "Counter") and not value.args)
    if isinstance(value, (ast.List, ast.Tuple, ast.Dict)):
        return not (value.keys if isinstance(value, ast.Dict) else value.elts)
    return isinstance(value, ast.Constant)


def assignments(variable: Variable) -> list[Binding]:
    return [binding for binding in variable.bindings if binding.kind in ("assign", "augment")]


class Shadowing(NamedTuple):
    """The locals that hide one outer variable. If it `crashes`, the first of them is read before it has a value."""

    outer: Variable
    locals: list[Variable]
    crashes: bool


@remembered
def shadowings(project: Project, module: Module) -> list[Shadowing]:
    """The outer variables that a function meant to assign."""
    unread = set(unread_variables(module))
    hidden: dict[Variable, dict[Variable, bool]] = defaultdict(dict)
    for scope in module.scopes:
        if scope.parent is None or not isinstance(scope.node, FUNCTIONS):
            continue
        for local in scope.variables.values():
            outer = scope.parent.lookup(local.name) if local.bindings[0].kind in ("assign", "augment") else None
            if outer and outer.scope.kind != "class" and outer.bindings[0].kind in ("assign", "unpack", "parameter"):
                crashes = _needs_old_value(module, local)
                if crashes or (local in unread and _is_state(project, module, outer, local)):
                    hidden[outer][local] = crashes
    return [
        Shadowing(outer, sorted(crashing, key=crashing.__getitem__, reverse=True), any(crashing.values()))
        for outer, crashing in hidden.items()
    ]


def _needs_old_value(module: Module, local: Variable) -> bool:
    """`count += 1` or `count = count + 1`, with no other way for the local to get its first value."""
    updates = {module.statement(read) for read in local.reads if module.scope_of(read) is local.scope}
    if all(binding.kind == "augment" or module.statement(binding.node) in updates for binding in local.bindings):
        return all(isinstance(module.parent(b.node), (ast.Assign, ast.AugAssign)) for b in local.bindings)
    first = local.reads[0] if local.reads else None
    return first is not None and module.scope_of(first) is local.scope and not module.reaching(first)


def is_shared(module: Module, outer: Variable) -> bool:
    """Whether a function other than its own reads a variable."""
    return any(module.frame_of(read) is not outer.scope for read in outer.reads)


def _is_leftover(local: Variable) -> bool:
    """A starting value, given unconditionally at the top of a function whose work is to return something."""
    function = local.scope.node
    assert isinstance(function, FUNCTIONS)
    starts = [node.targets[0] for node in function.body if isinstance(node, ast.Assign) and is_placeholder(node.value)]
    returns = any(node.value for node in inside(function, ast.Return))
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
    if not (outer.reads or project.is_exported(module, outer.name)) or not is_placeholder(values[0]):
        return False
    if len(values) > 1 or not isinstance(values[0], (ast.Constant, ast.UnaryOp)):
        return shared and position(outer.bindings[0].node) < position(local.scope.node)
    return set(map(module.source, given)) != {module.source(values[0])}
