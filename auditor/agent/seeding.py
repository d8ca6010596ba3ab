"""Seeds from outside, wherever the program would take them from the system or the clock. Its own seeds win."""

import os
import sys
import time

from .patching import replace, when_imported

MYPY = False
if MYPY:
    from typing import Any, Callable

    from .session import Session  # noqa: F401

    Chooser = Callable[[str, Any], tuple[Any, bool]]


def install(session):
    # type: (Session) -> None
    started = time.time()

    def choose(generator, seed):
        # type: (str, Any) -> tuple[Any, bool]
        """The seed to use, and whether it is the program's own."""
        if seed is None or (not session.number("stepped_clock") and _is_now(seed, started)):
            return session.entropy(generator), False
        return seed, True

    when_imported("random", "SystemRandom", lambda module: _seed_python(module, session, choose))
    when_imported("numpy.random", "RandomState", lambda module: _seed_numpy(module, session, choose))
    when_imported("torch", "manual_seed", lambda module: _seed_torch(module, session, choose))


def _is_now(seed, started):
    # type: (Any, float) -> bool
    """Whether a seed is a reading of the clock during this run, in any usual unit."""
    if type(seed).__name__ == "datetime":
        return bool(abs((seed - type(seed).now(seed.tzinfo)).total_seconds()) <= time.time() - started + 1)
    if type(seed).__name__ not in ("int", "long", "float"):
        return False
    first, last = int(started), int(time.time()) + 1
    if any(first * unit <= seed <= last * unit for unit in (1, 100, 10**3, 10**6, 10**7, 10**9)):
        return True
    return bool(10**8 < seed < 2**32 and (seed - first * 1000) % 2**32 <= (last - first) * 1000)


def _seed_python(random, session, choose):
    # type: (Any, Session, Chooser) -> None
    original = random.Random.seed

    def seed(self, a=None, *args, **kwargs):
        # type: (Any, Any, *Any, **Any) -> None
        a, explicit = choose("python", a)
        original(self, a, *args, **kwargs)
        if self is random._inst:
            session.note_seeding("python", explicit)

    random.Random.seed = seed
    random.seed = random._inst.seed
    random.seed()

    def reseed_child():
        # type: () -> None
        """Python has just reseeded the child from the system."""
        seed(random._inst)

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=reseed_child)


def _seed_numpy(random, session, choose):
    # type: (Any, Session, Chooser) -> None
    reseed = random.seed

    def seed(seed=None):
        # type: (Any) -> None
        seed, explicit = choose("numpy", seed)
        reseed(seed)
        session.note_seeding("numpy", explicit)

    replace(random, "seed", seed)
    seed()
    if not hasattr(random, "SeedSequence"):
        _seed_old_random_state(random, choose)
        return
    # Every generator that is given no seed asks a SeedSequence, which asks this function.
    vars(sys.modules[random.SeedSequence.__module__])["randbits"] = lambda bits: session.entropy("numpy")
    default_rng = random.default_rng
    replace(random, "default_rng", lambda seed=None: default_rng(choose("numpy", seed)[0]))


def _seed_old_random_state(random, choose):
    # type: (Any, Chooser) -> None
    """Before 1.17, NumPy reads the system's entropy in C."""
    original = random.RandomState

    def initialise(self, seed=None):
        # type: (Any, Any) -> None
        original.__init__(self, choose("numpy", seed)[0])

    kind = type("Kind", (type,), {"__instancecheck__": lambda cls, value: isinstance(value, original)})
    random.RandomState = kind("RandomState", (original,), {"__init__": initialise, "__module__": random.__name__})


def _seed_torch(torch, session, choose):
    # type: (Any, Session, Chooser) -> None
    original = torch.manual_seed

    def manual_seed(seed):
        # type: (Any) -> Any
        seed, explicit = choose("torch", seed)
        generator = original(seed)
        session.note_seeding("torch", explicit)
        return generator

    def seed():
        # type: () -> Any
        return manual_seed(None).initial_seed()

    # Plain functions under the originals' names: torch's compiler looks these up, and wraps them.
    for function in (manual_seed, seed):
        function.__module__, function.__qualname__ = "torch.random", function.__name__
        setattr(torch, function.__name__, function)
        setattr(torch.random, function.__name__, function)
    seed()
