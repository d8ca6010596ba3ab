"""Lines that draw random numbers, in order: `[{"generator", "path", "line", "seeded"}, ...]`.

A line draws if the state of a global generator (`python`, `numpy`, `torch`) changes while it runs, which also catches
draws inside libraries and compiled code. A generator object is listed where it is made, if it is given no seed.
"""

import sys

from .session import Any, Callable, FrameType, Session  # noqa: F401
from .tracing import follow

_LOOKS = 8  # reading the states is dear, so a line is watched only the first few times that it runs


def _state(generator):
    # type: (str) -> Any
    if generator == "python":
        return sys.modules["random"].getstate()
    if generator == "torch":
        return sys.modules["torch"].get_rng_state().tolist()
    state = sys.modules["numpy.random"].get_state()
    return (state[1][:4].tolist(), state[2:]) if isinstance(state, tuple) else repr(state)


class _Watcher(object):
    def __init__(self, session, emit):
        # type: (Session, Callable[[list[Any]], None]) -> None
        self._session, self._emit = session, emit
        self._looks = {}  # type: dict[tuple[str, int], int]
        self._told = set()  # type: set[tuple[Any, ...]]
        self._open = None  # type: Any
        self._has_seed = False  # a `RandomState` is being made from a seed
        self._wrapped = False

    def step(self, frame, event):
        # type: (FrameType, str) -> None
        running = self._session.own_frame(frame.f_back) if event == "return" else frame
        if self._open:
            # The turns of a comprehension are one run of its line, or they would use up its looks.
            if running is not None and self._open[:2] == (self._session.path(running), running.f_lineno):
                return
            self._settle()
        if running is None:
            return
        place = running.f_code.co_filename, running.f_lineno
        looks = self._looks.get(place, 0)
        if looks < _LOOKS:
            self._looks[place] = looks + 1
            states = {generator: _state(generator) for generator in list(self._session.seeded)}
            self._open = self._session.path(running), running.f_lineno, states

    def entropy(self, generator):
        # type: (str) -> None
        """An unseeded generator is being made. That of an import, a copy or `tempfile` is not the program's."""
        if self._has_seed:
            return
        frame = sys._getframe()  # type: Any
        while frame is not None and not self._session.path(frame):
            if frame.f_code.co_name in ("<module>", "execute_and_tell", "load_module", "reseed_child"):
                return
            if frame.f_globals.get("__name__") in ("tempfile", "numpy.random._pickle"):
                return
            frame = frame.f_back
        if frame is not None:
            self._tell(generator, self._session.path(frame), frame.f_lineno, False)

    def seeding(self, generator):
        # type: (str) -> None
        """Seeding is no draw. The same line may still draw, as the first use of `np.random` also imports it."""
        if self._open:
            self._open[2][generator] = _state(generator)
        if generator == "numpy" and not self._wrapped and hasattr(sys.modules["numpy.random"], "SeedSequence"):
            self._wrapped = True
            self._wrap_random_state(sys.modules["numpy.random"])

    def _wrap_random_state(self, random):
        # type: (Any) -> None
        """`RandomState(0)` asks for entropy too, and then overwrites it with the seed."""
        original = random.RandomState

        def make(cls, *args, **kwargs):
            # type: (Any, *Any, **Any) -> Any
            if cls is not stand_in:
                return type.__call__(cls, *args, **kwargs)
            self._has_seed = any(seed is not None for seed in list(args) + list(kwargs.values()))
            try:
                return original(*args, **kwargs)
            finally:
                self._has_seed = False

        def is_instance(_, value):
            # type: (Any, Any) -> bool
            return isinstance(value, original)

        kind = type("Kind", (type,), {"__call__": make, "__instancecheck__": is_instance})
        stand_in = random.RandomState = kind("RandomState", (original,), {"__module__": random.__name__})

    def _settle(self):
        # type: () -> None
        (path, line, states), self._open = self._open, None
        for generator in sorted(states):
            if states[generator] != _state(generator):
                self._tell(generator, path, line, self._session.seeded[generator])

    def _tell(self, *row):
        # type: (*Any) -> None
        if row not in self._told:
            self._told.add(row)
            self._emit(list(row))


def install(session, emit):
    # type: (Session, Callable[[list[Any]], None]) -> None
    watcher = _Watcher(session, emit)
    session.on_entropy.append(watcher.entropy)
    session.on_seeding.append(watcher.seeding)
    follow(session, watcher.step)


def summarise(rows):
    # type: (list[Any]) -> list[dict[str, Any]]
    draws = []  # type: list[dict[str, Any]]
    for generator, path, line, seeded in rows[:1000]:
        draw = {"generator": str(generator), "path": str(path), "line": int(line), "seeded": bool(seeded)}
        if draw not in draws:
            draws.append(draw)
    return draws
