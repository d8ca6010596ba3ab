"""The folder that `cohort` or `audit` writes: its state, its records and the TA's decisions.

A mark is always worked out from three things: the saved results, the class's terms and the decision store. The reports
on disk only show it, so a kill between a decision and its reports loses nothing.
"""

import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock
from pydantic import ValidationError

from auditor.intake.snapshot import normal
from auditor.pipeline.audit import Outcome
from auditor.results.decisions import DecisionStore, Event
from auditor.results.hand_ins import HandIn, Slot, Standing, decision_of, shows
from auditor.results.joining import evidence_in, joined, shelve, shelved
from auditor.results.migration import adopt_class, adopt_folders, is_format_1, migrated
from auditor.results.output import UNWRITABLE, manifest_of, write_audit, write_durably, write_files
from auditor.results.state import STATE, KeptOptions, Member, State, term_files, term_of
from reference_impls.common.errors import InputError, os_errors_as
from reference_impls.common.text import quote
from reports.gradebook.term import Term
from reports.grading.grade import grade
from reports.record.complaints import complaint
from reports.record.model import AssignmentResult, Audit, HandInTime, load_audit
from reports.record.overrides import decide, submission_of
from reports.staff.cohort import cohort_files
from reports.student.render import render_files
from reports.student.words import HELD, points

_Version = tuple[int, int, int] | None


@dataclass(frozen=True)
class ScoreChange:
    """One assignment's score before and after. None is a held one."""

    submission: str
    assignment: str
    before: float | None
    after: float | None

    def __str__(self) -> str:
        return f"{self.submission} {self.assignment}: {points(self.before) or HELD} → {points(self.after) or HELD}"


class ClassFolder:
    """Several processes and threads may use one folder at once. A lone audit's folder is a class of one.

    `only` is the one submission that the path named, if it named one. `notices` collects what the TA must be told.
    """

    def __init__(self, root: Path, only: str | None = None, lone: bool = False) -> None:
        self.root, self.only, self.lone = root, only, lone
        self.decisions = DecisionStore(root / STATE / "decisions")
        self.notices: list[str] = []
        self._file, self._lock = root / STATE / "class.json", FileLock(root / STATE / "lock")
        self._state = State(format=2, members={only: Member()} if lone and only else {})
        self._version: _Version = None
        self._records: dict[str, tuple[_Version, Audit]] = {}

    @classmethod
    def open(cls, path: Path) -> Self:
        """Open a class's folder, one audit's folder or its `audit.json`."""
        if path.name == "audit.json" and path.is_file():
            path = path.parent
        if (path / "audit.json").is_file() and not is_class(path):
            return cls.for_one(path, normal(load_audit(path).submission.name))
        was_written = (path / "failures.json").is_file() and (path / "index.html").is_file()
        if not (is_class(path) or was_written or any(path.glob("*/audit.json"))):
            raise InputError(f"{path}: 감사 기록(audit.json)이 없다. audit 또는 cohort 명령의 --out 폴더를 준다.")
        return cls.for_class(path)

    @classmethod
    def for_class(cls, root: Path) -> Self:
        """Open a class's folder or begin one, and take in the records that it does not know yet."""
        folder = cls(root)
        with folder.editing() as state:
            adopt = adopt_folders if is_class(root) else adopt_class
            folder.notices += adopt(root, state, folder.decisions)
        return folder

    @classmethod
    def for_one(cls, out: Path, name: str) -> Self:
        """Open the folder of one submission: as a part of its class if it lies in one, and else alone."""
        out = out.resolve()
        if normal(out.name) != name or not is_class(out.parent):
            return cls(out, name, lone=True)
        folder = cls.for_class(out.parent)
        folder.only = name
        return folder

    @property
    def state(self) -> State:
        """The state as it is on disk, and empty if there is none yet. Change it only inside `editing`."""
        if not self.lone and (version := _version(self._file)) != self._version:
            self._state, self._version = self._read_state(), version
        return self._state

    @contextmanager
    def editing(self) -> Iterator[State]:
        """Yield the state, with other writers kept out, and save it unless the block fails."""
        with self.locked():
            if self.lone:
                yield self._state
                return
            state = self._read_state()
            before = state.model_dump_json(exclude_defaults=True)
            yield state
            after = state.model_dump_json(exclude_defaults=True)
            saved = self._file.read_bytes() if self._file.exists() else b""
            if saved and is_format_1(saved):
                State.model_validate_json(after)  # nothing replaces the old state that cannot be read back
                write_durably(self._file.with_name("class.format-1.json"), saved)
            if after != before or not saved or is_format_1(saved):
                write_durably(self._file, after.encode())
                self._state, self._version = state, _version(self._file)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out. A lone audit without decisions has no state to guard."""
        if self.lone and not self._file.parent.exists():
            yield
            return
        with os_errors_as(UNWRITABLE, self.root), self._lock:
            yield

    def folder_of(self, name: str) -> Path:
        return self.root if self.lone else self.root / name

    def members(self) -> list[str]:
        """Return who is in the class. Nobody leaves unless they are withdrawn."""
        return sorted(name for name, member in self.state.members.items() if member.active)

    def slots(self, name: str) -> dict[str, Slot]:
        """Return a member's hand-ins, by assignment."""
        return self.state.members.get(name, Member()).slots

    def names(self) -> list[str]:
        """Return the members that have a record to show."""
        return [name for name in self.members() if self._problem(name) is None]

    def failures(self) -> dict[str, str]:
        """Return the members that could not be audited, each with the reason."""
        return {name: problem for name in self.members() if (problem := self._problem(name))}

    def waiting(self) -> list[str]:
        """Return the members that a run has listed and not yet reached for the first time."""
        return [name for name in self.members() if self._problem(name) == ""]

    def record(self, name: str) -> Audit:
        """Return a member's record as it was last saved, or raise `InputError`."""
        path = self.folder_of(name) / "audit.json"
        version = _version(path)
        if name not in self._records or self._records[name][0] != version:
            audit = load_audit(path)
            if normal(audit.submission.name) != name:
                raise InputError(f"{path}: 다른 제출물({audit.submission.name})의 기록이다. 다시 감사해야 한다.")
            self.decisions.adopt(audit)
            self._records[name] = version, audit
        return self._records[name][1]

    def readable_record(self, name: str) -> Audit | None:
        """Return a member's record, unless there is none or it is broken."""
        try:
            return self.record(name)
        except InputError:
            return None

    def standings(self, name: str, state: State | None = None) -> dict[str, Standing]:
        """Return which of a member's hand-ins counts, by assignment. `state` is one that is being edited."""
        state = state or self.state
        choices = {e.override.assignment: e.made for e in self.decisions.in_force(name) if e.override.hand_in}
        slots = state.members.get(name, Member()).slots
        return {id: slots[id].standing(state.kept.get(id, KeptOptions()).before, choices.get(id)) for id in slots}

    def _doubts(self, name: str) -> dict[str, str]:
        """Return, by assignment, why the saved result may not be the mark of the hand-in that counts."""
        record, slots, found = self.record(name), self.slots(name), {}
        for id, standing in self.standings(name).items():
            if slots[id].pending:
                download = os.path.normpath(self.root / slots[id].pending[0])
                found[id] = f"채점이 아직 끝나지 않았다. 중단했다면 cohort 명령을 다시 실행한다: {quote(download)}"
            elif standing.doubt:
                found[id] = standing.doubt
            elif standing.counts and not shows(record, standing.counts):
                found[id] = "새 제출물을 아직 실행해 보지 않았다. cohort 명령으로 채점한다."
            elif standing.counts and (result := record.result(id)):
                found[id] = self.state.staleness(slots[id], result)
        return {id: doubt for id, doubt in found.items() if doubt and not slots[id].withdrawn}

    def audit(self, name: str) -> Audit:
        """Return a member's marks for the TA. A mark that is in doubt is held, and a withdrawn one is left out."""
        record, terms, slots, doubts = self.record(name), self.state.assignments, self.slots(name), self._doubts(name)
        results = {r.id: r for r in record.assignments if not slots.get(r.id, Slot()).withdrawn}
        for id, doubt in doubts.items():
            title = terms[id].title if id in terms else id
            result = results.get(id) or AssignmentResult(id=id, title=title, status="not-checked")
            held = {"status": "not-checked", "reason": doubt, "remedy": "", "observations": []}
            results[id] = result.model_copy(update=held)
        return self.graded(record.model_copy(update={"assignments": list(results.values())}), doubts)

    def graded(self, record: Audit, doubts: Mapping[str, str] = {}, instead: HandIn | None = None) -> Audit:
        """Return a record graded under the class's terms and today's decisions, or as if another hand-in counted."""
        name, state = normal(record.submission.name), self.state
        slots, entries = self.slots(name), self.decisions.in_force(name)
        counting = {id: standing.counts for id, standing in self.standings(name).items() if standing.counts}
        counting |= {instead.assignment: instead} if instead else {}
        if state.terms:
            record = state.terms.applied(record)
        results = []
        for result in record.assignments:
            counts, time = counting.get(result.id), result.hand_in
            if counts and shows(record, counts):
                time = slots[result.id].time_of(counts, result) or time
            if result.id in doubts:
                time = (time or HandInTime()).model_copy(update={"doubt": doubts[result.id]})
            optional = result.optional if self.lone else not (counts and state.is_set(result))
            results.append(result.model_copy(update={"hand_in": time, "optional": optional}))
        disputed = {entry.id for pair in self.decisions.conflicts() for entry in pair}
        decisions = [decision_of(record, entry, slots, counting, entry.id in disputed) for entry in entries]
        return grade(record.model_copy(update={"assignments": results, "decisions": decisions}))

    def save(
        self, outcome: Outcome, kept: Collection[str], stamps: Mapping[str, str], explained: Mapping[str, str]
    ) -> Audit:
        """Grade an outcome and save it with the earlier record's `kept` results and their keys. Hold the lock."""
        name = normal(outcome.audit.submission.name)
        earlier, saved = self.readable_record(name), manifest_of(self.folder_of(name))
        if earlier:
            for id in (result.id for result in earlier.assignments if not self.lone and result.id not in kept):
                upload = submission_of(earlier, id).fingerprint
                hand_ins = self.slots(name).get(id, Slot()).hand_ins
                if upload != submission_of(outcome.audit, id).fingerprint and any(h.came_in(upload) for h in hand_ins):
                    shelve(self.root, name, Outcome(earlier, evidence_in(earlier, self.root / name, [id])), id)
            outcome = joined(earlier, self.folder_of(name), outcome, kept, list(self.state.assignments))
        # A decision that has not said what it covers does so now, from the record that the TA saw.
        audit = self.graded(outcome.audit.model_copy(update={"decisions": decide(earlier, None) if earlier else []}))
        stamps = {id: key for id, key in saved.stamps.items() if id in kept} | dict(stamps)
        explained = {id: key for id, key in saved.explained.items() if id in kept} | dict(explained)
        self.note_copies(write_audit(self.folder_of(name), outcome.files | render_files(audit), stamps, explained))
        return audit

    def merge(self, other: Path) -> list[ScoreChange]:
        """Take in the decisions of another TA's copy of this folder, given by its root or by its `decisions` folder."""
        found = [path for path in (other / STATE / "decisions", other / "decisions", other) if path.is_dir()]
        if not found or found[0].name != "decisions":
            raise InputError(f"{other}: 조교의 결정({STATE}/decisions 폴더)이 없다.")
        with self.locked():
            return self.refresh_after(self.decisions.merge(DecisionStore(found[0])))

    def refresh_after(self, events: Collection[Event]) -> list[ScoreChange]:
        """Rewrite the reports of the students whose decisions these events changed."""
        return self.refresh(self.decisions.concerned(events))

    def refresh(self, names: Iterable[str], always: bool = False) -> list[ScoreChange]:
        """Grade these members again, and rewrite their reports if anything changed, or `always`."""
        changes = []
        for name in names:
            with self.locked():
                before = self.readable_record(name) if name in self.state.members else None
                if before is None:
                    continue
                saved = before
                for id, outcome in self.on_the_shelf(name, before):
                    saved = self.save(outcome, [result.id for result in saved.assignments if result.id != id], {}, {})
                after = self.graded(saved)
                if always or after != saved:
                    self.note_copies(write_files(self.folder_of(name), render_files(after)))
                scores = {result.id: result.score for result in before.assignments}
                changed = (result for result in after.assignments if result.score != scores.get(result.id))
                changes += [ScoreChange(name, result.id, scores.get(result.id), result.score) for result in changed]
        return changes

    def term(self, audits: Mapping[str, Audit]) -> Term:
        """Return the class's marks by student. `audits` are those of the members that have a record."""
        return term_of(self.state, {name: self.standings(name) for name in self.members()}, audits)

    def write_overview(self, gathering: int = 0, tables: bool = True) -> None:
        """Rewrite the class's pages and tables. `gathering` submissions still await their further evidence."""
        if not self.lone:
            self.note_copies(write_files(self.root, self.overview_files(gathering, tables)))

    def overview_files(self, gathering: int = 0, tables: bool = True) -> dict[str, bytes]:
        """Return the class's pages and tables, without the term's tables if those on disk are up to date."""
        audits, failures = {name: self.audit(name) for name in self.names()}, self.failures()
        term = self.term(audits)
        files = term_files(self.root, term) if tables else {}
        beside = ("term.csv", "term.xlsx", "similarity.html")
        linked = [name for name in beside if name in files or (self.root / name).is_file()]
        files["failures.json"] = json.dumps(failures, indent=1).encode()
        rows, overlaps = term.rows() if term.roster else [], self.state.overlaps
        return files | cohort_files(audits.values(), failures, self.waiting(), gathering, linked, overlaps, rows)

    def on_the_shelf(self, name: str, record: Audit) -> Iterator[tuple[str, Outcome]]:
        """Yield, with its assignment, the result of each hand-in that counts and that the record does not show."""
        for id, standing in self.standings(name).items():
            if standing.counts and not shows(record, standing.counts):
                uploads = (standing.counts.fingerprint, *standing.counts.carriers)
                if outcome := next(filter(None, (shelved(self.root, name, id, one) for one in uploads)), None):
                    yield id, outcome

    def note_copies(self, copies: Collection[Path]) -> None:
        """Tell the TA where files that they had edited were kept."""
        self.notices += [f"auditor가 쓴 뒤에 바뀐 파일이어서 따로 남겼다: {copy}" for copy in copies]

    def _problem(self, name: str) -> str | None:
        """Return None for a member with a record to show, an empty text for one that waits, and else the cause."""
        member = self.state.members[name]
        standings = self.standings(name).values() if member.failure else ()
        if member.failure and not any(one.counts and one.counts.has_work and not one.doubt for one in standings):
            return member.failure
        try:
            self.record(name)
        except InputError as error:
            return "" if any(slot.pending for slot in member.slots.values()) else member.failure or str(error)
        return None

    def _read_state(self) -> State:
        """Return the saved state. One of format 1 is migrated as it is read, and saved only by `editing`."""
        try:
            saved = self._file.read_bytes()
            return migrated(self.root, saved) if is_format_1(saved) else State.model_validate_json(saved)
        except FileNotFoundError:
            return State(format=2)
        except OSError as error:
            raise InputError(f"{self._file}: 분반의 상태를 읽을 수 없다 ({error.strerror}).") from error
        except ValidationError as error:
            raise InputError(
                f"{self._file}: 분반의 상태가 깨졌거나 더 새로운 형식이다({complaint(error)}). "
                "이 파일만 지우면 감사 기록에서 다시 만들고, 조교의 결정은 그대로 남는다."
            ) from error


def is_class(root: Path) -> bool:
    return (root / STATE / "class.json").is_file()


def _version(path: Path) -> _Version:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
