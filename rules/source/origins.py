"""Where a value comes from, followed backwards through names, parameters, attributes and the project's functions."""

import ast
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from rules.memo import remembered
from rules.source.calls import CallGraph, Function, Value
from rules.source.module import Module
from rules.source.names import Definition
from rules.source.options import Option, module_options
from rules.source.project import Project
from rules.source.scopes import FUNCTIONS, Binding
from rules.source.syntax import last_name
from rules.source.walks import reachable

Parts = Callable[[ast.AST], Iterable[ast.AST]]
_MOST_VALUES = 200
_MOST_CALLERS = 20


def origins(project: Project, module: Module, node: ast.AST, inner: Parts = lambda _: ()) -> Iterator[Value]:
    """`node`, and every expression whose value it may be. `inner` names the parts of an expression to follow too."""

    def sources(value: Value) -> list[Value]:
        return [*givers(project, *value), *((value[0], part) for part in inner(value[1]))]

    return islice(reachable([(module, node)], sources), _MOST_VALUES)


def givers(project: Project, module: Module, node: ast.AST) -> list[Value]:
    """One step back. A target of unpacking or of a loop stands for itself: its value is not written anywhere."""
    graph = project.derived(CallGraph)
    if isinstance(node, ast.IfExp):
        return [(module, node.body), (module, node.orelse)]
    if isinstance(node, ast.Attribute) and (cls := graph.classes.receiver(module, node.value)):
        return list(graph.classes.stored(cls, node.attr))
    if not isinstance(node, (ast.Name, ast.Attribute)) or isinstance(node.ctx, ast.Store):
        return []
    bindings = module.reaching(node)
    if not bindings or bindings[0].kind == "import":
        target = project.resolve(module, node)
        if not isinstance(target, Definition):
            return []
        module, bindings = target.module, target.variable.bindings[:_MOST_CALLERS]
    return [value for binding in bindings for value in _given(graph, module, binding)]


def _given(graph: CallGraph, module: Module, binding: Binding) -> list[Value]:
    if binding.kind == "assign" and binding.value:
        return [(module, binding.value)]
    owner = module.scope_of(binding.node).node
    if not (isinstance(binding.node, ast.arg) and isinstance(owner, FUNCTIONS)):
        return [(module, binding.node)]
    sites = graph.callers(Function(module, owner))[:_MOST_CALLERS]
    passed = [(site.module, site.argument(binding.node.arg)) for site in sites]
    values: list[Value] = [(caller, value) for caller, value in passed if value]
    if binding.value and len(values) < len(passed):
        values.append((module, binding.value))
    return values or [(module, binding.node)]


def option_at(project: Project, module: Module, node: ast.AST) -> Option | None:
    """The command-line option whose value this very expression takes, as in `sys.argv[2]` or `args.output`."""
    if not isinstance(node, (ast.Attribute, ast.Subscript, ast.Name, ast.arg)):
        return None
    near = _options_near(project, module)
    if isinstance(node, ast.arg):
        option = near.get(node.arg)
        return option if option and module.parent(option.node) is module.scope_of(node).node else None
    if isinstance(node, ast.Attribute) and node not in near:
        option = near.get(node.attr)
        return option if option and _is_namespace(project, module, node.value) else None
    return near.get(node)


def options_behind(project: Project, module: Module, node: ast.AST, inner: Parts = lambda _: ()) -> list[Option]:
    """The options among the origins of a value."""
    return [option for value in origins(project, module, node, inner) if (option := option_at(project, *value))]


@remembered
def _options_near(project: Project, module: Module) -> dict[ast.AST | str, Option]:
    near = dict.fromkeys([module, *project.imported_modules(module), *project.importers(module)])
    options = [option for other in reversed(near) for option in module_options(project, other)]
    return {option.node if option.source == "argv" else option.dest: option for option in options}


def _is_namespace(project: Project, module: Module, node: ast.AST) -> bool:
    """Whether a value is what a parser returned, directly or through one of the project's functions."""
    graph = project.derived(CallGraph)
    for owner, value in origins(project, module, node):
        variable = owner.variable(value)
        call = variable.bindings[0].value if variable and variable.bindings[0].kind == "unpack" else value
        if isinstance(call, ast.Call):
            bodies = (ast.walk(site.function.node) for site in graph.sites(owner, call))
            parts = (call.func, *(part for body in bodies for part in body))
            if any(last_name(part) in ("parse_args", "parse_known_args") for part in parts):
                return True
    return False
