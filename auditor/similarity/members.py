"""Submissions as the class-wide rules see them."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from auditor.cohort.listing import list_class
from auditor.intake.git_layout import is_git_dir
from auditor.intake.submission import Selection, name_of, open_submission
from auditor.replay.manifest import MANIFEST, Manifest
from auditor.results.saved_code import load_code, sources_of, uploads_of, versions_of
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reports.record.model import Audit
from reports.staff.fault_kinds import certain_faults, kind_of, label_of
from rules.classroom import Member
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


def read_starter(paths: Collection[Path]) -> list[SourceFile]:
    """Read the code that the staff handed out, from folders, repositories, archives or single files."""
    files = []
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


def audited_member(name: str, folder: Path, audit: Audit) -> Member:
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
