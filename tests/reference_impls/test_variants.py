from dataclasses import replace
from itertools import combinations

import pytest

from reference_impls.apriori.task import TASK as APRIORI
from reference_impls.common.description import shared_traits
from reference_impls.dbscan.task import TASK as DBSCAN
from reference_impls.decision_tree import checked_probes
from reference_impls.decision_tree.algorithm import classify
from reference_impls.decision_tree.files import certain_of, problem_of
from reference_impls.decision_tree.methods import PANEL
from reference_impls.decision_tree.task import TASK as TREE
from reference_impls.recommender.task import TASK as RECOMMENDER

EACH_TASK = pytest.mark.parametrize("task", [APRIORI, TREE, DBSCAN, RECOMMENDER], ids=lambda task: task.name)


@EACH_TASK
def test_the_separating_cases_tell_every_variant_from_the_reference_and_from_each_other(task):
    cases = task.separating_cases()
    solvers = {"reference": task.solve} | {variant.id: variant.solve for variant in task.variants()}
    outputs = {name: [solve(case) for case in cases] for name, solve in solvers.items()}
    alike = [
        (first, second)
        for first, second in combinations(outputs, 2)
        if not any(map(task.distance, cases, outputs[first], outputs[second]))
    ]
    assert alike == []


@pytest.mark.parametrize("task", [APRIORI, TREE, DBSCAN], ids=lambda task: task.name)
def test_every_variant_is_judged_wrong_somewhere_and_a_right_output_gets_no_description(task):
    cases = task.separating_cases()
    for variant in task.variants():
        assert any(task.judge(case, variant.solve(case)).quality != "right" for case in cases), variant.id
    assert [sentence for case in cases for sentence in task.describe(case, task.solve(case))] == []


@pytest.mark.parametrize(
    ("task", "mistake", "observed"),
    [
        (APRIORI, "strict", "꼭 7건(필요한 최소 건수)에 나온다"),
        (APRIORI, "single-conclusion", "모두 결론의 항목이 둘 이상이다"),
        (APRIORI, "premise-support", "지지도 칸의 값은 모두 조건 쪽만의 지지도와 같다"),
        (APRIORI, "reversed-confidence", "조건과 결론을 맞바꾼 규칙의 신뢰도와 같다"),
        (APRIORI, "empty-premise", "조건 쪽이 비어 있다"),
        (DBSCAN, "first-row-lost", "빠진 점 1개는 입력의 첫 행이다"),
        (DBSCAN, "noise-stays-noise", "어느 핵심점보다 먼저 나온다"),
        (DBSCAN, "ids-from-one", "id보다 1 크다"),
        (TREE, "minority-leaf", "소수 쪽의 클래스와 같다"),
        (TREE, "last-attribute-unused", "한 가지 클래스로만 그대로 들어 있다"),
        (TREE, "never-splits", "모두 `unacc` 클래스로 예측했다"),
        (RECOMMENDER, "test-ratings", "테스트 파일에 적힌 평점과 같다"),
        (RECOMMENDER, "user-mean", "아이템이 달라도 모두 같다"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isascii() else "",
)
def test_a_description_says_what_the_wrong_rows_share(task, mistake, observed):
    [variant] = [variant for variant in task.variants() if variant.id == mistake]
    said = [sentence for case in task.separating_cases() for sentence in task.describe(case, variant.solve(case))]
    assert observed in " ".join(said)


def test_a_trait_that_chance_explains_is_not_told():
    def parity(number):
        return ["홀수다" if number % 2 else "짝수다"]

    assert shared_traits("수", [1, 3], range(20), parity) == []
    assert shared_traits("수", [1, 3, 5, 7], range(20), parity) == ["수 4개는 모두 홀수다."]


@pytest.mark.parametrize("probe", checked_probes.probes(), ids=lambda probe: probe.case.id)
def test_pruned_trees_binary_trees_and_forests_pass_the_probes_that_check_the_class(probe):
    problem, certain = problem_of(probe.case), certain_of(probe.case)
    expected = [certain[row] for row in problem.test]
    for method in PANEL:
        assert [method.predict(problem.train, row) for row in problem.test] == expected, method
    assert classify(problem.train, problem.test, "gini", trees=9) == expected


@pytest.mark.parametrize(
    ("kept", "errors"), [((0, 1), []), ((0, 2), ["smaller-kept"]), ((0, 1, 2), ["kept-too-many"]), ((3, 2, 1, 0), [])]
)
def test_the_largest_clusters_must_be_kept_unless_all_are(kept, errors):
    [case] = [probe.case for probe in DBSCAN.probes() if probe.case.id == "largest-clusters"]
    by_size = list(DBSCAN.solve(replace(case, args=(case.args[0], "4", *case.args[2:]))).values())
    outputs = {f"input3_cluster_{index}.txt": by_size[rank] for index, rank in enumerate(kept)}
    assert [flaw.kind for flaw in DBSCAN.judge(case, outputs).errors] == errors
