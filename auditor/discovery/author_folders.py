"""Folders that exist only on the author's computer. In our copy of the source they become the working folder."""

import re
from collections.abc import Iterator, Mapping

from auditor.lab.call import Relocation
from rules.finding import Place

_STRING = re.compile(rb"""(["'])((?:[A-Za-z]:[/\\]|~/|/\w|\.\.[/\\])[^"'\r\n]*)\1""")
_PERSONAL = re.compile(r"[A-Za-z]:/|~/|/(home|Users|content|mnt|media|root|kaggle|Volumes|workspace)/")
_FILE_NAME = re.compile(rb"[.{%]")  # an extension, or a place for a name to be filled in


def relocations(sources: Mapping[str, bytes], missing: str = "") -> tuple[Relocation, ...]:
    """Return each string literal that names such a folder, with the literal that takes its place.

    `missing` is a path that a run failed to open. A literal that it starts with counts wherever it points.
    """
    missing = _with_slashes(missing)
    found = {}
    for data in sources.values():
        for string in _STRING.finditer(data):
            mark, literal = string.groups()
            path = _with_slashes(literal.decode(errors="replace"))
            start = re.split("[{%]", path)[0]
            starts_missing = missing.startswith(start)
            if starts_missing or _PERSONAL.match(path):
                last = re.split(rb"[/\\]", literal)[-1]
                if starts_missing and start == path:
                    is_folder = missing[len(path) :].startswith("/")
                else:
                    is_folder = bool(last) and not _FILE_NAME.search(last)
                found[string[0]] = mark + (b"." if is_folder else b"./" + last) + mark
    moved = (Relocation(old, new, tuple(_places(sources, old))) for old, new in found.items())
    return tuple(relocation for relocation in moved if relocation.places)


def _places(sources: Mapping[str, bytes], literal: bytes) -> Iterator[Place]:
    """Yield the lines that put a literal into a path. For a named constant, its first use comes before it."""
    for path, data in sources.items():
        lines = data.splitlines()
        for number, line in enumerate(lines, 1):
            if literal not in line or line.lstrip().startswith((b"#", b"//")):
                continue
            if constant := re.search(rb"(\w+)\s*=\s*r?" + re.escape(literal) + rb"\s*(;|#|$)", line):
                name = re.compile(rb"\b" + constant[1] + rb"\b")
                uses = (n for n, other in enumerate(lines, 1) if n != number and name.search(other.partition(b"#")[0]))
                if use := next(uses, None):
                    yield Place(path, use, "작성한 컴퓨터의 폴더를 쓰는 곳")
            yield Place(path, number, "작성한 컴퓨터의 폴더")


def _with_slashes(path: str) -> str:
    return re.sub(r"\\+", "/", path)
