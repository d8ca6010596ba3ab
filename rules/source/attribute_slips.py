"""Finds assignments to an attribute that nothing reads, where one that a class declares was plainly meant."""

import ast
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from rules.source.classes import Classes
from rules.source.module import Module
from rules.source.project import Project
from rules.source.spelling import is_restyled, is_slip
from rules.source.syntax import root_of, words
from rules.source.usage import Usage


class Slip(NamedTuple):
    """`witness` is where the attribute that was `meant` is read."""

    module: Module
    node: ast.Attribute
    meant: str
    witness: ast.AST


def attribute_slips(project: Project) -> Iterator[Slip]:
    for module in project.checked:
        stores = [node for node in module.nodes(ast.Attribute) if isinstance(node.ctx, ast.Store)]
        unread = [node for node in stores if node.attr not in module.attribute_reads]
        if not unread:
            continue
        declared = {node.attr for node in stores if _declares(project, module, node)}
        times = Counter(node.attr for node in unread)
        for node in unread:
            if node.attr in declared or times[node.attr] > 1:
                continue
            meant = _meant(project, module, node, stores, declared & module.attribute_reads.keys())
            usage = project.derived(Usage)
            if meant and not any(node.attr in usage.mentions(other) for other in project.modules):
                yield Slip(module, node, meant, module.attribute_reads[meant][0])


def _declares(project: Project, module: Module, store: ast.Attribute) -> bool:
    function = module.function_of(store)
    is_constructor = function is not None and function.name == "__init__"
    return is_constructor and project.derived(Classes).receiver(module, store.value) is not None


def _meant(
    project: Project, module: Module, node: ast.Attribute, stores: list[ast.Attribute], declared: set[str]
) -> str | None:
    """A declared name that is one slip away, or that shares a word and gets the same value in the same function."""
    classes = project.derived(Classes)
    owners = classes.of(module, node.value)
    for name in sorted(declared):
        if owners and not any(classes.stored(owner, name) for owner in owners):
            continue
        restyled = is_restyled(node.attr, name) and node.attr.strip("_") != name.strip("_")
        if restyled or (is_slip(node.attr, name) and not _is_plural(node.attr, name)):
            return name
    if owners and classes.receiver(module, node.value):
        return None
    for other in stores:
        shares_word = other.attr in declared and set(words(other.attr)) & set(words(node.attr))
        if shares_word and _get_the_same(module, node, other):
            return other.attr
    return None


def _is_plural(written: str, meant: str) -> bool:
    """`score` beside `scores` is another word, and `los` beside `loss` is none."""
    shorter, longer = sorted((written, meant), key=len)
    return longer == shorter + "s" and not longer.endswith("ss")


def _get_the_same(module: Module, first: ast.Attribute, second: ast.Attribute) -> bool:
    """Two different members of one collection are given the same variable."""
    holder = module.variable(root_of(first))
    if holder is None or holder is not module.variable(root_of(second)):
        return False
    if not isinstance(first.value, ast.Subscript) or module.source(first.value) == module.source(second.value):
        return False
    values = [module.variable(getattr(module.parent(node), "value", node)) for node in (first, second)]
    return values[0] is not None and values[0] is values[1]
