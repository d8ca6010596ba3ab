"""The TA's decisions and their history, kept apart from all that is computed.

The store is a folder of events, one file each, which are never changed or deleted. An event adds decisions, undoes
earlier ones, or both. Two stores therefore merge by copying files, whether we do it, or git, or a shared drive.
"""

import getpass
import os
import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal, Self

from pydantic import AwareDatetime, Field, ValidationError

from auditor.cache.storage import digest
from auditor.intake.snapshot import normal
from auditor.results.output import write_durably
from reference_impls.common.errors import InputError
from reports.record.complaints import complaint
from reports.record.model import Audit, Model, Override
from reports.record.overrides import covered_by, subjects_of, submission_of, target_of

_FROM_A_RECORD = "audit.json"


class Made(Model):
    """A decision, with what the TA had before them, if that is known: the submission, and the ids on the card."""

    override: Override
    fingerprint: str | None = None
    covers: tuple[str, ...] = ()

    @classmethod
    def on(cls, audit: Audit, override: Override) -> Self:
        """Return a decision about a record as it is now."""
        fingerprint = submission_of(audit, target_of(audit, override)).fingerprint
        return cls(override=override, fingerprint=fingerprint, covers=tuple(covered_by(audit, override)))


class Event(Model):
    """One act of one TA. `file` names the overrides files that it came from, and is empty for an act by hand."""

    format: Literal[1] = 1
    id: str = Field(pattern=r"^[0-9a-f]+$")
    at: AwareDatetime
    author: str
    file: str = ""
    added: tuple[Made, ...] = ()
    undone: tuple[str, ...] = ()  # ids of entries


@dataclass
class Entry:
    """One decision in the history. Its id is its event's, a full stop, and its place in that event."""

    id: str
    made: Made
    event: Event
    undone_by: Event | None = None

    @property
    def override(self) -> Override:
        return self.made.override

    @property
    def author(self) -> str:
        return self.event.author

    @property
    def submission(self) -> str:
        return normal(self.override.submission)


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

    def events(self) -> list[Event]:
        """Return all events, oldest first."""
        self._read()
        return _in_order(self._files.values())

    def entries(self, submission: str | None = None) -> list[Entry]:
        """Return all decisions ever made, or those about one submission, oldest first."""
        self._read()
        return [entry for entry in self._history if submission is None or entry.submission == submission]

    def in_force(self, submission: str | None = None) -> list[Entry]:
        """Return the decisions that were not undone. Of two that are equal in every word, only the later counts."""
        standing = [entry for entry in self.entries(submission) if not entry.undone_by]
        latest = {entry.override: entry for entry in standing}
        return [entry for entry in standing if latest[entry.override] is entry]

    def conflicts(self) -> list[tuple[Entry, Entry]]:
        """Return the pairs in which two authors decided one matter differently. The second of a pair holds."""
        said: dict[object, list[tuple[Entry, object]]] = defaultdict(list)
        for entry in self.in_force():
            for subject, value in subjects_of(entry.override).items():
                said[entry.submission, subject].append((entry, value))
        pairs = []
        for *earlier, (last, last_value) in said.values():
            # An author who decides again after the other has answered the conflict.
            if all(entry.author != last.author for entry, _ in earlier):
                pairs += [(entry, last) for entry, value in earlier if value != last_value and entry.author]
        return pairs

    def add(self, added: Sequence[Made], author: str, undone: Sequence[Entry] = (), file: str = "") -> Event:
        """Record one event."""
        # Another TA's clock may be ahead. What we have seen still comes before what we do now.
        at = max([datetime.now(UTC), *(event.at + timedelta(microseconds=1) for event in self.events()[-1:])])
        ids = tuple(entry.id for entry in undone)
        event = Event(id=secrets.token_hex(5), at=at, author=author, file=file, added=tuple(added), undone=ids)
        self._write(event)
        return event

    def undo(self, id: str, author: str) -> Event:
        """Take back an entry, or all that an event did."""
        named = {entry.override for entry in self._named(id) if not entry.undone_by}
        undone = [entry for entry in self.entries() if entry.override in named and not entry.undone_by]
        again = [entry for entry in self.entries() if entry.undone_by and entry.undone_by.id == id]
        if not undone and not again:
            raise InputError(f"{id}: 이미 되돌린 결정이다.")
        return self.add([entry.made for entry in again], author, undone)

    def restore(self, id: str, author: str) -> Event:
        """Put an undone entry back in force, or all that an event added or removed."""
        holding = {entry.override for entry in self.in_force()}
        removed = [entry for entry in self.entries() if entry.undone_by and entry.undone_by.id == id]
        again = [entry for entry in removed or self._named(id) if entry.override not in holding]
        if not again:
            raise InputError(f"{id}: 이미 적용 중인 결정이다.")
        return self.add([entry.made for entry in again], author)

    def merge(self, other: "DecisionStore") -> list[Event]:
        """Copy in the events that only the other store has, and return them."""
        known = {event.id for event in self.events()}
        news = [event for event in other.events() if event.id not in known]
        for event in news:
            self._write(event)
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
            self._write(Event(id=id, at=datetime.fromtimestamp(0, UTC), author="", file=_FROM_A_RECORD, added=added))

    def concerned(self, events: Collection[Event]) -> list[str]:
        """Return the submissions whose decisions these events change."""
        ids, undone = {event.id for event in events}, {id for event in events for id in event.undone}
        return sorted({entry.submission for entry in self.entries() if entry.event.id in ids or entry.id in undone})

    def _named(self, id: str) -> list[Entry]:
        entries = [entry for entry in self.entries() if id in (entry.id, entry.event.id)]
        if not entries and all(event.id != id for event in self.events()):
            raise InputError(f"{id}: 그런 번호의 결정이 없다. `auditor decisions` 명령이 번호를 보여 준다.")
        return entries

    def _write(self, event: Event) -> None:
        text = event.model_dump_json(indent=1, exclude_defaults=True)
        write_durably(self.folder / f"{event.id}.json", text.encode())

    def _read(self) -> None:
        listed = os.listdir(self.folder) if self.folder.is_dir() else []
        names = {name for name in listed if name.endswith(".json") and not name.startswith(".")}
        if names != self._files.keys():
            files = {name: self._files.get(name) or _load(self.folder / name) for name in names}
            self._history, self._files = _history(_in_order(files.values())), files


def _in_order(events: Iterable[Event]) -> list[Event]:
    return sorted({event.id: event for event in events}.values(), key=lambda event: (event.at, event.id))


def _history(events: Sequence[Event]) -> list[Entry]:
    undoers = {id: event for event in reversed(events) for id in event.undone}
    entries = []
    for event in events:
        for place, made in enumerate(event.added, 1):
            id = f"{event.id}.{place}"
            entries.append(Entry(id, made, event, undoers.get(id)))
    return entries


def _load(path: Path) -> Event:
    try:
        return Event.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: 조교의 결정을 읽을 수 없다 ({error.strerror}).") from error
    except ValidationError as error:
        raise InputError(
            f"{path}: 조교의 결정이 깨져 있다({complaint(error)}). 사본으로 바꾸거나, 그 결정을 버리려면 파일을 지운다."
        ) from error
