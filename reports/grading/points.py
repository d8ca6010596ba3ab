"""What both marking schemes are written in: prices, shares and ledgers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import fmean

from reports.record.model import Charge, Rubric

FULL = 100.0


@dataclass(frozen=True)
class Ledger:
    """A program's own lines. `reason` and `remedy` explain a hold that the assignment's status does not."""

    charges: list[Charge]
    is_held: bool = False
    reason: str = ""
    remedy: str = ""

    @property
    def score(self) -> float | None:
        return None if self.is_held else round(FULL - total(self.charges), 2)


def finding_hold(charges: list[Charge], title: str) -> Ledger:
    """Return a ledger that waits for the TA's word on the finding with this title."""
    remedy = "그 지적을 확정하거나, 취소하거나, 심각도를 정하면 등급이 나온다."
    return Ledger(charges, True, f"조교가 확인할 지적이 있어 등급을 보류한다. {title}", remedy)


def price(rubric: Rubric, severity: str, asked: bool) -> float:
    """Return what a fault of this severity costs. It is not `asked` if it lies in something that nobody asked for."""
    minor = rubric.minor if asked else min(rubric.minor, rubric.minor_extra)
    return {"critical": rubric.critical, "major": rubric.major, "minor": minor}.get(severity, 0)


def total(charges: Sequence[Charge]) -> float:
    return round(sum(charge.points for charge in charges), 2)


def case_mean(rubric: Rubric, cases: Sequence[tuple[str, float, float | None]]) -> float | None:
    """Return the mean of the known values. Each case is its kind, its points and its value.

    The course's cases weigh by their points, and the unseen cases against those by `unseen_weight`.
    """
    means = {}
    for is_unseen in (False, True):
        group = [(value, points) for kind, points, value in cases if (kind == "unseen") == is_unseen]
        if known := [(value, points) for value, points in group if value is not None]:
            means[is_unseen] = fmean([value for value, _ in known], [points for _, points in known])
    if len(means) < 2:
        return next(iter(means.values()), None)
    return (1 - rubric.unseen_weight) * means[False] + rubric.unseen_weight * means[True]


def shared(points: float, weights: Sequence[float]) -> list[float]:
    """Split points by weight into tenths, or hundredths if they have any. The shares add up to them exactly."""
    if not weights:
        return []
    weights = weights if any(weights) else [1] * len(weights)
    digits = 1 if round(points, 1) == points else 2
    cuts = [min(round(points * part / sum(weights), digits), points) for part in accumulate(weights[:-1])]
    return [round(end - start, 2) for start, end in pairwise([0, *cuts, points])]
