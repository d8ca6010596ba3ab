"""Finding the settings that give a known output, when every run is dear.

Each choice is searched in turn. Within one, a Gaussian process models how close the output comes, and the next run
goes where mean + 2 sd is highest.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from rules.numerics.axes import Axis, Point, Value
from rules.numerics.gaussian_process import Array, Posterior, Prior

# How close the output at a point is to the wanted one: 1 is a match, and None a run that failed.
Closeness = Callable[[Point], float | None]

_WIDTHS = (0.1, 0.2, 0.4, 0.8, 1.6)
_LEAST_DEVIATION = 0.05
_NOISE = 1e-3  # of the prior variance; outputs change in jumps, which no smooth function passes through
_CANDIDATES = 4096
_MOST_CHOICES = 24


class Search:
    """The state of one search. It stays usable if `closeness` raises, as it does when the budget is spent."""

    def __init__(self, axes: Sequence[Axis], closeness: Closeness, kernel: str = "matern", seed: int = 0) -> None:
        self.axes, self._closeness, self._kernel = tuple(axes), closeness, kernel
        self.start: Point = tuple(axis.start for axis in axes)
        self.tried: dict[Point, float | None] = {}
        self.match: Point | None = None
        self.runs_to_match = 0
        self._numeric = [index for index, axis in enumerate(axes) if axis.numeric]
        self._places = {i: dict(zip(axes[i].values, axes[i].coordinates(), strict=True)) for i in self._numeric}
        self._random = np.random.default_rng(seed)

    @property
    def best(self) -> Point:
        """The match, or else the closest point so far."""
        return self.match or max(self.tried, key=lambda point: self.tried[point] or 0, default=self.start)

    def find(self, runs: int, hints: Sequence[Point] = ()) -> Point | None:
        """Try the hints, then search, until a point matches or `runs` points have been tried."""
        proposals = itertools.chain(hints, self._proposals())
        while self.match is None and len(self.tried) < runs and (point := next(proposals, None)) is not None:
            self._try(point)
        return self.match

    @property
    def moved(self) -> list[int]:
        """The numeric axes on which the best point is away from the default."""
        return [index for index in self._numeric if self.best[index] != self.axes[index].default]

    def widen(self, every_axis: bool = True) -> None:
        """Bisect on both sides of the match for the last value that still matches, first on the axes that moved."""
        if self.match is None:
            return
        indices = self.moved + self._numeric if every_axis else self.moved
        for index in dict.fromkeys(indices):
            values = self.axes[index].values
            for outside in (-1, len(values)):
                inside = values.index(self.match[index])
                # The far end first: an option that hardly matters is then settled in one run.
                probe = min(max(outside, 0), len(values) - 1)
                while abs(outside - inside) > 1:
                    if self._try(_moved(self.match, index, values[probe])) == 1:
                        inside = probe
                    else:
                        outside = probe
                    probe = (inside + outside) // 2

    def matching(self, index: int) -> list[Value]:
        """The values of one axis that were seen to match while the others were held at the match."""
        return [value for value in self.axes[index].values if self.tried.get(_moved(self.best, index, value)) == 1]

    def varied(self, index: int) -> bool:
        """Whether a value next to the best point was tried on this axis, or one beyond it that matched."""
        values = self.axes[index].values
        at = values.index(self.best[index])
        near = [value for value in values[max(at - 1, 0) : at + 2] if _moved(self.best, index, value) in self.tried]
        return len(near) > 1 or len(self.matching(index)) > 1

    def profile(self, index: int) -> tuple[Array, Array]:
        """The model's mean and standard deviation along one numeric axis, through the best point."""
        line = [_moved(self.best, index, value) for value in self.axes[index].values]
        return self._model(self.best).predict(self._coordinates(line))

    def alike(self, point: Point) -> list[Point]:
        """The points tried under the same choices as this one."""
        return [other for other in self.tried if self._choices(other) == self._choices(point)]

    def _try(self, point: Point) -> float | None:
        if point not in self.tried:
            self.tried[point] = self._closeness(point)
            if self.tried[point] == 1 and self.match is None:
                self.match, self.runs_to_match = point, len(self.tried)
        return self.tried[point]

    def _proposals(self) -> Iterator[Point]:
        origins = self._origins()
        yield from origins
        # A choice that fails with ordinary numbers is not searched, unless all of them do.
        origins = [origin for origin in origins if self.tried[origin] is not None] or origins
        while origins and self._numeric:
            origins.sort(key=lambda origin: -max(self.tried[point] or 0 for point in self.alike(origin)))
            # The closest choice so far gets a second turn in each round.
            for origin in [origins[0], *origins]:
                if (point := self._next(origin)) is not None:
                    yield point
                elif origin in origins:
                    origins.remove(origin)

    def _origins(self) -> list[Point]:
        """The start under each combination of choices, those with the fewest changes first."""
        choices = [index for index, axis in enumerate(self.axes) if not axis.numeric]
        origins = [self.start]
        for origin in origins:
            changed = (_moved(origin, index, value) for index in choices for value in self.axes[index].values)
            origins += [point for point in changed if point not in origins]
            if len(origins) >= _MOST_CHOICES:
                break
        return origins

    def _next(self, origin: Point) -> Point | None:
        candidates = [point for point in self._candidates(origin) if point not in self.tried]
        if not candidates:
            return None
        places = self._coordinates(candidates)
        promise = self._model(origin).promise(places)
        return candidates[int(np.argmax(promise + 1e-9 * self._random.random(len(candidates))))]

    def _candidates(self, origin: Point) -> list[Point]:
        """The whole grid if it is small. Else one change from the start or from a best point: people change few."""
        ranges = [axis.values if axis.numeric else (value,) for axis, value in zip(self.axes, origin, strict=True)]
        if len(self._numeric) <= 2 and math.prod(map(len, ranges)) <= _CANDIDATES * 4:
            return list(itertools.product(*ranges))
        bases = [origin, *sorted(self.alike(origin), key=lambda point: -(self.tried[point] or 0))[:2]]
        return list(dict.fromkeys(_moved(b, i, value) for b in bases for i in self._numeric for value in ranges[i]))

    def _model(self, origin: Point) -> Posterior:
        """The regression under one choice, with the widths that explain its points best."""
        points = self.alike(origin)
        scores = [self.tried[point] for point in points]
        worst = min((score for score in scores if score is not None), default=0)
        values = np.array([worst if score is None else score for score in scores], dtype=np.float64)
        # A match is worth 1, so the function is known to reach that far.
        deviation = max(float(values.std()), float(1 - values.max()) / 2, _LEAST_DEVIATION)
        places = self._coordinates(points)

        def fit(widths: tuple[float, ...]) -> Posterior:
            prior = Prior(self._kernel, widths, deviation, float(values.mean()), _NOISE * deviation**2)
            return Posterior(prior, places, values)

        widths = (0.4,) * len(self._numeric)
        if len(points) <= len(widths) + 2:
            return fit(widths)
        for axis in range(len(widths)):
            options = [(*widths[:axis], width, *widths[axis + 1 :]) for width in _WIDTHS]
            widths = max(options, key=lambda option: fit(option).evidence)
        return fit(widths)

    def _choices(self, point: Point) -> Point:
        return tuple(value for axis, value in zip(self.axes, point, strict=True) if not axis.numeric)

    def _coordinates(self, points: Sequence[Point]) -> Array:
        return np.array([[self._places[index][point[index]] for index in self._numeric] for point in points])


def _moved(point: Point, index: int, value: Value) -> Point:
    return (*point[:index], value, *point[index + 1 :])
