"""The right programs of a class, as donors for the diagnosis of the others."""

from dataclasses import replace

from auditor.course.donors import uses_donors
from auditor.pipeline.request import Request
from auditor.results.class_folder import ClassFolder
from auditor.results.saved_code import load_code
from auditor.runtimes.languages import is_notebook, sources_of
from reports.record.model import AssignmentResult
from reports.record.overrides import submission_of
from rules.help import Sources
from rules.source.project import Project


def borrows(request: Request) -> list[str]:
    """Return the ids of the assignments whose diagnosis uses donors."""
    is_diagnosed = request.run and not request.marks_only
    return [one.id for one in request.assignments if is_diagnosed and uses_donors(request.course, one)]


def with_classmates(request: Request, folder: ClassFolder) -> Request:
    """Return the request with the right programs that the class has saved, in an order that only their text decides."""
    programs: dict[str, list[Sources]] = {id: [] for id in borrows(request)}
    if not programs:
        return replace(request, classmates={})
    for name in folder.members():
        record = folder.readable_record(name)
        if not record:
            continue
        for result in record.assignments:
            if result.entry and result.id in programs and _is_right(result):
                code = load_code(folder.folder_of(name), submission_of(record, result.id).fingerprint)
                programs[result.id].append(_program({file.path: file.text for file in code.files}, result.entry))
    ordered = {id: sorted(filter(None, found), key=lambda each: sorted(each.items())) for id, found in programs.items()}
    return replace(request, classmates={id: tuple(found) for id, found in ordered.items() if found})


def _is_right(result: AssignmentResult) -> bool:
    """Only the required cases and the origin of the result count, since even the briefest first pass knows these."""
    verdicts = {one.verdict for one in result.observations if one.kind in ("course", "hidden")}
    return verdicts == {"passed"} and all(
        one.verdict == "passed" for one in result.observations if one.kind == "origin"
    )


def _program(texts: Sources, entry: str) -> Sources:
    if entry not in texts:
        return {}
    project = Project({path: text.encode() for path, text in texts.items() if not is_notebook(path)})
    return {path: texts[path] for path in ([entry] if is_notebook(entry) else sources_of(project, entry))}
