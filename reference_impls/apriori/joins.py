"""The usual ways of making candidates, to tell what a program that never prunes has to count."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from itertools import combinations

from reference_impls.apriori.algorithm import Mining

Items = frozenset[int]


@dataclass(frozen=True)
class Join:
    """`make` takes the frequent itemsets of one size and the frequent items."""

    description: str
    make: Callable[[Collection[Items], Items], set[Items]]

    def candidates(self, mining: Mining) -> Mapping[int, set[Items]]:
        """By size, from pairs up."""
        items = frozenset(itemset[0] for itemset in mining.counts if len(itemset) == 1)
        levels = {
            size + 1: self.make([frozenset(itemset) for itemset in mining.counts if len(itemset) == size], items)
            for size in sorted(set(map(len, mining.counts)))
        }
        return {size: made for size, made in levels.items() if made}


def is_prunable(candidate: Items, mining: Mining) -> bool:
    return any(subset not in mining.counts for subset in combinations(sorted(candidate), len(candidate) - 1))


def _by_prefix(level: Collection[Items], order: Callable[[int], int | str]) -> set[Items]:
    prefixes = {itemset: itemset - {max(itemset, key=order)} for itemset in level}
    return {first | second for first, second in combinations(level, 2) if prefixes[first] == prefixes[second]}


def _by_union(level: Collection[Items], _: Items) -> set[Items]:
    return {first | second for first, second in combinations(level, 2) if len(first - second) == 1}


def _by_extension(level: Collection[Items], items: Items) -> set[Items]:
    return {itemset | {item} for itemset in level for item in items - itemset}


def _all_of(level: Collection[Items], items: Items) -> set[Items]:
    return set(map(frozenset, combinations(items, max(map(len, level)) + 1)))


def _left_in(level: Collection[Items]) -> Items:
    return frozenset().union(*level)


JOINS = (
    Join("앞부분이 같은 빈발 집합끼리 잇는", lambda level, _: _by_prefix(level, int)),
    Join("앞부분이 같은 빈발 집합끼리 잇는", lambda level, _: _by_prefix(level, str)),
    Join("빈발 집합 둘의 합집합을 모두 만드는", _by_union),
    Join("빈발 집합에 항목을 하나씩 더하는", _by_extension),
    Join("빈발 집합에 항목을 하나씩 더하는", lambda level, _: _by_extension(level, _left_in(level))),
    Join("앞 단계에 남은 항목의 조합을 모두 만드는", lambda level, _: _all_of(level, _left_in(level))),
    Join("빈발 항목의 조합을 모두 만드는", _all_of),
)
