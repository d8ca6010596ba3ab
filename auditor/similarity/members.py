"""Submissions as the class-wide rules see them, and the similarity pass over a class folder."""

import tempfile
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from auditor.cohort.listing import list_class
from auditor.course.model import Course
from auditor.intake.repository import is_git_dir
from auditor.intake.submission import Selection, name_of, open_submission
from auditor.replay.manifest import MANIFEST, Manifest
from auditor.results.class_folder import ClassFolder
from auditor.results.output import write_files
from auditor.results.saved_code import load_code, sources_of, uploads_of, versions_of
from auditor.results.state import path_from
from auditor.similarity.known_code import known_code
from reference_impls.common.error_log import log_error
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reports.record.model import Audit
from reports.staff.evidence import certain_faults, kind_of, label_of
from reports.staff.similarity import PAGE, overlaps, similarity_page
from rules.classroom import Classroom, Member
from rules.similarity.sources import SourceFile, Version, read_sources


def read_class(path: Path, scratch: Path, skip: Collection[Path] = ()) -> list[Member]:
    """Read each submission in a folder, download or list of URLs. `scratch` must outlive the members."""
    scratch.mkdir()
    return [_read(name, source) for name, source in list_class(path, scratch, skip).sources.items()]


def read_archive(paths: Collection[Path], scratch: Path, taken: Collection[str]) -> list[Member]:
    """Read earlier classes and libraries. A name that is taken already gets its archive's name before it."""
    members, names = [], set(taken)
    for number, path in enumerate(paths):
        if is_git_dir(path / ".git") and not any(path.glob("*/.git")):
            found = [_read(name_of(str(path)), str(path))]
        else:
            found = read_class(path, scratch / f"archive{number}")
        for member in found:
            name = member.name
            while name in names:
                name = f"{name_of(str(path))}/{name}"
            names.add(name)
            members.append(replace(member, name=name))
    return members


def read_starter(paths: Collection[Path], course: Course | None = None) -> list[SourceFile]:
    """Read the code that the staff handed out, from folders, repositories, archives, files and the course."""
    assignments = course.assignments if course else ()
    files = [file for one in assignments for file in read_sources(one.staff.starter).files]
    for path in paths:
        sources = read_sources({path.name: path.read_bytes()} if path.is_file() else {})
        if not sources.files and not sources.skipped:
            with open_submission(str(path), Selection(working_files=True)) as opened:
                sources = read_sources(opened.files)
        if sources.skipped or not sources.files:
            problem = sources.skipped[0] if sources.skipped else "Python, 노트북, Java, C, C++ 파일이 하나도 없다."
            raise InputError(f"--starter {path}: {problem}")
        files += sources.files
    return files


def _audited_member(name: str, folder: Path, audit: Audit) -> Member:
    """Read a submission from its audit's folder, with its faults and wrong outputs."""
    files, skipped = [], []
    for fingerprint in uploads_of(audit):
        code = load_code(folder, fingerprint)
        files += code.files
        skipped += code.skipped
    # That the result is wrong is no particular fault; the outputs themselves are compared.
    faults: dict[Hashable, str] = {
        kind_of(finding): f"{finding.assignment} {label_of(audit, finding)}"
        for finding in certain_faults(audit)
        if finding.scope not in ("result", "hygiene")
    }
    versions = partial(_saved_versions, folder, uploads_of(audit))
    programs = {assignment.entry: assignment.id for assignment in audit.assignments if assignment.entry}
    return Member(name, list(dict.fromkeys(files)), skipped, versions, faults, _wrong_outputs(folder, audit), programs)


def _read(name: str, source: str) -> Member:
    try:
        with open_submission(source, name=name) as opened:
            sources = sources_of(opened)
    except InputError as error:
        return Member(name, [], [str(error)])
    if not opened.record.commit:
        return Member(name, sources.files, sources.skipped)
    return Member(name, sources.files, sources.skipped, partial(_live_versions, source))


def _live_versions(source: str, file: SourceFile) -> list[Version]:
    try:
        with open_submission(source) as opened:
            return versions_of(opened.history, file.path)
    except InputError:
        return []


def _saved_versions(folder: Path, fingerprints: Collection[str], file: SourceFile) -> list[Version]:
    uploads = (load_code(folder, fingerprint) for fingerprint in fingerprints)
    return next((code.versions.get(file.path, []) for code in uploads if file in code.files), [])


def _wrong_outputs(folder: Path, audit: Audit) -> Mapping[Hashable, str]:
    wrong = [(a.id, case) for a in audit.assignments for case in a.cases if case.quality == "wrong" and case.run]
    try:
        runs = Manifest.model_validate_json((folder / MANIFEST).read_bytes()).expected if wrong else {}
    except (OSError, ValidationError):
        return {}
    outputs: dict[Hashable, str] = {}
    for assignment, case in wrong:
        if (run := runs.get(case.run or "")) and run.results:
            digests = tuple(sorted(run.results.values()))
            outputs[assignment, case.id, digests] = f"{assignment} {quote(case.id)} 케이스: {case.summary}"
    return outputs


def compare_class(folder: ClassFolder, course: Course, archives: Sequence[Path], starters: Sequence[Path]) -> str:
    """Write the TA's page, and return a line about it. No mark rests on it, so a failure is only reported.

    The folder remembers its archives and starter code until others are given.
    """
    with folder.editing() as state:
        state.archives = [path_from(folder.root, path) for path in archives] or state.archives
        state.starters = [path_from(folder.root, path) for path in starters] or state.starters
    linked = (folder.root / PAGE).is_file()  # from the overview
    try:
        found = _write_page(folder, course, _present(folder, state.archives), _present(folder, state.starters))
    except InputError as error:
        return f"코드 유사도는 새로 비교하지 못했다. {error}"
    except Exception as error:
        return f"코드 유사도는 내부 오류({log_error(error, 'similarity')})로 새로 비교하지 못했다."
    if not linked or folder.state.overlaps != state.overlaps:
        folder.write_overview(tables=False)
    return f"코드 유사도({found}): {folder.root / PAGE}"


def _present(folder: ClassFolder, remembered: Sequence[str]) -> list[Path]:
    paths = [(folder.root / path).resolve() for path in remembered]
    folder.notices += [
        f"전에 준 폴더가 없어져 코드 유사도에 쓰지 못했다: {path}" for path in paths if not path.exists()
    ]
    return [path for path in paths if path.exists()]


def _write_page(folder: ClassFolder, course: Course, archives: Sequence[Path], starters: Sequence[Path]) -> str:
    students = [_audited_member(name, folder.folder_of(name), folder.audit(name)) for name in folder.names()]
    students += [Member(name, [], [reason]) for name, reason in folder.failures().items()]
    with tempfile.TemporaryDirectory(prefix="auditor-similarity-") as scratch:
        archive = read_archive(archives, Path(scratch), [student.name for student in students])
        classroom = Classroom(students, archive, read_starter(starters, course), known_code(course))
        folder.note_copies(write_files(folder.root, {PAGE: similarity_page(classroom, folder.names())}))
    with folder.editing() as state:
        state.overlaps = overlaps(classroom)
    same = f", 여러 제출물에 똑같이 있는 파일 {len(classroom.identical)}개" if classroom.identical else ""
    return f"살펴볼 쌍 {len(classroom.offered)}개{same}"
