"""Writing scores or comments into one column of an export. No other cell changes; a doubtful match fills nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reports.gradebook.roster import Matching, matching_for
from reports.gradebook.sheet import Sheet, key, read_sheet
from reports.gradebook.worksheet import People, is_canvas, participants, rows_of
from reports.grading.grade import FULL

_CANVAS_ROWS = re.compile("points possible|muted|manual posting.*")
_NUMBER = re.compile(r"\d+([.,](\d{1,2}|\d{4,}))?|\d[.,]\d+e\+\d\d")
_COMMENT_HEADER = re.compile(r"feedback comments|피드백 ?(코멘트|댓글|덧글|의견)?")


@dataclass(frozen=True)
class Score:
    """Out of 100. None is a grade that is on hold, for the `reason`."""

    value: float | None
    reason: str = ""


@dataclass
class Filled:
    """`left` lists, by reason, whoever got no score. `above` are those whose score is more than the maximum."""

    sheet: Sheet
    column: str
    matched_on: str
    points: float
    count: int = 0
    left: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    above: list[str] = field(default_factory=list)


def fill(
    export: Path,
    column: str,
    submissions: Collection[str],
    score_of: Callable[[list[str], list[str]], Score],
    roster: Path | Mapping[str, list[str]] | None = None,
    points: float | None = None,
    replace: bool = False,
    tab: str | None = None,
    from_canvas: Collection[str] = (),
    people: Mapping[str, People] = {},
) -> Filled:
    """`score_of` is given one student's submissions and row. For `roster` and the last two, see `matching_for`."""
    sheet, target = open_column(export, column, tab)
    matching = matching_for(submissions, sheet, target, roster, from_canvas, people)
    filled = Filled(sheet, sheet.header[target], matching.column, points or _points(sheet, target))
    claims: dict[str, list[str]] = defaultdict(list)
    for name in submissions:
        for student in matching.wanted.get(key(name), []):
            claims[student].append(name)
        if not matching.wanted.get(key(name)):
            filled.left[matching.unknown].append(name)
    for student, names in claims.items():
        label = f"{', '.join(names)} ({student})"
        if doubt := _doubt(student, matching):
            filled.left[doubt].append(label)
        elif (score := score_of(names, sheet.rows[matching.rows[student][0]])).value is None:
            filled.left["점수가 보류 중인 제출물"].append(f"{label} {score.reason}".strip())
        else:
            row, value = matching.rows[student][0], round(score.value * filled.points / FULL, 2)
            present = sheet.rows[row][target]
            if replace or key(present) in ("", "-") or _number(present) == value:
                sheet.put(row, target, value)
                filled.count += 1
                filled.above += [f"{label} {value:g}점"] if value > filled.points else []
            else:
                filled.left["이미 다른 점수가 적혀 있어 그대로 둔 제출물 (덮어쓰려면 --replace)"].append(label)
    if others := _without_submission(sheet, matching, claims.keys()):
        filled.left["맞는 제출물이 없는 학생"] = others
    return filled


def open_column(export: Path, column: str, tab: str | None = None) -> tuple[Sheet, int]:
    """Return the table and the column's place. The number that Canvas puts after its name may be left off."""
    named = re.compile(re.escape(key(column)) + r"( \(\d+\))?")
    sheet = read_sheet(export, lambda cell: bool(cell and named.fullmatch(cell)), quote(column), tab)
    # A worksheet is read by the places of these two, since its headers may be in any language.
    if identifier := sheet.columns(("identifier", "식별자").__contains__)[:1]:
        sheet = sheet.led_by(*identifier, *sheet.columns(("full name", "이름", "성명").__contains__)[:1])
    found = sheet.columns(key(column).__eq__) or sheet.columns(named.fullmatch)
    if len(found) > 1:
        names = ", ".join(quote(sheet.header[index]) for index in found)
        raise InputError(f"{export}: 이름이 맞는 열이 여럿이다: {names}. `--column` 옵션에 하나를 그대로 적는다.")
    return sheet, found[0]


def _doubt(student: str, matching: Matching) -> str:
    if student in matching.rows:
        return "성적표에 같은 학생이 여러 줄 있는 제출물" if len(matching.rows[student]) > 1 else ""
    if any(known.lstrip("0") == student.lstrip("0") for known in matching.rows):
        return "성적표의 값과 앞자리 0만 다른 제출물 (엑셀이 0을 지웠는지 확인한다)"
    return "성적표에 학생이 없는 제출물"


def _without_submission(sheet: Sheet, matching: Matching, claimed: Collection[str]) -> list[str]:
    ids = {number: student for student, numbers in matching.rows.items() for number in numbers}
    labels = []
    for number, row in enumerate(sheet.rows):
        is_student = not (is_canvas(sheet) and any(map(_CANVAS_ROWS.fullmatch, map(key, row))))
        if is_student and ids.get(number) not in claimed:
            labels.append(f"{row[0].strip()} ({ids[number]})" if number in ids else row[0].strip())
    return labels


def _points(sheet: Sheet, target: int) -> float:
    """What the column is out of: Canvas has a row for it, and a Moodle worksheet a column, in any language the next."""
    cells = {row[target] for row in sheet.rows if "points possible" in map(key, row)}
    if maximum := sheet.columns(("maximum grade", "최대 성적").__contains__):
        cells = {row[maximum[0]] for row in sheet.rows}
    elif participants(sheet) and target + 1 < len(sheet.header):
        cells = {row[target + 1] for row in sheet.rows}
    if not cells:
        raise InputError(f"{sheet.path}: 이 열의 만점이 적혀 있지 않다. `--points 100`처럼 만점을 준다.")
    values = set(map(_number, cells))
    if len(values) > 1 or not (points := values.pop()):
        raise InputError(
            f"{sheet.path}: 이 열의 만점({quote(min(cells))})을 알 수 없다. 맞는 열이면 `--points` 옵션을 준다."
        )
    return points


def _number(cell: str) -> float | None:
    """With either decimal mark. Three digits after one could be thousands, so that is no number."""
    return float(key(cell).replace(",", ".")) if _NUMBER.fullmatch(key(cell)) else None


def with_comments(
    path: Path,
    comments: Mapping[str, str],
    column: str | None = None,
    replace: bool = False,
    people: Mapping[str, People] = {},
) -> tuple[Sheet, dict[str, list[str]]]:
    """Return Moodle's worksheet with each submission's comment, and by reason those whose comment is not in it."""
    if column:
        sheet, target = open_column(path, column)
    else:
        sheet = read_sheet(
            path, _COMMENT_HEADER.fullmatch, "`Feedback comments`(이름이 다르면 `--column` 옵션으로 준다)"
        )
        target = sheet.columns(_COMMENT_HEADER.fullmatch)[0]
    numbers = participants(sheet)
    if not numbers:
        raise InputError(f"{path}: Moodle의 채점 워크시트가 아니다. 첫 열이 `Participant 17` 같은 식별자여야 한다.")
    rows = {name: rows_of(name, sheet, numbers, people.get(name, ())) for name in comments}
    claims = Counter(row for own in rows.values() for row in own)
    unmatched, occupied = [], []
    for name, own in rows.items():
        if not own or any(claims[row] > 1 for row in own):
            unmatched.append(name)
        elif not replace and any(key(sheet.rows[row][target]) not in ("", key(comments[name])) for row in own):
            occupied.append(name)
        else:
            for row in own:
                sheet.put(row, target, comments[name])
    left = {
        "워크시트에서 학생을 하나로 정하지 못한 제출물": unmatched,
        "이미 다른 의견이 적혀 있어 그대로 둔 제출물 (덮어쓰려면 --replace)": occupied,
    }
    return sheet, {reason: names for reason, names in left.items() if names}


def outsiders_in(sheet: Sheet, submissions: Mapping[str, People]) -> set[str]:
    """Return the submissions whose number, in Moodle's worksheet, is that of somebody who has no part in them."""
    numbers = participants(sheet)
    bearers = {number: row for row, number in enumerate(numbers)}
    own = {name: bearers.get(name.rpartition("_")[2]) for name in submissions}
    return {
        name
        for name, row in own.items()
        if row is not None and row not in rows_of(name, sheet, numbers, submissions[name])
    }
