"""Applies the rules' fixes, one after another, and saves the result."""

import os
import shutil
from collections import ChainMap
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from auditor.hook.parts import Part
from auditor.hook.worktree import Files
from reference_impls.common.text import quote
from rules.documents.excerpts import with_marked_lines
from rules.finding import Finding, Skip
from rules.repair.diffs import git_diff
from rules.repair.fixes import fixed_files, risk_of
from rules.rule import static_rule, static_rules
from rules.silencing import mark_silenced
from rules.source.project import Project
from rules.static import run_rules

_MOST_ROUNDS = 100  # a round makes one fix in each file


class Step(NamedTuple):
    """One fix. Its diff applies after those of the steps before it. `risk` is empty for a safe fix."""

    finding: Finding
    diff: str
    risk: str
    paths: tuple[str, ...]


class Repair:
    """The fixes made so far to a project's files. `files` holds the new content of those that change."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.steps: list[Step] = []
        self.skips: list[Skip] = []

    def make(self, findings: list[Finding], project_of: Callable[[Finding], Project], *, unsafe: bool) -> None:
        """Make the safe fixes and then, if asked, the others. Only files in focus change, and nothing silenced."""
        parts = dict.fromkeys(project_of(f) for f in findings if not f.silenced and static_rule(f.rule).fix)
        for part in parts:
            self._fix_part(part, risky=False)
        if unsafe:
            for part in parts:
                self._fix_part(part, risky=True)

    def _fix_part(self, part: Project, risky: bool) -> None:
        """The rules look again after a round, since a fix may move lines, and cure or uncover other findings.

        A finding gets one fix, so one that does not cure cannot loop.
        """
        rules = [rule for rule in static_rules() if rule.fix]
        done: set[str] = set()
        for _ in range(_MOST_ROUNDS):
            files: Mapping[str, bytes] = ChainMap(dict(self.files), part.files)  # type: ignore[arg-type]
            project = Part(Project(files, focus=part.focus), files, part.sources, part.focus or ())
            results = run_rules(project, rules)
            changed: set[str] = set()
            for found in mark_silenced(project, (result for result in results if isinstance(result, Finding))):
                if found.silenced or found.path in changed or (name := _name(project, found)) in done:
                    continue
                if fixed := self._fix(project, found, risky, changed):
                    changed.update(fixed)
                    done.add(name)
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
        self.steps.append(Step(found, git_diff(project.files, files), risk, tuple(files)))
        self.files.update(files)
        return files

    def save(self, files: Files) -> None:
        """Write the changed files. One that cannot be written stays whole, and its fixes are taken back."""
        for path, data in self.files.items():
            file, problem = Path(files.location(path)), ""
            try:
                if file.read_bytes() == files[path]:
                    _replace(file, data)
                else:
                    problem = "검사하는 사이에 파일이 바뀌어 그대로 두었다."
            except OSError as error:
                problem = f"파일에 쓸 수 없다 ({error.strerror})."
            files.forget(path)
            if problem:
                self.skips.append(Skip(f"{quote(path)} 파일의 자동 수정", problem))
                self.steps = [step for step in self.steps if path not in step.paths]


def _name(project: Project, found: Finding) -> str:
    """Findings that share a key are numbered, and move up as they are fixed. So their code tells them apart."""
    return repr((found.id, [excerpt.lines for excerpt in with_marked_lines(project, found).excerpts]))


def _replace(file: Path, data: bytes) -> None:
    os.close(os.open(file, os.O_WRONLY))  # replacing would get round a read-only mode
    with TemporaryDirectory(prefix=".auditor-", dir=file.parent) as folder:
        draft = Path(folder, file.name)
        draft.write_bytes(data)
        shutil.copymode(file, draft)
        draft.replace(file)
