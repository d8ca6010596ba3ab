"""Tells the graded program from side scripts."""

import posixpath
import re
from collections import defaultdict

from rules.model.module import Module
from rules.model.options import module_options
from rules.model.project import Project

_TOOLING = re.compile(r"(^|/)(setup|conftest|test_[^/]*|[^/]*_test)\.py$|(^|/)tests?/")


def is_graded(project: Project, path: str) -> bool:
    """Whether a file is part of a program that is handed in."""
    return path in project.derived(_graded)


def _graded(project: Project) -> set[str]:
    entries = list(project.entries.values()) or _guess_entries(project)
    paths = set(entries)
    for path in entries:  # grows as imports are found
        module = project.module(path)
        for imported in project.imports(module) if module else ():
            if imported.target and imported.target.path not in paths:
                paths.add(imported.target.path)
                entries.append(imported.target.path)
    return paths


def _guess_entries(project: Project) -> list[str]:
    """In each folder, the scripts that take arguments or, if none does, every file that is not tooling."""
    folders: dict[str, list[Module]] = defaultdict(list)
    for module in project.modules:
        if module.kind != "notebook" and not _TOOLING.search(module.path):
            folders[posixpath.dirname(module.path)].append(module)
    return [
        module.path
        for modules in folders.values()
        for module in [module for module in modules if module_options(project, module)] or modules
    ]
