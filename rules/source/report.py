"""From a node to a finding, and back again for its fix."""

import ast
from collections.abc import Iterable

from rules.finding import Basis, Finding, Place, Scope, Severity
from rules.source.module import Module, Node
from rules.source.project import Project
from rules.source.roles import is_abandoned, is_graded, is_opt_in


def finding(
    project: Project,
    module: Module,
    node: ast.AST,
    *,
    rule: str,
    key: str,
    title: str,
    severity: Severity,
    scope: Scope = "required",
    basis: Basis = "read",
    note: str = "",
    detail: str = "",
    remedy: str = "",
    related: Iterable[Place] = (),
) -> Finding:
    """A finding at `node`, weighed by where it stands.

    Outside the graded program, or in a function that nothing uses, it is at most minor and costs nothing. Code that
    only an optional flag switches on is an extra.
    """
    if not is_graded(project, module.path) or is_abandoned(project, module, node):
        severity, scope = "minor" if severity in ("critical", "major") else severity, "hygiene"
    elif scope == "required" and is_opt_in(project, module, node):
        scope = "extra"
    place = module.place(node)
    return Finding(
        rule=rule,
        key=key,
        title=title,
        severity=severity,
        scope=scope,
        basis=basis,
        path=place.path,
        line=place.line,
        cell=place.cell,
        note=note,
        detail=detail,
        remedy=remedy,
        related=tuple(related),
    )


def node_at(module: Module, found: Finding, *types: type[Node]) -> Node | None:
    """The first node of these types on the finding's line."""
    where = Place(module.path, found.line, cell=found.cell)
    return next((node for node in module.nodes(*types) if module.place(node) == where), None)
