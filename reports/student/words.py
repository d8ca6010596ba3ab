"""The Korean names of the record's values, shared by every rendering."""

from pathlib import PurePosixPath

from reference_impls.common.text import quote, titled
from reports.grading.grade import was_set
from reports.hook.check_text import within
from reports.layout.prose import number
from reports.record.model import AssignmentResult, Audit, CaseResult, Status
from rules.finding import Finding, Place

HELD = "보류"
STATUSES: dict[Status, str] = {
    "ran": "실행됨",
    "ran-adapted": "호출을 맞춰 실행됨",
    "failed": "실행 실패",
    "timed-out": "시간 초과",
    "absent": "제출물 없음",
    "not-checked": "검사하지 못함",
}
OUTCOMES = {"passed": "통과", "wrong": "오답", "crashed": "오류", "not-checked": "검사하지 못함"}


def grade_of(assignment: AssignmentResult) -> str:
    return assignment.grade or (HELD if was_set(assignment) else "제외")


def points(value: float | None) -> str:
    return "" if value is None else f"{number(value)}점"


def named(assignment: AssignmentResult) -> str:
    return titled(assignment.id, assignment.title)


def case_name(case: CaseResult) -> str:
    return f"{quote(case.stands_for)} 케이스를 줄인 입력" if case.stands_for else f"{quote(case.id)} 케이스"


def place_of(place: Finding | Place, with_folder: bool = True) -> str:
    """`file:line` as prose, or nothing for a finding about no one file."""
    if not place.path:
        return ""
    path = place.path if with_folder else PurePosixPath(place.path).name
    if place.page is not None:
        return f"{quote(path)} {place.page}쪽"
    if place.cell is not None:
        return f"{quote(path)} {place.cell}번 셀" + (f" {place.line}행" if place.line else "")
    if paragraph := within(place):
        return f"{quote(path)} {paragraph}"
    return quote(f"{path}:{place.line}" if place.line else path, 300)


def commit_of(audit: Audit, commit: str) -> str:
    """Its short id, with its date and subject where the record has them."""
    known = audit.commits.get(commit)
    return quote(commit[:7]) + (f"({known.date[:10]}, {quote(known.subject, 60)})" if known else "")
