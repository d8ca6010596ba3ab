"""What a diagnosis needs to know of a run: `{"lines": {path: [line]}, "types": [[path, line, name, type]], "steps"}`.

A row of `types` says that a variable of the function that starts at that line (0 for the module) held such a value.
`steps` counts the program's own lines and the calls inside libraries, so it measures work alike on every machine.
"""

import atexit
import sys
import threading

MYPY = False
if MYPY:
    from types import FrameType  # noqa: F401
    from typing import Any, Callable  # noqa: F401

    from .session import Session  # noqa: F401

_LOOKS = 12  # how many returns of one function are looked at
_LIBRARY_CALL = 12  # a call inside a library takes about as long as this many of the program's lines


def install(session, emit):
    # type: (Session, Callable[[list[Any]], None]) -> None
    lines, types = set(), set()  # type: tuple[set[tuple[str, int]], set[tuple[Any, ...]]]
    looks = {}  # type: dict[Any, int]
    steps = [0]

    def note_types(frame):
        # type: (FrameType) -> None
        code = frame.f_code
        looks[code] = looks.get(code, 0) + 1
        if looks[code] <= _LOOKS:
            start = 0 if code.co_name == "<module>" else code.co_firstlineno
            for name, value in list(frame.f_locals.items()):
                types.add((session.path(frame), start, name, type(value).__name__))

    def on_event(frame, event, _):
        # type: (FrameType, str, Any) -> Any
        steps[0] += 1
        if event == "return":
            note_types(frame)
        elif (frame.f_code.co_filename, frame.f_lineno) not in lines:
            lines.add((frame.f_code.co_filename, frame.f_lineno))
            emit(["line", session.path(frame), frame.f_lineno])
        return on_event

    def on_call(frame, _event, _):
        # type: (FrameType, str, Any) -> Any
        if session.path(frame):
            return on_event
        steps[0] += _LIBRARY_CALL
        return None

    def finish():
        # type: () -> None
        sys.settrace(None)
        emit(["end", steps[0], sorted(types)])

    atexit.register(finish)
    threading.settrace(on_call)
    sys.settrace(on_call)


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
