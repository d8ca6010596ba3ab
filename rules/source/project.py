"""A submission's files at one moment, parsed on demand."""

from __future__ import annotations

import ast
import posixpath
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from reference_impls.common.errors import InputError
from reference_impls.common.text import decode
from rules.memo import remembered
from rules.source.imports import Finder, Import, is_standard
from rules.source.module import Module
from rules.source.names import Definition, Names, Package, Target
from rules.source.source import Kind, Source, Unreadable, kind_of, parse_python, source_text
from rules.source.walks import reachable

T = TypeVar("T")
# `python -m venv .` puts these beside the student's own files.
VENV_FOLDERS = ("bin", "lib", "lib64", "include", "share", "scripts")
TOO_DEEP = "코드가 너무 깊이 중첩되어 분석할 수 없다."
_NOT_WRITTEN_HERE = frozenset(("site-packages", "node_modules", ".ipynb_checkpoints", "__MACOSX", ".git"))


class Project:
    """`entries` maps an assignment to its program. With `focus`, rules report on those files and see the rest."""

    for_hook = False  # whether its findings go straight to a student, and into no audit

    def __init__(
        self, files: Mapping[str, bytes], entries: Mapping[str, str] | None = None, focus: Collection[str] | None = None
    ) -> None:
        self.files = files
        self.entries: Mapping[str, str] = entries or {}
        self.focus = None if focus is None else frozenset(focus)
        self._derived: dict[object, Any] = {}
        self._targets: dict[tuple[Module, ast.AST], Target] = {}

    def derived(self, compute: Callable[[Project], T]) -> T:
        """`compute(self)`, worked out once."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        answer: T = self._derived[compute]
        return answer

    def take_as_known(self, compute: Callable[[Project], T], answer: T) -> None:
        """Give `derived` an answer that was worked out elsewhere."""
        self._derived[compute] = answer

    def in_focus(self, path: str) -> bool:
        return self.focus is None or path in self.focus

    @cached_property
    def focused(self) -> list[str]:
        """The paths of all files in focus."""
        return sorted(self.files if self.focus is None else (path for path in self.focus if path in self.files))

    @cached_property
    def sources(self) -> list[str]:
        """The paths of source files, without committed virtual environments and editors' copies."""
        homes = [posixpath.dirname(path) for path in self.files if posixpath.basename(path) == "pyvenv.cfg"]
        environments = tuple(posixpath.join(home, folder, "").lower() for home in homes for folder in VENV_FOLDERS)
        return sorted(
            path
            for path in self.files
            if kind_of(path)
            and _NOT_WRITTEN_HERE.isdisjoint(path.split("/"))
            and not path.lower().startswith(environments)
        )

    def module(self, path: str) -> Module | None:
        """None if there is no such source, if it cannot be parsed, or if it is Cython or a notebook out of focus."""
        loaded = self.load(path)
        return loaded if isinstance(loaded, Module) else None

    def problem(self, path: str) -> Unreadable | None:
        """Why a source file has no module."""
        loaded = self.load(path)
        return loaded if isinstance(loaded, Unreadable) else None

    @remembered
    def load(self, path: str) -> Module | Unreadable | None:
        """A source file's module, or why it has none. It is None for a file that is not read."""
        kind = kind_of(path)
        if not kind or path not in self.files or not (kind == "python" or self.in_focus(path)):
            return None
        source = parsed(self.files[path], kind)
        return Module(path, kind, source) if isinstance(source, Source) else source

    @cached_property
    def modules(self) -> list[Module]:
        return [module for path in self.sources if (module := self.module(path))]

    @cached_property
    def checked(self) -> list[Module]:
        """The modules to report on."""
        return [module for path in self.sources if self.in_focus(path) and (module := self.module(path))]

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.sources)

    @cached_property
    def names(self) -> Names:
        return Names(self.finder, self.module)

    def resolve(self, module: Module, node: ast.AST) -> str | Module | Definition | None:
        """What a name or dotted expression means: an outside name, or a module or definition of the project."""
        target = self._target(module, node)
        return self.names.module_of(target) if isinstance(target, Package) else target

    def qualified(self, module: Module, node: ast.AST) -> str | None:
        """The full dotted name of something from outside the project, such as `numpy.random.shuffle`."""
        target = self._target(module, node)
        return target if isinstance(target, str) else None

    def _target(self, module: Module, node: ast.AST) -> Target:
        """Rules ask this more often than anything else, so it keeps its answers itself."""
        key = module, node
        if key not in self._targets:
            self._targets[key] = self.names.resolve(module, node)
        return self._targets[key]

    @remembered
    def imports(self, module: Module) -> list[Import]:
        """Every module that `module` imports, with the packages above and the submodules named after `import`."""
        found = []
        for node, name, stem, others in self._imported(module):
            found.append(Import(node, name, None if stem is None else self.names.module_of(Package(stem))))
            targets = (self.names.module_of(Package(other)) for other in others)
            found += [Import(node, name, target) for target in targets if target]
        return found

    def imported_paths(self, module: Module) -> list[str]:
        """The files behind `imports`, none of which is parsed for this."""
        stems = (stem for _, _, own, others in self._imported(module) for stem in (own, *others))
        return [self.finder.files[stem] for stem in stems if stem is not None and stem in self.finder.files]

    def _imported(self, module: Module) -> Iterator[tuple[ast.Import | ast.ImportFrom, str, str | None, list[str]]]:
        """Each imported name with its stem in the project, and the stems of what is imported along with it."""
        statements: list[ast.Import | ast.ImportFrom] = module.nodes(ast.Import, ast.ImportFrom)
        for node in statements:
            members = [alias.name for alias in node.names]
            level = node.level if isinstance(node, ast.ImportFrom) else 0
            names = members if isinstance(node, ast.Import) else [node.module or ""]
            for name in names:
                stem, others = self.finder.find(module, name, level), []
                if stem is not None:
                    others = [stem.rsplit("/", up)[0] for up in range(1, name.count(".") + 1)]
                    others += [posixpath.join(stem, member) for member in members if isinstance(node, ast.ImportFrom)]
                yield node, name, stem, others

    def is_external(self, module: Module, imported: Import) -> bool:
        """Whether an import needs a third-party package."""
        top = imported.name.partition(".")[0]
        relative = isinstance(imported.node, ast.ImportFrom) and imported.node.level > 0
        if imported.target or relative or is_standard(top):
            return False
        return self.finder.find(module, imported.name) is None and self.finder.find(module, top) is None

    def imported_modules(self, module: Module) -> list[Module]:
        """The project's modules that this one imports directly."""
        return list(dict.fromkeys(imported.target for imported in self.imports(module) if imported.target))

    def importers(self, module: Module) -> list[Module]:
        """The modules that import this one directly."""
        return self._importers.get(module, [])

    @cached_property
    def _importers(self) -> dict[Module, list[Module]]:
        found: dict[Module, list[Module]] = {}
        for module in self.modules:
            for target in self.imported_modules(module):
                found.setdefault(target, []).append(module)
        return found

    def is_exported(self, module: Module, name: str) -> bool:
        """Whether another module may read a top-level name."""
        return any(name in other.mentions for other in self.importers(module))

    def closure(self, path: str) -> list[Module]:
        """The module at `path`, then all that it imports from the project, directly or not."""
        start = self.module(path)
        return list(reachable([start] if start else [], self.imported_modules))

    def program(self, module: Module) -> list[Module]:
        """The modules that may run together with this one: it, its importers, and all that they import."""
        return list(reachable([module, *self.importers(module)], self.imported_modules))

    def together(self, modules: Iterable[Module]) -> set[Module]:
        """The modules that share a program with one of these. For a graded program's modules only it counts."""
        given = set(modules)
        graded = [set(self.closure(entry)) for entry in self.entries.values()]
        anywhere = set(reachable(reachable(given, self.importers), self.imported_modules)).difference(*graded)
        return anywhere.union(*(closure for closure in graded if not closure.isdisjoint(given)))

    def external_imports(self, path: str) -> set[str]:
        """The top-level third-party modules that the program at `path` imports."""
        return {
            imported.name.partition(".")[0]
            for module in self.closure(path)
            for imported in self.imports(module)
            if self.is_external(module, imported)
        }


@lru_cache(maxsize=512)
def parsed(data: bytes, kind: Kind) -> Source | Unreadable:
    """A file's source, or why there is none. It is worked out once for each content."""
    try:
        if kind == "notebook":
            from rules.source.notebook import parse_notebook

            return parse_notebook(decode(data))
        text = source_text(data)
        if kind == "cython":
            from rules.source.cython import parse_cython

            return Source(text, parse_cython(text))
        return parse_python(text)
    except InputError as error:
        return Unreadable(str(error))
    except (RecursionError, MemoryError):
        return Unreadable(TOO_DEEP)
    except SyntaxError as error:
        if "too many" in error.msg:
            return Unreadable(TOO_DEEP)
        return Unreadable(error.msg, error.lineno or 1, code=text)
