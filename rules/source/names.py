"""What a name or a dotted expression refers to, across imports and aliases."""

import ast
import builtins
import posixpath
from collections.abc import Callable
from typing import NamedTuple

from rules.memo import remembered
from rules.source.imports import Finder
from rules.source.module import Module
from rules.source.scopes import Binding, Variable
from rules.source.syntax import word_set

# With those that only some versions, systems or ways of starting Python have.
BUILTINS = frozenset(dir(builtins)).difference("_") | word_set(
    "PythonFinalizationError WindowsError copyright credits exit help license quit"
)
_MAX_HOPS = 24
# What `from x import *` gives, for the libraries whose names rules ask about. Other modules are not imported to see.
_RANDOM = "seed random choice shuffle sample randint uniform"
_STAR_NAMES = {
    "random": f"{_RANDOM} choices randrange gauss normalvariate getrandbits Random SystemRandom",
    "numpy.random": f"{_RANDOM} rand randn normal permutation random_sample RandomState default_rng",
    "numpy": "random array zeros ones where append delete sort concatenate loadtxt savetxt",
    "sys": "argv path stdin stdout exit",
    "argparse": "ArgumentParser",
    "itertools": "combinations permutations product chain",
    "collections": "Counter OrderedDict defaultdict deque",
}


class Definition(NamedTuple):
    """A variable, function or class of the project."""

    module: Module
    variable: Variable

    @property
    def node(self) -> ast.AST | None:
        """What binds it, if only one thing does."""
        return self.variable.bindings[0].node if len(self.variable.bindings) == 1 else None


class Package(NamedTuple):
    """A module or folder of the project, by stem, whether or not its file can be read."""

    stem: str


Target = str | Package | Definition | None


class Names:
    """An outside name resolves to its dotted spelling, such as `numpy.random.shuffle` or `builtins.open`."""

    def __init__(self, finder: Finder, module_at: Callable[[str], Module | None]) -> None:
        self._finder, self._module_at = finder, module_at
        self._known: dict[tuple[Module, Variable], Target] = {}

    def resolve(self, module: Module, node: ast.AST, hops: int = 0) -> Target:
        attributes = []
        while isinstance(node, ast.Attribute):
            attributes.append(node.attr)
            node = node.value
        if not isinstance(node, ast.Name):
            return None
        if variable := module.variable(node):
            target = self._follow(module, variable, hops)
        else:
            target = self._starred(module, node.id, {module}) or (
                f"builtins.{node.id}" if node.id in BUILTINS else None
            )
        for attribute in reversed(attributes):
            target = self._member(target, attribute, hops)
        return target

    @remembered
    def stars(self, module: Module) -> list[Target]:
        """The modules that `module` imports with `*`, last first."""
        statements = [node for node in module.nodes(ast.ImportFrom) if node.names[0].name == "*"]
        return [self._origin(module, node) for node in reversed(statements)]

    def module_of(self, target: Target) -> Module | None:
        """The parsed file behind a package or module of the project."""
        path = self._finder.files.get(target.stem) if isinstance(target, Package) else None
        return self._module_at(path) if path else None

    def imported(self, module: Module, alias: ast.alias, hops: int = 0) -> Target:
        """What one name of an import statement binds."""
        statement = module.parent(alias)
        if isinstance(statement, ast.ImportFrom):
            return self._member(self._origin(module, statement), alias.name, hops)
        name = alias.name if alias.asname else alias.name.partition(".")[0]
        stem = self._finder.find(module, name)
        return name if stem is None else Package(stem)

    def _origin(self, module: Module, statement: ast.ImportFrom) -> Target:
        stem = self._finder.find(module, statement.module or "", statement.level)
        if stem is not None:
            return Package(stem)
        return None if statement.level else statement.module

    def _follow(self, module: Module, variable: Variable, hops: int) -> Target:
        key = (module, variable)
        if key not in self._known:
            self._known[key] = Definition(module, variable)  # also what a cycle of aliases comes back to
            if hops < _MAX_HOPS and variable.bindings[0].kind in ("import", "assign", "declare"):
                self._known[key] = self._alias(module, variable, variable.bindings[0], hops + 1)
        return self._known[key]

    def _alias(self, module: Module, variable: Variable, first: Binding, hops: int) -> Target:
        if isinstance(first.node, ast.alias):
            rebound = any(binding.kind in ("function", "class") for binding in variable.bindings)
            return Definition(module, variable) if rebound else self.imported(module, first.node, hops)
        target = self.resolve(module, variable.value, hops) if variable.value else None
        if isinstance(target, Definition) and target.variable.bindings[0].kind not in ("function", "class"):
            target = None
        return target or Definition(module, variable)

    def _member(self, owner: Target, name: str, hops: int) -> Target:
        if isinstance(owner, str):
            return f"{owner}.{name}"
        if not isinstance(owner, Package):
            return None
        inner = posixpath.join(owner.stem, name)
        submodule = Package(inner) if self._finder.exists(inner) else None
        module = self.module_of(owner)
        if not module:
            return submodule
        if variable := module.scope.variables.get(name):
            target = self._follow(module, variable, hops)
            circular = isinstance(target, Definition) and target.variable.bindings[0].kind == "import"
            return submodule if circular and submodule else target
        return submodule or self._starred(module, name, {module})

    def _starred(self, module: Module, name: str, seen: set[Module]) -> Target:
        for origin in self.stars(module):
            if isinstance(origin, str) and name in _STAR_NAMES.get(origin, "").split():
                return f"{origin}.{name}"
            other = self.module_of(origin)
            if other and other not in seen:
                seen.add(other)
                variable = other.scope.variables.get(name)
                if target := self._follow(other, variable, 0) if variable else self._starred(other, name, seen):
                    return target
        return None
