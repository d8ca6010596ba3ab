"""The code that no student wrote: the built-in reference implementations, and the course's own solutions."""

import importlib.util
import os
from importlib.resources import files
from pathlib import Path

from auditor.course.model import Assignment, Course
from auditor.course.secrets import solution_files
from auditor.course.staff import read_path, read_staff_files
from auditor.pipeline.course_check import solution_of
from reference_impls.common.errors import InputError
from reference_impls.registry import NAMES
from rules.classroom import Member
from rules.similarity.sources import read_source, read_sources


def known_code(course: Course | None) -> list[Member]:
    """Return a member for the course's solutions, if it names any, and one for each reference."""
    return [*(_solutions(course) if course else []), *map(_reference, NAMES)]


def _reference(name: str) -> Member:
    content = (files("reference_impls") / name / "algorithm.py").read_bytes()
    source = read_source(f"reference_impls/{name}/algorithm.py", content)
    return Member(f"참조 구현({name})", [source], known_as="reference")


def _solutions(course: Course) -> list[Member]:
    """A solution that cannot be read is named on the page, and the class is still compared."""
    found: dict[str, bytes] = {}
    problems = []
    for assignment in course.assignments:
        found |= _solving_code(course, assignment)
        try:
            found |= _staffs_submission(course, assignment)
        except InputError as error:
            problems.append(str(error))
    sources = read_sources(found)
    once = {file.text: file for file in sources.files}  # several keys may name one file
    if not found and not problems:
        return []
    return [Member("과목의 풀이", list(once.values()), [*problems, *sources.skipped], known_as="solution")]


def _staffs_submission(course: Course, assignment: Assignment) -> dict[str, bytes]:
    """Return the files that `auditor init --check` would run, by their paths from the course's folder."""
    path = solution_of(course, assignment)
    if path is None:
        return {}
    found = {path.name + inner: data for inner, data in read_path(path).items()}
    if path.is_file():
        found |= read_staff_files(path.parent, (), [[path.name]], "").private
    return {Path(os.path.relpath(path.parent / name, course.folder)).as_posix(): data for name, data in found.items()}


def _solving_code(course: Course, assignment: Assignment) -> dict[str, bytes]:
    """Return the source of the reference command, of a plugged-in task, and of a solution that tests import."""
    module = assignment.task.rpartition(":")[0]
    found = dict(read_staff_files(course.folder, (), [assignment.reference], module).private)
    if module and not found:  # the task is an installed package's
        spec = importlib.util.find_spec(module)
        if spec and spec.origin and Path(spec.origin).is_file():
            found = dict(read_staff_files(Path(spec.origin).parent, (), [[Path(spec.origin).name]], "").private)
    return found | {name: assignment.staff.beside[name] for name in sorted(solution_files(assignment))}
