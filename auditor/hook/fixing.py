"""Applies the rules' fixes, one after another, and saves the result."""

import os
import shutil
from collections import ChainMap
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from auditor.hook.worktree import Files
from reference_impls.common.text import quote
from rules.finding import Finding, Skip
from rules.repair.diffs import git_diff
from rules.repair.fixes import fixed_files, risk_of
from rules.rule import Rule, static_rules
from rules.silencing import mark_silenced
from rules.source.project import Project
from rules.static import run_static


class Step(NamedTuple):
    """One fix. Its diff applies after those of the steps before it. `risk` is empty for a safe fix."""

    finding: Finding
    diff: str
    risk: str


class Repair:
    """The fixes made so far to a project's files. `files` holds the new content of those that change."""

    def __init__(self, project: Project) -> None:
        self.files: dict[str, bytes] = {}
        self.steps: list[Step] = []
        self.skips: list[Skip] = []
        self._original = project

    def make(self, findings: list[Finding], *, unsafe: bool) -> None:
        """Make the safe fixes and then, if asked, the others. Only files in focus change, and nothing silenced."""
        for risky in [False, True] if unsafe else [False]:
            for rule in static_rules():
                paths = [found.path for found in findings if found.rule == rule.id and not found.silenced]
                if rule.fix and paths:
                    self._fix_rule(rule, paths, risky)

    def _fix_rule(self, rule: Rule, paths: list[str | None], risky: bool) -> None:
        """The rule looks again after a file has changed, since a fix may move lines or cure other findings."""
        tried: set[str] = set()
        while True:
            files: Mapping[str, bytes] = ChainMap(dict(self.files), self._original.files)  # type: ignore[arg-type]
            project = Project(files, focus=self._original.focus)
            results = run_static(project, [rule])
            current = mark_silenced(project, (result for result in results if isinstance(result, Finding)))
            changed: set[str] = set()
            for found in current:
                if found.silenced or found.id in tried or found.path not in paths or found.path in changed:
                    continue
                if fixed := self._fix(project, found, risky, changed):
                    paths.remove(found.path)  # a turn for each finding, so a fix that does not cure cannot loop
                    changed.update(fixed)
                else:
                    tried.add(found.id)
            if not changed:
                return

    def _fix(self, project: Project, found: Finding, risky: bool, changed: set[str]) -> Mapping[str, bytes]:
        files = fixed_files(project, found)
        if isinstance(files, Skip):
            if files not in self.skips:
                self.skips.append(files)
            return {}
        risk = risk_of(found, files)
        if not files or (risk and not risky) or not changed.isdisjoint(files) or not all(map(project.in_focus, files)):
            return {}
        self.steps.append(Step(found, git_diff(project.files, files), risk))
        self.files.update(files)
        return files

    def save(self, files: Files) -> None:
        """Write the changed files. One that cannot be written stays whole, and its fixes are taken back."""
        for path, data in self.files.items():
            try:
                _replace(Path(files.location(path)), data)
            except OSError as error:
                self.skips.append(Skip(f"{quote(path)} 파일의 자동 수정", f"파일에 쓸 수 없다 ({error.strerror})."))
                self.steps = [step for step in self.steps if step.finding.path != path]


def _replace(file: Path, data: bytes) -> None:
    os.close(os.open(file, os.O_WRONLY))  # replacing would get round a read-only mode
    with TemporaryDirectory(prefix=".auditor-", dir=file.parent) as folder:
        draft = Path(folder, file.name)
        draft.write_bytes(data)
        shutil.copymode(file, draft)
        draft.replace(file)
