"""The class's roster, and whose a submission is by it. A row is a student, is known to be none, or refuses the file."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reports.gradebook.sheet import Sheet, key, read_sheet
from reports.gradebook.worksheet import is_canvas, letters
from reports.record.model import Model

SUBMISSION_HEADERS = ("submission", "제출물")
UNNUMBERED = "canvas-"  # with their Canvas id, this stands for the number of a student who has none
_NUMBER_HEADERS = ("학번", "student id", "student number", "sis user id", "id number", "id")  # best first
_NAME_HEADERS = ("이름", "성명", "name", "full name", "student")
_GITHUB_HEADERS = ("github_username", "github username", "github")
_TOTAL = re.compile(
    r"(총|총 ?인원|총원|총계|합계|소계|계|인원|평균|(grand |sub)?total|count|average)[\s:]*\d*\s*(명|students)?"
)
_RESHAPED = re.compile(r"[\d.,]+e\+\d+|\d+\.0+|\d{1,3}([,. ]\d{3})+")  # what a spreadsheet makes of a long number
_CANVAS_TEST_STUDENT = ("student, test", "test student")
_SHORTEST_NUMBER = 5  # a shorter number in a file's name is more likely an assignment's


class Student(Model):
    """One person on the roster. `github` and `github_team` are as GitHub writes them in a repository's name."""

    number: str
    name: str = ""
    submissions: list[str] = Field(default_factory=list)
    emails: list[str] = Field(default_factory=list)
    canvas_id: str | None = None
    github: str | None = None
    github_team: str | None = None


@dataclass(frozen=True)
class _Entry:
    """What one row says of one student. `cells` are all its cells that are not empty."""

    place: str
    student: Student
    cells: list[str]


def read_roster(path: Path) -> list[Student]:
    """Read a table with student numbers, and perhaps names, e-mail addresses and submissions. Rows may repeat one."""
    sheet = read_sheet(path, (*_NUMBER_HEADERS, *_GITHUB_HEADERS).__contains__, "`학번` 또는 `id`")
    entries = [entry for block in _blocks(sheet) for entry in _entries(block) if not _is_no_student(entry)]
    _check_numbers(entries, are_free=bool(sheet.columns("identifier".__eq__)))
    students: dict[str, Student] = {}
    for entry in entries:
        new = entry.student
        student = students.setdefault(key(new.number), new)
        if new.name and student.name and key(student.name) != key(new.name):
            raise InputError(f"{entry.place}: 학번({quote(new.number)})이 같은데 이름이 다른 행이 있다.")
        if student is not new:
            student.submissions.extend(new.submissions)
    if not students:
        raise InputError(f"{path}: 학번이 적힌 행이 없다.")
    return list(students.values())


def _blocks(sheet: Sheet) -> list[Sheet]:
    """Return the lists that stand side by side, as under `학번,이름,학번,이름`. Most sheets have one."""
    headers = [key(cell) for cell in sheet.header]
    count = max(map(headers.count, _NUMBER_HEADERS))
    if count < 2:
        return [sheet]
    first = next(header for header in headers if header and headers.count(header) == count)
    starts = [column for column, header in enumerate(headers) if header == first]
    spans = map(slice, [0, *starts[1:]], [*starts[1:], None])
    return [Sheet(sheet.path, sheet.header[s], [row[s] for row in sheet.rows], sheet.lines) for s in spans]


def _entries(sheet: Sheet) -> Iterator[_Entry]:
    # In GitHub Classroom's roster `identifier` is what the teacher calls a student. In Moodle's worksheet it is not.
    on_github = ["identifier"] if sheet.columns(_GITHUB_HEADERS.__contains__) else []
    numbers, names = _column(sheet, [*_NUMBER_HEADERS, *on_github]), _column(sheet, _NAME_HEADERS)
    numbers = list(map(_as_written, numbers))
    submissions, logins = _column(sheet, SUBMISSION_HEADERS), _column(sheet, _GITHUB_HEADERS)
    canvas_ids = list(map(_as_written, _column(sheet, ["id"] if is_canvas(sheet) else [])))
    teams = _column(sheet, ["group_name"] if on_github else [])
    for index, row in enumerate(sheet.rows):
        place, cells = sheet.place(index), [key(cell) for cell in row if cell.strip()]
        if any(_holds_a_row(cell, sheet, numbers[index]) for cell in row):
            raise InputError(f"{place}: 따옴표가 닫히지 않아 다음 행이 한 칸에 들어갔다. 그 따옴표를 지운다.")
        if is_canvas(sheet) and (not canvas_ids[index] or key(names[index]) in _CANVAS_TEST_STUDENT):
            continue  # the rows of points and of posting, and the account with which a teacher tries the course
        student = Student(
            number=numbers[index] or (f"{UNNUMBERED}{canvas_ids[index]}" if canvas_ids[index] else ""),
            name=names[index],
            submissions=[key(submissions[index])] if submissions[index] else [],
            emails=[cell for cell in cells if "@" in cell],
            canvas_id=canvas_ids[index] or None,
            github=key(logins[index]).removeprefix("@") or None,
            github_team="-".join(re.findall(r"[a-z0-9_]+", key(teams[index]))) or None,
        )
        yield _Entry(place, student, cells)


def _as_written(number: str) -> str:
    """Undo what a spreadsheet did to a number, where that lost no digit. A mere dash is no number."""
    number = unicodedata.normalize("NFKC", number)
    if (match := re.fullmatch(r"(\d)\.(\d+)[eE]\+(\d\d)", number)) and len(match[2]) == int(match[3]):
        return match[1] + match[2]
    return re.sub(r"^(\d+)\.0$", r"\1", number) if any(map(str.isalnum, number)) else ""


def _holds_a_row(cell: str, sheet: Sheet, number: str) -> bool:
    """Two stray quotes make one cell of the rows between them, and the file is still well formed."""
    later = "\n".join(cell.splitlines()[1:])
    return sheet.tab is None and sheet.delimiter in later and bool(re.search(rf"\d{{{max(len(number), 1)}}}", later))


def _is_no_student(entry: _Entry) -> bool:
    """Tell a repeated header, a total, and a row that names nobody."""
    student = entry.student
    if key(student.number) in (*_NUMBER_HEADERS, "identifier"):
        return True
    if not any(map(str.isalnum, "".join([student.number, student.name, student.github or "", *student.submissions]))):
        return True
    return bool(_TOTAL.fullmatch(entry.cells[0]) or re.fullmatch(r"\d+ ?명", key(student.number)))


def _check_numbers(entries: Sequence[_Entry], are_free: bool) -> None:
    """Refuse a number that is missing or unlike the others. Those that `are_free` may have any words in them."""
    numbers = [key(entry.student.number) for entry in entries]
    are_numeric = 2 * sum(bool(re.search(r"\d{3}", number)) for number in numbers) >= len(numbers)
    named_lengths = {len(number) for number, entry in zip(numbers, entries, strict=True) if entry.student.name}
    for number, entry in zip(numbers, entries, strict=True):
        student = entry.student
        if not number:
            who = student.name or student.github or student.submissions[0]
            raise InputError(f"{entry.place}: 학번이 비어 있다({quote(who)}). 학번을 적거나, 학생이 아닌 행은 지운다.")
        if _RESHAPED.fullmatch(number):
            raise InputError(
                f"{entry.place}: 학번({quote(student.number)})의 꼴이 바뀌었다. 엑셀에서 그 열을 텍스트로 저장한다."
            )
        is_stray = named_lengths and not student.name and not student.submissions and len(number) not in named_lengths
        is_odd = is_stray or not re.fullmatch(r"[a-z_.-]*\d[a-z\d_.@-]*", number)
        if are_free:
            is_odd = not student.github and not re.search(r"\d{3}|@", number)
        if are_numeric and is_odd:
            raise InputError(
                f"{entry.place}: 학번 열에 학번이 아닌 값({quote(student.number)})이 있다. 학생이 아닌 행은 지운다."
            )


def _column(sheet: Sheet, headers: Sequence[str]) -> list[str]:
    """Return the cells under the first of these headers that has any, or else empty ones."""
    for header in headers:
        for column in sheet.columns(header.__eq__):
            if any(cells := [" ".join(row[column].split()) for row in sheet.rows]):
                return cells
    return [""] * len(sheet.rows)


def github_owners(roster: Sequence[Student], name: str, others: Collection[str] = ()) -> list[Student]:
    """Return the students of a repository that GitHub Classroom named `<assignment>-<user or team>`, or none.

    Both halves may hold hyphens, so `lab1-su-kim` could be `kim`'s. The class's `others` show where the assignment's
    name ends: beside `lab1-lee` it is `su-kim`'s, whether or not the roster has that user.
    """
    owners = {owner for student in roster for owner in (student.github, student.github_team) if owner}
    readings = _readings(key(name), owners)
    if not readings:
        return []
    used = Counter(start for other in {*map(key, others)} - {key(name)} for start in _readings(other, owners))
    starts = [start for start in readings if used[start]]
    if not starts and not any(key(name).startswith(start) for start in used if start):
        starts = list(readings)
    best = [start for start in starts if used[start] == max(used[other] for other in starts)]
    if len(best) != 1:
        return []
    user = [student for student in roster if student.github == readings[best[0]]]
    team = [student for student in roster if student.github_team == readings[best[0]]]
    return team if not user else user if len(user) == 1 and team in ([], user) else []


def _readings(name: str, owners: Collection[str]) -> dict[str, str]:
    """Return each known owner that a name ends in, by the part before it."""
    cuts = [0, *(hyphen.end() for hyphen in re.finditer("-", name))]
    return {name[:cut]: name[cut:] for cut in cuts if name[cut:] in owners}


def students_of(
    roster: Sequence[Student],
    name: str,
    platform: str | None,
    people: Sequence[Sequence[str]],
    others: Collection[str] = (),
) -> list[Student]:
    """Return a submission's students, or none if that is in doubt. `people` are what a worksheet says of them.

    `others` are the names of the class's submissions.
    """
    if stated := [student for student in roster if key(name) in student.submissions]:
        return stated
    if people:
        found = [_person(roster, identifiers) for identifiers in people]
        return [student for student in found if student] if all(found) else []
    if not platform and (owners := github_owners(roster, name, others)):
        return owners
    label, _, number = key(name).rpartition("_") if platform else (key(name), "", "")
    if platform == "canvas" and any(student.canvas_id for student in roster):
        return [student for student in roster if student.canvas_id == number]
    numbers = {label, *(digits for digits in re.findall(r"\d+", label) if len(digits) >= _SHORTEST_NUMBER)}
    if numbered := [student for student in roster if key(student.number) in numbers]:
        return numbered
    student = _person(roster, [label])
    return [student] if student else []


def may_be_a_groups(name: str, label: str, students: Sequence[Student]) -> bool:
    """Say whether a Canvas upload may have more students than these. A group's has its name and one member's id.

    `label` is the name on this assignment's upload. The submission's `name` is that of its user's first.
    """
    if not label or len(students) != 1 or key(name) in students[0].submissions or not students[0].canvas_id:
        return False
    # Canvas writes the family name first, and a roster need not.
    return sorted(letters(label)) != sorted(letters(students[0].name))


def _person(roster: Sequence[Student], identifiers: Sequence[str]) -> Student | None:
    """The first identifier is a name, which counts only if no other is known and nobody shares it."""
    name, *exact = identifiers
    found = [student for student in roster if {key(student.number), *student.emails} & set(exact)]
    found = found or [student for student in roster if letters(name) and letters(student.name) == letters(name)]
    return found[0] if len(found) == 1 else None
