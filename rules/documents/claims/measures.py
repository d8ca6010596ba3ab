"""How each task's score is written down, and what the same score is in a verdict's metrics."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Literal, Self

from reference_impls.common.task import Metrics
from rules.numerics.intervals import Reported

Unit = Literal["count", "percent", "share", "plain"]

_DECIMAL = r"\d+(?:\.\d+)?"
NUMBER = re.compile(
    rf"(?<![a-z0-9_./#])(?<!\d,)(?P<value>\d{{1,3}}(?:,\d{{3}})+(?!\d)|{_DECIMAL})(?P<percent> ?%)?"
    rf"(?: ?\(? ?(?:±|\+/?-|\\pm|sd ?=?|std ?=?|표준 ?편차) ?(?P<spread>{_DECIMAL}) ?%? ?\)?)?"
    r"(?: ?(?:/|out of) ?(?P<total>\d+))?(?P<counter> ?(?:개|줄|행|lines?|(?:association )?rules))?"
    r"(?![a-z0-9_/%]|[.,]\d| ?(?:sec|ms\b|s\b|초|배))"
)


@dataclass(frozen=True)
class Number:
    """A number as it stands in a document: `95.66%`, `320.4 ± 1.0/346`, `1,066개`."""

    text: str
    value: float
    decimals: int
    percent: bool
    counted: bool
    spread: float | None
    total: int | None

    @classmethod
    def of(cls, match: re.Match[str]) -> Self:
        return cls(
            text=match[0].strip(),
            value=float(match["value"].replace(",", "")),
            decimals=len(match["value"].partition(".")[2]),
            percent=bool(match["percent"]),
            counted=bool(match["counter"]),
            spread=float(match["spread"]) if match["spread"] else None,
            total=int(match["total"]) if match["total"] else None,
        )

    def reported(self, runs: int) -> Reported:
        return Reported(self.value, 10**-self.decimals, runs, self.spread)


@dataclass(frozen=True)
class Measure:
    """`unit_of` tells whether a number can be this score, given the sizes of the test sets.

    `exact` is False where the name leaves the formula open, so that a mismatch proves nothing.
    """

    key: str
    label: str
    words: str
    unit_of: Callable[[Number, Collection[int]], Unit | None]
    higher_is_better: bool | None = True
    exact: bool = True
    needs_baseline: bool = True

    @property
    def named(self) -> re.Pattern[str]:
        """Its name in a lower-case text."""
        return re.compile(rf"(?<![a-z])(?:{self.words})(?![a-z])")

    def value(self, metrics: Metrics, unit: Unit) -> float | None:
        if self.key not in metrics:
            return None
        scale = {"percent": 100, "share": 1}.get(unit)
        return metrics[self.key] if scale is None else scale * metrics[self.key] / metrics["total"]


def _accuracy(number: Number, totals: Collection[int]) -> Unit | None:
    if number.total is not None:
        return "count" if number.total in totals and number.value <= number.total else None
    if number.counted or not (number.percent or number.decimals) or number.value > 100:
        return None
    return "percent" if number.percent or number.value > 1 else "share"


def _error(number: Number, totals: Collection[int]) -> Unit | None:
    return "plain" if number.decimals and not number.percent and number.total is None and number.value < 5 else None


def _count(number: Number, totals: Collection[int]) -> Unit | None:
    return None if number.decimals or number.percent or number.total is not None else "count"


def _out_of_100(number: Number, totals: Collection[int]) -> Unit | None:
    fits = (number.decimals or number.percent) and number.total in (None, 100) and 1 < number.value <= 100
    return "plain" if fits else None


# By the task's headline metric.
MEASURES: Mapping[str, Measure] = {
    "correct": Measure("correct", "정확도", r"accuracy|accuracies|acc|정확도|정답률|적중률", _accuracy),
    "rmse": Measure("rmse", "RMSE", r"rmse|root[ -]mean[ -]squared?[ -]error|평균 ?제곱근 ?오차", _error, False),
    "rules": Measure(
        "rules", "규칙 수", r"(?:association )?rules|(?:연관 ?)?규칙|lines?|라인|줄", _count, None, needs_baseline=False
    ),
    "jaccard": Measure(
        "pairwise", "채점 점수", r"score|accuracy|정확도|점수|(?<=\d)점", _out_of_100, exact=False, needs_baseline=False
    ),
}
