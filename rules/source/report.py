"""What a rule says about a node of one module, and how that becomes a finding and its fix."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

from reference_impls.common.text import quote
from rules.finding import Basis, Finding, Place, Scope, Severity, Skip
from rules.source.module import Module
from rules.source.project import TOO_DEEP, Project
from rules.source.roles import is_abandoned, is_graded, is_opt_in, is_tooling


class Replace(NamedTuple):
    """An expression, or an expression statement, becomes `code`, in which the name `OLD` stands for the expression."""

    node: ast.expr | ast.Expr
    code: str


class Insert(NamedTuple):
    """A new line before the statement `node`."""

    node: ast.stmt
    code: str


class Mend(NamedTuple):
    """The edits of one fix. `risk` says in Korean how they could harm a working program, and is empty if none can."""

    edits: Mapping[Module, Sequence[Replace | Insert]]
    risk: str = ""


@dataclass(repr=False, eq=False)
class NodeFinding:
    """What a rule has to say about a node. The fields mean what they do in a `Finding` and a `Mend`.

    With `also`, it joins an earlier finding that has its key, as a related place with that note.
    """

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
    also: str = ""
    edits: Sequence[Replace | Insert] = ()  # none where no fix is clear
    risk: str = ""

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


Said = NodeFinding | Finding | Skip


class ModuleCheck(NamedTuple):
    """A rule's function for one module, as a check of the whole project and as the source of the rule's fixes."""

    rule: str
    name: str
    read: Callable[[Project, Module], Iterable[Said]]
    reads_tooling: bool

    def check(self, project: Project) -> Iterator[Finding | Skip]:
        for module in project.checked:
            if self.reads_tooling or not is_tooling(module.path):
                for said in self._said(project, module):
                    yield said.weighed(self.rule, project, module) if isinstance(said, NodeFinding) else said

    def fix(self, project: Project, found: Finding) -> Mend:
        """Read the finding's module again, and return the edits that come with the finding."""
        key = re.sub(r"#\d+$", "", found.key)  # findings that share a key were numbered
        if module := project.module(found.path or ""):
            for said in self._said(project, module):
                if isinstance(said, NodeFinding) and said.key == key and said.edits:
                    place = module.place(said.node)
                    if (place.line, place.cell) == (found.line, found.cell):
                        return Mend({module: said.edits}, said.risk)
        return Mend({})

    def _said(self, project: Project, module: Module) -> list[Said]:
        """Findings that are joined have a fix only if each of them has one."""
        said: list[Said] = []
        firsts: dict[str, NodeFinding] = {}
        try:
            for one in self.read(project, module):
                if isinstance(one, NodeFinding) and one.also and (first := firsts.setdefault(one.key, one)) is not one:
                    first.related = [*first.related, module.place(one.node, one.also)]
                    first.edits = [*first.edits, *one.edits] if first.edits and one.edits else []
                else:
                    said.append(one)
        except RecursionError:
            said.append(Skip(f"{quote(module.path)} 파일의 {self.name} 검사", TOO_DEEP))
        return said
