"""Small seeded inputs that the handout covers: items count from 0, and some pair of them is frequent."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from random import Random

from reference_impls.apriori.algorithm import mine
from reference_impls.apriori.data import case_of
from reference_impls.apriori.files import mining_of, read_support
from reference_impls.common.lines import read_lines, write_rows
from reference_impls.common.reduction import without_chunks
from reference_impls.common.task import Case

# Pairs of a support and a number of transactions whose minimum count is a whole number. In floating point, one of
# `s / 100 * n`, `s * 0.01 * n`, `c / n * 100` and `n / 100 * s` misses it.
INEXACT_IN_FLOATS = ((28, 25), (14, 50), (7, 100), (35, 20), (58, 50), (29, 100), (25, 28), (50, 14), (56, 25))
_MOST_RULES = 250


@lru_cache(maxsize=256)
def small_case(seed: int) -> Case:
    """Return random transactions in which one itemset just meets the minimum support and another just misses it."""
    rng = Random(seed)
    support, total = _threshold(rng)
    while True:
        transactions = _transactions(rng, total, math.ceil(Fraction(support * total, 100)))
        if 0 < sum(1 for _ in mine(transactions, Fraction(support)).rules()) <= _MOST_RULES:
            return case_of(f"small-{seed}", support, transactions)


def _threshold(rng: Random) -> tuple[int, int]:
    """Pick a support in percent and a number of transactions."""
    kind = rng.random()
    if kind < 0.3:
        return rng.choice(INEXACT_IN_FLOATS)
    if kind < 0.5:
        return rng.choice((10, 20, 25, 30, 40)), rng.choice((20, 40))
    total = rng.randint(9, 45)
    just_below = rng.randint(1, total // 3)
    return 100 * just_below // total + 1, total


def _transactions(rng: Random, total: int, least: int) -> list[list[int]]:
    items = list(range(rng.choice((6, 8, 10, 13, 14, 20))))
    rng.shuffle(items)
    rows: list[set[int]] = [set() for _ in range(total)]
    exact, rare, free = items[:2], items[2:4], items[4:]
    common = rng.sample(free, min(len(free), rng.choice((2, 3, 3, 4, 4, 5))))
    for itemset, count in ((exact, least), (rare, least - 1), (common, rng.randint(least, min(total, 2 * least)))):
        for row in rng.sample(rows, count):
            row.update(itemset)
    # Further occurrences make the confidences differ. They leave the counts of the two planted pairs alone.
    for row in rows:
        row.update(item for item in free if rng.random() < min(0.3, 1.5 / len(free)))
        for pair in (exact, rare):
            if row.isdisjoint(pair) and rng.random() < 0.25:
                row.add(rng.choice(pair))
        if not row:
            row.add(rng.choice(free))
    for item in sorted(set(items).difference(*rows)):
        rng.choice(rows).add(item)
    return [rng.sample(sorted(row), len(row)) for row in rows]


def smaller(case: Case) -> Iterator[Case]:
    """Yield the case with fewer transactions or items. If it had rules, so has each smaller one."""
    name, had_rules = case.args[1], _has_rules(case)
    rows = [line.text.split() for line in read_lines(case.inputs[name], name)]
    for support, kept in _reductions(case.args[0], rows):
        candidate = replace(case, args=(support, *case.args[1:]), inputs={name: write_rows(kept)})
        if not had_rules or _has_rules(candidate):
            yield candidate


def _has_rules(case: Case) -> bool:
    return any(len(itemset) > 1 for itemset in mining_of(case).counts)


def _reductions(support: str, rows: Sequence[list[str]]) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield supports with transactions. With fewer transactions, a higher support keeps the minimum count."""
    least = math.ceil(read_support(support) * len(rows) / 100)
    for items in without_chunks(sorted({item for row in rows for item in row}, key=int)):
        # A transaction that would be left empty keeps one item, so that the total stays the same.
        yield support, [[item for item in row if item in items] or items[:1] for row in rows]
    for kept in without_chunks(rows):
        raised = 100 * least // len(kept)
        if read_support(support) < raised <= 100:
            yield str(raised), kept
        yield support, kept
    for index, row in enumerate(rows):
        for shorter in without_chunks(row):
            yield support, [*rows[:index], shorter, *rows[index + 1 :]]
