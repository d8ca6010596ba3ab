"""Grading a new audit and saving it with its reports."""

from collections.abc import Collection, Mapping
from pathlib import Path

from auditor.cache.storage import digest
from auditor.course.model import Course
from auditor.intake.snapshot import normal
from auditor.intake.submission import is_url, name_of
from auditor.pipeline.audit import Outcome, audit_session
from auditor.pipeline.request import Correction, Request
from auditor.pipeline.session import Progress, open_session
from auditor.results.class_folder import ClassFolder
from auditor.results.feeding import OverridesFiles, feed
from auditor.results.joining import joined, kept_from
from auditor.results.output import REPORTS, contents_of, prepare_folder, write_audit
from auditor.results.state import Member, Slot, State, Terms, basis_of
from reference_impls.common.errors import InputError
from reports.record.model import AssignmentResult, Audit, load_audit
from reports.record.overrides import Overrides, decide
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
    name = name_of(source)
    folder = ClassFolder.for_one(out, name)
    if request.no_course:
        return _review_into(source, out, request, folder, overrides, progress), folder.notices
    folder.readable_record(name)  # its decisions reach the store
    before = folder.saved_scores()
    if overrides:
        folder.notices += feed(folder.decisions, overrides, name, folder.covers)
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
    audit = publish(folder, outcome, request)
    if not folder.lone:
        with folder.editing() as state:
            state.note_schemes(name, audit)
        folder.refresh(folder.members())
        folder.write_overview()
    return audit, [*folder.notices, *map(str, folder.changes_since(before)), *folder.doubt_lines(folder.names())]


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
    terms = Terms.of(course)
    earlier = state.terms = state.terms and state.terms.with_own_rubrics(course)
    if earlier and earlier.course != terms.course and not _titles(earlier) & _titles(terms):
        raise InputError(f"다른 과목({earlier.course})을 채점한 폴더다. 그 과목 파일을 주거나 다른 --out 폴더를 준다.")
    unchanged = state.audited_under and state.audited_under.with_own_rubrics(course) == terms
    state.audited_under = terms
    if earlier and unchanged:
        same = earlier.rubric == terms.rubric and terms.assignments.items() <= earlier.assignments.items()
        return [] if same else ["채점 기준은 이 과목 파일이 아니라 report --course 명령으로 정한 것을 그대로 쓴다."]
    state.set_terms(terms)
    if earlier and earlier != state.terms:
        return ["과목 파일의 채점 기준이 달라져서 분반 전체에 새 기준을 적용했다."]
    return []


def publish(
    folder: ClassFolder, outcome: Outcome, request: Request, stamp: str | None = None, protected: Collection[str] = ()
) -> Audit:
    """Join an outcome with what its folder holds, grade it and save it. `protected` is as for `kept_from`.

    An audit that only read the code replaces no mark, and one of the marks only replaces no full audit of the same.
    """
    new = outcome.audit
    name = normal(new.submission.name)
    out, request = folder.folder_of(name), request.corrected(corrections_for(folder, name))
    keys = {result.id: _explained_key(new, result, request) for result in new.assignments}
    with folder.locked():
        stamps = {id: stamp for id in keys if stamp}
        is_full = new.settings.ran and not new.settings.marks_only
        explained = {r.id: keys[r.id] for r in new.assignments if is_full and r.status != "not-checked"}
        earlier = folder.readable_record(name)
        if earlier and _same_course(earlier, new):
            saved = contents_of(out)
            same = {id for id in keys if new.settings.marks_only and saved.explained.get(id) == keys[id]}
            kept = {*kept_from(earlier, new, protected), *same}
            untouched = same if new.settings.ran else kept
            if not is_full and earlier.settings.ran and keys.keys() <= untouched:
                if not new.settings.ran:
                    folder.notices.append(f"{name}: --no-run 옵션으로는 채점한 결과를 바꾸지 않는다.")
                folder.refresh([name])
                return folder.record(name)
            stamps = _only(saved.stamps, kept) | _only(stamps, keys.keys() - untouched)
            explained = _only(saved.explained, kept) | _only(explained, keys.keys() - kept)
            terms = folder.state.terms
            outcome = joined(earlier, out, outcome, kept, list(terms.assignments) if terms else [])
        # A decision that has not said what it covers does so now, from the record that the TA saw.
        audit = folder.graded(outcome.audit.model_copy(update={"decisions": decide(earlier, None) if earlier else []}))
        folder.note_copies(write_audit(out, outcome.files | render_files(audit), stamps, explained))
    return audit


def _only(by_assignment: Mapping[str, str], ids: Collection[str]) -> dict[str, str]:
    return {id: value for id, value in by_assignment.items() if id in ids}


def corrections_for(folder: ClassFolder, name: str) -> dict[str, Correction]:
    """Return the TA's word on a submission's programs."""
    in_force = Overrides(overrides=tuple(entry.override for entry in folder.decisions.in_force(name)))
    return {assignment: Correction(*words) for assignment, words in in_force.corrections(name).items()}


def _explained_key(audit: Audit, result: AssignmentResult, request: Request) -> str:
    """Return a key for what a result was made from: the submission, the scheme and the course."""
    [assignment] = request.course.pick([result.id])
    found_by = [assignment.names, assignment.keywords, repr(request.corrections.get(result.id))]
    course = [basis_of(assignment, request), request.course.limits.model_dump(exclude_unset=True), result.optional]
    return digest([audit.submission.model_dump_json(), result.scheme, found_by, course])


def _titles(terms: Terms) -> set[tuple[str, str]]:
    return {(id, assignment.title) for id, assignment in terms.assignments.items()}


def _same_course(earlier: Audit, new: Audit) -> bool:
    shared = {(a.id, a.title) for a in earlier.assignments} & {(a.id, a.title) for a in new.assignments}
    return earlier.settings.course == new.settings.course or bool(shared)
