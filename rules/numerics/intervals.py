"""Prediction intervals, and the verdict on a reported score."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal, Self

Outcome = Literal["reproduced", "consistent", "not-reproduced", "not-checked"]

CONFIRMING_RUNS, CONFIRMING_LEVEL = 5, 0.95
REFUTING_RUNS, REFUTING_LEVEL = 20, 0.999
_SLACK = 1e-9  # binary fractions must not decide a tie


@dataclass(frozen=True)
class Interval:
    """A prediction interval, with the probability that it covers."""

    low: float
    high: float
    level: float

    def holds(self, value: float, margin: float = 0) -> bool:
        return self.low - margin - _SLACK <= value <= self.high + margin + _SLACK


@dataclass(frozen=True)
class Sample:
    """Scores of several runs. `spread` is their standard deviation."""

    runs: int
    mean: float
    spread: float

    @classmethod
    def of(cls, scores: Sequence[float]) -> Self:
        return cls(len(scores), statistics.fmean(scores), statistics.stdev(scores) if len(scores) > 1 else 0)

    def interval(self, level: float, new_runs: int = 1) -> Interval:
        """Where the mean of `new_runs` further runs falls: mean ± t(n-1) · s · √(1/n + 1/m)."""
        from scipy.special import stdtrit

        if self.runs < 2:
            raise ValueError("a prediction interval needs at least two runs")
        half = float(stdtrit(self.runs - 1, (1 + level) / 2)) * self.spread * math.sqrt(1 / self.runs + 1 / new_runs)
        return Interval(self.mean - half, self.mean + half, level)


@dataclass(frozen=True)
class Reported:
    """A score as it was printed. `step` is the worth of its last digit, and 0 for an exact count."""

    value: float
    step: float
    runs: int = 1
    spread: float | None = None

    def matches(self, score: float) -> bool:
        """Whether a score prints like this, rounded or cut off."""
        excess = score - self.value
        return abs(excess) <= self.step / 2 + _SLACK or 0 <= excess < self.step - _SLACK

    @property
    def sample(self) -> Sample | None:
        """The author's own statistics, where they are complete."""
        return Sample(self.runs, self.value, self.spread) if self.spread and self.runs > 1 else None


@dataclass(frozen=True)
class Judgement:
    """A verdict with the scores behind it. `interval` is the one that decided, or the last one tried."""

    outcome: Outcome
    scores: tuple[float, ...]
    interval: Interval | None = None


def judge_exact(reported: Reported, score: float) -> Judgement:
    """A program that always gives one score must match to the printed digits."""
    return Judgement("reproduced" if reported.matches(score) else "not-reproduced", (score,))


def judge_varying(reported: Reported, scores: Iterable[float]) -> Judgement:
    """Take scores only while they are needed: five can confirm a claim, and it takes twenty to refute one."""
    stream = iter(scores)
    taken = tuple(islice(stream, CONFIRMING_RUNS))
    if len(taken) < CONFIRMING_RUNS:
        return Judgement("not-checked", taken)
    inside, interval = _compare(reported, taken, CONFIRMING_LEVEL)
    if inside:
        return Judgement("reproduced", taken, interval)
    taken += tuple(islice(stream, REFUTING_RUNS - CONFIRMING_RUNS))
    if len(taken) < REFUTING_RUNS:
        return Judgement("not-checked", taken, interval)
    inside, interval = _compare(reported, taken, REFUTING_LEVEL)
    # An author's spread may be a standard error, and a rare score that did occur cannot be called impossible.
    ours = Sample.of(taken).interval(REFUTING_LEVEL, reported.runs)
    possible = ours.holds(reported.value, reported.step / 2) or any(map(reported.matches, taken))
    return Judgement("consistent" if inside or possible else "not-reproduced", taken, interval)


def _compare(reported: Reported, scores: Sequence[float], level: float) -> tuple[bool, Interval]:
    """The author's statistics set the interval where there are any, and ours otherwise."""
    ours = Sample.of(scores)
    if theirs := reported.sample:
        interval = theirs.interval(level, ours.runs)
        return interval.holds(ours.mean, reported.step / 2), interval
    interval = ours.interval(level, reported.runs)
    return interval.holds(reported.value, reported.step / 2) or reported.matches(ours.mean), interval


def unsupported_digits(step: float, spread: float) -> int:
    """How many printed digits lie beyond the second significant digit of the spread."""
    if step <= 0 or spread <= 0:
        return 0
    return max(math.floor(math.log10(spread)) - 1 - round(math.log10(step)), 0)
