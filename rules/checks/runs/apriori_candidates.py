"""The rules on the candidates that an Apriori program was seen to make and to count."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations

from reference_impls.apriori.algorithm import Mining
from reference_impls.apriori.files import braces
from reference_impls.apriori.joins import JOINS, Items, Join, is_prunable
from reference_impls.common.text import quote
from rules.experiments.counting import Counting, MinesItemsets, counting
from rules.experiments.methods import claims
from rules.finding import Finding, Method, Skip, Table
from rules.lab import NotChecked
from rules.rule import Rule, Stage
from rules.subject import Subject

# Candidates with an infrequent subset are counted. The output cannot show it, so the run is observed.
APRIORI_NO_PRUNE = Rule(
    id="apriori-no-prune",
    name="Apriori의 가지치기",
    why="빈발하지 않은 부분집합이 있는 후보는 세어 보지 않아도 빈발할 수 없다. 이 성질로 후보를 미리 버리는 것이 "
    "Apriori의 핵심이다. 빠뜨려도 결과는 같지만 그런 후보마다 거래 전체를 훑게 된다.",
    remedy="세기 전에, 크기가 하나 작은 부분집합이 모두 앞 단계의 빈발 집합인 후보만 남긴다: "
    "`all(frozenset(s) in previous for s in combinations(candidate, len(candidate) - 1))`",
    theme="speed",
    stage=Stage.ALGORITHM,
    kind="method",
)

_PRUNING = r"prun(e|ing)|가지 ?치기|프루닝"


@APRIORI_NO_PRUNE.observes
def observe_pruning(subject: Subject) -> Iterator[Finding | Method | Skip]:
    seen = subject.derived(counting)
    if isinstance(seen, NotChecked):
        yield Skip(APRIORI_NO_PRUNE.name, seen.reason, assignment=subject.assignment)
    elif seen and isinstance(subject.task, MinesItemsets):
        if seen.never_prunes:
            yield Method("가지치기 없이 후보를 모두 세는 Apriori")
            yield _finding(subject, subject.task, seen)
        elif seen.wasted:  # it is not known whether such a step drops any candidate
            yield Method("버릴 수 있는 후보도 일부 세는 Apriori")
        else:
            yield Method("후보를 가지치기한 뒤에 세는 Apriori")


def _finding(subject: Subject, task: MinesItemsets, seen: Counting) -> Finding:
    observed = {size: {c for c in seen.counted if len(c) == size} for size in sorted(set(map(len, seen.counted)))}
    title = (
        f"가지치기로 버릴 수 있는 후보를 그대로 센다(작은 입력에서 {len(seen.counted):,}개 중 {len(seen.wasted):,}개)"
    )
    detail = f"작은 입력으로 실행해 보면 {_example(seen)}"
    tables = [_table(observed, seen.mining, "작은 입력에서 관찰한 후보")]
    if join := _join(seen):
        case = subject.working[0].case
        mining = task.mining(case)
        levels = join.candidates(mining)
        made = [candidate for level in levels.values() for candidate in level]
        if wasted := sum(is_prunable(candidate, mining) for candidate in made):
            title = f"가지치기가 되지 않아, 후보 {len(made):,}개 중 버릴 수 있는 {wasted:,}개를 그대로 세는 셈이다"
            detail += (
                f" 헛되이 센 후보는 {join.description} 방식에서 나오는 것과 같다. 참조 구현으로 이 방식을 "
                f"{quote(case.id)} 케이스에 적용하면 후보의 {wasted / len(made):.0%}가 세지 않아도 되는 것이다."
            )
            tables.insert(0, _table(levels, mining, f"같은 방식으로 참조 구현이 계산한 {case.id} 케이스의 후보"))
    _, place = seen.origin(seen.wasted)
    related = [replace(seen.place, note="부분집합이 빈발하지 않은 후보도 여기까지 온다")] if place != seen.place else []
    for document, line in claims(subject, _PRUNING)[:1]:
        detail += f" 보고서는 가지치기를 말하지만({quote(line.text.strip(), 80)}), 세기 전에 버리지는 않는다."
        related.append(document.place(line, "보고서의 설명"))
    return subject.finding(
        APRIORI_NO_PRUNE.id,
        place,
        title=title,
        severity="major",
        note="버릴 수 있는 후보가 여기서 걸러지지 않는다",
        related=tuple(related),
        detail=detail,
        tables=tuple(tables),
        evidence=(seen.run.evidence("후보를 관찰한 실행"),),
    )


def _example(seen: Counting) -> str:
    candidate = min((tuple(sorted(c)) for c in seen.wasted), key=lambda c: (len(c), c))
    subsets = (candidate[:index] + candidate[index + 1 :] for index in range(len(candidate)))
    subset = next(subset for subset in subsets if subset not in seen.mining.counts)
    return f"{quote(braces(subset))} 집합이 빈발하지 않은데도 {quote(braces(candidate))} 후보의 지지도를 센다."


def _join(seen: Counting) -> Join | None:
    """The way of making candidates that gives just the prunable ones that were seen."""
    for join in JOINS:
        made = (candidate for level in join.candidates(seen.mining).values() for candidate in level)
        if {candidate for candidate in made if is_prunable(candidate, seen.mining)} == seen.wasted:
            return join
    return None


def _table(levels: Mapping[int, set[Items]], mining: Mining, caption: str) -> Table:
    counts = [(size, len(made), sum(is_prunable(c, mining) for c in made)) for size, made in levels.items()]
    rows = tuple((str(size), f"{made:,}", f"{made - wasted:,}", f"{wasted:,}") for size, made, wasted in counts)
    return Table(("크기", "세는 후보", "세야 하는 후보", "버릴 수 있는 후보"), rows, caption)


# Candidates are every combination of items, and not joins of frequent itemsets. The run is observed to tell.
APRIORI_NO_JOIN = Rule(
    id="apriori-no-join",
    name="조합 전체에서 만드는 Apriori 후보",
    why="Apriori는 앞 단계의 빈발 집합끼리 이어서 후보를 만든다. 항목의 조합을 모두 만들면 결과는 같지만, "
    "항목이 수십 개만 되어도 후보의 수가 폭발한다.",
    remedy="크기가 하나 작은 빈발 집합 둘의 합집합 가운데 크기가 맞는 것만 후보로 삼는다: "
    "`{a | b for a in previous for b in previous if len(a | b) == k}`",
    theme="speed",
    stage=Stage.ALGORITHM,
    kind="method",
)


@APRIORI_NO_JOIN.observes
def observe_joining(subject: Subject) -> Iterator[Finding]:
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
        APRIORI_NO_JOIN.id,
        place,
        title="후보를 빈발 집합끼리 잇지 않고 항목의 조합 전체에서 만든다",
        severity="minor",
        note="빈발한 쌍이 하나도 없는 조합까지 여기서 나온다",
        detail=f"작은 입력에서 크기 3인 조합 {len(triples):,}개를 모두 만든다. "
        f"그중 {len(unjoinable):,}개에는 빈발한 쌍이 하나도 없다.",
        evidence=(seen.run.evidence("후보를 관찰한 실행"),),
    )
