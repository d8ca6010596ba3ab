"""Where CPU time goes, hottest first: `[{"path", "line", "share", "within"}, ...]`.

`share` is the time in a line and the libraries that it calls; `within` adds the program's own functions that it calls.
"""

import atexit
import os
import signal

from .session import Any, Callable, FrameType, Session  # noqa: F401

_INTERVAL, _DEPTH, _KEPT = 0.01, 30, 40


def install(session, emit):
    # type: (Session, Callable[[list[Any]], None]) -> None
    last = [0.0]

    def sample(_signal, frame):
        # type: (int, FrameType | None) -> None
        # A long call into C delays the signal, so a sample weighs the time since the one before.
        now = sum(os.times()[:2])
        stack = []  # type: list[tuple[str | None, int]]
        frame = session.own_frame(frame)
        while frame is not None and len(stack) < _DEPTH:
            place = session.path(frame), frame.f_lineno or frame.f_code.co_firstlineno
            if place not in stack:
                stack.append(place)
            frame = session.own_frame(frame.f_back)
        if stack:
            emit([round(now - last[0], 4), stack])
        last[0] = now

    def start():
        # type: () -> None
        last[0] = sum(os.times()[:2])
        signal.setitimer(signal.ITIMER_PROF, _INTERVAL, _INTERVAL)

    signal.signal(signal.SIGPROF, sample)
    signal.siginterrupt(signal.SIGPROF, False)
    atexit.register(signal.setitimer, signal.ITIMER_PROF, 0)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=start)
    start()


def summarise(rows):
    # type: (list[Any]) -> list[dict[str, Any]]
    total = sum(float(seconds) for seconds, _ in rows) or 1.0
    shares = {}  # type: dict[tuple[str, int], list[float]]
    for seconds, stack in rows:
        for depth, (path, line) in enumerate(stack):
            share = shares.setdefault((str(path), int(line)), [0.0, 0.0])
            share[0] += 0 if depth else seconds / total
            share[1] += seconds / total
    hottest = sorted(shares.items(), key=lambda item: item[1], reverse=True)
    return [
        {"path": path, "line": line, "share": round(own, 4), "within": round(within, 4)}
        for rank, ((path, line), (own, within)) in enumerate(hottest)
        if rank < _KEPT or within >= 0.05
    ]
