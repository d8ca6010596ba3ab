"""Candidates are every combination of items, and not joins of frequent itemsets. The run is observed to tell."""

from collections.abc import Iterator
from itertools import combinations

from reference_impls.apriori.joins import JOINS
from rules.experiments.counting import Counting, counting
from rules.finding import Finding
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="apriori-no-join",
    name="조합 전체에서 만드는 Apriori 후보",
    why="Apriori는 앞 단계의 빈발 집합끼리 이어서 후보를 만든다. 항목의 조합을 모두 만들면 결과는 같지만, "
    "항목이 수십 개만 되어도 후보의 수가 폭발한다.",
    remedy="크기가 하나 작은 빈발 집합 둘의 합집합 가운데 크기가 맞는 것만 후보로 삼는다: "
    "`{a | b for a in previous for b in previous if len(a | b) == k}`",
    theme="speed",
    minutes=10,
    stage=Stage.ALGORITHM,
    kind="method",
)


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding]:
    seen = subject.derived(counting)
    if not isinstance(seen, Counting):
        return
    pairs = [itemset for itemset in seen.mining.counts if len(itemset) == 2]
    triples = set(map(frozenset, combinations(frozenset().union(*pairs), 3)))
    # No way of building on frequent pairs gives a triple that holds none of them.
    unjoinable = {triple for triple in triples if not any(map(triple.issuperset, pairs))}
    if not unjoinable or not triples <= seen.made:
        return
    place, _ = seen.origin(unjoinable)
    yield subject.finding(
        RULE.id,
        place,
        title="후보를 빈발 집합끼리 잇지 않고 항목의 조합 전체에서 만든다",
        severity="minor",
        note="빈발한 쌍이 하나도 없는 조합까지 여기서 나온다",
        detail=f"작은 입력에서 크기 3인 조합 {len(triples):,}개를 모두 만든다. "
        f"앞부분이 같은 빈발 집합끼리 이으면 {len(JOINS[0].candidates(seen.mining)[3]):,}개면 된다.",
        evidence=(seen.run.evidence("후보를 관찰한 실행"),),
    )
