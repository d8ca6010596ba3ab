"""A submission's code with its versions, and its documents, saved beside its audit for when the download is gone."""

import gzip
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from auditor.cache.storage import UNREADABLE, zipped
from auditor.intake.submission import Opened
from auditor.runtimes.languages import could_be_program
from reference_impls.common.errors import InputError
from reports.record.model import Audit
from rules.documents.formats import is_unsupported, kind_of
from rules.history import History
from rules.similarity.sources import SourceFile, Sources, Version, read_source, read_sources

_MOST_COMMITS = 300
_MOST_OTHER_BYTES = 32 << 20  # of one upload's documents and programs in other languages


class SavedCode(BaseModel):
    """The content of `sources/FINGERPRINT.json.gz`."""

    files: list[SourceFile] = []
    skipped: list[str] = []
    versions: dict[str, list[Version]] = {}
    others: list[str] = []  # the files in `sources/FINGERPRINT.zip`
    too_large: list[str] = []  # those that did not fit there


def sources_of(opened: Opened) -> Sources:
    """Read a submission's code, and note the places that could not be opened and may hold more."""
    sources = read_sources(opened.files)
    sources.skipped += [f"{path}: {cause}" for path, cause in opened.files.unopened.items()]
    return sources


def code_files(opened: Opened) -> dict[str, bytes]:
    """Return the files to save, by their paths within the audit's folder."""
    sources = sources_of(opened)
    versions = {}
    if len(opened.history.touching(file.path for file in sources.files)) <= _MOST_COMMITS:
        versions = {file.path: versions_of(opened.history, file.path) for file in sources.files}
    saved = SavedCode(files=sources.files, skipped=sources.skipped, versions=versions)
    room, fingerprint = _MOST_OTHER_BYTES, opened.record.fingerprint
    others = set(filter(_is_read_by_the_ta, opened.files)) - {file.path for file in sources.files}
    for size, path in sorted((opened.files.blobs[path].size, path) for path in others):
        room -= size
        (saved.others if room >= 0 else saved.too_large).append(path)
    files = {_name(fingerprint): gzip.compress(saved.model_dump_json().encode(), mtime=0)}
    if saved.others:
        files[_name(fingerprint, "zip")] = zipped({path: opened.files[path] for path in saved.others})
    return files


def load_other(folder: Path, fingerprint: str, path: str) -> bytes:
    """Read one of an upload's `others`, or raise `InputError`."""
    try:
        with zipfile.ZipFile(folder / _name(fingerprint, "zip")) as archive:
            return archive.read(path)
    except UNREADABLE as error:
        raise InputError("저장된 파일이 없거나 손상됐다. cohort 명령으로 다시 감사하면 생긴다.") from error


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


def _is_read_by_the_ta(path: str) -> bool:
    """A text file is more often data than a report, unless it is a README."""
    is_document = kind_of(path) not in (None, "text") or (kind_of(path) and "readme" in path.lower())
    return bool(is_document or is_unsupported(path) or could_be_program(path))


def _name(fingerprint: str, suffix: str = "json.gz") -> str:
    return f"sources/{fingerprint}.{suffix}"
