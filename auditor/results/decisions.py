"""The TA's decisions and their history, kept apart from all that is computed.

The store is a folder of events, one file each, which are never changed or deleted. An event is one action of one TA,
however many submissions it covers: it adds decisions, takes earlier ones back, or both. Two stores therefore merge by
copying files, whether we do it, or git, or a shared drive.

A decision replaces the earlier ones on its matter that its author had seen. Two that differ, of which neither author
had seen the other, are a conflict.
"""

import getpass
import os
import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import combinations
from pathlib import Path
from typing import Literal, Self

from pydantic import AwareDatetime, Field, ValidationError

from auditor.cache.storage import digest
from auditor.intake.snapshot import normal
from auditor.results.output import write_durably
from reference_impls.common.errors import InputError, os_errors_as
from reports.record.complaints import complaint
from reports.record.model import Audit, Model, Override
from reports.record.overrides import covered_by, subjects_of, submission_of, target_of

FROM_A_RECORD = "audit.json"


class Made(Model):
    """A decision, with what the TA had before them, if that is known: the submission, and the ids on the card."""

    override: Override
    fingerprint: str | None = None
    covers: tuple[str, ...] = ()
    among: tuple[str, ...] = ()  # for a choice of hand-in, the ids of all that there were

    @classmethod
    def on(cls, audit: Audit, override: Override) -> Self:
        """Return a decision about a record as it is now."""
        fingerprint = submission_of(audit, target_of(audit, override)).fingerprint
        return cls(override=override, fingerprint=fingerprint, covers=tuple(covered_by(audit, override)))


class Event(Model):
    """One act of one TA. `file` names the overrides files that it came from, and is empty for an act by hand."""

    format: Literal[1, 2] = 1  # an event of format 1 does not say what its author had seen
    id: str = Field(pattern=r"^[0-9a-f]+$")
    at: AwareDatetime
    author: str
    file: str = ""
    added: tuple[Made, ...] = ()
    undone: tuple[str, ...] = ()  # ids of entries
    restored: tuple[str, ...] = ()  # ids of entries that were undone
    undoes: str = ""  # the id of the event or the entry that this one takes back
    seen: tuple[str, ...] = ()  # ids of the entries on the same matters that its author had before them


@dataclass
class Entry:
    """One decision in the history. Its id is its event's, a full stop, and its place in that event."""

    id: str
    made: Made
    event: Event
    undone_by: Event | None = None
    is_replaced: bool = False  # by later decisions on all that it says, or by one that is equal in every word

    @property
    def override(self) -> Override:
        return self.made.override

    @property
    def author(self) -> str:
        return self.event.author

    @property
    def submission(self) -> str:
        return normal(self.override.submission)

    @property
    def holds(self) -> bool:
        return not (self.undone_by or self.is_replaced)

    def follows(self, earlier: "Entry") -> bool:
        """Say whether its author had seen an earlier entry."""
        if self.event.format == 1 and earlier.author in ("", self.author):
            return True
        return earlier.event is self.event or earlier.id in self.event.seen

    def repeats(self, earlier: "Entry") -> bool:
        """Say whether the two are one decision that came twice, as from one file on two copies of the class."""
        return self.override == earlier.override and earlier.id not in self.event.seen


def default_author() -> str:
    """Return who is deciding: `AUDITOR_AUTHOR`, or else the login name."""
    try:
        return os.environ.get("AUDITOR_AUTHOR") or getpass.getuser()
    except (OSError, KeyError):
        return ""


class DecisionStore:
    """Every call sees what other processes have added. A change is on disk when its call returns."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._files: dict[str, Event] = {}
        self._history: list[Entry] = []
        self._by_submission: dict[str, list[Entry]] = {}
        self._conflicts: list[tuple[Entry, Entry]] = []

    def events(self) -> list[Event]:
        """Return all events, oldest first."""
        self._read()
        return _in_order(self._files.values())

    def entries(self, submission: str | None = None) -> list[Entry]:
        """Return all decisions ever made, or those about one submission, oldest first."""
        self._read()
        return list(self._history if submission is None else self._by_submission.get(submission, ()))

    def in_force(self, submission: str | None = None) -> list[Entry]:
        """Return the decisions that were neither undone nor replaced."""
        return [entry for entry in self.entries(submission) if entry.holds]

    def conflicts(self) -> list[tuple[Entry, Entry]]:
        """Return the pairs that decide one matter differently, neither knowing of the other. The older comes first."""
        self._read()
        return list(self._conflicts)

    def add(
        self,
        added: Sequence[Made],
        author: str,
        undone: Sequence[Entry] = (),
        file: str = "",
        shown: Collection[str] | None = None,
    ) -> Event:
        """Record one action. `shown` are the ids of the entries on the author's screen; by default they saw all."""
        self._read()
        seen, taken_back = [], _ids(undone)
        for made in added:
            matters = subjects_of(made.override).keys()
            for entry in self._by_submission.get(normal(made.override.submission), ()):
                is_rival = not matters.isdisjoint(subjects_of(entry.override))
                is_known = shown is None or entry.id in shown or (is_rival and entry.author == author)
                is_repeated = entry.override == made.override and entry.id not in taken_back
                if is_known and not entry.undone_by and (is_rival or is_repeated):
                    seen.append(entry.id)
        return self._record(author, file=file, added=added, undone=taken_back, seen=list(dict.fromkeys(seen)))

    def undo(self, id: str, author: str) -> Event:
        """Take back an entry, or all that an event did. What it had replaced or taken back holds again."""
        revived = next((event.restored for event in self.events() if event.id == id), ())
        named = [*self._named(id), *(entry for entry in self.entries() if entry.id in revived)]
        named = [entry for entry in named if not entry.undone_by]
        again = [entry for entry in self.entries() if entry.undone_by and entry.undone_by.id == id]
        if not named and not again:
            raise InputError(f"{id}: 이미 되돌린 결정이다.")
        return self._record(author, undoes=id, undone=_ids(self.with_twins(named)), restored=_ids(again))

    def restore(self, id: str, author: str) -> Event:
        """Put an undone entry back in force, or all that an event removed, or else all that it added."""
        removed = [entry for entry in self.entries() if entry.undone_by and entry.undone_by.id == id]
        again = removed or [entry for entry in self._named(id) if entry.undone_by]
        if not again:
            raise InputError(f"{id}: 되돌리지 않은 결정이다.")
        return self._record(author, restored=_ids(again))

    def with_twins(self, entries: Sequence[Entry]) -> list[Entry]:
        """Add the entries that are one decision with any of these, and would come to light if it were undone."""
        pairs = ((entry, other) for entry in entries for other in self.entries(entry.submission) if not other.undone_by)
        return [*entries, *(other for entry, other in pairs if entry.repeats(other) and other.repeats(entry))]

    def holding(self, id: str) -> list[Entry]:
        """Return the entry with this id, or those of the event with it, as far as they are in force."""
        if entries := [entry for entry in self._named(id) if entry.holds]:
            return entries
        raise InputError(f"{id}: 이미 되돌렸거나 나중 결정으로 바뀐 결정이다.")

    def merge(self, other: "DecisionStore") -> list[Event]:
        """Copy in the events that only the other store has, and return them."""
        known = {event.id for event in self.events()}
        news = [event for event in other.events() if event.id not in known]
        for event in news:
            self.write(event)
        return news

    def adopt(self, audit: Audit) -> None:
        """Take in the decisions that only a record holds. Two TAs who adopt one record make the same event."""
        entries = self.entries(normal(audit.submission.name)) if audit.decisions else []
        known = {entry.override.without_patch_text() for entry in entries}
        added = tuple(
            Made(override=decision.override, fingerprint=decision.fingerprint, covers=tuple(decision.covers))
            for decision in audit.decisions
            if decision.override.without_patch_text() not in known
        )
        if added:
            id = digest([made.model_dump(exclude_defaults=True) for made in added])[:10]
            self.write(Event(id=id, at=datetime.fromtimestamp(0, UTC), author="", file=FROM_A_RECORD, added=added))

    def concerned(self, events: Collection[Event]) -> list[str]:
        """Return the submissions whose decisions these events change."""
        ids, undone = {event.id for event in events}, {id for e in events for id in (*e.undone, *e.restored)}
        return sorted({entry.submission for entry in self.entries() if entry.event.id in ids or entry.id in undone})

    def write(self, event: Event) -> None:
        """Save an event that was made elsewhere, as it is."""
        text = event.model_dump_json(indent=1, exclude_defaults=True)
        write_durably(self.folder / f"{event.id}.json", text.encode())

    def _named(self, id: str) -> list[Entry]:
        entries = [entry for entry in self.entries() if id in (entry.id, entry.event.id)]
        if not entries and all(event.id != id for event in self.events()):
            raise InputError(f"{id}: 그런 번호의 결정이 없다. `auditor decisions` 명령이 번호를 보여 준다.")
        return entries

    def _record(self, author: str, **said: object) -> Event:
        # Another TA's clock may be ahead. What we have seen still comes before what we do now.
        at = max([datetime.now(UTC), *(event.at + timedelta(microseconds=1) for event in self.events()[-1:])])
        event = Event.model_validate({"format": 2, "id": secrets.token_hex(5), "at": at, "author": author} | said)
        self.write(event)
        return event

    def _read(self) -> None:
        listed = os.listdir(self.folder) if self.folder.is_dir() else []
        names = {name for name in listed if name.endswith(".json") and not name.startswith(".")}
        if names != self._files.keys():
            self._take({name: self._files.get(name) or _load(self.folder / name) for name in names})

    def _take(self, files: dict[str, Event]) -> None:
        self._history, self._files = _history(_in_order(files.values())), files
        self._by_submission = defaultdict(list)
        for entry in self._history:
            self._by_submission[entry.submission].append(entry)
        self._conflicts = [pair for own in self._by_submission.values() for pair in _settle(own)]


class DraftStore(DecisionStore):
    """A store as it was at one moment. What is added to it stays in memory."""

    def __init__(self, real: DecisionStore) -> None:
        super().__init__(real.folder)
        real._read()
        self._files, self._history = real._files, real._history
        self._by_submission, self._conflicts = real._by_submission, real._conflicts
        self.is_changed = False

    def write(self, event: Event) -> None:
        self._take(self._files | {f"{event.id}.json": event})
        self.is_changed = True

    def _read(self) -> None:
        pass


def _in_order(events: Iterable[Event]) -> list[Event]:
    return sorted({event.id: event for event in events}.values(), key=lambda event: (event.at, event.id))


def _ids(entries: Iterable[Entry]) -> list[str]:
    return list(dict.fromkeys(entry.id for entry in entries))


def _history(events: Sequence[Event]) -> list[Entry]:
    entries = {}
    for event in events:
        for place, made in enumerate(event.added, 1):
            entries[f"{event.id}.{place}"] = Entry(f"{event.id}.{place}", made, event)
    for event in events:
        for id in entries.keys() & event.undone:
            entries[id].undone_by = entries[id].undone_by or event
        for id in entries.keys() & event.restored:
            entries[id].undone_by = None
    return list(entries.values())


def _settle(entries: Sequence[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """Mark which of one submission's entries are replaced, and yield their conflicts."""
    live = [entry for entry in entries if not entry.undone_by]
    said = {entry.id: subjects_of(entry.override) for entry in live}
    unanswered = {}
    for place, entry in enumerate(live):
        later = live[place + 1 :]
        answered = {matter for other in later if other.follows(entry) for matter in said[other.id]}
        unanswered[entry.id] = said[entry.id].keys() - answered
        adds_up = entry.override.adjust is not None or entry.override.bonus is not None
        is_answered = bool(said[entry.id]) and not unanswered[entry.id] and not adds_up
        entry.is_replaced = is_answered or any(other.repeats(entry) for other in later)
    for first, second in combinations([entry for entry in live if unanswered[entry.id] and entry.holds], 2):
        shared = unanswered[first.id] & unanswered[second.id]
        if any(said[first.id][matter] != said[second.id][matter] for matter in shared):
            yield first, second


def _load(path: Path) -> Event:
    with os_errors_as("조교의 결정을 읽을 수 없다", path):
        saved = path.read_bytes()
    try:
        return Event.model_validate_json(saved)
    except ValidationError as error:
        raise InputError(
            f"{path}: 조교의 결정이 깨져 있다({complaint(error)}). 사본으로 바꾸거나, 그 결정을 버리려면 파일을 지운다."
        ) from error
