"""Overrides files feed the decision store. A file replaces what it said itself, and nothing else.

`_state/files.json` notes which file said each decision. It is not merged, so another TA's file of the same name is
another file.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from auditor.intake.snapshot import normal
from auditor.results.class_folder import ClassFolder
from auditor.results.deciding import made_now
from auditor.results.decisions import FROM_A_RECORD, Entry, default_author
from auditor.results.output import write_durably
from auditor.results.state import STATE, path_from
from reference_impls.common.text import quote
from reports.layout.prose import to_plain
from reports.record.model import Decision, Override
from reports.record.overrides import Overrides, load_overrides, subjects_of
from reports.student.decisions import account

_SOURCES = TypeAdapter(dict[str, str])


@dataclass(frozen=True)
class OverridesFiles:
    """The files on a command line, in their order."""

    files: Mapping[Path, Overrides]

    @property
    def overrides(self) -> Overrides:
        return Overrides(overrides=tuple(override for file in self.files.values() for override in file.overrides))


def read_overrides(paths: Sequence[Path]) -> OverridesFiles | None:
    """Read the files. Without any, the decisions stay as they are."""
    return OverridesFiles({path: load_overrides(path) for path in paths}) if paths else None


def feed(folder: ClassFolder, given: OverridesFiles, is_arriving: bool = False) -> list[str]:
    """Bring the store in line with the files, and return what the TA must be told. `is_arriving` is for `made_now`."""
    with folder.locked():
        history, sources = folder.decisions.entries(folder.only), _sources(folder)
        wanted = {
            override: path_from(folder.root, path)
            for path, file in given.files.items()
            for override in _last_words(file.of(folder.only) if folder.only else file.overrides)
        }
        latest = {entry.override: entry for entry in history}
        live = [entry for entry in history if not entry.undone_by]
        said = {entry.override for entry in live}
        refused = [latest[o] for o in wanted if o not in said and o in latest and _is_undone_by_hand(latest[o])]
        added = [o for o in wanted if o not in said and latest.get(o) not in refused]
        removed = [e for e in live if e.override not in wanted and _was_said_by(folder, e, sources.get(e.id), given)]
        notices = [f"되돌린 결정이어서 조정 파일에 있어도 적용하지 않는다: {describe(entry)}" for entry in refused]
        if added or removed:
            made = [latest[o].made if o in latest else made_now(folder, o, is_arriving) for o in added]
            lost = [f"조정 파일에 없어서 뺀 결정: {describe(entry)}" for entry in removed if entry.holds]
            names = ", ".join(normal(path.name) for path in given.files)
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


def _is_undone_by_hand(entry: Entry) -> bool:
    return entry.undone_by is not None and not entry.undone_by.file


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
        return source in {path_from(folder.root, path) for path in given.files}
    if entry.event.file == FROM_A_RECORD:
        target = entry.override.finding, entry.override.assignment
        return any((o.finding, o.assignment) == target for o in given.overrides.of(entry.submission))
    return set(entry.event.file.split(", ")) <= {normal(path.name) for path in given.files}


def _sources(folder: ClassFolder) -> dict[str, str]:
    """Return the file of each decision, by its id. Where the note is lost, no file takes a decision away."""
    try:
        return _SOURCES.validate_json((folder.root / STATE / "files.json").read_bytes())
    except (OSError, ValidationError):
        return {}
