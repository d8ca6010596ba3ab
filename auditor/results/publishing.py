"""One submission's audit: into a folder of its own, into its class, as an ungraded review, or as a check with a kit."""

from dataclasses import replace
from pathlib import Path

from auditor.course.model import Assignment
from auditor.intake.snapshot import normal
from auditor.intake.submission import is_url, name_of
from auditor.pipeline.audit import Outcome, audit_session
from auditor.pipeline.request import Request
from auditor.pipeline.session import Progress, open_session
from auditor.results.class_folder import ClassFolder, is_class
from auditor.results.deciding import OverridesFiles, choice, feed
from auditor.results.decisions import default_author
from auditor.results.delivery import Delivery, Sender, audit_hand_in, publish
from auditor.results.doubts import closing_lines, saved_scores
from auditor.results.output import REPORTS, prepare_folder, write_audit
from auditor.results.settings import bring_course, corrections_for, with_class_settings, with_classmates
from auditor.results.state import STATE, path_from
from reference_impls.common.errors import InputError
from reports.grading.grade import grade
from reports.record.model import Audit, load_audit
from reports.student.render import render_files


def audit_into(
    source: str,
    out: Path,
    request: Request,
    overrides: OverridesFiles | None = None,
    progress: Progress = lambda step: None,
) -> tuple[Audit, list[str]]:
    """Audit one submission and write its folder. Return the record, and what the user must be told."""
    if not is_url(source) and Path(source).resolve() == out.resolve():
        raise InputError("--out 폴더는 제출물 폴더와 달라야 한다. 예: --out review")
    if request.course.kit:
        return _check_into(source, out, request, progress), []
    name = _name_in(out, name_of(source))
    folder = ClassFolder.for_one(out, name)
    if request.no_course:
        if overrides:
            raise InputError("--no-course 옵션으로는 채점하지 않으므로 --overrides 옵션을 쓸 수 없다.")
        if not folder.lone or ((out / "audit.json").exists() and load_audit(out).assignments):
            raise InputError(f"{out}: 채점한 결과가 든 폴더다. --no-course 검토에는 다른 --out 폴더를 준다.")
        outcome = _ungraded(source, out, request, progress)
        folder.note_copies(write_audit(out, outcome.files | render_files(outcome.audit)))
        return outcome.audit, folder.notices
    folder.readable_record(name)  # its decisions reach the store
    before = saved_scores(folder)
    with folder.editing() as state:
        folder.notices += bring_course(state, request.course)
        if not folder.lone:
            request, told = with_class_settings(state, request, keeps=False)
            folder.notices += told
    path = source.rpartition("@")[2] if is_url(source) else path_from(folder.root, Path(source))
    delivery = Delivery(folder, request, {name: Sender()}, path)
    folder.notices += feed(folder, overrides or {}, is_arriving=True)
    request = request if folder.lone else with_classmates(request, ClassFolder(folder.root))
    with open_session(source, request.corrected(corrections_for(folder, name)), progress, name) as session:
        prepare_folder(out, REPORTS)
        outcome = audit_hand_in(session, in_class=not folder.lone)
    audit = publish(folder, outcome, request) if folder.lone else _join_class(delivery, name, outcome)
    return audit, closing_lines(folder, before, folder.names())


def _name_in(out: Path, own: str) -> str:
    """Return the submission's name. Work that is sent to a member's folder is that member's, whatever it is called."""
    root, name = out.resolve().parent, normal(out.resolve().name)
    members = ClassFolder(root).state.members if is_class(root) else {}
    if name in members and own in members and own != name:
        raise InputError(f"{out}: {name} 제출물의 폴더인데, 감사하려는 것은 분반의 다른 제출물({own})과 이름이 같다.")
    return name if name in members else own


def _join_class(delivery: Delivery, name: str, outcome: Outcome) -> Audit:
    """Add the hand-ins to the class. A TA who audits one submission by itself has chosen it, even an earlier one."""
    folder = delivery.folder
    delivery.begin()
    delivery.audited(name, outcome.audit.submission.fingerprint, outcome)
    delivery.end()
    chosen = []
    for id, standing in folder.standings(name).items():
        for one in folder.slots(name)[id].hand_ins:
            is_meant = one.id == delivery.brought.get((name, id)) and one.doubt != "other-assignment"
            if is_meant and one.has_program and (standing.counts != one or standing.rival):
                chosen.append(choice(folder, name, id, one.id))
    if chosen:
        folder.decisions.add(chosen, default_author())
    folder.refresh(folder.members())
    folder.write_overview()
    return folder.audit(name)


def _ungraded(source: str, out: Path, request: Request, progress: Progress) -> Outcome:
    with open_session(source, request, progress) as session:
        prepare_folder(out, REPORTS)
        return audit_session(session)


def _check_into(source: str, out: Path, request: Request, progress: Progress) -> Audit:
    """Check a student's files as they are on disk. It is no grade, and has no `results.json` for a platform to read."""
    holds_a_grade = (out / "audit.json").exists() and not load_audit(out).settings.self_check
    if holds_a_grade or (out / STATE).exists() or (out.resolve().parent / STATE).exists():
        raise InputError(f"{out}: 채점한 결과가 든 폴더다. 키트로 하는 자가 점검에는 다른 --out 폴더를 준다.")
    on_disk = replace(request.selection, working_files=not request.selection.before)
    outcome = _ungraded(source, out, replace(request, selection=on_disk), progress)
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
