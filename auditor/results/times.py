"""The times of many hand-ins at once. They are the TA's word, and are saved as one action."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from auditor.results.class_folder import ClassFolder
from auditor.results.deciding import made_now
from auditor.results.decisions import default_author
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reports.gradebook.class_list import SUBMISSION_HEADERS
from reports.gradebook.sheet import key, read_sheet
from reports.gradebook.worksheet import read_time
from reports.grading.lateness import in_course_zone
from reports.record.model import Override
from reports.record.overrides import said_about

_TIME_HEADERS = ("submitted", "submitted_at", "submitted at", "제출 시각", "제출시각", "제출 일시")
_WHO_HEADERS = (*SUBMISSION_HEADERS, "학번", "student id", "user_id", "id")  # best first
_REASON = "조교가 제출 기록을 확인했다"
Slots = Collection[tuple[str, str]]  # submissions, each with an assignment


@dataclass(frozen=True)
class StatedTime:
    """One row. `who` and `assignment` are as `key` gives them, and `place` is the file and line."""

    who: str
    assignment: str
    at: datetime
    place: str


def read_times(path: Path) -> list[StatedTime]:
    """Return the rows that have a time."""
    sheet = read_sheet(path, _TIME_HEADERS.__contains__, "`submitted` 또는 `제출 시각`")
    times = sheet.columns(_TIME_HEADERS.__contains__)
    names = next((columns for header in _WHO_HEADERS if (columns := sheet.columns(header.__eq__))), [])
    assignments = sheet.columns(("assignment", "과제").__contains__)
    if len(names) != 1 or len(times) > 1:
        raise InputError(f"{path}: `submission`(또는 `학번`) 열과 `submitted` 열이 하나씩 있어야 한다.")
    found = []
    for row, line in zip(sheet.rows, sheet.lines, strict=True):
        place = f"{path}:{line}"
        if any(map(str.strip, row[len(sheet.header) :])):
            raise InputError(f"{place}: 칸이 머리글보다 많다. 쉼표가 든 날짜는 따옴표로 감싼다.")
        if key(row[times[0]]) not in _TIME_HEADERS and (at := read_time(row[times[0]], place)):
            if not key(row[names[0]]):
                raise InputError(f"{place}: 시각만 있고 제출물이 적혀 있지 않다.")
            found.append(StatedTime(key(row[names[0]]), key(row[assignments[0]]) if assignments else "", at, place))
    if not found:
        raise InputError(f"{path}: 제출 시각이 적힌 행이 없다.")
    return found


def state_times(folder: ClassFolder, table: Sequence[StatedTime], others: datetime | None, among: Slots) -> list[str]:
    """Save a table's times, and give the time `others` to each hand-in that still has none. Return what to tell.

    Only hand-ins that have a deadline need a time.
    """
    terms = folder.state.assignments
    slots = [(name, id) for name, id in among if id in terms and terms[id].due and folder.readable_record(name)]
    times, strangers = _matched(folder, table, slots)
    if others:
        untimed = [slot for slot in slots if slot not in times and _needs_time(folder, *slot)]
        if len(ids := sorted({id for _, id in untimed})) > 1 and len({terms[id].due for id in ids}) > 1:
            raise InputError(
                f"기한이 다른 과제({', '.join(ids)})에 한 시각을 줄 수는 없다. "
                "cohort 명령에 --only 옵션과 함께 주거나 --times 표를 쓴다."
            )
        times |= dict.fromkeys(untimed, others)
    made, repeated = [], []
    for (name, id), time in times.items():
        time = in_course_zone(time, terms[id].due or "", terms[id].late)
        said = made_now(folder, Override(submission=name, assignment=id, submitted=time.isoformat(), reason=_REASON))
        earlier = [entry.made for entry in folder.decisions.in_force(name) if entry.override == said.override]
        if not earlier:
            made.append(said)
        elif earlier[-1].fingerprint != said.fingerprint:  # the table is from before this hand-in
            repeated.append(f"{name} {id}")
    lines = []
    if made:
        event = folder.decisions.add(made, default_author())
        folder.refresh_after([event])
        lines.append(f"제출 시각 {len(made)}건을 저장했다(결정 번호 {event.id}).")
    lists = {
        "제출물은 바뀌었는데 시각이 전과 같아서 쓰지 않은 제출 시각": repeated,
        "제출 시각 표에만 있거나 기한이 없는 제출물": strangers,
    }
    return lines + [f"{label}: {', '.join(names)}" for label, names in lists.items() if names]


def _matched(
    folder: ClassFolder, table: Sequence[StatedTime], slots: Slots
) -> tuple[dict[tuple[str, str], datetime], list[str]]:
    """Return the time of each slot that the table names, and the names that fit none."""
    labels = _labels(folder, slots) if table else {}
    times: dict[tuple[str, str], datetime] = {}
    strangers = []
    for row in table:
        fits = [slot for slot in slots if row.assignment in ("", key(slot[1]))]
        # A submission's own name comes before a number that may be another's.
        own = [slot for slot in fits if key(slot[0]) == row.who] or [slot for slot in fits if row.who in labels[slot]]
        if not own:
            strangers.append(row.who)
        elif len({id for _, id in own}) > 1:
            raise InputError(f"{row.place}: {quote(row.who)}의 과제가 여럿이다. `assignment` 열에 과제를 적는다.")
        elif len(own) > 1:
            raise InputError(f"{row.place}: {quote(row.who)}에 맞는 제출물이 여럿이다. 제출물의 이름을 적는다.")
        elif times.setdefault(own[0], row.at) != row.at:
            raise InputError(f"{row.place}: 같은 제출물({quote(own[0][0])})의 시각이 앞의 행과 다르다.")
    return times, strangers


def _labels(folder: ClassFolder, slots: Slots) -> Mapping[tuple[str, str], set[str]]:
    """Return what else a table may call each: its students' numbers, and Canvas's number of its user."""
    term = folder.term({})
    numbers = {id: term.ids_by_submission(id) for id in {id for _, id in slots}}
    labels = {}
    for name, id in slots:
        platform, _, user = (folder.state.members[name].origin or "").partition(":")
        labels[name, id] = {*map(key, numbers[id].get(name, ())), *([user] if platform == "canvas" else [])}
    return labels


def _needs_time(folder: ClassFolder, name: str, id: str) -> bool:
    """Say whether nothing tells a hand-in's time, or only commits that leave its mark held."""
    audit = folder.audit(name)
    result = audit.result(id)
    known = result.hand_in if result else None
    if result is None or known is None or not known.strict or any(said.submitted for said in said_about(audit, id)):
        return False
    return not (known.at or known.late is False or (known.committed and not result.has_late_penalty))
