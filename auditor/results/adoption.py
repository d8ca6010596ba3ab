"""Folders that the class's state does not know: those of version 0.1.0, and those added, renamed or copied."""

import csv
import io
import shutil
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from auditor.intake.snapshot import is_safe, normal
from auditor.results.decisions import DecisionStore
from auditor.results.hand_ins import Slot
from auditor.results.migration import failed_hand_in, hand_in_of, keep_deadlines, record_in
from auditor.results.output import as_input_error
from auditor.results.state import RESERVED, Member, State
from reference_impls.common.errors import InputError
from reference_impls.common.text import decode
from reports.grading.grade import was_set


def adopt_class(root: Path, state: State, store: DecisionStore) -> list[str]:
    """Fill an empty state from a folder that has none. Return what the TA must be told."""
    notices = adopt_folders(root, state, store)
    keep_deadlines(state)
    if not (root / "index.html").exists() and not state.members:
        return notices
    for name, reason in _failures(root / "failures.json").items():
        member = state.members.setdefault(name, Member())
        member.failure = reason
        for id, slot in member.slots.items():
            slot.hand_ins.append(failed_hand_in(id, reason))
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
    records = {folder: record_in(folder) for folder in strangers}
    names = {folder: normal(audit.submission.name if audit else folder.name) for folder, audit in records.items()}
    for folder in sorted(strangers, key=lambda folder: folder.name != names[folder]):
        name, audit = names[folder], records[folder]
        if "/" in name or not is_safe(name) or name.casefold() in RESERVED:
            notices.append(f"{folder.name} 폴더는 제출물 이름({name})을 폴더 이름으로 쓸 수 없어 분반에 넣지 않았다.")
            continue
        if not (root / name).exists():
            with as_input_error(root):
                shutil.copytree(folder, root / name, symlinks=True)
        if not folder.samefile(root / name):
            notices.append(
                f"{folder.name} 폴더는 {name} 제출물의 사본으로 보고 그대로 둔다. 채점은 {name} 폴더에 한다."
            )
        if name not in state.members:
            member = state.members[name] = Member()
            if audit:
                member.slots = {r.id: Slot(hand_ins=[hand_in_of(audit, r)]) for r in audit.assignments if was_set(r)}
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
