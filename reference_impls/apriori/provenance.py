"""Rules belong to the transactions whose supports they state, and the weakest of them shows the minimum support."""

import math
from functools import lru_cache

from reference_impls.apriori.files import output_of, read_rules, read_transactions
from reference_impls.common.abilities import MOST, Implied
from reference_impls.common.errors import InputError
from reference_impls.common.task import Case, Files

_SAMPLE = 12


def implied_arguments(case: Case, outputs: Files) -> Implied | None:
    baskets = _baskets(case.inputs[case.args[1]])
    sample, least = _digest(output_of(case, outputs)) if baskets else ((), 0)
    if not sample:
        return None
    supports = [(100 * sum(map(items.issubset, baskets)) / len(baskets), stated) for items, stated in sample]
    for scale in (1, 100):
        if sum(abs(true - stated * scale) <= 0.0101 * scale for true, stated in supports) >= MOST * len(sample):
            least = round(least * scale, 2)
            whole = math.floor(least)
            # A program may round its threshold down, or leave out what only just reaches it.
            candidates = (whole, whole + 1 if least > whole else whole - 1) if whole else (least,)
            return {0: [f"{value:g}" for value in candidates if 0 < value <= 100]} if 0 < least <= 100 else {}
    return None


@lru_cache(maxsize=16)
def _baskets(data: bytes) -> list[frozenset[int]]:
    try:
        return read_transactions(data, "")
    except InputError:
        return []


@lru_cache(maxsize=1)
def _digest(output: bytes) -> tuple[tuple[tuple[frozenset[int], float], ...], float]:
    """Some itemsets from all over the file with their stated supports, and the least support."""
    rules = read_rules(output)[0] if b"." in output or b"{" in output else []
    sample = tuple((frozenset(r.premise + r.conclusion), float(r.support)) for r in rules[:: len(rules) // _SAMPLE + 1])
    return sample, min((float(rule.support) for rule in rules), default=0)
