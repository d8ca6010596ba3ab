"""The order of folder listings, which `glob`, `os.walk` and `pathlib` inherit."""

import os

from .patching import replace
from .session import Any, Session  # noqa: F401


class _Entries(object):
    """What `os.scandir` returns."""

    def __init__(self, entries):
        # type: (list[Any]) -> None
        self._entries = iter(entries)

    def __iter__(self):
        # type: () -> _Entries
        return self

    __enter__ = __iter__

    def __next__(self):
        # type: () -> Any
        return next(self._entries)

    def close(self, *_):
        # type: (*Any) -> None
        self._entries = iter([])

    __exit__ = close


def install(session):
    # type: (Session) -> None
    seed = session.number("listing")

    def arrange(items, key=None):
        # type: (Any, Any) -> list[Any]
        ordered = sorted(items, key=key)
        state = seed
        # Sattolo's shuffle moves every item, so even a folder of two files changes its order.
        for index in range(len(ordered) - 1 if seed else 0, 0, -1):
            state = (state * 6364136223846793005 + 1442695040888963407) % (1 << 64)
            other = (state >> 33) % index
            ordered[index], ordered[other] = ordered[other], ordered[index]
        return ordered

    listdir, scandir = os.listdir, vars(os).get("scandir")
    replace(os, "listdir", lambda *args, **kwargs: arrange(listdir(*args, **kwargs)))
    if scandir:
        replace(os, "scandir", lambda *args, **kwargs: _Entries(arrange(scandir(*args, **kwargs), lambda e: e.name)))
        for original, ours in ((listdir, os.listdir), (scandir, os.scandir)):
            if original in os.supports_fd:
                os.supports_fd.add(ours)
