"""What `setup.py`, `setup.cfg` and `pyproject.toml` say about licences and entry points. Nothing is run."""

import ast
import posixpath
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from rules.finding import Place
from rules.source.module import Module
from rules.source.project import Project

Field = Literal["license", "classifiers", "entry_points"]
PACKAGING_FILES = ("setup.py", "setup.cfg", "pyproject.toml")
_FIELDS: tuple[Field, ...] = ("license", "classifiers", "entry_points")


class Declared(NamedTuple):
    """One string of a field."""

    field: Field
    text: str
    place: Place


def text_of(project: Project, path: str) -> str:
    """The ASCII of a file. That is all there is to the names of packages, versions and licences."""
    return project.files[path].decode("ascii", "ignore").replace("\0", "")


def packaging_files(project: Project) -> list[str]:
    names = ((path, posixpath.basename(path)) for path in project.files if "site-packages/" not in path)
    return sorted(path for path, name in names if name in PACKAGING_FILES)


def declarations(project: Project, path: str) -> list[Declared]:
    if path.endswith(".py"):
        module = project.module(path)
        return list(_in_setup(module)) if module else []
    text = text_of(project, path)
    lines = text.split("\n")
    return [
        Declared(field, value, Place(path, _line_of(lines, "license" if field == "license" else "", value)))
        for field, value in (_in_toml(text) if path.endswith(".toml") else _in_cfg(text))
    ]


def _line_of(lines: list[str], *parts: str) -> int | None:
    return next((number for number, line in enumerate(lines, 1) if all(part in line for part in parts)), None)


def _in_setup(module: Module) -> Iterator[Declared]:
    keywords = {keyword.arg: keyword.value for call in module.calls_named("setup") for keyword in call.keywords}
    for field in _FIELDS:
        value: ast.AST | None = keywords.get(field)
        if isinstance(value, ast.Name) and (variable := module.variable(value)):
            value = variable.value
        if not isinstance(value, (ast.Constant, ast.List, ast.Tuple, ast.Dict)):
            continue
        for node in ast.walk(value):
            whole = not isinstance(module.parent(node), (ast.JoinedStr, ast.BinOp, ast.Attribute, ast.Call))
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and whole:
                yield Declared(field, node.value, module.place(node))


def _in_toml(text: str) -> Iterator[tuple[Field, str]]:
    import tomllib

    try:
        data = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return
    for table in (_at(data, "project"), _at(data, "tool", "poetry")):
        licence = _at(table, "license", "text") or _at(table, "license")
        if isinstance(licence, str):
            yield "license", licence
        yield from (("classifiers", value) for value in _strings(_at(table, "classifiers")))
        for key in ("scripts", "gui-scripts", "entry-points"):
            yield from (("entry_points", value) for value in _strings(_at(table, key)))


def _at(table: Any, *keys: str) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)


def _in_cfg(text: str) -> Iterator[tuple[Field, str]]:
    import configparser

    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(text)
    except configparser.Error:
        return
    blocks: list[tuple[Field, str]] = [(field, parser.get("metadata", field, fallback="")) for field in _FIELDS[:2]]
    if parser.has_section("options.entry_points"):
        blocks += [("entry_points", block) for block in parser["options.entry_points"].values()]
    yield from ((field, line) for field, block in blocks for line in block.splitlines() if line)
