"""Whether two functions that draw at random have one distribution, judged from many results of each.

Each result becomes a row of numbers, and the two tables are compared column by column. A right function is called
wrong less often than `_FALSE_ALARM`, and the seeds are fixed, so a program gets the same verdict every time.
"""

import json
import math
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from reference_impls.common.text import quote
from reference_impls.functions.comparison import Tolerance
from reference_impls.functions.showing import show
from reference_impls.functions.values import MAPPINGS, tag_of

_FALSE_ALARM = 1e-7
_MOST_PLACES = 200  # of a result, that are looked at one by one
_ENOUGH_FOR_SHAPES = 200  # results, from which the whole distribution is compared and not only its mean


def distribution_difference(expected: Sequence[Any], actual: Sequence[Any], tolerance: Tolerance) -> str:
    """Return a Korean sentence on the clearest difference between two lists of encoded results, or none."""
    from scipy import stats

    rows = [_features(result) for result in (*expected, *actual)]
    seen = Counter(name for row in rows for name in row)
    names = [name for name, count in seen.items() if count >= min(len(expected), 10)]
    table = np.array([[row.get(name, 0) for name in names] for row in rows], dtype=float)
    ours, theirs = table[: len(expected)], table[len(expected) :]
    room = tolerance.absolute + tolerance.relative * np.abs(ours).max(axis=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of columns that never vary
        by_mean = stats.ttest_ind(ours, theirs, equal_var=False).pvalue
        by_mean[np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) <= room] = 1
        by_shape = np.ones(len(names))
        if len(expected) >= _ENOUGH_FOR_SHAPES:
            # Rounding errors would tell apart two sums that take the same few values.
            coarse = np.round(table / (100 * room) + 1 / math.pi)
            by_shape = stats.ks_2samp(coarse[: len(expected)], coarse[len(expected) :], method="asymp").pvalue
    for chances, measure, word in ((by_mean, np.mean, ""), (by_shape, np.std, "의 분포(표준편차)")):
        if (chances[column := int(np.nanargmin(chances))]) < _FALSE_ALARM / 2 / len(names):
            name = names[column].removesuffix("의 평균") if word else names[column]
            wanted, got = (f"{measure(part[:, column]):.4g}" for part in (ours, theirs))
            return f"{len(actual):,}번 호출했을 때 {name}{word}: 기대한 값 {quote(wanted)}, 실제 값 {quote(got)}"
    if len(set(map(json.dumps, actual))) == 1 and len(set(map(json.dumps, expected))) == len(expected):
        return f"{len(actual):,}번 호출해도 결과가 언제나 같다"
    return ""


def _features(result: Any) -> dict[str, float]:
    """Return the numbers that describe one result, by their Korean names."""
    leaves = list(_leaves(result, ""))
    numbers = [leaf for _, leaf in leaves if _is_number(leaf)]
    row: dict[str, float] = {}
    for place, leaf in leaves[:_MOST_PLACES]:
        where = quote(f"결과{place}")
        if _is_number(leaf):
            row[f"{where} 값의 평균"] = leaf
        if not isinstance(leaf, float) or not math.isfinite(leaf):
            row[f"{where} 값이 {quote(show(leaf))}인 비율"] = 1
    row["결과에 든 값의 개수"] = len(leaves)
    row["결과에 든 수의 합"] = math.fsum(numbers)
    if not any(isinstance(leaf, float) and not leaf.is_integer() for _, leaf in leaves):
        row["결과에 든 서로 다른 값의 개수"] = len({show(leaf) for _, leaf in leaves})
        row[f"결과가 {quote(show([leaf for _, leaf in leaves]))}인 비율"] = 1
    return row


def _is_number(leaf: Any) -> bool:
    return isinstance(leaf, int | float) and abs(leaf) < 1e150


def _leaves(data: Any, place: str) -> Iterator[tuple[str, Any]]:
    tag = tag_of(data)
    if tag in MAPPINGS or tag == "object":
        for key, value in sorted(data["v"], key=lambda pair: json.dumps(pair[0])):
            yield from _leaves(value, f"{place}[{show(key)}]")
    elif isinstance(items := data["v"] if isinstance(data, dict) else data, list):
        for number, item in enumerate(items):
            yield from _leaves(item, f"{place}[{number}]")
    else:
        yield place, int(data) if isinstance(data, float) and data.is_integer() and abs(data) < 1e9 else data
