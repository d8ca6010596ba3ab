"""Grading a new audit and saving it with its reports."""

from collections.abc import Collection
from pathlib import Path

from auditor.course.model import Course
from auditor.intake.snapshot import normal
from auditor.intake.submission import is_url, name_of
from auditor.pipeline.audit import Outcome, audit_session
from auditor.pipeline.request import Correction, Request
from auditor.pipeline.session import Progress, open_session
from auditor.results.class_folder import ClassFolder
from auditor.results.feeding import OverridesFiles, feed
from auditor.results.joining import joined, kept_from
from auditor.results.output import REPORTS, prepare_folder, stamps_of, write_audit
from auditor.results.state import Member, Slot, State, Terms
from reference_impls.common.errors import InputError
from reports.record.model import Audit, load_audit
from reports.record.overrides import Overrides
from reports.student.render import render_files


def audit_into(
    source: str,
    out: Path,
    request: Request,
    overrides: OverridesFiles | None = None,
    progress: Progress = lambda step: None,
    notices: list[str] | None = None,
) -> Audit:
    """Audit one submission and write its folder. What the user must be told is added to `notices`."""
    if not is_url(source) and Path(source).resolve() == out.resolve():
        raise InputError("--out 폴더는 제출물 폴더와 달라야 한다. 예: --out review")
    name = name_of(source)
    folder = ClassFolder.for_one(out, name)
    if request.no_course:
        review = _review_into(source, out, request, folder, overrides, progress)
        if notices is not None:
            notices += folder.notices
        return review
    earlier_record(folder, name)  # its decisions reach the store
    if overrides:
        folder.notices += feed(folder.decisions, overrides, name)
    with open_session(source, request.corrected(corrections_for(folder, name)), progress) as session:
        prepare_folder(out, REPORTS)
        outcome = audit_session(session)
    with folder.editing() as state:
        folder.notices += bring_course(state, request.course)
        slots = state.members.setdefault(name, Member()).slots
        results = outcome.audit.assignments if request.run else []
        for result in results:
            earlier = slots.get(result.id, Slot())
            fresh = {"handed_in": result.status != "absent", "pending": None, "doubt": "", "basis": None}
            slots[result.id] = earlier.model_copy(update=fresh)
    audit = publish(folder, outcome)
    if not folder.lone:
        folder.refresh(folder.members())
        folder.write_overview()
    if notices is not None:
        notices += folder.notices
    return audit


def _review_into(
    source: str, out: Path, request: Request, folder: ClassFolder, overrides: OverridesFiles | None, progress: Progress
) -> Audit:
    """Write an ungraded review. It never takes the place of a graded audit."""
    if overrides:
        raise InputError("--no-course 옵션으로는 채점하지 않으므로 --overrides 옵션을 쓸 수 없다.")
    if not folder.lone or ((out / "audit.json").exists() and load_audit(out).assignments):
        raise InputError(f"{out}: 채점한 결과가 든 폴더다. --no-course 검토에는 다른 --out 폴더를 준다.")
    with open_session(source, request, progress) as session:
        prepare_folder(out, REPORTS)
        outcome = audit_session(session)
    folder.note_copies(write_audit(out, outcome.files | render_files(outcome.audit)))
    return outcome.audit


def bring_course(state: State, course: Course) -> list[str]:
    """Keep a class under one rubric: a course file that changed since the last audit applies to everyone."""
    terms, earlier = Terms.of(course), state.terms
    if earlier and earlier.course != terms.course and not _titles(earlier) & _titles(terms):
        raise InputError(f"다른 과목({earlier.course})을 채점한 폴더다. 그 과목 파일을 주거나 다른 --out 폴더를 준다.")
    unchanged = terms == state.audited_under
    state.audited_under = terms
    if earlier and unchanged:
        same = earlier.rubric == terms.rubric and terms.assignments.items() <= earlier.assignments.items()
        return [] if same else ["채점 기준은 이 과목 파일이 아니라 report --course 명령으로 정한 것을 그대로 쓴다."]
    state.set_terms(terms)
    if earlier and earlier != state.terms:
        return ["과목 파일의 채점 기준이 달라져서 분반 전체에 새 기준을 적용했다."]
    return []


def publish(folder: ClassFolder, outcome: Outcome, stamp: str | None = None, protected: Collection[str] = ()) -> Audit:
    """Join an outcome with what its folder holds, grade it and save it. `protected` is as for `kept_from`."""
    new = outcome.audit
    name = normal(new.submission.name)
    out = folder.folder_of(name)
    with folder.locked():
        stamps = {result.id: stamp for result in new.assignments if stamp}
        earlier = earlier_record(folder, name)
        if earlier and _same_course(earlier, new):
            kept = kept_from(earlier, new, protected)
            earlier_stamps = {id: old for id, old in stamps_of(out).items() if id in kept}
            if not new.settings.ran and earlier.settings.ran and {result.id for result in new.assignments} <= set(kept):
                folder.notices.append(f"{name}: --no-run 옵션으로는 채점한 결과를 바꾸지 않는다.")
                folder.refresh([name])
                return folder.record(name)
            stamps = earlier_stamps | {id: value for id, value in stamps.items() if new.settings.ran or id not in kept}
            terms = folder.state.terms
            outcome = joined(earlier, out, outcome, kept, list(terms.assignments) if terms else [])
        audit = folder.graded(outcome.audit.model_copy(update={"decisions": earlier.decisions if earlier else []}))
        folder.note_copies(write_audit(out, outcome.files | render_files(audit), stamps))
    return audit


def corrections_for(folder: ClassFolder, name: str) -> dict[str, Correction]:
    """Return the TA's word on a submission's programs."""
    in_force = Overrides(overrides=tuple(entry.override for entry in folder.decisions.in_force(name)))
    return {assignment: Correction(*words) for assignment, words in in_force.corrections(name).items()}


def earlier_record(folder: ClassFolder, name: str) -> Audit | None:
    """Return the record that a new audit would replace, unless there is none or it is broken."""
    try:
        return folder.record(name)
    except InputError:
        return None


def _titles(terms: Terms) -> set[tuple[str, str]]:
    return {(id, assignment.title) for id, assignment in terms.assignments.items()}


def _same_course(earlier: Audit, new: Audit) -> bool:
    shared = {(a.id, a.title) for a in earlier.assignments} & {(a.id, a.title) for a in new.assignments}
    return earlier.settings.course == new.settings.course or bool(shared)
