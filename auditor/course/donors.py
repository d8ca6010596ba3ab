"""The staff's programs that a diagnosis may borrow from, and the code that students were handed."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from auditor.course.model import Assignment, Course
from auditor.course.staff import read_path
from auditor.runtimes.languages import runtime_of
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
    solution = {}
    with suppress(InputError):  # a course file is also used without its secrets
        if path := assignment.solution:
            solution = {Path(path).name + inner: data for inner, data in read_path(course.folder / path).items()}
    named = {word: assignment.staff.private[word] for word in assignment.reference if word in assignment.staff.private}
    return tuple(filter(None, map(texts_of, (solution, named))))


def texts_of(files: Files) -> Sources:
    return {file.path: file.text for file in read_sources(files).files}


def in_language_of(entry: str, programs: Iterable[Sources]) -> tuple[Sources, ...]:
    """Only programs in the student's language are of use. A header has none, and goes with the other files."""
    language = runtime_of(entry) or ""
    fitting = (program for program in programs if language in map(runtime_of, program))
    return tuple({path: text for path, text in one.items() if runtime_of(path) in (language, None)} for one in fitting)
