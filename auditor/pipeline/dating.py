"""Dating a static finding by running its rule on earlier commits, so that renames and moved lines do not matter."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace

from auditor.intake.repository import GitHistory
from auditor.intake.snapshot import Snapshot
from rules.finding import Finding
from rules.history import Commit
from rules.rule import SOURCE_PACKAGES, Rule, rules_in
from rules.source.project import Project
from rules.static import run_static

_MOST_VERSIONS = 200


def date(findings: Iterable[Finding], history: GitHistory, project: Project) -> Iterator[Finding]:
    """The findings about code whose introducing commit is certain, with that commit."""
    if not history.complete:
        return
    rules = {rule.id: rule for package in SOURCE_PACKAGES for rule in rules_in(package)}
    past = _Past(history, project)
    for finding in findings:
        wanted = finding.rule in rules and finding.severity != "note"
        if wanted and finding.path and (commit := past.introduction(finding, finding.path, rules[finding.rule])):
            yield replace(finding, commit=commit)


class _Past:
    def __init__(self, history: GitHistory, project: Project) -> None:
        self._history, self._project = history, project
        self._keys: dict[object, set[str] | None] = {}

    def introduction(self, finding: Finding, path: str, rule: Rule) -> str | None:
        """The newest commit that has the finding while none of its parents does."""
        paths = tuple(dict.fromkeys([path, *(place.path for place in finding.related)]))
        found = None
        for commit in self._to_examine(finding, rule, paths):
            if not self._has(finding, rule, paths, commit.id):
                continue
            before = [self._has(finding, rule, paths, parent) for parent in self._history.parents(commit.id)]
            if None in before:
                found = commit.id  # its parent does not parse, so an earlier commit may still have it
            elif not any(before):
                return commit.id
        return found

    def _to_examine(self, finding: Finding, rule: Rule, paths: tuple[str, ...]) -> Iterator[Commit]:
        """Yield the newest commits one by one. Among the older ones, bisection finds where the finding begins."""
        commits = self._history.touching(paths)
        older = commits[:-_MOST_VERSIONS]
        yield from reversed(commits[-_MOST_VERSIONS:])
        first = bisect_left(older, True, key=lambda commit: bool(self._has(finding, rule, paths, commit.id)))
        yield from older[first : first + 1]

    def _has(self, finding: Finding, rule: Rule, paths: tuple[str, ...], commit: str) -> bool | None:
        files = self._history.files_at(commit)
        names = [self._history.path_at(path, commit) for path in paths]
        if names[0] is None:
            return False
        version = (rule.id, paths, *(name and files.blobs[name].id for name in names))
        if version not in self._keys:
            project = self._around(paths, commit, names[0])
            results = run_static(project, [rule])
            keys = {result.key for result in results if isinstance(result, Finding) and result.path == names[0]}
            self._keys[version] = keys if project.module(names[0]) else None
        known = self._keys[version]
        return None if known is None else finding.key in known

    def _around(self, paths: tuple[str, ...], commit: str, focus: str) -> Project:
        """The top-level folders that hold the file's program. With all the rest, dating would take quadratic time."""
        module = self._project.module(paths[0])
        program = [other.path for other in self._project.program(module)] if module else []
        names = (self._history.path_at(path, commit) or path for path in (*paths, *program))
        folders = tuple({name.partition("/")[0] + "/" for name in names})
        everything = self._history.files_at(commit).blobs
        files = Snapshot(
            {path: blob for path, blob in everything.items() if path.startswith(folders) or "/" not in path}
        )
        entries = {key: self._history.path_at(entry, commit) for key, entry in self._project.entries.items()}
        return Project(files, {key: name for key, name in entries.items() if name and name in files}, focus=[focus])
