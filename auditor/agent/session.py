"""What the parts of the agent share: the conditions, the program's own files, and seeds in place of entropy."""

import os

__all__ = ["Any", "Callable", "CodeType", "FrameType", "Session"]

# Type comments name these. The agent must not load their modules: Python 2.7 lacks one, and a program may shadow both.
MYPY = False
if MYPY:
    from types import CodeType, FrameType
    from typing import Any, Callable
else:
    Any = Callable = CodeType = FrameType = None


class Session(object):
    """One process's view of the run."""

    def __init__(self, folder, settings):
        # type: (str, dict[str, str]) -> None
        self.folder, self.settings = folder, settings
        self.seeded = {}  # type: dict[str, bool]  # by global generator: whether the program's own seed is in force
        self.on_seeding = []  # type: list[Callable[[str], None]]
        self.on_entropy = []  # type: list[Callable[[str], None]]
        self._root = os.path.join(settings["root"], "")
        self._paths = {}  # type: dict[str, str | None]
        self._requests = {}  # type: dict[str, int]
        self._lineage, self._forks = self._ordinal(), 0
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._count_fork, after_in_child=self._become_child)

    def number(self, name):
        # type: (str) -> int
        return int(self.settings[name])

    def entropy(self, generator):
        # type: (str) -> int
        """A 32-bit seed where the system's would have been: fixed by the conditions, and new at every request."""
        count = self._requests[generator] = self._requests.get(generator, 0) + 1
        for listener in self.on_entropy:
            listener(generator)
        return _mix(self.number(generator + "_seed"), self._lineage, count)

    def note_seeding(self, generator, explicit):
        # type: (str, bool) -> None
        self.seeded[generator] = explicit
        for listener in self.on_seeding:
            listener(generator)

    def path(self, frame):
        # type: (FrameType) -> str | None
        """The frame's file relative to the root, or None if it is not the program's own."""
        name = frame.f_code.co_filename
        if name not in self._paths:
            full = os.path.normpath(os.path.join(self.settings["cwd"], name))
            own = full.startswith(self._root) and "site-packages" not in full and os.path.isfile(full)
            self._paths[name] = full[len(self._root) :].replace(os.sep, "/") if own else None
        return self._paths[name]

    def own_frame(self, frame):
        # type: (FrameType | None) -> FrameType | None
        """The innermost frame, from this one outwards, that is the program's own."""
        while frame is not None and self.path(frame) is None:
            frame = frame.f_back
        return frame

    def _ordinal(self):
        # type: () -> int
        """How many interpreters this run started before this one. Workers must not all draw the same numbers."""
        try:
            tally = os.open(os.path.join(self.folder, "processes"), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        except OSError:
            return 0
        os.write(tally, b".")
        ordinal = os.lseek(tally, 0, os.SEEK_CUR)
        os.close(tally)
        return ordinal

    def _count_fork(self):
        # type: () -> None
        self._forks += 1

    def _become_child(self):
        # type: () -> None
        self._lineage, self._forks = _mix(self._lineage, self._forks), 0


def _mix(*numbers):
    # type: (*int) -> int
    """SplitMix64 over the numbers, which gives the same result in every interpreter."""
    state, mask = 0, (1 << 64) - 1
    for number in numbers:
        state = (state + number + 0x9E3779B97F4A7C15) & mask
        state = ((state ^ (state >> 30)) * 0xBF58476D1CE4E5B9) & mask
        state = ((state ^ (state >> 27)) * 0x94D049BB133111EB) & mask
        state ^= state >> 31
    return int(state >> 32)
