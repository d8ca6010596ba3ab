"""The first place where two values differ, as Python, NumPy and pandas mean them.

Numbers agree within a tolerance, whatever their types, and NaN equals NaN. An array has a shape, and a table has labels
in order. Neither the type of their elements nor the name of a series or an index counts.
"""

import cmath
import json
import numbers
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

import numpy as np

from reference_impls.functions.showing import show
from reference_impls.functions.values import decode, encode

Kind = Literal["value", "type", "shape", "length", "labels", "missing", "surplus"]
_TYPE_NAMES = {"NoneType": "None", "ndarray": "np.ndarray", "_Stream": "iterator"}


@dataclass(frozen=True)
class Tolerance:
    """Two numbers agree if they differ by at most `absolute` plus `relative` times the expected one."""

    absolute: float = 1e-8
    relative: float = 1e-6


@dataclass(frozen=True)
class Difference:
    """`place` is written as in Python, such as `[1]['a']`. `expected` and `actual` are texts to show."""

    kind: Kind
    place: str
    expected: str
    actual: str


class _Stream(list[Any]):
    """What an iterator gave."""


@dataclass(frozen=True)
class _Opaque:
    """A value of the program's own, which is known only by the name of its class and by its fields or its text."""

    name: str
    content: Any

    def __hash__(self) -> int:
        return hash(self.name)


def inert(data: Any) -> Any:
    """Return encoded data as a value that can be compared. Nothing in it is run."""
    return decode(data, _without_code)


def _without_code(data: Any) -> Any:
    tag, content = data["t"], data["v"]
    if tag in ("defaultdict", "tensor"):
        return content
    if tag in ("iterator", "tuple"):
        return (tuple if tag == "tuple" else _Stream)(inert(content))
    if tag == "object":
        return _Opaque(data["name"], {name: inert(value) for name, value in content})
    return _Opaque(data.get("name", tag), str(content))


def first_difference(expected: Any, actual: Any, tolerance: Tolerance) -> Difference | None:
    """Compare two encoded values."""
    is_same = expected == actual or json.dumps(expected) == json.dumps(actual)  # NaN is not equal to itself
    return None if is_same else _Comparer(tolerance).compare(inert(expected), inert(actual), "")


@dataclass(frozen=True)
class _Comparer:
    tolerance: Tolerance

    def compare(self, expected: Any, actual: Any, place: str) -> Difference | None:
        expected, actual = _unwrapped(expected), _unwrapped(actual)
        if _is_table(expected):
            return self._tables(expected, actual, place)
        if isinstance(expected, np.ndarray) or (isinstance(actual, np.ndarray) and isinstance(expected, list | tuple)):
            return self._arrays(expected, actual, place)
        if _family(expected) != _family(actual):
            return Difference("type", place, _described(expected), _described(actual))
        if isinstance(expected, Mapping):
            return self._mappings(expected, actual, place, "[{}]")
        if isinstance(expected, set | frozenset):
            return self._sets(expected, actual, place)
        if isinstance(expected, list | tuple | deque | range):
            return self._sequences(expected, actual, place)
        if isinstance(expected, _Opaque) and isinstance(expected.content, dict) and isinstance(actual.content, dict):
            # The student's class may keep more than the staff's does.
            kept = {name: value for name, value in actual.content.items() if name in expected.content}
            return self._mappings(expected.content, kept, place, ".{}")
        is_same = self._are_close(expected, actual) if _family(expected) == "number" else expected == actual
        return None if is_same else Difference("value", place, _shown(expected), _shown(actual))

    def _are_close(self, expected: Any, actual: Any) -> bool:
        if expected == actual or (isinstance(expected, int) and isinstance(actual, int)):
            return bool(expected == actual)
        ours, theirs = complex(expected), complex(actual)
        if isinstance(expected, int) and abs(ours - theirs) >= 0.5:
            return False  # another whole number is wrong however large it is
        if not cmath.isfinite(ours):
            return cmath.isnan(ours) and cmath.isnan(theirs)
        return abs(ours - theirs) <= self.tolerance.absolute + self.tolerance.relative * abs(ours)

    def _first(self, triples: Iterable[tuple[Any, Any, str]]) -> Difference | None:
        return next(filter(None, (self.compare(*triple) for triple in triples)), None)

    def _sequences(self, expected: Any, actual: Any, place: str) -> Difference | None:
        pairs = enumerate(zip(expected, actual, strict=False))
        found = self._first((ours, theirs, f"{place}[{n}]") for n, (ours, theirs) in pairs)
        if len(expected) != len(actual):
            return Difference("length", place, str(len(expected)), str(len(actual)))
        return found

    def _mappings(self, expected: Any, actual: Any, place: str, step: str) -> Difference | None:
        names = {key: _shown(key) if step == "[{}]" else key for key in expected}
        keys = self._sets(expected.keys(), actual.keys(), place)
        partners = {key: key if key in actual else self._partner(key, actual) for key in expected}
        return keys or self._first((expected[k], actual[partners[k]], place + step.format(names[k])) for k in expected)

    def _sets(self, expected: Any, actual: Any, place: str) -> Difference | None:
        missing, surplus = (sorted(one - other, key=_shown) for one, other in ((expected, actual), (actual, expected)))
        for item in missing:
            partner = self._partner(item, surplus)
            if partner is NotImplemented:
                return Difference("missing", place, _shown(item), "")
            surplus = [other for other in surplus if other is not partner]
        return Difference("surplus", place, "", _shown(surplus[0])) if surplus else None

    def _partner(self, item: Any, others: Iterable[Any]) -> Any:
        return next((other for other in others if not self.compare(item, other, "")), NotImplemented)

    def _arrays(self, expected: Any, actual: Any, place: str) -> Difference | None:
        """As in `np.testing`, a list or a series with the same shape and values will do for an array."""
        if not (isinstance(actual, np.ndarray | list | tuple) or type(actual).__name__ in ("Series", "Index")):
            return Difference("type", place, _described(expected), _described(actual))
        ours, theirs = (_as_array(value) for value in (expected, actual))
        if ours.shape != theirs.shape:
            return Difference("shape", place, str(ours.shape), str(theirs.shape))
        if ours.dtype.kind in "fc" and theirs.dtype.kind in "biufc":
            agree = np.isclose(theirs, ours, self.tolerance.relative, self.tolerance.absolute, equal_nan=True)
            suspects: Iterable[Any] = map(tuple, np.argwhere(~agree).tolist())
        else:
            suspects = np.ndindex(ours.shape)
        return self._first((ours[at], theirs[at], f"{place}[{', '.join(map(str, at))}]") for at in suspects)

    def _tables(self, expected: Any, actual: Any, place: str) -> Difference | None:
        import pandas as pd

        if isinstance(expected, pd.Index):
            return self._arrays(expected.to_numpy(), actual.to_numpy() if _is_table(actual) else actual, place)
        if type(expected) is not type(actual):
            return Difference("type", place, _described(expected), _described(actual))
        check = pd.testing.assert_frame_equal if expected.ndim == 2 else pd.testing.assert_series_equal
        try:
            check(actual, expected, check_names=False, rtol=self.tolerance.relative, atol=self.tolerance.absolute)
        except AssertionError:
            # pandas says that they differ. Where no label or cell does, it was only in the types.
            return self._labels(expected, actual, place) or self._first(_cells(expected, actual, place))
        return None

    def _labels(self, expected: Any, actual: Any, place: str) -> Difference | None:
        for axis in ("columns", "index") if expected.ndim == 2 else ("index",):
            ours, theirs = (_present(getattr(table, axis)) for table in (expected, actual))
            if self._sequences(ours, theirs, ""):
                if len(ours) != len(theirs) and axis == "index":
                    return Difference("shape", place, str(expected.shape), str(actual.shape))
                return Difference("labels", f"{place}.{axis}", _shown(ours), _shown(theirs))
        return None


def _cells(expected: Any, actual: Any, place: str) -> Iterator[tuple[Any, Any, str]]:
    tables = [table if table.ndim == 2 else table.to_frame() for table in (expected, actual)]
    for number, name in enumerate(tables[0].columns):
        column = f", {_shown(name)}" if expected.ndim == 2 else ""
        ours, theirs = (_present(table.iloc[:, number]) for table in tables)
        for label, one, other in zip(expected.index, ours, theirs, strict=True):
            if type(one) is not type(other) or not isinstance(one, str | int | float) or one != other:
                yield one, other, f"{place}.loc[{_shown(label)}{column}]"


def _present(column: Any) -> list[Any]:
    """Return the values of a column, with NaN for each of the ways in which pandas marks a missing one."""
    if getattr(column, "nlevels", 1) > 1:
        return list(column)
    return [np.nan if is_missing else value for value, is_missing in zip(column.tolist(), column.isna(), strict=True)]


def _as_array(value: Any) -> Any:
    try:
        return np.asarray(value)
    except ValueError:  # its rows differ in length
        return np.fromiter(value, dtype=object)


def _unwrapped(value: Any) -> Any:
    is_scalar = isinstance(value, np.generic) or (isinstance(value, np.ndarray) and not value.shape)
    return inert(encode(value[()])) if is_scalar else value


def _is_table(value: Any) -> bool:
    return type(value).__module__.startswith("pandas") and hasattr(value, "ndim")


def _family(value: Any) -> str:
    """Only values of one family can be equal."""
    families: dict[str, Any] = {
        "number": (numbers.Number, Decimal),
        "mapping": Mapping,
        "set": (set, frozenset),
        "list": (list, deque, range),
    }
    if isinstance(value, _Opaque):
        return value.name
    name = {"Timestamp": "datetime", "Timedelta": "timedelta"}.get(type(value).__name__, type(value).__name__)
    return next((family for family, kinds in families.items() if isinstance(value, kinds)), name)


def _described(value: Any) -> str:
    name = value.name if isinstance(value, _Opaque) else type(value).__name__
    name = _TYPE_NAMES.get(name, name)
    if hasattr(value, "shape"):
        return f"{name} {value.shape}"
    return f"{name} {_shown(value)}" if isinstance(value, str | numbers.Number) else name


def _shown(value: Any) -> str:
    return str(value.content) if isinstance(value, _Opaque) else show(encode(value))
