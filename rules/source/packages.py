"""The third-party packages that the code cannot do without."""

import ast
import re
from typing import NamedTuple

from rules.finding import Place
from rules.source.module import Module
from rules.source.project import Project

_ALWAYS_THERE = frozenset(("setuptools", "pkg_resources", "pip", "google", "IPython", "__main__", "_typeshed"))
_PART_OF_CYTHON = frozenset(("libc", "libcpp", "cpython", "openmp"))


class Use(NamedTuple):
    """The first import of a package in one file. `installs` holds that file's lines such as `pip install x`."""

    package: str
    place: Place
    installs: str


def package_uses(project: Project) -> list[Use]:
    """The uses in the files in focus, those of graded programs first. Use it through `project.derived`."""
    uses: list[Use] = []
    for module in sorted(project.checked, key=lambda module: module.path not in project.entries.values()):
        installs = re.findall(r"(?:pip3?|conda) install.*", module.text) if " install" in module.text else []
        first: dict[str, Use] = {}
        for imported in sorted(project.imports(module), key=lambda imported: imported.node.lineno):
            top = imported.name.partition(".")[0]
            external = top not in _ALWAYS_THERE | _PART_OF_CYTHON and project.is_external(module, imported)
            if external and not _is_optional(module, imported.node):
                first.setdefault(top, Use(top, module.place(imported.node), "\n".join(installs)))
        uses += first.values()
    return uses


def _is_optional(module: Module, node: ast.AST) -> bool:
    return any(
        isinstance(outer, ast.Try) or (isinstance(outer, ast.If) and "TYPE_CHECKING" in module.source(outer.test))
        for outer in module.ancestors(node)
    )
