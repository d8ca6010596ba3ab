"""Leaves out the drawing of plots, which no task judges and which can cost far more than the rest of a small run."""

from .patching import when_imported
from .session import Any, Callable, Session  # noqa: F401

_DRAWING = ("scatter", "plot", "show", "savefig", "legend", "colorbar", "title", "xlabel", "ylabel", "grid", "text")


def install(session, emit):
    # type: (Session, Callable[[list[Any]], None]) -> None
    def silence(pyplot):
        # type: (Any) -> None
        for name in _DRAWING:
            setattr(pyplot, name, lambda *args, **kwargs: None)

    when_imported("matplotlib.pyplot", "scatter", silence)


def summarise(rows):
    # type: (list[Any]) -> None
    return None
