"""What the rules that compare a document with the code have in common."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rules.documents.document import Document
from rules.documents.library import library
from rules.finding import Finding, Place
from rules.source.module import Module
from rules.source.project import Project


def modules_for(project: Project, document: Document) -> list[Module]:
    """The Python that a document may be describing. Editors' copies come last, so that the real file is cited."""
    own = set(project.sources)
    paths = sorted(library(project).coverage.code_for(document.path), key=lambda path: path not in own)
    return [module for path in paths if (module := project.module(path))]


def once_each(project: Project, findings: Iterable[Finding]) -> Iterator[Finding]:
    """One finding for a statement that a program's README, report and PDF all repeat. The others become related."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for found in findings:
        groups.setdefault((library(project).coverage.home(found.path or ""), found.key), []).append(found)
    for group in groups.values():
        first, *others = sorted(group, key=lambda found: found.page is not None)
        repeats = (Place(other.path or "", other.line, "같은 내용", other.cell, other.page) for other in others)
        yield replace(first, related=(*first.related, *dict.fromkeys(repeats)))
