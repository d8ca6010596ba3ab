"""Apriori with the prune step. An itemset's transactions are the bits of one integer, and all arithmetic is exact."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, groupby

from reference_impls.errors import InputError

Itemset = tuple[int, ...]  # in ascending order
MOST_RULES = 2_000_000


@dataclass(frozen=True)
class Level:
    """The candidates of one size: those that the join makes, and those left to count after the prune step."""

    size: int
    joined: int
    needed: int
    frequent: int


@dataclass(frozen=True)
class Mining:
    total: int
    least: int  # the fewest transactions that make an itemset frequent
    counts: Mapping[Itemset, int]  # of the frequent itemsets
    levels: tuple[Level, ...]  # from pairs up

    def rules(self) -> Iterator[tuple[Itemset, Itemset]]:
        """Every split of every frequent itemset into a premise and a conclusion."""
        for itemset in self.counts:
            for size in range(1, len(itemset)):
                for premise in combinations(itemset, size):
                    yield premise, tuple(item for item in itemset if item not in premise)

    def measures(self, premise: Itemset, conclusion: Itemset) -> tuple[Fraction, Fraction]:
        """Support and confidence, in percent."""
        count = self.counts[tuple(sorted(premise + conclusion))]
        return Fraction(100 * count, self.total), Fraction(100 * count, self.counts[premise])


def mine(transactions: Sequence[Collection[int]], percent: Fraction) -> Mining:
    least = max(1, math.ceil(percent * len(transactions) / 100))
    level: dict[Itemset, int] = {
        (item,): bits for item, bits in sorted(_item_bits(transactions).items()) if bits.bit_count() >= least
    }
    counts: dict[Itemset, int] = {}
    levels, rules = [], 0
    while level:
        counts |= {itemset: bits.bit_count() for itemset, bits in level.items()}
        level, tally = _next_level(level, least, MOST_RULES - rules)
        rules += tally.frequent * (2**tally.size - 2)
        levels.append(tally)
    return Mining(len(transactions), least, counts, tuple(tally for tally in levels if tally.joined))


def _item_bits(transactions: Sequence[Collection[int]]) -> dict[int, int]:
    rows: dict[int, bytearray] = defaultdict(lambda: bytearray(len(transactions) // 8 + 1))
    for index, transaction in enumerate(transactions):
        byte, bit = index >> 3, 1 << (index & 7)
        for item in transaction:
            rows[item][byte] |= bit
    return {item: int.from_bytes(row, "little") for item, row in rows.items()}


def _next_level(level: Mapping[Itemset, int], least: int, most_rules: int) -> tuple[dict[Itemset, int], Level]:
    size = len(next(iter(level))) + 1
    most = most_rules // (2**size - 2)
    frequent: dict[Itemset, int] = {}
    joined = needed = 0
    for _, siblings in groupby(level, key=lambda itemset: itemset[:-1]):
        for first, second in combinations(siblings, 2):
            joined += 1
            candidate = first + second[-1:]
            for skipped in range(size - 2):  # the other two subsets are the joined ones
                if candidate[:skipped] + candidate[skipped + 1 :] not in level:
                    break
            else:
                needed += 1
                if (bits := level[first] & level[second]).bit_count() >= least:
                    frequent[candidate] = bits
        if len(frequent) > most:
            raise InputError(f"규칙이 {MOST_RULES:,}개를 넘는다. 최소 지지도를 높여야 한다.")
    return frequent, Level(size, joined, needed, len(frequent))
