"""The comment column of Moodle's grading worksheet."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from reference_impls.common.errors import InputError
from reports.gradebook.filling import open_column
from reports.gradebook.sheet import Sheet, key, read_sheet
from reports.gradebook.worksheet import participants, rows_of

_HEADER = re.compile(r"feedback comments|피드백 ?(코멘트|댓글|덧글|의견)?")


def with_comments(
    path: Path, comments: Mapping[str, str], column: str | None = None, replace: bool = False
) -> tuple[Sheet, dict[str, list[str]]]:
    """Return the worksheet with each submission's comment, and by reason the submissions whose comment is not in it."""
    if column:
        sheet, target = open_column(path, column)
    else:
        sheet = read_sheet(path, _is_header, "`Feedback comments`(이름이 다르면 `--column` 옵션으로 준다)")
        target = sheet.columns(_is_header)[0]
    numbers = participants(sheet)
    if not numbers:
        raise InputError(f"{path}: Moodle의 채점 워크시트가 아니다. 첫 열이 `Participant 17` 같은 식별자여야 한다.")
    rows = {name: rows_of(name, sheet, numbers) for name in comments}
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


def _is_header(cell: str) -> bool:
    return bool(_HEADER.fullmatch(cell))
