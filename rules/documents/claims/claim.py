"""A reported score, tied to the call that should give it."""

from dataclasses import dataclass

from reference_impls.common.task import Metrics
from rules.documents.claims.measures import Measure, Unit
from rules.documents.claims.vocabulary import Call
from rules.finding import Place
from rules.numerics.intervals import Reported


@dataclass(frozen=True, kw_only=True)
class Claim:
    """`doubt` says, in Korean, why the reading is not certain.

    Without a `call` the claim is ambiguous and is not run. With a call and a doubt, a run can confirm the reading, but
    cannot refute the score.
    """

    text: str
    measure: Measure
    unit: Unit
    reported: Reported
    places: tuple[Place, ...]  # everywhere that it is written
    total: int | None = None  # of a count that is written as a fraction
    call: Call | None = None
    doubt: str = ""
    rival: bool = False  # it seems to be another method's score, given for comparison

    def score(self, metrics: Metrics) -> float | None:
        """A verdict's score in this claim's unit."""
        return self.measure.value(metrics, self.unit)

    def show(self, score: float, more: int = 0) -> str:
        """A score with the claim's own digits, or some more."""
        decimals = min(len(f"{self.reported.step:.20f}".partition("1")[0]) - 1, 6)
        return f"{score:,.{max(decimals, 0) + more}f}{'%' if self.unit == 'percent' else ''}"
