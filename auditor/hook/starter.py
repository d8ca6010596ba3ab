"""The starter code that the hook must not hold against a student. It is read only where a course file names some."""

from collections.abc import Sequence
from pathlib import Path

from auditor.intake.kit_place import COURSE_FILE, kit_in
from reference_impls.common.errors import InputError
from reference_impls.common.text import decode
from rules.finding import Finding
from rules.source.project import Project


def without_starter(findings: Sequence[Finding], project: Project, root: str, course: Path | None) -> list[Finding]:
    """Return the findings that lie outside the handout. Without `course`, the repository's own file is looked for."""
    if course and not course.is_file():
        raise InputError(f"{course}: 과목 파일이 없거나 읽을 수 없다.")
    course = (course or kit_in(Path(root)) or Path(root, COURSE_FILE)) if findings else None
    if course is None or not course.is_file() or b"starter" not in course.read_bytes().replace(b"\0", b""):
        return list(findings)
    from rules.handout import Handout

    handout = Handout(_starter_files(course), project)
    return [finding for finding in findings if not handout.covers(finding)]


def _starter_files(course: Path) -> dict[str, bytes]:
    """Only the `starter` keys are read. Loading the whole course would take longer than the hook's run."""
    import tomllib

    try:
        assignments = tomllib.loads(decode(course.read_bytes(), str(course))).get("assignments", [])
        paths = [course.parent / one["starter"] for one in assignments if "starter" in one]
    except (tomllib.TOMLDecodeError, TypeError) as error:
        raise InputError(f"{course}: 과목 파일의 starter 항목을 읽을 수 없다 ({error}).") from error
    return {file.as_posix(): file.read_bytes() for path in paths for file in (path, *path.rglob("*")) if file.is_file()}
