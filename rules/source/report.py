"""From a node to a finding, and back again for its fix."""

import ast
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass

from rules.finding import Basis, Finding, Place, Scope, Severity
from rules.source.module import Module, Node
from rules.source.project import Project
from rules.source.roles import is_abandoned, is_graded, is_opt_in


@dataclass(frozen=True)
class NodeFinding:
    """What a rule has to say about a node. The fields mean what they do in a `Finding`."""

    node: ast.AST
    _: KW_ONLY
    key: str
    title: str
    severity: Severity
    scope: Scope = "required"
    basis: Basis = "read"
    note: str = ""
    detail: str = ""
    remedy: str = ""
    related: Iterable[Place] = ()

    def weighed(self, rule: str, project: Project, module: Module) -> Finding:
        """The `Finding`, weighed by where the node stands.

        Outside the graded program, or in a function that nothing uses, it is at most minor and costs nothing. Code that
        only an optional flag switches on is an extra.
        """
        severity, scope = self.severity, self.scope
        if not is_graded(project, module.path) or is_abandoned(project, module, self.node):
            severity, scope = "minor" if severity in ("critical", "major") else severity, "hygiene"
        elif scope == "required" and is_opt_in(project, module, self.node):
            scope = "extra"
        place = module.place(self.node)
        return Finding(
            rule=rule,
            key=self.key,
            title=self.title,
            severity=severity,
            scope=scope,
            basis=self.basis,
            path=place.path,
            line=place.line,
            cell=place.cell,
            note=self.note,
            detail=self.detail,
            remedy=self.remedy,
            related=tuple(self.related),
        )


def is_at(module: Module, node: ast.AST, found: Finding) -> bool:
    """Whether a node is on the finding's line."""
    return module.place(node) == Place(module.path, found.line, cell=found.cell)


def node_at(module: Module, found: Finding, *types: type[Node]) -> Node | None:
    """The first node of these types on the finding's line."""
    return next((node for node in module.nodes(*types) if is_at(module, node, found)), None)
