"""The reproduction bundle's checklist for a repository whose programs no course names."""

from auditor.discovery.candidates import programs_in
from reference_impls.common.text import quote
from reports.record.model import Audit
from rules.checks.repository.incomplete_bundle import PARTS, RULE, gaps_of, has_unseeded_draw
from rules.documents.dependencies import prose_for
from rules.finding import Table
from rules.source.project import Project
from rules.source.source import kind_of

_MOST_PROGRAMS = 20
_PRESENT = "있음"


def with_checklist(audit: Audit, project: Project) -> Audit:
    """Return the record with the whole checklist, in place of the note that names only its gaps."""
    findings = [finding for finding in audit.findings if finding.rule != RULE.id]
    return audit.model_copy(update={"findings": findings, "checklist": _checklist(project)})


def _checklist(project: Project) -> Table:
    """Return what each program lacks of the five things that someone else needs to reproduce its result."""
    programs = sorted(programs_in(project), key=lambda path: (path.count("/"), path))
    rows = tuple((quote(path), *_row(project, path)) for path in programs[:_MOST_PROGRAMS])
    caption = f"프로그램 {len(programs):,}개 가운데 {len(rows)}개" if len(rows) < len(programs) else ""
    return Table(("프로그램", *PARTS), rows, caption)


def _row(project: Project, path: str) -> list[str]:
    prose = prose_for(project, path)
    if prose is None:
        return ["문서를 읽지 못함"] * len(PARTS)
    code, environment, data, settings, results = gaps_of(project, path, prose)
    if kind_of(path) == "notebook" and (module := project.module(path)):
        # A notebook needs no command, and carries its own results.
        settings = "시드 없는 난수 있음" if has_unseeded_draw(project, path) else ""
        results = "" if any(cell.has_output for cell in module.cells) else results
    return [gap or _PRESENT for gap in (code, environment, data, settings, results)]
