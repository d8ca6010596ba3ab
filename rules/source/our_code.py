"""The lines at which a program reaches for the auditor's own reference implementations, which are public."""

import ast

from rules.source.imports import Import
from rules.source.module import Module
from rules.source.names import Definition
from rules.source.project import Project
from rules.source.syntax import argument, literal

REFERENCES = "reference_impls"
OUR_PACKAGES = (REFERENCES, "auditor")


def is_vendored(module: Module) -> bool:
    """Say whether a submission's file lies in a copy of the references' package."""
    return REFERENCES in module.path.split("/")[:-1]


def imports_of_ours(project: Project, module: Module) -> list[Import]:
    """Return a module's imports of our packages, installed or copied. A student's own `auditor.py` is not ours."""
    found = []
    for imported in project.imports(module):
        if imported.target:
            is_ours = is_vendored(imported.target)
        else:
            top = imported.name.partition(".")[0]
            is_ours = top == REFERENCES or (top in OUR_PACKAGES and project.is_external(module, imported))
        found += [imported] if is_ours else []
    return found


def loads_of_ours(module: Module) -> list[ast.Call]:
    """Return the calls that import one of our packages by a name in a string."""
    calls = module.calls_named("import_module", "__import__", "run_module")
    return [call for call in calls if str(literal(argument(call, 0, "name"))).partition(".")[0] in OUR_PACKAGES]


def calls_of_ours(project: Project, module: Module) -> list[ast.Call]:
    """Return the calls of what our packages define."""
    found = []
    for call in module.nodes(ast.Call):
        target = project.resolve(module, call.func)
        is_installed = isinstance(target, str) and target.partition(".")[0] in OUR_PACKAGES
        if is_installed or (isinstance(target, Definition) and is_vendored(target.module)):
            found.append(call)
    return found
