"""What an expression may hold, and whether its order depends on hashing.

Shapes only grow when they are joined, so shapes that depend on one another can be worked out until none changes.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, Literal, NamedTuple, TypeVar

from rules.source.calls import Class
from rules.source.module import Module

MAX_FIELDS = 8
# What makes a hash vary: `text` the hash seed, `object` an address; a `cell` of a table may or may not be text.
Hashed = Literal["text", "object", "cell"]
T = TypeVar("T")
Cell = tuple[Any, ...]  # a function that gives a shape, and its arguments
_MAX_NESTING = 6


class Site(NamedTuple):
    """Where a set of unstable order is read. `sort_key` is what `sorted` needs there, or None if it is no cure."""

    module: Module
    node: ast.expr
    hashed: Hashed
    sort_key: str | None


Order = frozenset[Site]


class Shape(NamedTuple):
    """`kinds` are among text, number, none, cell, object, list, set, dict and sorted, or a class of the project.

    `item` is an element or a dict's value. `order` holds the sets whose order the sequence or text has taken over.
    """

    kinds: frozenset[str | Class] = frozenset()
    item: Shape | None = None
    key: Shape | None = None
    fields: tuple[Shape, ...] = ()
    order: Order = frozenset()


def of(*kinds: str | Class, item: Shape | None = None, key: Shape | None = None, order: Order = frozenset()) -> Shape:
    return Shape(frozenset(kinds), item, key, (), order)


NOTHING, TEXT, NUMBER = Shape(), of("text"), of("number")
LINES, TABLE = of("list", item=TEXT), of("cell")


def record(fields: Iterable[Shape]) -> Shape:
    """A tuple, or a list written out."""
    parts = tuple(fields)
    whole = of("list", item=join(*parts) if parts else None)
    return whole._replace(fields=parts) if len(parts) <= MAX_FIELDS else whole


def join(*shapes: Shape) -> Shape:
    return reduce(_join, shapes, NOTHING)


def _join(a: Shape, b: Shape) -> Shape:
    if a is NOTHING or a == b:
        return b
    if b is NOTHING:
        return a
    if a.item is None or b.item is None:
        item, fields = a.item or b.item, a.fields or b.fields
    else:
        item = _join(a.item, b.item)
        fields = tuple(map(_join, a.fields, b.fields)) if len(a.fields) == len(b.fields) else ()
    key = _join(a.key, b.key) if a.key and b.key else a.key or b.key
    return Shape(a.kinds | b.kinds, item, key, fields, a.order | b.order)


def trimmed(shape: Shape, depth: int = 4) -> Shape:
    """Without what lies deeper, so that a recursive structure has a last shape."""
    if shape.item is None and shape.key is None:
        return shape
    if depth == 0:
        return Shape(shape.kinds, order=shape.order)
    fields: tuple[Shape, ...] = ()
    if depth > 1:
        fields = tuple(trimmed(field, depth - 1) for field in shape.fields)
    item, key = (part and trimmed(part, depth - 1) for part in (shape.item, shape.key))
    return Shape(shape.kinds, item, key, fields, shape.order)


def element(shape: Shape) -> Shape:
    """What iterating over it gives. A container of no known kind may yet turn out to be a dict, which gives keys."""
    if not shape.kinds:
        return NOTHING
    return (shape.key or NOTHING) if "dict" in shape.kinds else indexed(shape)


def indexed(shape: Shape, index: object = None) -> Shape:
    """What subscripting it gives."""
    if isinstance(index, int) and -len(shape.fields) <= index < len(shape.fields):
        return shape.fields[index]
    return shape.item or (TEXT if "text" in shape.kinds else TABLE if "cell" in shape.kinds else NOTHING)


def hashed(shape: Shape) -> Hashed | None:
    """Why such a value hashes differently in each run. What may also be a number gets the benefit of the doubt."""
    if "number" in shape.kinds:
        return None
    reasons: tuple[Hashed, ...] = ("text", "object", "cell")
    if own := next((reason for reason in reasons if reason in shape.kinds), None):
        return own
    return next(filter(None, map(hashed, shape.fields or ([shape.item] if shape.item else []))), None)


def sort_key(shape: Shape) -> str | None:
    """The `key` under which `sorted` puts such values in one order: empty if none is needed, None if there is none."""
    if _comparable(shape):
        return ""
    if shape.kinds == {"text", "none"}:
        return "str"
    return "sorted" if shape.kinds == {"set"} and _comparable(element(shape)) else None


def _comparable(shape: Shape) -> bool:
    kinds = shape.kinds - {"sorted"}
    if kinds == {"list"}:
        return all(map(_comparable, shape.fields or [element(shape)]))
    return kinds in ({"text"}, {"number"})


class Fixpoint:
    """Order rests on kinds (a set of text is unstable, unless it may hold numbers), so all kinds are settled first."""

    def __init__(self) -> None:
        self.ordering = False
        self._shapes: dict[Cell, Shape] = {}
        self._readers: dict[Cell, dict[Cell, None]] = defaultdict(dict)
        self._stale: dict[Cell, None] = {}
        self._active: list[Cell] = []

    def cell(self, *cell: Any) -> Shape:
        """`cell[0](*cell[1:])` as far as it is known. Whoever asks is worked out again when it grows."""
        if cell not in self._shapes:
            self._shapes[cell] = NOTHING
            if len(self._active) < _MAX_NESTING:
                self._update(cell)
            else:
                self._stale[cell] = None
        if self._active:
            self._readers[cell][self._active[-1]] = None
        return self._shapes[cell]

    def settle(self, ask: Callable[[], T]) -> T:
        """The answer of `ask` once every shape that it reads has stopped growing."""
        for ordering in (False, True):
            self.ordering = ordering
            self._stale = dict.fromkeys(reversed(self._shapes))
            while True:
                while self._stale:
                    self._update(self._stale.popitem()[0])
                known = len(self._shapes)
                answer = ask()
                if len(self._shapes) == known:
                    break
        return answer

    def _update(self, cell: Cell) -> None:
        self._active.append(cell)
        try:
            found = cell[0](*cell[1:])
        except RecursionError:  # an expression of hundreds of terms
            found = NOTHING
        finally:
            self._active.pop()
        grown = join(self._shapes[cell], trimmed(found))
        if grown != self._shapes[cell]:
            self._shapes[cell] = grown
            self._stale.update(self._readers[cell])
