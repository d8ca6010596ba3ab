"""Apriori with the prune step. An itemset's transactions are the bits of one integer, and all arithmetic is exact."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, groupby

from reference_impls.common.errors import InputError

Itemset = tuple[int, ...]  # in ascending order
Rule = tuple[Itemset, Itemset, int, int]  # premise, conclusion, and support and confidence as `hundredths`
MOST_RULES = 2_000_000


@dataclass(frozen=True)
class Mining:
    total: int
    least: int  # the fewest transactions that make an itemset frequent
    counts: Mapping[Itemset, int]  # of the frequent itemsets

    def rules(self) -> Iterator[Rule]:
        """Every split of every frequent itemset into a premise and a conclusion."""
        counts = self.counts
        for itemset, count in counts.items():
            if len(itemset) > 1:
                support = hundredths(count, self.total)
                # In this order, a subset's complement is as far from the end as the subset is from the start.
                subsets = [subset for size in range(1, len(itemset)) for subset in combinations(itemset, size)]
                for premise, conclusion in zip(subsets, reversed(subsets), strict=True):
                    yield premise, conclusion, support, hundredths(count, counts[premise])

    def measures(self, premise: Itemset, conclusion: Itemset) -> tuple[Fraction, Fraction]:
        """Support and confidence, in percent."""
        count = self.counts[tuple(sorted(premise + conclusion))]
        return Fraction(100 * count, self.total), Fraction(100 * count, self.counts[premise])


def hundredths(part: int, whole: int) -> int:
    """A share in hundredths of a percent, with a tie rounded up."""
    return (20_000 * part + whole) // (2 * whole)


def mine(transactions: Sequence[Collection[int]], percent: Fraction) -> Mining:
    least = max(1, math.ceil(percent * len(transactions) / 100))
    level: dict[Itemset, int] = {
        (item,): bits for item, bits in sorted(_item_bits(transactions).items()) if bits.bit_count() >= least
    }
    counts: dict[Itemset, int] = {}
    size, rules = 1, 0
    while level:
        counts |= {itemset: bits.bit_count() for itemset, bits in level.items()}
        size += 1
        level = _next_level(level, size, least, MOST_RULES - rules)
        rules += len(level) * (2**size - 2)
    return Mining(len(transactions), least, counts)


def _item_bits(transactions: Sequence[Collection[int]]) -> dict[int, int]:
    digits: dict[int, bytearray] = defaultdict(lambda: bytearray(b"0" * len(transactions)))
    one = ord("1")
    for index, transaction in enumerate(transactions):
        for item in transaction:
            digits[item][index] = one
    return {item: int(row, 2) for item, row in digits.items()}


def _next_level(level: Mapping[Itemset, int], size: int, least: int, most_rules: int) -> dict[Itemset, int]:
    most = most_rules // (2**size - 2)
    frequent: dict[Itemset, int] = {}
    for _, siblings in groupby(level, key=lambda itemset: itemset[:-1]):
        for first, second in combinations(siblings, 2):
            candidate = first + second[-1:]
            for skipped in range(size - 2):  # the other two subsets are the joined ones
                if candidate[:skipped] + candidate[skipped + 1 :] not in level:
                    break
            else:
                if (bits := level[first] & level[second]).bit_count() >= least:
                    frequent[candidate] = bits
        if len(frequent) > most:
            raise InputError(f"규칙이 {MOST_RULES:,}개를 넘는다. 최소 지지도를 높여야 한다.")
    return frequent
