"""How often each line handles each small collection of item ids: `[{"items", "path", "line", "times"}, ...]`.

A line handles the values of the names that it mentions, followed through attributes and simple subscripts. Values are
only looked up in plain containers, so none of the program's own code is called.
"""

import atexit
import linecache
import os
import re

from .tracing import follow

MYPY = False
if MYPY:
    from types import FrameType  # noqa: F401
    from typing import Any, Callable  # noqa: F401

    from .session import Session  # noqa: F401

_CHAIN = re.compile(r"(?<![\w.])[^\W\d]\w*(?:\.\w+|\[\w+\])*", re.U)
_STEP = re.compile(r"[.\[]?\w+", re.U)
_JOINED = re.compile(r"[\[({]?\d{1,4}([, \t_-]+\d{1,4})+,?[\])}]?$")
_COLLECTIONS = (set, frozenset, tuple, list)
_TEXT = (str, type(b"".decode()))
_LARGEST, _MOST_COUNTERS = 5, 100000


def install(session, emit):
    # type: (Session, Callable[[list[Any]], None]) -> None
    chains = {}  # type: dict[tuple[str, int], list[list[str]]]
    times = {}  # type: dict[tuple[frozenset[int], str | None, int], int]

    def note(frame, event):
        # type: (FrameType, str) -> None
        if event != "line":
            return
        place = frame.f_code.co_filename, frame.f_lineno
        if place not in chains:
            chains[place] = _chains(os.path.join(session.settings["cwd"], place[0]), place[1])
        scopes = frame.f_locals, frame.f_globals
        for items in {_itemset(value) for chain in chains[place] for value in _values(chain, scopes)}:
            if items and len(times) < _MOST_COUNTERS:
                key = items, session.path(frame), place[1]
                times[key] = times.get(key, 0) + 1

    atexit.register(lambda: emit([[sorted(items), path, line, n] for (items, path, line), n in list(times.items())]))
    follow(session, note)


def _chains(path, line):
    # type: (str, int) -> list[list[str]]
    text = linecache.getline(path, line).partition("#")[0]
    return [_STEP.findall(chain) for chain in set(_CHAIN.findall(text))]


def _named(name, scopes):
    # type: (str, tuple[Any, Any]) -> Any
    return scopes[0][name] if name in scopes[0] else scopes[1].get(name)


def _values(chain, scopes):
    # type: (list[str], tuple[Any, Any]) -> list[Any]
    """The values along `a.b[i]`, as far as they can be looked up."""
    values = [_named(chain[0], scopes)]
    for step in chain[1:]:
        holder, name = values[-1], step[1:]
        key = name if step[0] == "." else int(name) if name.isdigit() else _named(name, scopes)
        if step[0] == ".":
            holder = _attributes(holder)
        if type(key) is int and type(holder) in (list, tuple) and key < len(holder) >= -key:
            values.append(holder[key])
        elif (type(key) is int or type(key) in _TEXT) and isinstance(holder, dict):
            values.append(dict.get(holder, key))
        else:
            break
    return values


def _attributes(value):
    # type: (Any) -> Any
    try:
        return object.__getattribute__(value, "__dict__")
    except (AttributeError, TypeError):
        return None


def _itemset(value):
    # type: (Any) -> frozenset[int] | None
    """Item ids as numbers or digits, in a collection or joined into one string."""
    if type(value) in _TEXT:
        value = re.findall(r"\d+", value) if len(value) < 40 and _JOINED.match(value) else ()
    elif type(value).__name__ == "ndarray" and value.ndim == 1 and value.size <= _LARGEST:
        value = value.tolist()
    if not isinstance(value, _COLLECTIONS) or not 2 <= len(value) <= _LARGEST:
        return None
    items = set()
    for item in value:
        if (type(item) in _TEXT and item.strip().isdigit() and len(item) < 6) or type(item).__name__.startswith("int"):
            try:
                items.add(int(item))
            except (TypeError, ValueError):
                return None
        else:
            return None
    return frozenset(items) if len(items) == len(value) else None


def summarise(rows):
    # type: (list[Any]) -> list[dict[str, Any]]
    return [
        {"items": [int(item) for item in items], "path": str(path), "line": int(line), "times": int(times)}
        for row in rows
        for items, path, line, times in row
    ]
