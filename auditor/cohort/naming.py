"""Submissions' names, which become folders, and which stay the same from one download to the next."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from auditor.intake.snapshot import normal
from auditor.results.state import RESERVED

_LONGEST = 80


def names_for(listed: Sequence[tuple[str, str]], known: Mapping[str, str | None]) -> list[str]:
    """Return a plain and distinct name for each wanted name and origin. `known` has the class's origins by name.

    A known origin keeps its name. A new origin inherits a name only where there is no namesake to mistake it for.
    """
    free, names = dict(known), {}
    for place, (_, origin) in enumerate(listed):
        if name := next((name for name in free if free[name] == origin), None):
            names[place] = name
            del free[name]
    bases = [_plain(wanted) for wanted, _ in listed]
    counts = Counter(base.casefold() for base in bases)
    taken = {*RESERVED, *(name.casefold() for name in known)}
    for place, base in enumerate(bases):
        if place in names:
            continue
        namesakes = [name for name in known if re.fullmatch(rf"{re.escape(base)}( \(\d+\))?", name, re.I)]
        # A folder of version 0.1.0 has no origins. Its namesakes were numbered in the order of their listing.
        certain = len(namesakes) == 1 or all(known[name] is None for name in namesakes)
        heirs = sorted((name for name in namesakes if name in free), key=lambda name: (len(name), name))
        if heirs and certain and len(namesakes) == counts[base.casefold()]:
            names[place] = heirs[0]
            del free[heirs[0]]
        else:
            names[place] = _unused(base, taken)
            taken.add(names[place].casefold())
    return [names[place] for place in range(len(listed))]


def _plain(wanted: str) -> str:
    """A long name is cut in the middle, since a platform's number is at its end."""
    name = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", normal(wanted))
    if len(name) > _LONGEST:
        number = re.search(r"_\d{1,20}$", name)
        ending = number[0] if number else ""
        name = name[: _LONGEST - len(ending)] + ending
    return name.strip(". ") or "_"


def _unused(base: str, taken: set[str]) -> str:
    """Names must differ on a disk that ignores case too."""
    name, number = base, 1
    while name.casefold() in taken:
        number += 1
        name = f"{base} ({number})"
    return name
