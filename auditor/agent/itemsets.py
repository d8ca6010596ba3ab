"""How often each line handles each small collection of item ids: `[{"items", "path", "line", "times", ...}]`.

A line handles the values of the names that it mentions, followed through attributes and simple subscripts. Values are
only looked up in plain containers, so none of the program's own code is called. A line that assigns a
collection of them is listed with 0 `times`. `order` tells which came first, and `function` holds the line.
"""

import atexit
import linecache
import os
import re

from .session import Any, Callable, FrameType, Session  # noqa: F401
from .tracing import follow

_CHAIN = re.compile(r"(?<![\w.])[^\W\d]\w*(?:\.\w+|\[\w+\])*", re.U)
_STEP = re.compile(r"[.\[]?\w+", re.U)
_JOINED = re.compile(r"[\[({]?\d{1,4}([, \t_-]+\d{1,4})+,?[\])}]?$")
_COLLECTIONS = (set, frozenset, tuple, list)
_TEXT = (str, type(b"".decode()))
_LARGEST, _MOST_COUNTERS, _MOST_SCANS, _MOST_MEMBERS = 5, 100000, 8, 2000


def install(session, emit):
    # type: (Session, Callable[[list[Any]], None]) -> None
    parsed = {}  # type: dict[tuple[str, int], tuple[list[list[str]], list[str]]]
    counters = {}  # type: dict[tuple[frozenset[int], str | None, int, int], list[Any]]  # times, order, function
    scans = {}  # type: dict[tuple[str, int], int]
    assigning = {}  # type: dict[int, tuple[str, int]]  # by frame, the assignment that it has just begun

    def count(frame, line, values, times):
        # type: (FrameType, int, Any, int) -> None
        for items in {_itemset(value) for value in values}:
            if items and len(counters) < _MOST_COUNTERS:
                key = items, session.path(frame), line, times
                counters.setdefault(key, [0, len(counters), frame.f_code.co_name])[0] += times

    def note(frame, event):
        # type: (FrameType, str) -> None
        place, scopes = (frame.f_code.co_filename, frame.f_lineno), (frame.f_locals, frame.f_globals)
        done = assigning.pop(id(frame), None)
        if done and (done != place or event != "line") and scans.get(done, 0) < _MOST_SCANS:
            scans[done] = scans.get(done, 0) + 1
            held = _values(parsed[done][1], scopes)[-1]
            if isinstance(held, _COLLECTIONS + (dict,)) and len(held) <= _MOST_MEMBERS:
                count(frame, done[1], held, 0)
        if event != "line":
            return
        if place not in parsed:
            parsed[place] = _parse(os.path.join(session.settings["cwd"], place[0]), place[1])
        chains, target = parsed[place]
        if target and not frame.f_code.co_name.endswith(("comp>", "<genexpr>", "<lambda>")):
            assigning[id(frame)] = place
        count(frame, place[1], [value for chain in chains for value in _values(chain, scopes)], 1)

    def report():
        # type: () -> None
        emit([[sorted(items), path, line] + counter for (items, path, line, _), counter in list(counters.items())])

    atexit.register(report)
    follow(session, note)


def _parse(path, line):
    # type: (str, int) -> tuple[list[list[str]], list[str]]
    """The chains such as `a.b[i]` that a line mentions, and the one that it assigns to."""
    text = linecache.getline(path, line).partition("#")[0]
    target = re.match(r"\s*(" + _CHAIN.pattern + r")\s*=[^=]", text, re.U)
    return [_STEP.findall(chain) for chain in set(_CHAIN.findall(text))], _STEP.findall(
        target.group(1) if target else ""
    )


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
        {
            "items": [int(item) for item in items],
            "path": str(path),
            "line": int(line),
            "times": int(times),
            "order": int(order),
            "function": str(function),
        }
        for row in rows
        for items, path, line, times, order, function in row
    ]
