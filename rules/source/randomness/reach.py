"""Which of a program's functions one script can get to. It goes by names alone, and errs towards too many."""

import ast
import re
from collections import defaultdict

from rules.memo import remembered
from rules.source.calls import CallGraph, Function, functions
from rules.source.module import Module
from rules.source.options import under_main_guard
from rules.source.project import Project
from rules.source.scopes import Def
from rules.source.syntax import last_name

# The methods that a library calls on an object of its subclass.
_HOOK = (
    r"(?i)(?:forward|call|build|construct|run|fit|transform|predict|step|reset)$"
    r"|set_?up|on_|configure_|\w+_(?:step|dataloader)$"
)


def can_run(project: Project, script: Module, module: Module, node: ast.AST) -> bool:
    """Whether a node may run in the program that a script starts. Its module is the script or one that it imports."""
    if module is not script and under_main_guard(module, node):
        return False
    function = module.function_of(node)
    return function is None or (module, function) in _reached(project, script)


@remembered
def _reached(project: Project, script: Module) -> set[tuple[Module, Def]]:
    modules = project.closure(script.path)
    waiting = {function: _needed(project, function) for module in modules for function in functions(module)}
    names = {"main", *_mentions(project, script)["guard"]}  # a launcher such as `tf.app.run()` finds `main` by its name
    names.update(*(_mentions(project, module)[None] for module in modules))
    reached: set[tuple[Module, Def]] = set()
    while ready := [function for function, needed in waiting.items() if needed <= names]:
        for function in ready:
            del waiting[function]
            reached.add((function.module, function.node))
            names |= _mentions(project, function.module)[function.node]
    return reached


def _needed(project: Project, function: Function) -> set[str]:
    """The names that must all be mentioned for a function to run. A decorator may use it unasked."""
    name, owner = function.node.name, function.owner
    if owner is None:
        return set() if function.node.decorator_list else {name}
    is_hook = name.startswith("__") or (re.match(_HOOK, name) and project.derived(CallGraph).classes.is_open(owner))
    return {*(() if is_hook else [name]), *(() if owner.node.decorator_list else [owner.node.name])}


@remembered
def _mentions(project: Project, module: Module) -> dict[Def | str | None, set[str]]:
    """The names in each function, under the `__main__` guard, and in the rest of the top level."""
    found: dict[Def | str | None, set[str]] = defaultdict(set)
    found[None].update(alias.name for alias in module.nodes(ast.alias) if alias.asname)
    named: list[ast.expr] = [*module.nodes(ast.Name), *module.nodes(ast.Attribute)]
    texts = ((node, node.value) for node in module.nodes(ast.Constant) if isinstance(node.value, str))
    for node, name in (*((node, last_name(node)) for node in named), *texts):
        found[module.function_of(node) or ("guard" if under_main_guard(module, node) else None)].add(name)
    return found
