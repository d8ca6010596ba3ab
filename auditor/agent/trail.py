"""What a diagnosis needs to know of a run: `{"lines": {path: [line]}, "types": [[path, line, name, type]], "steps"}`.

A row of `types` says that a variable of the function that starts at that line (0 for the module) held such a value.
The name `.x` stands for an attribute of `self`, and `x[]` for the first item of `x`.
`steps` counts the program's own lines and the calls inside libraries, so it measures work alike on every machine.
"""

import atexit
import os
import sys
import threading
from itertools import islice

from .session import Any, Callable, FrameType, Session  # noqa: F401

_NO_LIMIT = float("inf")
_LOOKS = 12  # how many returns of one function are looked at
_LIBRARY_CALL = 12  # a call inside a library takes about as long as this many of the program's lines


class _Tracer(object):
    def __init__(self, session, emit, most_steps):
        # type: (Session, Callable[[list[Any]], None], float) -> None
        self._session, self._emit, self._most_steps = session, emit, most_steps
        self._lines = set()  # type: set[tuple[str, int]]
        self._types = set()  # type: set[tuple[Any, ...]]
        self._looks = {}  # type: dict[Any, int]
        self._steps = 0

    def on_call(self, frame, _event, _):
        # type: (FrameType, str, Any) -> Any
        if self._session.path(frame):
            return self._on_event
        self._steps += _LIBRARY_CALL
        return None

    def finish(self):
        # type: () -> None
        sys.settrace(None)
        self._emit(["end", self._steps, sorted(self._types)])

    def _on_event(self, frame, event, _):
        # type: (FrameType, str, Any) -> Any
        self._steps += 1
        if self._steps > self._most_steps:
            self._stop(frame)
        if event == "return":
            self._note_types(frame)
        elif (frame.f_code.co_filename, frame.f_lineno) not in self._lines:
            self._lines.add((frame.f_code.co_filename, frame.f_lineno))
            self._emit(["line", self._session.path(frame), frame.f_lineno])
        return self._on_event

    def _note_types(self, frame):
        # type: (FrameType) -> None
        code = frame.f_code
        self._looks[code] = self._looks.get(code, 0) + 1
        if self._looks[code] <= _LOOKS:
            start = 0 if code.co_name == "<module>" else code.co_firstlineno
            for name, value in list(frame.f_locals.items()):
                named = [(name, value)]
                if name == "self":
                    named += [("." + str(key), held) for key, held in list(getattr(value, "__dict__", {}).items())]
                named += [(key + "[]", item) for key, held in named for item in _first_item(held)]
                for key, held in named:
                    self._types.add((self._session.path(frame), start, key, type(held).__name__))

    def _stop(self, frame):
        # type: (FrameType | None) -> None
        while frame is not None:
            if self._session.path(frame):
                self._note_types(frame)
            frame = frame.f_back
        self.finish()
        os._exit(1)


def _first_item(value):
    # type: (Any) -> list[Any]
    """Only built-in collections are looked into, since looking into another could run the program's code."""
    if type(value).__name__ in ("dict", "defaultdict", "Counter") and isinstance(value, dict):
        return list(islice(dict.values(value), 1))
    return list(islice(value, 1)) if type(value) in (list, tuple, set, frozenset) else []


def install(session, emit, most_steps=_NO_LIMIT):
    # type: (Session, Callable[[list[Any]], None], float) -> None
    tracer = _Tracer(session, emit, most_steps)
    atexit.register(tracer.finish)
    threading.settrace(tracer.on_call)
    sys.settrace(tracer.on_call)


def summarise(rows):
    # type: (list[Any]) -> dict[str, Any]
    lines, types, steps = {}, [], 0  # type: tuple[dict[str, set[int]], list[list[Any]], int]
    for kind, first, second in rows:
        if kind == "line":
            lines.setdefault(str(first), set()).add(int(second or 0))
        else:
            steps += int(first)
            types.extend([str(path), int(start), str(name), str(held)] for path, start, name, held in second)
    return {"lines": {path: sorted(lines[path]) for path in sorted(lines)}, "types": types, "steps": steps}
