"""Grading a new audit and saving it with its reports."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from auditor.cache.storage import digest
from auditor.intake.snapshot import normal
from auditor.pipeline.audit import Outcome
from auditor.pipeline.request import Correction, Request
from auditor.pipeline.session import Session
from auditor.results.class_folder import ClassFolder
from auditor.results.joining import kept_from
from auditor.results.output import contents_of
from auditor.results.state import basis_of
from auditor.runtimes.languages import sources_of
from reports.record.model import AssignmentResult, Audit, HandInTime
from reports.record.overrides import Overrides
from rules.source.project import Project


def with_hand_in_facts(outcome: Outcome, session: Session) -> Outcome:
    """Add to each result what tells its hand-in from another: the upload's programs, and when its own last changed."""
    opened, results = session.opened, outcome.audit.assignments
    entries = {result.id: result.entry for result in results}
    for other in session.request.course.assignments:
        if other.id not in entries:
            entries[other.id] = next((found.path for found in session.ranked[other.id][:1] if found.likely), None)
    project, programs = Project(opened.files), {}
    for id, entry in entries.items():
        if entry and entry in opened.files:
            programs[id] = digest({path: opened.files.blobs[path].id for path in sources_of(project, entry)})
    told = []
    for result in results:
        facts: dict[str, object] = {"programs": programs}
        if result.commits and opened.record.audited == "commit":
            facts["hand_in"] = HandInTime(committed=opened.history.last_dated(result.commits), strict=True)
        elif result.commits:
            facts["hand_in"] = HandInTime(late=False)  # the commits say nothing of files that differ from them
        told.append(result.model_copy(update=facts))
    return replace(outcome, audit=outcome.audit.model_copy(update={"assignments": told}))


def publish(
    folder: ClassFolder, outcome: Outcome, request: Request, stamp: str | None = None, others: Collection[str] = ()
) -> Audit:
    """Join an outcome with what its folder holds, grade it and save it.

    An audit that only read the code replaces no mark, and one of the marks only replaces no full audit of the same.
    The stamp also goes to the `others` for which the upload has nothing new, so that a second run can reuse the audit.
    """
    new = outcome.audit
    name = normal(new.submission.name)
    request = request.corrected(corrections_for(folder, name))
    keys = {result.id: _explained_key(new, result, request) for result in new.assignments}
    with folder.locked():
        stamps = {id: stamp for id in (*keys, *others) if stamp}
        is_full = new.settings.ran and not new.settings.marks_only
        explained = {r.id: keys[r.id] for r in new.assignments if is_full and r.status != "not-checked"}
        earlier, kept = folder.readable_record(name), set()
        if earlier and _same_course(earlier, new):
            saved = contents_of(folder.folder_of(name))
            same = {id for id in keys if new.settings.marks_only and saved.explained.get(id) == keys[id]}
            kept = {*kept_from(earlier, new), *same}
            untouched = same if new.settings.ran else kept
            if not is_full and earlier.settings.ran and keys.keys() <= untouched:
                if not new.settings.ran:
                    folder.notices.append(f"{name}: --no-run 옵션으로는 채점한 결과를 바꾸지 않는다.")
                folder.refresh([name])
                return folder.record(name)
            stamps = _only(saved.stamps, kept) | _only(stamps, stamps.keys() - untouched)
            explained = _only(saved.explained, kept) | _only(explained, keys.keys() - kept)
        return folder.save(outcome, kept, stamps, explained)


def corrections_for(folder: ClassFolder, name: str) -> dict[str, Correction]:
    """Return the TA's word on a submission's programs."""
    in_force = Overrides(overrides=tuple(entry.override for entry in folder.decisions.in_force(name)))
    return {assignment: Correction(*words) for assignment, words in in_force.corrections(name).items()}


def _only(by_assignment: Mapping[str, str], ids: Collection[str]) -> dict[str, str]:
    return {id: value for id, value in by_assignment.items() if id in ids}


def _explained_key(audit: Audit, result: AssignmentResult, request: Request) -> str:
    """Return a key for what a result was made from: the submission, the scheme and the course."""
    [assignment] = request.course.pick([result.id])
    found_by = [assignment.names, assignment.keywords, repr(request.corrections.get(result.id))]
    course = [basis_of(assignment, request), request.course.limits.model_dump(exclude_unset=True), result.optional]
    return digest([audit.submission.model_dump_json(), result.scheme, found_by, course])


def _same_course(earlier: Audit, new: Audit) -> bool:
    shared = {(a.id, a.title) for a in earlier.assignments} & {(a.id, a.title) for a in new.assignments}
    return earlier.settings.course == new.settings.course or bool(shared)
