"""The exponent with which run time grows, from noisy timings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

_JITTER = 0.15  # the relative error of one CPU time on a busy machine
_TICK = 0.01
_LEAST_POINTS = 3


@dataclass(frozen=True)
class Growth:
    """Time is about size to the power `exponent`, give or take `margin` (two standard errors)."""

    exponent: float
    margin: float
    sizes: tuple[int, ...]  # those whose time stood clear of the start-up
    seconds: tuple[float, ...]  # without the start-up
    errors: tuple[float, ...]


def fit_growth(sizes: Sequence[int], seconds: Sequence[float], start_up: float) -> Growth | None:
    """Weighted least squares on logarithms. Scatter beyond the expected jitter widens the margin, never narrows it."""
    timings = [
        (size, total - start_up, math.hypot(_JITTER * total, _JITTER * start_up, _TICK))
        for size, total in zip(sizes, seconds, strict=True)
    ]
    clear = [(size, net, error) for size, net, error in timings if net > 2 * error]
    if len({size for size, _, _ in clear}) < _LEAST_POINTS:
        return None
    points = [(math.log(size), math.log(net), (net / error) ** 2) for size, net, error in clear]
    weight = sum(w for _, _, w in points)
    mean_x, mean_y = sum(w * x for x, _, w in points) / weight, sum(w * y for _, y, w in points) / weight
    spread = sum(w * (x - mean_x) ** 2 for x, _, w in points)
    slope = sum(w * (x - mean_x) * (y - mean_y) for x, y, w in points) / spread
    scatter = sum(w * (y - mean_y - slope * (x - mean_x)) ** 2 for x, y, w in points) / (len(points) - 2)
    kept, nets, errors = zip(*clear, strict=True)
    return Growth(slope, 2 * math.sqrt(max(scatter, 1) / spread), kept, nets, errors)
