"""The folder that `cohort` or `audit` writes: its state, its records and the TA's decisions.

A mark is always worked out from three things: the saved results, the class's terms and the decision store. The reports
on disk only show it, so a kill between a decision and its reports loses nothing.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock
from pydantic import ValidationError

from auditor.intake.snapshot import normal
from auditor.results.adoption import adopt_class, adopt_folders
from auditor.results.decisions import DecisionStore, Event, Made
from auditor.results.output import as_input_error, write_durably, write_files
from auditor.results.state import STATE, Member, Slot, State
from reference_impls.common.errors import InputError
from reports.gradebook.term import Submitter, Term
from reports.grading.grade import grade, was_set
from reports.layout.prose import to_plain
from reports.record.complaints import complaint
from reports.record.model import AssignmentResult, Audit, Decision, Override, load_audit
from reports.staff.cohort import cohort_files
from reports.student.decisions import account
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
        self._state = State(members={only: Member()} if lone and only else {})
        self._version: _Version = None
        self._records: dict[str, tuple[_Version, Audit]] = {}

    @classmethod
    def open(cls, path: Path) -> Self:
        """Open a class's folder, one audit's folder or its `audit.json`."""
        if path.name == "audit.json" and path.is_file():
            path = path.parent
        if (path / "audit.json").is_file() and not _is_class(path):
            return cls.for_one(path, normal(load_audit(path).submission.name))
        was_written = (path / "failures.json").is_file() and (path / "index.html").is_file()
        if not (_is_class(path) or was_written or any(path.glob("*/audit.json"))):
            raise InputError(f"{path}: 감사 기록(audit.json)이 없다. audit 또는 cohort 명령의 --out 폴더를 준다.")
        return cls.for_class(path)

    @classmethod
    def for_class(cls, root: Path) -> Self:
        """Open a class's folder or begin one, and take in the records that it does not know yet."""
        folder = cls(root)
        with folder.editing() as state:
            adopt = adopt_folders if _is_class(root) else adopt_class
            folder.notices += adopt(root, state, folder.decisions)
        return folder

    @classmethod
    def for_one(cls, out: Path, name: str) -> Self:
        """Open the folder of one submission: as a part of its class if it lies in one, and else alone."""
        out = out.resolve()
        if normal(out.name) != name or not _is_class(out.parent):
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
            state = self.state if self.lone else self._read_state()
            before = state.model_dump_json(exclude_defaults=True)
            yield state
            after = state.model_dump_json(exclude_defaults=True)
            if not self.lone and (after != before or not self._file.exists()):
                write_durably(self._file, after.encode())
                self._state, self._version = state, _version(self._file)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out. A lone audit without decisions has no state to guard."""
        if self.lone and not self._file.parent.exists():
            yield
            return
        with as_input_error(self.root), self._lock:
            yield

    def folder_of(self, name: str) -> Path:
        return self.root if self.lone else self.root / name

    def members(self) -> list[str]:
        """Return who is in the class. One whose folder the TA deleted is not, until it is audited again."""
        return sorted(
            name
            for name, member in self.state.members.items()
            if member.active and (member.failure or _is_pending(member) or self.folder_of(name).is_dir())
        )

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

    def saved_scores(self) -> dict[tuple[str, str], float | None]:
        """Return the score in each record, by submission and assignment, except of what was neither set nor done."""
        results = ((name, result) for name in self.names() for result in self.record(name).assignments)
        return {(name, result.id): result.score for name, result in results if was_set(result)}

    def changes_since(self, before: Mapping[tuple[str, str], float | None]) -> list[ScoreChange]:
        """Return the scores that differ from those which `saved_scores` gave earlier."""
        after = self.saved_scores()
        return [ScoreChange(*key, score, after[key]) for key, score in before.items() if after.get(key, score) != score]

    def audit(self, name: str) -> Audit:
        """Return a member's marks for the TA. A mark that is not fresh is held, and a withdrawn one is left out."""
        record, state = self.record(name), self.state
        results = {result.id: result for result in record.assignments}
        for id, slot in state.members.get(name, Member()).slots.items():
            if slot.withdrawn:
                results.pop(id, None)
            elif doubt := state.doubt(slot, id):
                title = state.terms.assignments[id].title if state.terms and id in state.terms.assignments else id
                result = results.get(id) or AssignmentResult(id=id, title=title, status="not-checked")
                held = {"status": "not-checked", "reason": doubt, "remedy": "", "observations": []}
                results[id] = result.model_copy(update=held)
        return self.graded(record.model_copy(update={"assignments": list(results.values())}))

    def graded(self, record: Audit) -> Audit:
        """Return a record graded under the class's terms and today's decisions."""
        name, state = normal(record.submission.name), self.state
        slots = state.members.get(name, Member()).slots
        decisions = [_decision(record, entry.made) for entry in self.decisions.in_force(name)]
        if state.terms:
            record = state.terms.applied(record)
        results = [slots.get(result.id, Slot()).applied(result) for result in record.assignments]
        return grade(record.model_copy(update={"assignments": results, "decisions": decisions}))

    def covers(self, override: Override) -> tuple[str, ...]:
        """Return the ids that a decision would cover in the saved record, if there is one."""
        name = normal(override.submission)
        record = self.readable_record(name) if name in self.state.members else None
        return Made.on(record, override).covers if record else ()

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
                after = self.graded(before)
                if always or after != before:
                    self.note_copies(write_files(self.folder_of(name), render_files(after)))
                changes += score_changes(before, after)
        return changes

    def term(self, audits: Mapping[str, Audit]) -> Term:
        """Return the class's marks by student. `audits` are those of the members that have a record."""
        names, state, submitters = self.members(), self.state, []
        for name in names:
            member = state.members[name]
            slots = {id: slot for id, slot in member.slots.items() if not slot.withdrawn}
            open_ones = [id for id, slot in slots.items() if slot.handed_in or state.doubt(slot, id)]
            platform = next((slot.upload.platform for slot in slots.values() if slot.upload), None)
            submitters.append(Submitter(name, audits.get(name), open_ones, member.people, platform))
        assignments = state.terms.assignments if state.terms else {}
        optional = [id for id, terms in assignments.items() if terms.optional and id not in state.named]
        return Term(submitters, state.roster, list(assignments), optional)

    def write_overview(self, gathering: int = 0, tables: bool = True) -> None:
        """Rewrite the class's pages and tables. `gathering` submissions still await their further evidence."""
        if self.lone:
            return
        audits, failures = {name: self.audit(name) for name in self.names()}, self.failures()
        files = _term_files(self.root, self.term(audits)) if tables else {}
        beside = ("term.csv", "term.xlsx", "similarity.html")
        linked = [name for name in beside if name in files or (self.root / name).is_file()]
        files["failures.json"] = json.dumps(failures, indent=1).encode()
        files |= cohort_files(audits.values(), failures, self.waiting(), gathering, linked)
        self.note_copies(write_files(self.root, files))

    def doubt_lines(self, names: Iterable[str]) -> Iterator[str]:
        """Yield a line for each decision that needs another look, and for each mark that is not fresh."""
        for name in names:
            for decision in self.record(name).decisions:
                if decision.changed or decision.unmatched or decision.overtaken:
                    target = decision.override.finding or decision.override.assignment or ""
                    yield f"{name} {target}: {to_plain(account(decision))}"
            for id, slot in self.state.members[name].slots.items():
                if not slot.withdrawn and (doubt := self.state.doubt(slot, id)):
                    yield f"{name} {id}: 점수를 보류한다. {doubt}"

    def note_copies(self, copies: Collection[Path]) -> None:
        """Tell the TA where files that they had edited were kept."""
        self.notices += [f"auditor가 쓴 뒤에 바뀐 파일이어서 따로 남겼다: {copy}" for copy in copies]

    def _problem(self, name: str) -> str | None:
        """Return None for a member with a record to show, an empty text for one that waits, and else the cause."""
        member = self.state.members[name]
        if member.failure and all(slot.doubt or slot.pending or not slot.handed_in for slot in member.slots.values()):
            return member.failure
        try:
            self.record(name)
        except InputError as error:
            return "" if _is_pending(member) else member.failure or str(error)
        return None

    def _read_state(self) -> State:
        try:
            return State.model_validate_json(self._file.read_bytes())
        except FileNotFoundError:
            return State()
        except OSError as error:
            raise InputError(f"{self._file}: 분반의 상태를 읽을 수 없다 ({error.strerror}).") from error
        except ValidationError as error:
            raise InputError(
                f"{self._file}: 분반의 상태가 깨졌거나 더 새로운 형식이다({complaint(error)}). "
                "이 파일만 지우면 감사 기록에서 다시 만들고, 조교의 결정은 그대로 남는다."
            ) from error


def score_changes(before: Audit, after: Audit) -> list[ScoreChange]:
    """Return the assignments whose scores differ between two gradings of one record."""
    scores = {result.id: result.score for result in before.assignments}
    changed = (result for result in after.assignments if result.score != scores.get(result.id))
    return [ScoreChange(after.submission.name, result.id, scores.get(result.id), result.score) for result in changed]


def _is_class(root: Path) -> bool:
    return (root / STATE / "class.json").is_file()


def _is_pending(member: Member) -> bool:
    return any(slot.pending for slot in member.slots.values())


def _decision(record: Audit, made: Made) -> Decision:
    """What an event does not say comes from the record in which the decision first held, or else from this one."""
    said = made.override.without_patch_text()
    held = next((decision for decision in record.decisions if decision.override.without_patch_text() == said), None)
    fingerprint = made.fingerprint or (held or Made.on(record, made.override)).fingerprint or ""
    covers = made.covers or (held.covers if held else ())
    return Decision(override=made.override, fingerprint=fingerprint, covers=list(covers))


def _version(path: Path) -> _Version:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def _term_files(root: Path, term: Term) -> dict[str, bytes]:
    """Return the term's tables, unless those in `root` say the same: a workbook's bytes differ at every saving."""
    from reports.gradebook.term_table import as_csv, as_xlsx, marks_table  # pandas takes a second to load

    table = marks_table(term)
    text = as_csv(table)
    if (root / "term.xlsx").is_file() and (root / "term.csv").is_file() and (root / "term.csv").read_bytes() == text:
        return {}
    return {"term.xlsx": as_xlsx(table), "term.csv": text}
