"""Making decisions in a class: each is tied to the hand-in that the TA had before them."""

from collections.abc import Collection, Iterable, Sequence

from auditor.intake.snapshot import normal
from auditor.results.class_folder import ClassFolder
from auditor.results.decisions import Entry, Event, Made
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reports.grading.grade import awaits_review
from reports.record.model import Override
from reports.record.overrides import says_only, target_of

EARLIER, LATER = "earlier", "later"
CHOSEN = "조교가 받은 제출물들을 견주어 보고 골랐다"


def made_now(folder: ClassFolder, override: Override, is_arriving: bool = False) -> Made:
    """Return a decision about the hand-in that counts now.

    Where there is none, it will belong to the first that comes. So does a time or a program that is given together
    with a submission that `is_arriving`.
    """
    name = normal(override.submission)
    member = folder.state.members.get(name)
    if override.hand_in:
        slot = member.slots.get(override.assignment or "") if member else None
        among = tuple(one.id for one in slot.hand_ins) if slot else ()
        if override.hand_in not in among:
            raise InputError(f"{name} {override.assignment}: 그런 번호의 제출물이 없다: {quote(override.hand_in)}")
        return Made(override=override, among=among)
    record = folder.readable_record(name) if member else None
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
            readable = [one for one in folder.state.members[name].slots[id].hand_ins if not one.failure]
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
