"""The library code that the program's own lines call: `[{"path", "line", "called", "name", "direct"}, ...]`.

`name` is the dotted name of a function or method that ran, and `called` is what that line called to get there.
"""

import atexit
import os
import sys

from .session import Any, Callable, FrameType, Session  # noqa: F401

_MOST_ROWS = 50000


def install(session, emit):
    # type: (Session, Callable[[list[Any]], None]) -> None
    seen = set()  # type: set[Any]
    site = [None]  # type: list[Any]  # the own line that called the library code that is running, and what it called

    def note(place, name, direct):
        # type: (tuple[Any, ...], str, bool) -> None
        if (place, name, direct) not in seen and len(seen) < _MOST_ROWS:
            seen.add((place, name, direct))
            emit([place[0], place[1], place[2], name, direct])

    def on_event(frame, event, function):
        # type: (FrameType, str, Any) -> None
        if event == "c_call" and session.path(frame):
            owner = function.__module__ or type(function.__self__).__module__ + "." + type(function.__self__).__name__
            note((session.path(frame), frame.f_lineno, function.__name__), owner + "." + function.__name__, True)
        elif event == "call" and not session.path(frame):
            caller, code = frame.f_back, frame.f_code
            if caller is not None and session.path(caller):
                name = _name(frame)
                called = name.split(".")[-2 if code.co_name == "__init__" else -1]
                is_import = code.co_name in ("<module>", "paused_import") or "importlib" in code.co_filename
                site[0] = None if is_import else (session.path(caller), caller.f_lineno, called)
                if site[0]:
                    note(site[0], name, True)
            elif site[0] and code.co_name[0] not in "_<" and (site[0], code) not in seen:
                seen.add((site[0], code))
                note(site[0], _name(frame), False)

    atexit.register(sys.setprofile, None)  # code still runs while Python 2 empties our modules
    _pause_for_imports(session)
    sys.setprofile(on_event)


def _pause_for_imports(session):
    # type: (Session) -> None
    """Stop watching while an installed library is imported, which makes far more calls than the program does."""
    builtins = vars(sys.modules.get("__builtin__") or sys.modules["builtins"])
    original = builtins["__import__"]
    installed = [folder for folder in sys.path if folder.endswith("-packages")]

    def paused_import(name, *arguments, **options):
        # type: (str, *Any, **Any) -> Any
        profile, trace, top = sys.getprofile(), sys.gettrace(), name.partition(".")[0]
        if profile is None or not top or not any(os.path.isdir(os.path.join(folder, top)) for folder in installed):
            return original(name, *arguments, **options)
        sys.setprofile(None)
        sys.settrace(None)
        try:
            return original(name, *arguments, **options)
        finally:
            sys.settrace(trace)
            sys.setprofile(profile)

    builtins["__import__"] = paused_import


def _name(frame):
    # type: (FrameType) -> str
    """Name a method after the class of its object, which is the one that the program chose."""
    code = frame.f_code
    if code.co_argcount and code.co_varnames[0] == "self":
        for kind in type(frame.f_locals.get("self")).__mro__[:-1]:
            if kind.__module__ != "__main__":
                return ".".join((str(kind.__module__), kind.__name__, code.co_name))
    return ".".join((str(frame.f_globals.get("__name__")), code.co_name))


def summarise(rows):
    # type: (list[Any]) -> list[dict[str, Any]]
    return [
        {"path": str(path), "line": int(line), "called": str(called), "name": str(name), "direct": bool(direct)}
        for path, line, called, name, direct in rows
    ]
