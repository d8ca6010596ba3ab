"""The references beside independent implementations, on seeded data."""

from fractions import Fraction
from itertools import combinations
from random import Random

import numpy as np
import pandas as pd
import pytest

from reference_impls.apriori.algorithm import mine
from reference_impls.apriori.data import baskets
from reference_impls.dbscan.algorithm import NOISE, dbscan, neighbours, structure
from reference_impls.decision_tree import algorithm as tree
from reference_impls.decision_tree.files import answers_of, problem_of
from reference_impls.recommender import algorithm as svd
from reference_impls.recommender.data import ratings
from reference_impls.registry import load_task


@pytest.mark.parametrize("seed", range(3))
def test_apriori_finds_the_rules_of_mlxtend(seed):
    from mlxtend.frequent_patterns import apriori, association_rules

    transactions = baskets(256, seed)  # a power of two, so that mlxtend's floats are exact at the threshold
    table = pd.DataFrame([[item in basket for item in range(20)] for basket in transactions])
    theirs = association_rules(apriori(table, min_support=1 / 32), min_threshold=0)
    expected = {(rule.antecedents, rule.consequents): (rule.support, rule.confidence) for rule in theirs.itertuples()}
    mining = mine(transactions, Fraction(100, 32))
    ours = {tuple(map(frozenset, rule[:2])): rule[2:] for rule in mining.rules()}
    assert ours.keys() == expected.keys() != set()
    assert (
        np.abs(np.array([ours[sides] for sides in expected]) - 10_000 * np.array(list(expected.values()))).max() < 0.501
    )


@pytest.mark.parametrize("seed", range(20))
def test_apriori_finds_what_counting_every_itemset_finds(seed):
    rng = Random(seed)
    transactions = [set(rng.sample(range(7), rng.randint(1, 5))) for _ in range(rng.randint(5, 40))]
    percent = rng.randint(5, 40)
    every = [itemset for size in range(1, 8) for itemset in combinations(range(7), size)]
    counts = {itemset: sum(map(set(itemset).issubset, transactions)) for itemset in every}
    frequent = {itemset: n for itemset, n in counts.items() if 100 * n >= percent * len(transactions)}
    mining = mine(transactions, Fraction(percent))
    assert mining.counts == frequent


@pytest.mark.parametrize("seed", range(15))
def test_dbscan_labels_every_point_as_scikit_learn_does(seed):
    from sklearn.cluster import DBSCAN

    rng = np.random.default_rng(seed)
    points, eps, min_points = rng.uniform(0, 30, (400, 2)), rng.uniform(1, 2), int(rng.integers(1, 8))
    theirs = DBSCAN(eps=eps, min_samples=min_points).fit(points)
    cores = structure(len(points), neighbours(points, eps), min_points).cores
    assert np.flatnonzero(cores != NOISE).tolist() == theirs.core_sample_indices_.tolist()
    assert dbscan(points, eps, min_points).tolist() == theirs.labels_.tolist()


@pytest.mark.parametrize(("ours", "theirs"), [("gain", "entropy"), ("gini", "gini")])
@pytest.mark.parametrize("seed", range(5))
def test_a_split_has_the_score_that_scikit_learn_finds(ours, theirs, seed):
    """On two-valued attributes, a branch for each value is a binary split."""
    from sklearn.tree import DecisionTreeClassifier

    rng = np.random.default_rng(seed)
    x = rng.integers(0, 2, (200, 5))
    y = (x @ rng.uniform(0, 2, 5) + rng.normal(0, 0.5, 200)).astype(int)
    rows = [tuple(map(str, row)) for row in np.column_stack([x, y]).tolist()]
    stump = DecisionTreeClassifier(criterion=theirs, max_depth=1).fit(x, y).tree_
    gain = stump.impurity[0] - stump.impurity[1:] @ stump.n_node_samples[1:] / 200
    assert tree.grow(rows, ours).column == stump.feature[0]
    assert tree.split_score(rows, stump.feature[0], ours) == pytest.approx(gain)


def test_gain_ratio_and_error_by_hand():
    rows = [("a", "p", "yes"), ("b", "p", "yes"), ("c", "q", "no"), ("d", "q", "no")]
    assert [tree.split_score(rows, column, "gain") for column in (0, 1)] == [1, 1]
    assert [tree.split_score(rows, column, "ratio") for column in (0, 1)] == [0.5, 1]
    assert tree.split_score([*rows[:3], ("d", "q", "yes")], 1, "error") == 0
    assert tree.split_score(rows, 1, "error") == 0.5


def test_an_unseen_value_gets_the_majority_of_its_node():
    rows = [("a", "p", "x"), ("a", "p", "x"), ("a", "q", "y"), *[("b", value, "z") for value in "pqpq"]]
    assert tree.classify(rows, [("a", "new"), ("new", "p")]) == ["x", "z"]


def test_a_forest_is_accurate_and_follows_its_seed_alone():
    case = load_task("decision_tree").generate("cars", ("train1", "test1", "result1"), 0)
    problem = problem_of(case)
    first, again, other = (
        tree.classify(rows, problem.test, trees=3, seed=seed)
        for rows, seed in ((problem.train, 1), (problem.train[::-1], 1), (problem.train, 2))
    )
    assert first == again != other
    assert np.mean(np.array(first) == answers_of(case)) > 0.85


def as_ratings(rows):
    users, items, values = np.array(rows).T
    return svd.Ratings(users, items, values.astype(float))


def test_svd_takes_the_very_steps_of_surprise():
    import surprise

    table = pd.DataFrame(ratings(40, 50, 800, 0)[0])
    trainset = surprise.Dataset.load_from_df(table, surprise.Reader()).build_full_trainset()
    start, end = (surprise.SVD(n_factors=6, n_epochs=epochs, random_state=3).fit(trainset) for epochs in (0, 8))
    p, q = svd.descend(
        as_ratings([(u, i, int(r)) for u, i, r in trainset.all_ratings()]), start.pu, start.qi, svd.Settings(6, 8)
    )
    assert np.allclose(p[:, :-1], np.column_stack([end.pu, end.bu]), atol=1e-12)
    assert np.allclose(np.delete(q, -2, axis=1), np.column_stack([end.qi, end.bi]), atol=1e-12)


def test_svd_beats_the_mean_stays_on_the_scale_and_answers_strangers():
    train, test = map(as_ratings, ratings(150, 200, 9000, 1))
    estimates = svd.predict(train, test, svd.Settings(rate=0.02, factors=4))
    assert svd.rmse(estimates, test.values) < 0.9 * svd.rmse(svd.global_mean(train, test), test.values)
    assert estimates.min() >= 1
    assert estimates.max() == 5
    assert svd.predict(train, as_ratings([(999, 999, 3)]), svd.Settings(epochs=1)) == pytest.approx(train.values.mean())
