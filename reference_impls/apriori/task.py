"""`SUPPORT input.txt output.txt`

Marks rest on the share of right rules, on unseen transactions and on samples with fewer items.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from random import Random

from reference_impls.apriori import comparison, contracts, data, description, formulas, provenance, small, variants
from reference_impls.apriori.files import mining_of, read_rule, read_support, transactions_of, write_rules
from reference_impls.common.abilities import Variant
from reference_impls.common.lines import Line, pick_output, write_rows
from reference_impls.common.marking import other_ending, sample_id
from reference_impls.common.task import Case, Files, Metrics, Parameter, Probe, Task, Verdict

_MOST_TRANSACTIONS = 1000
_PATTERN_SIZES = (2, 3, 3, 4)
_SAMPLE_SHARES = (0.4, 0.6)  # of the items


class Apriori:
    name = "apriori"
    metric = "rules"
    metric_label = "규칙 수"
    higher_is_better = True
    time_follows_size = False  # it follows the number of candidates
    usual_cpu = 10.0
    batch_size = 16
    keywords: tuple[str, ...] = ("apriori", "itemset", "item_set", "confidence", "frequent", "transaction", "min_sup")
    libraries: tuple[str, ...] = (
        "mlxtend.frequent_patterns",
        "apyori",
        "efficient_apriori",
        "fim",
        "pyfpgrowth",
        "pymining",
        "orangecontrib.associate",
    )
    parameters: tuple[Parameter, ...] = (
        Parameter("number", ("support", "minsup", "sup", "threshold", "min", "s")),
        Parameter("input", ("input", "in", "data", "transaction", "read", "i")),
        Parameter("output", ("output", "out", "result", "write", "o")),
    )

    mining = staticmethod(mining_of)
    pruning_case = staticmethod(data.pruning)
    small_case = staticmethod(small.small_case)
    smaller = staticmethod(small.smaller)
    separating_cases = staticmethod(variants.separating_cases)
    watch_case = staticmethod(formulas.watch_case)
    tiny = staticmethod(data.tiny)
    judge = staticmethod(comparison.judge)
    distance = staticmethod(comparison.distance)
    damage = staticmethod(comparison.damage)
    implied_arguments = staticmethod(provenance.implied_arguments)
    describe = staticmethod(description.describe)
    recognise = staticmethod(formulas.recognise)
    breaches = staticmethod(contracts.breaches)

    def solve(self, case: Case) -> Files:
        return {case.args[2]: write_rules(mining_of(case))}

    def collect(self, case: Case, written: Files) -> dict[str, str]:
        return pick_output(case.args[2], written, case.inputs, lambda text: read_rule(Line(1, text)))

    def baselines(self, case: Case) -> Mapping[str, Metrics]:
        return {}

    def generate(self, case_id: str, args: tuple[str, ...], seed: int) -> Case:
        return Case(case_id, args, {args[1]: write_rows(data.baskets(500, seed))})

    def contract_cases(self) -> Sequence[Case]:
        return [formulas.watch_case()]

    def variants(self) -> Sequence[Variant]:
        return variants.VARIANTS

    def probes(self) -> Sequence[Probe]:
        return [*data.probes(), *self.changes_of_form()]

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
        """Count the right rules among all that are expected or written. Each wrong number takes a third off a rule."""
        counts = verdict.metrics
        found = counts["rules"]
        return (found - counts.get("wrong_numbers", 0) / 3) / max(counts["expected"] + counts["written"] - found, 1)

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
        rows = _transactions(data.tiny())
        odd = _with(data.tiny(), "odd-rows", [*rows, rows[0]])
        story = f"거래가 {len(rows) + 1}건이다. 과제 파일의 거래 수는 짝수다."
        return [other_ending(data.tiny()), Probe(odd, "거래 수가 홀수인 입력", True, story)]


def _transactions(case: Case) -> list[list[int]]:
    return [sorted(basket) for basket in transactions_of(case)]


def _renamed(transactions: Iterable[Sequence[int]], names: Mapping[int, int]) -> list[list[int]]:
    """Leave out the items that have no new name, and the transactions that this empties."""
    renamed = ([names[item] for item in basket if item in names] for basket in transactions)
    return [basket for basket in renamed if basket]


def _with(case: Case, name: str, transactions: Iterable[Sequence[int]]) -> Case:
    return replace(case, id=name, inputs={**case.inputs, case.args[1]: write_rows(transactions)}, answers={})


TASK: Task = Apriori()
