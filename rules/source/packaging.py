"""What a project says and shows of its packaging: the packages that its code needs, its licences and entry points."""

import ast
import posixpath
import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from rules.finding import Place
from rules.source.module import Module
from rules.source.project import Project

Field = Literal["license", "classifiers", "entry_points"]
PACKAGING_FILES = ("setup.py", "setup.cfg", "pyproject.toml")
_FIELDS: tuple[Field, ...] = ("license", "classifiers", "entry_points")
_ALWAYS_THERE = frozenset(("setuptools", "pkg_resources", "pip", "google", "IPython", "__main__", "_typeshed"))
_PART_OF_CYTHON = frozenset(("libc", "libcpp", "cpython", "openmp"))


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
    """What a `setup.py`, `setup.cfg` or `pyproject.toml` declares. Nothing is run."""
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


def _strings(value: object) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for member in value for text in _strings(member)]
    return [value] if isinstance(value, str) else []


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


class Use(NamedTuple):
    """The first import of a package in one file. `installs` holds that file's lines such as `pip install x`."""

    package: str
    place: Place
    installs: str


def package_uses(project: Project) -> list[Use]:
    """The uses in the files in focus, those of graded programs first. Use it through `project.derived`."""
    uses: list[Use] = []
    for module in sorted(project.checked, key=lambda module: module.path not in project.entries.values()):
        installs = re.findall(r"(?:pip3?|conda) install.*", module.text) if " install" in module.text else []
        first: dict[str, Use] = {}
        for imported in sorted(project.imports(module), key=lambda imported: imported.node.lineno):
            top = imported.name.partition(".")[0]
            external = top not in _ALWAYS_THERE | _PART_OF_CYTHON and project.is_external(module, imported)
            if external and not _is_optional(module, imported.node):
                first.setdefault(top, Use(top, module.place(imported.node), "\n".join(installs)))
        uses += first.values()
    return uses


def _is_optional(module: Module, node: ast.AST) -> bool:
    is_tried = any(isinstance(outer, ast.Try) for outer in module.ancestors(node))
    return is_tried or any("TYPE_CHECKING" in module.source(test) for test in module.conditions(node))
