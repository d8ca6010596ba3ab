"""The class as the desk shows it, kept in step with the folder, which other TAs and `cohort` also change."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property

from auditor.cache.storage import digest
from auditor.results.class_folder import ClassFolder
from auditor.results.decisions import DraftStore, Entry, Event
from auditor.results.joining import joined
from auditor.results.state import State
from reports.record.model import Audit, Decision
from reports.record.overrides import submission_of
from reports.staff.cohort import people_of
from reports.staff.evidence import FaultGroup, OwnFault, fault_groups
from reports.staff.summary import Group, Summary, failure, grouped, summarise
from reports.student.issues import Review

_MOST_COMMENTS = 100


class Draft(ClassFolder):
    """A class in which decisions can be tried. It grades by the same calls as the real one, and saves nothing.

    The state and the decisions are those of the moment at which it was made. Call nothing on it that writes.
    """

    decisions: DraftStore

    def __init__(self, real: ClassFolder) -> None:
        super().__init__(real.root, real.only, real.lone)
        self.decisions = DraftStore(real.decisions)
        self._real, self._state = real, real.state

    @property
    def state(self) -> State:
        return self._state

    def record(self, name: str) -> Audit:
        """Return the record that saving the tried decisions would leave, since they may choose another hand-in."""
        record = self._real.record(name)
        if self.decisions.is_changed:
            for id, outcome in self.on_the_shelf(name, record):
                order = [result.id for result in record.assignments]
                record = joined(record, self.folder_of(name), outcome, set(order) - {id}, order).audit
        return record


@dataclass(frozen=True)
class Target:
    """What a form is about. `fingerprint` names the hand-in's content, and `stamp` all else that the page rested on."""

    name: str
    assignment: str
    finding: str
    fingerprint: str
    stamp: str

    def encoded(self) -> str:
        return json.dumps(astuple(self))

    def is_among(self, sent: str) -> bool:
        """Say whether some encoded targets name this student and matter, under whatever stamp."""
        return json.dumps([self.name, self.assignment, self.finding])[:-1] in sent


@dataclass(frozen=True)
class Student:
    """One submission as it is graded now, with the things that its grading was made from."""

    name: str
    review: Review
    record: Audit
    state: State
    entries: Sequence[Entry]
    is_disputed: bool

    @property
    def audit(self) -> Audit:
        return self.review.audit

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.review)

    @property
    def decisions(self) -> list[tuple[Entry, Decision]]:
        """Each decision in force, as it is stored and as it is applied."""
        return list(zip(self.entries, self.audit.decisions, strict=True))

    @cached_property
    def stamp(self) -> str:
        """A key of all that a further decision's effect depends on. While it is the same, so is the announced mark."""
        slots = self.state.members[self.name].slots.values()
        hand_ins = [one.id for slot in slots for one in slot.hand_ins]
        findings = sorted(finding.id for finding in self.audit.findings)
        marks = self.audit.model_dump_json(include={"rubric", "assignments"})
        return digest([hand_ins, findings, marks, [entry.id for entry in self.entries]])

    def target(self, assignment: str, finding: str = "") -> Target:
        return Target(self.name, assignment, finding, submission_of(self.audit, assignment).fingerprint, self.stamp)

    def fault(self, finding: str | None) -> OwnFault | None:
        """Return the fault that a finding is a part of."""
        return next((fault for fault in self.summary.faults if any(f.id == finding for f in fault.findings)), None)


@dataclass(frozen=True)
class Action:
    """One entry of the log, whomever it covers and however often it was undone.

    `event` is what the TA did, and `last` is that or its latest undoing or redoing. Reversing undoes `last`.
    """

    event: Event
    last: Event
    is_undone: bool
    can_reverse: bool
    added: Sequence[Entry]  # what `event` put in force
    removed: Sequence[Entry]  # and what it took back

    @property
    def names(self) -> list[str]:
        return sorted({entry.submission for entry in (*self.added, *self.removed)})


class Board:
    """Only the submissions whose record, terms or decisions changed are graded again."""

    def __init__(self, folder: ClassFolder, author: str) -> None:
        self.folder, self.author = folder, author
        self.now = Draft(folder)  # all of one page is made from one moment
        self.students: dict[str, Student] = {}
        self.failures: dict[str, str] = {}
        self.waiting: list[str] = []
        self.faults: list[FaultGroup] = []
        self.groups: list[Group] = []
        self._people: tuple[State, dict[str, str]] | None = None

    def update(self) -> None:
        """Take in whatever changed on disk."""
        folder = self.folder
        # A member whose last upload could not be opened may have an earlier one, which the TA can choose.
        names = [name for name in folder.members() if folder.readable_record(name)]
        now = self.now = Draft(folder)
        others = len(names) < len(now.members())
        failures = {name: cause for name, cause in now.failures().items() if name not in names} if others else {}
        self.waiting = now.waiting() if others else []
        disputed = {entry.submission for entry, _ in now.decisions.conflicts()}
        students = {name: self._student(name, name in disputed) for name in names}
        is_same = students.keys() == self.students.keys() and all(s is self.students[s.name] for s in students.values())
        if not is_same or failures != self.failures:
            self.students, self.failures = students, failures
            self.faults = fault_groups(fault for student in students.values() for fault in student.summary.faults)
            concerns = [concern for student in students.values() for concern in student.summary.concerns]
            self.groups = grouped([*(failure(*pair) for pair in failures.items()), *concerns], self.faults)

    def group(self, id: str | None) -> Group | None:
        return next((group for group in self.groups if group.id == id), None)

    def same_fault(self, fault: OwnFault) -> Sequence[OwnFault]:
        """Return all who have this fault, and the fault itself."""
        return next(group.faults for group in self.faults if any(one is fault for one in group.faults))

    def actions(self) -> list[Action]:
        """Return the log, the latest action first."""
        entries = {entry.id: entry for entry in self.now.decisions.entries()}
        added, undoers = defaultdict(list), set()
        for entry in entries.values():
            added[entry.event.id].append(entry)
            undoers.add(entry.undone_by and entry.undone_by.id)

        def put_in_force(event: Event) -> list[Entry]:
            return [*added[event.id], *(entries[id] for id in event.restored if id in entries)]

        # For each event, the action that it belongs to, and whether that action is undone after it.
        roots: dict[str, tuple[Event, bool]] = {}
        latest: dict[str, Event] = {}
        for event in self.now.decisions.events():
            root, was_undone = roots.get(event.undoes, (event, True))
            roots[event.id], latest[root.id] = (root, not was_undone), event
        actions = []
        for last in reversed(latest.values()):
            (event, is_undone), own = roots[last.id], put_in_force(last)
            # Where a later action has changed a part of it, undoing would bring back what both replaced.
            is_built_on = any(entry.undone_by and entry.undone_by.added for entry in own)
            has_effect = last.id in undoers or any(not entry.undone_by for entry in own)
            removed = [entries[id] for id in event.undone if id in entries]
            actions.append(Action(event, last, is_undone, has_effect and not is_built_on, put_in_force(event), removed))
        return actions

    def last_own_action(self) -> Action | None:
        """Return this TA's latest action by hand that still stands, which is what the undo key offers."""
        own = (action for action in self.actions() if action.last.author == self.author and not action.event.file)
        standing = (action for action in own if not action.is_undone and action.can_reverse)
        return max(standing, key=lambda action: action.last.at, default=None)

    def comments(self) -> list[str]:
        """Return what TAs have written to students, for use again. The words of the most actions come first."""
        events = defaultdict(set)
        for entry in self.now.decisions.in_force():
            events[entry.override.reason or entry.override.comment].add(entry.event.id)
        counts = Counter({words: len(ids) for words, ids in reversed(events.items()) if words})
        return [words for words, _ in counts.most_common(_MOST_COMMENTS)]

    def people(self) -> dict[str, str]:
        """Return the roster's names and numbers, by submission."""
        state = self.now.state
        if self._people is None or self._people[0] is not state:
            self._people = state, people_of(self.now.term({}).rows()) if state.roster else {}
        return self._people[1]

    def _student(self, name: str, is_disputed: bool) -> Student:
        now, known = self.now, self.students.get(name)
        record, entries = now.record(name), now.decisions.in_force(name)
        is_same = known and known.state is now.state and known.record is record and known.is_disputed == is_disputed
        if known and is_same and [entry.id for entry in known.entries] == [entry.id for entry in entries]:
            return known
        return Student(name, Review(now.audit(name)), record, now.state, entries, is_disputed)
