"""Finding the course's data by content, so that a renamed copy is found and an altered one is never trusted."""

import hashlib
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from auditor.cache.memo import Memo
from auditor.course.model import FINGERPRINT, Course
from auditor.intake.folder import read_folder
from auditor.intake.snapshot import Snapshot
from reference_impls.common.errors import InputError
from reference_impls.common.text import decode


def canonical(data: bytes) -> bytes:
    """The same table however it was saved: UTF-8, one tab between fields, LF, no blank lines."""
    rows = (line.split() for line in decode(data).splitlines())
    return "".join("\t".join(row) + "\n" for row in rows if row).encode()


def fingerprint(data: bytes) -> str:
    return FINGERPRINT + hashlib.sha256(canonical(data)).hexdigest()[:20]


def listed(course: Course) -> dict[str, str]:
    """Every file that the course names, as fingerprint or path, with the extension that it goes by."""
    files = {key: ".txt" for assignment in course.assignments for key in assignment.keys}
    for assignment in course.assignments:
        for case in assignment.cases:
            files |= {ref: PurePosixPath(name).suffix for name, ref in (case.inputs | case.answers).items()}
    return files


def identify(files: Snapshot, wanted: Collection[str], suffixes: Collection[str]) -> dict[str, str]:
    """The files whose content has one of the wanted fingerprints: path to fingerprint."""
    known = Memo("fingerprints")
    found = {}
    for path, blob in files.blobs.items():
        if PurePosixPath(path).suffix.lower() not in suffixes:
            continue
        if blob.id not in known:
            try:
                known[blob.id] = fingerprint(blob.read())
            except InputError:
                known[blob.id] = ""
        if known[blob.id] in wanted:
            found[path] = known[blob.id]
    return found


def copies_in(course: Course, files: Snapshot) -> dict[str, str]:
    """The course's own files within a tree: path to fingerprint."""
    named = listed(course)
    return identify(files, named.keys(), {".txt", *named.values()})


def data_in(course: Course, files: Snapshot, have: Collection[str] = ()) -> dict[str, bytes]:
    """The content, by fingerprint, of the course's files within a tree."""
    paths = {ref: path for path, ref in copies_in(course, files).items() if ref not in have}
    return {ref: canonical(files[path]) for ref, path in paths.items()}


def course_data(course: Course, folder: Path | None) -> dict[str, bytes]:
    """What the TA supplies: files that the course file names by path, and those found under `--data`."""
    data = {}
    for ref in listed(course):
        if not ref.startswith(FINGERPRINT):
            try:
                data[ref] = (course.folder / ref).read_bytes()
            except OSError as error:
                raise InputError(f"과목 파일이 가리키는 파일을 읽을 수 없다: {course.folder / ref}") from error
    if folder is None:
        return data
    if not folder.is_dir():
        raise InputError(f"{folder}: 데이터 폴더가 없다.")
    found = data_in(course, read_folder(folder, str(folder)))
    if not found and len(data) < len(listed(course)):
        raise InputError(f"{folder}: 과목 파일에 적힌 데이터가 하나도 없다. 배포한 원본이 든 폴더를 지정해야 한다.")
    return data | found
