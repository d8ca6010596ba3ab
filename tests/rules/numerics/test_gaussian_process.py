import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern

from rules.numerics.gaussian_process import ConflictingValues, Posterior, Prior


def test_temperatures_between_two_stations():
    mean, deviation = Posterior(Prior("gaussian", width=20, deviation=2), [0, 30], [2, -1]).predict([10, 15, 100])
    assert mean.round(3).tolist() == [1.175, 0.570, -0.004]
    assert deviation.round(3).tolist() == [0.653, 0.748, 2]


@pytest.mark.parametrize(("width", "point", "promise"), [(0.7, -2.5, 0.939), (0.2, -2.25, 1), (2, -2.75, 0.901)])
def test_the_next_learning_rate_depends_on_the_width(width, point, promise):
    prior = Prior("gaussian", width, deviation=0.05, mean=0.9)
    grid = np.arange(-5, -0.9, 0.25)
    scores = Posterior(prior, [-5, -4, -3, -1.5], [0.81, 0.86, 0.90, 0.84]).promise(grid)
    assert (grid[scores.argmax()], round(scores.max(), 3)) == (point, promise)


def test_two_values_at_one_input_need_noise():
    points, values = [0, 1.5, 2.2, 2.2, 3.6], [0.3, 1.4, 1.0, 0.6, -0.2]
    with pytest.raises(ConflictingValues, match=r"two different values at 2\.2.*noise"):
        Posterior(Prior("gaussian"), points, values)
    mean, deviation = Posterior(Prior("gaussian", noise=0.01), points, values).predict([2.2])
    assert mean[0] == pytest.approx(0.8, abs=0.02)
    assert deviation[0] == pytest.approx(0.07, abs=0.005)


def test_the_same_value_twice_is_no_conflict():
    assert Posterior(Prior(), [1, 1], [3, 3]).predict([1])[0] == pytest.approx([3])


@pytest.mark.parametrize(
    ("kernel", "oracle"),
    [("gaussian", RBF([0.3, 2])), ("laplace", Matern([0.3, 2], nu=0.5)), ("matern", Matern([0.3, 2], nu=2.5))],
)
def test_kernels_agree_with_scikit_learn(kernel, oracle):
    rng = np.random.default_rng(0)
    points, values, others = rng.random((12, 2)), rng.normal(size=12), rng.random((30, 2))
    theirs = GaussianProcessRegressor(oracle, alpha=0.05, optimizer=None).fit(points, values)
    ours = Posterior(Prior(kernel, (0.3, 2), noise=0.05), points, values)
    np.testing.assert_allclose(ours.predict(others), theirs.predict(others, return_std=True), atol=1e-6)
    assert ours.evidence - 6 * np.log(2 * np.pi) == pytest.approx(theirs.log_marginal_likelihood_value_)
