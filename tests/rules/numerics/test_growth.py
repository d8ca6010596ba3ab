from random import Random

import pytest

from rules.numerics.growth import fit_growth

SIZES = (250, 500, 1000, 2000, 4000)


@pytest.mark.parametrize("power", [1, 2])
def test_the_margin_holds_the_true_exponent_on_a_noisy_machine(power):
    rng = Random(power)
    timings = ([(0.3 + (n / 500) ** power) * rng.lognormvariate(0, 0.15) for n in SIZES] for _ in range(300))
    fits = [fit_growth(SIZES, seconds, 0.3) for seconds in timings]
    assert sum(abs(fit.exponent - power) <= fit.margin for fit in fits) >= 270
    assert {fit.exponent - fit.margin > 1.35 for fit in fits} == {power == 2}


def test_times_that_drown_in_the_start_up_give_no_exponent():
    assert fit_growth(SIZES, [2.0, 2.1, 2.0, 2.3, 2.6], 2.0) is None
