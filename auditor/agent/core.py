"""Applies the conditions and starts the instruments."""

import os

from . import clock, listing, seeding
from .session import Any, Callable, Session  # noqa: F401

_ballast = []  # type: list[bytes]


def start(folder):
    # type: (str) -> None
    prefix = "AUDITOR_AGENT_"
    settings = {name[len(prefix) :].lower(): value for name, value in os.environ.items() if name.startswith(prefix)}
    session = Session(folder, dict(settings, cwd=os.getcwd()))
    clock.install(session)
    listing.install(session)
    seeding.install(session)
    _scatter(session.number("addresses"))
    for name in settings["instruments"].split():
        instrument = __import__(__name__.rpartition(".")[0] + "." + name, fromlist=["install"])
        instrument.install(session, _emitter(os.path.join(folder, name + ".jsonl")))


def _scatter(seed):
    # type: (int) -> None
    """Leave holes in the heap. Address randomisation moves whole pages, which a small set of objects never notices."""
    blocks = [b"." * (2 + index % 470) for index in range(12000 if seed else 0)]
    _ballast.extend(block for index, block in enumerate(blocks) if (index * index * 31 + index * seed) % 97 < 48)


def _emitter(path):
    # type: (str) -> Callable[[list[Any]], None]
    """Rows are appended as they come, so that those of a killed program or of its workers are not lost."""
    import json

    def emit(row):
        # type: (list[Any]) -> None
        log = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        os.write(log, (json.dumps(row) + "\n").encode("ascii"))
        os.close(log)

    return emit
