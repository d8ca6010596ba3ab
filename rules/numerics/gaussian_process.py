"""Gaussian-process regression: a mean and an uncertainty for a function known at a few points."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

# Correlation by distance, measured in widths. Matérn is the twice differentiable one (ν = 5/2).
KERNELS: Mapping[str, Callable[[Array], Array]] = {
    "gaussian": lambda r: np.exp(-(r**2) / 2),
    "laplace": lambda r: np.exp(-r),
    "matern": lambda r: (1 + math.sqrt(5) * r + 5 * r**2 / 3) * np.exp(-math.sqrt(5) * r),
}
_JITTER = 1e-10  # of the prior variance: close points must not break the factorisation


class ConflictingValues(ValueError):
    """One input has two values, and there is no noise to account for that."""


@dataclass(frozen=True)
class Prior:
    """What is believed before any point is seen. `width` is one number, or one for each axis; `noise` is a variance."""

    kernel: str = "matern"
    width: float | tuple[float, ...] = 1
    deviation: float = 1
    mean: float = 0
    noise: float = 0

    def covariance(self, first: Array, second: Array) -> Array:
        gaps = (first[:, None, :] - second[None, :, :]) / np.asarray(self.width)
        return self.deviation**2 * KERNELS[self.kernel](np.sqrt((gaps**2).sum(axis=2)))


class Posterior:
    """The belief after seeing `values` at `points`, which are numbers or rows of coordinates."""

    def __init__(self, prior: Prior, points: ArrayLike, values: ArrayLike) -> None:
        self.prior = prior
        self._points = _rows(points)
        residuals = np.asarray(values, dtype=np.float64) - prior.mean
        if not prior.noise:
            _refuse_conflicts(self._points, residuals)
        diagonal = (prior.noise + _JITTER * prior.deviation**2) * np.eye(len(residuals))
        self._factor = np.linalg.cholesky(prior.covariance(self._points, self._points) + diagonal)
        self._whitened = np.linalg.solve(self._factor, residuals)

    def predict(self, points: ArrayLike) -> tuple[Array, Array]:
        """The function's mean and standard deviation at each point. The noise of a measurement is not included."""
        weights = np.linalg.solve(self._factor, self.prior.covariance(self._points, _rows(points)))
        variance = self.prior.deviation**2 - (weights**2).sum(axis=0)
        return self.prior.mean + weights.T @ self._whitened, np.sqrt(np.maximum(variance, 0))

    def promise(self, points: ArrayLike) -> Array:
        """Mean + 2 sd: high where the function looks good, and where little is known of it."""
        mean, deviation = self.predict(points)
        return mean + 2 * deviation

    @property
    def evidence(self) -> float:
        """The log marginal likelihood, up to a constant: how well the prior explains the values."""
        return float(-self._whitened @ self._whitened / 2 - np.log(np.diag(self._factor)).sum())


def _rows(points: ArrayLike) -> Array:
    array = np.asarray(points, dtype=np.float64)
    return array.reshape(len(array), -1)


def _refuse_conflicts(points: Array, values: Array) -> None:
    seen: dict[tuple[float, ...], float] = {}
    for point, value in zip(map(tuple, points.tolist()), values, strict=True):
        if seen.setdefault(point, value) != value:
            where = ", ".join(f"{coordinate:g}" for coordinate in point)
            raise ConflictingValues(f"two different values at {where}: give the prior a noise variance above 0")
