"""The class as the desk shows it, kept in step with the folder, which other TAs and `cohort` also change."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from auditor.results.class_folder import ClassFolder, ScoreChange, score_changes
from auditor.results.decisions import Entry, Event
from auditor.results.state import State
from reports.record.model import Audit
from reports.staff.concerns import Group, failure, grouped
from reports.staff.summary import Summary, summarise


@dataclass(frozen=True)
class Student:
    """One submission as it is graded now, with the things that its grading was made from."""

    audit: Audit
    summary: Summary
    record: Audit
    state: State
    entries: Sequence[Entry]
    disputed: bool  # two of the entries conflict

    @property
    def shown(self) -> str:
        """The ids of the decisions that a page made now knows of."""
        return " ".join(entry.id for entry in self.entries)


class Board:
    """Only the submissions whose record, terms or decisions changed are graded again."""

    def __init__(self, folder: ClassFolder, author: str, changed: Callable[[], None]) -> None:
        self.folder, self.author = folder, author
        self.students: dict[str, Student] = {}
        self.groups: list[Group] = []
        self.waiting: list[str] = []
        self.effects: dict[str, list[ScoreChange]] = {}  # by event, for those made at this desk
        self._changed = changed

    def update(self) -> None:
        """Take in whatever changed on disk."""
        folder, state = self.folder, self.folder.state
        names, failures = folder.names(), {}
        if len(names) < len(folder.members()):
            failures, self.waiting = folder.failures(), folder.waiting()
        else:
            self.waiting = []
        entries = defaultdict(list)
        for entry in folder.decisions.in_force():
            entries[entry.submission].append(entry)
        disputed = {entry.submission for entry, _ in folder.decisions.conflicts()}
        self.students = {name: self._student(name, state, entries[name], name in disputed) for name in names}
        concerns = [concern for student in self.students.values() for concern in student.summary.concerns]
        self.groups = grouped([*(failure(name, reason) for name, reason in failures.items()), *concerns])

    def saved(self, event: Event) -> None:
        """Note an event that is on disk: work out what it did to the scores, and have the reports rewritten."""
        names = [name for name in self.folder.decisions.concerned([event]) if name in self.students]
        before = [self.students[name].audit for name in names]
        touched = {event.id, *event.undone, *event.restored}
        entries = [entry for name in names for entry in self.folder.decisions.entries(name)]
        # Another hand-in's result must be in the record before the next page is made.
        self.folder.refresh({e.submission for e in entries if e.override.hand_in and touched & {e.id, e.event.id}})
        self.update()
        self.effects[event.id] = [
            change
            for name, audit in zip(names, before, strict=True)
            if name in self.students
            for change in score_changes(audit, self.students[name].audit)
        ]
        self._changed()

    def group(self, id: str) -> Group | None:
        return next((group for group in self.groups if group.id == id), None)

    def last_own_event(self) -> Event | None:
        """Return this TA's latest act at a desk that still holds, which is what the undo key takes back."""
        entries = reversed(self.folder.decisions.entries())
        own = (entry for entry in entries if entry.author == self.author and not entry.event.file)
        return next((entry.event for entry in own if not entry.undone_by), None)

    def _student(self, name: str, state: State, entries: Sequence[Entry], disputed: bool) -> Student:
        record, known = self.folder.record(name), self.students.get(name)
        same_results = known and known.state is state and known.record is record and known.disputed == disputed
        if known and same_results and [entry.id for entry in known.entries] == [entry.id for entry in entries]:
            return known
        audit = self.folder.audit(name)
        return Student(audit, summarise(audit), record, state, entries, disputed)
