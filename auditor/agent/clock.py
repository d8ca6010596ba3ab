"""The time that the program sees: the real one, a shifted one, or one that only moves when the program looks."""

import sys
import time

from .patching import replace, when_imported
from .session import Any, Callable, Session  # noqa: F401

_STOPWATCHES = ("perf_counter", "monotonic", "process_time", "clock")
_EPOCH = 1700000000


def install(session):
    # type: (Session) -> None
    shift, stepped = session.number("clock"), session.number("stepped_clock")
    if not shift and not stepped:
        return
    looks = [0]

    def reading(real, offset, origin):
        # type: (Callable[[], float], int, int) -> Callable[[], float]
        def read():
            # type: () -> float
            caller = sys._getframe(1)
            while caller.f_back and caller.f_globals.get("__name__", "").startswith(("_auditor_agent", "logging")):
                caller = caller.f_back
            # Libraries keep a clock that runs, for their time-outs.
            if not stepped or session.path(caller) is None:
                return real() + offset
            looks[0] += 1
            return origin + offset + looks[0] * (1.375 if shift else 0.125)

        return read

    now = reading(time.time, shift, _EPOCH)
    _replace_clock("time", now)
    if stepped:
        for name in _STOPWATCHES:
            if hasattr(time, name):
                _replace_clock(name, reading(getattr(time, name), 0, 0))
    _replace_calendar(now)
    when_imported("datetime", "timedelta", lambda module: _replace_datetime(module.datetime, now))


def _replace_clock(name, read):
    # type: (str, Callable[[], float]) -> None
    replace(time, name, read)
    if hasattr(time, name + "_ns"):
        replace(time, name + "_ns", lambda: int(read() * 1e9))


def _replace_calendar(now):
    # type: (Callable[[], float]) -> None
    def default_to_now(convert):
        # type: (Any) -> Callable[..., Any]
        return lambda seconds=None: convert(now() if seconds is None else seconds)

    for name in ("localtime", "gmtime", "ctime"):
        replace(time, name, default_to_now(getattr(time, name)))
    strftime, asctime = time.strftime, time.asctime
    replace(time, "strftime", lambda form, moment=None: strftime(form, moment or time.localtime()))
    replace(time, "asctime", lambda moment=None: asctime(moment or time.localtime()))


def _replace_datetime(datetime, now):
    # type: (Any, Callable[[], float]) -> None
    """Change the built-in class in place. A subclass in its stead would break pandas and other compiled libraries."""
    import gc

    members = gc.get_referents(vars(datetime))[0]
    members["replaced"] = members["now"], members["utcnow"]  # the interpreter's caches may still point at these
    members["now"] = classmethod(lambda cls, tz=None: cls.fromtimestamp(now(), tz))
    members["utcnow"] = classmethod(lambda cls: cls.utcfromtimestamp(now()))
