"""The class's roster, and which of its students a submission belongs to."""

import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reports.gradebook.sheet import Sheet, key, read_sheet
from reports.gradebook.worksheet import is_canvas, letters
from reports.record.model import Model

SUBMISSION_HEADERS = ("submission", "제출물")
_NUMBER_HEADERS = ("학번", "student id", "student number", "sis user id", "id number", "id")  # best first
_NAME_HEADERS = ("이름", "성명", "name", "full name", "student")
_SHORTEST_NUMBER = 5  # a shorter number in a file's name is more likely an assignment's


class Student(Model):
    """One person on the roster."""

    number: str
    name: str = ""
    submissions: list[str] = Field(default_factory=list)
    emails: list[str] = Field(default_factory=list)
    canvas_id: str | None = None


def read_roster(path: Path) -> list[Student]:
    """Read a table with student numbers, and perhaps names, e-mail addresses and submissions. Rows may repeat one."""
    sheet = read_sheet(path, _NUMBER_HEADERS.__contains__, "`학번` 또는 `id`")
    numbers, names = _column(sheet, _NUMBER_HEADERS), _column(sheet, _NAME_HEADERS)
    submissions = _column(sheet, SUBMISSION_HEADERS)
    canvas_ids = _column(sheet, ["id"] if is_canvas(sheet) else [])
    are_numeric = 2 * sum(number.isdigit() for number in numbers) > len(numbers)
    students: dict[str, Student] = {}
    for index, number in enumerate(numbers):
        place = f"{path}:{sheet.lines[index]}"
        if re.fullmatch(r"[\d.,]+e\+\d+|\d+\.0+|\d{1,3}([,. ]\d{3})+", key(number)):
            raise InputError(f"{place}: 학번({quote(number)})의 꼴이 바뀌었다. 엑셀에서 그 열을 텍스트로 저장한다.")
        if not number and submissions[index]:
            raise InputError(f"{place}: 제출물({quote(submissions[index])})의 학번이 비어 있다.")
        if not number or key(number) in _NUMBER_HEADERS:
            continue
        if are_numeric and not any(map(str.isdigit, number)):
            raise InputError(f"{place}: 학번 열에 학번이 아닌 값({quote(number)})이 있다. 학생이 아닌 행은 지운다.")
        emails = [key(cell) for cell in sheet.rows[index] if "@" in cell]
        new = Student(number=number, name=names[index], emails=emails, canvas_id=canvas_ids[index] or None)
        student = students.setdefault(key(number), new)
        if names[index] and key(student.name) != key(names[index]):
            raise InputError(f"{place}: 학번({quote(number)})이 같은데 이름이 다른 행이 있다.")
        if submissions[index]:
            student.submissions.append(key(submissions[index]))
    if not students:
        raise InputError(f"{path}: 학번이 적힌 행이 없다.")
    return list(students.values())


def students_of(
    roster: Sequence[Student], name: str, platform: str | None, people: Sequence[Sequence[str]]
) -> list[Student]:
    """Return a submission's students, or none if that is in doubt. `people` are what a worksheet says of them."""
    if stated := [student for student in roster if key(name) in student.submissions]:
        return stated
    if people:
        found = [_person(roster, identifiers) for identifiers in people]
        return [student for student in found if student] if all(found) else []
    label, _, number = key(name).rpartition("_") if platform else (key(name), "", "")
    if platform == "canvas" and any(student.canvas_id for student in roster):
        return [student for student in roster if student.canvas_id == number]
    numbers = {label, *(digits for digits in re.findall(r"\d+", label) if len(digits) >= _SHORTEST_NUMBER)}
    if numbered := [student for student in roster if key(student.number) in numbers]:
        return numbered
    student = _person(roster, [label])
    return [student] if student else []


def _person(roster: Sequence[Student], identifiers: Sequence[str]) -> Student | None:
    """The first identifier is a name, which counts only if no other is known and nobody shares it."""
    name, *exact = identifiers
    found = [student for student in roster if {key(student.number), *student.emails} & set(exact)]
    found = found or [student for student in roster if letters(name) and letters(student.name) == letters(name)]
    return found[0] if len(found) == 1 else None


def _column(sheet: Sheet, headers: Sequence[str]) -> list[str]:
    """Return the cells under the first of these headers that has any, or else empty ones."""
    for header in headers:
        for column in sheet.columns(header.__eq__):
            if any(cells := [" ".join(row[column].split()) for row in sheet.rows]):
                return cells
    return [""] * len(sheet.rows)
