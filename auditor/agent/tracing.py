"""One line tracer for the instruments that need one. It follows only the program's own files."""

import sys
import threading

MYPY = False
if MYPY:
    from types import FrameType  # noqa: F401
    from typing import Any, Callable  # noqa: F401

    from .session import Session  # noqa: F401

_listeners = []  # type: list[Callable[[FrameType, str], None]]


def follow(session, listener):
    # type: (Session, Callable[[FrameType, str], None]) -> None
    """Call `listener(frame, event)` at every line, return and exception."""
    listeners = _listeners  # Python 2 empties modules at exit, while the program's code may still run
    listeners.append(listener)

    def on_event(frame, event, _):
        # type: (FrameType, str, Any) -> Any
        for each in listeners:
            each(frame, event)
        return on_event

    def on_call(frame, _event, _):
        # type: (FrameType, str, Any) -> Any
        return on_event if session.path(frame) else None

    threading.settrace(on_call)
    sys.settrace(on_call)
