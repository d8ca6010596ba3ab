"""A whole audit, from the open submission to the ungraded record and the files that go with it."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from auditor import __version__
from auditor.discovery.candidates import programs_in
from auditor.pipeline.dating import date
from auditor.pipeline.examination import examine, rerun_notebooks
from auditor.pipeline.excerpts import in_cells, with_excerpts, with_inputs
from auditor.pipeline.session import Session
from auditor.replay.bundle import bundle_files
from reference_impls.common.text import quote
from reports.record.model import AssignmentResult, Audit, RuleText, Settings
from rules.checks.repository.incomplete_bundle import PARTS, RULE, gaps_of, has_unseeded_draw
from rules.diagnosis.links import link
from rules.diagnosis.resolver import resolve
from rules.documents.dependencies import prose_for
from rules.finding import SEVERITIES, Finding, Skip, Table
from rules.repair.fix_effects import attach_patches
from rules.rule import all_rules
from rules.silencing import mark_silenced
from rules.source.project import Project
from rules.source.source import kind_of

_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # Python's own is 700
_MOST_PROGRAMS = 20
_PRESENT = "있음"


@dataclass(frozen=True)
class Outcome:
    """`files` lie beside the reports: small inputs and the bundle. `student_cpu` leaves out cached runs."""

    audit: Audit
    files: dict[str, bytes]
    student_cpu: float = 0


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Syntax trees and parsed outputs live as long as the audit. Walking them so often took a quarter of our time."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@_collecting_seldom()
def audit_session(session: Session) -> Outcome:
    results = [examine(session, assignment) for assignment in session.request.assignments]
    ledger, ran = session.ledger, bool(session.labs)
    if not session.request.marks_only:
        ran = rerun_notebooks(session) or ran
        unexamined = [finding for finding in ledger.findings.values() if finding.assignment not in session.labs]
        ledger.take("결함이 들어온 커밋 찾기", lambda: date(unexamined, session.opened.history, session.project))
    session.progress("원인을 잇고 보고서를 쓰는 중")
    _follow_up(session)
    workshop = session.workshop if ran else None
    if workshop:
        workshop.close()
    performed = workshop.performed if workshop else {}
    on_course_data = {key for lab in session.labs.values() for key in lab.runs_on(session.course_inputs)}
    findings = []
    files: dict[str, bytes] = {}
    for finding in ledger.findings.values():
        placed = in_cells(finding, session.project)
        cited, inputs = with_inputs(with_excerpts(placed, session.opened.files), performed, on_course_data)
        findings.append(cited)
        files |= inputs
    audit = _record(session, results, findings, ran)
    if session.foreign:  # no course names its programs, so the whole checklist replaces the note of its gaps
        others = [finding for finding in audit.findings if finding.rule != RULE.id]
        audit = audit.model_copy(update={"findings": others, "checklist": _checklist(session.project)})
    files |= bundle_files(audit, performed, session.request.course.limits.memory_mib)
    return Outcome(audit, files, workshop.fresh_cpu if workshop else 0)


def _follow_up(session: Session) -> None:
    ledger, project = session.ledger, session.project
    order = [assignment.id for assignment in session.request.course.assignments]
    ledger.take("수정안 만들기", lambda: attach_patches(project, list(ledger.findings.values())))
    ledger.take("원인 잇기", lambda: link(project, order, list(ledger.findings.values()), ledger.links))
    ledger.take("훅에서 끈 지적 찾기", lambda: mark_silenced(project, list(ledger.findings.values())))
    ledger.take("읽지 않은 파일", session.opened.skips)
    if session.request.selection.before and not session.opened.record.deadline:
        ledger.add(Skip("마감 시각", "git 이력이 없는 제출물이어서 받은 파일을 그대로 감사했다."))


def _record(session: Session, results: list[AssignmentResult], findings: list[Finding], ran: bool) -> Audit:
    request, rules, history = session.request, all_rules(), session.opened.history
    order = {result.id: position for position, result in enumerate(results)}
    findings.sort(key=lambda f: (order.get(f.assignment or "", len(order)), SEVERITIES.index(f.severity)))
    commits = {session.opened.record.commit, *(f.commit for f in findings), *(c for r in results for c in r.commits)}
    cited = (rules[name] for name in sorted({finding.rule for finding in findings} & rules.keys()))
    return Audit(
        submission=session.opened.record,
        settings=Settings(
            version=__version__,
            course="" if request.no_course else request.course.name,
            budget=request.budget,
            ran=request.run,
            sandbox=session.workshop.sandbox.tier if ran else None,
            marks_only=request.marks_only,
            ungraded=session.foreign,
        ),
        rubric=request.course.rubric,
        assignments=results,
        findings=findings,
        faults=resolve(findings),
        skipped=session.ledger.skipped,
        rules={
            r.id: RuleText(name=r.name, why=r.why, remedy=r.remedy, theme=r.theme, minutes=r.minutes) for r in cited
        },
        commits={name: commit for name, commit in history.commits.items() if name in commits},
    )


def _checklist(project: Project) -> Table:
    """Return what each program lacks of the five things that someone else needs to reproduce its result."""
    programs = sorted(programs_in(project), key=lambda path: (path.count("/"), path))
    rows = tuple((quote(path), *_checklist_row(project, path)) for path in programs[:_MOST_PROGRAMS])
    caption = f"프로그램 {len(programs):,}개 가운데 {len(rows)}개" if len(rows) < len(programs) else ""
    return Table(("프로그램", *PARTS), rows, caption)


def _checklist_row(project: Project, path: str) -> list[str]:
    prose = prose_for(project, path)
    if prose is None:
        return ["문서를 읽지 못함"] * len(PARTS)
    code, environment, data, settings, results = gaps_of(project, path, prose)
    if kind_of(path) == "notebook" and (module := project.module(path)):
        # A notebook needs no command, and carries its own results.
        settings = "시드 없는 난수 있음" if has_unseeded_draw(project, path) else ""
        results = "" if any(cell.has_output for cell in module.cells) else results
    return [gap or _PRESENT for gap in (code, environment, data, settings, results)]
