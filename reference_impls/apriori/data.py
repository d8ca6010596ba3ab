"""Transactions of our own: course-sized, tiny, and aimed at common bugs. Items are 0 to 19, as in the course."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from random import Random

from reference_impls.common.lines import write_rows
from reference_impls.common.task import Case, Probe

Basket = Sequence[int]
_ITEMS = range(20)


def baskets(count: int, seed: int) -> list[list[int]]:
    """Independent items of ordinary popularity, and three popular ones that tend to come together."""
    rng = Random(seed)
    popular = rng.sample(_ITEMS, 3)
    chance = {item: 0.15 if item in popular else rng.uniform(0.22, 0.3) for item in _ITEMS}
    made = []
    for _ in range(count):
        basket = {item for item in _ITEMS if rng.random() < chance[item]}
        if rng.random() < 0.25:
            basket.update(popular)
        made.append(rng.sample(sorted(basket), len(basket)) or [rng.choice(_ITEMS)])
    return made


def case_of(name: str, support: int, transactions: Iterable[Basket]) -> Case:
    return Case(name, (str(support), "input.txt", "output.txt"), {"input.txt": write_rows(transactions)})


def padded(name: str, support: int, total: int, *groups: tuple[Basket, int]) -> Case:
    """Each basket so many times, among baskets of one item that bring the count up to `total`."""
    rows = [list(basket) for basket, times in groups for _ in range(times)]
    spare = [item for item in _ITEMS if not any(item in basket for basket, _ in groups)]
    rows += [[spare[index % len(spare)]] for index in range(total - len(rows))]
    Random(0).shuffle(rows)
    return case_of(name, support, rows)


def tiny() -> Case:
    return padded("tiny", 10, 50, ((0, 1, 2), 12), ((1, 0), 4), ((3, 4), 8), ((2, 4), 2), ((12, 3), 7))


def pruning(copies: int) -> Case:
    """No transaction holds a prunable candidate, so listing each one's subsets counts none. `copies` only adds scans.

    Every infrequent pair does occur, since some prune steps know only the itemsets that they have met and rejected.
    """
    common = (
        *((1, 4, 7, 11), (1, 4, 13), (1, 4, 15), (1, 4, 18), (1, 7, 9), (4, 7, 16)),
        *((13, 15), (15, 18), (9, 11), (7, 13), (11, 16), (9, 16, 18)),
    )
    pairs = combinations(sorted(set().union(*common)), 2)
    rare = [pair for pair in pairs if not any(set(pair) <= set(basket) for basket in common)]
    hundred = [*rare, *common * 9][:100]  # a hundred, so that no way of dividing or rounding moves the threshold
    return case_of(f"pruning-{copies}", 5, hundred * copies)


def probes() -> list[Probe]:
    common = ((0, 1, 2), 12)
    return [
        Probe(
            padded("threshold-exact", 7, 100, common, ((3, 4), 7), ((5, 6), 6), ((3,), 5), ((4,), 5)),
            "지지도가 최소 지지도와 꼭 같은 입력",
            True,
            "거래 100건 중 7건에 함께 나오는 항목은 최소 지지도 7%에서 빈발하다.",
            "threshold",
        ),
        Probe(
            padded("threshold-share", 29, 100, ((0, 1, 2), 32), ((3, 4), 29), ((3,), 5), ((4,), 5)),
            "지지도가 최소 지지도 29%와 꼭 같은 입력",
            True,
            "거래 100건 중 29건에 함께 나오는 항목은 최소 지지도 29%에서 빈발하다.",
            "threshold",
        ),
        Probe(
            padded("threshold-between", 5, 44, common, ((3, 4), 3), ((5, 6), 2), ((5,), 3), ((6,), 3)),
            "최소 개수가 정수로 떨어지지 않는 입력",
            True,
            "거래 44건의 5%는 2.2건이므로, 2건에만 함께 나오는 항목은 빈발하지 않다.",
            "threshold",
        ),
        Probe(
            padded("long-itemset", 20, 30, ((4, 0, 3, 1, 2), 9), ((1, 2), 4), ((0, 3, 4), 4)),
            "크기 5인 빈발 집합이 있는 입력",
            True,
            "다섯 항목이 함께 빈발하면 그 집합에서도 규칙 30개가 나온다.",
        ),
        Probe(
            padded("no-pairs", 20, 30, ((0,), 8), ((1,), 8), ((2,), 8)),
            "빈발 항목끼리 함께 나오지 않는 입력",
            False,
            "빈발 항목은 있지만 빈발한 쌍이 없으므로 결과는 빈 파일이다.",
            "empty",
        ),
        Probe(
            padded("nothing-frequent", 50, 30, ((0, 1, 2), 4), ((3, 4), 4)),
            "빈발 항목이 하나도 없는 입력",
            False,
            "최소 지지도를 넘는 항목이 없으므로 결과는 빈 파일이다.",
            "empty",
        ),
        Probe(
            padded("large-ids", 20, 30, ((7, 120, 1005), 9), ((120, 31), 8), ((7,), 3)),
            "항목 번호가 크고 띄엄띄엄한 입력",
            False,
            "항목 번호에 120과 1005가 있다.",
        ),
    ]
