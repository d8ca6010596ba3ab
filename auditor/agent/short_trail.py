"""The trail of a run that is known to hang, which is ended after a fixed number of steps."""

from . import trail

MYPY = False
if MYPY:
    from typing import Any, Callable  # noqa: F401

    from .session import Session  # noqa: F401

_MOST_STEPS = 300000

summarise = trail.summarise


def install(session, emit):
    # type: (Session, Callable[[list[Any]], None]) -> None
    trail.install(session, emit, _MOST_STEPS)
