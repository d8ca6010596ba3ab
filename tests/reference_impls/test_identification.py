import math
from collections import Counter

import numpy as np
import pytest

from reference_impls.apriori.files import read_transactions
from reference_impls.apriori.task import TASK as APRIORI
from reference_impls.common.abilities import Call, Specimen
from reference_impls.dbscan.task import TASK as DBSCAN
from reference_impls.decision_tree import identification
from reference_impls.decision_tree.algorithm import entropy, gini
from reference_impls.decision_tree.files import problem_of
from reference_impls.decision_tree.methods import PANEL, Method
from reference_impls.decision_tree.task import TASK as TREE
from reference_impls.recommender.algorithm import Settings, biased_mean, global_mean, predict
from reference_impls.recommender.files import output_name, ratings_of, write_predictions
from reference_impls.recommender.task import TASK as RECOMMENDER


def tree(method):
    def run(case):
        problem = problem_of(case)
        return {case.args[2]: problem.written([method.predict(problem.train, row) for row in problem.test])}

    return Specimen(run)


def faulty_tree(mistake):
    return Specimen(next(variant.solve for variant in TREE.variants() if variant.id == mistake))


@pytest.mark.parametrize(
    ("method", "phrase"),
    [
        (Method("gain"), "정보 이득 기준으로 값마다 가지를 내는 트리"),
        (Method("ratio", last_on_tie=True), "이득비 기준으로 값마다 가지를 내는 트리"),
        (Method("gini", least_rows=11, least_gain=0.02), "지니 지수 기준으로 값마다 가지를 내는 트리"),
        (Method("gain", "single"), "정보 이득 기준으로 이진 분할을 평가하는 트리"),
        (Method("ratio", "single"), "이득비 기준으로 이진 분할을 평가하는 트리"),
        (Method("gini", "subset"), "지니 지수 기준으로 이진 분할을 평가하는 트리"),
    ],
    ids=lambda value: "" if isinstance(value, str) else f"{value.criterion}-{value.shape}",
)
def test_a_tree_is_named_by_its_criterion_and_shape(method, phrase):
    identity = TREE.identify(tree(method))
    assert (identity.phrase, identity.shortcomings) == (phrase, ())
    assert sum(trait.present for trait in identity.traits) == 1


def test_every_legitimate_method_takes_the_clearly_better_attribute():
    for method in (*PANEL, Method("error")):
        assert identification.expected(method, identification.agreed_cases()) == ["unacc"] * 4, method


def test_a_tree_that_takes_the_worse_attribute_follows_no_criterion():
    [shortcoming] = TREE.identify(faulty_tree("worst-split")).shortcomings
    assert shortcoming.probe.asked and shortcoming.unless


@pytest.mark.parametrize(("mistake", "count"), [("first-branch-fallback", 1), ("root-fallback", 0)])
def test_only_an_arbitrary_branch_is_held_against_a_tree(mistake, count):
    assert len(TREE.identify(faulty_tree(mistake)).shortcomings) == count


def test_a_program_without_output_is_not_identified():
    assert [task.identify(Specimen(lambda case: None)) for task in (TREE, DBSCAN, RECOMMENDER)] == [None] * 3


@pytest.mark.parametrize(("more", "words"), [(0, "포함해 MinPts개 이상"), (1, "빼고 MinPts개 이상"), (2, "초과")])
def test_dbscan_is_named_by_how_it_counts_neighbours(more, words):
    def run(case):
        return DBSCAN.solve(type(case)(case.id, (*case.args[:3], str(int(case.args[3]) + more)), case.inputs))

    assert words in DBSCAN.identify(Specimen(run)).phrase


def recommender(estimate):
    def run(case):
        train, test = ratings_of(case)
        return {output_name(case): write_predictions(test, estimate(train, test))}

    return Specimen(run, [(RECOMMENDER.tiny(), run(RECOMMENDER.tiny()))])


def test_planted_tastes_are_held_only_against_a_model_that_also_loses_to_the_means():
    learning = RECOMMENDER.identify(recommender(lambda *data: predict(*data, Settings(factors=8, rate=0.02))))
    assert "취향을 학습" in learning.phrase and not learning.shortcomings
    assert RECOMMENDER.identify(recommender(lambda *data: biased_mean(*data) * 0.8 + global_mean(*data) * 0.2)) is None
    [shortcoming] = RECOMMENDER.identify(recommender(global_mean)).shortcomings
    assert not shortcoming.probe.asked


def nodes():
    rows = problem_of(TREE.watch_case()).train
    return [rows, *(part for column in range(3) for part in parts(rows, column)), *parts(parts(rows, 0)[0], 1)]


def parts(rows, column):
    return [[row for row in rows if row[column] == value] for value in sorted({row[column] for row in rows})]


def counts(rows):
    found = Counter(row[-1] for row in rows)
    return [found[label] for label in ("unacc", "acc", "good")]


def left(rows, column):
    return sum(len(part) / len(rows) * entropy(counts(part)) for part in parts(rows, column))


def spread(rows, column):
    return entropy([len(part) for part in parts(rows, column)])


def outcome(formula):
    return formula and (formula.quantity, formula.error is not None)


@pytest.mark.parametrize(
    ("name", "function", "expected"),
    [
        ("info", entropy, ("엔트로피", False)),
        ("entropy", lambda n: -entropy(n) * math.log(2), ("엔트로피", False)),
        ("entropy", lambda n: round(entropy(n), 3), ("엔트로피", False)),
        ("impurity", gini, ("지니 지수", False)),
        ("entropy", lambda n: sum(n) * entropy(n), None),
        ("gini", lambda n: 1 - gini(n), None),
        ("info", lambda n: entropy(n) if all(n) else 0, ("엔트로피", True)),
        ("get_entropy", lambda n: -sum(k / sum(n) * math.log2(k) for k in n if k), ("엔트로피", True)),
        ("score", lambda n: -sum(k / sum(n) * math.log2(k) for k in n if k), None),
    ],
    ids=range(9),
)
@pytest.mark.parametrize("argument", [counts, lambda rows: list(map(list, rows))], ids=["counts", "rows"])
def test_an_impurity_is_checked_against_its_argument(name, function, expected, argument):
    calls = [Call((None, argument(rows)), function(counts(rows)), 1, {}) for rows in nodes()]
    assert outcome(TREE.recognise(name, calls)) == expected


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda *split: entropy(counts(split[0])) - left(*split), ("정보 이득", False)),
        (lambda *split: (entropy(counts(split[0])) - left(*split)) / spread(*split), ("이득비", False)),
        (lambda *split: left(*split) / spread(*split), ("이득비", True)),
        (lambda *split: (entropy(counts(split[0])) - left(*split)) * spread(*split), ("이득비", True)),
        (lambda *split: sum(entropy(counts(part)) for part in parts(*split)), ("정보 이득", True)),
        (lambda *split: left(*split) + 0.01 * spread(*split), None),
    ],
    ids=range(6),
)
def test_a_split_score_is_looked_up_among_the_values_of_the_table(function, expected):
    splits = [(rows, column) for rows in nodes() for column in range(3) if len(parts(rows, column)) > 1]
    calls = [Call((list(map(list, rows)), column), function(rows, column), 1, {}) for rows, column in splits]
    assert outcome(TREE.recognise("entropy", calls)) == expected


def test_a_sound_formula_that_is_given_unsound_shares_sends_the_student_to_its_caller():
    given = [[count / 2.7 for count in counts(rows)] for rows in nodes() if len(set(counts(rows))) > 1]
    calls = [Call((shares,), -sum(p * math.log2(p) for p in shares if p), 1, {}) for shares in given]
    error = TREE.recognise("entropy", calls).error
    assert "이 함수가 받은 값" in error.mistake and "넘기는 값을 만드는 곳" in error.remedy and error.is_in_argument


def pearson_parts(first, second):
    shared = sorted(first.keys() & second.keys())
    a, b = (np.array([user[item] for item in shared]) - np.mean(list(user.values())) for user in (first, second))
    return a, b, math.sqrt((a @ a) * (b @ b)) or 1


@pytest.mark.parametrize(
    ("numerator", "expected"),
    [
        (lambda a, b: a @ b, ("피어슨 상관계수", False)),
        (lambda a, b: a.sum() * b.sum(), ("피어슨 상관계수", True)),
        (lambda a, b: a @ b * len(a) / (len(a) + 10), None),
    ],
    ids=["right", "product-of-sums", "shrunk"],
)
def test_a_similarity_is_wrong_only_if_it_is_a_known_mistake(numerator, expected):
    train, users = ratings_of(RECOMMENDER.watch_case())[0], {}
    for user, item, value in zip(train.users, train.items, train.values, strict=True):
        users.setdefault(user, {})[item] = value
    pairs = [pearson_parts(users[1], users[other]) for other in range(2, 60)]
    calls = [Call((), numerator(a, b) / below, 1, {"below": below, "above": numerator(a, b)}) for a, b, below in pairs]
    formula = RECOMMENDER.recognise("similarity", calls)
    assert outcome(formula) == expected
    assert not (formula and formula.error) or formula.error.variable == "above"


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (lambda s: s, ("지지도", False)),
        (lambda s: round(100 * s, 2), ("지지도", False)),
        (lambda s: round(s, 2), ("지지도", True)),
    ],
    ids=["share", "percent", "rounded"],
)
def test_a_support_that_is_rounded_to_a_whole_percent_is_wrong(shown, expected):
    rows = read_transactions(APRIORI.watch_case().inputs["input.txt"], "")
    itemsets = [[0], [1], [2], [0, 1], [2, 3], [0, 1, 2]]
    calls = [Call((items,), shown(sum(row >= set(items) for row in rows) / len(rows)), 1, {}) for items in itemsets]
    assert outcome(APRIORI.recognise("support", calls)) == expected
