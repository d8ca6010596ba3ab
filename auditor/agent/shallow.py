"""Ends a recursion early. Once a program is known to recurse without end, each further run would be mostly that."""

import sys

from .patching import replace
from .session import Any, Callable, Session  # noqa: F401

_DEPTH = 110


def install(session, emit):
    # type: (Session, Callable[[list[Any]], None]) -> None
    sys.setrecursionlimit(_DEPTH)
    replace(sys, "setrecursionlimit", lambda limit: None)


def summarise(rows):
    # type: (list[Any]) -> None
    return None
