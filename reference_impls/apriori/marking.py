"""What the marks of Apriori rest on: the share of right rules, unseen transactions and samples with fewer items."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from random import Random

from reference_impls.apriori.data import tiny
from reference_impls.apriori.files import read_support, read_transactions
from reference_impls.common.lines import write_rows
from reference_impls.common.marking import other_ending, sample_id
from reference_impls.common.task import Case, Files, Probe, Verdict

_MOST_TRANSACTIONS = 1000
_PATTERN_SIZES = (2, 3, 3, 4)
_SAMPLE_SHARES = (0.4, 0.6)  # of the items


class AprioriMarking:
    """Meets `Sampleable`, `Paced`, `Divisible` and `Renewable`."""

    time_follows_size = False  # it follows the number of candidates
    usual_cpu = 10.0
    batch_size = 16

    def samples(self, case: Case) -> Sequence[Case]:
        """Keep only the commonest items, numbered from 0."""
        transactions = _transactions(case)
        ranked = [item for item, _ in Counter(item for basket in transactions for item in basket).most_common()]
        samples = []
        for number, share in enumerate(_SAMPLE_SHARES, 1):
            kept = sorted(ranked[: math.ceil(share * len(ranked))])
            names = {item: index for index, item in enumerate(kept)}
            samples.append(_with(case, sample_id(case, number), _renamed(transactions, names)))
        return samples

    def share(self, case: Case, outputs: Files, verdict: Verdict) -> float:
        """Count the exact rules among all that are expected or written. A rule with a wrong number counts half."""
        counts = verdict.metrics
        found, exact, expected = counts["rules"], counts["exact"], counts["expected"]
        return (found + exact) / 2 / max(expected + counts["written"] - found, 1)

    def unseen(self, like: Case, seed: int) -> Case:
        """Plant a few patterns among items that are frequent alone and seldom so in pairs."""
        rng, support = Random(seed), float(read_support(like.args[0])) / 100
        items = sorted(set().union(*_transactions(like)))
        patterns = [rng.sample(items, min(size, len(items))) for size in _PATTERN_SIZES]
        transactions = []
        for _ in range(min(len(_transactions(like)), _MOST_TRANSACTIONS)):
            basket = {item for item in items if rng.random() < 0.6 * math.sqrt(support)}
            for pattern in patterns:
                if rng.random() < 1.5 * support:
                    basket.update(pattern)
            transactions.append(rng.sample(sorted(basket), len(basket)) or [rng.choice(items)])
        return _with(like, "unseen", transactions)

    def relabelled(self, case: Case, seed: int) -> Case:
        transactions = _transactions(case)
        items = sorted(set().union(*transactions))
        Random(seed).shuffle(items)
        names = dict(zip(items, [*items[1:], items[0]], strict=True))
        return _with(case, f"{case.id}-relabelled", _renamed(transactions, names))

    def changes_of_form(self) -> list[Probe]:
        """Return the probes that change the tiny input in ways that mean nothing."""
        rows = _transactions(tiny())
        odd = _with(tiny(), "odd-rows", [*rows, rows[0]])
        story = f"거래가 {len(rows) + 1}건이다. 과제 파일의 거래 수는 짝수다."
        return [other_ending(tiny()), Probe(odd, "거래 수가 홀수인 입력", True, story)]


def _transactions(case: Case) -> list[list[int]]:
    return [sorted(basket) for basket in read_transactions(case.inputs[case.args[1]], case.args[1])]


def _renamed(transactions: Iterable[Sequence[int]], names: Mapping[int, int]) -> list[list[int]]:
    """Leave out the items that have no new name, and the transactions that this empties."""
    renamed = ([names[item] for item in basket if item in names] for basket in transactions)
    return [basket for basket in renamed if basket]


def _with(case: Case, name: str, transactions: Iterable[Sequence[int]]) -> Case:
    return replace(case, id=name, inputs={**case.inputs, case.args[1]: write_rows(transactions)}, answers={})
