"""Variables that are given a value and never read, which three rules divide among themselves."""

import ast

from rules.source.module import Module
from rules.source.project import Project
from rules.source.scopes import Binding, Variable
from rules.source.syntax import last_name
from rules.source.usage import Usage


def unread_variables(project: Project) -> list[tuple[Module, Variable]]:
    """Those of functions and modules in focus. Use it through `project.derived`."""
    usage = project.derived(Usage)
    return [
        (module, variable)
        for module in project.checked
        for scope in module.scopes
        if scope.kind in ("function", "module")
        for variable in scope.variables.values()
        if not variable.reads
        and _is_plain(variable.bindings)
        and not variable.name.startswith("_")
        and not usage.is_reflected(module, scope, variable.name)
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
