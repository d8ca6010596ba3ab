"""Which program a document, or a part of it, is about."""

import posixpath
import re
from collections import defaultdict
from dataclasses import replace
from functools import cached_property

from rules.documents.document import Document, Line
from rules.documents.topics import numbers_in, topics_in
from rules.source.imports import folders_above
from rules.source.project import Project

CODE_SUFFIXES = (".py", ".pyx", ".java", ".c", ".cc", ".cpp", ".h", ".hpp", ".ipynb")
_PARTS_OF_A_PROGRAM = re.compile(
    r"(?i)src|sources?|code|lib|libs|main|app|bin|scripts?|utils?|tests?|docs?|data|models?|notebooks?|examples?"
)


def inside(path: str, folder: str) -> bool:
    return not folder or path.startswith(folder + "/")


class Coverage:
    """A document speaks for its *home*: the nearest folder, from its own outwards, with a program in it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._code: dict[str, list[str]] = {}

    @cached_property
    def _branches(self) -> dict[str, set[str]]:
        """For each folder with code in or below it, the subfolders that hold some; "" stands for the folder itself."""
        branches: dict[str, set[str]] = defaultdict(set)
        for path in self._project.files:
            if path.lower().endswith(CODE_SUFFIXES) and "/." not in f"/{path}":
                for folder in folders_above(path):
                    branches[folder].add(_branch(path, folder))
        return dict(branches)

    def home(self, path: str) -> str:
        for folder in folders_above(path):
            entries = self._project.entries.values()
            parent, name = posixpath.split(folder)
            side = _PARTS_OF_A_PROGRAM.fullmatch(name) or f"{parent}/__init__.py" in self._project.files
            if any(inside(entry, folder) for entry in entries) or (folder in self._branches and not side):
                return folder
        return ""

    def code_for(self, path: str) -> list[str]:
        """The source files, in any language, that a document at `path` may be describing."""
        home = self.home(path)
        if home not in self._code:
            self._code[home] = [p for p in self._project.files if inside(p, home) and p.lower().endswith(CODE_SUFFIXES)]
        return self._code[home]

    def may_cover(self, path: str, entry: str) -> bool:
        """Judged by paths alone, so that nothing is read in vain."""
        home = self.home(path)
        if not inside(entry, home):
            return False
        label = path.removeprefix(home)
        if home and not self._is_shared(home, entry):  # beside its one program, a misleading file name does not matter
            label = posixpath.dirname(label)
        return _agrees(label, entry) is not False

    def part_about(self, document: Document, entry: str) -> Document | None:
        """The whole document, its sections on this program, or None."""
        home = self.home(document.path)
        if not self.may_cover(document.path, entry):
            return None
        if not self._is_shared(home, entry) or _agrees(document.path.removeprefix(home), entry):
            return document
        opening = " ".join(line.text for line in document.lines[:5])
        if document.kind != "markdown" and (agrees := _agrees(opening, entry)) is not None:
            return document if agrees else None
        sections: dict[tuple[str, ...], list[Line]] = defaultdict(list)
        for line in document.lines:
            sections[line.section].append(line)
        kept = {line for titles, lines in sections.items() if self._is_on(titles, lines, entry) for line in lines}
        part = replace(
            document,
            lines=tuple(line for line in document.lines if line in kept),
            tables=tuple(table for table in document.tables if table.rows[0].line in kept),
            links=tuple(link for link in document.links if link.line in kept),
        )
        return part if kept else None

    def _is_shared(self, home: str, entry: str) -> bool:
        """Whether other programs live under the same folder."""
        if any(other != entry and inside(other, home) for other in self._project.entries.values()):
            return True
        own = _branch(entry, home)
        others = (name for name in self._branches.get(home, ()) if name not in ("", own))
        if not own or _PARTS_OF_A_PROGRAM.fullmatch(own):
            return False
        return any(not _PARTS_OF_A_PROGRAM.fullmatch(name) for name in others)

    def _is_on(self, titles: tuple[str, ...], lines: list[Line], entry: str) -> bool:
        for title in reversed(titles):
            if (agrees := _agrees(title, entry)) is not None:
                return agrees
        text = "\n".join(line.text for line in lines)
        others = [other for other in self._project.entries.values() if other != entry]
        return _names(text, entry) and not any(_names(text, other) for other in others)


def _branch(path: str, folder: str) -> str:
    head, slash, _ = path.removeprefix(folder).lstrip("/").partition("/")
    return head if slash else ""


def _agrees(label: str, entry: str) -> bool | None:
    """Whether a file name or heading names the entry's assignment (True), another (False), or none (None)."""
    said: set[int] | set[str]
    own: set[int] | set[str]
    for said, own in ((numbers_in(label), numbers_in(entry)), (topics_in(label), topics_in(entry))):
        if len(said) == 1 and own:
            return said <= own
    return None


def _names(text: str, entry: str) -> bool:
    return bool(re.search(rf"(?<![\w.]){re.escape(posixpath.basename(entry))}(?![A-Za-z])", text))
