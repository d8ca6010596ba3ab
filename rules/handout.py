"""The code that the course handed out. Nothing in it is held against a student."""

import ast
import copy
import posixpath
from collections.abc import Mapping
from difflib import SequenceMatcher

from rules.finding import Finding
from rules.memo import remembered
from rules.source.project import Project

_LEAST_SHARE = 0.5  # of a handed-out file's lines, that a file under another name must hold to be its copy


class Handout:
    """`files` are the handout's, and `project` is the student's work on it."""

    def __init__(self, files: Mapping[str, bytes], project: Project) -> None:
        self._given, self._project = Project(files), project

    def covers(self, finding: Finding) -> bool:
        """Tell whether a finding lies at a line that came with the handout or, if it has none, in such a file."""
        path = finding.path
        if not self._given.files or path is None or path not in self._project.files:
            return False
        if finding.line is None or finding.page:
            return self.is_untouched(path)
        module = self._project.module(path) if finding.cell else None
        start = next((cell.first_line for cell in module.cells if cell.number == finding.cell), 1) if module else 1
        return start + finding.line - 1 in self._given_lines(path)

    def is_untouched(self, path: str) -> bool:
        """Blank lines, line ends and a notebook's outputs do not count."""
        written = list(filter(None, _lines(self._project, path)))
        return any(written == list(filter(None, _lines(self._given, other))) for other in self._alike(path))

    @remembered
    def _given_lines(self, path: str) -> set[int]:
        found: list[set[int]] = [set()]
        for other in self._alike(path):
            given = _lines(self._given, other)
            blocks = SequenceMatcher(None, given, _lines(self._project, path), autojunk=False).get_matching_blocks()
            shared = {at + n + 1 for start, at, size in blocks for n in range(size) if given[start + n]}
            is_namesake = posixpath.basename(other) == posixpath.basename(path)
            if is_namesake or len(shared) >= _LEAST_SHARE * sum(map(bool, given)):
                found.append(shared)
        return max(found, key=len)

    def _alike(self, path: str) -> list[str]:
        """A notebook may be handed in as a script."""
        suffix = posixpath.splitext(path)[1]
        return [
            other for other in self._given.files if other.endswith((suffix, ".ipynb") if suffix == ".py" else suffix)
        ]


def _lines(project: Project, path: str) -> list[str]:
    module = project.module(path)
    text = module.text if module else project.files[path].decode("utf-8-sig", errors="replace")
    return [line.rstrip() for line in text.split("\n")]


def code_of(definition: ast.AST) -> str:
    """Return a function or a class without its layout, comments and docstring."""
    bare = copy.copy(definition)
    if isinstance(bare, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(bare) is not None:
        bare.body = bare.body[1:]
    return ast.dump(bare)
