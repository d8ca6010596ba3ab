"""The lines that ran: `{path: [line, ...]}`."""

from .session import Any, Callable, FrameType, Session  # noqa: F401
from .tracing import follow


def install(session, emit):
    # type: (Session, Callable[[list[Any]], None]) -> None
    seen = set()  # type: set[tuple[str, int]]

    def note(frame, event):
        # type: (FrameType, str) -> None
        place = frame.f_code.co_filename, frame.f_lineno
        if place not in seen and event == "line":
            seen.add(place)
            emit([session.path(frame), frame.f_lineno])

    follow(session, note)


def summarise(rows):
    # type: (list[Any]) -> dict[str, list[int]]
    lines = {}  # type: dict[str, set[int]]
    for path, line in rows:
        lines.setdefault(str(path), set()).add(int(line))
    return {path: sorted(lines[path]) for path in sorted(lines)}
