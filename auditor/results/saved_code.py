"""A submission's source code with its versions, saved beside its audit for when the download is gone."""

import gzip
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from auditor.intake.submission import Opened
from reference_impls.common.errors import InputError
from reports.record.model import Audit
from rules.history import History
from rules.similarity.sources import SourceFile, Sources, Version, read_source, read_sources

_MOST_COMMITS = 300


class SavedCode(BaseModel):
    """The content of `sources/FINGERPRINT.json.gz`."""

    files: list[SourceFile] = []
    skipped: list[str] = []
    versions: dict[str, list[Version]] = {}


def sources_of(opened: Opened) -> Sources:
    """Read a submission's code, and note the places that could not be opened and may hold more."""
    sources = read_sources(opened.files)
    sources.skipped += [f"{path}: {cause}" for path, cause in opened.files.unopened.items()]
    return sources


def code_files(opened: Opened) -> dict[str, bytes]:
    """Return the file to save, by its path within the audit's folder."""
    sources = sources_of(opened)
    versions = {}
    if len(opened.history.touching(file.path for file in sources.files)) <= _MOST_COMMITS:
        versions = {file.path: versions_of(opened.history, file.path) for file in sources.files}
    saved = SavedCode(files=sources.files, skipped=sources.skipped, versions=versions)
    return {_name(opened.record.fingerprint): gzip.compress(saved.model_dump_json().encode(), mtime=0)}


def versions_of(history: History, path: str) -> list[Version]:
    """Return a file as each commit that changed it left it, oldest first. An incomplete history gives none."""
    commits = history.touching([path])
    if not history.complete or len(commits) > _MOST_COMMITS:
        return []
    versions = []
    for commit in commits:
        with suppress(InputError):  # a version that cannot be read, such as a notebook in conflict
            if then := history.path_at(path, commit.id):
                versions.append(Version(commit, read_source(path, history.files_at(commit.id)[then])))
    return versions


def load_code(folder: Path, fingerprint: str) -> SavedCode:
    """Read the code of one upload. Where that is missing or damaged, `skipped` says so."""
    try:
        return SavedCode.model_validate_json(gzip.decompress((folder / _name(fingerprint)).read_bytes()))
    except (OSError, EOFError, zlib.error, ValidationError):
        return SavedCode(skipped=["저장된 코드가 없거나 손상됐다. cohort 명령으로 다시 감사하면 생긴다."])


def uploads_of(audit: Audit) -> Sequence[str]:
    """Return the fingerprints of the uploads that a record joins."""
    uploads = [assignment.submission or audit.submission for assignment in audit.assignments]
    return list(dict.fromkeys(upload.fingerprint for upload in uploads or [audit.submission]))


def _name(fingerprint: str) -> str:
    return f"sources/{fingerprint}.json.gz"
