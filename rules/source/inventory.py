"""The size and first bytes of every file, and one finding for many files that share a fault."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from reference_impls.common.text import quote
from rules.finding import Finding, Place, Severity
from rules.source.project import Project

HEAD = 4096
_MOST_PLACES = 50


@runtime_checkable
class Peekable(Protocol):
    """Files that need not be read whole."""

    def peek(self, path: str, count: int) -> tuple[int, bytes]:
        """A file's size and its first bytes."""


class Item(NamedTuple):
    path: str
    size: int
    head: bytes


def inventory(project: Project) -> list[Item]:
    """The files in focus. Use it through `project.derived`."""
    files = project.files
    paths = project.focused
    if isinstance(files, Peekable):
        return [Item(path, *files.peek(path, HEAD)) for path in paths]
    return [Item(path, len(data := files[path]), data[:HEAD]) for path in paths]


def gathered(
    project: Project, rule: str, severity: Severity, title: str, groups: Mapping[str, Sequence[Place]], detail: str = ""
) -> Iterator[Finding]:
    """An audit gets one finding for all groups. The hook gets one a group, so that each can be silenced alone.

    `title` takes the number of files. A group is a file or a folder.
    """
    parts = [list(groups)] if project.focus is None and groups else [[name] for name in groups]
    for names in parts:
        first, *others = (place for name in names for place in groups[name])
        shown = ", ".join(f"{quote(name)} ({groups[name][0].note})" for name in names[:5])
        if len(names) > 5:
            shown += f" 외 {len(names) - 5}곳"
        yield Finding(
            rule=rule,
            title=title.format(count=len(others) + 1),
            severity=severity,
            basis="read",
            scope="hygiene",
            path=first.path,
            note=first.note,
            detail=f"{shown}. {detail}".rstrip(),
            related=tuple(others[:_MOST_PLACES]),
        )
