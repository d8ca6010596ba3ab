"""What a notebook's magics and shell lines may read and define, which its syntax tree does not show."""

import re
from typing import NamedTuple

from rules.source.module import Module

_LINE = r"(?m)^[ \t]*(?:[\w, ]+=[ \t]*)?[!%](?:.*\\\n)*.*"
_NAMED = r"(?m)^[ \t]*(%%?)([A-Za-z]\w*)(.*)"
_DEFINING_LINES = ("run", "load", "loadpy", "pylab", "aimport", "import")
# These cells define at most the names that are written on their first line.
_CLOSED_CELLS = """time timeit capture prun memit debug bash sh script shell cmd writefile file html HTML javascript js
    latex markdown svg perl ruby python python2 python3 R sql bigquery"""


class Magic(NamedTuple):
    name: str
    line: int


def words_in_magics(module: Module) -> set[str]:
    """Return every word on a magic or shell line. `!cp {name} $target` reads two variables."""
    if module.kind != "notebook":
        return set()
    return set(re.findall(r"\w+", " ".join(re.findall(_LINE, module.text))))


def names_given_by_magics(module: Module) -> set[str]:
    """Return the names that magics such as `%%capture out` and `%store -r name` may define."""
    magics = re.findall(_NAMED, module.text) if module.kind == "notebook" else []
    givers = (rest for signs, name, rest in magics if signs == "%%" or name in ("store", "R", "Rpull"))
    return set(re.findall(r"\w+", " ".join(givers)))


def first_open_magic(module: Module) -> Magic | None:
    """Return the first magic that may define any name at all."""
    if module.kind != "notebook":
        return None
    for match in re.finditer(_NAMED, module.text):
        signs, name, rest = match.groups()
        if signs == "%%":
            defines = name not in _CLOSED_CELLS.split()
        else:
            defines = name in _DEFINING_LINES or (name, rest.strip()) == ("store", "-r")
        if defines:
            return Magic(signs + name, module.text.count("\n", 0, match.start()) + 1)
    return None
