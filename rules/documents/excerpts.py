"""The line at a place, in any kind of file: source, notebook cell, PDF page or docx paragraph."""

from dataclasses import replace

from reference_impls.common.errors import InputError
from reference_impls.common.text import decode
from rules.documents.document import split_lines
from rules.documents.formats import BINARY, cell_sources, kind_of
from rules.documents.library import library
from rules.finding import Excerpt, Finding, Place
from rules.source.project import Project

_LONGEST, _MOST_LINES = 200, 6


def with_marked_lines(project: Project, finding: Finding) -> Finding:
    """A one-line excerpt for the finding's own line, and for related lines of the same file, cell or page."""
    own = Place(finding.path or "", finding.line, finding.note, finding.cell, finding.page)
    near = [p for p in (own, *finding.related) if (p.path, p.cell, p.page) == (own.path, own.cell, own.page)]
    notes = {place.line: place.note for place in reversed(near[:_MOST_LINES]) if place.line}
    lines = _lines(project, own) if notes and own.path in project.files else []
    excerpts = (
        Excerpt(own.path, number, (_shortened(lines[number - 1]),), ((number, note),))
        for number, note in sorted(notes.items())
        if number <= len(lines)
    )
    return replace(finding, excerpts=tuple(excerpts))


def _lines(project: Project, place: Place) -> list[str]:
    module = project.module(place.path)
    if place.cell:  # a notebook may be large, and its code has been read already
        code = module.cell_lines(place.cell) if module else []
        return code or split_lines(cell_sources(project.files[place.path]).get(place.cell, ""))
    if module:
        return module.lines
    if kind_of(place.path) in BINARY:
        document = library(project).get(place.path)
        if not document:
            return []
        lines = [line for line in document.lines if line.page == place.page]
        texts = [""] * max((line.number or 0 for line in lines), default=0)
        for line in lines:
            texts[(line.number or 1) - 1] += f"{line.text} "
        return texts
    try:
        return split_lines(decode(project.files[place.path]))
    except InputError:
        return []


def _shortened(line: str) -> str:
    return line.rstrip() if len(line) <= _LONGEST else line[:_LONGEST] + "…"
