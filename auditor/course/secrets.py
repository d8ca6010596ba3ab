"""The list of the staff's files that may go to a student. Whatever is not on it stays with the staff."""

from pathlib import PurePosixPath

from auditor.course.model import Assignment
from reference_impls.common.task import Files

_USUAL_NAMES = ("solution", "solutions")


def solution_files(assignment: Assignment) -> set[str]:
    """Return the `support` files, by their names in the sandbox, that are the staff's solution."""
    solutions = {PurePosixPath(path) for path in (assignment.solution, *assignment.reference) if path}
    found = set()
    for given in map(PurePosixPath, assignment.support):
        for name in (name for name in assignment.staff.beside if PurePosixPath(name).parts[0] == given.name):
            path = given.parent / name
            if not solutions.isdisjoint([path, *path.parents]) or {path.stem, *path.parts} & {*_USUAL_NAMES}:
                found.add(name)
    return found


def closed_files(assignment: Assignment) -> set[str]:
    """Return the files that lie beside a program, and that it has no business opening or importing."""
    own = {PurePosixPath(assignment.driver or assignment.tests).name, "conftest.py"}
    return (own & assignment.staff.beside.keys()) | solution_files(assignment)


def files_for_students(assignment: Assignment) -> Files:
    """Return the driver, tests and support files that students may have.

    None of them goes where a case is hidden, since reading cannot tell which holds that case's data.
    """
    if any(case.hidden for case in assignment.cases):
        return {}
    kept = solution_files(assignment)
    return {name: data for name, data in assignment.staff.beside.items() if name not in kept}
