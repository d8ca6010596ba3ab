"""What a Python program needs: its dialect, and the packages behind its imports."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from auditor.runtimes.eras import OLDEST, Minor
from auditor.runtimes.packages import constraints_for, declared_for, distribution, may_install
from auditor.runtimes.sources import text_of
from rules.source.imports import is_standard
from rules.source.module import Module
from rules.source.our_code import OUR_PACKAGES
from rules.source.project import Project

# What a library imports only when one of its functions is called.
_IMPLIED = {"read_excel": "openpyxl", "to_excel": "openpyxl", "to_markdown": "tabulate"}
_PYTHON2_NAMES = frozenset(("xrange", "raw_input", "unicode", "basestring", "unichr", "execfile"))
_PYTHON2_MODULES = frozenset(
    ("Queue", "cPickle", "cStringIO", "StringIO", "ConfigParser", "urllib2", "Tkinter", "sets")
)
_PYTHON3_NODES = (ast.Nonlocal, ast.YieldFrom, ast.NamedExpr, ast.Match, ast.MatMult)
_IMPORT_LINE = re.compile(r"^(?:from|c?import)[ \t]+(\w+)", re.MULTILINE)
_PACKAGE_NAME = re.compile(r"[A-Za-z0-9](\w*[A-Za-z0-9])?", re.ASCII)


@dataclass(frozen=True)
class Needs:
    """Packages go by their canonical names. `constraints` are the versions that the submission declares."""

    packages: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()  # imported under a guard or in a function, so the program may do without
    constraints: tuple[str, ...] = ()
    unlisted: tuple[str, ...] = ()  # of those two, the names that may not be installed
    python2: bool = False  # it cannot be Python 3
    maybe_python2: bool = False  # nothing in it rules Python 2 out
    least: Minor = OLDEST  # the oldest Python 3 that reads its syntax


def needs_of(project: Project, entry: str) -> Needs:
    modules = project.closure(entry)
    imported = list(_imports(project, modules) if modules else _imports_by_eye(project, entry))
    # The references are never installed for a program, and on an index their names may be a stranger's.
    imported = [(name, sure) for name, sure in imported if name not in OUR_PACKAGES]
    if compiled := [module for module in modules if module.kind == "cython"]:
        imported += [("Cython", True), ("setuptools", True)]
        imported += [("numpy", True) for module in compiled if "numpy" in module.text]
    if any(name == "pandas" for name, _ in imported):
        called = {node.attr for module in modules for node in module.nodes(ast.Attribute)}
        imported += [(package, False) for method, package in _IMPLIED.items() if method in called]
    declared = declared_for(project.files, entry) if imported else frozenset()
    named = [(distribution(name, declared), sure) for name, sure in imported if _PACKAGE_NAME.fullmatch(name)]
    packages = {name for name, sure in named if sure}
    python3 = any(map(_only_python3, modules))
    return Needs(
        packages=tuple(sorted(packages)),
        optional=tuple(sorted({name for name, _ in named} - packages)),
        constraints=tuple(constraints_for(project.files, entry)) if named else (),
        unlisted=tuple(sorted({name for name, _ in named if not may_install(name, declared)})),
        python2=not python3 and any(map(_only_python2, modules)),
        maybe_python2=bool(modules) and not python3,
        least=max(map(_least_python, modules), default=OLDEST),
    )


def written_in_python2(project: Project) -> bool:
    """Tell whether some of a submission's files can only be Python 2, and none can only be Python 3."""
    paths = (path for path in project.sources if path.endswith(".py"))
    modules = [module for module in map(project.module, paths) if module]
    return any(module.python2 for module in modules) and not any(map(_only_python3, modules))


def _imports(project: Project, modules: list[Module]) -> Iterator[tuple[str, bool]]:
    """Each third-party module, and whether its import always runs."""
    for module in modules:
        for imported in project.imports(module):
            if project.is_external(module, imported):
                yield imported.name.partition(".")[0], module.parent(imported.node) is module.tree


def _imports_by_eye(project: Project, entry: str) -> Iterator[tuple[str, bool]]:
    """For source that we cannot parse, which a newer Python may still run."""
    own = {part for path in project.sources for part in PurePosixPath(path).with_suffix("").parts}
    names = _IMPORT_LINE.findall(text_of(project.files[entry]))
    return ((name, False) for name in names if name not in own and not is_standard(name))


def _only_python2(module: Module) -> bool:
    if module.kind != "python":
        return False
    if module.python2 or re.match(r"#!.*python2", module.text):
        return True
    imports = [node for node in module.nodes(ast.Import) if module.parent(node) is module.tree]
    if any(alias.name in _PYTHON2_MODULES for node in imports for alias in node.names):
        return True
    starred = any(alias.name == "*" for node in module.nodes(ast.ImportFrom) for alias in node.names)
    relics = [name for name in module.unbound if name.id in _PYTHON2_NAMES]
    guarded = "version_info" in module.text or "NameError" in module.text
    return bool(relics) and not starred and not guarded


def _only_python3(module: Module) -> bool:
    if module.kind != "python" or module.python2:
        return False
    return module.python3 or bool(module.nodes(*_PYTHON3_NODES) or re.match(r"#!.*python3", module.text))


def _least_python(module: Module) -> Minor:
    if module.newest_syntax:
        return module.newest_syntax[0], module.newest_syntax[1]
    signs = {(3, 10): module.nodes(ast.Match), (3, 8): module.nodes(ast.NamedExpr)}
    return next((minor for minor, seen in signs.items() if seen), OLDEST)
