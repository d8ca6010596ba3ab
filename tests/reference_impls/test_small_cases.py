from importlib import import_module
from itertools import islice

import pytest

from reference_impls.apriori.files import mining_of
from reference_impls.apriori.task import TASK as APRIORI
from reference_impls.common.abilities import Generative
from reference_impls.dbscan.comparison import CONVENTIONS
from reference_impls.dbscan.files import problem_of as points_of
from reference_impls.dbscan.task import TASK as DBSCAN
from reference_impls.decision_tree.algorithm import classify
from reference_impls.decision_tree.files import problem_of
from reference_impls.decision_tree.task import TASK as TREE
from reference_impls.recommender.files import ratings_of
from reference_impls.recommender.task import TASK as RECOMMENDER

EACH_TASK = pytest.mark.parametrize("task", [APRIORI, TREE, DBSCAN, RECOMMENDER], ids=lambda task: task.name)


def size(case):
    return sum(map(len, case.inputs.values()))


@EACH_TASK
def test_a_seed_gives_one_case_which_the_reference_passes(task):
    assert isinstance(task, Generative)
    cases = [task.small_case(seed) for seed in range(4)]
    assert cases[0] == import_module(f"reference_impls.{task.name}.small").small_case.__wrapped__(0)
    assert len({tuple(case.inputs.values()) for case in cases}) == 4
    assert {task.judge(case, task.solve(case)).quality for case in cases} == {"right"}


@EACH_TASK
def test_shrinking_ends_at_a_few_lines_that_are_still_valid(task):
    case = task.small_case(1)
    for _ in range(200):
        reduced = next(iter(task.smaller(case)), None)
        if reduced is None:
            break
        case = reduced
    assert reduced is None
    assert sum(data.count(b"\n") for data in case.inputs.values()) <= 12
    assert task.judge(case, task.solve(case)).quality == "right"


@EACH_TASK
def test_probes_shrink_too(task):
    for probe in task.probes():
        assert all(size(case) <= size(probe.case) for case in islice(task.smaller(probe.case), 2))


def test_some_itemset_sits_exactly_at_the_minimum_count():
    for seed in range(20):
        mining = mining_of(APRIORI.small_case(seed))
        assert any(count == mining.least and len(itemset) > 1 for itemset, count in mining.counts.items())


def test_every_convention_of_dbscan_gives_the_same_clusters():
    for seed in range(15):
        problem = points_of(DBSCAN.small_case(seed))
        assert len({problem.structure(c.more, c.strict).labels().tobytes() for c in CONVENTIONS}) == 1
        assert problem.structure().count >= problem.wanted


def test_other_criteria_and_forests_pass_the_tables_and_a_constant_does_not():
    for seed in range(12):
        case = TREE.small_case(seed)
        problem = problem_of(case)
        for criterion, trees in (("gain", 1), ("gini", 1), ("error", 1), ("gain", 9)):
            labels = classify(problem.train, problem.test, criterion, trees)
            assert TREE.judge(case, {case.args[2]: problem.written(labels)}).quality == "right"
        for label in problem.classes:
            verdict = TREE.judge(case, {case.args[2]: problem.written([label] * len(problem.test))})
            assert [flaw.kind for flaw in verdict.errors] == ["misclassified"]


def test_no_test_user_or_item_is_unseen():
    for seed in range(5):
        train, test = ratings_of(RECOMMENDER.small_case(seed))
        assert set(test.users) <= set(train.users) and set(test.items) <= set(train.items)
