"""The project's classes and functions, and which class an expression is an instance of."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from rules.memo import remembered
from rules.source.flow import reaching
from rules.source.module import Module
from rules.source.names import Definition
from rules.source.project import Project
from rules.source.scopes import FUNCTIONS, Def, Variable, defaults, paired, parameters
from rules.source.syntax import last_name

_MAX_HOPS = 6
_MOST_VALUES = 40
_INERT_BASES = ("builtins.object", "abc.ABC")


class Class(NamedTuple):
    module: Module
    node: ast.ClassDef


class Function(NamedTuple):
    module: Module
    node: Def

    @property
    def parameters(self) -> list[str]:
        return [arg.arg for arg in parameters(self.node.args)]

    @property
    def owner(self) -> Class | None:
        """The class of which it is a method."""
        outer = self.module.scope_of(self.node).node
        return Class(self.module, outer) if isinstance(outer, ast.ClassDef) else None

    @property
    def decorators(self) -> set[str]:
        return {last_name(node) or "?" for node in self.node.decorator_list}

    def default(self, parameter: str) -> ast.expr | None:
        return defaults(self.node.args).get(parameter)

    def variable(self, parameter: str) -> Variable:
        return self.module.scope_for(self.node).variables[parameter]


class Classes:
    """Use it as `project.derived(Classes)`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._lineages: dict[Class, list[Class]] = {}
        self._instances: dict[tuple[Module, Variable] | tuple[Class, str], list[Class | None]] = {}

    def named(self, module: Module, node: ast.AST) -> Class | None:
        """The class that an expression names."""
        target = self._project.resolve(module, node)
        if isinstance(target, Definition) and isinstance(target.node, ast.ClassDef):
            return Class(target.module, target.node)
        return None

    def lineage(self, cls: Class) -> list[Class]:
        """The class, then its ancestors in the project."""
        if cls not in self._lineages:
            self._lineages[cls] = [cls]
            bases = filter(None, (self.named(cls.module, base) for base in cls.node.bases))
            chain = [cls, *(ancestor for base in bases for ancestor in self.lineage(base))]
            self._lineages[cls] = list(dict.fromkeys(reversed(chain)))[::-1]  # a shared ancestor comes last
        return self._lineages[cls]

    def is_open(self, cls: Class) -> bool:
        """Whether it inherits from a class that we cannot see."""
        return any(
            not self.named(member.module, base) and self._project.qualified(member.module, base) not in _INERT_BASES
            for member in self.lineage(cls)
            for base in member.node.bases
        )

    @cached_property
    def descendants(self) -> dict[Class, list[Class]]:
        found: dict[Class, list[Class]] = defaultdict(list)
        for module in self._project.modules:
            for node in module.nodes(ast.ClassDef):
                for ancestor in self.lineage(Class(module, node))[1:]:
                    found[ancestor].append(Class(module, node))
        return found

    def method(self, cls: Class, name: str, *, inherited: bool = False) -> Function | None:
        """The method that `name` finds on the class or, with `inherited`, on `super()`."""
        for member in self.lineage(cls)[inherited:]:
            if variable := member.module.scope_for(member.node).variables.get(name):
                node = variable.bindings[-1].node
                return Function(member.module, node) if isinstance(node, FUNCTIONS) else None
        return None

    def receiver(self, module: Module, node: ast.AST) -> Class | None:
        """The enclosing class, if `node` is the `self` or `cls` of one of its methods."""
        variable = module.variable(node)
        if not variable or not isinstance(definition := variable.scope.node, FUNCTIONS):
            return None
        first = (definition.args.posonlyargs or definition.args.args)[:1]
        if not first or variable.bindings[0].node is not first[0]:
            return None
        function = Function(module, definition)
        return None if "staticmethod" in function.decorators else function.owner

    def stored(self, cls: Class, attribute: str) -> list[tuple[Module, ast.expr]]:
        """The values that the class and its ancestors assign to `self.attribute`."""
        return [
            (member.module, value)
            for member in self.lineage(cls)
            for value in self._stores_in(member.module).get((member.node, attribute), ())
        ]

    @remembered
    def _stores_in(self, module: Module) -> dict[tuple[ast.ClassDef, str], list[ast.expr]]:
        found = defaultdict(list)
        pairs = [(node.target, node.value) for node in module.nodes(ast.AnnAssign) if node.value]
        for target, value in [*pairs, *((t, node.value) for node in module.nodes(ast.Assign) for t in node.targets)]:
            for part, own in (paired(target, value) or {target: value}).items():
                if isinstance(part, ast.Attribute) and (cls := self.receiver(module, part.value)):
                    found[cls.node, part.attr].append(own)
        return found

    def of(self, module: Module, node: ast.AST) -> list[Class]:
        """The project's classes of which `node` may be an instance."""
        return [cls for cls in self.candidates(module, node) if cls]

    def candidates(self, module: Module, node: ast.AST, hops: int = 0) -> list[Class | None]:
        """As `of`, with None standing for anything else that it may be."""
        if isinstance(node, ast.Constant) and node.value is None:
            return []
        if hops > _MAX_HOPS:
            return [None]
        if isinstance(node, ast.Call):
            return [self.named(module, node.func)]
        if cls := self.receiver(module, node):
            return [cls]
        if isinstance(target := self._project.resolve(module, node), Definition):
            if (
                len(target.variable.bindings) > 1
                and len(seen := reaching(module, node)) == 1
                and seen[0].kind == "assign"
            ):
                return self.candidates(module, seen[0].value or module.tree, hops + 1)
            return self._of_variable(target.module, target.variable, hops + 1)
        if isinstance(node, ast.Attribute) and (cls := self.receiver(module, node.value)):
            if (cls, node.attr) not in self._instances:
                self._instances[cls, node.attr] = self._union(self.stored(cls, node.attr), hops + 1)
            return self._instances[cls, node.attr]
        return [None]

    def _of_variable(self, module: Module, variable: Variable, hops: int) -> list[Class | None]:
        if (module, variable) not in self._instances:
            self._instances[module, variable] = [None]
            values = [(module, b.value if b.kind == "assign" and b.value else module.tree) for b in variable.bindings]
            if len(values) <= _MOST_VALUES:
                self._instances[module, variable] = self._union(values, hops)
        return self._instances[module, variable]

    def _union(self, values: Sequence[tuple[Module, ast.AST]], hops: int) -> list[Class | None]:
        found = (cls for module, value in values for cls in self.candidates(module, value, hops))
        return list(dict.fromkeys(found)) or [None]
