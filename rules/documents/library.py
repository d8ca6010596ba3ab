"""A project's documents, each read once and only when a rule asks.

What the student wrote is told from the course's handouts, lecture slides and other people's papers.
"""

import re
from collections.abc import Iterable, MutableMapping
from dataclasses import replace
from functools import cached_property

from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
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
        return document and replace(document, role=_role_of(document))

    def is_closed(self, path: str) -> bool:
        return kind_of(path) in (*BINARY, "notebook") and not self._project.in_focus(path)

    def _having(self, role: Role, paths: list[str]) -> list[Document]:
        return _mark_copies(document for path in paths if (document := self.get(path)) and document.role == role)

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


# What a handout says and a report does not. A report may quote one or two of these.
_HANDOUT_SIGNS = (
    r"due date|deadline|제출 ?기한|마감",
    r"late (?:submission|polic)|weeks? delay|지각 ?제출|늦은 제출",
    r"penalt(?:y|ies)\b(?! term)|감점",
    r"\btas?:|teaching assistant|조교 ?:",
    r"please submit|you (?:must|should) submit|submission:|제출 ?(?:방법|물)|제출하(?:시오|세요)",
    r"(?:program|code) must|you must|구현하(?:시오|세요)|작성하(?:시오|세요)",
    r"rubric|grading|will be graded|채점 ?(?:기준|방법)|배점",
    r"plagiari|cheating|표절|부정 ?행위",
)
_OWN_WORK = r"\b(?:my|i) (?:\w+ )?(?:algorithm|implement|code|used?)|구현(?:했|하였)|사용(?:했|하였)|학번"
_RUN_COMMAND = r"\b(?:python3?|java|g\+\+) \S"
_BOILERPLATE = r"(?i)(^|/)(licen[cs]e|copying|notice|change(log|s)|history|code_of_conduct)[^/]*$|\.github/"
_PAPER = r"\babstract\b(?s:.*)\breferences\b"
_PUBLISHED = r"\bdoi\b|arxiv:|copyright|©|\bisbn\b|proceedings of"
_DATA_NOTES = r"usage licen[cs]e|(?:this|these) data ?sets? (?:was|were|consists)"


def _role_of(document: Document) -> Role:
    text = document.text.lower()
    if re.search(_BOILERPLATE, document.path):
        return "other"
    if sum(bool(re.search(sign, text)) for sign in _HANDOUT_SIGNS) >= 3:
        return "handout"
    if re.search(_RUN_COMMAND, text):
        return "report"
    if document.role == "slides":
        return "report" if re.search(_OWN_WORK, text) and len(document.lines) < 150 else "slides"
    if document.kind == "pdf" and re.search(_PUBLISHED, text[:5000]) and re.search(_PAPER, text):
        return "other"
    return "other" if len(set(re.findall(_DATA_NOTES, text))) > 1 else "report"


def _mark_copies(documents: Iterable[Document]) -> list[Document]:
    """The same documents, where each PDF that renders one of the others names it."""
    documents = list(documents)
    sources = {d.path: _words(d) for d in documents if d.kind in ("markdown", "docx", "hwp", "notebook")}
    marked = []
    for document in documents:
        words = _words(document) if document.kind == "pdf" else set()
        shared, source = max(((len(words & known), path) for path, known in sources.items()), default=(0, None))
        marked.append(replace(document, copy_of=source) if shared > 0.9 * len(words) > 9 else document)
    return marked


def _words(document: Document) -> set[str]:
    return set(re.findall(r"[a-z]{3,}|[가-힣]{2}|\d+\.\d+", document.text.lower()))
