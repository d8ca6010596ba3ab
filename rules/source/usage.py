"""Whether a name is used beyond the reads that its own scope shows."""

import ast
import re
from collections import defaultdict

from rules.memo import remembered
from rules.source.module import Module
from rules.source.project import Project
from rules.source.scopes import Scope

_REFLECTION = frozenset(("locals", "vars", "globals", "eval", "exec"))
_FRAME_READERS = ("save_hyperparameters", "currentframe", "_getframe")


class Usage:
    """Use it as `project.derived(Usage)`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._importers: dict[Module, list[Module]] | None = None
        self._reflective: dict[Module, set[Scope]] = {}
        self._quoted: dict[Module, set[str]] = {}

    def importers(self, module: Module) -> list[Module]:
        """The modules that import this one directly."""
        if self._importers is None:
            self._importers = defaultdict(list)
            for other in self._project.modules:
                for target in {imported.target for imported in self._project.imports(other) if imported.target}:
                    self._importers[target].append(other)
        return self._importers.get(module, [])

    def program(self, module: Module) -> list[Module]:
        """The modules that may run together with this one: it, its importers, and all that they import."""
        return self._project.with_imports([module, *self.importers(module)])

    @remembered
    def mentions(self, module: Module) -> set[str]:
        """The names that a module may take from another: attributes, imports, unbound names and one-word strings."""
        return {
            *module.attribute_reads,
            *(alias.name for alias in module.nodes(ast.alias)),
            *(name.id for name in module.unbound),
            *(text for node in module.nodes(ast.Constant) if isinstance(text := node.value, str)),
        }

    def is_exported(self, module: Module, name: str) -> bool:
        """Whether another module may read a top-level name."""
        return any(name in self.mentions(other) for other in self.importers(module))

    def is_reflected(self, module: Module, scope: Scope, name: str) -> bool:
        """Whether `locals()`, `eval`, a shell line or a pandas query such as `"a > @name"` may read a variable."""
        if module not in self._reflective:
            self._reflective[module] = {
                module.scope if node.id == "globals" else module.scope_of(node).frame
                for node in module.unbound
                if node.id in _REFLECTION and not (node.id == "vars" and getattr(module.parent(node), "args", None))
            }
            # These helpers read their caller's frame.
            savers = (node for word in _FRAME_READERS for node in module.attribute_reads.get(word, ()))
            self._reflective[module].update(module.scope_of(node).frame for node in savers)
            self._quoted[module] = _quoted_words(module)
        return scope in self._reflective[module] or name in self._quoted[module]


def _quoted_words(module: Module) -> set[str]:
    words: set[str] = set()
    calls = (module.parent(node) for word in ("query", "eval") for node in module.attribute_reads.get(word, ()))
    if any(getattr(call, "args", None) for call in calls):  # a model's `eval()` takes no expression
        words.update(re.findall(r"\w+", " ".join(str(node.value) for node in module.nodes(ast.Constant))))
    if module.kind == "notebook":
        from rules.source.magics import words_in_magics

        words |= words_in_magics(module)
    return words
