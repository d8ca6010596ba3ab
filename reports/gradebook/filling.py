"""Writing scores or comments into one column of an export. No other cell changes; a doubtful match fills nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reports.gradebook.class_list import SUBMISSION_HEADERS, UNNUMBERED
from reports.gradebook.sheet import Sheet, key, read_sheet
from reports.gradebook.worksheet import IDENTIFIER, People, in_moodle_order, is_canvas, participants, rows_of
from reports.grading.grade import FULL

_CANVAS_ROWS = re.compile("points possible|muted|manual posting.*")
_NUMBER = re.compile(r"\d+([.,](\d{1,2}|\d{4,}))?|\d[.,]\d+e\+\d\d")
_COMMENT_HEADER = re.compile(r"feedback comments|피드백 ?(코멘트|댓글|덧글|의견)?")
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


_NOBODY = Matching({}, {}, "")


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
    sheet = in_moodle_order(read_sheet(export, lambda cell: bool(cell and named.fullmatch(cell)), quote(column), tab))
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
        header = "`Feedback comments`(이름이 다르면 `--column` 옵션으로 준다)"
        sheet = in_moodle_order(read_sheet(path, _COMMENT_HEADER.fullmatch, header))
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
    own = {name: bearers[number] for name in submissions if (number := name.rpartition("_")[2]) in bearers}
    return {name for name, row in own.items() if row not in rows_of(name, sheet, numbers, submissions[name])}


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
            if not any(by_names.wanted.values()):
                raise
    if by_names is not _NOBODY:
        return by_names
    if export.columns(IDENTIFIER.fullmatch):
        raise InputError(
            f"{export.path}: Moodle의 채점 워크시트라면 모든 행이 `Participant 17` 같은 식별자로 시작해야 한다. "
            "합계처럼 참여자가 아닌 행은 지우거나, `--roster` 옵션으로 명단을 준다."
        )
    raise InputError("제출물의 이름만으로는 어느 학생인지 알 수 없다. `--roster` 옵션으로 명단을 준다.")


def _completed(by_roster: Matching, by_names: Matching, export: Sheet) -> Matching:
    """Add the submissions that the roster does not know. One row keeps one id, so that two claims on it are seen."""
    wanted, rows = dict(by_roster.wanted), dict(by_roster.rows)
    if is_canvas(export):
        numbered = {row for own in rows.values() for row in own}
        users = (key(row[export.columns("id".__eq__)[0]]) for row in export.rows)
        rows |= {f"{UNNUMBERED}{user}": [row] for row, user in enumerate(users) if user and row not in numbered}
    ids = {row: student for student, own in rows.items() for row in own}
    for name, students in by_names.wanted.items():
        if not wanted.get(name):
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
    unpadded = {column: {cell.lstrip("0") for cell in index} for column, index in indexes.items()}
    hits = {column: (len(bare & unpadded[column]), len(known & index.keys())) for column, index in indexes.items()}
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
) -> Matching:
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
    return _NOBODY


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
