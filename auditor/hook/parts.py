"""Cuts a project into parts that do not import one another, so that each is checked and remembered alone."""

import posixpath
from collections.abc import Callable, Collection, Mapping

from auditor.hook.memory import Reads, digest
from auditor.hook.worktree import Files
from rules.source.module import Module
from rules.source.project import Project
from rules.source.source import Unreadable, kind_of
from rules.source.walks import reachable

_DYNAMIC_IMPORTS = ("import_module", "__import__")


class Watched(Files):
    """The same files, noting all that is read of them. A result depends on nothing but that and the list of paths."""

    def __init__(self, files: Files) -> None:
        vars(self).update(vars(files))  # shared, so that each source is still read once and each error noted
        self.reads: Reads = {}

    def peek(self, path: str, count: int) -> tuple[int, bytes]:
        seen = super().peek(path, count)
        self.reads[path, count] = digest(*seen)
        return seen


class Part(Project):
    """A project whose rules search only `sources`. Any other file can still be asked for by its path."""

    for_hook = True

    def __init__(self, whole: Project, files: Mapping[str, bytes], sources: list[str], focus: Collection[str]) -> None:
        super().__init__(files, focus=focus)
        self.sources, self.finder = sources, whole.finder
        self._whole = whole
        self._loaded: dict[str, Module | Unreadable | None] = {}

    def load(self, path: str) -> Module | Unreadable | None:
        """The parse is shared with the other parts. The file is read all the same, so that a `Watched` notes it."""
        if path not in self._loaded:
            self._loaded[path] = self._whole.load(path)
            if self._loaded[path] is not None:
                self.files[path]
        return self._loaded[path]


def linked_paths(project: Project, path: str) -> list[str]:
    """The source files that one imports. One that imports by a computed name may mean any beside it."""
    module = project.module(path)
    if module is None:
        return []
    links = project.imported_paths(module)
    if any(word in module.text for word in _DYNAMIC_IMPORTS):
        folder = posixpath.dirname(path)
        links += [other for other in project.sources if posixpath.dirname(other) == folder and _is_python(other)]
    return links


def parts_of(project: Project, links_of: Callable[[str], list[str]]) -> list[list[str]]:
    """The groups of source files that imports join, as far as they hold a file in focus.

    A file out of focus is parsed only if one that was reached imports it, or if its text names one that was reached.
    """
    neighbours: dict[str, set[str]] = {}
    unread = {path for path in project.sources if not project.in_focus(path) and _is_python(path)}
    pending = list(filter(project.in_focus, project.sources))
    while pending:
        for path in pending:
            neighbours.setdefault(path, set())
            for other in links_of(path):
                neighbours[path].add(other)
                neighbours.setdefault(other, set()).add(path)
        names = {name for path in pending for name in _names(path)}
        pending = [path for path in unread if path in neighbours or _may_import(project.files[path], names)]
        unread.difference_update(pending)
    parts: list[list[str]] = []
    placed: set[str] = set()
    for start in filter(project.in_focus, project.sources):
        if start not in placed:
            parts.append(sorted(reachable([start], neighbours.__getitem__)))
            placed.update(parts[-1])
    return parts


def _is_python(path: str) -> bool:
    return kind_of(path) == "python"


def _names(path: str) -> list[bytes]:
    """Words of which an import of this file must hold one. A package can also be reached by dots alone."""
    folder, name = posixpath.split(path.rpartition(".")[0])
    words = [posixpath.basename(folder), "from ."] if name == "__init__" else [name]
    return [word.encode() if word.isascii() else b"" for word in (*words, *_DYNAMIC_IMPORTS)]


def _may_import(data: bytes, names: set[bytes]) -> bool:
    return b"\0" in data or any(name in data for name in names)
