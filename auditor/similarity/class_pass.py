"""The similarity pass over a class folder."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from auditor.similarity.members import audited_member, read_archive, read_starter
from reports.record import Audit
from reports.similarity import PAGE, similarity_page
from rules.classroom import Classroom


def similarity_files(
    audits: Iterable[tuple[Path, Audit]], archives: Sequence[Path] = (), starters: Sequence[Path] = ()
) -> tuple[dict[str, bytes], int]:
    """Given each audit with its folder, return the TA's page by its name, and how many pairs are worth a look."""
    students = [audited_member(audit.submission.name, folder, audit) for folder, audit in audits]
    with tempfile.TemporaryDirectory(prefix="auditor-similarity-") as scratch:
        archive = read_archive(archives, Path(scratch), [student.name for student in students])
        classroom = Classroom(students, archive, read_starter(starters))
        return {PAGE: similarity_page(classroom)}, len(classroom.offered)
