"""Follows `sys.argv` through slices, aliases, unpacking and calls to the places that take one element of it."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from rules.source.calls import CallGraph
from rules.source.module import Module
from rules.source.project import Project
from rules.source.scopes import Variable, paired
from rules.source.syntax import last_name, literal

CASTS = ("int", "float")
_MAX_HOPS = 8


class ArgvValue(NamedTuple):
    """`sys.argv[number]`. `node` is the subscript, or the target that unpacking gives it to."""

    module: Module
    node: ast.expr
    number: int
    name: str = ""
    type: str | None = None
    optional: bool = False


class _Run(NamedTuple):
    """An expression whose value is `sys.argv[start:]`, each element converted by `cast`."""

    module: Module
    node: ast.expr
    start: int = 0
    cast: str | None = None
    hops: int = 0


def argv_values(project: Project, module: Module) -> list[ArgvValue]:
    """The elements of `sys.argv` that are taken in `module`, or in functions to which it hands the list."""
    if "argv" not in module.text:
        return []
    mentions: list[ast.expr] = [*module.nodes(ast.Attribute), *module.nodes(ast.Name)]
    pending = [
        _Run(module, node)
        for node in mentions
        if last_name(node) == "argv" and project.qualified(module, node) == "sys.argv"
    ]
    graph, seen = project.derived(CallGraph), set()
    values: list[ArgvValue] = []
    for run in pending:
        if (run.module, run.node) not in seen and run.hops < _MAX_HOPS:
            seen.add((run.module, run.node))
            values += _elements(graph, run)
            pending += _onward(graph, run._replace(hops=run.hops + 1))
    return sorted((value for value in values if value.number > 0), key=lambda value: (value.number, value.node.lineno))


def _onward(graph: CallGraph, run: _Run) -> Iterator[_Run]:
    """The expressions that hold the same list, or a tail of it."""
    module, parent = run.module, run.module.parent(run.node)
    if isinstance(parent, ast.Subscript) and isinstance(parent.slice, ast.Slice):
        lower = literal(parent.slice.lower) if parent.slice.lower else 0
        if isinstance(lower, int) and lower >= 0 and not parent.slice.step:
            yield run._replace(node=parent, start=run.start + lower)
    elif isinstance(parent, ast.Call) and last_name(parent.func) in ("list", "tuple", "map"):
        yield run._replace(node=parent, cast=_cast(parent.args[0]) or run.cast)
    elif isinstance(parent, ast.comprehension) and isinstance(owner := module.parent(parent), ast.ListComp):
        if isinstance(owner.elt, ast.Call) and not parent.ifs:
            yield run._replace(node=owner, cast=_cast(owner.elt.func))
    elif isinstance(parent, ast.Assign) and (variable := module.variable(parent.targets[0])):
        yield from (run._replace(node=read) for read in variable.reads if read.lineno > parent.lineno or variable.value)
    for function, name in graph.receivers(module, run.node):
        yield from (run._replace(module=function.module, node=read) for read in function.variable(name).reads)


def _elements(graph: CallGraph, run: _Run) -> Iterator[ArgvValue]:
    module, parent = run.module, run.module.parent(run.node)
    if isinstance(parent, ast.Subscript) and isinstance(index := literal(parent.slice), int) and index >= 0:
        yield _describe(graph, ArgvValue(module, parent, run.start + index, type=run.cast))
    elif isinstance(parent, ast.Assign) and isinstance(targets := parent.targets[0], (ast.Tuple, ast.List)):
        for index, target in enumerate(targets.elts, run.start):
            if isinstance(target, ast.Starred):
                break
            kind = run.cast or _later_cast(module, module.variable(target))
            yield ArgvValue(module, target, index, last_name(target), kind)
    elif isinstance(parent, ast.Starred) and isinstance(call := module.parent(parent), ast.Call):
        for site in graph.sites(module, call)[:1]:
            for index, name in enumerate(site.positional[call.args.index(parent) :], run.start):
                kind = run.cast or _later_cast(site.function.module, site.function.variable(name))
                yield ArgvValue(module, parent, index, name, kind, site.function.default(name) is not None)


def _describe(graph: CallGraph, value: ArgvValue) -> ArgvValue:
    """Adds the name that the element is stored under, its conversion, and whether its presence is tested first."""
    module, node, kind = value.module, value.node, value.type
    while isinstance(outer := module.parent(node), (ast.Call, ast.BinOp, ast.IfExp)):
        if isinstance(outer, ast.Call):
            if last_name(outer.func) not in (*CASTS, "str"):
                break
            kind = kind or _cast(outer.func)
        node = outer
    name = ""
    if target := assigned_to(module, node):
        name, kind = last_name(target), kind or _later_cast(module, module.variable(target))
    for function, name in graph.receivers(module, node)[:1]:
        kind = kind or _later_cast(function.module, function.variable(name))
    return value._replace(name=name, type=kind, optional=_is_optional(module, value.node))


def _is_optional(module: Module, node: ast.expr) -> bool:
    """`x = argv[4] if len(argv) > 4 else 0`, or the same as a short `if` statement."""
    return any(
        isinstance(outer, (ast.If, ast.IfExp))
        and (isinstance(outer, ast.IfExp) or (len(outer.body) == 1 and module.parent(module.statement(node)) is outer))
        and isinstance(test := outer.test, ast.Compare)
        and isinstance(test.left, ast.Call)
        and last_name(test.left.func) == "len"
        and isinstance(test.ops[0], (ast.Gt, ast.GtE))
        for outer in module.ancestors(node)
    )


def assigned_to(module: Module, value: ast.expr) -> ast.expr | None:
    """The target that is assigned exactly this expression."""
    parent = module.parent(value)
    if isinstance(parent, ast.AnnAssign):
        return parent.target
    if isinstance(parent, ast.Assign):
        return parent.targets[0]
    if isinstance(parent, ast.Tuple) and isinstance(statement := module.parent(parent), ast.Assign):
        return next((target for target, own in paired(statement.targets[0], parent).items() if own is value), None)
    return None


def _cast(function: ast.AST) -> str | None:
    return last_name(function) if last_name(function) in CASTS else None


def _later_cast(module: Module, variable: Variable | None) -> str | None:
    if variable is None:
        return None
    calls = (module.parent(read) for read in variable.reads)
    return next(filter(None, (_cast(call.func) for call in calls if isinstance(call, ast.Call))), None)
