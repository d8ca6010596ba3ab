import math

import pytest

from rules.numerics.axes import Axis, spell
from rules.numerics.search import Search

RADIUS = Axis.between("radius", 0.5, 40, 5, log=True)
COUNT = Axis.between("count", 1, 60, 5, integer=True)


def hill(point):
    radius, count = point
    distance = math.hypot(math.log(radius / 15) / 4, (count - 22) / 60)
    return 1 if distance < 0.04 else math.exp(-2 * distance)


def test_axes_hold_round_numbers_their_ends_and_the_default():
    assert Axis.between("rate", 0, 0.05, 0.0033, log=True).values[:3] == (0, 1e-5, 1.5e-5)
    assert {0.0033, 0.005, 0.05} <= set(Axis.between("rate", 0, 0.05, 0.0033, log=True).values)
    assert Axis.between("gain", 0, 1, 0.3).values[28:32] == (0.28, 0.29, 0.3, 0.31)
    assert Axis.between("depth", 0, 12, 32, integer=True, log=True).values == (*range(11), 12)
    assert Axis.between("depth", 0, 12, 32, integer=True).start == 12
    assert [spell(value) for value in (5.0, 0.1 + 0.2, 7, "gini")] == ["5", "0.3", "7", "gini"]


def test_a_log_axis_spaces_decades_evenly():
    axis = Axis.between("rate", 0.001, 10, 1, log=True)
    assert dict(zip(axis.values, axis.coordinates(), strict=True))[0.1] == pytest.approx(0.5)


@pytest.mark.parametrize("kernel", ["gaussian", "laplace", "matern"])
def test_a_small_target_is_found_in_few_runs(kernel):
    search = Search([RADIUS, COUNT], hill, kernel)
    assert hill(search.find(runs=60)) == 1


def test_the_matching_range_has_exact_ends():
    search = Search([COUNT], lambda point: 1 if 17 <= point[0] <= 29 else 0.9 - abs(point[0] - 23) / 100)
    search.find(runs=20)
    search.widen()
    matching = search.matching(0)
    assert (matching[0], matching[-1]) == (17, 29)


def test_each_choice_is_searched_in_turn():
    def closeness(point):
        method, count = point
        return {"a": 0.95, "b": None, "c": 1 if count == 40 else 0.9 - abs(count - 40) / 100}[method]

    search = Search([Axis("method", ("a", "b", "c"), "a"), COUNT], closeness)
    assert search.find(runs=60) == ("c", 40)
    assert list(search.tried)[:3] == [("a", 5), ("b", 5), ("c", 5)]
    assert len(search.alike(("b", 5))) == 1


def test_a_search_ends_with_its_runs_or_its_grid():
    search = Search([RADIUS, COUNT], lambda point: 0.5)
    assert (search.find(runs=7), len(search.tried)) == (None, 7)
    search = Search([Axis.between("n", 1, 4, 2, integer=True), Axis("on", (False, True), False)], lambda point: None)
    assert (search.find(runs=99), len(search.tried)) == (None, 8)


def test_the_model_is_surest_where_it_has_run():
    search = Search([COUNT], lambda point: point[0] / 100)
    search.find(runs=2, hints=[(30,)])
    mean, deviation = search.profile(0)
    assert mean[29] == pytest.approx(0.3, abs=0.01)
    assert deviation[29] < deviation[59] / 5
