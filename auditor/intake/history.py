"""The commits behind an audited tree, read in one pass of `git log`."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from auditor.intake.repository import Repository
from auditor.intake.snapshot import Snapshot, normal
from reference_impls.common.errors import InputError
from rules.history import Commit
from rules.memo import remembered


@dataclass(frozen=True)
class _Change:
    position: int  # of its commit in the log, newest first
    status: str  # git's letter: added, modified, renamed, ...
    before: str
    after: str


class GitHistory:
    """Meets `rules.history.History`. Without a repository it is empty."""

    def __init__(self, repository: Repository | None = None, head: str | None = None, tip: str | None = None) -> None:
        """`tip` is the branch's newest commit, where a deadline has made `head` an earlier one."""
        self._repository, self._tip = repository, tip or head
        self._order: list[Commit] = []
        self._parents: dict[str, list[str]] = {}
        self._committed: dict[str, str] = {}
        self._changes: dict[str, list[_Change]] = defaultdict(list)
        if repository and head:
            log = ("log", "--raw", "-z", "--root", "--date-order", "--format=%H %aI %cI %P%x00%s", head)
            try:
                self._parse(repository.git(*log, "-M", "--"))
            except InputError:
                # Matching edited renames reads blobs, which a partial copy lacks; exact renames need only their ids.
                self._parse(repository.git(*log, "-M100%", "--"))

    @property
    def complete(self) -> bool:
        return self._repository is not None and not self._repository.shallow and bool(self._order)

    @cached_property
    def commits(self) -> dict[str, Commit]:
        return {commit.id: commit for commit in self._order}

    def parents(self, commit: str) -> list[str]:
        return self._parents[commit]

    def last_dated(self, commits: Iterable[str]) -> str:
        """Return the latest author or committer date of these commits. Amending a commit renews only the second."""
        dates = (date for commit in commits for date in (self.commits[commit].date, self._committed[commit]))
        return max(dates, key=datetime.fromisoformat)

    def touching(self, paths: Iterable[str]) -> list[Commit]:
        positions = {change.position for path in paths for change in self._lineage(path)}
        return [self._order[position] for position in sorted(positions, reverse=True)]

    def path_at(self, path: str, commit: str) -> str | None:
        files = self.files_at(commit)
        renames = self._renames(path)
        later = [change.before for change in renames if change.position < self._positions[commit]]
        # On a side branch the log's order says little, so any name of the file that the tree holds will do.
        return next((name for name in (*later[-1:], path, *(c.before for c in renames)) if name in files), None)

    def files_at(self, commit: str) -> Snapshot:
        return self._repository.snapshot(commit) if self._repository else Snapshot({})

    def other_branches(self) -> dict[str, Snapshot]:
        """Return the files of each branch that was not merged into the audited one."""
        if self._repository is None or self._tip is None:
            return {}
        return {name: self.files_at(commit) for name, commit in self._repository.other_branches(self._tip).items()}

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {commit.id: position for position, commit in enumerate(self._order)}

    @remembered
    def _renames(self, path: str) -> list[_Change]:
        return [change for change in self._lineage(path) if change.before != change.after]

    def _lineage(self, path: str) -> Iterator[_Change]:
        """Yield a file's changes, newest first, through renames and back to where it was added."""
        after = -1
        while True:
            changes = self._changes.get(path, [])
            index = bisect_right(changes, after, key=lambda change: change.position)
            if index == len(changes):
                return
            change = changes[index]
            yield change
            if change.status == "A":
                return
            path, after = change.before, change.position

    def _parse(self, log: str) -> None:
        fields = iter(log.split("\0"))
        for field in fields:
            if field.lstrip("\n").startswith(":"):
                status = field.split()[-1][0]
                before = normal(next(fields))
                after = normal(next(fields)) if status in "RC" else before
                if status != "D":
                    self._changes[after].append(_Change(len(self._order) - 1, status, before, after))
            elif field.strip():
                commit, date, committed, *parents = field.split()
                self._order.append(Commit(commit, date, normal(next(fields))[:200]))
                self._parents[commit], self._committed[commit] = parents, committed
