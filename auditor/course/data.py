"""Finding the course's data by content, so that a renamed copy is found and an altered one is never trusted."""

import codecs
import hashlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from auditor.cache.memo import Memo
from auditor.course.model import FINGERPRINT, Assignment, CaseSpec, Course
from auditor.course.plugins import task_of
from auditor.course.staff import read_given
from auditor.intake.snapshot import Snapshot, read_folder
from reference_impls.common.errors import InputError
from reference_impls.common.lines import number
from reference_impls.common.task import Task
from reference_impls.common.text import decode
from reference_impls.declared.comparison import STREAM

_INSIDE = "/."  # joins a folder's path to that of a file in it
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def canonical(data: bytes) -> bytes:
    """Return the same table however it was saved: UTF-8, one tab between fields, LF, no blank lines."""
    rows = (line.split() for line in decode(data).splitlines())
    return "".join("\t".join(row) + "\n" for row in rows if row).encode()


def fingerprint(data: bytes) -> str:
    return FINGERPRINT + hashlib.sha256(canonical(data)).hexdigest()[:20]


def listed(course: Course) -> dict[str, str]:
    """Return every file that the course names, as fingerprint or path, with the extension that it goes by."""
    files = {key: ".txt" for assignment in course.assignments for key in assignment.keys}
    for assignment in course.assignments:
        for case in assignment.cases:
            files |= {ref: PurePosixPath(name).suffix for name, ref in (*case.inputs.items(), *case.answers.items())}
    return files


def files_of(refs: Mapping[str, str], data: Mapping[str, bytes]) -> dict[str, bytes] | None:
    """Return a case's inputs or answers by name, with each folder as its files. Return None if any is missing."""
    files = {}
    for name, ref in refs.items():
        if ref in data:
            files[name] = data[ref]
        elif inside := [key for key in data if key.startswith(f"{ref}{_INSIDE}/")]:
            files |= {name + key.removeprefix(ref + _INSIDE): data[key] for key in inside}
        else:
            return None
    return {name: _as_plain_text(name, content) for name, content in files.items()}


def _as_plain_text(name: str, data: bytes) -> bytes:
    """Return text as UTF-8 without a byte-order mark, and standard input with the line ends of a terminal.

    A file without a mark stays as it is, since the handout may state its encoding. So does all that is not text.
    """
    if data.startswith(_MARKS) or (name == STREAM and not (data.isascii() and b"\r" not in data)):
        with suppress(InputError):
            text = decode(data)
            if all(letter >= " " or letter in "\t\n\r" for letter in set(text)):
                return (text.replace("\r\n", "\n").replace("\r", "\n") if name == STREAM else text).encode()
    return data


def copies_in(course: Course, files: Snapshot) -> dict[str, str]:
    """Return the course's own files within a tree: path to fingerprint."""
    wanted, known = listed(course), Memo("fingerprints")
    suffixes = {".txt", *wanted.values()}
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


def data_in(course: Course, files: Snapshot, have: Collection[str] = ()) -> dict[str, bytes]:
    """Return the content, by fingerprint, of the course's files within a tree."""
    paths = {ref: path for path, ref in copies_in(course, files).items() if ref not in have}
    return {ref: canonical(files[path]) for ref, path in paths.items()}


def course_data(course: Course, folder: Path | None) -> dict[str, bytes]:
    """Return what the TA supplies: files that the course file names by path, and those found under `--data`."""
    for assignment in course.assignments:
        if not assignment.declared:
            for spec in assignment.cases:
                _check_case(assignment, task_of(assignment), spec)
    data, refs = _code_versions(course), listed(course)
    for ref in refs:
        if not ref.startswith(FINGERPRINT):
            for inner, content in read_given(course.folder / ref).items():
                data[ref + _INSIDE + inner if inner else ref] = content
    if folder is None:
        return data
    if not folder.is_dir():
        raise InputError(f"{folder}: 데이터 폴더가 없다.")
    found = data_in(course, read_folder(folder, str(folder)))
    if not found and any(ref.startswith(FINGERPRINT) for ref in refs):
        raise InputError(f"{folder}: 과목 파일에 적힌 데이터가 하나도 없다. 배포한 원본이 든 폴더를 지정해야 한다.")
    return data | found


def _code_versions(course: Course) -> dict[str, bytes]:
    """Return the version of the staff's code. It counts as data, so that a class is graded again when it changes."""
    versions = {}
    for assignment in course.assignments:
        if assignment.staff.beside or assignment.staff.private or assignment.starter or assignment.functions:
            versions[f"staff:{assignment.id}"] = assignment.staff.version.encode()
        if not assignment.declared and not assignment.built_in:
            versions[f"task:{assignment.id}"] = task_of(assignment).name.encode()
    return versions


def _check_case(assignment: Assignment, task: Task, spec: CaseSpec) -> None:
    """Raise `InputError` for a case that its task could not read."""
    where = f"과목 파일의 {assignment.id} 과제, {spec.id} 케이스"
    if len(spec.args) < len(task.parameters):
        names = " ".join(parameter.words[0].upper() if parameter.words else "?" for parameter in task.parameters)
        raise InputError(f"{where}: args 항목에 인자가 {len(task.parameters)}개({names}) 있어야 한다.")
    for argument, parameter in zip(spec.args, task.parameters, strict=False):
        if parameter.role == "number" and number(argument) is None:
            raise InputError(f"{where}: 수가 와야 할 자리에 다른 인자가 있다: {argument}")
        given = any(name == argument or name.startswith(f"{argument}/") for name in spec.inputs)
        if parameter.role == "input" and not given and (spec.inputs or spec.answers):
            raise InputError(f"{where}: 인자로 준 입력 파일이 inputs 항목에 없다: {argument}")
