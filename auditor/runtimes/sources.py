"""The files of a Java, C or C++ program, found by reading them. A submitted Makefile is never needed."""

import posixpath
import re
from functools import lru_cache

from reference_impls.common.task import Files
from reference_impls.common.text import decode

UNITS = (".c", ".cc", ".cpp", ".cxx")
_COMMENT_OR_STRING = re.compile(r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?""", re.DOTALL)
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)[">]', re.MULTILINE)
_NATIVE_MAIN = re.compile(r"\b(?:_t|w)?main\s*\(")
_FUNCTION = re.compile(r"^\w[^\n(){};=]*?\b(\w+)\s*\([^(){};]*\)\s*\{", re.MULTILINE)
_JAVA_PACKAGE = re.compile(r"^[ \t]*package\s+([\w.]+)\s*;", re.MULTILINE)
_JAVA_PART = re.compile(r"(?<![.\w])(?:class|interface|enum|record)\s+(\w+)|(\bvoid\s+main\s*\()|[{}]")


@lru_cache(maxsize=256)
def text_of(data: bytes) -> str:
    """Source as its author's editor showed it. Outside comments and strings it is ASCII, so any reading compiles."""
    return decode(data, western="latin_1").replace("\r\n", "\n")


@lru_cache(maxsize=256)
def code_of(data: bytes) -> str:
    """Source without its comments and strings."""
    return _COMMENT_OR_STRING.sub(lambda match: " " + "\n" * match[0].count("\n"), text_of(data))


def java_package(data: bytes) -> str:
    match = _JAVA_PACKAGE.search(code_of(data))
    return match[1] if match else ""


def java_types(data: bytes) -> dict[str, bool]:
    """The top-level types of a file, and whether each has a `main`."""
    types: dict[str, bool] = {}
    depth, current = 0, ""
    for part in _JAVA_PART.finditer(code_of(data)):
        depth += {"{": 1, "}": -1}.get(part[0], 0)
        if part[1] and depth == 0:
            types[current := part[1]] = False
        elif part[2] and depth == 1 and current:
            types[current] = True
    return types


def java_sources(files: Files, entry: str) -> list[str]:
    """The entry and the files that declare the types it names, directly or not."""
    package = java_package(files[entry])
    root = posixpath.dirname(entry)
    if package and f"/{root}".endswith("/" + package.replace(".", "/")):
        root = root[: -len(package)].rstrip("/")
    declaring: dict[tuple[str, str], list[str]] = {}
    for path in files:
        if path.lower().endswith(".java") and path.startswith(posixpath.join(root, "")):
            for name in java_types(files[path]):
                declaring.setdefault((java_package(files[path]), name), []).append(path)
    order = [entry]
    for path in order:
        code, own = code_of(files[path]), java_package(files[path])
        words = _words(files[path])
        for (home, name), paths in sorted(declaring.items()):
            visible = home == own or (home and f"{home}." in code)
            if name in words and visible and not any(other in order for other in paths):
                order.append(max(paths, key=lambda other: (_nearness(other, path), _stem(other) == name)))
    return order


def includes(files: Files, path: str) -> dict[str, str | None]:
    """Each included name and the submission's file that it means. Case and backslashes count as on Windows."""
    found: dict[str, str | None] = {}
    for mark, name in _INCLUDE.findall(text_of(files[path])):
        wanted = name.replace("\\", "/").lower()
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(path).lower(), wanted))
        matches = [other for other in files if other.lower() == beside] if mark == '"' else []
        if not matches and "." in wanted:
            matches = [other for other in files if f"/{other.lower()}".endswith(f"/{wanted}")]
            matches = [other for other in matches if mark == '"' or "/include/" in f"/{other}"]
        if matches or mark == '"':
            found[name] = max(sorted(matches), key=lambda other: _nearness(other, path), default=None)
    return found


def native_sources(files: Files, entry: str) -> list[str]:
    """The entry, what it includes, and the units without a `main` that implement any of that."""
    units = (path for path in sorted(files) if path.lower().endswith(UNITS))
    spare = [path for path in units if not _NATIVE_MAIN.search(code_of(files[path]))]
    order = [entry]
    for path in order:
        used = [*includes(files, path).values(), *(unit for unit in spare if _serves(files, unit, path, entry))]
        order += [other for other in dict.fromkeys(used) if other and other not in order]
    return order


def _serves(files: Files, unit: str, path: str, entry: str) -> bool:
    near = unit.startswith(posixpath.join(posixpath.dirname(entry), ""))
    if not path.lower().endswith(UNITS) and (near or _stem(unit) == _stem(path)):
        return path in includes(files, unit).values()
    if posixpath.dirname(unit) != posixpath.dirname(path):
        return False
    declared = _words(files[path]) - set(_FUNCTION.findall(code_of(files[path])))
    return not declared.isdisjoint(_FUNCTION.findall(code_of(files[unit])))


@lru_cache(maxsize=256)
def _words(data: bytes) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", code_of(data)))


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _nearness(path: str, other: str) -> tuple[int, int]:
    return posixpath.commonprefix([path, other]).count("/"), -path.count("/")


def locate(name: str, files: Files) -> str | None:
    """The one file of the submission that a relative path, or the end of one, means."""
    if name in files:
        return name
    matches = [path for path in files if path.endswith(f"/{name}")]
    return matches[0] if len(matches) == 1 else None
