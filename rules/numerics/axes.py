"""The settings that a search may vary, each as a finite list of values."""

import math
from dataclasses import dataclass
from typing import Self

Value = bool | int | float | str
Point = tuple[Value, ...]  # a value for each axis

_ROUND = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9)
_MOST_STEPS = 100


@dataclass(frozen=True)
class Axis:
    """One setting. A numeric axis has ascending values; a choice has no order."""

    name: str
    values: tuple[Value, ...]
    default: Value
    numeric: bool = False
    log: bool = False

    @property
    def start(self) -> Value:
        """The default, or the nearest value if it lies outside the range."""
        if not self.numeric:
            return self.default
        return min(self.values, key=lambda value: abs(float(value) - float(self.default)))

    @classmethod
    def between(
        cls, name: str, low: float, high: float, default: float, *, integer: bool = False, log: bool = False
    ) -> Self:
        """The round numbers of a range, since those are what people type, with its ends and the default."""
        inner = _by_decades(low, high) if log else _by_steps(low, high, integer)
        values = {value for value in (low, high, default, *inner) if low <= value <= high}
        if integer:
            whole = sorted(int(value) for value in values if value == int(value))
            return cls(name, tuple(whole), int(default), numeric=True, log=log)
        return cls(name, tuple(sorted(map(float, values))), float(default), numeric=True, log=log)

    def magnitude(self, value: Value) -> float:
        """A value for a log scale, on which zero lies just below the least positive value."""
        return max(float(value), next((float(other) for other in self.values if float(other) > 0), 1) / 2)

    def coordinates(self) -> list[float]:
        """Where each value lies between 0 and 1."""
        numbers = [math.log(self.magnitude(value)) if self.log else float(value) for value in self.values]
        return [(number - numbers[0]) / (numbers[-1] - numbers[0] or 1) for number in numbers]


def spell(value: Value) -> str:
    """A value as it is typed on a command line: `5` and not `5.0`, which `int()` refuses."""
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _by_decades(low: float, high: float) -> list[float]:
    top = math.floor(math.log10(high))
    bottom = math.floor(math.log10(low)) if low > 0 else top - 3
    return [float(f"{digits}e{power}") for power in range(bottom, top + 1) for digits in _ROUND]


def _by_steps(low: float, high: float, integer: bool) -> list[float]:
    least = max((high - low) / _MOST_STEPS, 1 if integer else 0) or 1
    power = math.floor(math.log10(least))
    step = next(size for digit in (1, 2, 5, 10) if (size := float(f"{digit}e{power}")) >= least * (1 - 1e-9))
    return [float(f"{n * step:.12g}") for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
