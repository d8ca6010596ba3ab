"""Tells the graded program from side scripts, abandoned code and optional features."""

import ast
import operator
import posixpath
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from rules.source.calls import Class, Classes
from rules.source.module import Module
from rules.source.options import module_options
from rules.source.origins import options_behind
from rules.source.project import Project
from rules.source.scopes import FUNCTIONS, Variable
from rules.source.walks import grouped, reachable

_COMPARISONS: dict[type, Callable[[Any, Any], object]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.IsNot: operator.ne,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
}
_TOOLING = re.compile(r"(^|/)(setup|conftest|test_[^/]*|[^/]*_test)\.py$|(^|/)tests?/")


def is_graded(project: Project, path: str) -> bool:
    """Whether a file is part of a program that is handed in. The hook is told of none, and takes every file for one."""
    if project.for_hook:
        return not is_tooling(path)
    return path in project.derived(_graded)


def is_abandoned(project: Project, module: Module, node: ast.AST) -> bool:
    """Whether `node` is in a function or class that nothing names. Only known programs can tell: a library cannot."""
    if not project.entries:
        return False
    for outer in (node, *module.ancestors(node)):
        if isinstance(outer, (*FUNCTIONS, ast.ClassDef)) and not outer.decorator_list:
            variable = module.variable(outer)
            if variable and not _is_named(project, module, variable, outer):
                return True
    return False


def _is_named(project: Project, module: Module, variable: Variable, definition: ast.AST) -> bool:
    name = variable.name
    if any(not module.contains(definition, read) for read in variable.reads):
        return True
    if isinstance(owner := variable.scope.node, ast.ClassDef):
        called_by_others = name.startswith("__") or project.derived(Classes).is_open(Class(module, owner))
        return called_by_others or any(name in other.mentions for other in project.modules)
    return project.is_exported(module, name) or module.is_reflected(variable.scope, name)


def is_opt_in(project: Project, module: Module, node: ast.AST) -> bool:
    """Whether `node` is under an `if` that is false until an optional flag is given."""
    return any(
        isinstance(outer, ast.If) and child in outer.body and _is_off(project, module, outer.test)
        for child, outer in pairwise((node, *module.ancestors(node)))
    )


def _is_off(project: Project, module: Module, test: ast.expr) -> bool:
    subject = test.left if isinstance(test, ast.Compare) else test
    options = options_behind(project, module, subject)
    if len(options) != 1 or options[0].required or not options[0].flags:
        return False
    if not isinstance(test, ast.Compare):
        return not options[0].default
    compare = _COMPARISONS.get(type(test.ops[0]))
    try:
        return compare is not None and not compare(options[0].default, ast.literal_eval(test.comparators[0]))
    except (TypeError, ValueError):
        return False


def _graded(project: Project) -> set[str]:
    """It goes by paths, so that a file with a syntax error, which has no module, is among them."""

    def imported(path: str) -> list[str]:
        module = project.module(path)
        return project.imported_paths(module) if module else []

    return set(reachable(project.entries.values() or _guess_entries(project), imported))


def is_tooling(path: str) -> bool:
    """Whether a file is a test or a build script."""
    return bool(_TOOLING.search(path))


def _guess_entries(project: Project) -> Iterator[str]:
    """In each folder, the scripts that take arguments or, if none does, every file that is not tooling."""
    own = (module for module in project.modules if module.kind != "notebook" and not is_tooling(module.path))
    for modules in grouped(own, lambda module: posixpath.dirname(module.path)).values():
        scripts = [module for module in modules if module_options(project, module)]
        yield from (module.path for module in scripts or modules)
