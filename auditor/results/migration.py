"""What earlier releases left: format 1 of `_state/class.json`, and folders that the class's state does not know.

Such a folder is of version 0.1.0, or was added, renamed or copied. The records and the decisions need no change.
"""

import csv
import io
import re
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path, PurePath

from pydantic import BaseModel, TypeAdapter, ValidationError

from auditor.cache.storage import digest
from auditor.intake.snapshot import is_safe, normal
from auditor.results.decisions import DecisionStore
from auditor.results.hand_ins import HandIn, Slot, Upload, commit_facts
from auditor.results.output import UNWRITABLE
from auditor.results.state import RESERVED, KeptOptions, Member, State, Terms, path_from
from reference_impls.common.errors import InputError, os_errors_as
from reference_impls.common.text import decode
from reports.gradebook.class_list import Student
from reports.gradebook.worksheet import Times
from reports.grading.grade import was_set
from reports.record.model import AssignmentResult, Audit, HandInTime, load_audit
from reports.record.overrides import submission_of

_LONG_AGO = datetime.fromtimestamp(0, UTC)


class _Slot(BaseModel):
    download: str | None = None
    upload: Upload | None = None
    times: Times | None = None
    basis: str | None = None
    handed_in: bool = False
    expected: bool | None = None  # whether its absence costs marks; None leaves that to the record
    pending: str | None = None
    doubt: str = ""
    withdrawn: bool = False


class _Member(BaseModel):
    origin: str | None = None
    people: list[list[str]] = []
    failure: str = ""
    withdrawn: bool = False
    slots: dict[str, _Slot] = {}


class _State(BaseModel):
    terms: Terms | None = None
    audited_under: Terms | None = None
    course_file: str | None = None
    bases: dict[str, str] = {}
    schemes: dict[str, int] = {}
    named: list[str] = []
    members: dict[str, _Member] = {}
    roster: list[Student] = []
    archives: list[str] = []
    starters: list[str] = []


def is_format_1(saved: bytes) -> bool:
    """A state of format 1 does not name its format. Today's does so first."""
    return not re.match(rb'\s*\{\s*"format"\s*:\s*(?!1\b)\d', saved)


def migrated(root: Path, saved: bytes) -> State:
    """Return the state that a file of format 1 stands for. Each saved result becomes one hand-in."""
    old = _State.model_validate_json(saved)
    same = ("terms", "audited_under", "bases", "schemes", "named", "roster")
    state = State(format=2, **{name: getattr(old, name) for name in same})
    if old.course_file:
        state.set_course_file(root, _after_a_move(root, old.course_file))
    state.archives = [path_from(root, _after_a_move(root, path)) for path in old.archives]
    state.starters = [path_from(root, _after_a_move(root, path)) for path in old.starters]
    for name, member in old.members.items():
        audit = _record_in(root / name)
        if not (root / name).is_dir():  # the TA may have given the folder another name
            records = (_record_in(path.parent) for path in sorted(root.glob("*/audit.json")))
            audit = next((audit for audit in records if audit and audit.submission.name == name), None)
        slots = {id: _slot(root, id, slot, member, audit) for id, slot in member.slots.items()}
        # Deleting a member's folder took it out of the class.
        is_listed = audit or (root / name).is_dir() or member.failure or any(slot.pending for slot in slots.values())
        withdrawn = member.withdrawn or not is_listed
        state.members[name] = Member(origin=member.origin, failure=member.failure, withdrawn=withdrawn, slots=slots)
    _keep_deadlines(state)
    return state


def _hand_in_of(audit: Audit, result: AssignmentResult) -> HandIn:
    """Return the hand-in that a saved result shows, for a class that has no note of it."""
    upload, time = submission_of(audit, result.id), result.hand_in or HandInTime()
    beside = [other for other in audit.assignments if other.entry and submission_of(audit, other.id) == upload]
    return HandIn(
        id=digest([upload.name, result.id, upload.fingerprint])[:8],
        assignment=result.id,
        fingerprint=upload.fingerprint,
        programs=result.programs or {other.id: "" for other in beside},
        has_work=result.status != "absent",
        arrived=datetime.now(UTC) if time.strict else _LONG_AGO,
        times=Times.model_validate({"submitted": time.at, "extended_to": time.extended_to, "draft": time.draft}),
        is_migrated=not time.strict,
        **commit_facts(upload, result),
    )


def _keep_deadlines(state: State) -> None:
    """Keep the `--before` of each assignment whose commits were all chosen by the same one."""
    for id in sorted({id for member in state.members.values() for id in member.slots}):
        deadlines = {one.before for one in state.hand_ins(id) if one.commit}
        if len(deadlines) == 1 and (before := deadlines.pop()):
            state.kept[id] = KeptOptions(before=before)


def _failed_hand_in(id: str, reason: str) -> HandIn:
    """Return the hand-in of an upload that an earlier release could not grade."""
    key = digest(reason)
    return HandIn(id=key[:8], assignment=id, fingerprint=key, doubt="unopened", failure=reason, arrived=_LONG_AGO)


def _record_in(folder: Path) -> Audit | None:
    """Return a folder's record. A member whose record is damaged is listed as one to audit again."""
    with suppress(InputError):
        return load_audit(folder)
    return None


def _slot(root: Path, id: str, old: _Slot, member: _Member, audit: Audit | None) -> Slot:
    download = path_from(root, _after_a_move(root, old.download)) if old.download else ""
    slot = Slot(withdrawn=old.withdrawn, basis=old.basis)
    if old.pending:
        slot.pending = [path_from(root, _after_a_move(root, old.pending))]
    result = audit.result(id) if audit else None
    told = {"download": download, "upload": old.upload, "people": member.people}
    if audit and result and (old.handed_in or (was_set(result) if old.expected is None else old.expected)):
        slot.hand_ins.append(_hand_in_of(audit, result).model_copy(update=told | {"times": old.times or Times()}))
    elif old.handed_in and not old.doubt:
        reason = "감사 기록을 읽을 수 없다. cohort 명령으로 다시 채점한다."
        slot.hand_ins.append(_failed_hand_in(id, reason).model_copy(update=told))
    if old.doubt:
        slot.hand_ins.append(_failed_hand_in(id, old.doubt).model_copy(update=told))
    return slot


def _after_a_move(root: Path, absolute: str) -> Path:
    """Format 1 saved absolute paths. Where the term's folder was copied or moved, the file is now beside the class."""
    parts = PurePath(absolute).parts
    beside = (root.resolve().parent.joinpath(*parts[start:]) for start in range(1, len(parts)))
    return next((path for path in beside if path.exists()), Path(absolute))


def adopt_class(root: Path, state: State, store: DecisionStore) -> list[str]:
    """Fill an empty state from a folder that has none. Return what the TA must be told."""
    notices = adopt_folders(root, state, store)
    _keep_deadlines(state)
    if not (root / "index.html").exists() and not state.members:
        return notices
    for name, reason in _failures(root / "failures.json").items():
        member = state.members.setdefault(name, Member())
        member.failure = reason
        for id, slot in member.slots.items():
            slot.hand_ins.append(_failed_hand_in(id, reason))
    listed = _last_table(root / "grades.csv")
    if listed and (unlisted := [name for name in state.members if not {name, f"'{name}"} & listed]):
        notices.append(
            f"마지막 성적표에는 없었지만 기록이 있어 분반에 넣은 제출물: {', '.join(unlisted)}. "
            "빼려면 report 명령에 --withdraw 옵션을 준다."
        )
    return notices


def adopt_folders(root: Path, state: State, store: DecisionStore) -> list[str]:
    """Take in the records under `root` that are not in the class. A submission is who its record says it is."""
    notices = []
    strangers = [path.parent for path in sorted(root.glob("*/audit.json")) if path.parent.name not in state.members]
    records = {folder: _record_in(folder) for folder in strangers}
    names = {folder: normal(audit.submission.name if audit else folder.name) for folder, audit in records.items()}
    for folder in sorted(strangers, key=lambda folder: folder.name != names[folder]):
        name, audit = names[folder], records[folder]
        if "/" in name or not is_safe(name) or name.casefold() in RESERVED:
            notices.append(f"{folder.name} 폴더는 제출물 이름({name})을 폴더 이름으로 쓸 수 없어 분반에 넣지 않았다.")
            continue
        if not (root / name).exists():
            with os_errors_as(UNWRITABLE, root):
                shutil.copytree(folder, root / name, symlinks=True)
        if not folder.samefile(root / name):
            notices.append(
                f"{folder.name} 폴더는 {name} 제출물의 사본으로 보고 그대로 둔다. 채점은 {name} 폴더에 한다."
            )
        if name not in state.members:
            member = state.members[name] = Member()
            if audit:
                member.slots = {r.id: Slot(hand_ins=[_hand_in_of(audit, r)]) for r in audit.assignments if was_set(r)}
                state.note_schemes(audit)
                store.adopt(audit)
    return notices


def _failures(path: Path) -> dict[str, str]:
    try:
        return TypeAdapter(dict[str, str]).validate_json(path.read_bytes()) if path.is_file() else {}
    except (OSError, ValidationError) as error:
        raise InputError(
            f"{path}: 감사하지 못한 제출물의 목록을 읽을 수 없다. 이 파일을 지우고 cohort 명령을 다시 실행한다."
        ) from error


def _last_table(path: Path) -> set[str]:
    with suppress(OSError, InputError, csv.Error):
        return {row[0] for row in csv.reader(io.StringIO(decode(path.read_bytes()), newline="")) if row}
    return set()
