"""A whole audit, from the open submission to the ungraded record and the files that go with it."""

from dataclasses import dataclass

from auditor import __version__
from auditor.pipeline.checklist import with_checklist
from auditor.pipeline.dating import date
from auditor.pipeline.evidence import with_inputs
from auditor.pipeline.examination import examine
from auditor.pipeline.excerpts import with_excerpts
from auditor.pipeline.notebooks import in_cells, rerun_notebooks
from auditor.pipeline.session import Session
from auditor.replay.bundle import bundle_files
from reports.record.model import AssignmentResult, Audit, RuleText, Settings
from rules.diagnosis.links import link
from rules.diagnosis.resolver import resolve
from rules.finding import SEVERITIES, Finding, Skip
from rules.repair.fix_effects import attach_patches
from rules.rule import all_rules
from rules.silencing import mark_silenced


@dataclass(frozen=True)
class Outcome:
    """`files` lie beside the reports: small inputs and the bundle. `student_cpu` leaves out cached runs."""

    audit: Audit
    files: dict[str, bytes]
    student_cpu: float = 0


def audit_session(session: Session) -> Outcome:
    results = [examine(session, assignment) for assignment in session.request.assignments]
    ran = bool(session.labs)
    if not session.request.marks_only:
        ran = rerun_notebooks(session) or ran
        unexamined = [finding for finding in session.ledger.findings.values() if finding.assignment not in session.labs]
        session.ledger.take(
            "결함이 들어온 커밋 찾기", lambda: date(unexamined, session.opened.history, session.project)
        )
    session.progress("원인을 잇고 보고서를 쓰는 중")
    _follow_up(session)
    workshop = session.workshop if ran else None
    if workshop:
        workshop.close()
    performed = workshop.performed if workshop else {}
    on_course_data = {key for lab in session.labs.values() for key in lab.runs_on(session.course_inputs)}
    findings = []
    files: dict[str, bytes] = {}
    for finding in session.ledger.findings.values():
        placed = in_cells(finding, session.project)
        cited, inputs = with_inputs(with_excerpts(placed, session.opened.files), performed, on_course_data)
        findings.append(cited)
        files |= inputs
    audit = _record(session, results, findings, ran)
    if session.foreign:
        audit = with_checklist(audit, session.project)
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
