"""Applies the rules' clear fixes, one after another, and saves the result."""

import os
import shutil
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from auditor.hook.worktree import Files
from reference_impls.common.text import quote
from rules.finding import Finding, Skip
from rules.patches.apply import fixed_files
from rules.rule import Rule, static_rules
from rules.silencing import mark_silenced
from rules.source.project import Project
from rules.static import run_static


@dataclass
class Repair:
    """`files` holds the new content of those that change."""

    files: dict[str, bytes] = field(default_factory=dict)
    fixed: list[Finding] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)


def repair(project: Project, findings: list[Finding]) -> Repair:
    """Only files in focus change, and silenced findings are left alone."""
    done = Repair()
    for rule in filter(lambda rule: rule.fix, static_rules()):
        paths = [found.path for found in findings if found.rule == rule.id and found.path and not found.silenced]
        tried: set[str] = set()
        for path in paths:  # a turn for each finding, so a fix that does not cure cannot loop
            _fix_one(project, rule, path, tried, done)
    return done


def _fix_one(original: Project, rule: Rule, path: str, tried: set[str], done: Repair) -> None:
    """The rule looks again each time, since an earlier fix may have moved the lines."""
    files: Mapping[str, bytes] = ChainMap(done.files, original.files)  # type: ignore[arg-type]
    project = Project(files, focus=[path])
    results = run_static(project, [rule])
    current = mark_silenced(project, (result for result in results if isinstance(result, Finding)))
    clear = (found for found in current if not (rule.guesses and found.basis == "suspected"))
    found = next((found for found in clear if not found.silenced and found.id not in tried), None)
    if found is None:
        return
    changed = fixed_files(project, found)
    if isinstance(changed, Skip):
        done.skips.append(changed)
    elif changed and all(map(original.in_focus, changed)):
        done.files.update(changed)
        done.fixed.append(found)
        return
    tried.add(found.id)


def save(files: Files, done: Repair) -> None:
    """A file that cannot be written stays whole, and its fixes are taken back."""
    for path, data in done.files.items():
        try:
            _replace(files.location(path), data)
        except OSError as error:
            done.skips.append(Skip(f"{quote(path)} 파일의 자동 수정", f"파일에 쓸 수 없다 ({error.strerror})."))
            done.fixed = [found for found in done.fixed if found.path != path]


def _replace(file: Path, data: bytes) -> None:
    os.close(os.open(file, os.O_WRONLY))  # replacing would get round a read-only mode
    with TemporaryDirectory(prefix=".auditor-", dir=file.parent) as folder:
        draft = Path(folder, file.name)
        draft.write_bytes(data)
        shutil.copymode(file, draft)
        draft.replace(file)
