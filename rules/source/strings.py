"""Proves that a collection holds nothing but strings, so that sorting it cannot fail."""

import ast

from rules.source.flow import reaching
from rules.source.module import Module
from rules.source.project import Project
from rules.source.syntax import last_name, method_name, word_set

_MAX_HOPS = 10
_COPIES = ("builtins.set", "builtins.frozenset", "builtins.list", "builtins.tuple", "builtins.sorted")
_SPLITS = ("split", "rsplit", "splitlines", "readlines")
_GIVE_TEXT = word_set("strip rstrip lstrip lower upper read readline join format str input")
_ONLY_READ = word_set("len set frozenset list tuple sorted enumerate zip print max min join Counter")


def holds_only_strings(project: Project, module: Module, node: ast.AST, hops: int = 0) -> bool:
    """Return whether every element is a string whichever way the program runs. What cannot be seen gives False."""
    if hops > _MAX_HOPS:
        return False
    if isinstance(node, (ast.Set, ast.List, ast.Tuple)):
        return all(map(_is_text, node.elts))
    if isinstance(node, (ast.SetComp, ast.ListComp, ast.GeneratorExp)):
        return _is_text(node.elt)
    if isinstance(node, ast.Call):
        if project.qualified(module, node.func) in _COPIES and len(node.args) == 1:
            return holds_only_strings(project, module, node.args[0], hops + 1)
        return method_name(node) in _SPLITS and project.resolve(module, node.func) is None
    variable = module.variable(node)
    if variable is None or not all(_leaves_unchanged(module, read) for read in variable.reads):
        return False
    bindings = reaching(module, node)
    return bool(bindings) and all(
        binding.kind == "assign" and binding.value and holds_only_strings(project, module, binding.value, hops + 1)
        for binding in bindings
    )


def _is_text(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return last_name(node.func) in _GIVE_TEXT
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


def _leaves_unchanged(module: Module, read: ast.Name) -> bool:
    user = module.parent(read)
    if isinstance(user, ast.Call):
        return last_name(user.func) in _ONLY_READ
    if isinstance(user, ast.Subscript):
        return isinstance(user.ctx, ast.Load)
    if isinstance(user, ast.Attribute):
        return user.attr in ("count", "index")
    return isinstance(user, (ast.For, ast.comprehension, ast.Compare, ast.FormattedValue))
