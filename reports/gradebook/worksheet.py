"""Moodle's grading worksheet: whose rows a download's folder stands for, and when they handed in.

Its headers are in the user's language, so columns are known by their place and their content. Where the headers
are English or Korean, columns that were moved are first put back. What they hold is as in Moodle's
mod/assign/gradingtable.php.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from dateutil.parser import parse

from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reports.gradebook.sheet import Sheet, key, read_sheet
from reports.record.model import Model

_PARTICIPANT = re.compile(r"([^\d@]+?)\s?(\d+)")
_SUBMITTED = re.compile(r".*\((submission|제출물?|과제 ?제출)\)|submitted|제출 ?(시각|일시)")
_EXTENSION = re.compile(r"(?:extension granted until|연장[^:]*):\s*(.+)")
_DUE = re.compile(r"due date|(제출 ?)?(마감|종료) ?(일|일시|날짜|기한)|기한")
_OTHER_DATES = re.compile(r"allow submissions from|cut-?off date|time limit|.*(시작|최종 ?마감|제출 ?차단).*")
_DRAFT = re.compile(r"draft \(not submitted\)|(초안|임시 ?저장)( ?\(.*\))?")
_HAS_TIME = re.compile(r"(?=.*\b20\d\d(?!\d)).*\d[:h]\d\d.*", re.S)
_NO_NAME = re.compile(r"status|group|email address|(제출 ?)?상태|모둠|그룹")
IDENTIFIER = re.compile("identifier|식별자")
_FULL_NAME = re.compile("full name|이름|성명")
_PERSONAL = re.compile("id number|username|학번|아이디|이메일( 주소)?")
_FEEDBACK = re.compile(r"online text|feedback.*|.*\((grade|성적)\)|온라인 텍스트|피드백.*")
_NAME = 1  # the column of full names, unless marking is blind

People = Sequence[Sequence[str]]  # for each person, what a worksheet calls them: the name, then addresses and numbers


class Times(Model):
    """As the worksheet shows them, in the time zone of whoever downloaded it."""

    submitted: datetime | None = None
    extended_to: datetime | None = None  # the student's own deadline: an extension, or else the `Due date` column
    draft: bool = False


@dataclass(frozen=True)
class Participants:
    """Those behind one submission. Each of `people` is that person's name, e-mail address and numbers."""

    people: list[list[str]]
    times: Times


def is_canvas(export: Sheet) -> bool:
    return {"id", "section"} <= set(map(key, export.header))


def in_moodle_order(sheet: Sheet) -> Sheet:
    """Return a worksheet with each column whose header is known on the side of the time where Moodle writes it."""
    if not (identifier := sheet.columns(IDENTIFIER.fullmatch)[:1]):
        return sheet
    others = [column for column in range(len(sheet.header)) if column not in identifier]
    name = (sheet.columns(_FULL_NAME.fullmatch) or others)[:1]
    before = (column for headers in (_NO_NAME, _PERSONAL, _DUE) for column in sheet.columns(headers.fullmatch))
    after = sheet.columns(_FEEDBACK.fullmatch)
    return sheet.led_by(*dict.fromkeys([*identifier, *name, *before, *(c for c in others if c not in after)]))


def participants(export: Sheet) -> list[str]:
    """Return the numbers in the first column ("Participant 17" in any language), if this is a worksheet."""
    matches = [_PARTICIPANT.fullmatch(key(row[0])) for row in export.rows]
    return [match[2] for match in matches if match] if all(matches) and not is_canvas(export) else []


def rows_of(submission: str, sheet: Sheet, numbers: list[str], people: People = ()) -> list[int]:
    """Return the rows of a submission called `<name>_<number>`. `numbers` are the sheet's participants.

    A team's number is its group's and may equal an outsider's, so the number counts only where the name agrees. A
    worksheet shows today's groups, so the `people` whom one showed when the work came go before a group's name.
    """
    match = re.fullmatch(r"(.*)_(\d+)", submission, re.S)
    name, number = (match[1], match[2]) if match else (submission, None)
    numbered = [row for row, own in enumerate(numbers) if own == number]
    # A site may put a login before the name, and Moodle before 4.1 put the group's name there.
    if any((full := letters(sheet.rows[row][_NAME])) and letters(name).endswith(full) for row in numbered):
        return numbered
    if people:
        found = [_rows_of_person(person, sheet) for person in people]
        return [rows[0] for rows in found if len(rows) == 1]
    groups = {key(cell) for cells in sheet.rows for cell in cells[_NAME + 1 :] if _as_folder(cell) == _as_folder(name)}
    if _as_folder(name) and groups:  # two groups whose folders have one name cannot be told apart
        rows = [row for row, cells in enumerate(sheet.rows) if not groups.isdisjoint(map(key, cells[_NAME + 1 :]))]
        return rows if len(groups) == 1 else []
    hidden = {row: letters(sheet.rows[row][0]).removesuffix(number or "") for row in numbered}
    return [row for row in numbered if letters(name).endswith(hidden[row])]


def read_worksheet(path: Path, submissions: Iterable[str]) -> dict[str, Participants]:
    """Return what a worksheet says about each of these submissions that it knows."""
    sheet, column = _opened(path)
    numbers = participants(sheet)
    if not numbers:
        odd = [row for row, cells in enumerate(sheet.rows) if not _PARTICIPANT.fullmatch(key(cells[0]))]
        place = sheet.place(odd[0]) if odd else path
        raise InputError(f"{place}: Moodle의 채점 워크시트는 모든 행의 첫 칸이 `Participant 17` 같은 식별자여야 한다.")
    is_blind = _NO_NAME.fullmatch(key(sheet.header[_NAME]))
    found = {}
    for submission in submissions:
        if rows := rows_of(submission, sheet, numbers):
            times = [_times(sheet, row, column) for row in rows]
            submitted = max((own.submitted for own in times if own.submitted), default=None)
            extended_to = max((own.extended_to for own in times if own.extended_to), default=None)
            draft = any(own.draft for own in times)
            people = [_identifiers(sheet.rows[row][:column]) for row in rows if not is_blind]
            found[submission] = Participants(people, Times(submitted=submitted, extended_to=extended_to, draft=draft))
    if not found:
        raise InputError(f"{path}: 제출물과 맞는 참여자가 하나도 없다. 같은 과제에서 내려받은 워크시트를 준다.")
    return found


def people_who_submitted(path: Path) -> list[list[str]]:
    """Return all who handed work in by a worksheet's word, whether or not a download has it."""
    sheet, column = _opened(path)
    if _NO_NAME.fullmatch(key(sheet.header[_NAME])):
        return []
    rows = (cells for cells in sheet.rows if _HAS_TIME.fullmatch(key(cells[column])))
    return [_identifiers(cells[:column]) for cells in rows if not any(_DRAFT.match(key(cell)) for cell in cells)]


def _opened(path: Path) -> tuple[Sheet, int]:
    """Return a worksheet, and its column of the times of handing in."""
    sheet = in_moodle_order(read_sheet(path, _SUBMITTED.fullmatch, "`Last modified (submission)` 또는 `제출 시각`"))
    return sheet, sheet.columns(_SUBMITTED.fullmatch)[0]


def letters(text: str) -> str:
    """Moodle drops some punctuation from a folder's name, and turns underscores into spaces."""
    return "".join(filter(str.isalnum, key(text)))


def _as_folder(group: str) -> str:
    """Return a group's name without the characters that Moodle's `clean_filename` drops or replaces."""
    return key(re.sub(r"""[&<>"`|':\\/]""", "", group.replace("_", " ")))


def _rows_of_person(person: Sequence[str], sheet: Sheet) -> list[int]:
    """A name counts only where no address or number is shown."""
    name, *exact = person
    rows = [row for row, cells in enumerate(sheet.rows) if not set(exact).isdisjoint(map(key, cells[_NAME + 1 :]))]
    return rows if exact else [row for row, cells in enumerate(sheet.rows) if key(cells[_NAME]) == name]


def _identifiers(cells: list[str]) -> list[str]:
    rest = [key(cell) for cell in cells[_NAME + 1 :]]
    return [key(cells[_NAME]), *(cell for cell in rest if re.fullmatch(r"\S+@\S+|[a-z]*\d{5,}", cell))]


def _times(sheet: Sheet, row: int, column: int) -> Times:
    """Read a row's dates. The status is a list joined by dashes, in which only an extension has a date."""
    place, cells = sheet.place(row), sheet.rows[row]
    extension, due, draft = None, None, False
    # The cut-off date follows the due date, and a translation may call both a deadline.
    deadlines = sheet.columns(_DUE.fullmatch)
    for index in range(_NAME, column):
        header, cell = sheet.header[index], cells[index]
        if index in deadlines[:1]:
            due = read_time(cell, place)
        elif index not in deadlines and not _OTHER_DATES.fullmatch(key(header)):
            for part in key(cell).split(" - "):
                draft = draft or bool(_DRAFT.fullmatch(part.rstrip(" -")))
                if match := _EXTENSION.search(part):
                    extension = read_time(match[1].rstrip(" -"), place)
                elif _HAS_TIME.fullmatch(part):
                    raise InputError(
                        f"{place}: {quote(header)} 열의 날짜({quote(part, 80)})가 기한 연장인지 알 수 없다. "
                        "워크시트를 영어로 다시 내려받아 준다."
                    )
    return Times(submitted=read_time(cells[column], place), extended_to=extension or due, draft=draft)


def read_time(cell: str, place: str) -> datetime | None:
    """Read a date as Moodle writes it in English or Korean. One whose day and month could be swapped is refused."""
    text = key(cell)
    if text in ("", "-"):
        return None
    text = re.sub(r"\(?[월화수목금토일]요일\)?|\([월화수목금토일]\)", " ", text)
    text = re.sub(r"(\d{4})[년.]\s*(\d+)[월.]\s*(\d+)[일.]?", r"\1-\2-\3 ", text)
    text = re.sub(r"(\d+) (\d+)월 (\d{4})", r"\3-\2-\1 ", text)
    text = re.sub(r"(오전|오후)\s*([\d:]+)", r"\2 \1", text).replace("오전", "am").replace("오후", "pm")
    day_first = [False] if re.search(r"\d{4}[-/]\d", text) else [False, True]
    try:
        # Two different defaults show whether the text leaves out a part of the date or the time.
        defaults = (datetime(2000, 1, 1), datetime(2004, 3, 3, 3))
        readings: set[datetime] = {
            parse(text.upper(), default=default, dayfirst=first, tzinfos=_known_zone)
            for default in defaults
            for first in day_first
        }
    except (ValueError, OverflowError):
        readings = set()
    if len(readings) != 1:
        raise InputError(
            f"{place}: 날짜와 시각({quote(cell)})을 한 가지로 읽을 수 없다. "
            "2026-04-20 23:59 꼴로 적는다. 워크시트는 영어나 한국어로 내려받아 그대로 준다."
        )
    return readings.pop()


def _known_zone(name: str | None, offset: int | None) -> int | None:
    """Return a time's offset. An abbreviation such as CST names several zones, and dateutil would ignore it."""
    if name and offset is None:
        raise ValueError(name)
    return offset
