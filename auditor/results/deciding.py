"""Making decisions in a class, by hand or from overrides files. Each is tied to the hand-in that the TA saw.

A file replaces what it said itself, and nothing else. `_state/files.json` notes which file said each decision. It is
not merged, so another TA's file of the same name is another file.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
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
from reports.grading.grade import awaits_review
from reports.layout.prose import to_plain
from reports.record.model import Decision, Override
from reports.record.overrides import Overrides, load_overrides, says_only, subjects_of, target_of
from reports.student.decisions import account

EARLIER, LATER = "earlier", "later"
CHOSEN = "조교가 받은 제출물들을 견주어 보고 골랐다"
OverridesFiles = Mapping[Path, Overrides]  # those on a command line, in their order
_SOURCES = TypeAdapter(dict[str, str])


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
        history, sources = folder.decisions.entries(folder.only), _sources(folder)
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


def _sources(folder: ClassFolder) -> dict[str, str]:
    """Return the file of each decision, by its id. Where the note is lost, no file takes a decision away."""
    try:
        return _SOURCES.validate_json(content_of(folder.root / STATE / "files.json"))
    except ValidationError:
        return {}
