"""The similarity pass over a class folder."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from auditor.results.class_folder import ClassFolder
from auditor.results.output import write_files
from auditor.similarity.members import audited_member, read_archive, read_starter
from reference_impls.common.error_log import log_error
from reference_impls.common.errors import InputError
from reports.staff.similarity import PAGE, similarity_page
from rules.classroom import Classroom, Member


def compare_class(folder: ClassFolder, archives: Sequence[Path], starters: Sequence[Path]) -> str:
    """Write the TA's page, and return a line about it. No mark rests on it, so a failure is only reported.

    The folder remembers its archives and starter code until others are given.
    """
    with folder.editing() as state:
        state.archives = list(map(str, archives)) or state.archives
        state.starters = list(map(str, starters)) or state.starters
    linked = (folder.root / PAGE).is_file()  # from the overview
    try:
        offered = _write_page(folder, _present(folder, state.archives), _present(folder, state.starters))
    except InputError as error:
        return f"코드 유사도는 새로 비교하지 못했다. {error}"
    except Exception as error:
        return f"코드 유사도는 내부 오류({log_error(error, 'similarity')})로 새로 비교하지 못했다."
    if not linked:
        folder.write_overview(tables=False)
    return f"코드 유사도(살펴볼 쌍 {offered}개): {folder.root / PAGE}"


def _present(folder: ClassFolder, remembered: Sequence[str]) -> list[Path]:
    paths = list(map(Path, remembered))
    folder.notices += [
        f"전에 준 폴더가 없어져 코드 유사도에 쓰지 못했다: {path}" for path in paths if not path.exists()
    ]
    return [path for path in paths if path.exists()]


def _write_page(folder: ClassFolder, archives: Sequence[Path], starters: Sequence[Path]) -> int:
    students = [audited_member(name, folder.folder_of(name), folder.audit(name)) for name in folder.names()]
    students += [Member(name, [], [reason]) for name, reason in folder.failures().items()]
    with tempfile.TemporaryDirectory(prefix="auditor-similarity-") as scratch:
        archive = read_archive(archives, Path(scratch), [student.name for student in students])
        classroom = Classroom(students, archive, read_starter(starters))
        folder.note_copies(write_files(folder.root, {PAGE: similarity_page(classroom)}))
    return len(classroom.offered)
