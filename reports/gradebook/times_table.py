"""A table of the times at which submissions were handed in."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from reference_impls.common.errors import InputError
from reports.gradebook.class_list import SUBMISSION_HEADERS
from reports.gradebook.sheet import key, read_sheet
from reports.gradebook.worksheet import read_time

_TIME_HEADERS = ("submitted", "submitted_at", "submitted at", "제출 시각", "제출시각", "제출 일시")
_WHO_HEADERS = (*SUBMISSION_HEADERS, "학번", "student id", "user_id", "id")  # best first


@dataclass(frozen=True)
class StatedTime:
    """One row. `who` and `assignment` are as `key` gives them, and `place` is the file and line."""

    who: str
    assignment: str
    at: datetime
    place: str


def read_times(path: Path) -> list[StatedTime]:
    """Return the rows that have a time."""
    sheet = read_sheet(path, _TIME_HEADERS.__contains__, "`submitted` 또는 `제출 시각`")
    times = sheet.columns(_TIME_HEADERS.__contains__)
    names = next((columns for header in _WHO_HEADERS if (columns := sheet.columns(header.__eq__))), [])
    assignments = sheet.columns(("assignment", "과제").__contains__)
    if len(names) != 1 or len(times) > 1:
        raise InputError(f"{path}: `submission`(또는 `학번`) 열과 `submitted` 열이 하나씩 있어야 한다.")
    found = []
    for row, line in zip(sheet.rows, sheet.lines, strict=True):
        place = f"{path}:{line}"
        if any(map(str.strip, row[len(sheet.header) :])):
            raise InputError(f"{place}: 칸이 머리글보다 많다. 쉼표가 든 날짜는 따옴표로 감싼다.")
        if key(row[times[0]]) not in _TIME_HEADERS and (at := read_time(row[times[0]], place)):
            if not key(row[names[0]]):
                raise InputError(f"{place}: 시각만 있고 제출물이 적혀 있지 않다.")
            found.append(StatedTime(key(row[names[0]]), key(row[assignments[0]]) if assignments else "", at, place))
    if not found:
        raise InputError(f"{path}: 제출 시각이 적힌 행이 없다.")
    return found
