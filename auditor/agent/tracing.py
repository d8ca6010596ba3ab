"""One line tracer for the instruments that need one. It follows only the program's own files."""

import atexit
import sys
import threading

from .session import Any, Callable, FrameType, Session  # noqa: F401

_listeners = []  # type: list[Callable[[FrameType, str], None]]


def follow(session, listener):
    # type: (Session, Callable[[FrameType, str], None]) -> None
    """Call `listener(frame, event)` at every line, return and exception."""
    _listeners.append(listener)

    def on_event(frame, event, _):
        # type: (FrameType, str, Any) -> Any
        for each in _listeners:
            each(frame, event)
        return on_event

    def on_call(frame, _event, _):
        # type: (FrameType, str, Any) -> Any
        return on_event if session.path(frame) else None

    atexit.register(sys.settrace, None)  # code still runs while Python 2 empties our modules
    threading.settrace(on_call)
    sys.settrace(on_call)
