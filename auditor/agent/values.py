"""The first calls of the program's own functions that return a number: `[{"path", "name", "start", "calls"}, ...]`.

A call is `{"arguments", "value", "line", "variables"}`. Arguments are copied as plain lists, so none of the program's
own code is called.
"""

import atexit
import inspect
import math
import sys

from .session import Any, Callable, CodeType, FrameType, Session  # noqa: F401

_MOST_CALLS, _MOST_ITEMS, _MOST_OTHER_RESULTS = 150, 600, 12
_TEXT = (str, type(b"".decode()))
_COLLECTIONS = (list, tuple, set, frozenset, type({}.values()))  # type: tuple[type, ...]


def install(session, emit):
    # type: (Session, Callable[[list[Any]], None]) -> None
    left = {}  # type: dict[CodeType, list[int]]  # for each function, the numbers and other results still to look at
    running = {}  # type: dict[int, list[Any]]

    def on_event(frame, event, result):
        # type: (FrameType, str, Any) -> None
        code = frame.f_code
        if event == "call":
            if code not in left:
                is_function = not code.co_name.startswith("<") and not code.co_flags & inspect.CO_GENERATOR
                left[code] = [_MOST_CALLS if is_function and session.path(frame) else 0, _MOST_OTHER_RESULTS]
            if min(left[code]) > 0:
                count = code.co_argcount + bool(code.co_flags & inspect.CO_VARARGS)
                running[id(frame)] = [_copy(frame.f_locals.get(name)) for name in code.co_varnames[:count]]
        elif event == "return" and id(frame) in running:
            arguments, value = running.pop(id(frame)), _number(result)
            left[code][1 if value is None else 0] -= 1
            if value is not None:
                numbers = {name: _number(held) for name, held in frame.f_locals.items()}
                variables = {name: number for name, number in numbers.items() if number is not None}
                emit(
                    [
                        session.path(frame),
                        code.co_name,
                        code.co_firstlineno,
                        arguments,
                        value,
                        frame.f_lineno,
                        variables,
                    ]
                )

    atexit.register(sys.setprofile, None)  # code still runs while Python 2 empties our modules
    sys.setprofile(on_event)


def _number(value):
    # type: (Any) -> Any
    kind = type(value)
    if kind.__module__ == "numpy" and kind.__name__.startswith(("float", "int")):
        value = value.item()
    if type(value) not in (int, float) or abs(value) > 1e15 or math.isnan(value):
        return None
    return value


def _copy(value):
    # type: (Any) -> Any
    """Return a value as numbers, strings and lists, or None if it is too large."""
    room = [_MOST_ITEMS]

    def plain(item, depth):
        # type: (Any, int) -> Any
        room[0] -= 1
        library = str(type(item).__module__).partition(".")[0]
        if library == "pandas" and type(item).__name__ in ("Series", "DataFrame"):
            item = item.values
        if type(item).__name__ in ("ndarray", "str_") and item.size <= _MOST_ITEMS:
            item = item.tolist()
        if isinstance(item, dict):
            item = dict.values(item)
        if type(item) in _COLLECTIONS and depth < 3 and len(item) <= room[0]:
            return [plain(each, depth + 1) for each in item]
        if type(item) in _TEXT:
            return "".join(letter for letter in item[:40] if ord(letter) < 128)
        return _number(item)

    copied = plain(value, 0)
    return copied if room[0] > 0 else None


def summarise(rows):
    # type: (list[Any]) -> list[dict[str, Any]]
    functions = {}  # type: dict[tuple[str, str, int], list[dict[str, Any]]]
    for path, name, start, arguments, value, line, variables in rows:
        numbers = {str(key): float(number) for key, number in variables.items()}
        if all(map(math.isfinite, list(numbers.values()))) and math.isfinite(value):
            call = {"arguments": list(arguments), "value": float(value), "line": int(line), "variables": numbers}
            functions.setdefault((str(path), str(name), int(start)), []).append(call)
    return [
        {"path": path, "name": name, "start": start, "calls": calls} for (path, name, start), calls in functions.items()
    ]
