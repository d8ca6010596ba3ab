"""The line that a finding points at, in files whose bytes are not lines of text: notebooks, PDF and docx."""

from dataclasses import replace

from rules.documents.document import split_lines
from rules.documents.formats import cell_sources, kind_of
from rules.documents.library import library
from rules.finding import Excerpt, Finding
from rules.model.project import Project

_LONGEST = 300


def with_document_excerpt(project: Project, finding: Finding) -> Finding:
    """The excerpt's line number counts within the finding's cell or page."""
    path, number = finding.path or "", finding.line
    kind = kind_of(path) if path in project.files else None
    if finding.excerpts or not number or kind not in ("notebook", "pdf", "docx"):
        return finding
    if kind == "notebook":
        texts = split_lines(cell_sources(project.files[path]).get(finding.cell or 0, ""))[number - 1 : number]
    else:
        document = library(project).get(path)
        lines = document.lines if document else ()
        texts = [line.text for line in lines if (line.page, line.number) == (finding.page, number)]
    text = " ".join(texts)
    shown = text if len(text) <= _LONGEST else text[:_LONGEST] + "…"
    return replace(finding, excerpts=(Excerpt(path, number, (shown,), ((number, finding.note),)),)) if text else finding
