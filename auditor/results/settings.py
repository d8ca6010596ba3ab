"""What a class adds to a request, so that a later run marks as the earlier ones did.

That is its course, seed, options and data, and its right programs as donors for the diagnosis of the others.
"""

import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from auditor.cache.storage import digest
from auditor.course.data import data_in
from auditor.course.donors import uses_donors
from auditor.course.model import FINGERPRINT, Course
from auditor.intake.submission import is_url, open_submission
from auditor.pipeline.request import Correction, Request
from auditor.results.class_folder import ClassFolder, is_class
from auditor.results.output import write_durably
from auditor.results.saved_code import load_code
from auditor.results.state import STATE, KeptOptions, State, Terms
from auditor.runtimes.languages import is_notebook, sources_of
from reference_impls.common.errors import InputError
from reports.record.overrides import Overrides, submission_of
from rules.help import Sources
from rules.source.project import Project

PUBLIC = "public"  # as a seed, it asks for the unseen cases that a student's own audit has


def kept_course(root: Path) -> Path | None:
    """Return the course file of the class at `root`, if it is one and has one."""
    state = ClassFolder(root).state if is_class(root) else None
    if state is None or state.course_file is None:
        return None
    # The file beside the class comes first, so that a copy of the term's folder uses its own.
    places = [(root.resolve() / state.course_file).resolve(), Path(state.course_origin or root / state.course_file)]
    if found := next((path for path in places if path.is_file()), None):
        return found
    raise InputError(f"{places[0]}: 이 분반의 과목 파일이 그 자리에 없다. --course 옵션으로 지금의 위치를 준다.")


def bring_course(state: State, course: Course) -> list[str]:
    """Keep a class under one rubric: a course file that changed since the last audit applies to everyone."""
    terms = Terms.of(course)
    earlier = state.terms = state.terms and state.terms.with_own_rubrics(course)
    titles = {(id, one.title) for id, one in state.assignments.items()}
    if earlier and earlier.course != terms.course and titles.isdisjoint((a.id, a.title) for a in course.assignments):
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


def with_class_settings(state: State, request: Request, keeps: bool) -> tuple[Request, list[str]]:
    """Return the request with what the class has kept, and what the TA must be told of that.

    An option that is given replaces the kept one, and if the run `keeps` its options, for later runs too.
    """
    state.seed = request.course.seed or state.seed or secrets.token_hex(16)
    state.allow_large |= request.allow_large and keeps
    options = {one.id: _options(state, request, one.id) for one in request.assignments}
    # An assignment that nobody has handed in yet goes with the others.
    known = [id for id in options if id in state.kept or id in state.handed_in] or list(options)
    selections = {(options[id].before, options[id].working_files) for id in known}
    is_moved = any(state.kept.get(id, options[id]).before not in (None, options[id].before) for id in known)
    if len(selections) > 1 or (is_moved and len(options) > 1 and not request.only):
        raise InputError(
            f"분반에 저장된 --before 값이 과제({', '.join(known)})마다 다르거나 이번에 준 값과 다르다. "
            "--only 옵션으로 과제를 하나씩 채점한다."
        )
    before, working_files = selections.pop()
    used = [f"{id} {words}" for id in options if (words := _words(options[id], _options(None, request, id)))]
    if keeps:
        state.kept |= {id: one for id, one in options.items() if one != KeptOptions()}
    called = {id: Correction(one.entry, one.call) for id, one in options.items() if one.entry or one.call is not None}
    request = replace(
        request,
        course=request.course.model_copy(update={"seed": None if state.seed == PUBLIC else state.seed}),
        selection=replace(request.selection, before=before, working_files=working_files),
        cases=tuple(sorted({case for one in options.values() for case in one.cases})),
        corrections={**request.corrections, **called},
        allow_large=request.allow_large or state.allow_large,
    )
    return request, [f"분반에 저장된 옵션을 썼다(지우려면 --forget): {', '.join(used)}"] if used else []


def _options(state: State | None, request: Request, id: str) -> KeptOptions:
    """Return the options that were given for one assignment, and for the rest those that the class has kept."""
    kept = state.kept.get(id, KeptOptions()) if state else KeptOptions()
    [assignment], selection = request.course.pick([id]), request.selection
    chosen = selection if selection.before or selection.working_files else kept
    program = request.corrections.get(id, kept)
    return KeptOptions(
        before=chosen.before,
        working_files=chosen.working_files,
        cases=tuple(case.id for case in assignment.cases if case.id in (*request.cases, *kept.cases)),
        entry=program.entry,
        call=program.call,
    )


def _words(used: KeptOptions, given: KeptOptions) -> str:
    """Return, as on a command line, the options that were used and not given."""
    flags = {
        "before": f"--before {used.before.isoformat() if used.before else ''}",
        "working_files": "--working-files",
        "cases": f"--case {','.join(used.cases)}",
        "entry": f"--entry {used.entry}",
        "call": f"--call '{used.call}'",
    }
    return " ".join(words for name, words in flags.items() if getattr(used, name) != getattr(given, name))


def borrows(request: Request) -> list[str]:
    """Return the ids of the assignments whose diagnosis uses donors."""
    is_diagnosed = request.run and not request.marks_only
    return [one.id for one in request.assignments if is_diagnosed and uses_donors(request.course, one)]


def with_classmates(request: Request, folder: ClassFolder) -> Request:
    """Return the request with the right programs that the class has saved, in an order that only their text decides."""
    classmates = {}
    for id in borrows(request):
        if programs := [found for name in folder.members() if (found := _right_program(folder, name, id))]:
            classmates[id] = tuple(sorted(programs, key=lambda program: sorted(program.items())))
    return replace(request, classmates=classmates)


def _right_program(folder: ClassFolder, name: str, id: str) -> Sources:
    """Only the required cases and the origin of the result count, since even the briefest first pass knows these."""
    record = folder.readable_record(name)
    result = record.result(id) if record else None
    if record is None or result is None or not any(one.kind in ("course", "hidden") for one in result.observations):
        return {}
    if any(one.verdict != "passed" for one in result.observations if one.kind in ("course", "hidden", "origin")):
        return {}
    code, entry = load_code(folder.folder_of(name), submission_of(record, id).fingerprint), result.entry or ""
    texts = {file.path: file.text for file in code.files}
    if entry not in texts:
        return {}
    project = Project({path: text.encode() for path, text in texts.items() if not is_notebook(path)})
    return {path: texts[path] for path in ([entry] if is_notebook(entry) else sources_of(project, entry))}


def corrections_for(folder: ClassFolder, name: str) -> dict[str, Correction]:
    """Return the TA's word on a submission's programs."""
    in_force = Overrides(overrides=tuple(entry.override for entry in folder.decisions.in_force(name)))
    return {assignment: Correction(*words) for assignment, words in in_force.corrections(name).items()}


def with_pooled_data(request: Request, sources: Iterable[str], root: Path) -> Request:
    """Give the class one set of data: what `--data` lacks is taken from any submission that has a true copy.

    The data stays in the class at `root`, so that a resubmission that is graded alone meets the same cases.
    """
    data = dict(request.data)
    cases = [case for assignment in request.assignments for case in assignment.cases] if request.run else []
    wanted = {ref for case in cases for ref in (*case.inputs.values(), *case.answers.values())}
    paths = {ref: root / STATE / "data" / digest(ref) for ref in sorted(wanted) if ref.startswith(FINGERPRINT)}
    data |= {ref: path.read_bytes() for ref, path in paths.items() if ref not in data and path.is_file()}
    for source in sources:
        if wanted <= data.keys():
            break
        if not is_url(source):
            # A submission that cannot be opened is reported when its turn comes.
            with suppress(InputError), open_submission(source) as opened:
                found = data_in(request.course, opened.files, have=data.keys())
                data |= {ref: content for ref, content in found.items() if ref in wanted}
    for ref, path in paths.items():
        if ref in data and not path.exists():
            write_durably(path, data[ref])
    return replace(request, data=data, own_data=False)
