"""The submission's history as rules see it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from reference_impls.common.task import Files


@dataclass(frozen=True)
class Commit:
    """A commit, without its author: reports name no one."""

    id: str
    date: str  # the author's, in ISO 8601 with its offset
    subject: str


class History(Protocol):
    """The commits behind the audited tree. A plain folder has none. Paths are those of the audited tree."""

    @property
    def complete(self) -> bool:
        """False for a shallow clone or a plain folder, which cannot support "introduced in"."""

    def touching(self, paths: Iterable[str]) -> Sequence[Commit]:
        """The commits that changed any of these files, under this or an earlier name, oldest first."""

    def path_at(self, path: str, commit: str) -> str | None:
        """What a file was called at a commit, or None if it did not exist yet."""

    def files_at(self, commit: str) -> Files:
        """The whole tree of a commit, read lazily, under that commit's own paths."""
