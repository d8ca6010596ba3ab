"""Shapes that depend on one another, worked out only as far as they are asked for."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from rules.source.shapes import NOTHING, Shape, join, trimmed

T = TypeVar("T")
Cell = tuple[Any, ...]  # a function that gives a shape, and its arguments
_MAX_NESTING = 6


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
