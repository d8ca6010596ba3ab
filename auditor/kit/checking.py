"""A student's check of their own work with a kit. It keeps no decisions, and nothing in it is a grade."""

from dataclasses import replace
from pathlib import Path

from auditor.course.model import Assignment
from auditor.pipeline.audit import audit_session
from auditor.pipeline.request import Request
from auditor.pipeline.session import Progress, open_session
from auditor.results.output import REPORTS, prepare_folder, write_audit
from auditor.results.state import STATE
from reference_impls.common.errors import InputError
from reports.grading.grade import grade
from reports.record.model import Audit, load_audit
from reports.student.render import render_files


def check_into(source: str, out: Path, request: Request, progress: Progress = lambda step: None) -> Audit:
    """Audit the files as they are on disk. The report has no `results.json`, which a platform would believe."""
    holds_a_grade = (out / "audit.json").exists() and not load_audit(out).settings.self_check
    if holds_a_grade or (out / STATE).exists() or (out.resolve().parent / STATE).exists():
        raise InputError(f"{out}: 채점한 결과가 든 폴더다. 키트로 하는 자가 점검에는 다른 --out 폴더를 준다.")
    if out.resolve() == Path(source).resolve():
        raise InputError("--out 폴더는 제출물 폴더와 달라야 한다.")
    on_disk = replace(request.selection, working_files=not request.selection.before)
    with open_session(source, replace(request, selection=on_disk), progress) as session:
        prepare_folder(out, REPORTS)
        outcome = audit_session(session)
    settings = outcome.audit.settings.model_copy(update={"self_check": _caution(request.assignments)})
    audit = grade(outcome.audit.model_copy(update={"settings": settings}))
    files = {name: data for name, data in render_files(audit).items() if name != "results.json"}
    ignored = {".gitignore": b"*\n"} if out.resolve().is_relative_to(Path(source).resolve()) else {}
    write_audit(out, ignored | outcome.files | files)
    return audit


def _caution(assignments: list[Assignment]) -> str:
    """Say which parts of the real mark the kit cannot know."""
    parts = []
    for assignment in assignments:
        kit = assignment.kit
        if kit.hidden_cases:
            parts.append(f"{assignment.id}의 비공개 케이스 {kit.hidden_cases}개(케이스 배점의 {kit.hidden_share:.0%})")
        if kit.manual_points:
            parts.append(f"{assignment.id}에서 조교가 직접 매기는 {kit.manual_points:g}점")
        if kit.several_answers:
            parts.append(f"{assignment.id}에서 키트의 답과 다른 답이 맞는지")
    parts += ["조교가 새로 만드는 입력에서의 결과", "늦은 제출의 감점"]
    return f"키트로 한 자가 점검이며 실제 점수가 아니다. 여기서 알 수 없는 것은 {', '.join(parts)}이다."
