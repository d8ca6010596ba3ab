"""Which rows of an export belong to which submission."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reports.gradebook.class_list import SUBMISSION_HEADERS, UNNUMBERED
from reports.gradebook.sheet import Sheet, key, read_sheet
from reports.gradebook.worksheet import People, is_canvas, participants, rows_of

_ID = ("id", "student id", "학번")


class _NoIds(InputError):
    """The export has none of the roster's ids."""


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
    submissions: Collection[str],
    export: Sheet,
    scores: int,
    roster: Path | Mapping[str, list[str]] | None,
    from_canvas: Collection[str] = (),
    people: Mapping[str, People] = {},
) -> Matching:
    """Match by a roster file alone, or else by the class's saved roster and then by the platform's own names.

    `from_canvas` are the submissions that Canvas named. Any other may end in a number by chance, as `team_12` does.
    `people` are whom Moodle's worksheet named for each submission when it came.
    """
    if isinstance(roster, Path):
        return _by_ids(_read_roster(roster, export), export, scores, str(roster))
    by_names = _by_download_names(submissions, export, from_canvas, people)
    if roster:
        wanted = {key(name): [key(student) for student in students] for name, students in roster.items()}
        try:
            return _completed(_by_ids(wanted, export, scores, "분반에 저장된 명단"), by_names, export)
        except _NoIds:  # a worksheet need not show student numbers
            if not (by_names and any(by_names.wanted.values())):
                raise
    if by_names:
        return by_names
    if export.columns(("identifier", "식별자").__contains__):
        raise InputError(
            f"{export.path}: Moodle의 채점 워크시트라면 모든 행이 `Participant 17` 같은 식별자로 시작해야 한다. "
            "합계처럼 참여자가 아닌 행은 지우거나, `--roster` 옵션으로 명단을 준다."
        )
    raise InputError("제출물의 이름만으로는 어느 학생인지 알 수 없다. `--roster` 옵션으로 명단을 준다.")


def _completed(by_roster: Matching, by_names: Matching | None, export: Sheet) -> Matching:
    """Add the submissions that the roster does not know. One row keeps one id, so that two claims on it are seen."""
    wanted, rows = dict(by_roster.wanted), dict(by_roster.rows)
    if is_canvas(export):
        numbered = {row for own in rows.values() for row in own}
        users = (key(row[export.columns("id".__eq__)[0]]) for row in export.rows)
        rows |= {f"{UNNUMBERED}{user}": [row] for row, user in enumerate(users) if user and row not in numbered}
    ids = {row: student for student, own in rows.items() for row in own}
    for name, students in by_names.wanted.items() if by_names else ():
        if by_names and not wanted.get(name):
            found = [row for student in students for row in by_names.rows.get(student, [])]
            wanted[name] = [ids.setdefault(row, export.rows[row][0].strip()) for row in found]
            rows |= {ids[row]: [row] for row in found if ids[row] not in rows}
    return Matching(wanted, rows, by_roster.column)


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
        raise _NoIds(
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


def _by_download_names(
    names: Collection[str], export: Sheet, from_canvas: Collection[str], people: Mapping[str, People]
) -> Matching | None:
    """A download from Canvas or Moodle names each submission `<name>_<id>`."""
    numbered = {name: match[1] for name in names if (match := re.search(r"_(\d+)$", name))}
    if numbered and is_canvas(export):
        column = export.columns("id".__eq__)[0]
        rows = _index([key(row[column]) for row in export.rows])
        wanted = {
            key(name): [user]
            for name, user in numbered.items()
            if not name.startswith("anon_")
            and (name in from_canvas or any(_bears(name, export.rows[row]) for row in rows.get(user, [])))
        }
        return Matching(wanted, rows, export.header[column])
    if numbers := participants(export):
        found = {name: rows_of(name, export, numbers, people.get(name, ())) for name in names}
        wanted = {key(name): [numbers[row] for row in own] for name, own in found.items()}
        unknown = "번호와 이름이 함께 맞는 참여자도, 이름이 같은 모둠도 없는 제출물 (--roster 옵션으로 정할 수 있다)"
        if numbered or any(wanted.values()):
            return Matching(wanted, _index(numbers), export.header[0], unknown)
    return None


def _bears(submission: str, row: list[str]) -> bool:
    """Tell whether `<name>_<id>` has this row's name in it. Canvas keeps only a name's letters and digits."""
    name = submission.rpartition("_")[0]
    return bool(name) and any(name.casefold() == "".join(filter(str.isalnum, key(cell))) for cell in row)


def _index(cells: list[str]) -> dict[str, list[int]]:
    index = defaultdict(list)
    for number, cell in enumerate(cells):
        if cell:
            index[cell].append(number)
    return dict(index)
