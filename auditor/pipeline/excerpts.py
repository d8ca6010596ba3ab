"""Copying the lines that a finding points at into the record, so that reports need no repository."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from reference_impls.common.errors import InputError
from reference_impls.common.task import Files
from reference_impls.common.text import decode
from rules.finding import Excerpt, Finding, Place

_CONTEXT, _LONGEST_SPAN, _LINE_WIDTH, _MOST_EXCERPTS = 2, 12, 200, 3
_NOT_LINES = {".pdf", ".docx", ".hwp", ".hwpx", ".ipynb"}


def with_excerpts(finding: Finding, files: Files) -> Finding:
    if finding.excerpts or finding.path is None:
        return finding
    primary = Place(finding.path, finding.line, finding.note)
    places = [p for p in (primary, *finding.related) if p.line and p.path in files and _has_lines(p.path)]
    groups: list[list[Place]] = []
    for place in places:
        near = next((group for group in groups if _fits(group, place)), None)
        near.append(place) if near else groups.append([place])
    end = finding.end_line or 0
    excerpts = (e for group in groups[:_MOST_EXCERPTS] for e in _excerpt(group, files, end * (primary in group)))
    return replace(finding, excerpts=tuple(excerpts))


def _has_lines(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() not in _NOT_LINES


def _fits(group: list[Place], place: Place) -> bool:
    lines = [other.line or 0 for other in (*group, place)]
    return place.path == group[0].path and max(lines) - min(lines) <= _LONGEST_SPAN


def _excerpt(group: list[Place], files: Files, end: int) -> Iterator[Excerpt]:
    path, marked = group[0].path, [place.line or 0 for place in group]
    try:
        lines = decode(files[path]).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    except InputError:
        return
    if max(marked) > len(lines):
        return
    first = max(min(marked) - _CONTEXT, 1)
    last = min(max(*marked, min(end, min(marked) + _LONGEST_SPAN)) + _CONTEXT, len(lines))
    while first < min(marked) and not lines[first - 1].strip():
        first += 1
    while last > max(marked) and not lines[last - 1].strip():
        last -= 1
    shown = tuple(line if len(line) <= _LINE_WIDTH else line[:_LINE_WIDTH] + "…" for line in lines[first - 1 : last])
    notes = {place.line or 0: place.note for place in reversed(group)}
    yield Excerpt(path, first, shown, tuple(sorted(notes.items())))
