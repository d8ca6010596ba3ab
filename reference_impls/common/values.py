"""Sets of numbers that a formula gives, to look a program's numbers up in."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence

from reference_impls.common.abilities import Call

_TOLERANCE = 1e-7


class Values:
    """Signs are ignored, since a program may negate a quantity to maximise it."""

    def __init__(self, values: Iterable[float], tolerance: float = _TOLERANCE) -> None:
        self._sorted, self._tolerance = sorted({abs(value) for value in values if math.isfinite(value)}), tolerance

    def __contains__(self, value: float) -> bool:
        index = bisect_left(self._sorted, abs(value) - self._tolerance)
        return index < len(self._sorted) and self._sorted[index] <= abs(value) + self._tolerance


def telling_calls(calls: Sequence[Call]) -> list[Call]:
    """Return the first call for each value, without the whole numbers and halves that any formula may give."""
    first: dict[float, Call] = {}
    for call in calls:
        if abs(2 * call.value - round(2 * call.value)) > _TOLERANCE:
            first.setdefault(round(call.value, 9), call)
    return list(first.values())
