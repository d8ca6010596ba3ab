"""Copies of the program's values as plain data, in one table in which equal parts are stored once.

An entry is None, a number, a string, `[0, item, ...]` for a collection or `[1, key, value, ...]` for a dictionary or
an object, where items are positions of earlier entries. Entry 0 stands for whatever could not be copied.
"""

import collections
import os
import sys

from .session import Any  # noqa: F401

UNKNOWN, SEQUENCE, MAPPING = 0, 0, 1
SMALL, LARGE = 40, 4000  # items in one value
_DEEPEST, _LONGEST_TEXT, _LARGEST_NUMBER = 16, 200, 10**18
_UNICODE = type(b"".decode())
_NUMBERS = (bool, int, float, type(_LARGEST_NUMBER**2))  # the last is Python 2's long
_VIEWS = (type(range(0)), type({}.keys()), type({}.values()), type({}.items()))  # type: tuple[Any, ...]
_COLLECTIONS = (dict, list, tuple, set, frozenset, collections.deque) + _VIEWS  # type: Any


class Snapshots(object):
    """`work` counts the items that have been copied. None of the program's own code is called."""

    def __init__(self, root):
        # type: (str) -> None
        self.table = [None]  # type: list[Any]
        self.work = 0
        self._root = root
        self._positions = {}  # type: dict[Any, int]
        self._large = {}  # type: dict[int, tuple[Any, int, int]]  # by id: the value, its length and its position
        self._is_own = {}  # type: dict[Any, bool]
        self._room = 0

    def take(self, value, room):
        # type: (Any, int) -> int
        """Return the position of a copy of at most `room` items. A large value is copied again only once it changed."""
        known = self._large.get(id(value))
        if known and known[1] == _length(value):
            return known[2]
        self._room = room
        position = self._copy(value, ())
        self.work += room - self._room
        if room - self._room > SMALL and room == LARGE:
            self._large[id(value)] = value, _length(value), position
        return position

    def forget(self, value):
        # type: (Any) -> None
        """Note that a value may have changed."""
        self._large.pop(id(value), None)

    def _copy(self, value, outer):
        # type: (Any, tuple[int, ...]) -> int
        self._room -= 1
        kind = type(value)
        if kind is bytes:
            value, kind = value.decode("latin-1"), _UNICODE
        if kind is _UNICODE:
            return self._entry(value, value) if len(value) <= _LONGEST_TEXT else UNKNOWN
        if value is None or kind in _NUMBERS:
            is_huge = value is not None and kind is not float and abs(value) > _LARGEST_NUMBER
            return UNKNOWN if is_huge else self._entry((kind, value), value)
        if len(outer) > _DEEPEST or id(value) in outer:
            return UNKNOWN
        outer += (id(value),)
        if not isinstance(value, _COLLECTIONS):
            plain = self._plain(value)
            return UNKNOWN if plain is None else self._copy(plain, outer)
        if len(value) > self._room:
            return UNKNOWN
        if isinstance(value, dict):
            entry = [MAPPING] + [self._copy(part, outer) for pair in dict.items(value) for part in pair]
        else:
            entry = [SEQUENCE] + [self._copy(item, outer) for item in value]
        return self._entry(tuple(entry), entry)

    def _plain(self, value):
        # type: (Any) -> Any
        """Return a library's value or an object of the program's in built-in types, or None if it has no such form."""
        kind = type(value)
        library, name = str(kind.__module__).partition(".")[0], kind.__name__
        if name in ("Fraction", "Decimal") and library in ("fractions", "decimal"):
            return float(value)
        is_array = library in ("numpy", "pandas") and (name == "DataFrame" or hasattr(kind, "tolist"))
        if is_array and value.size > self._room:
            return None
        if library == "pandas" and name == "Series" and value.index.dtype.kind not in "iu":
            return value.to_dict()
        if library == "pandas" and name == "DataFrame":
            return value.values.tolist()
        if is_array:
            return value.tolist()
        # In Python 2, every object of a class without a base has the type `instance`.
        return attributes(value) if name in ("instance", "Namespace") or self._is_programs(kind) else None

    def _is_programs(self, kind):
        # type: (type) -> bool
        if kind not in self._is_own:
            path = os.path.abspath(getattr(sys.modules.get(kind.__module__), "__file__", None) or os.sep)
            self._is_own[kind] = path.startswith(self._root) and "site-packages" not in path
        return self._is_own[kind]

    def _entry(self, key, entry):
        # type: (Any, Any) -> int
        position = self._positions.get(key)
        if position is None:
            position = self._positions[key] = len(self.table)
            self.table.append(entry)
        return position


def attributes(value):
    # type: (Any) -> Any
    """Return an object's or a module's attributes by name, or None if it keeps none."""
    try:
        return vars(value) if type(value).__name__ == "instance" else object.__getattribute__(value, "__dict__")
    except (AttributeError, TypeError):
        return None


def _length(value):
    # type: (Any) -> int
    return len(value) if isinstance(value, (list, dict, set, collections.deque)) else -1
