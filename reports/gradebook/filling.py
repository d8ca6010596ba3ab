"""Writing scores into one column of an export. No other cell changes, and a doubtful match fills nothing."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reports.gradebook.roster import Matching, matching_for
from reports.gradebook.sheet import Sheet, key, read_sheet
from reports.gradebook.worksheet import is_canvas, participants
from reports.grading.grade import FULL

_CANVAS_ROWS = re.compile("points possible|muted|manual posting.*")


@dataclass(frozen=True)
class Score:
    """Out of 100. None is a grade that is on hold, for the `reason`."""

    value: float | None
    reason: str = ""


@dataclass
class Filled:
    """`left` lists, by reason, whoever got no score."""

    sheet: Sheet
    column: str
    matched_on: str
    points: float
    count: int = 0
    left: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def fill(
    export: Path,
    column: str,
    submissions: Collection[str],
    score_of: Callable[[list[str]], Score],
    roster: Path | Mapping[str, list[str]] | None = None,
    points: float | None = None,
    replace: bool = False,
    tab: str | None = None,
) -> Filled:
    """`score_of` is given all the submissions of one student. `roster` is as for `matching_for`."""
    sheet, target = open_column(export, column, tab)
    matching = matching_for(submissions, sheet, target, roster)
    filled = Filled(sheet, sheet.header[target], matching.column, points or _points(sheet, target))
    claims: dict[str, list[str]] = defaultdict(list)
    for name in submissions:
        for student in matching.wanted.get(key(name), []):
            claims[student].append(name)
        if not matching.wanted.get(key(name)):
            filled.left[matching.unknown].append(name)
    for student, names in claims.items():
        label, score = f"{', '.join(names)} ({student})", score_of(names)
        if doubt := _doubt(student, matching):
            filled.left[doubt].append(label)
        elif score.value is None:
            filled.left["점수가 보류 중인 제출물"].append(f"{label} {score.reason}".strip())
        else:
            row, value = matching.rows[student][0], round(score.value * filled.points / FULL, 2)
            present = sheet.rows[row][target]
            if replace or key(present) in ("", "-") or _number(present) == value:
                sheet.put(row, target, value)
                filled.count += 1
            else:
                filled.left["이미 다른 점수가 적혀 있어 그대로 둔 제출물 (덮어쓰려면 --replace)"].append(label)
    if others := _without_submission(sheet, matching, claims.keys()):
        filled.left["맞는 제출물이 없는 학생"] = others
    return filled


def open_column(export: Path, column: str, tab: str | None = None) -> tuple[Sheet, int]:
    """Return the table and the column's place. The number that Canvas puts after its name may be left off."""
    named = re.compile(re.escape(key(column)) + r"( \(\d+\))?")
    sheet = read_sheet(export, lambda cell: bool(cell and named.fullmatch(cell)), quote(column), tab)
    found = sheet.columns(key(column).__eq__) or sheet.columns(lambda cell: bool(named.fullmatch(cell)))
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
        return FULL
    values = set(map(_number, cells))
    if len(values) > 1 or not (points := values.pop()):
        raise InputError(
            f"{sheet.path}: 이 열의 만점({quote(min(cells))})을 알 수 없다. 맞는 열이면 `--points` 옵션을 준다."
        )
    return points


def _number(cell: str) -> float | None:
    """With either decimal mark. Three digits after one could be thousands, so that is no number."""
    return float(key(cell).replace(",", ".")) if re.fullmatch(r"\d+([.,](\d{1,2}|\d{4,}))?", key(cell)) else None
