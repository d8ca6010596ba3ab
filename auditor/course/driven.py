"""Finds the student's file that a driver or the staff's tests will load. It needs no `main`."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from auditor.course.model import Assignment

_NATIVE = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp")


def loadable_files(assignment: Assignment, paths: Iterable[str]) -> dict[str, bool]:
    """Return the files in the driver's language, and for each whether it bears one of the assignment's `names`."""
    suffix = PurePosixPath(assignment.driver or assignment.tests).suffix.lower()
    suffixes = (".py", ".ipynb") if assignment.functions else _NATIVE if suffix in _NATIVE else (suffix,)
    names = {squashed(name) for name in assignment.names}
    return {
        str(path): squashed(path.stem) in names
        for path in map(PurePosixPath, paths)
        if path.suffix.lower() in suffixes and path.name not in assignment.staff.beside
    }


def squashed(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())
