"""Which rows of an export belong to which submission."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reports.gradebook.class_list import SUBMISSION_HEADERS
from reports.gradebook.sheet import Sheet, key, read_sheet
from reports.gradebook.worksheet import is_canvas, participants, rows_of

_ID = ("id", "student id", "학번")


@dataclass(frozen=True)
class Matching:
    """`wanted` holds each submission's student ids, several for a team; `rows` the export's rows by id.

    `unknown` is what to say of a submission that has no student.
    """

    wanted: Mapping[str, list[str]]
    rows: Mapping[str, list[int]]
    column: str
    unknown: str = "어느 학생의 것인지 명단에 없는 제출물"


def matching_for(
    submissions: Collection[str], export: Sheet, scores: int, roster: Path | Mapping[str, list[str]] | None
) -> Matching:
    """Match by a roster file, else by the names of the platform's own download, else by the class's saved roster."""
    if isinstance(roster, Path):
        return _by_ids(_read_roster(roster, export), export, scores, str(roster))
    by_names = _by_download_names(submissions, export)
    if by_names and any(student in by_names.rows for own in by_names.wanted.values() for student in own):
        return by_names
    if roster:
        wanted = {key(name): [key(student) for student in students] for name, students in roster.items()}
        return _by_ids(wanted, export, scores, "분반에 저장된 명단")
    if by_names:
        return by_names
    raise InputError("제출물의 이름만으로는 어느 학생인지 알 수 없다. `--roster` 옵션으로 명단을 준다.")


def _read_roster(path: Path, export: Sheet) -> dict[str, list[str]]:
    roster = read_sheet(path, SUBMISSION_HEADERS.__contains__, "`submission` 또는 `제출물`")
    names = roster.columns(SUBMISSION_HEADERS.__contains__)[0]
    shared = {key(name) for name in export.header} - {"", *SUBMISSION_HEADERS}
    ids = roster.columns(_ID.__contains__) or roster.columns(shared.__contains__)
    if len(ids) != 1:
        raise InputError(
            f"{path}: 학생을 가리키는 열이 꼭 하나 있어야 한다. 그 열의 이름을 `id` 또는 `학번`으로 적는다."
        )
    wanted: dict[str, list[str]] = defaultdict(list)
    for name, student in dict.fromkeys((key(row[names]), key(row[ids[0]])) for row in roster.rows):
        if name and student:
            wanted[name].append(student)
    if not wanted:
        raise InputError(f"{path}: 제출물과 학생이 모두 적힌 행이 없다.")
    return wanted


def _by_ids(wanted: Mapping[str, list[str]], export: Sheet, scores: int, roster: str) -> Matching:
    """The export's column of ids is the one that holds most of the roster's."""
    known = {student for students in wanted.values() for student in students}
    indexes = {column: _index([key(row[column]) for row in export.rows]) for column in range(len(export.header))}
    del indexes[scores]
    # Ids that lost their zeros still show which column is meant, so that the message can name the cause.
    bare = {student.lstrip("0") for student in known}
    hits = {
        c: (len(bare & {cell.lstrip("0") for cell in index}), len(known & index.keys())) for c, index in indexes.items()
    }
    best = [column for column, count in hits.items() if count == max(hits.values())]
    if not hits[best[0]][0]:
        raise InputError(
            f"{roster}: 명단의 값(예: {quote(min(known))})과 같은 칸이 {export.path} 파일에 하나도 없다. "
            "엑셀이 숫자 꼴을 바꾸지 않았는지 확인한다."
        )
    if any(indexes[column].get(student) != indexes[best[0]].get(student) for column in best for student in known):
        columns = ", ".join(quote(export.header[column]) for column in best)
        raise InputError(
            f"{export.path}: 명단의 값이 여러 열({columns})에서 서로 다른 학생과 맞는다. "
            "명단에 이메일처럼 겹치지 않는 값을 쓴다."
        )
    return Matching(wanted, indexes[best[0]], export.header[best[0]].strip())


def _by_download_names(names: Collection[str], export: Sheet) -> Matching | None:
    """A download from Canvas or Moodle names each submission `<name>_<id>`."""
    numbered = {name: match[1] for name in names if (match := re.search(r"_(\d+)$", name))}
    if numbered and is_canvas(export):
        column = export.columns("id".__eq__)[0]
        wanted = {key(name): [user] for name, user in numbered.items() if not name.startswith("anon_")}
        return Matching(wanted, _index([key(row[column]) for row in export.rows]), export.header[column])
    if numbers := participants(export):
        wanted = {key(name): [numbers[row] for row in rows_of(name, export, numbers)] for name in names}
        unknown = "번호와 이름이 함께 맞는 참여자도, 이름이 같은 모둠도 없는 제출물 (--roster 옵션으로 정할 수 있다)"
        if numbered or any(wanted.values()):
            return Matching(wanted, _index(numbers), export.header[0], unknown)
    return None


def _index(cells: list[str]) -> dict[str, list[int]]:
    index = defaultdict(list)
    for number, cell in enumerate(cells):
        if cell:
            index[cell].append(number)
    return dict(index)
