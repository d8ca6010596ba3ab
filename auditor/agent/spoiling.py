"""Adds the builtin `_auditor_spoil(site, value)`, which a patch puts round a call to make its result wrong.

If the program's output stays the same, it does not rest on that call. The summary lists the sites that were reached.
"""

import itertools
import sys
import types

from .session import Any, Callable, Session  # noqa: F401


def install(session, emit):
    # type: (Session, Callable[[list[Any]], None]) -> None
    first = {}  # type: dict[int, Any]

    def spoil(site, value):
        # type: (int, Any) -> Any
        """Alter the first result, and answer every later call with it too, as a single value has no order to upset."""
        altered = _altered(value)
        if site not in first:
            emit([site])
            first[site] = altered
        return first[site]

    builtins = sys.modules.get("__builtin__") or sys.modules["builtins"]
    vars(builtins)["_auditor_spoil"] = spoil


def _altered(value):
    # type: (Any) -> Any
    """Return a value of the same kind with other content. A fitted model's arrays are altered in place."""
    kind = type(value)
    if kind.__name__ == "ndarray":
        return sys.modules["numpy"].roll(value, 1, axis=0) if value.ndim else value
    if kind.__name__ in ("DataFrame", "Series"):
        return value.iloc[::2]
    if kind is tuple:
        return tuple(_altered(item) for item in value)
    if kind is list:
        return value[1:] + value[:1] if all(type(item) in (int, float, str) for item in value) else value[::2]
    if isinstance(value, dict):
        for key in list(value)[1::2]:
            del value[key]
    elif kind is types.GeneratorType or kind.__module__ == "itertools":
        return itertools.islice(value, 1, None, 2)
    elif kind in (int, float):
        return value + 1
    for name, held in list(getattr(value, "__dict__", {}).items()):
        if name.endswith("_") and type(held).__name__ == "ndarray" and held.ndim == 1:
            setattr(value, name, _altered(held))
    return value


def summarise(rows):
    # type: (list[Any]) -> list[int]
    return sorted({int(site) for (site,) in rows})
