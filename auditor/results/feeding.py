"""Overrides files feed the decision store: those that are given replace what files said before, and nothing else."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from auditor.intake.snapshot import normal
from auditor.results.decisions import DecisionStore, Entry, Made, default_author
from reference_impls.common.text import quote
from reports.layout.prose import to_plain
from reports.record.model import Decision, Override
from reports.record.overrides import Overrides, load_overrides
from reports.student.decisions import account

Covers = Callable[[Override], tuple[str, ...]]  # gives the ids that a new decision is about


@dataclass(frozen=True)
class OverridesFiles:
    """The decisions of all files on a command line, in their order."""

    names: str
    overrides: Overrides = field(default_factory=Overrides)


def read_overrides(paths: Sequence[Path]) -> OverridesFiles | None:
    """Read the files. Without any, the decisions stay as they are."""
    if not paths:
        return None
    merged = tuple(override for path in paths for override in load_overrides(path).overrides)
    return OverridesFiles(", ".join(normal(path.name) for path in paths), Overrides(overrides=merged))


def feed(
    store: DecisionStore, files: OverridesFiles, only: str | None = None, covers: Covers = lambda override: ()
) -> list[str]:
    """Bring the store in line with the files, for all submissions or for one. Return what the TA must be told."""
    history = store.entries(only)
    given = files.overrides.of(only) if only else list(files.overrides.overrides)
    latest = {entry.override: entry for entry in history}
    refused = [latest[override] for override in given if _undone_by_hand(latest.get(override))]
    wanted = [override for override in dict.fromkeys(given) if not _undone_by_hand(latest.get(override))]
    from_files = [entry for entry in history if entry.event.file and not entry.undone_by]
    removed = [entry for entry in from_files if entry.override not in wanted]
    added, moved = _additions(wanted, [entry for entry in from_files if entry.override in wanted])
    notices = [f"되돌린 결정이어서 조정 파일에 있어도 적용하지 않는다: {describe(entry)}" for entry in refused]
    if added or removed:
        made = [latest[o].made if o in latest else Made(override=o, covers=covers(o)) for o in added]
        event = store.add(made, default_author(), [*removed, *moved], files.names)
        notices += [f"조정 파일에 없어서 뺀 결정: {describe(entry)}" for entry in removed]
        if removed:
            notices.append(f"뺀 결정을 되살리려면: auditor decisions 폴더 --restore {event.id}")
    return notices


def describe(entry: Entry) -> str:
    """Return one line that says what a decision is about and what it says."""
    override = entry.override
    target = override.finding or override.assignment
    about = f"{quote(entry.submission)} {target}" if target else quote(entry.submission)
    return to_plain(f"[{entry.id}] {about}: {account(Decision(override=override, fingerprint=''))}")


def _undone_by_hand(entry: Entry | None) -> bool:
    return bool(entry and entry.undone_by and not entry.undone_by.file)


def _additions(wanted: Sequence[Override], standing: Sequence[Entry]) -> tuple[list[Override], list[Entry]]:
    """Return what to add, and the entries that it repeats: about one target, the file's order must be the store's."""
    new: set[Override] = set()
    had = _by_target(dict.fromkeys(entry.override for entry in standing))
    for target, overrides in _by_target(wanted).items():
        same = 0
        while same < len(had[target]) and had[target][same] == overrides[same]:
            same += 1
        new.update(overrides[same:])
    return [override for override in wanted if override in new], [e for e in standing if e.override in new]


def _by_target(overrides: Iterable[Override]) -> dict[object, list[Override]]:
    groups = defaultdict[object, list[Override]](list)
    for override in overrides:
        groups[override.submission, override.finding, override.assignment].append(override)
    return groups
