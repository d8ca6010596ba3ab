"""Making decisions in a class: by hand, from overrides files, or from a table of times.

Each is tied to the hand-in that the TA had before them. A file replaces what it said itself, and nothing else.
`_state/files.json` notes which file said each decision. It is not merged, so another TA's file of the same name is
another file.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from auditor.intake.snapshot import normal
from auditor.results.class_folder import ClassFolder
from auditor.results.decisions import FROM_A_RECORD, Entry, Event, Made, default_author
from auditor.results.hand_ins import Slot
from auditor.results.output import content_of, write_durably
from auditor.results.state import STATE, path_from
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reports.gradebook.class_list import SUBMISSION_HEADERS
from reports.gradebook.sheet import key, read_sheet
from reports.gradebook.worksheet import read_time
from reports.grading.grade import awaits_review
from reports.grading.lateness import in_course_zone
from reports.layout.prose import to_plain
from reports.record.model import Decision, Override
from reports.record.overrides import Overrides, load_overrides, said_about, says_only, subjects_of, target_of
from reports.student.decisions import account

EARLIER, LATER = "earlier", "later"
CHOSEN = "조교가 받은 제출물들을 견주어 보고 골랐다"
OverridesFiles = Mapping[Path, Overrides]  # those on a command line, in their order
_SOURCES = TypeAdapter(dict[str, str])
_TIME_HEADERS = ("submitted", "submitted_at", "submitted at", "제출 시각", "제출시각", "제출 일시")
_WHO_HEADERS = (*SUBMISSION_HEADERS, "학번", "student id", "user_id", "id")  # best first
_SEEN = "조교가 제출 기록을 확인했다"
Slots = Collection[tuple[str, str]]  # submissions, each with an assignment


def made_now(folder: ClassFolder, override: Override, is_arriving: bool = False) -> Made:
    """Return a decision about the hand-in that counts now.

    Where there is none, it will belong to the first that comes. So does a time or a program that is given together
    with a submission that `is_arriving`.
    """
    name = normal(override.submission)
    if override.hand_in:
        among = tuple(one.id for one in folder.slots(name).get(override.assignment or "", Slot()).hand_ins)
        if override.hand_in not in among:
            raise InputError(f"{name} {override.assignment}: 그런 번호의 제출물이 없다: {quote(override.hand_in)}")
        return Made(override=override, among=among)
    record = folder.readable_record(name) if name in folder.state.members else None
    if record is None or (is_arriving and says_only(override, "submitted", "due", "entry", "call")):
        return Made(override=override)
    id = target_of(record, override)
    if id and not folder.lone and not (id in (standings := folder.standings(name)) and standings[id].counts):
        return Made(override=override)
    return Made.on(record, override)


def keep(folder: ClassFolder, entries: Sequence[Entry], author: str) -> Event:
    """Make decisions again, about the hand-ins that count now. Those that conflict with them are undone."""
    rivals = [other for pair in folder.decisions.conflicts() if any(e in pair for e in entries) for other in pair]
    if any(first in entries and second in entries for first, second in folder.decisions.conflicts()):
        raise InputError("서로 다른 두 결정을 함께 남길 수는 없다. 하나를 고른다.")
    made = []
    for entry in entries:
        again = made_now(folder, entry.override.model_copy(update={"fingerprint": None}))
        covers = {*again.covers}
        if covers:  # a decision at the desk covers its card's wrong result too
            record = folder.record(entry.submission)
            results = (f for f in record.findings if f.scope == "result" and f.id in entry.made.covers)
            covers |= {id for finding in results for id in (finding.id, *finding.observed)}
        made.append(again.model_copy(update={"covers": tuple(sorted(covers)) or entry.made.covers}))  # it may be gone
    return folder.decisions.add(made, author, folder.decisions.with_twins([*entries, *rivals]))


def lapsed(folder: ClassFolder, names: Iterable[str]) -> list[Entry]:
    """Return the decisions about earlier hand-ins that hold a mark, and the points of manual items that lapsed."""
    found = []
    for name in sorted({*names} & {*folder.names()}):
        audit = folder.audit(name)
        for entry, decision in zip(folder.decisions.in_force(name), audit.decisions, strict=True):
            if awaits_review(audit, decision) or (decision.lapsed and decision.override.item):
                found.append(entry)
    return found


def choices(folder: ClassFolder, words: Collection[str], names: Iterable[str]) -> list[Made]:
    """Return the choices of hand-ins. A word is an id, or `earlier` or `later` for all that are in doubt."""
    found, known = [], set()
    for name in names:
        for id, standing in folder.standings(name).items():
            readable = [one for one in folder.slots(name)[id].hand_ins if not one.failure]
            chosen = [one for one in readable if one.id in words]
            known |= {one.id for one in chosen}
            if not chosen and standing.rival:
                sides = {EARLIER: standing.counts, LATER: standing.rival}
                chosen = [one for word, one in sides.items() if word in words and one and one in readable]
            if len(chosen) > 1:
                raise InputError(f"{name} {id}: 제출물은 하나만 고를 수 있다.")
            found += [choice(folder, name, id, one.id) for one in chosen]
    if unknown := [word for word in words if word not in (*known, EARLIER, LATER)]:
        raise InputError(
            f"고를 수 있는 제출물의 번호가 아니다: {', '.join(unknown)}. --hand-ins 옵션이 번호를 보여 준다."
        )
    if not found:
        raise InputError("고를 제출물이 없다.")
    return found


def choice(folder: ClassFolder, name: str, assignment: str, id: str) -> Made:
    """Return the decision that one hand-in counts."""
    return made_now(folder, Override(submission=name, assignment=assignment, hand_in=id, reason=CHOSEN))


def read_overrides(paths: Sequence[Path]) -> OverridesFiles:
    return {path: load_overrides(path) for path in paths}


def feed(folder: ClassFolder, given: OverridesFiles, is_arriving: bool = False) -> list[str]:
    """Bring the store in line with the files, and return what the TA must be told. `is_arriving` is for `made_now`."""
    if not given:
        return []
    with folder.locked():
        history, sources = folder.decisions.entries(folder.only), {}
        with suppress(ValidationError):  # where the note is lost, no file takes a decision away
            sources = _SOURCES.validate_json(content_of(folder.root / STATE / "files.json"))
        wanted = {
            override: path_from(folder.root, path)
            for path, file in given.items()
            for override in _last_words(file.of(folder.only) if folder.only else file.overrides)
        }
        latest = {entry.override: entry for entry in history}
        live = [entry for entry in history if not entry.undone_by]
        said = {entry.override for entry in live}
        undone_by_hand = {o for o, entry in latest.items() if entry.undone_by and not entry.undone_by.file}
        refused = [latest[o] for o in wanted if o not in said and o in undone_by_hand]
        added = [o for o in wanted if o not in said and o not in undone_by_hand]
        removed = [e for e in live if e.override not in wanted and _was_said_by(folder, e, sources.get(e.id), given)]
        notices = [f"되돌린 결정이어서 조정 파일에 있어도 적용하지 않는다: {describe(entry)}" for entry in refused]
        if added or removed:
            made = [latest[o].made if o in latest else made_now(folder, o, is_arriving) for o in added]
            lost = [f"조정 파일에 없어서 뺀 결정: {describe(entry)}" for entry in removed if entry.holds]
            names = ", ".join(normal(path.name) for path in given)
            event = folder.decisions.add(made, default_author(), removed, names)
            notices += [*lost, f"뺀 결정을 되살리려면: auditor decisions 폴더 --restore {event.id}"] if lost else []
        from_files = (entry for entry in folder.decisions.entries(folder.only) if entry.event.file)
        now = sources | {entry.id: wanted[entry.override] for entry in from_files if entry.override in wanted}
        now |= dict.fromkeys((entry.id for entry in removed), "")  # once restored by hand, it is no file's
        if now != sources:
            write_durably(folder.root / STATE / "files.json", _SOURCES.dump_json(now))
    return notices


def describe(entry: Entry) -> str:
    """Return one line that says what a decision is about and what it says."""
    override = entry.override
    target = override.finding or override.assignment
    about = f"{quote(entry.submission)} {target}" if target else quote(entry.submission)
    return to_plain(f"[{entry.id}] {about}: {account(Decision(override=override, fingerprint=''))}")


def _last_words(overrides: Sequence[Override]) -> list[Override]:
    """Return a file's decisions, without those on which it has a later word."""
    kept, settled = [], set[tuple[str | None, ...]]()
    for override in reversed(overrides):
        matters = {(override.submission, *matter) for matter in subjects_of(override)}
        if not matters or matters - settled or override.adjust is not None or override.bonus is not None:
            kept.append(override)
        settled |= matters
    return kept[::-1]


def _was_said_by(folder: ClassFolder, entry: Entry, source: str | None, given: OverridesFiles) -> bool:
    """Say whether a decision came from one of these files. Earlier releases noted only names, or nothing."""
    if source is not None or entry.event.format > 1:
        return source in {path_from(folder.root, path) for path in given}
    if entry.event.file == FROM_A_RECORD:
        target = entry.override.finding, entry.override.assignment
        said = (override for file in given.values() for override in file.of(entry.submission))
        return any((override.finding, override.assignment) == target for override in said)
    return set(entry.event.file.split(", ")) <= {normal(path.name) for path in given}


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
    for index, row in enumerate(sheet.rows):
        place = sheet.place(index)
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

    They are the TA's word, and are saved as one action. Only hand-ins that have a deadline need a time.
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
        said = made_now(folder, Override(submission=name, assignment=id, submitted=time.isoformat(), reason=_SEEN))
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
