import random

import pytest

from rules.numerics.intervals import Reported, Sample, judge_exact, judge_varying, unsupported_digits

PAPER = [0.912, 0.905, 0.918, 0.909, 0.914]
# Twenty scores around 0.950, with a standard deviation of 0.002.
SCORES = [0.950 + offset / 1000 for offset in (-2, 2, 0, -2, 2, 0, 1, -1, 3, -3, 2, -2, 1, -1, 0, 3, -3, 2, -2, 0)]


def test_the_interval_admits_one_machine_and_not_the_other():
    sample = Sample.of(PAPER)
    assert (round(sample.mean, 4), round(sample.spread, 4)) == (0.9116, 0.0049)
    interval = sample.interval(0.95, new_runs=3)
    assert (round(interval.low, 4), round(interval.high, 4)) == (0.9016, 0.9216)
    assert interval.holds(Sample.of([0.910, 0.907, 0.913]).mean)
    assert not interval.holds(Sample.of([0.893, 0.889, 0.897]).mean)


def test_one_run_gives_no_interval():
    with pytest.raises(ValueError, match="two runs"):
        Sample.of([0.5]).interval(0.95)


@pytest.mark.parametrize(
    ("value", "step", "outcome"),
    [
        (95.66, 0.01, "reproduced"),
        (95.7, 0.1, "reproduced"),
        (95.6, 0.1, "reproduced"),
        (96, 1, "reproduced"),
        (95.67, 0.01, "not-reproduced"),
        (95.65, 0.01, "not-reproduced"),
    ],
)
def test_a_fixed_score_matches_when_rounded_or_cut_off(value, step, outcome):
    assert judge_exact(Reported(value, step), 100 * 331 / 346).outcome == outcome


def test_a_count_matches_exactly():
    assert [judge_exact(Reported(count, 0), 331).outcome for count in (330, 331)] == ["not-reproduced", "reproduced"]


@pytest.mark.parametrize(
    ("value", "available", "outcome", "used"),
    [
        (0.953, 20, "reproduced", 5),
        (0.9575, 20, "consistent", 20),
        (0.970, 20, "not-reproduced", 20),
        (0.970, 19, "not-checked", 19),
        (0.950, 4, "not-checked", 4),
    ],
)
def test_a_varying_score_takes_only_the_runs_that_it_needs(value, available, outcome, used):
    stream = iter(SCORES[:available])
    judgement = judge_varying(Reported(value, 0.0001), stream)
    assert (judgement.outcome, len(judgement.scores), len(list(stream))) == (outcome, used, available - used)


def test_coarse_rounding_widens_what_is_accepted():
    assert judge_varying(Reported(0.96, 0.01), SCORES).outcome == "reproduced"
    assert judge_varying(Reported(0.96, 0.0001), SCORES).outcome == "not-reproduced"


def test_the_authors_statistics_set_the_interval():
    judgement = judge_varying(Reported(0.97, 0.0001, runs=5, spread=0.02), SCORES)
    assert judgement.outcome == "reproduced"
    assert (judgement.interval.low + judgement.interval.high) / 2 == pytest.approx(0.97)
    assert judge_varying(Reported(0.97, 0.0001, runs=5, spread=0.002), SCORES).outcome == "not-reproduced"


def test_an_understated_spread_alone_refutes_nothing():
    assert judge_varying(Reported(0.951, 0.0001, runs=10, spread=0.0001), SCORES).outcome == "consistent"


def test_a_score_that_occurred_is_not_refuted():
    assert judge_varying(Reported(330, 0), [320] * 19 + [330]).outcome == "consistent"


def test_honest_claims_pass_and_inflated_ones_are_caught():
    rng = random.Random(1)

    def accused(value):
        return judge_varying(Reported(value, 1e-6), iter(lambda: rng.gauss(0, 1), None)).outcome == "not-reproduced"

    assert sum(accused(rng.gauss(0, 1)) for _ in range(5000)) <= 10
    assert 430 <= sum(accused(5) for _ in range(500)) <= 480


def test_digits_beyond_the_spread_are_counted():
    assert [unsupported_digits(step, 0.0049) for step in (0, 1e-3, 1e-4, 1e-7)] == [0, 0, 0, 3]
