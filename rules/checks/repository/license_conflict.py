"""The licence file, the package metadata and its classifiers name different licences."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from reference_impls.common.text import quote
from rules.finding import Finding, Place
from rules.rule import Rule
from rules.source.imports import folders_above
from rules.source.packaging import declarations, packaging_files, text_of
from rules.source.project import Project

_MIT = "MIT License\n\nPermission is hereby granted, free of charge, ..."

RULE = Rule(
    id="license-conflict",
    name="서로 다른 라이선스 표기",
    why="라이선스 파일과 패키지 정보가 서로 다른 라이선스를 말하면, "
    "코드를 쓰려는 사람은 어느 조건을 따라야 할지 알 수 없다.",
    remedy="라이선스를 하나로 정해 모든 표기를 맞춘다. 가져온 코드가 있다면 그 코드의 라이선스를 먼저 확인한다.",
    theme="copying",
    minutes=5,
    blocks_from=None,
    firing=(
        {"LICENSE": _MIT, "pyproject.toml": '[project]\nlicense = "GPL-3.0-only"'},
        {"setup.cfg": "[metadata]\nlicense = MIT\nclassifiers =\n    License :: OSI Approved :: BSD License"},
        {
            "COPYING": "GNU LESSER GENERAL PUBLIC LICENSE",
            "setup.py": "from setuptools import setup\nsetup(license='GPL')",
        },
    ),
    silent=(
        {"LICENSE": _MIT, "pyproject.toml": '[project]\nlicense = "MIT OR Apache-2.0"'},
        {"LICENSE": _MIT, "lib/LICENSE": "Apache License 2.0", "lib/setup.cfg": "[metadata]\nlicense = Apache-2.0"},
    ),
)


_LICENCE_FILE = r"(?i)(?:un)?licen[cs]e(?:[.-].*)?|copying(?:\..*)?"
_BY_NAME = {
    "AGPL": r"\bagpl|affero",
    "LGPL": r"\blgpl|(?:lesser|library) general public",
    "GPL": r"\bgpl|gnu general public",
    "MIT": r"\bmit\b",
    "BSD": r"bsd\b",
    "Apache": r"\bapache",
    "MPL": r"\bmpl\b|mozilla public",
    "ISC": r"\bisc\b",
    "Unlicense": r"\bunlicense\b",
}
# These texts need not name themselves.
_BY_WORDING = {
    "MIT": "permission is hereby granted, free of charge",
    "BSD": "redistribution and use in source and binary",
}
_TITLE = 120  # further on, one GNU licence speaks of the others


class _Source(NamedTuple):
    label: str
    licences: frozenset[str]
    place: Place


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    for path in filter(project.in_focus, packaging_files(project)):
        sources = [source for source in (*_in_metadata(project, path), _in_files(project, path)) if source]
        if any(first.licences.isdisjoint(second.licences) for first, second in combinations(sources, 2)):
            said = [f"{source.label}: {quote(', '.join(sorted(source.licences)))}" for source in sources]
            yield RULE.finding(
                Place(path, sources[0].place.line, said[0]),
                title="라이선스 표기가 서로 어긋난다",
                severity="minor",
                detail=f"{', '.join(said)}. 어느 조건으로 쓸 수 있는 코드인지 알 수 없다.",
                related=tuple(replace(source.place, note=note) for source, note in zip(sources, said, strict=True))[1:],
            )


def _named(text: str) -> set[str]:
    return {licence for licence, pattern in _BY_NAME.items() if re.search(pattern, text.lower())}


def _in_metadata(project: Project, path: str) -> Iterator[_Source]:
    declared = declarations(project, path)
    for field, label in (("license", "패키지의 license 항목"), ("classifiers", "패키지의 classifier")):
        items = [d for d in declared if d.field == field and (field == "license" or d.text.startswith("License"))]
        if licences := frozenset(licence for item in items for licence in _named(item.text)):
            yield _Source(label, licences, items[0].place)


def _in_files(project: Project, path: str) -> _Source | None:
    """The licence files of the nearest folder that has any."""
    everywhere = sorted(p for p in project.files if re.fullmatch(_LICENCE_FILE, posixpath.basename(p)))
    for folder in folders_above(path):
        if files := [file for file in everywhere if posixpath.dirname(file) == folder]:
            texts = [" ".join(text_of(project, file).lower().split()) for file in files]
            licences = {name for text in texts for name, wording in _BY_WORDING.items() if wording in text}
            licences.update(name for text in texts for name in _named(text[:_TITLE]))
            return _Source("라이선스 파일", frozenset(licences), Place(files[0], 1)) if licences else None
    return None
