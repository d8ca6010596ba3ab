"""What a student hid from the hook, with `# auditor: ignore[rule]` or `[tool.auditor]`. An audit still lists it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from types import MappingProxyType
from typing import NamedTuple

from reference_impls.common.errors import InputError
from reference_impls.common.text import decode, quote
from rules.documents.formats import cell_sources
from rules.finding import Finding
from rules.source.project import Project

CONFIGURATION = "pyproject.toml"
_COMMENT = r"(?:#|<!--)\s*auditor:\s*ignore(-file)?\[([^\]\n]*)\]"


class Settings(NamedTuple):
    """`[tool.auditor]`. A pattern matches a path from the root, a folder above it, or a bare name."""

    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    per_file_ignores: Mapping[str, tuple[str, ...]] = MappingProxyType({})

    @property
    def rules(self) -> set[str]:
        """Every rule id that is named."""
        return {*self.ignore, *(rule for rules in self.per_file_ignores.values() for rule in rules)}

    def excludes(self, path: str) -> bool:
        return any(_matches(path, pattern) for pattern in self.exclude)

    def silences(self, finding: Finding) -> bool:
        path = finding.path or ""
        local = (rules for pattern, rules in self.per_file_ignores.items() if _matches(path, pattern))
        return self.excludes(path) or any(finding.rule in rules for rules in (self.ignore, *local))


def read_settings(files: Mapping[str, bytes]) -> Settings:
    """Raises `InputError` where the table is malformed."""
    if CONFIGURATION not in files or b"auditor" not in files[CONFIGURATION].replace(b"\0", b""):
        return Settings()
    import tomllib

    try:
        tools = tomllib.loads(decode(files[CONFIGURATION], CONFIGURATION)).get("tool", {})
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{CONFIGURATION}: TOML 문법에 맞지 않는다 ({error}).") from None
    table = _table(_table(tools, "tool").get("auditor", {}), "tool.auditor")
    if unknown := sorted(table.keys() - {"ignore", "exclude", "per-file-ignores"}):
        raise InputError(
            f"{CONFIGURATION}: [tool.auditor]에 알 수 없는 항목이 있다: {quote(unknown[0])}. "
            "쓸 수 있는 항목은 ignore, exclude, per-file-ignores다."
        )
    per_file = _table(table.get("per-file-ignores", {}), "per-file-ignores")
    return Settings(
        _strings(table, "ignore"), _strings(table, "exclude"), {name: _strings(per_file, name) for name in per_file}
    )


def _table(value: object, name: str) -> dict[str, object]:
    if not isinstance(value, dict):
        raise InputError(f"{CONFIGURATION}: {quote(name)} 항목은 표여야 한다.")
    return value


def _strings(table: Mapping[str, object], name: str) -> tuple[str, ...]:
    value = table.get(name, [])
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise InputError(f"{CONFIGURATION}: [tool.auditor]의 {quote(name)} 항목은 문자열의 목록이어야 한다.")
    return tuple(value)


def _matches(path: str, pattern: str) -> bool:
    pattern = pattern.replace("\\", "/").removeprefix("./").rstrip("/")
    parts = path.split("/")
    names = [*parts, *("/".join(parts[:length]) for length in range(2, len(parts) + 1))]
    return any(name == pattern or fnmatchcase(name, pattern) for name in names)


def mark_silenced(project: Project, findings: Iterable[Finding]) -> list[Finding]:
    """The same findings, with `silenced` set on those that the hook would not show."""
    try:
        settings = read_settings(project.files)
    except InputError:  # the hook refuses such a file, so it hides nothing
        settings = Settings()
    findings = list(findings)
    paths = {finding.path for finding in findings if finding.path and finding.path in project.files}
    comments = {path: set(_comments(project, path)) for path in paths}

    def hidden(finding: Finding) -> bool:
        here = {(finding.rule, None, None), (finding.rule, finding.cell, finding.line)}
        return settings.silences(finding) or not here.isdisjoint(comments.get(finding.path or "", ()))

    return [replace(f, silenced=True) if f.severity != "strength" and hidden(f) else f for f in findings]


def _comments(project: Project, path: str) -> Iterator[tuple[str, int | None, int | None]]:
    """Each as (rule, cell, line), with no line for the whole file. One on a line of its own covers the next too."""
    for cell, text in _texts(path, project.files[path]):
        for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
            for comment in re.finditer(_COMMENT, line):
                for rule in comment[2].replace(",", " ").split():
                    yield (rule, None, None) if comment[1] else (rule, cell, number)
                    if not line[: comment.start()].strip():
                        yield rule, cell, number + 1


def _texts(path: str, data: bytes) -> list[tuple[int | None, str]]:
    if b"auditor:" not in data.replace(b"\0", b""):
        return []
    if path.lower().endswith(".ipynb"):
        return list(cell_sources(data).items())
    try:
        return [(None, decode(data))]
    except InputError:
        return []
