"""A project's documents, each read once and only when a rule asks."""

from collections.abc import MutableMapping
from dataclasses import replace
from functools import cached_property

from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from rules.documents.authorship import mark_copies, role_of
from rules.documents.coverage import Coverage
from rules.documents.document import Document, Role
from rules.documents.formats import BINARY, is_unsupported, kind_of, read
from rules.finding import Skip
from rules.memo import remembered
from rules.source.project import Project

_NOT_WRITTEN_HERE = frozenset(("site-packages", "node_modules", ".ipynb_checkpoints", "__MACOSX", ".pytest_cache"))
_UNSUPPORTED = "읽지 못하는 문서 형식이다."
_REMEDY = "보고서라면 글자가 들어 있는 PDF, docx, hwp, Markdown 가운데 하나로 함께 제출한다."


def library(project: Project) -> "Library":
    return project.derived(Library)


def _may_be_document(path: str) -> bool:
    return bool(kind_of(path) or is_unsupported(path)) and _NOT_WRITTEN_HERE.isdisjoint(path.split("/"))


class Library:
    """PDF, docx, hwp and notebook files stay closed unless they are in the project's focus."""

    def __init__(self, project: Project) -> None:
        self.memo: MutableMapping[str, str] = {}
        self.coverage = Coverage(project)
        self._project = project
        self._loaded: dict[str, Document | None] = {}
        self._problems: dict[str, str] = {}

    @cached_property
    def paths(self) -> list[str]:
        """The files that may be documents."""
        return sorted(filter(_may_be_document, self._project.files))

    def get(self, path: str) -> Document | None:
        """None if the file is no document, cannot be read or stays closed."""
        if path not in self._loaded:
            self._loaded[path] = None
            try:
                self._loaded[path] = self._read(path)
            except InputError as error:
                self._problems[path] = str(error)
        return self._loaded[path]

    def _read(self, path: str) -> Document | None:
        if is_unsupported(path):
            raise InputError(_UNSUPPORTED)
        kind = kind_of(path)
        if kind is None or path not in self._project.files or self.is_closed(path):
            return None
        document = read(path, kind, self._project.files[path], self.memo)
        return document and replace(document, role=role_of(document))

    def is_closed(self, path: str) -> bool:
        return kind_of(path) in (*BINARY, "notebook") and not self._project.in_focus(path)

    def _having(self, role: Role, paths: list[str]) -> list[Document]:
        return mark_copies(document for path in paths if (document := self.get(path)) and document.role == role)

    @cached_property
    def checked(self) -> list[Document]:
        """What the student wrote, as far as it is in focus."""
        return self._having("report", list(filter(_may_be_document, self._project.focused)))

    @remembered
    def about(self, entry: str) -> list[Document]:
        """The reports on the program at `entry`. One that covers several programs is cut to the sections on this."""
        reports = self._having("report", self._near(entry))
        return [part for report in reports if (part := self.coverage.part_about(report, entry))]

    def complete(self, entry: str) -> bool:
        """Whether every document that may be about this program has been read."""
        near = self._near(entry)
        if any(map(self.is_closed, near)):
            return False
        return all(self.get(path) or path not in self._problems for path in near)

    def _near(self, entry: str) -> list[str]:
        return [path for path in self.paths if self.coverage.may_cover(path, entry)]

    def skips(self) -> list[Skip]:
        """The documents in focus that could not be read. A broken notebook is listed with the sources."""
        paths = [path for path in self._project.focused if _may_be_document(path) and kind_of(path) != "notebook"]
        unread = [path for path in paths if not self.get(path) and path in self._problems]
        return [Skip(f"{quote(path)} 문서", self._problems[path], _REMEDY) for path in unread]
