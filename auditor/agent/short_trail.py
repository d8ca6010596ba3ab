"""The trail of a run that is known to hang, which is ended after a fixed number of steps."""

from . import trail
from .session import Any, Callable, Session  # noqa: F401

_MOST_STEPS = 300000

summarise = trail.summarise


def install(session, emit):
    # type: (Session, Callable[[list[Any]], None]) -> None
    trail.install(session, emit, _MOST_STEPS)
