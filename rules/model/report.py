"""From a node to a finding, and back again for its fix."""

import ast
from collections.abc import Iterable

from rules.finding import Basis, Finding, Place, Scope, Severity
from rules.model.module import Module, Node
from rules.model.project import Project
from rules.model.roles import is_graded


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
    """A finding at `node`. Outside the graded program it is at most minor, and costs nothing."""
    if not is_graded(project, module.path):
        severity, scope = "minor" if severity in ("critical", "major") else severity, "hygiene"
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
