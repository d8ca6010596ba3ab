"""Writing scores into one column of an export. No other cell changes, and a doubtful match fills nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reports.gradebook.roster import Matching, by_download_names, by_roster, is_canvas, participants
from reports.gradebook.sheet import Sheet, key, read_sheet
from reports.rubric import FULL

_CANVAS_ROWS = re.compile("points possible|muted|manual posting.*")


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
    scores: Mapping[str, float | None],
    roster: Path | None = None,
    points: float | None = None,
    replace: bool = False,
) -> Filled:
    """`scores` are out of 100, by submission name; None is a grade that is on hold."""
    sheet, target = _open(export, column)
    matching = by_roster(roster, sheet, target) if roster else by_download_names(scores.keys(), sheet)
    filled = Filled(sheet, sheet.header[target], matching.column, points or _points(sheet, target))
    claims = [(name, student) for name in scores for student in matching.wanted.get(key(name), [""])]
    claimed = Counter(student for _, student in claims)
    for name, student in claims:
        score = scores[name]
        problem = _doubt(student, matching, claimed[student]) or ("점수가 보류 중인 제출물" if score is None else "")
        if score is not None and not problem:
            row, value = sheet.rows[matching.rows[student][0]], round(score * filled.points / FULL, 2)
            if replace or key(row[target]) in ("", "-") or _number(row[target]) == value:
                row[target] = f"{value:.2f}"
                filled.count += 1
                continue
            problem = "이미 다른 점수가 적혀 있어 그대로 둔 제출물 (덮어쓰려면 --replace)"
        filled.left[problem].append(f"{name} ({student})" if student else name)
    taken = {number for student in claimed for number in matching.rows.get(student, ())}
    ids = {number: student for student, numbers in matching.rows.items() for number in numbers}
    for number, row in enumerate(sheet.rows):
        if number not in taken and not (is_canvas(sheet) and any(map(_CANVAS_ROWS.fullmatch, map(key, row)))):
            filled.left["맞는 제출물이 없는 학생"].append(row[0].strip() + f" ({ids.get(number)})" * (number in ids))
    return filled


def _open(export: Path, column: str) -> tuple[Sheet, int]:
    """Canvas puts an assignment's number after its name, which the TA need not type."""
    named = re.compile(re.escape(key(column)) + r"( \(\d+\))?")
    sheet = read_sheet(export, lambda cell: bool(cell and named.fullmatch(cell)), quote(column))
    found = sheet.columns(key(column).__eq__) or sheet.columns(lambda cell: bool(named.fullmatch(cell)))
    if len(found) > 1:
        names = ", ".join(quote(sheet.header[index]) for index in found)
        raise InputError(f"{export}: 이름이 맞는 열이 여럿이다: {names}. `--column` 옵션에 하나를 그대로 적는다.")
    return sheet, found[0]


def _doubt(student: str, matching: Matching, claims: int) -> str:
    if not student:
        return "어느 학생의 것인지 명단에 없는 제출물"
    if student not in matching.rows:
        zeros = any(known.lstrip("0") == student.lstrip("0") for known in matching.rows)
        return (
            "성적표의 값과 앞자리 0만 다른 제출물 (엑셀이 0을 지웠는지 확인한다)"
            if zeros
            else "성적표에 학생이 없는 제출물"
        )
    if len(matching.rows[student]) > 1:
        return "성적표에 같은 학생이 여러 줄 있는 제출물"
    return "한 학생에게 둘 이상 이어진 제출물" if claims > 1 else ""


def _points(sheet: Sheet, target: int) -> float:
    """What the column is out of: Canvas has a row for it, and a Moodle worksheet the next column."""
    cells = {row[target] for row in sheet.rows if "points possible" in map(key, row)}
    if participants(sheet) and target + 1 < len(sheet.header):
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
