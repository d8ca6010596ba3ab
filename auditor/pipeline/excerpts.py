"""What a finding points at goes into the record, so that reports need no repository: lines, cells and small inputs."""

import posixpath
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from auditor.lab.workshop import Performed
from reference_impls.common.errors import InputError
from reference_impls.common.task import Files
from reference_impls.common.text import decode
from rules.finding import Evidence, Excerpt, Finding, Place
from rules.source.project import Project
from rules.source.source import kind_of

_CONTEXT, _LONGEST_SPAN, _LINE_WIDTH, _MOST_EXCERPTS = 2, 12, 200, 3
_NOT_LINES = {".pdf", ".docx", ".hwp", ".hwpx", ".ipynb"}
_SMALL_BYTES = 16 << 10


def with_excerpts(finding: Finding, files: Files) -> Finding:
    if finding.excerpts or finding.path is None:
        return finding
    primary = Place(finding.path, finding.line, finding.note)
    groups: list[list[Place]] = []
    for place in (primary, *finding.related):
        if not place.line or place.path not in files or PurePosixPath(place.path).suffix.lower() in _NOT_LINES:
            continue
        near = next((group for group in groups if _fits(group, place)), None)
        near.append(place) if near else groups.append([place])
    end = finding.end_line or 0
    excerpts = (e for group in groups[:_MOST_EXCERPTS] for e in _excerpt(group, files, end * (primary in group)))
    return replace(finding, excerpts=tuple(excerpts))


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


def with_inputs(
    finding: Finding, performed: Mapping[str, Performed], course_inputs: Collection[str]
) -> tuple[Finding, dict[str, bytes]]:
    """Return the finding with its input files named, and those files, for a student to try by hand.

    `course_inputs` are the runs on the course's own data.
    """
    files: dict[str, bytes] = {}

    def saved(evidence: Evidence) -> Evidence:
        run = performed.get(evidence.run)
        if run is None or evidence.run in course_inputs or sum(map(len, run.recipe.inputs.values())) > _SMALL_BYTES:
            return evidence
        inputs = {f"inputs/{evidence.run[:8]}/{posixpath.basename(path)}": d for path, d in run.recipe.inputs.items()}
        files.update(inputs)
        return replace(evidence, inputs=tuple(inputs))

    if finding.severity == "strength":
        return finding, files
    return replace(finding, evidence=tuple(map(saved, finding.evidence))), files


def in_cells(finding: Finding, project: Project) -> Finding:
    """Return the finding with cells in its places. A run of a notebook counts lines through all of its code cells."""
    related = tuple(_in_cell(place, project) for place in finding.related)
    place = _in_cell(Place(finding.path or "", finding.line, cell=finding.cell), project)
    if place.cell == finding.cell:
        return replace(finding, related=related)
    return replace(finding, cell=place.cell, line=place.line, end_line=None, related=related)


def _in_cell(place: Place, project: Project) -> Place:
    module = project.module(place.path) if kind_of(place.path) == "notebook" else None
    if module is None or place.cell or not place.line:
        return place
    return module.place_of_line(place.line, place.note)
