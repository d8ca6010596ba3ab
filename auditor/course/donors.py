"""The staff's programs that a diagnosis may borrow from, and the code that students were handed."""

from contextlib import suppress
from pathlib import Path

from auditor.course.model import Assignment, Course
from auditor.course.staff import read_path
from reference_impls.common.errors import InputError
from reference_impls.common.task import Files
from rules.help import Sources
from rules.similarity.sources import read_sources


def uses_donors(course: Course, assignment: Assignment) -> bool:
    return course.donors if assignment.donors is None else assignment.donors


def staff_programs(course: Course, assignment: Assignment) -> tuple[Sources, ...]:
    """Return the `solution`, and the source that the `reference` command names."""
    if not uses_donors(course, assignment):
        return ()
    named = {word: assignment.staff.private[word] for word in assignment.reference if word in assignment.staff.private}
    programs = (program_at(course.folder, assignment.solution), _texts(named))
    return tuple(program for program in programs if program)


def program_at(folder: Path, path: str) -> Sources:
    """Return nothing where the path is empty or leads nowhere: a course file is also used without its secrets."""
    with suppress(InputError):
        if path:
            return _texts({f"{Path(path).name}{inner}": data for inner, data in read_path(folder / path).items()})
    return {}


def _texts(files: Files) -> Sources:
    return {file.path: file.text for file in read_sources(files).files}
